"""`ponder profile`, `ponder rate` and `ponder rewrites`: what Ponder knows of a collection."""

from collections.abc import Iterable
from pathlib import Path

from rich.text import Text

from ponder.codec import to_json
from ponder.errors import InvalidInput
from ponder.profiles.files import read_profile, write_profile
from ponder.settings import load_settings
from ponder.v1.conversations_pb2 import Rewrite
from ponder.v1.runs_pb2 import Feedback
from ponder_cli.commands.history import last_turn
from ponder_cli.connection import open_client
from ponder_cli.terminal import counted, err, one_line, out, plain, print_item, print_json


async def set_profile(file: Path, collection: str) -> int:
    profile = read_profile(_read(file))
    async with open_client(load_settings()) as client:
        await client.put_profile(collection, profile)
    phrases = sum(len(entry.phrases) for entry in profile.glossary)
    size = f"{counted(phrases, 'glossary phrase')} and {counted(len(profile.parts), 'named part')}"
    out.print(f"{collection} now has a profile, with {size}.", soft_wrap=True)
    return 0


async def show_profile(collection: str) -> int:
    async with open_client(load_settings()) as client:
        profile = await client.get_profile(collection)
    profile.ClearField("collection")
    out.print(plain(write_profile(profile)), soft_wrap=True, end="")
    return 0


async def clear_profile(collection: str) -> int:
    async with open_client(load_settings()) as client:
        await client.delete_profile(collection)
    out.print(f"{collection} now has no profile.")
    return 0


async def rate(rating: int, run_id: str | None, comment: str | None) -> int:
    # Bytes of an argument that are not UTF-8 arrive as surrogates, which a proto refuses.
    comment = comment and comment.encode(errors="replace").decode()
    feedback = Feedback(rating=rating, comment=comment)
    async with open_client(load_settings()) as client:
        run_id = run_id or (await last_turn(client))[1].run_id
        rated = await client.rate_run(run_id, feedback)
    remembered = " From now on I try these first:" if rated.remembered else ""
    out.print(plain(f"Rated run {run_id} {rating} of 5.{remembered}"), soft_wrap=True)
    _print_rewrites(rated.remembered)
    return 0


async def list_rewrites(collection: str, as_json: bool) -> int:
    async with open_client(load_settings()) as client:
        listing = await client.list_rewrites(collection)
    if as_json:
        print_json(to_json(listing))
    elif listing.rewrites:
        _print_rewrites(listing.rewrites)
    else:
        err.print(f"No rewrite is remembered for {collection}. `ponder rate` teaches them.")
    return 0


async def clear_rewrites(collection: str) -> int:
    async with open_client(load_settings()) as client:
        await client.delete_rewrites(collection)
    out.print(f"No rewrite is remembered for {collection} any more.")
    return 0


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InvalidInput(f"Cannot read {file}: {error.strerror}.") from error


def _print_rewrites(rewrites: Iterable[Rewrite]) -> None:
    for rewrite in rewrites:
        print_item(out, Text("- "), one_line(f"{rewrite.query} → {rewrite.rewritten}"))
