"""`ponder search`."""

from rich.text import Text

from ponder.codec import to_json, word_for
from ponder.settings import load_settings
from ponder.v1.search_pb2 import Question, SearchMode, SearchResult
from ponder_cli.connection import open_client
from ponder_cli.terminal import (
    SEARCH_WARNINGS,
    counted,
    err,
    one_line,
    out,
    print_item,
    print_json,
    print_losses,
    print_warning,
    source_of,
)

EXCERPT_CHARACTERS = 360


async def search(question: Question, as_json: bool) -> int:
    async with open_client(load_settings()) as client:
        result = await client.search(question)
    if as_json:
        print_json(to_json(result))
    else:
        _print_result(result)
    return 0


def _print_result(result: SearchResult) -> None:
    for rank, passage in enumerate(result.results, 1):
        heading = Text.assemble((f"{passage.score:.2f}  ", "cyan"), source_of(passage))
        print_item(out, Text(f"{rank:>3}. ", "dim"), heading)
        excerpt = one_line(passage.text)
        if out.is_terminal:
            excerpt.truncate(EXCERPT_CHARACTERS, overflow="ellipsis")
        print_item(out, Text("     "), excerpt)
        out.print()
    for warning in filter(None, map(SEARCH_WARNINGS.get, result.degraded)):
        print_warning(warning)
    print_losses("search", result.degraded)
    if not result.results:
        advice = result.why_empty or "Try other words, another --mode, or fewer filters."
        err.print(one_line(f"Nothing matched. {advice}"), soft_wrap=True)
        return
    mode, milliseconds = word_for(SearchMode, result.mode), result.timings.total_ms
    err.print(f"{counted(result.count, 'passage')} · {mode} · {milliseconds:,} ms", style="dim")
