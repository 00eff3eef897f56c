"""Finds the turns of speech in a document that has been read, whatever its format."""

from ponder.v1.documents_pb2 import BLOCK_KIND_ITEM, SOURCE_TYPE_TRANSCRIPT, Document
from ponder_retrieval.reading.turns.cast import spoken
from ponder_retrieval.reading.turns.labels import Style, labels_in
from ponder_retrieval.reading.turns.marking import turns_by_cues, turns_by_labels
from ponder_retrieval.reading.turns.scribes import as_scribed
from ponder_retrieval.reading.turns.tidying import tidy
from ponder_retrieval.reading.turns.timing import cues_of, with_times
from ponder_retrieval.reading.turns.topics import set_topics_apart

_SHARE_OF_A_TRANSCRIPT = 0.75


def mark_turns(document: Document, *, may_rewrite: bool) -> None:
    """A type or cues that it already has are kept."""
    text = document.text.replace("\xa0", " ").replace("\u202f", " ")
    blocks, cues = document.outline.blocks.values, document.cues.values
    # In what was heard, a name before a colon is only something that was said.
    is_marked = document.HasField("recording") or any(cue.speaker for cue in cues)
    found = [] if is_marked else labels_in(text, blocks)
    found = list(as_scribed(found, text))
    declared = document.source_type == SOURCE_TYPE_TRANSCRIPT and not (cues and may_rewrite)
    if labels := with_times(spoken(found, text, declared=declared), found, text):
        turns = turns_by_labels(text, blocks, labels)
    elif cues:
        turns = turns_by_cues(text, cues)
    else:
        return
    del blocks[:]
    blocks.extend(turns)
    ends = [turn.end for turn in turns if turn.HasField("words_start")]
    if not cues and (timed := cues_of(labels, max(ends, default=0))):
        cues.extend(timed)
        # Chat has no full stops, and needs its lines.
        if may_rewrite and not any(label.style is Style.ANGLES for label in labels):
            tidy(document)
    set_topics_apart(document)
    if not document.source_type and _is_transcript(document):
        document.source_type = SOURCE_TYPE_TRANSCRIPT


def _is_transcript(document: Document) -> bool:
    """Minutes have turns too, but in lists or under headings."""
    blocks, parts = document.outline.blocks.values, document.outline.parts
    turns = [block for block in blocks if block.HasField("words_start")]
    said, written = (sum(block.end - block.start for block in some) for some in (turns, blocks))
    in_lists = 2 * sum(turn.kind == BLOCK_KIND_ITEM for turn in turns) > len(turns)
    sections = {part.section for part in parts if part.end > turns[0].start} if turns else set()
    plain = bool(document.cues.values) or not (in_lists or len(sections) > 1)
    return plain and said >= _SHARE_OF_A_TRANSCRIPT * written
