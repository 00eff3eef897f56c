"""`ponder erase`."""

from ponder.auth.keys import service_token
from ponder.client import connect
from ponder.conventions.questions import checked_name
from ponder.settings import Settings, load_settings
from ponder_cli.hosting.reaching import reach_gateway
from ponder_cli.terminal import counted, out, plain


async def erase(organisation: str) -> int:
    settings = load_settings()
    checked_name(organisation, "organisation")
    async with reach_gateway(settings) as url, connect(url, _credential(settings)) as client:
        erased = await client.erase_organisation(organisation)
    # The numbers show up a misspelt name, which is erased as readily as any other.
    documents, runs = counted(erased.documents, "document"), counted(erased.runs, "run")
    out.print(plain(f"Erased {documents} and {runs} of {organisation}."))
    return 0


def _credential(settings: Settings) -> str | None:
    """The service token lets an operator erase an organisation whose keys are already revoked."""
    if settings.ponder_api_key:
        return settings.ponder_api_key.get_secret_value()
    if settings.ponder_url and not settings.ponder_service_token:
        return None  # The token in PONDER_DATA is not that server's to see.
    return service_token(settings)
