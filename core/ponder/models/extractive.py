"""The reader that points at words of the text. It is quick, and easily misled."""

import re
from collections.abc import Sequence

import numpy as np

from ponder.models.encoder import Encoder, Floats
from ponder.models.reader import Phrase
from ponder.v1.search_pb2 import Usage

# The tokenizer gives no offsets, so text is cut where it would cut, and each piece encoded alone.
_PIECE = re.compile(r"'(?:s|t|re|ve|m|ll|d)\b| ?[^\W\d_]+| ?\d+| ?(?:[^\s\w]|_)+")
_MAX_QUESTION_TOKENS = 96
_MAX_ANSWER_PIECES = 24
_ALTERNATIVES = 3


class ExtractiveReader(Encoder):
    head = "span"
    operation = "read"

    async def read(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[list[Phrase]]:
        return await self._infer(self._read, pairs, usage)

    def _read(self, pair: tuple[str, str]) -> tuple[list[Phrase], int]:
        question, passage = pair
        names = ("[CLS]", "[SEP]") if self._is_bert else ("<s>", "</s>")
        opening, separator = (self._tokenizer.token_to_id(name) or 0 for name in names)
        asked = [token for _, _, tokens in self._pieces(question) for token in tokens]
        ids = [opening, *asked[:_MAX_QUESTION_TOKENS], *[separator] * (1 if self._is_bert else 2)]
        passage_from = len(ids)

        places: list[tuple[int, int]] = []
        first_tokens: list[int] = []
        for start, end, tokens in self._pieces(passage):
            if len(ids) + len(tokens) >= self.max_tokens:
                break
            places.append((start, end))
            first_tokens.append(len(ids))
            ids += tokens
        if not places:
            return [], 0
        ids.append(separator)

        logits = self._forward(ids, [int(at >= passage_from) for at in range(len(ids))])
        by_piece = np.maximum.reduceat(logits[:-1], first_tokens) - logits[0]
        return _best_spans(passage, by_piece, places), len(ids)

    def _pieces(self, text: str) -> list[tuple[int, int, list[int]]]:
        matches = list(_PIECE.finditer(re.sub(r"\s", " ", text)))
        encodings = (self._tokenizer.encode(m[0], add_special_tokens=False) for m in matches)
        return [
            (match.start() + match[0].startswith(" "), match.end(), encoding.ids)
            for match, encoding in zip(matches, encodings, strict=True)
            if len(encoding)
        ]


def _best_spans(text: str, logits: Floats, places: list[tuple[int, int]]) -> list[Phrase]:
    order = np.arange(len(places))
    length = order[None, :] - order[:, None]
    allowed = (length >= 0) & (length < _MAX_ANSWER_PIECES)
    margins = np.where(allowed, logits[:, :1] + logits[:, 1], -np.inf)
    spans: list[Phrase] = []
    while len(spans) < _ALTERNATIVES and np.isfinite(margins.max()):
        first, last = np.unravel_index(margins.argmax(), margins.shape)
        spans.append(Phrase(text[places[first][0] : places[last][1]], float(margins[first, last])))
        margins[: last + 1, first:] = -np.inf
    return spans
