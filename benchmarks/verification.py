"""How often verification flags true sentences, and altered ones.

    python -m benchmarks.verification SETS [--each 100] [--seed 1] [--misses]

SETS holds folders in BEIR layout. Each sentence is generated from a paragraph by rule, and is
verified as a model's answer that cites the whole paragraph. No model is loaded.
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.rewording import ALTERATIONS, brief, restated, reworded, shortened
from ponder.text import sentences
from ponder.v1.answer_pb2 import Answer, AnswerSection, Citation
from ponder.v1.evaluation_pb2 import VerifyRequest
from ponder_evaluation.verifying.verify import verify

STYLES = ("verbatim", "shortened", "brief", "reworded", "restated")
_ATTEMPTS = 1000


@dataclass(frozen=True)
class Paragraph:
    title: str
    text: str


class Sets:
    def __init__(self, folder: Path) -> None:
        self.corpora: list[list[Paragraph]] = []
        self.answered: list[tuple[Paragraph, str, str]] = []
        for qrels in sorted(folder.glob("*/qrels/dev.tsv")):
            corpus = {row["_id"]: row for row in _rows(qrels.parent.parent / "corpus.jsonl")}
            paragraphs = [
                Paragraph(row["title"], text)
                for row in corpus.values()
                for text in row["text"].split("\n\n")
            ]
            self.corpora.append([p for p in paragraphs if 200 <= len(p.text) <= 1200])
            gold: dict[str, list[str]] = {}
            for line in qrels.read_text().splitlines()[1:]:
                gold.setdefault(line.split("\t")[0], []).append(line.split("\t")[1])
            for query in _rows(qrels.parent.parent / "queries.jsonl"):
                if len(ids := gold.get(query["_id"], [])) == 1:
                    paragraph = Paragraph(corpus[ids[0]]["title"], corpus[ids[0]]["text"])
                    self.answered.append(
                        (paragraph, query["text"], query["metadata"]["answers"][0])
                    )

    def any_paragraph(self, chance: random.Random) -> Paragraph:
        return chance.choice(chance.choice(self.corpora))

    def true_sentence(self, style: str, chance: random.Random) -> tuple[Paragraph, str | None]:
        if style == "restated":
            paragraph, question, answer = chance.choice(self.answered)
            return paragraph, restated(question, answer)
        paragraph = self.any_paragraph(chance)
        start, end = chance.choice(sentences(paragraph.text))
        sentence = paragraph.text[start:end]
        if not 8 <= len(sentence.split()) <= 50:
            return paragraph, None
        if style == "brief":
            return paragraph, brief(sentence)
        if style == "reworded":
            return paragraph, reworded(sentence, paragraph.title)
        return paragraph, shortened(sentence) if style == "shortened" else sentence


def cases(
    sets: Sets, styles: tuple[str, ...], alteration: str | None, chance: random.Random
) -> Iterator[tuple[str, Paragraph, str]]:
    """Different sentences, in each of the styles in turn, until a style has no more."""
    seen: set[str] = set()
    left = list(styles)
    while left:
        style = left.pop(0)
        for _ in range(_ATTEMPTS):
            paragraph, sentence = sets.true_sentence(style, chance)
            if sentence and alteration:
                other = sets.any_paragraph(chance).text
                sentence = ALTERATIONS[alteration](sentence, paragraph.text, other, chance)
            if sentence and sentence not in seen:
                seen.add(sentence)
                left.append(style)
                yield style, paragraph, sentence
                break


def problem_with(sentence: str, paragraph: Paragraph) -> str:
    text = f"{sentence} [1]"
    cited = Citation(number=1, title=paragraph.title, quote=paragraph.text, end=len(paragraph.text))
    section = AnswerSection(end=len(text), citations=[1])
    answer = Answer(text=text, citations=[cited], sections=[section])
    answer = verify(VerifyRequest(answer=answer, generated=True)).answer
    [cited] = answer.citations
    assert cited.quote == paragraph.text[cited.start : cited.end]
    return answer.sections[0].problem


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", type=Path)
    parser.add_argument("--each", type=int, default=100, help="sentences for each alteration")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="print each wrong outcome")
    options = parser.parse_args()
    sets, chance = Sets(options.sets), random.Random(options.seed)
    if not (sets.corpora and sets.answered):
        parser.error(f"{options.sets} needs a BEIR set whose questions each have one document.")

    true_each = options.each * len(ALTERATIONS) // len(STYLES)
    groups = [((style,), None, true_each) for style in STYLES]
    groups += [(STYLES, alteration, options.each) for alteration in ALTERATIONS]
    checked: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    seconds = 0.0
    for styles, alteration, count in groups:
        for style, paragraph, sentence in islice(cases(sets, styles, alteration, chance), count):
            started = time.process_time()
            problem = problem_with(sentence, paragraph)
            seconds += time.process_time() - started
            rows = [f"true: {style}", "true, all"]
            if alteration:
                rows = [f"altered: {alteration}", f"altered, when {style}", "altered, all"]
            checked.update(rows)
            flagged.update(rows if problem else ())
            if options.misses and bool(problem) != bool(alteration):
                print(f"{rows[0]}: {sentence}\n  {problem or 'not flagged'}\n  {paragraph.text}\n")

    print("| Sentences | Checked | Flagged |\n| --- | --- | --- |")
    for row in sorted(checked):
        print(f"| {row} | {checked[row]} | {flagged[row] / checked[row]:.1%} |")
    total = checked["true, all"] + checked["altered, all"]
    print(f"\n{1000 * seconds / total:.1f} ms of CPU a sentence")


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


if __name__ == "__main__":
    main()
