"""Short answers that no one passage gives: a chain's end, a comparison, or passages read as one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ponder.conventions.steps import ACCOUNTS, chain_to
from ponder.text import terms, with_heading
from ponder.v1 import plan_pb2 as pb
from ponder.v1.evidence_pb2 import Finding, Phrase, Proof
from ponder_evaluation.calibration.model import Features, log_odds
from ponder_evaluation.calibration.phrase_features import fits
from ponder_evaluation.compute import dates_in, extreme
from ponder_evaluation.quotes.blocks import visible
from ponder_evaluation.quotes.phrases import agreement, as_written, in_common, is_news
from ponder_evaluation.reading import Question
from ponder_evaluation.scoring import Scores

# What is read together. These bound the work, and decide nothing.
_READ_TOGETHER, _CHARACTERS = 3, 1700
_MAY_BE_EVIDENCE = 0.25
_MAY_COMPLETE = 0.08  # For the second passage of a question that seems to need one.
_ALIKE = (pb.CRITERION_SAME, pb.CRITERION_DIFFERENT)
_BY_TIME_BETWEEN = (pb.CRITERION_LONGER, pb.CRITERION_SHORTER)
_ORDERS = (pb.CRITERION_EARLIER, pb.CRITERION_LATER, pb.CRITERION_MORE, pb.CRITERION_LESS)


@dataclass(frozen=True)
class Pieced:
    phrase: str
    proofs: Sequence[Proof]
    features: Features


class Piecing:
    def __init__(self, scores: Scores, findings: Mapping[str, Finding]) -> None:
        self._scores = scores
        self._evidence = evidence = scores.evidence
        self._criterion = evidence.plan.criterion
        self._question = f"{evidence.question.rstrip('?')}?"
        self._chains = [
            [findings.get(step.id, Finding()) for step in chain_to(end, evidence.plan)]
            for end in evidence.ends
        ]

    def questions(self) -> list[Question]:
        """What the generative reader must say before `answers` is complete."""
        if self._criterion:
            return list(filter(None, [self._about_sides]))
        return list(filter(None, [self._about_passages]))

    def answers(self) -> list[Pieced]:
        return list(self._compared() if self._criterion else self._linked())

    def _linked(self) -> Iterator[Pieced]:
        chain, together = self._chains[0], self._said(self._about_passages)
        is_chain = len(self._chains) == 1 and len(chain) > 1
        last = chain[-1].phrase if len(self._chains) == 1 else ""
        written = ((key, as_written(together.text, text)) for key, text in self._texts.items())
        source, phrase = next((pair for pair in written if pair[1]), ("", ""))
        shared = {
            "agreement": agreement(last, phrase),
            "first_passage": self._passage_score(0),
            "second_passage": self._passage_score(1),
            "covered": self._evidence.covered(self._evidence.question, *self._best),
            "names_covered": self._evidence.names_covered(self._evidence.question, *self._best),
        }
        if last and (is_chain or self._about_passages):
            kind = "chain" if is_chain else "lone"
            own = {kind: 1.0, "lone_second": self._passage_score(1) * (not is_chain)}
            yield Pieced(last, self._proofs, shared | own | self._sureness(kind))
        if phrase and is_news(phrase, self._question):
            links = [finding.phrase for finding in chain[:-1]]
            yield Pieced(
                phrase,
                self._proofs_of_passages(source, phrase),
                shared
                | {
                    "together": 1.0,
                    "together_certainty": math.exp(together.certainty),
                    "together_margin": math.asinh(together.margin / 2) / 2,
                    "together_second": self._passage_score(1),
                    "together_from_other": float(source not in chain[-1].passage_ids[:1]),
                    "together_in_chain": float(is_chain),
                    "together_by_clues": float(self._evidence.has_clues),
                    "is_a_link": max((agreement(link, phrase) for link in links), default=0),
                    "no_value": float(not fits(phrase, self._evidence.ends[-1].wants)),
                    "length": min(len(phrase.split()), 12) / 12,
                    "rival": chain[-1].phrase_confidence * (1 - shared["agreement"]),
                },
            )

    def _compared(self) -> Iterator[Pieced]:
        sides = [end.topic for end in self._evidence.ends]
        if not all(chain[-1].proofs for chain in self._chains):
            return
        if computed := self._computed:
            kind = "both" if self._criterion == pb.CRITERION_BOTH else "computed"
            yield Pieced(computed, self._proofs, {kind: 1.0, **self._sureness(kind)})
            return
        said, asked = self._said(self._about_sides), self._about_sides
        if not (asked and said.text):
            return
        phrase, kind = said.text, "decided"
        if self._criterion == pb.CRITERION_COMMON:
            phrase, kind = as_written(said.text, asked.text), "common"
        elif self._criterion == pb.CRITERION_DIFFERENT and asked.question != self._question:
            phrase = "no" if said.text == "yes" else "yes"
        elif not asked.polar:
            nearest = sorted(sides, key=lambda side: -agreement(side, said.text))
            clear = agreement(nearest[0], said.text) > agreement(nearest[1], said.text)
            phrase, kind = nearest[0] * clear, "chosen"
        features = {
            kind: 1.0,
            f"{kind}_certainty": log_odds(math.exp(said.certainty)) / 4,
            "by_values": float(self._criterion in _ALIKE),
            "lacks_values": float(self._criterion in (*_ORDERS, *_BY_TIME_BETWEEN)),
            "sides_found": min(
                max(self._scores.passages[key] for key in chain[-1].passage_ids[:2])
                for chain in self._chains
            ),
        }
        if phrase:
            yield Pieced(phrase, self._proofs, features)

    @cached_property
    def _computed(self) -> str:
        """The answer, where the sides' own values give it."""
        ends = [chain[-1] for chain in self._chains]
        values = [finding.phrase for finding in ends]
        if self._criterion == pb.CRITERION_BOTH:
            return "" if not all(values) else "no" if "no" in values else "yes"
        if self._criterion in _BY_TIME_BETWEEN:
            # A reader gives one end of a span of time as often as both.
            quotes = [self._text_of(finding.proofs) for finding in ends]
            values = [v if dates_in(v)[1:] else q for v, q in zip(values, quotes, strict=True)]
        elif min(finding.phrase_confidence for finding in ends) < _MAY_BE_EVIDENCE:
            return ""
        if self._criterion in (*_ORDERS, *_BY_TIME_BETWEEN):
            at = extreme(self._criterion, values)
            return "" if at is None else self._evidence.ends[at].topic
        if self._criterion == pb.CRITERION_COMMON:
            return in_common(values)
        if self._criterion in _ALIKE and len({frozenset(terms(value)) for value in values}) == 1:
            return "yes" if self._criterion == pb.CRITERION_SAME else "no"
        return ""

    @cached_property
    def _about_sides(self) -> Question | None:
        if self._computed or not all(chain[-1].proofs for chain in self._chains):
            return None
        doubted = any(chain[-1].confidence < _MAY_BE_EVIDENCE for chain in self._chains)
        if self._criterion in _ORDERS and doubted:
            return None  # With nothing to go on for one side, the reader would still choose.
        ends, values = self._evidence.ends, [chain[-1].phrase for chain in self._chains]
        if self._criterion in _ALIKE and all(values):
            quoted = " and ".join(f'"{value}"' for value in values)
            attribute = self._evidence.plan.attribute or "thing"
            return Question(f"Do {quoted} refer to the same {attribute}?", "", polar=True)
        room = _CHARACTERS // len(ends)
        text = " ".join(
            self._text_of([p for f in c for p in f.proofs])[:room] for c in self._chains
        )
        return Question(self._question, text, self._criterion in (*_ALIKE, pb.CRITERION_BOTH))

    @cached_property
    def _about_passages(self) -> Question | None:
        """Some answers only show when passages of several documents are read as one."""
        evidence, chain = self._evidence, self._chains[0]
        one_fact = len(evidence.ends) == 1 and evidence.ends[0].wants not in ACCOUNTS
        polar = evidence.ends[0].wants == pb.ANSWER_TYPE_YES_NO
        if polar or evidence.of_meetings or not (one_fact or evidence.has_clues):
            return None
        if evidence.plan.complexity < 2 or len(self._best) < 2:
            return None
        room = _CHARACTERS // len(self._best)
        texts = self._texts.values()
        spare = sum(max(0, room - len(text)) for text in texts)
        text = " ".join(text[: room + spare] for text in texts)
        return Question(self._question, text, may_refuse=len(chain) > 1)

    @cached_property
    def _best(self) -> list[str]:
        """The likeliest passage of each of the likeliest documents."""
        scores, best = self._scores.passages, dict[tuple[str, str], str]()
        for key in sorted(scores, key=lambda key: -scores[key]):
            if scores[key] >= (_MAY_COMPLETE if len(best) == 1 else _MAY_BE_EVIDENCE):
                best.setdefault(self._evidence.document_of(key), key)
        return list(best.values())[:_READ_TOGETHER]

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {key: visible(with_heading(self._evidence.passages[key])) for key in self._best}

    @property
    def _proofs(self) -> list[Proof]:
        return [proof for chain in self._chains for finding in chain for proof in finding.proofs]

    def _proofs_of_passages(self, source: str, phrase: str) -> list[Proof]:
        evidence = self._evidence
        others = [evidence.closest_unit(k, evidence.question) for k in self._best if k != source]
        holding = [unit for unit in evidence.units_of(source) if set(terms(phrase)) <= unit.terms]
        units = [*others, *(holding[:1] or evidence.units_of(source))]
        return [proof for unit in units if unit for proof in unit.proofs()]

    def _sureness(self, kind: str) -> Features:
        links = [f.phrase_confidence for chain in self._chains for f in chain[:-1]]
        ends = [chain[-1].phrase_confidence for chain in self._chains]
        return {
            f"{kind}_end": log_odds(min(ends)) / 4,
            f"{kind}_links": math.log(max(math.prod(links), 0.01)),
        }

    def _passage_score(self, place: int) -> float:
        return max((self._scores.passages[key] for key in self._best[place:]), default=0)

    def _said(self, asked: Question | None) -> Phrase:
        return self._evidence.reading(asked.question, asked.text).generated if asked else Phrase()

    def _text_of(self, proofs: Sequence[Proof]) -> str:
        passages = self._evidence.passages
        titles = [passages[proof.passage_id].title for proof in proofs]
        return " ".join(
            f"{title}: " * bool(title and title not in titles[:at])
            + visible(passages[proof.passage_id].text[proof.start : proof.end])
            for at, (title, proof) in enumerate(zip(titles, proofs, strict=True))
        )
