"""The HTTP API's JSON, derived from the protos' descriptors.

Stock proto JSON spells enums in capitals, leaves zeros out and writes 64-bit numbers as strings.
This codec gives the contract's JSON instead, and `ponder.codec.schemas` describes the same.
"""

from ponder.codec.decode import event_from_json, from_json, parse_json
from ponder.codec.encode import event_to_json, to_json
from ponder.codec.layout import Json, word_for

__all__ = [
    "Json",
    "event_from_json",
    "event_to_json",
    "from_json",
    "parse_json",
    "to_json",
    "word_for",
]
