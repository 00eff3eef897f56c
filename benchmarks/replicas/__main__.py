"""Runs Ponder's five parts as replicated processes, on real NATS, PostgreSQL and Weaviate.

    python -m benchmarks.replicas [cost] [rates] [services] [nats] [gateway] [--weaviate-pid PID]

It needs PONDER_WEAVIATE_URL, Linux and 8 GB of memory, and starts its own NATS and PostgreSQL.
Each part's module gives its method. The time limits of runs and stores are raised, so that a slow
machine changes no answer. It exits with 1 if a target is missed.
"""

import argparse
import asyncio
import sys

from benchmarks.replicas import cost, killing, rates
from benchmarks.replicas.deployment import deployed
from tests.support.weaviate import GIVEN

# In this order, since what is killed stays dead.
PARTS = ("cost", "rates", "services", "nats", "gateway")


async def missed_parts(options: argparse.Namespace) -> list[str]:
    async with deployed(replicas=3) as three:
        await cost.warm_up(three)
        parts = {
            "cost": lambda: cost.measure(three, options.turns, options.weaviate_pid),
            "rates": lambda: rates.measure(three),
            "services": lambda: killing.services(three),
            "nats": lambda: killing.nats_node(three),
            "gateway": lambda: killing.gateway(three),
        }
        chosen = [name for name in PARTS if name in (options.parts or PARTS)]
        return [name for name in chosen if not await parts[name]()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--turns", type=int, default=4, help="that each size takes in `cost`")
    parser.add_argument("--weaviate-pid", type=int, help="to count its CPU time too")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if "PONDER_WEAVIATE_URL" not in GIVEN:
        parser.error("retrieval's replicas share a Weaviate. Set PONDER_WEAVIATE_URL")
    missed = asyncio.run(missed_parts(options))
    sys.exit(f"Missed its target: {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
