"""The local transcriber: Whisper, in int8 on CTranslate2.

A window's steps take seconds, so they hold no worker of the queue, and begin only in a lull.
"""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import ctranslate2
import numpy as np

from ponder.errors import FailedPrecondition
from ponder.models.checkpoint import Checkpoint
from ponder.models.local import LocalModel
from ponder.models.queue import InferenceQueue, worker_count
from ponder.models.whisper_weights import write_whisper
from ponder.speech.listening import Hints
from ponder.speech.spectrum import HOP, log_mel
from ponder.speech.windows import Window
from ponder.v1.speech_pb2 import Stretch

_STEP_MS = 20
_LONGEST_PROMPT = 160
_MOST_TOKENS = 448
_SURE_OF_LANGUAGE = 0.8
# Those of Whisper's authors, for text that loops, text that is a guess, and no speech.
_LOOPING, _UNLIKELY, _NO_SPEECH = 2.4, -1.0, 0.6
_LONGEST_REPEAT = 4  # In tokens, once it has looped.
# So much of a voice without a word means that Whisper passed over some.
_PASSED_OVER_MS = 3000
_LEAST_TO_HALVE_MS = 12_000
_UNSPACED = ("zh", "ja", "th", "lo", "my", "yue")

# Its text, and its start and end in the window.
_Word = tuple[str, int, int]


class Whisper(LocalModel):
    operation = "transcribe"
    runtime = "ctranslate2"

    def __init__(self, checkpoint: Checkpoint, queue: InferenceQueue, language: str | None) -> None:
        folder = checkpoint.prepare("int8-v1.ct2", ("whisper",), write_whisper)
        super().__init__(checkpoint, queue)
        self.lanes = worker_count()
        try:
            self._model = ctranslate2.models.Whisper(
                str(folder), compute_type="int8", inter_threads=self.lanes, intra_threads=1
            )
        except (RuntimeError, ValueError) as error:
            raise checkpoint.damaged(error) from error
        self._language = language if self._model.is_multilingual else "en"
        if self._language and self._tokenizer.token_to_id(f"<|{self._language}|>") is None:
            raise FailedPrecondition(
                f"{self.name} knows no language {language!r}. Set PONDER_TRANSCRIBER_LANGUAGE to a "
                "code such as en or de."
            )
        [self._end] = self._special("endoftext")

    async def hear(self, window: Window, hints: Hints) -> Stretch:
        with self._span():
            return await self._hear(window, hints)

    async def _hear(self, window: Window, hints: Hints) -> Stretch:
        """Whisper has two lapses: it says one thing over and over, or passes over some speech."""
        step = self._queue.in_a_lull
        encoded = await step(lambda: self._encode(window))
        language, is_sure = await step(lambda: self._language_of(encoded, hints))
        opening = self._special("startoftranscript")
        if self._model.is_multilingual:
            opening += self._special(language, "transcribe")
        prompt = [*self._glossary(hints.terms), *opening, *self._special("notimestamps")]
        result = await step(lambda: self._generate(encoded, prompt))
        if self._loops(result):
            result = await step(lambda: self._generate(encoded, prompt, _LONGEST_REPEAT))
        stretch = Stretch(end_ms=window.end_ms, language=language if is_sure else "")
        if result.scores[0] < _UNLIKELY and result.no_speech_prob > _NO_SPEECH:
            return stretch
        tokens = [token for token in result.sequences_ids[0] if token < self._end]
        words = await step(lambda: self._timed(encoded, opening, tokens, window, language))
        if _passes_over(words, window) and window.length_ms >= _LEAST_TO_HALVE_MS:
            for half in window.halves():
                stretch.words.extend((await self._hear(half, Hints(hints.terms, language))).words)
        else:
            stretch.words.extend(window.placed(*word) for word in words)
        return stretch

    def _loops(self, result: Any) -> bool:
        text = self._tokenizer.decode(result.sequences_ids[0]).encode()
        return len(text) > _LOOPING * len(zlib.compress(text))

    def _encode(self, window: Window) -> ctranslate2.StorageView:
        spectrum = log_mel(window.samples, self._model.n_mels)[None]
        return self._model.encode(ctranslate2.StorageView.from_array(spectrum))

    def _language_of(self, encoded: ctranslate2.StorageView, hints: Hints) -> tuple[str, bool]:
        if self._language:
            return self._language, True
        token, chance = self._model.detect_language(encoded)[0][0]
        is_sure = chance > _SURE_OF_LANGUAGE
        return token[2:-2] if is_sure else hints.language or token[2:-2], is_sure

    def _glossary(self, terms: Sequence[str]) -> list[int]:
        """As if it had just been said, so that Whisper spells alike."""
        tokens: list[int] = []
        for term in terms:
            more = self._tokenizer.encode(f" {term},", add_special_tokens=False).ids
            if len(tokens) + len(more) <= _LONGEST_PROMPT and max(more) < self._end:
                tokens += more
        stop = self._tokenizer.encode(".", add_special_tokens=False).ids
        return [*self._special("startofprev"), *tokens[:-1], *stop] if tokens else []

    def _generate(
        self, encoded: ctranslate2.StorageView, prompt: list[int], unrepeated: int = 0
    ) -> Any:
        return self._model.generate(
            encoded,
            [prompt],
            beam_size=1,
            no_repeat_ngram_size=unrepeated,
            max_length=_MOST_TOKENS,
            return_scores=True,
            return_no_speech_prob=True,
        )[0]

    def _timed(
        self,
        encoded: ctranslate2.StorageView,
        opening: list[int],
        tokens: list[int],
        window: Window,
        language: str,
    ) -> list[_Word]:
        """By where the decoder attends as it writes each token."""
        if not tokens:
            return []
        [aligned] = self._model.align(encoded, opening, [tokens], len(window.samples) // HOP)
        places, steps = np.array(aligned.alignments).T
        starts = steps[np.minimum(np.searchsorted(places, range(len(tokens) + 1)), len(steps) - 1)]
        words: list[_Word] = []
        for text, first, last in self._pieces(tokens):
            start, end = int(starts[first]) * _STEP_MS, int(starts[last]) * _STEP_MS
            is_said = any(map(str.isalnum, text))
            if not words or text[0] == " " or (is_said and language in _UNSPACED):
                words.append((text, start, end))
            else:  # A mark after a word takes up the pause.
                before, start, said_until = words.pop()
                words.append((before + text, start, end if is_said else said_until))
        return words

    def _pieces(self, tokens: list[int]) -> Iterator[tuple[str, int, int]]:
        """Whole characters, each with the range of its tokens. One may take four."""
        first = 0
        for last in range(1, len(tokens) + 1):
            text = self._tokenizer.decode(tokens[first:last])
            if not text.endswith("\ufffd") or last - first > 3:
                if text := text.replace("\ufffd", ""):
                    yield text, first, last
                first = last

    def _special(self, *names: str) -> list[int]:
        return [self._tokenizer.token_to_id(f"<|{name}|>") or 0 for name in names]


def _passes_over(words: Sequence[_Word], window: Window) -> bool:
    starts = [0, *(start for _, start, _ in words), window.length_ms]
    return any(window.voice_ms(*between) > _PASSED_OVER_MS for between in pairwise(starts))
