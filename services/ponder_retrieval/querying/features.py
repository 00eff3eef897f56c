"""What the ranker is told of a reading: what it uses of the question, and what it leaves."""

from collections import defaultdict
from collections.abc import Iterator

from ponder_retrieval.gathering.vocabulary import dictionary
from ponder_retrieval.querying.candidates import Candidate
from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.links import Links
from ponder_retrieval.querying.query import Query
from ponder_retrieval.querying.question import first_of, gap_between, places

Features = dict[str, float]

_RANKING = ("high", "low", "first", "last", "over", "under", "after", "before")
_LEADING_TO_A_VALUE = frozenset({"in", "from", "for", "at", "by", "to", "of", "on", "with"})


def kind_of(query: Query) -> str:
    if query.sides:
        return f"difference {query.operation}"
    if query.group:
        return f"{'top' if query.limit else 'each'} {query.operation}"
    if query.order:
        return "end" if query.order is query.view.place else "extreme"
    return "step" if query.step else query.operation


class Featurer:
    """For the readings of one question over one table. Most of what they have is shared."""

    def __init__(self, links: Links, best_fit: float) -> None:
        self._links, self._question = links, links.question
        self._table = {
            "table behind": min(best_fit - links.fit, 3),
            "table hit": links.view.source.is_hit,
        }
        self._filters: dict[int, Features] = {}
        self._roles: dict[tuple[str, Field, int], Features] = {}
        self._kinds: dict[tuple[str, int], Features] = {}
        self._meant = list(places(self._question.content))
        words = self._question.words
        self._is_name = [word.isalpha() and word not in dictionary() for word in words]

    def __call__(self, candidate: Candidate) -> Features:
        query, kind = candidate.query, kind_of(candidate.query)
        used = candidate.used
        if id(candidate.filter) not in self._filters:
            self._filters[id(candidate.filter)] = _of_filter(candidate)
        if (kind, used) not in self._kinds:
            self._kinds[kind, used] = self._of_kind(kind, used)
        features = self._table | self._filters[id(candidate.filter)] | self._kinds[kind, used]
        family = kind.split()[0] if query.group or query.sides else kind
        features[f"{family} rows {_size(candidate.matched, query.view.row_count)}"] = 1
        is_shown = query.operation == "show" and not query.sides
        roles = {
            "shown" if is_shown else "distinct" if kind == "distinct" else "measured": query.value
        }
        for role, field in (roles | {"group": query.group, "order": query.order}).items():
            if field and field is not query.view.place:
                if (role, field, used) not in self._roles:
                    self._roles[role, field, used] = dict(self._of_role(role, field, used))
                features |= self._roles[role, field, used]
        features |= self._of_relations(candidate, kind, used)
        return features | self._of_leftovers(candidate, used)

    def _of_kind(self, kind: str, used: int) -> Features:
        question, links = self._question, self._links
        free = [cue for cue, mask in question.cues.items() if mask & ~used]
        names = [
            kind,
            f"asks {question.asks}",
            f"{kind} asks {question.asks}",
            *(f"cue {cue}" for cue in free),
        ]
        names += [f"{kind} cue {cue}" for cue in free]
        names += [
            f"{kind} word {question.stems[at]}"
            for at in places(((1 << len(question.words)) - 1) & ~used)
        ]
        features: Features = dict.fromkeys(names, 1)
        head = question.head & ~used
        for flavour in ("amount", "text"):
            named = (m.strength(head) for f, m in links.mentions.items() if f.flavour == flavour)
            features[f"{kind} head {flavour}"] = max(named, default=0)
        features[f"{kind} head table"] = max((links.about[at] for at in places(head)), default=0)
        features[f"{kind} head plural"] = question.said(head).endswith("s")
        features["head used"] = not head
        return features

    def _of_role(self, role: str, field: Field, used: int) -> Iterator[tuple[str, float]]:
        question, links = self._question, self._links
        mention, free = links.mentions[field], ~used
        own = mention.mask & free
        cues = question.cued(*_RANKING) & free
        following = cues | cues << 1 | cues << 2 | cues << 3
        summed = question.cued("sum", "mean", "count", "difference")
        facts = {
            "named": mention.strength(free),
            "spelt": bool(mention.spelt & free),
            "share": mention.share * bool(own),
            "whole": mention.share > 0.95 and bool(own),
            "described": mention.described,
            "head": mention.strength(question.head & free),
            "head lost": max(
                (links.columned[at] - mention.strengths[at] for at in places(question.head & free)),
                default=0,
            ),
            "outnamed": max(
                (
                    m.share
                    for f, m in links.mentions.items()
                    if m.spelt & mention.spelt & free and f is not field
                ),
                default=0,
            )
            > mention.share,
            "after ranking": mention.strength(following & free),
            "after sum": mention.strength((summed << 1 | summed << 2) & free),
            "after each": mention.strength(
                (question.cued("each") << 1 | question.cued("each")) & free
            ),
            "only cue": bool(own) and not own & question.content,
            "likeness": 2 * mention.likeness,
            "likest": mention.likeness >= max(m.likeness for m in links.mentions.values()) > 0,
            "wanted": 2 * mention.wanted,
            "label": field.is_label,
            "label of asked": field.is_label
            and max((links.about[at] for at in places(question.head)), default=0),
            "first": field.at == 0,
            "unique": field.is_unique,
            "long": field.column.width > 40,
            "hops": field.hops,
            "via named": links.mentions[field.via].strength(free) if field.via else 0,
            "part": bool(field.part_of),
            "total": "total" in field.stems,
            "money": bool(field.column.prefix) or field.column.decimals == 2,
            field.flavour: 1,
        }
        if role != "order":
            facts[f"{field.flavour} asks {question.asks}"] = 1
        if role == "shown" and question.asks in ("who", "when", "where"):
            facts |= {f"{word} asks {question.asks}": 1 for word in field.stems}
        return ((f"{role} {name}", value) for name, value in facts.items() if value)

    def _of_relations(self, candidate: Candidate, kind: str, used: int) -> Features:
        question, query, features = self._question, candidate.query, dict[str, float]()
        answer = query.group or query.value
        for clause in candidate.filter:
            condition = clause.condition
            way = (
                "any"
                if "any_of" in clause.features
                else "anchor"
                if condition.anchor
                else "not"
                if condition.negated
                else "equal"
                if condition.test in ("is", "=", "in")
                else "range"
            )
            features[f"{kind} with {way}"] = 1
            if (condition.anchor or condition).field is answer:
                features[f"{kind} answers its {way}"] = 1
            if condition.field is query.order or (query.group and condition.field is query.value):
                features[f"{kind} ranks its {way}"] = 1
        if query.value:
            features[f"{kind} of {query.value.flavour}"] = 1
        if query.order is query.value is not None:
            features[f"answers its order asks {question.asks}"] = features["answers its order"] = 1
        measure = query.order or (query.value if query.group else None)
        if measure and answer and measure is not answer:
            one, other = (self._links.mentions[each].mask & ~used for each in (measure, answer))
            features["one word twice"] = bool(one and one == other)
        if query.limit or query.step:
            up = query.step < 0 if query.step else query.descending
            flavour = (
                "step"
                if query.step
                else "place"
                if kind == "end"
                else measure.flavour
                if measure
                else "count"
            )
            flavour = {"year": "date", "mixed": "amount"}.get(flavour, flavour)
            for cue in _RANKING:
                for at in places(question.cued(cue) & ~used):
                    features[f"{cue} {flavour} {up}"] = features[
                        f"{question.words[at]} as {flavour} {up}"
                    ] = 1
            features[f"limit {min(query.limit or 0, 2)} skip {bool(query.skip)}"] = 1
            if candidate.counted:
                features["count by cue"] = (
                    gap_between(candidate.counted, question.cued(*_RANKING)) <= 1
                )
        return features

    def _of_leftovers(self, candidate: Candidate, used: int) -> Features:
        """How much of what could have been linked was not, and how much could not have been."""
        links, question = self._links, self._question
        fields = candidate.query.fields
        fields += [each for field in fields for each in (field.via, field.part_of) if each]
        strengths = [links.mentions[field].strengths for field in fields]
        left: defaultdict[str, float] = defaultdict(float)
        for at in self._meant:
            if used >> at & 1:
                left["words used"] += 0.3
                continue
            own = max((each[at] for each in strengths), default=0)
            titled = links.titled >> at & 1
            explained = max(own, links.about[at], titled)
            left["words used"] += 0.3 * own
            left["value left"] += max(0, links.valued[at] - max(own, 0.6 * titled))
            left["column left"] += max(0, links.columned[at] - explained)
            left["column left surely"] += links.columned[at] == 1 > explained
            unknown = 1 - max(explained, links.columned[at], links.valued[at])
            left["unknown"] += 0.5 * unknown
            left["unknown head"] += unknown * (question.head >> at & 1)
            left["unknown name"] += unknown * self._is_name[at]
            left["unknown value"] += unknown * (question.words[at - 1] in _LEADING_TO_A_VALUE)
            left["misfit"] = max(
                left["misfit"], 2 * links.misfits.get(at, (0,))[0] * (1 - explained)
            )
            left["least explained"] = max(left["least explained"], 1 - explained)
        spelt = 0
        for field in fields:
            spelt |= links.mentions[field].spelt
        free = ~(used | spelt)
        for amount in (each for each in question.amounts if each.mask & free == each.mask):
            left[
                "amount in title"
                if amount.mask & links.titled
                else "spelt left"
                if amount.is_spelt
                else "amount left"
            ] += 1
        left["period left"] = any(mask & free & ~links.titled for mask, _ in question.periods)
        for cue in ("not", "unable", "mean", "difference", "sum", "high", "low"):
            if question.cued(cue) & ~used:
                left[f"{cue} is a column's"] = not question.cued(cue) & free
        if candidate.filter and first_of(used) == 0:
            left["opens with a value"] = 1
        return {name: min(value, 3) for name, value in left.items() if value}


def _of_filter(candidate: Candidate) -> Features:
    features: defaultdict[str, float] = defaultdict(float)
    for clause in candidate.filter:
        way = "text" if clause.condition.test == "is" else "figure"
        for name, value in clause.features.items():
            if value:
                features[f"{way} {name}"] += value
        features[way] += 1
        features["promise"] += clause.promise / 2
    if candidate.filter:
        features["weakest"] = min(clause.promise for clause in candidate.filter)
    features[f"conditions {len(candidate.filter)}"] = 1
    return features


def _size(matched: int, rows: int) -> str:
    return (
        str(matched)
        if matched <= 2
        else "all"
        if matched == rows
        else "few"
        if matched < 12
        else "many"
    )
