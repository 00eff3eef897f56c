"""A plan while it is being drafted."""

import re

from ponder.v1.plan_pb2 import INTENT_SINGLE_FACT, Intent, SubQuery
from ponder_decomposition.grammar.english import AUXILIARIES, QUESTION_WORDS
from ponder_decomposition.grammar.masking import Masked, reference


class Steps:
    def __init__(self, masked: Masked, limit: int) -> None:
        self.sub_queries: list[SubQuery] = []
        self._masked = masked
        self._limit = limit

    @property
    def room(self) -> int:
        return self._limit - len(self.sub_queries)

    def add(
        self,
        masked_text: str,
        intent: Intent.ValueType = INTENT_SINGLE_FACT,
        *,
        topic: str = "",
        clue: bool = False,
    ) -> str:
        """Adds a sub-query, and gives the reference that stands for its answer."""
        number = len(self.sub_queries) + 1
        text = self._masked.reveal(masked_text)
        said = re.findall(r"\w+", masked_text) or [""]
        if not clue and (said[0] in AUXILIARIES or not QUESTION_WORDS.isdisjoint(said)):
            text = f"{text[0].upper()}{text[1:]}?"
        needs = [earlier for earlier in range(1, number) if reference(earlier) in masked_text]
        self.sub_queries.append(
            SubQuery(
                id=f"q{number}",
                text=re.sub(r"\{q(\d+)\}", r"#\1", text) if needs else text,
                intent=intent,
                dependency=f"q{needs[-1]}" if needs else None,
                template=text if needs else None,
                priority=3 if clue else 4 if needs else 5,
                topic=self._masked.reveal(topic) or None,
                clue=clue or None,
            )
        )
        return reference(number)
