"""What both fits take on the command line, and where they write."""

import argparse
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from benchmarks.everyday.sets import EverydaySet
from benchmarks.sets import EvalSet
from ponder_cli.commands.evaluation.everyday import DOCUMENTS
from ponder_evaluation.calibration.model import SHIPPED, Calibration


def parsed(parser: argparse.ArgumentParser) -> argparse.Namespace:
    parser.add_argument("sets", nargs="+", type=_set_named, metavar="SET")
    parser.add_argument("--write", type=Path, default=SHIPPED, help="by default, the shipped one")
    parser.add_argument("--without", type=Path, help="a folder for a fit without each set")
    return parser.parse_args()


def write_all(
    calibration: Calibration, left_out: Mapping[str, Calibration], options: argparse.Namespace
) -> None:
    _write(calibration, options.write)
    for name, own in left_out.items() if options.without else ():
        _write(own, options.without / f"{name}.json")
    print(f"Wrote {options.write}")


def _set_named(name: str) -> EverydaySet | EvalSet:
    if not (Path(name) / DOCUMENTS).is_dir():
        return EvalSet.named(name)
    if (found := EverydaySet.named(name)).is_held_out:
        raise argparse.ArgumentTypeError(f"{found} is held out, and is never fitted on")
    return found


def _write(calibration: Calibration, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(asdict(calibration), indent=2) + "\n")
