"""All the settings together, from the environment and the files."""

import os
from typing import Any

from pydantic import ValidationError

from ponder.errors import InvalidInput
from ponder.settings.access import OIDC, Access, Limits, Sources
from ponder.settings.answering import Answering
from ponder.settings.models import Models
from ponder.settings.serving import NATS, Monitoring, Serving, Stores
from ponder.settings_files import settings_in_files


class Settings(Answering, Models, Stores, Access, OIDC, Sources, Limits, Serving, NATS, Monitoring):
    """Ponder looks for each setting in the environment, then in `ponder.env` in the working folder,
    then in `.env` there. That last file may be another program's, so only names that begin with
    `PONDER_` are taken from it. An empty value counts as unset.

    Every database, bus, index and provider is named by a `PONDER_` variable, so another program's
    `DATABASE_URL` or `OPENAI_BASE_URL` is never used. A wrong setting stops Ponder at start, with a
    message that names the variable and never repeats its value.
    """

    @property
    def authenticates(self) -> bool:
        return bool(self.ponder_api_keys or self.ponder_api_keys_file or self.ponder_oidc_issuer)


def load_settings() -> Settings:
    """Raises InvalidInput, naming each wrong variable but never its value, which may be secret."""
    exported = {name.upper() for name, value in os.environ.items() if value}
    from_files: dict[str, Any] = {
        name.lower(): value
        for name, value in settings_in_files().items()
        if name.lower() in Settings.model_fields and name not in exported
    }
    try:
        return Settings(**from_files)
    except ValidationError as error:
        reasons = {str(fault["loc"][0]).upper(): fault["msg"] for fault in error.errors()}
        lines = [
            f"The setting {name} is wrong: "
            f"{reason.removeprefix('Value error, ').replace('Input should', 'it should')}."
            for name, reason in reasons.items()
        ]
        raise InvalidInput("\n".join(lines), field=next(iter(reasons))) from None
