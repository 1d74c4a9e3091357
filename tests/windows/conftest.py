"""A test that takes `box` is sent to Windows and runs there whole. One that takes `wine` sends its own parts."""

import pytest

from tests.windows.wine import Wine, obstacle


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    if reason := obstacle():
        pytest.skip(reason)
    started = Wine(tmp_path_factory.mktemp("wine"))
    yield started
    started.close()


@pytest.fixture
def box(wine, tmp_path):
    return wine, tmp_path


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if "box" not in pyfuncitem.funcargs:
        return None
    wine, folder = pyfuncitem.funcargs["box"]
    wine.call(pyfuncitem.function, folder, **(pyfuncitem.callspec.params if hasattr(pyfuncitem, "callspec") else {}))
    return True
