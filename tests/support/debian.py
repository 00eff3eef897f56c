"""Programs that the tests need: the one on PATH, or else Debian's, unpacked without root."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

CACHE = Path(__file__).parents[2] / ".cache" / "debian"


def on_path(*names):
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    return next((Path(found) for name in names if (found := shutil.which(name, path=path))), None)


def unpacked(package):
    """A folder that holds the package, and whatever it needs that the system lacks."""
    root = CACHE / package
    if not root.exists():
        try:
            _unpack(package, root)
        except (OSError, subprocess.SubprocessError) as error:
            said = (getattr(error, "stderr", None) or b"").decode().strip() or error
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"{package} is not on PATH, and apt could not supply it ({said}). Install it.")
    return root


def _unpack(package, root):
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        folder = Path(scratch)

        def run(*command, check=True):
            subprocess.run(command, cwd=folder, check=check, capture_output=True, timeout=600)

        # The system's package lists may be empty or stale, and only root may refresh those.
        for private in ("lists", "archives"):
            (folder / private / "partial").mkdir(parents=True)
        apt = ["apt-get", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
        run(*apt, "update", check=False)  # One source that is down need not matter.
        fetching = ["--yes", "--download-only", "--reinstall", "--no-install-recommends"]
        run(*apt, "-oDebug::NoLocking=1", "install", *fetching, package)
        for archive in folder.glob("archives/*.deb"):
            run("dpkg", "--extract", archive, "root")
        (folder / "root").rename(root)
