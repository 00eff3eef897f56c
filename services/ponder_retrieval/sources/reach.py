"""Which folders and hosts a source may reach, and whose credentials it may use."""

import os
from dataclasses import dataclass
from pathlib import Path

from ponder.errors import PermissionDenied
from ponder.settings import Settings
from ponder_retrieval.sources.addresses import Location

_OR_THE_COMMAND = "or add it with `ponder sources add` on the server's own machine"


@dataclass(frozen=True)
class Reach:
    settings: Settings
    organisation: str
    # Then it reaches anything, and may use the keys and logins of the user that Ponder runs as.
    is_owners: bool = False

    def allows_folder(self, path: Path) -> bool:
        """By where it really is."""
        if self.is_owners:
            return True
        listed = filter(None, self.settings.ponder_source_folders.split(","))
        allowed = (real(Path(each.replace("{organisation}", self.organisation))) for each in listed)
        return any(map(real(path).is_relative_to, allowed))

    def check_folder(self, path: Path) -> None:
        if not self.allows_folder(path):
            raise PermissionDenied(
                f"This server may not read {path}. List it in PONDER_SOURCE_FOLDERS, "
                f"{_OR_THE_COMMAND}.",
                field="address",
            )

    def check_host(self, at: Location) -> None:
        """An entry with no port allows only a scheme's usual one."""
        host = at.place.removesuffix(f":{at.port}") if at.port else at.place
        names = [at.place, f"{host}:{at.port_in_use}"]
        if not self.is_owners and not any(
            name == entry or (entry.startswith("*.") and name.endswith(entry[1:]))
            for entry in self.settings.ponder_source_hosts.split(",")
            for name in names
        ):
            raise PermissionDenied(
                f"This server may not reach {at.place}. List it in PONDER_SOURCE_HOSTS, "
                f"{_OR_THE_COMMAND}.",
                field="address",
            )

    @property
    def stores(self) -> list[Path]:
        """Ponder's own, which a folder may happen to hold. No source reads or watches them."""
        data = real(self.settings.ponder_data)
        own = [data / name for name in ("library", "embedders", "owners")]
        return [*own, real(self.settings.ponder_model_cache)]


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))
