"""Programs that the tests need, from Debian, conda-forge or npm, fetched once without root."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

_CACHE = Path(__file__).parents[2] / ".cache"


def on_path(*names):
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    return next((Path(found) for name in names if (found := shutil.which(name, path=path))), None)


def from_debian(package):
    """A folder that holds the package, and whatever it needs that the system lacks."""

    def unpack(draft):
        scratch = draft.parent
        # The system's package lists may be empty or stale, and only root may refresh those.
        for private in ("lists", "archives"):
            (scratch / private / "partial").mkdir(parents=True)
        apt = ["apt-get", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        _run(*apt, "update", check=False)  # One source that is down need not matter.
        fetching = ["--yes", "--download-only", "--reinstall", "--no-install-recommends"]
        _run(*apt, "-oDebug::NoLocking=1", "install", *fetching, package)
        for archive in scratch.glob("archives/*.deb"):
            _run("dpkg", "--extract", archive, draft)

    failure = f"{package} is not on PATH, and apt could not supply it"
    return _fetched(_CACHE / "debian" / package, unpack, failure)


def from_conda_forge(name, *packages):
    """The folder of these packages' programs, which must be static: it is moved once whole."""

    def install(draft):
        channel = ["--override-channels", "--channel", "conda-forge"]
        _run("micromamba", "create", "--yes", "--prefix", draft, *channel, *packages)

    failure = f"micromamba could not supply {', '.join(packages)}"
    return _fetched(_CACHE / "conda" / name, install, failure) / "bin"


def from_npm(project):
    """Node.js, and a `node_modules` with what this folder's lock file lists."""
    npm = on_path("npm") or from_conda_forge("node", "nodejs") / "npm"
    node = npm.with_name("node")

    def install(draft):
        shutil.copytree(project, draft)
        with_node = {**os.environ, "PATH": f"{npm.parent}{os.pathsep}{os.environ['PATH']}"}
        _run(npm, "ci", "--ignore-scripts", "--no-audit", cwd=draft, env=with_node)

    locked = hashlib.sha256((project / "package-lock.json").read_bytes()).hexdigest()[:8]
    folder = _CACHE / "npm" / f"{project.name}-{locked}"
    return node, _fetched(folder, install, f"npm could not supply {project.name}") / "node_modules"


def _fetched(folder, fetch, failure):
    """What cannot be had skips the test, but under CI it fails."""
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    # One lock for a source, since the tests' workers share its caches.
    with FileLock(folder.parent / "lock"), tempfile.TemporaryDirectory(dir=folder.parent) as at:
        try:
            if not folder.exists():
                fetch(draft := Path(at, "draft"))
                draft.rename(folder)
        except (OSError, subprocess.SubprocessError) as error:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"{failure} ({getattr(error, 'stderr', None) or error}). Install it.")
    return folder


def _run(*command, check=True, **where):
    subprocess.run(command, check=check, capture_output=True, text=True, timeout=600, **where)
