"""Compares what Ponder reads in files with what LibreOffice displays of them.

    python -m benchmarks.reading FILE_OR_FOLDER... [--each]

It needs `soffice`, and Poppler's `pdftotext`. A workbook is exported as CSV, with each cell as it
is shown, and anything else is printed to PDF. A word or a number that is displayed is found if
Ponder's text has it.

LibreOffice also exports hidden sheets, which Ponder leaves out, and dates in the computer's own
format, which Ponder gives as 2024-03-01. Both lower the figures for Excel.
"""

import argparse
import hashlib
import re
import subprocess
import tempfile
import time
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ponder.conventions.formats import format_of
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading import read_file

_DISPLAYED = Path(__file__).parents[1] / ".cache" / "displayed"
_WORKBOOKS = ("xlsx", "xls", "ods")
_PRINTED = ("docx", "pptx", "odt", "odp", "rtf", "html")
_SHEETS_AS_SHOWN = "csv:Text - txt - csv (StarCalc):9,34,76,1,,0,false,true,true,false,false,-1"
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*%?")


@dataclass
class Comparison:
    file: Path
    seconds: float
    words: list[str]
    numbers: list[str]
    lost_words: list[str]
    lost_numbers: list[str]
    refusals: list[str]
    warnings: list[str]


def compare(file: Path) -> Comparison:
    started = time.process_time()
    found = list(read_file(file.name, file.read_bytes()))
    seconds = time.process_time() - started
    documents = [each for each in found if isinstance(each, Document)]
    text, shown = _folded("\n".join(each.text for each in documents)), _folded(displayed(file))
    words, numbers = _WORD.findall(shown), _NUMBER.findall(shown)
    known = {*_WORD.findall(text), *_NUMBER.findall(text)}
    return Comparison(
        *(file, seconds, words, numbers),
        lost_words=[word for word in words if word not in known],
        lost_numbers=[number for number in numbers if number not in known],
        refusals=[each.error for each in found if not isinstance(each, Document)],
        warnings=[warning for each in documents for warning in each.warnings.values],
    )


def displayed(file: Path) -> str:
    """Empty for a format, or a file, that cannot be opened this way."""
    kind = format_of(file.name)
    if kind == "pdf":
        return _text_of_pdf(file)
    if kind not in _WORKBOOKS + _PRINTED:
        return ""
    kept = _DISPLAYED / hashlib.sha256(file.read_bytes()).hexdigest()
    if not kept.exists():
        _DISPLAYED.mkdir(parents=True, exist_ok=True)
        kept.write_text(_exported(file, as_csv=kind in _WORKBOOKS), encoding="utf-8")
    return kept.read_text(encoding="utf-8")


def _exported(file: Path, *, as_csv: bool) -> str:
    # A profile that is in use makes a second LibreOffice hand over to the first, and do nothing.
    with tempfile.TemporaryDirectory() as scratch:
        command = ["soffice", f"-env:UserInstallation={Path(scratch, 'profile').as_uri()}"]
        command += ["--headless", "--convert-to", _SHEETS_AS_SHOWN if as_csv else "pdf"]
        subprocess.run(
            ["timeout", "-k", "5", "60", *command, "--outdir", scratch, file], capture_output=True
        )
        sheets = [made.read_text("utf-8", "replace") for made in Path(scratch).glob("*.csv")]
        return "\n".join([*sheets, *map(_text_of_pdf, Path(scratch).glob("*.pdf"))])


def _text_of_pdf(file: Path) -> str:
    done = subprocess.run(["pdftotext", "-enc", "UTF-8", file, "-"], capture_output=True)
    return done.stdout.decode(errors="replace")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _describe(each: Comparison) -> str:
    facts = {
        f"{len(each.lost_words)} of {len(each.words)} words": each.lost_words,
        f"{len(each.lost_numbers)} of {len(each.numbers)} numbers": each.lost_numbers,
        "refused": each.refusals,
        "warned": each.warnings,
    }
    lines = [f"  {k}: {' '.join(list(dict.fromkeys(v))[:15])}" for k, v in facts.items() if v]
    return "\n".join([str(each.file), *lines])


def _row(suffix: str, files: list[Comparison]) -> str:
    def found(kind: str) -> str:
        shown, lost = (sum(len(getattr(f, k)) for f in files) for k in (kind, f"lost_{kind}"))
        return f"{1 - lost / shown:.2%} of {shown:,}" if shown else ""

    refused, warned = (sum(bool(getattr(f, k)) for f in files) for k in ("refusals", "warnings"))
    cells = [suffix, len(files), refused, warned, found("words"), found("numbers")]
    return f"| {' | '.join(map(str, cells))} | {sum(f.seconds for f in files):.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--each", action="store_true", help="list what each file lacks")
    options = parser.parse_args()
    files = [f for path in options.paths for f in [path, *sorted(path.rglob("*"))] if f.is_file()]
    by_suffix: defaultdict[str, list[Comparison]] = defaultdict(list)
    for each in map(compare, (file for file in files if format_of(file.name))):
        by_suffix[each.file.suffix.lower()].append(each)
        if options.each and (each.lost_words or each.lost_numbers or each.refusals):
            print(_describe(each), flush=True)
    print("| Format | Files | Refused | Warned | Words found | Numbers found | CPU seconds |")
    print("| --- " * 7 + "|")
    for suffix, compared in sorted(by_suffix.items()):
        print(_row(suffix, compared))


if __name__ == "__main__":
    main()
