"""`ponder models pull`."""

from contextlib import aclosing

from ponder.models import Models
from ponder.settings import load_settings
from ponder_cli.terminal import out, plain


async def pull() -> int:
    settings = load_settings()
    async with aclosing(Models(settings)) as models:
        await models.pull()
    out.print(plain(f"The models are ready for use offline, in {settings.ponder_model_cache}."))
    return 0
