"""Which folders and hosts a source may reach, and whose credentials it may use."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from ponder.disk import own_entries
from ponder.errors import PermissionDenied
from ponder.settings import Settings
from ponder_retrieval.sources.addresses import Location


@dataclass(frozen=True)
class Reach:
    settings: Settings
    organisation: str
    # Then it reaches anything, and may use the keys and logins of the user that Ponder runs as.
    is_owners: bool = False

    def checked_folder(self, path: Path) -> Path:
        """Where it really is. Use that, since a link may lead elsewhere a moment later."""
        folder = real(path)
        listed = filter(None, self.settings.ponder_source_folders.split(","))
        allowed = (real(Path(each.replace("{organisation}", self.organisation))) for each in listed)
        if not (self.is_owners or any(map(folder.is_relative_to, allowed))):
            raise PermissionDenied(
                f"This server may not read {path}. On its own machine, run `ponder sources add "
                f"{shlex.quote(str(path))}`, or start it with the folder in PONDER_SOURCE_FOLDERS.",
                field="address",
            )
        if any(map(folder.is_relative_to, self.stores)):
            raise PermissionDenied(f"{path} is one of Ponder's own stores.", field="address")
        return folder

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
                f"This server may not reach {at.place}. List it in PONDER_SOURCE_HOSTS, or add "
                "it with `ponder sources add` on the server's own machine.",
                field="address",
            )

    @property
    def stores(self) -> list[Path]:
        """Ponder's own, which a folder may happen to hold. No source reads or watches them."""
        settings = self.settings
        named = filter(None, [settings.ponder_model_cache, settings.ponder_api_keys_file])
        return [real(path) for path in (*own_entries(settings.ponder_data), *named)]


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))
