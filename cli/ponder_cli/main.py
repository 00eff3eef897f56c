"""The `ponder` command's surface. Each command imports its work when it runs, so help is quick."""

import sys
from pathlib import Path
from typing import Any

import click

from ponder_cli.library_surface import collections, documents, ingest, readers
from ponder_cli.options import collection_option, json_option, question_from, question_options
from ponder_cli.running import run
from ponder_cli.sources_surface import sources

SERVICES = ("gateway", "orchestration", "decomposition", "retrieval", "evaluation")
EVAL_MODES = ("keyword", "standard", "hybrid", "hybrid+rerank", "agentic")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ponder")
def main() -> None:
    """Ponder answers hard questions over your own documents, with citations to exact words.

    \b
      ponder ingest ~/notes
      ponder ask "Who signed off the design that replaced our queue?"

    Commands need no running server. They use PONDER_URL if it is set, else the server that holds
    PONDER_DATA, else they start Ponder for as long as they take.

    Results go to stdout, and all else to stderr. In a pipe there is no colour, and a list has tabs
    between its cells. The exit status is 0 when done, even with nothing found; 1 if the command or
    any file failed; 2 for wrong arguments; and 130 if interrupted.
    """


for command in (ingest, sources, documents, collections, readers):
    main.add_command(command)


@main.command()
@click.argument("organisation")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
def erase(organisation: str, yes: bool) -> None:
    """Erase an organisation from every store. It cannot be undone.

    It needs an admin's PONDER_API_KEY or else, as on the server's own machine, the service token.
    """
    from ponder_cli.commands.erase import erase

    if not yes:
        if not (sys.stdin and sys.stdin.isatty()):
            raise click.UsageError("There is no terminal to ask on. Confirm with --yes.")
        click.confirm(f"Erase all documents and runs of {organisation!r}?", abort=True, err=True)
    run(erase(organisation))


@main.command()
def reindex() -> None:
    """Index every document again from its stored text, with PONDER_EMBEDDER.

    Stop the server, or every replica, first. The old index stays in use until the new one is whole,
    so it needs as much disk again. Passage ids may change.

    If it is cut off, it starts over, but a provider is not asked again for the vectors that it
    gave. Those wait in PONDER_DATA/library/reindexing, which a purge on that machine deletes.
    """
    from ponder_cli.commands import library

    run(library.reindex())


@main.command()
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@question_options(default_mode="agentic")
@click.option(
    "--continue",
    "follows_up",
    is_flag=True,
    help="Follow up your last question. Its filters hold, unless you give any.",
)
@click.option("--conversation", metavar="ID", help="Follow up in this conversation instead.")
@json_option("Print the run as JSON.")
def ask(
    words: tuple[str, ...], follows_up: bool, conversation: str | None, as_json: bool, **flags: Any
) -> None:
    """Answer a question, with citations.

    The thinking goes to stderr as it happens, and the answer to stdout. Ctrl-C stops the search
    and answers from what was found.
    """
    from ponder_cli.commands.ask import ask

    run(ask(question_from(words, **flags), as_json, follows_up, conversation))


@main.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@question_options(default_mode="standard")
@json_option("Print the search response as JSON.")
def search(words: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Find passages, with no written answer."""
    from ponder_cli.commands.search import search

    run(search(question_from(words, **flags), as_json))


@main.command()
@click.argument("rating", type=click.IntRange(1, 5))
@click.option(
    "--run", "run_id", metavar="ID", help="The run to rate.  [default: your last question]"
)
@click.option("--comment", metavar="TEXT", help="What was right or wrong. Admins see it.")
def rate(rating: int, run_id: str | None, comment: str | None) -> None:
    """Rate an answer from 1 to 5.

    At 4 or 5, the rewrites that rescued its search are remembered, and tried first from then on.
    """
    from ponder_cli.commands import knowledge

    run(knowledge.rate(rating, run_id, comment))


@main.group()
def rewrites() -> None:
    """Manage the rewrites that ratings have taught."""


@rewrites.command("list")
@collection_option
@json_option("Print them as JSON.")
def list_rewrites(collection: str, as_json: bool) -> None:
    """List a collection's rewrites, newest first."""
    from ponder_cli.commands import knowledge

    run(knowledge.list_rewrites(collection, as_json))


@rewrites.command("clear")
@collection_option
def clear_rewrites(collection: str) -> None:
    """Forget a collection's rewrites."""
    from ponder_cli.commands import knowledge

    run(knowledge.clear_rewrites(collection))


@main.group()
def profile() -> None:
    """Manage a collection's glossary, references and named parts."""


@profile.command("set")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@collection_option
def set_profile(file: Path, collection: str) -> None:
    """Replace a collection's profile with a YAML file."""
    from ponder_cli.commands import knowledge

    run(knowledge.set_profile(file, collection))


@profile.command("show")
@collection_option
def show_profile(collection: str) -> None:
    """Print a collection's profile as YAML."""
    from ponder_cli.commands import knowledge

    run(knowledge.show_profile(collection))


@profile.command("clear")
@collection_option
def clear_profile(collection: str) -> None:
    """Take a collection's profile away."""
    from ponder_cli.commands import knowledge

    run(knowledge.clear_profile(collection))


@main.command()
@click.argument("service", required=False, type=click.Choice(SERVICES), metavar="[SERVICE]")
@click.option("--host", help="Any but loopback needs keys or an issuer.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="0 is any free port.  [default: 8080]")
def serve(service: str | None, host: str | None, port: int | None) -> None:
    """Serve the HTTP and gRPC APIs.

    Runs everything in one process, or one SERVICE: gateway, orchestration, decomposition,
    retrieval or evaluation.

    It refuses to listen beyond loopback without keys or an issuer, to open a store that another
    process holds or a newer version wrote, and to use another embedder than the library's.
    """
    from ponder.settings import load_settings
    from ponder_cli.hosting.serving import serve

    async def serving() -> int:
        await serve(load_settings(), service, host, port)
        return 0

    run(serving())


@main.command()
def mcp() -> None:
    """Serve the Model Context Protocol on stdin and stdout, for an MCP host to start.

    Its tools search, ask, and read documents. A running server also has them at /mcp.

    With no server running, the first call starts Ponder in the background, for other hosts and
    commands to share. That ends a minute after its last use. Until then, `ponder serve` on the same
    PONDER_DATA waits.
    """
    from ponder_cli.commands.mcp import serve_stdio

    run(serve_stdio())


@main.command("eval")
@click.argument("folder", metavar="SET", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--mode",
    "modes",
    multiple=True,
    type=click.Choice(EVAL_MODES),
    default=EVAL_MODES,
    help="Repeat for several.  [default: all]",
)
@click.option("--split", metavar="NAME", help="Which qrels/NAME.tsv.  [default: dev, else test]")
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="Only N questions, the same each time."
)
@click.option("--blank-titles", is_flag=True, help="Index the documents without their titles.")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the index in this folder.  [default: one for each corpus, in the cache]",
)
@click.option(
    "--misses",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each question that went wrong to this file, as JSON Lines.",
)
@json_option("Print the measures as JSON.")
def evaluate(**flags: Any) -> None:
    """Score the modes side by side on a labelled set.

    SET is a folder with docs/ and questions.jsonl or, in BEIR layout, corpus.jsonl, queries.jsonl
    and qrels/. Its index is kept apart from your library, in PONDER_MODEL_CACHE/eval.

    Or it is a file of questions, such as the rated ones that the page exports. Those are asked of
    your library, and their runs are then deleted, which takes a key that may write.

    \b
    A line of questions.jsonl has:
      question  As someone would type it.
      must      Lists of strings. A right answer holds one of each. Empty: only a decline is right.
      mustNot   Strings that make an answer wrong.
      mustCite  In place of must: quotes, of which a right answer cites one.
      rejected  In place of either: a bad reply, as declined, or its short answer and quotes.
      short     The right short answers. Without any, one must overlap a string of must.
      filter    Where to look, as in the API.
      follows   True to continue the conversation of the line before.
      kind      Groups the figures. An answer may have 1,200 characters, or 2,500 for
                summary, list, decision, compare and howto.

    Case, thousands separators and Markdown marks are ignored, and numbers match whole. The first
    passage of one reranked search is scored too, as the figure to beat.

    In BEIR layout, a query may have `metadata.answers` and `metadata.type`. It counts if it has a
    gold document, or its type is `unanswerable`. A failed run scores 0, and the command exits 1.

    \b
    The measures there are:
      recall@K    The share of a question's gold documents among the first K distinct ones.
      complete@5  The share of questions with all their gold documents in the first 5.
      nDCG@10     Over distinct documents, with the qrels' score as the gain.
      answer F1   SQuAD's, of the short answer. Giving none scores 0.
      abstains    The share with the verdict insufficient.
    """
    from ponder_cli.commands.evaluation.command import Options, evaluate

    run(evaluate(Options(**flags)))


@main.command()
def doctor() -> None:
    """Check the stores, the models and the provider, and suggest timeouts.

    It times each model on a made-up passage, with two calls to a language model if one is chosen.
    Exits 1 if a check fails.
    """
    from ponder_cli.commands.doctor import doctor

    run(doctor())


@main.group()
def models() -> None:
    """Manage the local models."""


@models.command()
def pull() -> None:
    """Download and prepare the models, for use offline."""
    from ponder_cli.commands.models import pull

    run(pull())
