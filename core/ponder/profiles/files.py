"""Profiles as people write them."""

from typing import Any

import yaml

from ponder.codec import from_json, to_json
from ponder.errors import InvalidInput
from ponder.v1.profiles_pb2 import Profile

_MAX_DEPTH = 8


def read_profile(data: bytes) -> Profile:
    """Every scalar is read as text: as a number, the reference 10.90 would become 10.9."""
    try:
        _check_shape(data)
        fields = yaml.load(data, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        where = f" (line {error.problem_mark.line + 1})" if error.problem_mark else ""
        raise InvalidInput(f"The profile is not valid YAML: {error.problem}{where}.") from None
    except yaml.YAMLError:
        raise InvalidInput("The profile is not valid YAML: write it as UTF-8 text.") from None
    if not isinstance(fields, dict):
        raise InvalidInput("A profile is a mapping with fields such as description and glossary.")
    return from_json({name: value or None for name, value in fields.items()}, Profile)


def write_profile(profile: Profile) -> str:
    fields: dict[str, Any] = {name: value for name, value in to_json(profile).items() if value}
    return yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, default_flow_style=None)


def _check_shape(data: bytes) -> None:
    """A few aliases of aliases can stand for gigabytes, and deep nesting takes minutes to read."""
    depth = 0
    for event in yaml.parse(data, yaml.BaseLoader):
        if isinstance(event, yaml.AliasEvent):
            raise InvalidInput("A profile may not use YAML aliases. Write the value out.")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH:
            raise InvalidInput("The profile is nested too deeply. Flatten it.")
