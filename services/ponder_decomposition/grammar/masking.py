"""Hides each name behind one character, so that grammar rules never reach inside a name."""

import re

from ponder.text import STOP_WORDS
from ponder_decomposition.grammar.english import AUXILIARIES, PEOPLE, PREPOSITIONS, REQUESTS

_FIRST_NAME, _FIRST_REFERENCE = 0xE000, 0xF000
# A name, or a reference to an earlier sub-query's answer.
NAME = "[\ue000-\uf8ff]"

_TOKEN = re.compile(
    r"""["“][^"“”]{1,150}["”]|'[A-Z][^']{1,60}'(?!\w)|`[^`]+`|\([^()]{1,60}\)|[^\s,;?]+|[,;?]"""
)
_JOINERS = {"of", "the", "a", "an", "in", "on", "at", "to", "for", "with", "v.", "&", "-", "–"}
_JOINERS |= set("de da di du del la le van von der el al ul bin ibn y".split())  # noqa: SIM905
_OPENERS = STOP_WORDS | AUXILIARIES | PREPOSITIONS | REQUESTS
_OPENERS |= {"according", "considering", "along", "among", "please", "given", "besides", "based"}


class Masked:
    def __init__(self, question: str) -> None:
        self._names: list[str] = []
        plain = " ".join(re.sub(NAME, " ", question).replace("’", "'").split())
        self.text = ""
        copied = 0
        for start, end in _name_spans(plain):
            self.text += _lower_openers(plain[copied:start]) + chr(_FIRST_NAME + len(self._names))
            self._names.append(plain[start:end])
            copied = end
        self.text = (self.text + _lower_openers(plain[copied:])).rstrip("?.! ")

    @property
    def name_count(self) -> int:
        return len(self._names)

    def as_one_name(self, text: str) -> str:
        """Hides more of the question, once it is known to be one name."""
        self._names.append(self.reveal(text))
        return chr(_FIRST_NAME + len(self._names) - 1)

    def reveal(self, text: str) -> str:
        """With its names back, and each reference as `{q1}`."""

        def original(mark: re.Match[str]) -> str:
            code = ord(mark[0])
            if code >= _FIRST_REFERENCE:
                return f"{{q{code - _FIRST_REFERENCE}}}"
            return self._names[code - _FIRST_NAME]

        return re.sub(NAME, original, " ".join(text.split()).strip(" ,;"))


def reference(number: int) -> str:
    """Stands for the answer to the sub-query with this number."""
    return chr(_FIRST_REFERENCE + number)


def _lower_openers(text: str) -> str:
    return re.sub(r"\b[A-Z][A-Za-z']+", lambda word: word[0].lower(), text)


def _name_spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    between: list[str] | None = None  # The words since the last name, while it could go on.
    opens_sentence = True
    tokens = list(_TOKEN.finditer(text))
    for at, token in enumerate(tokens):
        word = token[0]
        possessive = word.endswith("'s") and not _is_name_word(tokens[at + 1 : at + 2])
        end = token.end() - 2 * possessive
        if at == len(tokens) - 1 and word.endswith(".") and word.count(".") == 1:
            end -= 1
        opener = opens_sentence and word.lower().removesuffix("'s") in _OPENERS
        continues = between == [] and (word[0] in "(0123456789" or word == "I")
        after_auxiliary = at and tokens[at - 1][0].lower() in AUXILIARIES
        pronoun = word == "I" and (after_auxiliary or not _is_name_word(tokens[at + 1 : at + 2]))
        role = word.lower() in PEOPLE and word.isupper()  # CEO
        if continues or (_is_name_word([token]) and not (opener or pronoun or role)):
            if between is not None and _joins(between, tokens[at : at + 6]):
                spans[-1] = (spans[-1][0], end)
            else:
                spans.append((token.start(), end))
            between = None if possessive else []
        elif between is not None and word == "'s":
            between = None
        elif between is not None and (word in _JOINERS or word == ",") and len(between) < 2:
            between.append(word)
        else:
            between = None
        opens_sentence = word == "?" or (word.endswith(".") and word.islower() and len(word) > 3)
    return spans


def _is_name_word(tokens: list[re.Match[str]]) -> bool:
    return any(t[0][0] in '"“`' or any(letter.isupper() for letter in t[0]) for t in tokens)


def _joins(between: list[str], following: list[re.Match[str]]) -> bool:
    """A comma goes on to a rank or a state ("Ann, Duke of York"), and not to a list's next item."""
    if "," not in between:
        return True
    words = [token[0].lower() for token in following]
    listed = {"and", "or", ","} & set(words[1:])
    return between == [","] and ("of" in words[1:3] or not listed)
