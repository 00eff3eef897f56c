"""Checks names, numbers and dates: that a source has each one, and has it in that place."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ponder_evaluation.verifying.mentions import Mention, mentions_in
from ponder_evaluation.verifying.sources import Sentence, Source, drawn_on, roots_of
from ponder_evaluation.verifying.tokens import LOOSE_NUMBERS, Kind, Token

_PRONOUNS = frozenset({"he", "she", "it", "they", "his", "her", "its", "their", "him", "i", "we"})
_PEOPLE_ENDINGS = ("", "n", "an", "ian", "ish")
# How much better a rival must fit a claim's wording, to be the one that belongs there.
_MARGIN = 0.9
_MARGIN_FOR_A_STRAY_NUMBER = 0.0
_MARGIN_WITHIN_CLAIM = 1.5
_LEAST_FIT = 0.6


def absent(claim: Sequence[Token], known: Sequence[Token]) -> str | None:
    """The first particular that the sources do not have at all."""
    keys = {token.key for token in known}
    initials = " ".join(mention.initials for mention in mentions_in(known))
    for mention in mentions_in(claim):
        abbreviated = len(mention.tokens) > 1 and mention.initials in keys
        for token in mention.tokens:
            if token.key in keys or token.text.lower() in LOOSE_NUMBERS:
                continue
            spelled_out = token.text.isupper() and token.key in initials
            akin = any(_are_akin(token.key, key) for key in keys)
            if token.kind is not Kind.NAME or not (abbreviated or spelled_out or akin):
                return f"its sources do not mention “{mention.text}”"
    return None


def misplaced(
    claim: Sequence[Token], support: Sequence[Sentence], sources: Sequence[Source]
) -> str | None:
    """The first particular that the sources have, but not where the claim does."""
    everywhere = [sentence.tokens for source in sources for sentence in source.sentences]
    headings = [source.heading for source in sources]
    for mention in mentions_in(claim):
        own = [found for sentence in everywhere for found in _occurrences(mention, sentence)]
        # A wrong name leads to its own sentence, so the rest of the claim also picks one.
        rest = drawn_on([*claim[: mention.start], *claim[mention.end :]], sources)[:1]
        rival = _rival(mention, own, [*support, *rest]) or _spliced(
            mention, support, everywhere + headings
        )
        if rival:
            return f"the source has “{rival.text}” where it has “{mention.text}”"
        if mention.kind is not Kind.NAME and _is_stray(mention, own, headings):
            return f"the source has “{mention.text}” only about something else"
    return None


def _rival(mention: Mention, own: Sequence[Mention], support: Sequence[Sentence]) -> Mention | None:
    """Another of its kind, which fits the claim's wording clearly better."""
    pronouns = [
        Mention(sentence.tokens, at, at + 1)
        for sentence in support
        for at, token in enumerate(sentence.tokens)
        if token.key in _PRONOUNS and mention.kind is Kind.NAME
    ]
    fit = max(map(mention.fit, (*own, *pronouns)), default=0)
    claimed = {token.key for token in mention.sentence}
    rivals = [
        found
        for sentence in support
        for found in mentions_in(sentence.tokens)
        if found.kind is mention.kind and not _is_same(mention, found, own)
    ]
    for rival in sorted(rivals, key=mention.fit, reverse=True):
        margin = _MARGIN
        if rival.keys <= claimed:  # It may only have moved, as in a passive or a reordered list.
            if not _in_same_slot(mention, rival):
                continue
            margin = _MARGIN_WITHIN_CLAIM
        elif mention.kind is not Kind.NAME and _is_year(rival) == _is_year(mention):
            apart = own and all(found.sentence is not rival.sentence for found in own)
            margin = _MARGIN_FOR_A_STRAY_NUMBER if apart else _MARGIN
        if mention.fit(rival) - fit > margin:
            return rival
    return None


def _spliced(
    mention: Mention, support: Sequence[Sentence], everywhere: Sequence[Sequence[Token]]
) -> Mention | None:
    """The name that a claim has cut in two, to join one half to another name."""
    claimed = {token.key for token in mention.sentence}
    for first, second in pairwise(token.key for token in mention.tokens):
        if any({first, second} <= m.keys for each in everywhere for m in mentions_in(each)):
            continue
        for name in (name for sentence in support for name in mentions_in(sentence.tokens)):
            for left, right in pairwise(token.key for token in name.tokens):
                if (left == first and right not in claimed) or (
                    right == second and left not in claimed
                ):
                    return name
    return None


def _is_stray(
    mention: Mention, own: Sequence[Mention], headings: Sequence[Sequence[Token]]
) -> bool:
    """Whether a number or month is found only among words that the claim does not share."""
    titled = roots_of(token for heading in headings for token in heading)
    rest = roots_of(mention.sentence) - roots_of(mention.tokens) - titled
    if mention.text.lower() in LOOSE_NUMBERS or len(rest) < 2 or mention.keys <= titled:
        return False
    return bool(own) and not any(
        mention.fit(found) > _LEAST_FIT or len(rest & roots_of(found.sentence)) > 1 for found in own
    )


def _occurrences(mention: Mention, sentence: Sequence[Token]) -> Iterator[Mention]:
    """Where a sentence has it, under its whole name, a part of that or a longer one."""
    for found in mentions_in(sentence):
        if _overlap(mention, found):
            yield found
    for at, token in enumerate(sentence):
        if token.key in mention.keys and not token.is_particular:
            yield Mention(sentence, at, at + 1)


def _overlap(one: Mention, other: Mention) -> bool:
    abbreviates = one.kind is Kind.NAME and (
        one.initials in other.keys or other.initials in one.keys
    )
    return one.keys <= other.keys or other.keys <= one.keys or abbreviates


def _is_same(mention: Mention, rival: Mention, own: Sequence[Mention]) -> bool:
    """Names that share a word are one, unless the source has each as a name of its own."""
    akin = any(_are_akin(mine, theirs) for mine in mention.keys for theirs in rival.keys)
    distinct = any(found.keys == mention.keys for found in own)
    return _overlap(mention, rival) or (akin and not distinct)


def _are_akin(one: str, other: str) -> bool:
    """As the stems of a place and its people are: "itali" and "italian"."""
    short, long = sorted((one, other), key=len)
    return len(short) > 3 and long.startswith(short) and long[len(short) :] in _PEOPLE_ENDINGS


def _in_same_slot(claimed: Mention, found: Mention) -> bool:
    return all(
        [token.key for token in mine[:1]] == [token.key for token in theirs[:1]]
        for mine, theirs in zip(claimed.sides(), found.sides(), strict=True)
    )


def _is_year(number: Mention) -> bool:
    return len(number.tokens[0].key) == 4
