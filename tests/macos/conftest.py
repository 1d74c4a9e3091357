import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.jobs.conftest import until
from tests.support import need

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def mac_python(tmp_path_factory):
    """An environment over this one, in which every Python is `injected`."""
    folder = tmp_path_factory.mktemp("mac")
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "injected.py").symlink_to(HERE / "injected.py")
    own = sysconfig.get_path("purelib")
    (site / "mac.pth").write_text(f"import site, injected; site.addsitedir({own!r}); injected.inject()\n")
    program = folder / "bin/firsthand"
    program.write_text(f"#!{folder}/bin/python\nfrom firsthand.cli.main import main\nraise SystemExit(main())\n")
    program.chmod(0o755)
    return folder / "bin/python"


@pytest.fixture(scope="session")
def folding_disk(tmp_path_factory):
    """A folder in which names ignore case and Unicode form."""
    mount = tmp_path_factory.mktemp("disk")
    if mount.with_name(mount.name.upper()).exists():
        yield mount
        return
    need("fusermount3")
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("this machine cannot mount with FUSE")
    with subprocess.Popen([sys.executable, HERE / "folding.py", tmp_path_factory.mktemp("store"), mount]) as server:
        try:
            until(lambda: os.path.ismount(mount) or server.poll() is not None)
            assert os.path.ismount(mount)
            yield mount
        finally:
            subprocess.run(["fusermount3", "-uz", mount], check=False)
            server.kill()
