"""A finished run on stdout: the answer, then its sources."""

import re
from itertools import groupby

from markdown_it import MarkdownIt
from rich.text import Text

from ponder.codec import word_for
from ponder.conventions.places import quote_of
from ponder.conventions.rows import MARKDOWN_TABLE
from ponder.conventions.runs import doubted_sections
from ponder.text import contains, words
from ponder.v1.answer_pb2 import Answer, Verdict
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import StopReason
from ponder_cli.terminal import (
    MAX_WIDTH,
    counted,
    err,
    one_line,
    out,
    plain,
    print_item,
    print_losses,
    print_warning,
    printable,
    source_of,
)
from ponder_cli.terminal.tables import MarkdownWithTables

# What an answer leaves out of a quote: a link's address, and a code block's opening fence.
_UNSHOWN = re.compile(r"\]\([^)]*\)|\]\[[^]]*\]|\A *[`~]{3}.*")


def print_answer(run: Run) -> None:
    answer = run.answer
    if err.is_terminal:
        err.print()
    _print_text(answer)
    if missing := [part for part in answer.missing if part not in answer.text]:
        _print_heading("Not found")
        for part in missing:
            print_item(out, Text("- "), one_line(part))
    if unsupported := _unsupported(answer):
        _print_heading("Not verified against the sources")
        for sentence in unsupported:
            print_item(out, Text("- "), one_line(sentence))
    if answer.citations:
        _print_heading("Sources")
    _print_sources(answer)
    for message in dict.fromkeys(failure.message for failure in run.usage.failures):
        print_warning(message)
    print_losses("run", run.search.degraded)
    if err.is_terminal:
        err.print(f"\n{_summary(run)}", style="dim")


def _print_text(answer: Answer) -> None:
    text = printable(answer.text).strip()
    if not out.is_terminal:
        out.print(Text(text), soft_wrap=True)
        return
    markdown = MarkdownWithTables("", hyperlinks=False, code_theme="ansi_dark")
    # Rich's own parser takes <anything> for HTML and drops it, which would change a quote.
    markdown.parsed = MarkdownIt("commonmark", {"html": False}).enable("table").parse(text)
    out.print(markdown, width=min(out.width, MAX_WIDTH))


def _print_sources(answer: Answer) -> None:
    """A quote that the answer has just shown is not repeated, so a source may need only a line."""
    shown = words(answer.text)
    tabled = {number for row in answer.working.rows for number in row.citations}
    for _, group in groupby(answer.citations, key=lambda citation: source_of(citation).plain):
        citations = list(group)
        marker = Text("".join(f"[{citation.number}]" for citation in citations) + " ", "cyan")
        print_item(out, marker, source_of(citations[0]))
        for citation in citations:
            if citation.number in tabled:
                continue
            if not contains(shown, words(_UNSHOWN.sub("", citation.quote))):
                own = f"    [{citation.number}] " if citations[1:] else " " * len(marker)
                print_item(out, Text(own, "cyan"), _quoted(quote_of(citation)))


def _quoted(quote: str) -> Text:
    """On a terminal, prose is wrapped afresh. Code, and anything piped, keeps its lines."""
    reflow = out.is_terminal and "```" not in quote
    return (one_line if reflow else plain)(f"“{quote}”", "italic")


def _print_heading(heading: str) -> None:
    out.print()
    out.print(heading, style="bold")


def _unsupported(answer: Answer) -> list[str]:
    return [
        MARKDOWN_TABLE.sub("The table", answer.text[part.start : part.end])
        + (f" ({part.problem})" if part.problem else "")
        for part in doubted_sections(answer)
    ]


def _summary(run: Run) -> str:
    facts = [word_for(Verdict, run.answer.verdict)]
    if run.search.HasField("agentic"):
        agentic = run.search.agentic
        if agentic.HasField("confidence"):
            facts.append(f"confidence {agentic.confidence:.0%}")
        facts.append(counted(agentic.iterations, "round"))
        if agentic.stop_reason != StopReason.STOP_REASON_SUFFICIENT:
            facts.append(f"stopped: {word_for(StopReason, agentic.stop_reason).replace('_', ' ')}")
    return " · ".join([*facts, f"{run.search.timings.total_ms / 1000:.1f} s"])
