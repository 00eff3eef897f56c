"""Generate the Python stubs from protos/. With --check, fail if the committed ones are stale."""

import filecmp
import shutil
import sys
import sysconfig
import tempfile
from importlib.resources import files
from pathlib import Path

from grpc_tools import protoc

ROOT = Path(__file__).resolve().parent.parent
PROTOS = ROOT / "protos"
STUBS = ROOT / "core/ponder/v1"


def generate(out: Path) -> Path:
    plugins = Path(sysconfig.get_path("scripts"))
    everything = sorted(PROTOS.rglob("*.proto"))
    services = [path for path in everything if "\nservice " in path.read_text()]
    for sources, outputs in (
        (everything, [f"--python_out={out}", f"--mypy_out=quiet:{out}"]),
        (services, [f"--grpc_python_out={out}", f"--mypy_grpc_out=quiet,only_async:{out}"]),
    ):
        failed = protoc.main(
            [
                "protoc",
                f"-I{PROTOS}",
                f"-I{files('grpc_tools') / '_proto'}",
                f"--plugin={plugins / 'protoc-gen-mypy'}",
                f"--plugin={plugins / 'protoc-gen-mypy_grpc'}",
                *outputs,
                *map(str, sources),
            ]
        )
        if failed:
            sys.exit(failed)
    package = out / "ponder/v1"
    (package / "__init__.py").write_text('"""Generated from protos/ by `make stubs`."""\n')
    return package


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        fresh = generate(Path(scratch))
        names = {path.name for folder in (fresh, STUBS) for path in folder.glob("*.py*")}
        _, changed, one_sided = filecmp.cmpfiles(fresh, STUBS, names, shallow=False)
        stale = sorted(changed + one_sided)
        if "--check" in sys.argv:
            sys.exit(f"Stale stubs: {', '.join(stale)}. Run `make stubs`." if stale else 0)
        for name in stale:
            if (fresh / name).exists():
                shutil.copy(fresh / name, STUBS)
            else:
                (STUBS / name).unlink()


if __name__ == "__main__":
    main()
