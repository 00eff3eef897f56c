"""Chooses the sentences of a digest, within its room, and says what they stand under."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, groupby

from ponder.v1 import plan_pb2 as pb
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT
from ponder.v1.evidence_pb2 import Proof
from ponder_evaluation.cues import cues_in, cues_over, is_housekeeping
from ponder_evaluation.digest.remarks import Occasion, Remark
from ponder_evaluation.digest.topics import topics_of
from ponder_evaluation.quotes.units import Unit

# In characters, as they are shown.
_LONGEST, _LONGEST_ON_A_TOPIC = 2350, 1150
_SHORTEST_SUMMARY, _SUMMARY_SHARE = 600, 0.4
_STRETCH = 2500
_HEADING, _TOPIC = 36, 8
# The chance at which a sentence is listed as a decision or a task. They are rare, so it is low.
_LISTED = 0.16
# As shares of the best sentence's chance: to be chosen, and to give its date a place in a timeline.
_OUTCLASSED, _ON_ITS_DATE = 0.15, 0.15
_BESIDE_THE_POINT = 0.2  # The same, where one thing is asked, and more would be padding.
_LABELS, _THRIFT = 40, 0.5  # A long sentence must be the likelier, to be worth its room.
_SAYS_AGAIN = 0.75
_FEW_WORDS = 3
_MOST_OCCASIONS = 8
# In characters: of the names of the topics that are left out, and of the least talk on one.
_OTHER_TOPICS, _WORTH_NAMING = 350, 70


class Choice:
    def __init__(self, step: pb.SubQuery, remarks: Sequence[Remark]) -> None:
        """`remarks` are all that were read, in order."""
        self.chosen: list[Remark] = []
        self._outcome: set[Remark] = set()
        self.left_out = 0  # Decisions or tasks for which there was no room.
        self._step, self._remarks = step, remarks
        is_long = step.whole or step.wants == pb.ANSWER_TYPE_TIMELINE or step.broad
        self._room: float = _LONGEST if is_long else _LONGEST_ON_A_TOPIC
        if step.wants == pb.ANSWER_TYPE_DISCUSSION:
            self._room -= len(step.text) + _HEADING
        if step.wants == pb.ANSWER_TYPE_DECISIONS:
            self._room -= _HEADING + 2 * _TOPIC
        self._topics: dict[Remark, str] = {}
        for _, own in groupby(remarks if step.whole else (), lambda remark: remark.occasion):
            self._topics |= {r: name for name, topic in topics_of(list(own)) for r in topic}

    def make(self, ranked: Sequence[Remark], outcome: Sequence[Remark]) -> "Choice":
        """`outcome` has what was agreed, which leads the rest."""
        step = self._step
        for remark in outcome:
            self._take(remark)
        self._outcome = set(self.chosen)
        if step.whole and step.wants != pb.ANSWER_TYPE_SUMMARY:
            listed = [r for r in ranked if r.chance >= _LISTED and not _runs_the_meeting(r)]
            self.left_out = sum(not self._take(remark) for remark in listed)
        elif step.whole:
            read = sum(len(remark.text) for remark in self._remarks)
            self._room -= _OTHER_TOPICS * (len(set(self._topics.values())) > _MOST_OCCASIONS)
            self._room = min(self._room, max(_SHORTEST_SUMMARY, _SUMMARY_SHARE * read))
            ranked = [r for r in ranked if len(r.meant) >= _FEW_WORDS] or ranked
            topics = {remark: (remark.occasion, self._topics[remark]) for remark in ranked}
            self._spread(ranked, dict(topics), 0.45, by_size=True)
        elif step.wants == pb.ANSWER_TYPE_TIMELINE or step.broad:
            near = _where_it_came_up(_on_their_dates(ranked))
            self._room = min(self._room, _LONGEST_ON_A_TOPIC * len({r.occasion for r in near}))
            self._spread(near, {r: r.occasion for r in near}, 0.6)
        else:
            near = _where_it_came_up(ranked)
            near = [r for r in near if r.chance >= _BESIDE_THE_POINT * near[0].chance]
            self._spread(near, {r: r.occasion for r in near}, 1)
        return self

    def proofs(self) -> list[Proof]:
        """The newest first, unless it is a timeline, and each document's in its own order."""
        chosen = set(self.chosen)
        in_order = [remark for remark in self._remarks if remark in chosen]
        forwards = self._step.wants == pb.ANSWER_TYPE_TIMELINE
        topics, outcome = self._topics, self._outcome
        in_order.sort(key=lambda remark: remark not in outcome)
        in_order.sort(key=lambda remark: remark.passage.date, reverse=not forwards)
        if decided := {remark.occasion for remark in outcome}:
            met = (remark for remark in chosen if remark.occasion in decided)
            topics = {remark: "Outcome" if remark in outcome else "Discussion" for remark in met}
        proofs: list[Proof] = []
        for (section, topic), own in groupby(in_order, lambda r: (r.section, topics.get(r))):
            for proof in Unit(section, tuple(remark.place for remark in own)).proofs(self._step.id):
                proof.topic = topic or ""
                proofs.append(proof)
        return proofs

    def other_topics(self) -> list[str]:
        """Those of a summary that have no sentence in it, the longest discussed first."""
        sizes: Counter[str] = Counter()
        for remark, name in self._topics.items():
            sizes[name] += len(remark.text) * (not cues_over(name))
        shown = {"", *map(self._topics.get, self.chosen)}
        names = [n for n, size in sizes.most_common() if size >= _WORTH_NAMING and n not in shown]
        lengths = accumulate(len(name) + 2 for name in names)
        return [
            name for name, length in zip(names, lengths, strict=True) if length <= _OTHER_TOPICS
        ]

    def _spread(
        self,
        ranked: Sequence[Remark],
        groups: dict[Remark, object],
        keep: float,
        *,
        by_size: bool = False,
    ) -> None:
        """Each that is taken leaves the rest of its group only `keep` of their worth.

        `by_size` is for a summary, in which a topic counts by how much was said of it.
        """
        least = (_OUTCLASSED / 3 if by_size else _OUTCLASSED) * ranked[0].chance if ranked else 0
        sizes: Counter[object] = Counter()
        for remark in ranked:
            sizes[groups[remark]] += len(remark.text) * by_size
        worth = {
            r: r.chance / (len(r.text) + _LABELS) ** _THRIFT for r in ranked if r.chance >= least
        }
        waiting: dict[object, list[Remark]] = defaultdict(list)
        for remark in sorted(worth, key=worth.__getitem__):
            waiting[groups[remark]].append(remark)
        taken: Counter[object] = Counter()
        while waiting:
            group = max(
                waiting,
                key=lambda each: (
                    worth[waiting[each][-1]] * (sizes[each] + 1) ** 0.5 * keep ** taken[each]
                ),
            )
            before = len(self.chosen)
            self._take(waiting[group].pop())
            taken[group] += len(self.chosen) > before
            if not waiting[group]:
                del waiting[group]

    def _take(self, remark: Remark) -> bool:
        """False where there is no room for it."""
        if remark in self.chosen or any(_repeats(remark, other) for other in self.chosen):
            return True
        wanted = [each for each in self._with_context(remark) if each not in self.chosen]
        cost = sum(map(self._cost, wanted))
        if all(other.occasion != remark.occasion for other in self.chosen) or not (
            self._step.whole or any(other.section is remark.section for other in self.chosen)
        ):
            cost += _HEADING + len(Unit(remark.section, ()).heading[:120])
        if (topic := self._topics.get(remark)) not in map(self._topics.get, self.chosen):
            cost += _TOPIC + len(topic or "")
        if cost > self._room and self.chosen:
            return False
        self._room -= cost
        self.chosen += wanted
        return True

    def _with_context(self, remark: Remark) -> list[Remark]:
        """A question needs its reply, and "let's do that" what came before it."""
        if remark.block.asks and remark.block.speaker:
            reply = next((other for other in remark.around(0, 3) if not other.block.asks), None)
            return [remark, reply] if reply else []
        is_listed = self._step.wants in (pb.ANSWER_TYPE_DECISIONS, pb.ANSWER_TYPE_ACTIONS)
        leans = "leans" in cues_in(remark.text) or len(remark.meant) <= _FEW_WORDS
        if is_listed and leans and (remark.block.speaker or remark.block.goes_on):
            full = (r for r in remark.around(3, 0) if len(r.meant) >= _FEW_WORDS)
            return [remark, *list(full)[:1]]
        return [remark]

    def _cost(self, remark: Remark) -> int:
        joins = (remark.block.goes_on and remark.before in self.chosen) or (
            remark.after and remark.after.block.goes_on and remark.after in self.chosen
        )
        whole = Unit(remark.section, (remark.place,)).length - Unit(remark.section, ()).length
        return len(remark.text) + 2 if joins else whole + len(remark.block.header)


def _where_it_came_up(ranked: Sequence[Remark]) -> list[Remark]:
    """Of each transcript, the one stretch that has most of the topic. Minutes are short already."""
    by_occasion: dict[Occasion, list[Remark]] = defaultdict(list)
    for remark in ranked:
        by_occasion[remark.occasion].append(remark)
    kept: set[Remark] = set()
    for own in by_occasion.values():
        stretches = ([r for r in own if 0 <= r.offset - first.offset < _STRETCH] for first in own)
        kept.update(max(stretches, key=lambda some: sum(r.chance**2 for r in some)))
    return [r for r in ranked if r in kept or r.passage.source_type != SOURCE_TYPE_TRANSCRIPT]


def _on_their_dates(ranked: Sequence[Remark]) -> list[Remark]:
    """Without the dates on which the topic hardly came up."""
    best: dict[Occasion, float] = {}
    for remark in ranked:
        best.setdefault(remark.occasion, remark.chance)
    kept = [key for key in best if best[key] >= _ON_ITS_DATE * ranked[0].chance][:_MOST_OCCASIONS]
    return [remark for remark in ranked if remark.occasion in kept]


def _runs_the_meeting(remark: Remark) -> bool:
    """ "I'll share my screen" and "Next meeting: 5 May" are worded as tasks, and are none."""
    return "schedules" in cues_in(remark.text) or is_housekeeping(remark.text)


def _repeats(one: Remark, other: Remark) -> bool:
    """With another figure, or on another day, the same words are news."""
    own = one.meant
    new = own - other.terms
    if one.occasion != other.occasion or any(term[0].isdigit() for term in new):
        return False
    return len(own) >= _FEW_WORDS and len(new) <= (1 - _SAYS_AGAIN) * len(own)
