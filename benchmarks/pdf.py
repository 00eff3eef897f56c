"""Times the reading of PDFs against PDFium's bare text extraction, and checks what was read.

    python -m benchmarks.pdf [FILE...]

It typesets papers in one, two and three columns, and counts the sentences that come back exactly
and in order. Files that are given are timed too.
"""

import argparse
import re
import time
from difflib import SequenceMatcher
from pathlib import Path

import pypdfium2

from ponder_retrieval.reading import read_file
from tests.support.papers import made_up_sentences, paper


def measure(name: str, files: list[bytes], sentences: list[str]) -> str:
    started = time.process_time()
    bare = [
        page.get_textpage().get_text_range()
        for content in files
        for page in pypdfium2.PdfDocument(content)
    ]
    extracted = time.process_time()
    texts = [getattr(read, "text", "") for file in files for read in read_file("a.pdf", file)]
    seconds = time.process_time() - extracted
    cells = [
        name,
        len(bare),
        f"{len(bare) / seconds:.0f}",
        f"{seconds / (extracted - started):.1f}",
    ]
    cells += [_exact(found, sentences) if sentences else "" for found in (texts, bare)]
    return f"| {' | '.join(map(str, cells))} |"


def _exact(texts: list[str], sentences: list[str]) -> str:
    found = re.findall(r"Finding [^.]*\.", " ".join(" ".join(texts).split()))
    blocks = SequenceMatcher(None, sentences, found, autojunk=False).get_matching_blocks()
    return f"{sum(block.size for block in blocks) / len(sentences):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="*", type=Path)
    files = parser.parse_args().files
    sentences = made_up_sentences(1500, seed=2)
    list(read_file("a.pdf", paper(sentences[:1])))  # Imports the reader.
    print("| Input | Pages | Pages a CPU-second | Time against bare | Exact | Exact, bare |")
    print("| --- " * 6 + "|")
    for columns in (1, 2, 3):
        print(measure(f"{columns}-column paper", [paper(sentences, columns)], sentences))
    if files:
        print(measure(f"{len(files)} given", [file.read_bytes() for file in files], []))


if __name__ == "__main__":
    main()
