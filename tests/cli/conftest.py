from subprocess import CompletedProcess

import pytest
from click.testing import CliRunner

from ponder_cli.main import main
from tests.support.processes import run_ponder
from tests.support.town import DOCUMENTS


@pytest.fixture
def ponder(tmp_path):
    """Runs the command in `tmp_path`. Keywords are its settings."""

    def run(*arguments, **settings):
        ended = run_ponder(tmp_path / ".data", *arguments, **settings)
        assert "Traceback" not in ended.stderr, ended.stderr
        return ended

    return run


@pytest.fixture
def quick_ponder(tmp_path, monkeypatch):
    """The same, in this process, for commands that host nothing."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **settings):
        ended = CliRunner().invoke(
            main, list(map(str, arguments)), env=settings, catch_exceptions=False
        )
        return CompletedProcess(arguments, ended.exit_code, ended.stdout, ended.stderr)

    return run


@pytest.fixture(scope="session")
def in_town(new_organisation):
    """Settings that point the command at the town's documents, on the shared server."""
    organisation = new_organisation()
    organisation.ingest(DOCUMENTS)
    return organisation.command_settings()
