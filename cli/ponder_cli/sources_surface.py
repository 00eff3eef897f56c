"""The surface of `ponder sources`. As in `main`, each command imports its work late."""

import re
from pathlib import Path
from typing import Any

import click

from ponder_cli.options import Command, collection_option, json_option
from ponder_cli.running import run

KINDS = ("folder", "git", "website", "s3", "webdav", "sftp")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

no_wait_option = click.option(
    "--no-wait", is_flag=True, help="Leave the sync to a running server, and return at once."
)


def _seconds_in(_context: object, _option: object, text: str | None) -> int | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,4}) ?([smhd])[a-z]*", text.strip().lower())):
        raise click.BadParameter("Give a number and its unit, as in 30s, 15m, 6h or 1d.")
    return int(found[1]) * _SECONDS[found[2]]


def settings_options(command: Command) -> Command:
    options = [
        click.option(
            "--reader",
            "readers",
            multiple=True,
            metavar="READER",
            help="Only user:NAME or group:NAME may read its documents. Repeat for several.",
        ),
        click.option("--everyone", is_flag=True, help="Take its readers away."),
        click.option(
            "--exclude",
            multiple=True,
            metavar="PATTERN",
            help="Skip what matches, as in .gitignore. Repeat for several; '' is none.",
        ),
        click.option(
            "--every",
            metavar="TIME",
            callback=_seconds_in,
            help="Between syncs.  [default: 5m; 15m for storage; 6h for a website]",
        ),
        click.option(
            "--max-pages", type=click.IntRange(1, 100_000), help="Of a website.  [default: 1000]"
        ),
        click.option("--user", metavar="NAME", help="A user's name, or an access key's id."),
        click.option(
            "--password",
            "asks_password",
            is_flag=True,
            help="Ask for a password, a token or a secret key, or read it from stdin.",
        ),
        click.option(
            "--private-key",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="The file of an ssh key.",
        ),
        click.option(
            "--host-key",
            metavar="TEXT",
            help="An ssh server's, as ssh-keyscan prints it.  [default: from known_hosts]",
        ),
        no_wait_option,
        json_option("Print the source as JSON."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def sources() -> None:
    """Keep the library in step with folders, repositories, websites and storage.

    A SOURCE is its id or its address, as `list` shows them. All of these need the admin role.
    """


@sources.command("add")
@click.argument("address", metavar="PATH_OR_URL")
@collection_option
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    help="Use git for a repository on disk.  [default: what the address suggests]",
)
@click.option("--branch", metavar="NAME", help="A repository's branch or tag.")
@click.option("--folder", metavar="PATH", help="The only folder of a repository to read.")
@click.option("--endpoint", metavar="URL", help="Of S3 storage that is not Amazon's.")
@settings_options
def add_source(**flags: Any) -> None:
    """Connect a source, and sync it.

    \b
      ponder sources add ~/Documents
      ponder sources add https://github.com/acme/handbook/tree/main/docs
      ponder sources add https://docs.example.com/sitemap.xml
      ponder sources add s3://bucket/folder --user ACCESS_KEY --password
      ponder sources add davs://HOST/FOLDER, or sftp://USER@HOST/FOLDER

    A running server then keeps it current. Adding it again only applies the options given. Exits 1
    if the sync stops early, holds a deletion back, or has files that failed.
    """
    from ponder_cli.commands import sources

    run(sources.add(**flags))


@sources.command("list")
@json_option("Print them as JSON.")
def list_sources(as_json: bool) -> None:
    """List the sources, with their last syncs and the files that failed."""
    from ponder_cli.commands import sources

    run(sources.show(as_json))


@sources.command("change")
@click.argument("name", metavar="SOURCE")
@settings_options
def change_source(**flags: Any) -> None:
    """Change a source's credentials, readers or pace. Its documents stay."""
    from ponder_cli.commands import sources

    run(sources.change(**flags))


@sources.command("sync")
@click.argument("names", metavar="[SOURCE]...", nargs=-1)
@click.option(
    "--drop-missing", is_flag=True, help="Confirm that the files which it no longer lists are gone."
)
@no_wait_option
@json_option("Print them as JSON.")
def sync_sources(names: tuple[str, ...], drop_missing: bool, no_wait: bool, as_json: bool) -> None:
    """Sync these sources now, or all of them. It exits as `add` does."""
    from ponder_cli.commands import sources

    if drop_missing and not names:
        raise click.UsageError("Name the source whose missing files are gone.")
    run(sources.sync(names, drop_missing, no_wait, as_json))


@sources.command("remove")
@click.argument("name", metavar="SOURCE")
@click.option("--keep-documents", is_flag=True, help="Keep them, as though you had uploaded them.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first, as it does on a terminal.")
@json_option("Print what became of its documents as JSON.")
def remove_source(**flags: Any) -> None:
    """Remove a source, and delete its documents from the library. Its files are not touched."""
    from ponder_cli.commands import sources

    run(sources.remove(**flags))
