import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.deploy.tools import ROOT, Tools

_PREFIX = ROOT / ".cache" / "conda" / "deploy"
_PACKAGES = ("kubernetes-server", "kubernetes-client", "etcd", "kubernetes-helm", "docker-compose")


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    if not _PREFIX.exists():
        try:
            _install()
        except (OSError, subprocess.SubprocessError) as error:
            said = getattr(error, "stderr", None) or error
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"micromamba could not supply {', '.join(_PACKAGES)} ({said}). Install it.")
    return Tools(_PREFIX / "bin", tmp_path_factory.mktemp("tools"))


def _install():
    """The programs are static, so the folder can be moved into place once it is whole."""
    _PREFIX.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_PREFIX.parent) as scratch:
        draft = Path(scratch, "draft")
        creating = ["micromamba", "create", "--yes", "--prefix", draft]
        command = [*creating, "--override-channels", "--channel", "conda-forge", *_PACKAGES]
        subprocess.run(command, check=True, capture_output=True, text=True, timeout=600)
        shutil.move(draft, _PREFIX)
