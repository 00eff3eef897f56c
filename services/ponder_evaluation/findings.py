"""What the evidence says of each step, and how each passage ranks."""

from collections import Counter
from collections.abc import Sequence

from ponder.conventions.days import written_range
from ponder.conventions.scores import LIKELY, SURE
from ponder.conventions.steps import ACCOUNTS, in_words, is_digest
from ponder.text import STOP_WORDS, label, sentences, stem, words
from ponder.text.literals import keyword_evidence
from ponder.v1 import documents_pb2 as documents
from ponder.v1.evidence_pb2 import Finding, Proof, Ranked
from ponder.v1.plan_pb2 import ANSWER_TYPE_DATE, ANSWER_TYPE_NUMBER, ANSWER_TYPE_YES_NO, SubQuery
from ponder_evaluation.candidates import Candidate
from ponder_evaluation.digest.finding import digest_finding
from ponder_evaluation.evidence import Evidence
from ponder_evaluation.quotes.units import Section, Unit
from ponder_evaluation.scoring import SHORTEST_EXCHANGE, Scores

_QUOTED_BY_KEYWORD = 3
_SELF_SUFFICIENT = 0.6
_LONGEST_LIST = 2300  # In characters.
_LACKING = {ANSWER_TYPE_DATE: "no date", ANSWER_TYPE_NUMBER: "no amount"}
# They ask, and no answer need have them.
_ASKING = STOP_WORDS.union("many much long often name im ive whats please get".split())  # noqa: SIM905


def finding_for(scores: Scores, step: SubQuery, threshold: float) -> Finding:
    evidence = scores.evidence
    if is_digest(step):
        finding = digest_finding(scores.weighing)
    elif step.clue or evidence.is_foreign(step):
        finding = _by_passages(scores, step, threshold)
    elif not scores.candidates[step.id]:
        finding = Finding() if evidence.of_meetings else _by_passages(scores, step, threshold)
    elif evidence.plan.listing:
        finding = _by_document(scores, step)
    else:
        finding = _by_units(scores, step)
    finding.sub_query_id = step.id
    known = [*finding.passage_ids, *(match.passage_id for match in evidence.matches[step.id])]
    finding.passage_ids[:] = dict.fromkeys(known)
    held = set().union(*(evidence.terms[key] for key in known[:1]))
    wanted = [w for w in dict.fromkeys(words(step.text)) if w not in _ASKING]
    missing = [word for word in wanted if stem(word) not in held]
    finding.missing_words.extend(sorted(missing, key=lambda w: -evidence.rarity.get(stem(w), 0)))
    if not (finding.settled or finding.gaps):
        finding.gaps.append(_gap(evidence, step, finding))
    return finding


def proofs_of(scores: Scores, chosen: Sequence[Candidate]) -> list[Proof]:
    """Units of one section are quoted as one, in its order. Spare room goes to what is around the
    best, unless a phrase of it is surely the answer. A yes or a no may have conditions.
    """
    step = chosen[0].step
    sections: dict[Section, Unit] = {}
    suffices = chosen[0].phrase_chance >= SURE and step.wants != ANSWER_TYPE_YES_NO
    room = scores.room(step)
    for each in chosen:
        unit, is_best = each.unit, each is chosen[0]
        if unit.section.is_conversation and (suffices or unit.length > room):
            unit = unit.narrowed_to(each.core, SHORTEST_EXCHANGE if suffices else room)
        if is_best or unit.length <= room:
            room -= unit.length
            sections[unit.section] = sections.get(unit.section, unit).joined(unit)
    best, *others = sections.values()
    taken = sum(unit.length for unit in others)
    if not suffices and not scores.evidence.needs_phrase(step):
        if step.wants in ACCOUNTS:
            best = best.with_whole_list(_LONGEST_LIST // len(scores.evidence.ends) - taken)
        best = best.grown(scores.room(step) - taken)
    supporting = [proof for unit in others for proof in unit.without_small_talk().proofs(step.id)]
    for proof in supporting:
        proof.supporting = True
    return [*best.without_small_talk().proofs(step.id), *supporting]


def _by_units(scores: Scores, step: SubQuery) -> Finding:
    chosen = scores.quoted(step)
    best = chosen[0]
    finding = Finding(phrase=best.phrase, phrase_confidence=best.phrase_chance)
    finding.match = max(each.prior for each in scores.candidates[step.id])
    finding.confidence = best.phrase_chance
    if not scores.evidence.needs_phrase(step):
        finding.confidence = scores.chance_of_quotes(chosen)
        finding.phrase_confidence = min(best.phrase_chance, max(finding.confidence, best.chance))
    if any(each.date > best.date > "" for each in chosen):  # It may no longer hold.
        finding.phrase_confidence = min(finding.phrase_confidence, LIKELY)
    finding.settled = finding.confidence >= LIKELY
    finding.proofs.extend(proofs_of(scores, chosen))
    finding.passage_ids.extend(each.match.passage_id for each in chosen)
    return finding


def _by_document(scores: Scores, step: SubQuery) -> Finding:
    """Each document that has all of the theme's words, or likely deals with it in others."""
    evidence, finding = scores.evidence, Finding()
    priors = {each.match.passage_id: each.prior for each in reversed(scores.candidates[step.id])}
    listed = set()
    for match in evidence.matches[step.id]:
        key, chance = match.passage_id, max(priors.get(match.passage_id, 0), match.covered // 1)
        unit = evidence.closest_unit(key, step.text)
        if unit and chance >= LIKELY and evidence.document_of(key) not in listed:
            listed.add(evidence.document_of(key))
            finding.passage_ids.append(key)
            finding.proofs.append(evidence.closest_proof(unit, step.text))
            finding.confidence, finding.settled = max(finding.confidence, chance), True
    return finding


def _by_passages(scores: Scores, step: SubQuery, threshold: float) -> Finding:
    """For a step that no reader is asked about."""
    evidence, matches = scores.evidence, scores.evidence.matches[step.id]
    ids = [match.passage_id for match in matches]
    if not evidence.has_clues:
        ids.sort(
            key=lambda key: -scores.passages[key] * (1 + evidence.names_covered(step.text, key))
        )
    least = LIKELY if evidence.plan.criterion else threshold
    found = [key for key in ids if scores.passages[key] >= least]
    finding = Finding(passage_ids=found or ids, settled=bool(found))
    finding.confidence = finding.match = max((scores.passages[key] for key in ids), default=0)
    for key in (found or ids)[: 1 if step.clue else _QUOTED_BY_KEYWORD]:
        units = evidence.units_of(key)
        if (
            step.clue and not evidence.has_clues
        ):  # A claim may rest on any part of a side's passage.
            finding.proofs.extend(proof for unit in units for proof in unit.proofs(step.id))
        elif units:
            best = max(units, key=lambda u: keyword_evidence(step.text, u.body, evidence.rarity))
            proofs = best.proofs(step.id)
            finding.proofs.extend(proofs if step.clue else _narrowed(evidence, step, proofs))
    return finding


def _narrowed(evidence: Evidence, step: SubQuery, proofs: list[Proof]) -> list[Proof]:
    """To the one sentence that has the question's words, if there is one."""
    for proof in proofs:
        text = evidence.passages[proof.passage_id].text[proof.start : proof.end]
        for start, end in sentences(text):
            if keyword_evidence(step.text, text[start:end], evidence.rarity) >= _SELF_SUFFICIENT:
                proof.start, proof.end = proof.start + start, proof.start + end
                return [proof]
    return proofs


def _gap(evidence: Evidence, step: SubQuery, finding: Finding) -> str:
    """What is missing, and not the question over again."""
    dates = f" {written_range(step.after, step.before)}" if step.after or step.before else ""
    if not finding.passage_ids and step.speakers.values:
        return f"{' and '.join(step.speakers.values)} said nothing of it{dates}"
    if step.attributed_to:
        return f"Nothing gives what {step.attributed_to} said of it{dates}"
    if not finding.passage_ids and dates:
        return f"There is no meeting or document{dates.replace(' on ', ' of ')}"
    unseen = [word for word in finding.missing_words if evidence.unseen(word)][:3]
    lacking = " or ".join(f"“{word}”" for word in unseen or finding.missing_words[:3])
    if unseen or not finding.passage_ids:
        return f"No document mentions {lacking or 'it'}"
    source = label(evidence.passages[finding.passage_ids[0]])
    if lacking:
        return f"{source} comes closest, and does not mention {lacking}"
    return f"{source} is on the subject, but gives {_LACKING.get(step.wants, 'no answer')} for it"


def ranking_of(
    scores: Scores, findings: Sequence[Finding], proofs: Sequence[Proof], threshold: float
) -> list[Ranked]:
    """By score. What proves a step is at least as likely to be evidence as that is to be right."""
    evidence, chances = scores.evidence, dict(scores.passages)
    proves = {f.passage_ids[0]: f for f in reversed(findings) if f.settled}
    for key, finding in proves.items():
        chances[key] = max(chances[key], finding.confidence)
    lists = {key for key in chances if evidence.passages[key].reference_list}
    body = max((chances[key] for key in chances.keys() - lists), default=1)
    chances |= {key: min(chances[key], body) for key in lists}
    origins, quoted = _origins(evidence, chances), {proof.passage_id for proof in proofs}
    anchors = {key: label(evidence.passages[key]) for key in dict(origins.values())}
    ranking = []
    for key, score in chances.items():
        ranked = Ranked(passage_id=key, score=score, importance=documents.IMPORTANCE_LOW)
        ranked.reason = (
            f"It holds {evidence.covered(evidence.question, key):.0%} of the question's terms"
        )
        if key in quoted or (score >= threshold and not evidence.passages[key].reference_list):
            ranked.importance = documents.IMPORTANCE_MEDIUM
        else:
            ranked.reason += ", and nothing makes it likely evidence"
        if key in origins:
            ranked.reached_from, name = origins[key]
            ranked.reason += f"; “{name}” links it to {anchors[ranked.reached_from]}"
        if proved := proves.get(key):
            ranked.importance = documents.IMPORTANCE_HIGH
            said = f": {proved.phrase}" if proved.phrase_confidence >= LIKELY else ""
            asked = in_words(evidence.sub_queries[proved.sub_query_id])
            ranked.reason = f"It is the best evidence for “{asked}”{said}"
        ranked.reason += "."
        ranking.append(ranked)
    ranking.sort(key=lambda ranked: -ranked.score)
    # Past the evidence, a document that has not been shown is worth more than more of one.
    shown: Counter[tuple[str, str]] = Counter()
    lateness = {}
    for ranked in ranking:
        document, idle = (
            evidence.document_of(ranked.passage_id),
            ranked.importance == documents.IMPORTANCE_LOW,
        )
        lateness[ranked.passage_id] = idle * (
            1 + bool(shown[document]) + 2 * evidence.passages[ranked.passage_id].reference_list
        )
        shown[document] += 1
    return sorted(ranking, key=lambda ranked: lateness[ranked.passage_id])


def _origins(evidence: Evidence, scores: dict[str, float]) -> dict[str, tuple[str, str]]:
    """For each passage that a hop reached, the likeliest anchor and the name that led from it."""
    links = [
        (scores[search.probe.anchor_id] * hit.link.strength, search.probe.anchor_id, hit)
        for search in evidence.hops
        if search.probe.anchor_id in scores
        for hit in search.hits
        if hit.link.name
    ]
    links.sort(key=lambda link: link[0])
    return {hit.passage_id: (anchor, hit.link.name) for _, anchor, hit in links}
