"""The settings that files in the working folder hold."""

from io import StringIO
from pathlib import Path

from dotenv import dotenv_values

from ponder.disk import as_text
from ponder.errors import InvalidInput

OWN_FILE = "ponder.env"
# Any program may keep its settings in this one, so only a name that says it is Ponder's is taken.
SHARED_FILE = ".env"


def settings_in_files() -> dict[str, str]:
    """By variable, in capitals. The environment wins over these."""
    shared = _read(SHARED_FILE, errors="replace")
    ours = {name: value for name, value in shared.items() if name.startswith("PONDER_")}
    return ours | _read(OWN_FILE, errors="strict")


def _read(name: str, errors: str) -> dict[str, str]:
    try:
        text = as_text(Path(name).read_bytes(), errors)
    except (FileNotFoundError, IsADirectoryError):  # A virtual environment may be called .env.
        return {}
    except (OSError, UnicodeError):
        raise InvalidInput(f"Cannot read {name}. Make it a readable UTF-8 text file.") from None
    values = dotenv_values(stream=StringIO(text, newline=None))
    return {variable.upper(): value for variable, value in values.items() if value}
