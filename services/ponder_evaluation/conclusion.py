"""What the answer would be if the loop stopped now: a short answer, quotes, or a decline."""

import math
from collections.abc import Sequence

from ponder.conventions.scores import LIKELY, SURE
from ponder.conventions.steps import chain_to, in_words, is_digest
from ponder.v1.answer_pb2 import VERDICT_ANSWERED, VERDICT_INSUFFICIENT, VERDICT_PARTIAL
from ponder.v1.evidence_pb2 import Conclusion, Finding, Proof
from ponder_evaluation.piecing import Piecing
from ponder_evaluation.quotes.mail import words_first
from ponder_evaluation.scoring import Scores

_CLOSEST = 3
_SHORTEST_NAME = 6  # A shorter word that nobody knows is more often an abbreviation.


def conclude(scores: Scores, findings: Sequence[Finding]) -> Conclusion:
    by_step = {finding.sub_query_id: finding for finding in findings}
    conclusion = _from_steps(scores, by_step)
    conclusion = _pieced(scores, by_step, conclusion) or conclusion
    evidence = scores.evidence
    phrases = " ".join([conclusion.short_answer, *(finding.phrase for finding in findings)])
    proofs = list(words_first(evidence, conclusion.proofs, phrases))
    del conclusion.proofs[:]
    conclusion.proofs.extend(proofs)
    if conclusion.verdict == VERDICT_INSUFFICIENT:
        conclusion.closest.extend(_closest(scores, conclusion.proofs))
    elif evidence.plan.incomplete:
        _doubt(conclusion, evidence.plan.incomplete)
        conclusion.ClearField("confidence")
    elif any(map(is_digest, evidence.ends)):
        conclusion.ClearField("confidence")  # No one answer is right.
        conclusion.notes.extend(finding.left_out for finding in findings if finding.left_out)
        if evidence.was_sampled(evidence.ends[0]):
            _doubt(conclusion, "The rest of it: it is too long to read whole, so this is a sample")
    elif strangers := [word for word in evidence.unknown if len(word) >= _SHORTEST_NAME]:
        _doubt(conclusion, f"No document mentions “{strangers[0]}”")
    return conclusion


def _doubt(conclusion: Conclusion, reason: str) -> None:
    """The quotes may well answer another question than the one that was asked."""
    conclusion.ClearField("short_answer")
    conclusion.verdict, conclusion.sure = VERDICT_PARTIAL, False
    if not conclusion.missing:
        conclusion.missing.append(reason)


def _pieced(scores: Scores, findings: dict[str, Finding], rival: Conclusion) -> Conclusion | None:
    pieced = [
        (scores.chance("pieced", each.features), each)
        for each in Piecing(scores, findings).answers()
    ]
    chance, best = max(pieced, key=lambda pair: pair[0], default=(0.0, None))
    if best and chance >= LIKELY and not (rival.sure and rival.confidence > chance):
        return Conclusion(
            verdict=VERDICT_ANSWERED,
            short_answer=best.phrase,
            # With one step there is nothing but the reading itself to confirm it.
            sure=chance >= SURE and len(findings) > 1 and not scores.evidence.has_clues,
            proofs=best.proofs,
            confidence=chance,
        )
    return None


def _from_steps(scores: Scores, findings: dict[str, Finding]) -> Conclusion:
    """Each part that holds is quoted, as are the links of a broken chain up to the break."""
    evidence, conclusion = scores.evidence, Conclusion()
    chances = []
    for end in evidence.ends:
        chain = [findings.get(step.id, Finding()) for step in chain_to(end, evidence.plan)]
        broken = next((at for at, finding in enumerate(chain) if not finding.settled), len(chain))
        conclusion.proofs.extend(proof for finding in chain[:broken] for proof in finding.proofs)
        chances.append(math.prod(finding.confidence for finding in chain))
        if chain[broken:]:
            known = {link.sub_query_id: link.phrase for link in chain[:broken] if link.phrase}
            step = chain_to(end, evidence.plan)[broken]
            unasked = f"“{in_words(step, known)}” was not searched for"
            conclusion.missing.append(chain[broken].gaps[0] if chain[broken].gaps else unasked)
        elif len(evidence.ends) == 1 and chain[-1].phrase:
            sure = math.prod(finding.phrase_confidence for finding in chain)
            if sure >= (LIKELY if chain[1:] else SURE):
                conclusion.short_answer, conclusion.sure = chain[-1].phrase, sure >= SURE
    found = len(evidence.ends) - len(conclusion.missing)
    conclusion.missing[:] = dict.fromkeys(conclusion.missing)
    conclusion.verdict = VERDICT_PARTIAL if conclusion.missing else VERDICT_ANSWERED
    if not found:
        conclusion.verdict = VERDICT_INSUFFICIENT
    conclusion.confidence = math.prod(chances)
    return conclusion


def _closest(scores: Scores, shown: Sequence[Proof]) -> list[Proof]:
    """A block of each of the likeliest passages, for the step that fell short."""
    evidence, quoted = scores.evidence, {proof.passage_id for proof in shown}
    candidates = sorted(
        (each for own in scores.candidates.values() for each in own), key=lambda each: -each.chance
    )
    by_score = sorted(scores.passages, key=lambda key: -scores.passages[key])
    units = [each.unit for each in candidates]
    units += filter(
        None, (evidence.closest_unit(key, evidence.question) for key in by_score[:_CLOSEST])
    )
    closest: dict[str, Proof] = {}
    for unit in units:
        if quoted.isdisjoint(unit.passage_ids):
            closest.setdefault(unit.passage_ids[0], evidence.closest_proof(unit, evidence.question))
    return list(closest.values())[:_CLOSEST]
