"""The surface of the commands that keep the library. As in `main`, each imports its work late."""

import sys
from pathlib import Path
from typing import Any

import click

from ponder_cli.options import collection_option, day_and_speaker_options, json_option
from ponder_cli.running import run

purge_option = click.option(
    "--purge", is_flag=True, help="Also erase the words from earlier runs, and from the disk."
)
place_option = click.option(
    "-d",
    "--document",
    "names",
    multiple=True,
    metavar="ID_OR_PATH",
    help="A document, a file or a folder, in place of the collection. Repeat for several.",
)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@collection_option
@click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Skip what matches in a folder, as in .gitignore. Repeat for several.",
)
@click.option(
    "--reader",
    "readers",
    multiple=True,
    metavar="READER",
    help="Only user:NAME or group:NAME may read them. Repeat for several.",
)
@click.option(
    "--replace", is_flag=True, help="Replace a file that a colleague has at the same path."
)
@click.option(
    "--date", metavar="YYYY-MM-DD", help="Their date.  [default: what each one says of itself]"
)
@click.option("--sync", is_flag=True, help="Also drop the documents of files gone from PATHS.")
@click.option("-y", "--yes", is_flag=True, help="Let --sync drop most of a folder without asking.")
def ingest(**flags: Any) -> None:
    """Index files and folders.

    Folders are searched for all that Ponder reads, less what .gitignore or .ponderignore lists,
    credentials, and links that lead out. Exits 1 if any file failed; the rest are kept. Ingesting
    again replaces what changed, and follows what moved.

    --sync looks only at your own files, so run it on the machine that sent them. It drops nothing
    if a named folder is missing. It asks before a folder loses most of its files, and with no
    terminal it then drops nothing and exits 1, unless given --yes.
    """
    from ponder_cli.commands.ingest import Options, ingest

    run(ingest(Options(**flags)))


@click.group()
def documents() -> None:
    """List and remove documents."""


@documents.command("list")
@collection_option
@day_and_speaker_options
@json_option("Print them as JSON.")
def list_documents(**flags: Any) -> None:
    """List a collection's documents, in order of id."""
    from ponder_cli.commands import library

    run(library.list_documents(**flags))


@documents.command("remove")
@click.argument("names", metavar="ID_OR_PATH...", nargs=-1, required=True)
@collection_option
@purge_option
def remove_documents(names: tuple[str, ...], collection: str, purge: bool) -> None:
    """Remove documents, by id or by their file or folder. The files are not touched."""
    from ponder_cli.commands import library

    run(library.remove_documents(names, collection, purge))


@click.group()
def collections() -> None:
    """List and remove collections."""


@collections.command("list")
@json_option("Print them as JSON.")
def list_collections(as_json: bool) -> None:
    """List the collections, with their sizes."""
    from ponder_cli.commands import library

    run(library.list_collections(as_json))


@collections.command("remove")
@click.argument("name")
@purge_option
@click.option("-y", "--yes", is_flag=True, help="Do not ask first, as it does on a terminal.")
def remove_collection(name: str, purge: bool, yes: bool) -> None:
    """Remove a collection, with its documents, sources, profile and rewrites."""
    from ponder_cli.commands import library

    if not yes and sys.stdin.isatty():
        click.confirm(f"Remove {name!r} and all its documents?", abort=True, err=True)
    run(library.remove_collection(name, purge))


@click.group()
def readers() -> None:
    """Say who may read a collection, or some of its documents."""


@readers.command("set")
@click.argument("allowed", metavar="READER...", nargs=-1, required=True)
@collection_option
@place_option
def set_readers(allowed: tuple[str, ...], collection: str, names: tuple[str, ...]) -> None:
    """Let only these read it, and admins. Each is user:NAME or group:NAME.

    A collection need not exist yet. Nothing is embedded again.
    """
    from ponder_cli.commands.readers import set_readers

    run(set_readers(allowed, names, collection))


@readers.command("show")
@collection_option
def show_readers(collection: str) -> None:
    """Print a collection's readers, and each document that has its own."""
    from ponder_cli.commands.readers import show_readers

    run(show_readers(collection))


@readers.command("clear")
@collection_option
@place_option
def clear_readers(collection: str, names: tuple[str, ...]) -> None:
    """Open it to the whole organisation."""
    from ponder_cli.commands.readers import set_readers

    run(set_readers(None, names, collection))
