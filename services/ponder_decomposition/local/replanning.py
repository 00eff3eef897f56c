"""Says why a sub-query fell short, and picks the search that answers that cause."""

from collections.abc import Iterator, Mapping

from ponder.conventions.probes import WIDE_POOL, is_repeat, relaxed
from ponder.conventions.scores import UNSEEN
from ponder.text import STOP_WORDS, WORD, fold, names, stem, terms, words
from ponder.text.languages import is_foreign_query
from ponder.v1.decomposition_pb2 import Shortfall
from ponder.v1.evidence_pb2 import Probe
from ponder.v1.plan_pb2 import STRATEGY_PIVOT, STRATEGY_REWRITE
from ponder.v1.search_pb2 import SEARCH_MODE_KEYWORD, SEARCH_MODE_STANDARD
from ponder_decomposition.grammar.english import PARAPHRASES, REQUESTS

_MISSED, _ON_TOPIC = 0.3, 0.6
_RARE = 0.6

Remedy = tuple[Probe, str]


def replan(shortfall: Shortfall, rarity: Mapping[str, float]) -> Remedy | None:
    """The next search and the reason for it, unless everything has been tried."""
    match = shortfall.finding.match
    if match < _MISSED:
        cause = f"The search for “{shortfall.sub_query.text}” missed"
    elif match <= _ON_TOPIC:
        cause = f"The passages for “{shortfall.sub_query.text}” are only close"
    else:
        cause = f"The passages are on the topic of “{shortfall.sub_query.text}” but leave it open"
    for probe, remedy in _remedies(shortfall, rarity):
        if not is_repeat(probe, shortfall.tried):
            return probe, f"{cause} (best match {match:.2f}). {remedy}"
    return None


def _remedies(shortfall: Shortfall, rarity: Mapping[str, float]) -> Iterator[Remedy]:
    """Those that answer a cause in the evidence come first; widening the search is always left."""
    text, finding = shortfall.sub_query.text, shortfall.finding
    first = shortfall.tried[0]
    # Where keywords decide, to drop or add some would only change what counts as evidence.
    missing = [] if is_foreign_query(text) else list(finding.missing_words)
    unseen = [word for word in missing if rarity.get(stem(word), 0) >= UNSEEN]
    rare = [word for word in missing if _RARE <= rarity.get(stem(word), 0) < UNSEEN]

    def varied(change: Probe) -> Probe:
        probe = Probe()
        probe.CopyFrom(first.probe)
        if change.HasField("collections"):
            probe.ClearField("collections")
        probe.MergeFrom(change)
        probe.sub_query_id = shortfall.sub_query.id
        return probe

    def rewritten(new_text: str, why: str) -> Remedy:
        probe = varied(Probe(text=new_text, strategy=STRATEGY_REWRITE))
        return probe, f"{why}, so I rewrite it as “{new_text}”."

    if finding.spellings:
        respelled = _substituted(text, finding.spellings)
        yield rewritten(respelled, f"No document has {_listed(sorted(finding.spellings))}")
    if first.other_collections:
        change = Probe(strategy=STRATEGY_PIVOT)
        change.collections.values.extend(first.other_collections)
        tried, others = (
            ", ".join(first.probe.collections.values),
            ", ".join(first.other_collections),
        )
        yield varied(change), f"I looked only in {tried}, so I pivot to {others}."
    in_names = set(words(_essentials(text, [])))
    if paraphrases := _paraphrases([word for word in missing if word not in in_names]):
        why = f"The best passage lacks {_listed(list(paraphrases))}, which may be put another way"
        yield rewritten(_substituted(text, paraphrases), why)
    if rare and finding.match <= _ON_TOPIC:
        change = Probe(mode=SEARCH_MODE_KEYWORD, strategy=STRATEGY_PIVOT)
        change.text = _essentials(text, rare)
        why = f"Some document has {_listed(rare)}, but the best passage does not"
        yield varied(change), f"{why}, so I pivot to keyword search for “{change.text}”."
    if finding.match <= _ON_TOPIC and missing and not unseen:
        yield rewritten(_essentials(text, missing), f"They lack {_listed(missing)}")

    wider = relaxed(varied(Probe()))
    yield wider, f"It may be further down, so I relax the floor and read {WIDE_POOL} more."
    if unseen:
        change = Probe(mode=SEARCH_MODE_STANDARD, strategy=STRATEGY_PIVOT)
        yield varied(change), f"No document has {_listed(unseen)}, so I pivot to meaning alone."


def _paraphrases(missing: list[str]) -> dict[str, str]:
    return {
        word: f"{word} ({', '.join([other for other in row if stem(other) != stem(word)][:3])})"
        for word in missing
        for row in PARAPHRASES
        if stem(word) in map(stem, row)
    }


def _substituted(text: str, replacements: Mapping[str, str]) -> str:
    return WORD.sub(lambda word: replacements.get(fold(word[0]), word[0]), text)


def _essentials(text: str, wanted: list[str]) -> str:
    """The names in the text, and the words that are still wanted."""
    named = [text[start:end] for start, end in names(text)]
    named = [name for name in named if fold(name) not in REQUESTS | STOP_WORDS]
    held = set(words(" ".join(named)))
    return " ".join([*named, *(word for word in wanted if word not in held and terms(word))])


def _listed(items: list[str]) -> str:
    return ", ".join(f"“{item}”" for item in items[:3])
