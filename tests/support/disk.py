"""What the files under a folder hold, byte for byte."""

from contextlib import suppress


def snapshot(folder):
    while True:
        with suppress(FileNotFoundError):  # A running server renamed or removed one meanwhile.
            files = sorted(path for path in folder.rglob("*") if path.is_file())
            return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def files_holding(folder, *words):
    """In any letter case, since the keyword index keeps its terms in lower case."""
    wanted = [word.lower().encode() for word in words]
    found = {name: content.lower() for name, content in snapshot(folder).items()}
    return [name for name, content in found.items() if any(word in content for word in wanted)]
