"""The reader that writes its answer: an instruction-tuned T5, in int8 on CTranslate2.

Of the models tried, flan-t5-large best told the passages that answer from those that do not, by a
wide margin over its base size. Asking whether a text answers tells better than whether it refuses.
"""

from collections.abc import Sequence

import ctranslate2
import numpy as np

from ponder.models.checkpoint import Checkpoint
from ponder.models.local import LocalModel
from ponder.models.queue import InferenceQueue, worker_count
from ponder.models.reader import UNWRITTEN, Phrase
from ponder.models.t5 import write_t5
from ponder.v1.search_pb2 import Usage

# Worded as the tasks that FLAN was tuned on.
_FIND = 'Read this and answer the question. If the question is unanswerable, say "unanswerable".'
_YES_OR_NO = "OPTIONS:\n- yes\n- no"
_DECIDE = f"{_YES_OR_NO}\n- it is not possible to tell"
_IS_CORRECT = "Does the response correctly answer the question?\nOPTIONS:\n- no\n- yes"
_LONGEST_INPUT = 512
_LONGEST_QUESTION = 160
_LONGEST_PHRASE = 14
_SUREST = 12.0  # In log-odds.


class GenerativeReader(LocalModel):
    operation = "read"
    runtime = "ctranslate2"

    def __init__(self, checkpoint: Checkpoint, queue: InferenceQueue) -> None:
        folder = checkpoint.prepare("int8-v1.ct2", ("t5",), write_t5)
        super().__init__(checkpoint, queue)
        try:
            self._model = ctranslate2.Translator(
                str(folder), compute_type="int8", inter_threads=worker_count(), intra_threads=1
            )
        except (RuntimeError, ValueError) as error:
            raise checkpoint.damaged(error) from error
        self._refusal = self._tokens("unanswerable")[:2]

    async def read(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[list[Phrase]]:
        return [[phrase] for phrase in await self._infer(self._read, pairs, usage)]

    async def vouch(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[float]:
        """The log-odds that each text answers. It tells better than a refusal to `read` does."""
        return await self._infer(self._vouch, pairs, usage)

    async def check(self, answers: Sequence[tuple[str, str, str]], usage: Usage) -> list[float]:
        """For a question, a text and a phrase, the log-odds that the text makes that the answer."""
        return await self._infer(self._check, answers, usage)

    async def affirm(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[float]:
        """For a question about some words of a meeting, and those words, the log-odds of a yes."""
        return await self._infer(self._affirm, pairs, usage)

    async def decide(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[Phrase]:
        """Yes or no. The margin is against the text not telling."""
        return await self._infer(self._decide, pairs, usage)

    async def deduce(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[Phrase]:
        """Its best guess, for facts that must be put together: given the choice, it refuses."""
        return await self._infer(self._deduce, pairs, usage)

    def _read(self, pair: tuple[str, str]) -> tuple[Phrase, int]:
        return self._answer(self._prompt(_FIND, *pair))

    def _vouch(self, pair: tuple[str, str]) -> tuple[float, int]:
        question, text = pair
        asked = f'provide a valid answer to the question "{question}"?\n{_YES_OR_NO}'
        return self._assent(self._prompt("Does the sentence", asked, f'"{text}"'))

    def _check(self, answer: tuple[str, str, str]) -> tuple[float, int]:
        question, text, phrase = answer
        asked = f'Question: "{question}" Response: "{phrase}" {_IS_CORRECT}'
        return self._assent(self._prompt("", asked, text))

    def _affirm(self, pair: tuple[str, str]) -> tuple[float, int]:
        question, text = pair
        return self._assent(
            self._prompt("From a meeting:", f"{question}\n{_YES_OR_NO}", f'"{text}"')
        )

    def _deduce(self, pair: tuple[str, str]) -> tuple[Phrase, int]:
        return self._answer(self._prompt("", *pair))

    def _decide(self, pair: tuple[str, str]) -> tuple[Phrase, int]:
        prompt = self._prompt("", f"{pair[0]}\n{_DECIDE}", pair[1])
        _, _, first = self._generate(prompt, 1)
        yes, no, unsure = (first[self._ids(option)[0]] for option in ("yes", "no", "it"))
        either = np.logaddexp(yes, no)
        said = "yes" if yes > no else "no"
        return Phrase(said, float(either - unsure), float(max(yes, no) - either)), len(prompt)

    def _assent(self, prompt: list[str]) -> tuple[float, int]:
        _, _, first = self._generate(prompt, 1)
        return float(first[self._ids("yes")[0]] - first[self._ids("no")[0]]), len(prompt)

    def _answer(self, prompt: list[str]) -> tuple[Phrase, int]:
        written, certainty, first = self._generate(prompt, _LONGEST_PHRASE)
        refusing = min(first[self._tokenizer.token_to_id(self._refusal[0])], -np.exp(-_SUREST))
        margin = float(np.log(-np.expm1(refusing)) - refusing)
        if written[:2] == self._refusal or len(written) >= _LONGEST_PHRASE:
            return Phrase("", margin), len(prompt)
        text = "".join(written).replace("▁", " ").replace("<unk>", UNWRITTEN).strip()
        return Phrase(text, margin, certainty), len(prompt)

    def _generate(self, prompt: list[str], longest: int) -> tuple[list[str], float, np.ndarray]:
        """Its tokens, the log of their chance, and that of every token that could have opened."""
        written: list[str] = []

        def has_refused(step: ctranslate2.GenerationStepResult) -> bool:
            written.append(step.token)
            return written == self._refusal

        [result] = self._model.translate_batch(
            [prompt],
            beam_size=1,
            max_decoding_length=longest,
            length_penalty=0,
            return_scores=True,
            return_logits_vocab=True,
            callback=has_refused,
        )
        logits = np.array(result.logits[0][0], np.float64).ravel()
        return result.hypotheses[0], result.scores[0], logits - np.logaddexp.reduce(logits)

    def _prompt(self, instruction: str, question: str, text: str) -> list[str]:
        before, after = self._tokens(instruction), self._tokens(question)[-_LONGEST_QUESTION:]
        room = _LONGEST_INPUT - len(before) - len(after) - 1
        return [*before, *self._tokens(text)[:room], *after, "</s>"]

    def _tokens(self, text: str) -> list[str]:
        return [self._tokenizer.id_to_token(number) or "<unk>" for number in self._ids(text)]

    def _ids(self, text: str) -> Sequence[int]:
        return self._tokenizer.encode(" ".join(text.split()), add_special_tokens=False).ids
