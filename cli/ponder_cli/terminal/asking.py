"""Asking a person, while this process may be serving other commands."""

import asyncio
import os
import sys
import threading

from ponder_cli.terminal import err, plain


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


async def agrees(question: str) -> bool:
    """Ctrl-C does not wait for a line."""
    loop, answers = asyncio.get_running_loop(), asyncio.Queue[str]()
    err.print(plain(f"{question} [y/N]: "), end="", soft_wrap=True)

    def listen() -> None:
        loop.call_soon_threadsafe(answers.put_nowait, os.read(sys.stdin.fileno(), 100).decode())

    threading.Thread(target=listen, daemon=True).start()
    return (await answers.get()).strip().lower() in ("y", "yes")
