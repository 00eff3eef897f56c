"""Scores answers on QMSum's meetings: where their quotes lie, and ROUGE-1 against its summaries.

python -m benchmarks.qmsum FOLDER [--answers FILE]

QMSum (Zhong et al. 2021) has 171 questions on 22 meetings here, labelled by its authors'
annotators. Each is asked within its meeting. ROUGE-1 is the F1 of stemmed words over the answer's
whole text, with a decline as 0.
"""

import argparse
import asyncio
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import Stemmer

from benchmarks.memo import UNHURRIED, remember_model_outputs
from benchmarks.quality import AT_ONCE
from ponder.client.files import document_id
from ponder.settings import load_settings
from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import Question
from ponder_cli.commands.evaluation.corpus import Corpus, open_indexed
from ponder_cli.commands.evaluation.everyday import DOCUMENTS, QUESTIONS

_PORTER = Stemmer.Stemmer("porter")


@dataclass(frozen=True)
class Case:
    file: Path
    question: str
    summary: str  # Empty for a question that was asked of another meeting than its own.
    spans: tuple[tuple[int, int], ...]  # The right part, as offsets in the file's text.

    def is_within(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self.spans)


@dataclass(frozen=True)
class Trial:
    case: Case
    run: Run

    @property
    def declined(self) -> bool:
        return self.run.answer.verdict == VERDICT_INSUFFICIENT or self.run.HasField("error")

    @property
    def is_placed(self) -> bool:
        """Whether most of the quoted words lie in the right part."""
        sizes = [
            (len(c.quote.split()), self.case.is_within(c.start)) for c in self.run.answer.citations
        ]
        return not self.declined and sum(size if within else -size for size, within in sizes) > 0

    @property
    def rouge(self) -> float:
        text = "" if self.declined else re.sub(r"\[\d+\]", "", self.run.answer.text)
        ours, theirs = unigrams(text), unigrams(self.case.summary)
        return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def unigrams(text: str) -> Counter[str]:
    """As the rouge-score package counts them, with stemming."""
    words = re.findall(r"[a-z0-9]+", text.lower())
    return Counter(_PORTER.stemWord(word) if len(word) > 3 else word for word in words)


def cases_in(folder: Path) -> list[Case]:
    cases = []
    for line in map(json.loads, (folder / QUESTIONS).read_text().splitlines()):
        file = (folder / DOCUMENTS / line["file"]).resolve()
        starts = [0, *(each.end() for each in re.finditer(r"\n|\Z", file.read_text()))]
        spans = tuple(
            (starts[first - 1], starts[min(last, len(starts) - 1)]) for first, last in line["lines"]
        )
        cases.append(Case(file, line["question"], line["summary"], spans))
    return cases


def misplaced(cases: Sequence[Case], every: int = 3) -> list[Case]:
    """Some of the questions, each put to a meeting of another kind, which does not answer it."""
    files = sorted({case.file for case in cases})
    found = []
    for number, case in enumerate([case for case in cases if case.spans][::every]):
        others = [file for file in files if file.stem.split("-")[0] != case.file.stem.split("-")[0]]
        found.append(Case(others[number % len(others)], case.question, "", ()))
    return found


async def trials_of(folder: Path, cases: Sequence[Case], **overrides: object) -> list[Trial]:
    settings = load_settings().model_copy(update=UNHURRIED | overrides)
    room = asyncio.Semaphore(AT_ONCE)
    corpus = Corpus.of_files(folder / DOCUMENTS, settings.ponder_embedder)
    async with open_indexed(corpus, settings) as client:

        async def ask(case: Case) -> Trial:
            question = Question(query=case.question)
            question.filter.document_ids.values.append(document_id(case.file))
            async with room:
                return Trial(case, await client.ask(question))

        return await asyncio.gather(*map(ask, cases))


def report(trials: Sequence[Trial]) -> None:
    own = [trial for trial in trials if trial.case.summary]
    specific = [trial for trial in own if trial.case.spans]
    figures = {
        "quotes within the lines": [trial.is_placed for trial in specific],
        "declined": [trial.declined for trial in own],
        "ROUGE-1": [trial.rouge for trial in own],
        "ROUGE-1, questions with lines": [trial.rouge for trial in specific],
        "ROUGE-1, whole meetings": [trial.rouge for trial in own if not trial.case.spans],
        "declined, of another meeting": [t.declined for t in trials if not t.case.summary],
    }
    for name, values in figures.items():
        print(f"| {name} | {100 * mean(values):.1f} | of {len(values)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--calibration", type=Path, help="such as one fitted without this set")
    parser.add_argument("--answers", type=Path, help="a JSON line for each")
    options = parser.parse_args()
    remember_model_outputs()
    cases = cases_in(options.folder)
    asking = trials_of(
        options.folder, cases + misplaced(cases), ponder_calibration=options.calibration
    )
    report(trials := asyncio.run(asking))
    if options.answers:
        lines = (
            {"file": t.case.file.name, "question": t.case.question, "placed": t.is_placed}
            | {"declined": t.declined, "plan": t.run.plan.reasoning, "answer": t.run.answer.text}
            for t in trials
            if t.case.summary
        )
        options.answers.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


if __name__ == "__main__":
    main()
