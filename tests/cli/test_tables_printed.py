"""An answer from a table, as `ponder ask` prints it."""

import io

from rich.console import Console
from rich.text import Text

from ponder_cli.terminal import answer_view
from tests.support.workings import tabled


def printed(monkeypatch, **console):
    file = io.StringIO()
    monkeypatch.setattr(answer_view, "out", Console(file=file, markup=False, **console))
    answer_view.print_answer(tabled())
    return "\n".join(map(str.rstrip, Text.from_ansi(file.getvalue()).plain.splitlines()))


def test_a_terminal_gets_aligned_columns_and_a_line_for_each_source(monkeypatch):
    assert printed(monkeypatch, force_terminal=True, width=80).endswith("""
Region        Manager    Profit
────────────────────────────────────
West          Zoë       £300.00  [1]
North | East              £0.00  [2]
South         Bo       -£100.00  [3]

Sources
[1] Sales > Q1  row 11 · sales.xlsx
[2] Sales > Q1  row 12 · sales.xlsx
[3] Sales > Q1  row 13 · sales.xlsx""")


def test_a_narrow_terminal_gets_a_cell_to_a_line(monkeypatch):
    text = printed(monkeypatch, force_terminal=True, width=24, height=24)
    assert "\nRegion: South\nManager: Bo\nProfit: -£100.00\n[3]\n" in text


def test_a_pipe_gets_the_markdown(monkeypatch):
    assert printed(monkeypatch, force_terminal=False, width=24).startswith(tabled().answer.text)
