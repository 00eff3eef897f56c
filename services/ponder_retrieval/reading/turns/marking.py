"""Cuts blocks where a turn begins, and says who speaks in each."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ponder.v1.documents_pb2 import BLOCK_KIND_ITEM, BLOCK_KIND_PROSE, Block, Cue
from ponder_retrieval.reading.turns.labels import CHANGE_OF_SPEAKER, Label, Style, lines_of

_GOES_ON = re.compile(r"(?:[-*+] +)?(?:\.\.\.?|…) *")
_WORD = re.compile(r"\S")
_ENDS_A_SENTENCE = re.compile(r"[.?!…:,;。？！-][\"'”’)*_]*$")
_LONGEST_TITLE = 80


def turns_by_cues(text: str, cues: Sequence[Cue]) -> list[Block]:
    """A turn for each line, and for each change of speaker inside one."""
    changes = [next(same) for _, same in groupby(cues, key=lambda cue: cue.speaker)]
    edges = [0, *(min(max(cue.start, 0), len(text)) for cue in changes), len(text)]
    turns = []
    for speaker, (since, until) in zip(
        ["", *(c.speaker for c in changes)], pairwise(edges), strict=True
    ):
        for start, end in lines_of(text, since, until):
            mark = CHANGE_OF_SPEAKER.match(text, start, end)
            named = speaker and text.startswith(f"{speaker}: ", start, end)
            words = start + len(speaker) + 2 if named else mark.end() if mark else start
            turns.append(Block(start=start, end=end, kind=BLOCK_KIND_PROSE, words_start=words))
            if speaker:
                turns[-1].speaker = speaker
    return turns


def turns_by_labels(text: str, blocks: Sequence[Block], labels: Sequence[Label]) -> list[Block]:
    labelled = {label.start: label for label in labels}
    pieces = _joined_to_their_words(text, list(_cut(text, blocks, labels)), labelled)
    runs: list[list[Block]] = []
    speaker = ""
    for piece in pieces:
        label = labelled.get(piece.start)
        if label and label.style is not Style.BREAK:
            unnamed = text.startswith(">>", piece.words_start)
            if speaker := label.name or ("" if unnamed else speaker):
                piece.speaker = speaker
            runs.append([piece])
        elif runs and runs[-1] and not label and _goes_on(text, runs[-1], piece):
            runs[-1].append(piece)
        elif runs and runs[-1]:
            runs.append([])
    # What follows a section's last turn is often the writer's own, unless turns here run long.
    long_turns = any(len(run) > 1 and after for run, after in pairwise(runs))
    for turn, *rest in filter(None, runs):
        for before, piece in pairwise([turn, *rest]):
            if not (long_turns or _is_tied(text, turn, before, piece)):
                break
            mark = _GOES_ON.match(text, piece.start, piece.end)
            piece.words_start = mark.end() if mark else piece.start
            if turn.speaker:
                piece.speaker = turn.speaker
    return pieces


def _cut(text: str, blocks: Sequence[Block], labels: Sequence[Label]) -> Iterator[Block]:
    starts = [label.start for label in labels]
    for block in blocks:
        inside = starts[bisect_left(starts, block.start) : bisect_left(starts, block.end)]
        for start, end in pairwise(sorted({block.start, *inside, block.end})):
            end = start + len(text[start:end].rstrip())
            kind = block.kind if start == block.start else BLOCK_KIND_PROSE
            yield Block(start=start, end=end, kind=kind, depth=block.depth)


def _joined_to_their_words(
    text: str, pieces: list[Block], labelled: dict[int, Label]
) -> list[Block]:
    """A label may be a paragraph or more of its own, above what was said."""
    joined: list[Block] = []
    words_start = -1
    for piece in pieces:
        label = labelled.get(piece.start)
        if not label and piece.start <= words_start and piece.kind == BLOCK_KIND_PROSE:
            joined[-1].end = piece.end
        else:
            joined.append(piece)
            words_start = -1
            if label and label.style is not Style.BREAK:
                word = _WORD.search(text, label.end)
                words_start = word.start() if word else len(text)
        if words_start >= 0:
            joined[-1].words_start = min(words_start, joined[-1].end)
    return joined


def _goes_on(text: str, run: list[Block], piece: Block) -> bool:
    turn, last = run[0], run[-1]
    if text[last.end : piece.start].strip(" \t\r\n>"):  # A heading or a rule.
        return False
    if _is_tied(text, turn, last, piece):
        return True
    if turn.depth:
        return False
    words = text[piece.start : piece.end]
    is_aside = words[0] + words[-1] in ("()", "[]", "__", "**")
    is_title = len(words) <= _LONGEST_TITLE and not _ENDS_A_SENTENCE.search(words)
    return piece.kind != BLOCK_KIND_PROSE or bool(piece.depth) or not (is_aside or is_title)


def _is_tied(text: str, turn: Block, last: Block, piece: Block) -> bool:
    """Whether the layout itself shows that it belongs to the turn."""
    if _GOES_ON.match(text, piece.start):
        return True
    if turn.depth:
        return piece.depth > turn.depth - (piece.kind != BLOCK_KIND_ITEM)
    introduced = turn.words_start == turn.end or text[last.end - 1] == ":" or last.depth
    next_line = piece.kind == BLOCK_KIND_PROSE and text.count("\n", last.end, piece.start) == 1
    return bool(piece.depth and introduced) or next_line
