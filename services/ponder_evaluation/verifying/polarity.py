"""Checks that a claim denies what its source denies, and nothing else."""

from collections.abc import Sequence
from itertools import takewhile

from ponder.text import contains, stem
from ponder_evaluation.verifying.sources import Sentence, root_of, roots_of
from ponder_evaluation.verifying.tokens import Kind, Token

_REACH = 3
_NEGATIVE_PREFIXES = ("un", "in", "im", "non", "dis")
_OPPOSITES = [
    (stem(pair.split("/")[0]), stem(pair.split("/")[1]))
    for pair in """born/died won/lost win/lose before/after first/last more/less more/fewer
    increase/decrease rose/fell higher/lower highest/lowest largest/smallest larger/smaller
    older/younger oldest/youngest north/south east/west above/below opened/closed began/ended
    bought/sold accepted/rejected enable/disable allow/forbid include/exclude true/false
    father/mother son/daughter brother/sister maximum/minimum""".split()  # noqa: SIM905
]


def contradiction(claim: Sequence[Token], support: Sequence[Sentence]) -> str | None:
    said = [token for sentence in support for token in sentence.tokens]
    claim_denies = list(_denials(claim).values())
    source_denies = [
        denial for sentence in support for denial in _denials(sentence.tokens).values()
    ]
    for denied in claim_denies:
        if not _is_matched(denied, source_denies, said):
            return f"it denies “{_written(denied)}”, and the source does not"
    claimed = roots_of(claim)
    for sentence in support:
        for at, denied in _denials(sentence.tokens).items():
            # A source may deny a thing in one place and say it in another.
            elsewhere = roots_of(t for t in said if not any(t is own for own in denied))
            repeated = root_of(denied[0]) in claimed and (roots_of(denied) & claimed) - elsewhere
            if (repeated or _closes_up(claim, sentence.tokens, at)) and not _is_matched(
                denied, claim_denies, claim
            ):
                return f"the source denies “{_written(denied)}”"
    return _opposite(claim, said)


def _denials(sentence: Sequence[Token]) -> dict[int, list[Token]]:
    """By its position, the first few words that each negation bears on."""
    found = {}
    for at, token in enumerate(sentence):
        if token.kind is Kind.NEGATION:
            clause = takewhile(lambda t: t.kind is not Kind.BREAK, sentence[at + 1 :])
            if denied := [word for word in clause if word.has_meaning][:_REACH]:
                found[at] = denied
    return found


def _closes_up(claim: Sequence[Token], sentence: Sequence[Token], at: int) -> bool:
    """Whether the claim has the words around a negation, with only the negation gone."""
    before, after = ([token.key for token in side] for side in (sentence[:at], sentence[at + 1 :]))
    said = [token.key for token in claim]
    runs = (before[-2:] + after[:1], before[-1:] + after[:2])
    return any(
        len(run) == 3 and contains(said, run) and not contains([*before, "not", *after], run)
        for run in runs
    )


def _is_matched(denied: list[Token], denials: list[list[Token]], other: Sequence[Token]) -> bool:
    keys = {token.key for token in other}
    prefixed = any(prefix + denied[0].key in keys for prefix in _NEGATIVE_PREFIXES)
    # Where the other side has none of these words, it may deny the same thing in its own.
    reworded = bool(denials) and roots_of(denied).isdisjoint(roots_of(other))
    return prefixed or reworded or any(roots_of(denied) & roots_of(each) for each in denials)


def _opposite(claim: Sequence[Token], said: Sequence[Token]) -> str | None:
    mine, theirs = ({token.key: token.text for token in side} for side in (claim, said))
    for pair in _OPPOSITES:
        for word, opposite in (pair, pair[::-1]):
            if word in mine.keys() - theirs and opposite in theirs.keys() - mine:
                return f"the source has “{theirs[opposite]}” where it has “{mine[word]}”"
    return None


def _written(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens)
