"""What a profile must be before it is used, so that no search can stumble on it."""

from collections.abc import Sequence

from ponder.errors import InvalidInput
from ponder.profiles.matching import keys_of, references_in
from ponder.text import words
from ponder.v1.profiles_pb2 import Profile

# It travels with every question, and is matched against every search.
_MAX_BYTES = 128 * 1024
_MAX_KEYS = 8
_MAX_PHRASE_CHARACTERS = 100


def check_profile(profile: Profile) -> None:
    if profile.ByteSize() > _MAX_BYTES:
        raise InvalidInput(f"The profile is over {_MAX_BYTES // 1024} KiB. Shorten it.")
    if profile.reference_format:
        _check_format(profile)
    for at, entry in enumerate(profile.glossary):
        _check_phrases(f"glossary[{at}].phrases", entry.phrases)
        _check_phrases(f"glossary[{at}].terms", entry.terms)
    for at, part in enumerate(profile.parts):
        _check_phrases(f"parts[{at}].names", part.names)
        if [found.text for found in references_in(part.reference, [profile])] != [part.reference]:
            field = f"parts[{at}].reference"
            raise InvalidInput(
                f"{field}: {part.reference[:80]!r} is not a reference in the profile's "
                f"referenceFormat ({profile.reference_format or 'it has none'}).",
                field=field,
            )


def _check_format(profile: Profile) -> None:
    keys, written = keys_of(profile), profile.reference_format
    distinct = 0 < len(set(keys)) == len(keys) <= _MAX_KEYS
    paired = written.count("{") == written.count("}") == len(keys) and "}{" not in written
    spaced = written == " ".join(written.split()) and len(written) <= _MAX_PHRASE_CHARACTERS
    if not (distinct and paired and spaced) or written == f"{{{keys[0]}}}":
        raise InvalidInput(
            f"referenceFormat needs 1-{_MAX_KEYS} different metadata keys in braces, with "
            "text between them or before a lone one, as in '{book}.{verse}' or 'RFC {number}'.",
            field="referenceFormat",
        )


def _check_phrases(field: str, phrases: Sequence[str]) -> None:
    if not phrases or not all(words(p) and len(p) <= _MAX_PHRASE_CHARACTERS for p in phrases):
        raise InvalidInput(
            f"{field} needs at least one item, each with a word in it and at most "
            f"{_MAX_PHRASE_CHARACTERS} characters.",
            field=field,
        )
