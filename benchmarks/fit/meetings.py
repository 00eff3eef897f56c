"""Refits the calibration's regressions for meetings, and leaves the others as they are.

    python -m benchmarks.fit.meetings QMSUM SET... [--write FILE] [--without DIR]

sentences.jsonl has the decisions, tasks and key sentences of 48 of these sets' meetings, each given
by a few of its words. made-up.jsonl has 30 meetings from other walks of life, with {D} after a
decision and {A} after a task. A model labelled the first, and wrote the second.

The shipped ones are fitted on QMSum, the fitted everyday sets of meetings, and two more that are
not shipped: Ethereum developers' calls and the WebExtensions group's minutes.
"""

import argparse
import asyncio
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import qmsum
from benchmarks.everyday.sets import EverydaySet
from benchmarks.fit.examples import EverydayExample, examples_from
from benchmarks.fit.options import parsed, write_all
from benchmarks.fit.regressions import Rows, fit
from benchmarks.memo import remember_model_outputs
from ponder.conventions.steps import is_digest
from ponder.models import Models
from ponder.settings import load_settings
from ponder.text import letters, terms
from ponder.v1.documents_pb2 import Document
from ponder_cli.commands.evaluation.everyday import DOCUMENTS
from ponder_evaluation.calibration.model import MEETING_REGRESSIONS, Calibration
from ponder_evaluation.calibration.remark_features import (
    key_features,
    read_features,
    wording_features,
)
from ponder_evaluation.digest.finding import choice_of
from ponder_evaluation.digest.remarks import Remark, remarks_of
from ponder_evaluation.digest.weighing import QUESTIONS, READ_OF_WHOLE, Weighing, weighed
from ponder_evaluation.evidence import Evidence
from ponder_evaluation.scoring import Scores
from ponder_retrieval.library.chunking import Chunker
from ponder_retrieval.library.passages import passages_of
from ponder_retrieval.reading import read_file

_SENTENCES = Path(__file__).with_name("sentences.jsonl")
_MADE_UP = Path(__file__).with_name("made-up.jsonl")
_TAGGED = re.compile(r"([^.?!\n}]{1,40}[.?!]?[ |*]*) ((?:\{[DA]\})+)")
_READ_ONE_IN = 5
_CHUNKER = Chunker(lambda text: len(text) // 4, 256)


@dataclass
class LabelledMeeting:
    remarks: list[Remark]
    labels: Mapping[str, Sequence[str]]
    weight: float = 1.0
    reader: Callable[[str, str], float] | None = None  # Its log-odds, for a question and a text.

    def has(self, label: str, remark: Remark) -> bool:
        said = letters(remark.section.text[remark.block.start : remark.block.end])
        return any(letters(words) in said for words in self.labels[label])


class MeetingExample(EverydayExample):
    def tells(self, remark: Remark) -> bool:
        return self._answers_part(remark.text)

    def is_digested(self, chosen: Sequence[Remark]) -> bool:
        return self._answers_part(" ".join(f"{r.block.speaker} {r.text}" for r in chosen))


@dataclass
class QmsumExample:
    """A sentence belongs in the answer if it is in the right part, and has the summary's words."""

    case: qmsum.Case
    evidence: Evidence
    weight: float = 0.5

    def tells(self, remark: Remark) -> bool:
        shared = remark.meant.intersection(terms(self.case.summary))
        return self.case.is_within(remark.offset) and len(shared) >= 3

    def is_digested(self, chosen: Sequence[Remark]) -> bool:
        return bool(self.case.summary)


Example = LabelledMeeting | MeetingExample | QmsumExample


def labelled_meetings(folder: Path) -> Iterator[LabelledMeeting]:
    for line in map(json.loads, _SENTENCES.read_text().splitlines()):
        if line["set"] == folder.name:
            content = (folder / DOCUMENTS / line["file"]).read_bytes()
            yield LabelledMeeting(_remarks_in(line["file"], content), line)


def made_up_meetings() -> Iterator[LabelledMeeting]:
    for line in map(json.loads, _MADE_UP.read_text().splitlines()):
        labels: dict[str, list[str]] = {"decision": [], "action": []}
        for words, tags in _TAGGED.findall(line["text"]):
            for label in labels:
                labels[label] += [words.rpartition(": ")[2]] * (label[0].upper() in tags)
        text = re.sub(r" ?\{[DA]\}", "", line["text"])
        yield LabelledMeeting(_remarks_in(line["file"], text.encode()), labels)


def _remarks_in(name: str, content: bytes) -> list[Remark]:
    [document] = read_file(name, content)
    assert isinstance(document, Document), document
    return remarks_of(passages_of(document, "", _CHUNKER), {})


def _of_sentences(label: str, example: Example, calibration: Calibration) -> Rows:
    if not isinstance(example, LabelledMeeting):
        return
    remarks = example.remarks
    if label != "key":
        yield from ((wording_features(each), example.has(label, each)) for each in remarks)
    elif label in example.labels and len({remark.occasion for remark in remarks}) == 1:
        rows = key_features(weighed(remarks, calibration))
        yield from zip(rows, (example.has(label, each) for each in remarks), strict=True)


def _of_read_sentences(kind: str, example: Example, calibration: Calibration) -> Rows:
    if isinstance(example, LabelledMeeting) and example.reader:
        likeliest = sorted(weighed(example.remarks, calibration), key=lambda r: -r.states[kind])
        for remark in likeliest[:READ_OF_WHOLE]:
            margin = example.reader(QUESTIONS[kind], remark.told)
            yield read_features(remark, kind, margin), example.has(kind, remark)


def _weighings(example: Example, calibration: Calibration) -> Iterator[Weighing]:
    if not isinstance(example, LabelledMeeting):
        evidence = example.evidence
        for step in evidence.ends:
            if is_digest(step) and not step.whole and evidence.matches.get(step.id):
                yield Weighing(evidence, step, calibration)


def _telling(example: Example, calibration: Calibration) -> Rows:
    for weighing in _weighings(example, calibration):
        told = [example.tells(remark) for remark in weighing.remarks]
        if any(told) and weighing.ranked:
            rows = (weighing.bearing.features(each, weighing.scored) for each in weighing.remarks)
            yield from zip(rows, told, strict=True)


def _digest(example: Example, calibration: Calibration) -> Rows:
    for weighing in _weighings(example, calibration):
        if chosen := choice_of(weighing).chosen:
            yield weighing.bearing.step_features(chosen), example.is_digested(chosen)


def _corrected(regression: str, example: Example, calibration: Calibration) -> Rows:
    if not isinstance(example, MeetingExample):
        return
    scores = Scores(example.evidence, calibration)
    for own in filter(None, scores.candidates.values()):
        scores.chance_of_quotes(scores.quoted(own[0].step))
    for name, of, features in scores.corrected:
        if name != regression or not example.is_labelled(of[0].step):
            continue
        if name != "phrase_in_meetings":
            yield features, example.answers(*of)
        elif example.answers(*of):
            yield features, example.is_phrase(of[0], of[0].phrase)


def _rows_of(regression: str, example: Example, calibration: Calibration) -> Rows:
    if regression.endswith("_read"):
        return _of_read_sentences(regression.removesuffix("_read"), example, calibration)
    if regression.endswith("_in_meetings"):
        return _corrected(regression, example, calibration)
    if regression in ("telling", "digest"):
        return (_telling if regression == "telling" else _digest)(example, calibration)
    return _of_sentences(regression, example, calibration)


def gathered_for(folder: Path, sets: Sequence[EverydaySet]) -> dict[str, list[Example]]:
    cases = qmsum.cases_in(folder)
    asking = qmsum.trials_of(folder, cases + qmsum.misplaced(cases))
    examples = {folder.name: [*examples_from(asking, QmsumExample), *labelled_meetings(folder)]}
    examples["made-up"] = list(made_up_meetings())
    for each in sets:
        print(f"Asking {each}", flush=True)
        asked = examples_from(each.trials(), MeetingExample)
        examples[each.folder.name] = [*asked, *labelled_meetings(each.folder)]
    with_readers(examples)
    return examples


def with_readers(examples: Mapping[str, Sequence[Example]]) -> None:
    """Reading is slow, and a few meetings of each set are enough for three weights."""
    reader = asyncio.run(Models(load_settings()).generative_reader())
    for own in examples.values():
        for each in [e for e in own if isinstance(e, LabelledMeeting)][::_READ_ONE_IN]:
            each.reader = lambda *pair: reader._affirm(pair)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("qmsum", type=Path)
    options = parsed(parser)
    remember_model_outputs()
    start = Calibration.load(load_settings().ponder_calibration)
    examples = gathered_for(options.qmsum, options.sets)
    write_all(*fit(MEETING_REGRESSIONS, _rows_of, examples, start), options)


if __name__ == "__main__":
    main()
