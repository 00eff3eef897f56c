"""`ponder erase`."""

from ponder.client import connect
from ponder.keys import service_token
from ponder.questions import checked_name
from ponder.settings import Settings, load_settings
from ponder_cli.hosting import reach_gateway
from ponder_cli.terminal import out, plain


async def erase(organisation: str) -> int:
    settings = load_settings()
    checked_name(organisation, "organisation")
    async with reach_gateway(settings) as url, connect(url, _credential(settings)) as client:
        await client.erase_organisation(organisation)
    out.print(plain(f"Erased the organisation {organisation}."))
    return 0


def _credential(settings: Settings) -> str | None:
    """The service token lets an operator erase an organisation whose keys are already revoked."""
    if settings.ponder_api_key:
        return settings.ponder_api_key.get_secret_value()
    if settings.ponder_url and not settings.ponder_service_token:
        return None  # The token in PONDER_DATA is not that server's to see.
    return service_token(settings)
