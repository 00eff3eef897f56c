"""The signals that say whether a unit, a phrase or a choice of quotes answers a step."""

import math
from collections.abc import Sequence

from ponder.conventions.scores import coverage
from ponder.conventions.steps import ACCOUNTS
from ponder.text import terms
from ponder.v1 import plan_pb2 as pb
from ponder.v1.documents_pb2 import BLOCK_KIND_CODE, BLOCK_KIND_ITEM, BLOCK_KIND_ROW
from ponder_evaluation.calibration.model import Features, log_odds
from ponder_evaluation.calibration.phrase_features import fits, form_of
from ponder_evaluation.candidates import Candidate
from ponder_evaluation.evidence import Evidence


def unit_features(evidence: Evidence, own: Candidate, rivals: Sequence[Candidate]) -> Features:
    """All that is known before a reader has seen it."""
    unit, match, wants, text = own.unit, own.match, own.step.wants, own.step.text
    named = terms(evidence.names_in(text))
    listed = unit.has(BLOCK_KIND_ITEM) or unit.has(BLOCK_KIND_ROW)
    return {
        "relevance": own.relevance / 10,
        "relevance_lead": _lead(own.relevance, [c.relevance for c in rivals], 3),
        "beside": max(
            (c.relevance for c in rivals if c is not own and c.unit.section is unit.section),
            default=own.relevance,
        )
        / 10,
        "opens": float(unit.places[0] == 0),
        "passage_relevance": match.relevance / 10,
        "passage_lead": _lead(match.promise, [c.match.promise for c in rivals], 3),
        "similarity": match.similarity,
        "similarity_lead": _lead(match.similarity, [c.match.similarity for c in rivals], 0.1),
        "keyword": match.keyword**2,
        "named": match.named * bool(named),
        "headed": match.headed,
        "covered": coverage(terms(text), unit.terms, evidence.rarity),
        "names_lacking": 1 - coverage(named, unit.terms, evidence.rarity) if named else 0,
        "unseen": evidence.unseen(text),
        "reworded": float(match.wording != text),
        "size": math.log(unit.size + 20) - 6,
        "code": float(unit.has(BLOCK_KIND_CODE)),
        "code_for_steps": float(unit.has(BLOCK_KIND_CODE) and wants == pb.ANSWER_TYPE_STEPS),
        "list_for_list": float(listed and wants == pb.ANSWER_TYPE_LIST),
        "no_value": float(not fits(unit.body, wants)),
        "linked": float(evidence.needs_phrase(own.step)),
    }


def extracted_features(evidence: Evidence, own: Candidate) -> Features:
    return {
        "prior": log_odds(own.prior) / 4,
        "margin": _bounded(own.extracted_margin),
        "wide_margin": _wide(own.extracted_margin),
        **form_of(own.extracted, own, evidence),
    }


def reading_features(evidence: Evidence, own: Candidate, rivals: Sequence[Candidate]) -> Features:
    """With what the readers said of it and, where they have not seen it, of the others."""
    read = [other for other in rivals if other.is_read]
    margins = [_bounded(other.margin) for other in read]
    features = {"prior": log_odds(own.prior) / 4}
    if own.extracted:
        features |= {"extracted": 1.0, "extracted_margin": _bounded(own.extracted_margin)}
    if not own.is_read:
        features["unread_beside"] = max(margins, default=0)
        features["only_extracted"] = own.extracted_chance * (not read)
        return features
    said, kind = own.reading.generated, _kind_of(own.step)
    return features | {
        f"read_{kind}": 1.0,
        f"margin_{kind}": _bounded(own.margin),
        "weighed": float(own.is_weighed),
        "weight": _bounded(own.reading.vouched),
        "checked": float(own.check is not None),
        "check": (own.check or 0) / 4,
        "worded": float(own.is_worded and kind != "polar"),
        "worded_margin": _bounded(said.margin) * (kind != "polar"),
        "reworded": float(own.match.wording != own.step.text),
        "margin_lead": _bounded(own.margin) - max(margins),
        "decisive": _decisiveness(own) * (kind == "polar"),
        "generated": float(bool(own.generated) and kind != "polar"),
        "certainty": math.exp(said.certainty) * bool(own.generated) * (kind != "polar"),
        "agreement": own.agreement,
        "linked": float(evidence.needs_phrase(own.step)),
    }


def phrase_features(evidence: Evidence, own: Candidate, rivals: Sequence[Candidate]) -> Features:
    said = own.reading.generated
    others = [other for other in rivals if other is not own and other.phrase]
    against = [other.chance for other in others if not _says_the_same(own, other)]
    features = {
        "rival": max(against, default=0),
        "echoed": max((o.chance for o in others if _says_the_same(own, o)), default=0),
        "unseen": evidence.unseen(own.step.text),
    }
    if own.step.wants == pb.ANSWER_TYPE_YES_NO:
        return features | {"polar": 1.0, "decisive": _decisiveness(own), "no": own.phrase == "no"}
    return features | {
        "extracted_chance": log_odds(own.extracted_chance) / 4 * bool(own.extracted),
        "worded": float(own.is_worded),
        "weight": _bounded(own.reading.vouched),
        "wide_margin": _wide(own.extracted_margin),
        "checked": float(own.check is not None),
        "check": (own.check or 0) / 4,
        "same_words": float(bool(own.generated) and terms(own.generated) == terms(own.extracted)),
        "margin": _bounded(said.margin),
        "generated": float(bool(own.generated)),
        "certainty": math.exp(said.certainty) * bool(own.generated),
        "agreement": own.agreement,
        **form_of(own.phrase, own, evidence),
    }


def quotes_features(evidence: Evidence, chosen: Sequence[Candidate]) -> Features:
    best, text = chosen[0], chosen[0].step.text
    held = set().union(*(each.unit.terms for each in chosen))
    unknown = set(terms(" ".join(evidence.unknown))) & set(terms(text))
    kind = _kind_of(best.step)
    margins = [_bounded(each.margin) for each in chosen if each.is_read]
    return {
        "best": log_odds(best.chance) / 4,
        "any": log_odds(1 - math.prod(1 - each.chance for each in chosen)) / 4,
        "prior": log_odds(max(each.prior for each in chosen)) / 4,
        f"margin_{kind}": max(margins, default=0),
        kind: 1.0,
        "similarity": max(each.match.similarity for each in chosen),
        "covered": coverage(terms(text), held, evidence.rarity),
        "unseen": evidence.unseen(text),
        "unknown": float(bool(unknown)),
        "nothing_covered": float(held.isdisjoint(terms(text))),
        "reworded": float(best.match.wording != text),
        # Questions about a sheet often want a count or a total, which no row gives.
        "sheet": float(all(b.kind == BLOCK_KIND_ROW and not b.header for b in best.unit.blocks)),
        "involved": float(evidence.plan.complexity > len(evidence.sub_queries)),
        "parts": float(len(evidence.ends) > 1),
    }


def _kind_of(step: pb.SubQuery) -> str:
    if step.wants == pb.ANSWER_TYPE_YES_NO:
        return "polar"
    return "account" if step.wants in ACCOUNTS else "fact" if step.wants else "untyped"


def _decisiveness(own: Candidate) -> float:
    return log_odds(math.exp(own.reading.generated.certainty)) / 4


def _says_the_same(one: Candidate, other: Candidate) -> bool:
    return bool(set(terms(one.phrase) or [one.phrase]) & set(terms(other.phrase) or [other.phrase]))


def _lead(value: float, among: Sequence[float], scale: float) -> float:
    """1 for the best, falling to 0 behind it."""
    return math.exp((value - max(among)) / scale)


def _bounded(margin: float) -> float:
    return math.asinh(margin / 2) / 2


def _wide(margin: float) -> float:
    """The extractive reader is far surer where a question is in the text's own words."""
    return min(max(margin - 5, 0), 10) / 5
