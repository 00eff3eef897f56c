"""Groups a conversation's sentences into exchanges, in which a question keeps its reply."""

from collections.abc import Callable, Sequence

from ponder_evaluation.cues import is_small_talk
from ponder_evaluation.quotes.blocks import Block

_LONGEST = 520  # In characters.
_REPLY = 120

Places = tuple[int, ...]  # Of some blocks, in order.


def exchanges(blocks: Sequence[Block], passage_ends: Sequence[int]) -> list[Places]:
    """The places of each one's blocks. They do not depend on what else was found."""
    found = []
    for start, end in zip([0, *passage_ends], passage_ends, strict=False):
        own = [at for at, block in enumerate(blocks) if start <= block.start < end]
        found += [completed(blocks, half) for half in _halved(blocks, own)]
    return found


def completed(blocks: Sequence[Block], places: Sequence[int]) -> Places:
    """With the question that it opens by answering, and the reply to one that it ends with."""
    first, last = places[0], places[-1]
    if first and blocks[first - 1].asks:
        first -= 1
    asked = next((at for at in range(last, max(last - 2, first - 1), -1) if blocks[at].asks), None)
    if asked is not None:
        while last + 1 < len(blocks) and _size(blocks, range(asked + 1, last + 1)) < _REPLY:
            last += 1
    return tuple(range(first, last + 1))


def talked_on(blocks: Sequence[Block], places: Places, fits: Callable[[Places], bool]) -> Places:
    """Two sentences on for each one back. It ends on no question that it did not have."""
    turns = [(0, 0, at) for at in range(places[0], places[-1]) if at not in places]
    turns += [(1 + n, 1, at) for n, at in enumerate(range(places[-1] + 1, len(blocks)))]
    turns += [(2 + 2 * n, 2, at) for n, at in enumerate(reversed(range(places[0])))]
    grown, full = places, set()
    for _, side, at in sorted(turns):
        if side not in full and fits(more := tuple(sorted((*grown, at)))):
            grown = more
        else:
            full.add(side)
    while blocks[grown[-1]].asks and grown[-1] not in places:
        grown = grown[:-1]
    return grown


def trimmed(blocks: Sequence[Block], text: str, places: Places) -> Places:
    """Without the small talk at either end, unless it is nothing else."""

    def replies(at: int) -> bool:
        return at - 1 in places and blocks[at - 1].asks

    kept = [
        at
        for at in places
        if replies(at) or not is_small_talk(text[blocks[at].start : blocks[at].end])
    ]
    if not kept:
        return places
    first = kept[0] - replies(kept[0])
    return tuple(at for at in places if first <= at <= kept[-1])


def _halved(blocks: Sequence[Block], places: list[int]) -> list[list[int]]:
    if (size := _size(blocks, places)) <= _LONGEST or len(places) == 1:
        return [places] if places else []

    def cost(cut: int) -> float:
        uneven = abs(_size(blocks, places[:cut]) / size - 0.5)
        return uneven + 0.15 * blocks[places[cut]].goes_on + 0.3 * blocks[places[cut - 1]].asks

    cut = min(range(1, len(places)), key=cost)
    return [places[:cut], places[cut:]]


def _size(blocks: Sequence[Block], places: Sequence[int]) -> int:
    return sum(blocks[at].end - blocks[at].start for at in places)
