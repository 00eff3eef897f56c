"""Records this version's names and a sample of its stores, for every later one to be tested on.

Run `make record` before a release. What is recorded for one that is out must never change.
"""

import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.released import sample, team
from tests.released.surface import as_text, surface
from tests.support.postgres import PostgresServer


def fill(data, **settings):
    with sample.serving(data, **settings) as server, server.http(sample.KEY) as http:
        sample.fill(http)
        assert server.stop() == 0, server.output
    team.fill(data, **settings)


def main():
    release = sample.HERE / version("ponder")
    if release.exists():
        sys.exit(f"{release.name} is recorded. If it is not out yet, delete {release} first.")
    release.mkdir()
    (release / "surface.txt").write_text(as_text(surface()))
    with tempfile.TemporaryDirectory() as scratch, PostgresServer() as postgres:
        fill(data := Path(scratch, "embedded"))
        sample.dump_embedded(data, release)
        entries = json.dumps(sample.keyword_entries(data), indent=1)
        (release / "keywords.json").write_text(f"{entries}\n")

        fill(Path(scratch, "scaled"), PONDER_DATABASE_URL=(url := postgres.new_database()))
        (release / "postgres.sql").write_text(sample.statements(postgres, url), encoding="utf-8")


if __name__ == "__main__":
    main()
