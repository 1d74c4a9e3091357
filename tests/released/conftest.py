import pytest

from tests.released import RELEASES
from tests.released.saving import unpack


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def left(release, tmp_path, home):
    """The project that the release left after a scene of scenes.py, with the user's files in the home folder."""
    return lambda scene: unpack(release / f"{scene}.json", tmp_path.resolve() / "project", home.resolve())
