"""Measures the chat model in PONDER_LLM: its speed and memory, and its everyday answers.

    python -m benchmarks.local_chat FOLDER [--count 20]

Run it once more without PONDER_LLM, for the answers that quote.

The figures in the manual are from the first 20 questions about CivicActions' guidebook, with no
deadline. The writer's prompt was revised on those. Letting a 360M model plan and judge too made it
eight times as slow, and nearly half of its plans and judgements could not be used.
"""

import argparse
import asyncio
import resource
import statistics
import time
from collections import Counter
from contextlib import aclosing, suppress

from benchmarks.everyday.sets import EverydaySet
from benchmarks.memo import UNHURRIED, remember_model_outputs
from ponder.calls import Call, acting_as, within
from ponder.models import Models
from ponder.providers.chat import Prompt
from ponder.providers.failures import ProviderError
from ponder.settings import Settings, load_settings
from ponder.v1.search_pb2 import Usage
from ponder_cli.commands.evaluation import everyday
from ponder_cli.commands.evaluation.asking import converse
from ponder_cli.commands.evaluation.corpus import Corpus, open_indexed

_NOTES = "".join(f"Pier {number} was painted in {1900 + number}. " for number in range(40))
_PROMPT = Prompt("Write at length.", (), f"{_NOTES}\nTell the story of these piers.")


async def print_speed(settings: Settings) -> None:
    """By CPU time, which a busy machine does not stretch. The model must be prepared already."""
    brief = settings.model_copy(update={"ponder_llm_max_output_tokens": 32})
    async with aclosing(Models(brief)) as models:
        if (chat := await models.chat()) is None:
            return
        usage, times = Usage(), [time.process_time()]
        with acting_as(Call("benchmark")), within(600), suppress(ProviderError):  # It is cut off.
            await chat.stream(_PROMPT, lambda _: times.append(time.process_time()), usage, 1)
    print(f"read {usage.input_tokens / (times[1] - times[0]):.0f} tokens a CPU second")
    print(f"wrote {(len(times) - 2) / (times[-1] - times[1]):.1f} tokens a CPU second")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


async def print_answers(settings: Settings, questions: EverydaySet, count: int) -> None:
    corpus = Corpus.of_files(questions.folder / everyday.DOCUMENTS, settings.ponder_embedder)
    trials: list[everyday.Trial] = []
    async with open_indexed(corpus, settings) as client:
        began = time.process_time()
        for conversation in everyday.conversations(questions.cases()[:count]):
            trials += await converse(client, conversation, "agentic")
        seconds = (time.process_time() - began) / len(trials)
    given = [trial for trial in trials if trial.given]
    written = [t for t in given if t.run.usage.llm_calls and not t.run.answer.HasField("quality")]
    print(f"right {sum(trial.right for trial in trials)} of {len(trials)}")
    print(f"wrong {sum(not trial.right for trial in given)} of {len(given)} given")
    print(f"written and kept {len(written)}, of which right {sum(t.right for t in written)}")
    print(f"in bold {sum(bool(t.short_answer) for t in given)}, ", end="")
    print(f"of which misleading {sum(trial.misleads for trial in given)}")
    print(f"calls {sum(trial.run.usage.llm_calls for trial in trials)}, ", end="")
    print(f"tokens a question {statistics.mean(t.run.usage.llm_tokens for t in trials):.0f}")
    print(f"CPU seconds a question {seconds:.1f}, with the other models' outputs remembered")
    print(dict(Counter(name for trial in trials for name in trial.run.search.degraded)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("questions", type=EverydaySet.named, metavar="FOLDER")
    parser.add_argument("--count", type=int, default=20)
    options = parser.parse_args()
    settings = load_settings().model_copy(update=UNHURRIED)
    asyncio.run(print_speed(settings))
    remember_model_outputs()
    asyncio.run(print_answers(settings, options.questions, options.count))


if __name__ == "__main__":
    main()
