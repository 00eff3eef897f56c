"""Fills PostgreSQL and Weaviate, to see what a passage takes there.

    python -m benchmarks.scale.servers FOLDER... [--size 10000]

PONDER_DATABASE_URL and PONDER_WEAVIATE_URL must name empty ones. It gives PostgreSQL's growth.
Weaviate does not report its own: compare its data folder and its resident memory before with what
they are after a restart and a search.
"""

import argparse
import asyncio
from pathlib import Path

import asyncpg

from benchmarks.scale.documents import Sources
from benchmarks.scale.filling import fill
from ponder.settings import Settings


async def catalogue_bytes(settings: Settings) -> int:
    connection = await asyncpg.connect(settings.ponder_database_url.get_secret_value())
    try:
        return await connection.fetchval("SELECT pg_database_size(current_database())")
    finally:
        await connection.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="in BEIR layout")
    parser.add_argument("--size", type=int, default=10_000, help="in passages")
    options, settings = parser.parse_args(), Settings()
    before = asyncio.run(catalogue_bytes(settings))
    fill(settings, asyncio.run(Sources.read(options.folders)), options.size)
    grown = asyncio.run(catalogue_bytes(settings)) - before
    print(f"PostgreSQL: {grown // options.size} bytes for each passage")


if __name__ == "__main__":
    main()
