"""Times a three-step question against a provider that takes 700 ms a call.

    python -m benchmarks.slow_provider

The provider is a loopback server that speaks each wire format. The SDKs and the local models are
real, and the timeouts are the defaults. Exits 1 if any run misses a target.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ponder.v1.search_pb2 import Question
from tests.support import scripted_model
from tests.support.hosted import Ponder, hosted
from tests.support.providers import Provider

CALL_SECONDS = 0.7
RUNS = 5


class Timing(NamedTuple):
    first_event_ms: float
    first_reply_ms: float
    search_ms: float
    total_ms: float
    calls_before_writing: int

    @property
    def meets_targets(self) -> bool:
        prompt = self.first_event_ms < self.first_reply_ms
        return prompt and self.search_ms < 5000 and self.calls_before_writing <= 4


async def time_a_run(ponder: Ponder, provider: Provider) -> Timing:
    provider.calls.clear()
    began = time.monotonic()
    run_id = (await ponder.client.start_run(Question(query=scripted_model.QUESTION))).run_id
    arrivals = [time.monotonic() async for _ in ponder.client.watch_run(run_id)]
    run = await ponder.client.get_run(run_id)
    if run.search.degraded or (run.answer.short_answer, len(run.plan.sub_queries)) != ("Tromsø", 3):
        sys.exit(f"The run did not go as scripted:\n{run}")
    return Timing(
        first_event_ms=1000 * (arrivals[0] - began),
        first_reply_ms=1000 * (provider.calls[0].ended - began),
        search_ms=run.search.timings.search_ms,
        total_ms=1000 * (arrivals[-1] - began),
        calls_before_writing=provider.tasks.index("write"),
    )


async def measure(api: str, data: Path) -> list[Timing]:
    with Provider() as provider:
        provider.script = lambda call: replace(scripted_model.capable(call), delay=CALL_SECONDS)
        async with hosted(data, ponder_llm=f"{api}:scripted", **provider.settings()) as ponder:
            await ponder.ingest(scripted_model.DOCUMENTS)
            return [await time_a_run(ponder, provider) for _ in range(RUNS)]


def main() -> int:
    met = True
    for api in ("openai", "gemini"):
        with tempfile.TemporaryDirectory() as data:
            timings = asyncio.run(measure(api, Path(data)))
        print(f"{api}, {RUNS} runs")
        for name, values in zip(Timing._fields, zip(*timings, strict=True), strict=True):
            print(
                f"  {name:<22} median {statistics.median(values):>5.0f}  worst {max(values):>5.0f}"
            )
        met &= all(timing.meets_targets for timing in timings)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
