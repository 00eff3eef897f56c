"""Settings, from the environment or a file. A field's name in capitals is its variable.

The docstrings of the groups and their fields become docs/reference/settings.md.
"""

from ponder.settings.checks import fits_a_header, is_trusted_url
from ponder.settings.loading import Settings, load_settings
from ponder.settings.models import LOCAL, provider_variables
from ponder.settings.serving import GATEWAY, MONITORING, address_variable

__all__ = [
    "GATEWAY",
    "LOCAL",
    "MONITORING",
    "Settings",
    "address_variable",
    "fits_a_header",
    "is_trusted_url",
    "load_settings",
    "provider_variables",
]
