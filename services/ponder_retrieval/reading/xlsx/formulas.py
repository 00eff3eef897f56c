"""Computes the formulas of a workbook that was saved without their results.

A formula can take any amount of time, memory or stack, so this file is run as a process of its own.
"""

import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_SECONDS = 20
_MEMORY_BYTES = 2 * 2**30
# Each reading would give another text.
_CHANGING = re.compile(r"\b(?:NOW|TODAY|RAND|RANDBETWEEN|RANDARRAY|INFO|CELL)\(")
# Any other error is IronCalc's own, or for a function that it lacks.
_FAILURE = re.compile(r"#(?!DIV/0!|N/A$)[A-Z/]+[!?]?")

Place = tuple[str, int, int]
"""A sheet's name, a row and a column."""


def results_in(content: bytes) -> dict[Place, float | str]:
    """Those that cannot be computed are left out."""
    with TemporaryDirectory() as folder, suppress(subprocess.SubprocessError, OSError):
        workbook, results = Path(folder, "workbook.xlsx"), Path(folder, "results.json")
        workbook.write_bytes(content)
        command = [sys.executable, "-P", __file__, str(workbook), str(results)]
        subprocess.run(command, capture_output=True, check=True, timeout=_SECONDS)
        return {(name, down, at): v for name, down, at, v in json.loads(results.read_bytes())}
    return {}


def _compute(workbook: str) -> list[tuple[str, int, int, float | str]]:
    import ironcalc

    model = ironcalc.load_from_xlsx(workbook)
    formulas = {at: text for at in model.get_all_cells() if (text := model.get_cell_formula(*at))}
    for at, text in formulas.items():
        if _CHANGING.search(text):
            model.update_cell_with_formula(*at, "=UNKNOWN()")
    model.evaluate()
    names = [sheet["name"] for sheet in model.get_worksheets_properties()]
    results = []
    for sheet, row, column in formulas:
        value = model.get_cell_value(sheet, row, column)
        if value is not None and not _FAILURE.fullmatch(str(value)):
            shown = str(value).upper() if isinstance(value, bool) else value
            results.append((names[sheet], row - 1, column - 1, shown))
    return results


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    Path(sys.argv[2]).write_text(json.dumps(_compute(sys.argv[1])))
