"""Profiles as people write them."""

from typing import Any

import yaml

from ponder.codec import from_json, to_json
from ponder.errors import InvalidInput
from ponder.v1.profiles_pb2 import Profile


def read_profile(data: bytes) -> Profile:
    """Every scalar is read as text: as a number, the reference 10.90 would become 10.9."""
    try:
        # A few aliases of aliases can stand for gigabytes.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(data, yaml.BaseLoader)):
            raise InvalidInput("A profile may not use YAML aliases. Write the value out.")
        fields = yaml.load(data, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        where = f" (line {error.problem_mark.line + 1})" if error.problem_mark else ""
        raise InvalidInput(f"The profile is not valid YAML: {error.problem}{where}.") from None
    except yaml.YAMLError:
        raise InvalidInput("The profile is not valid YAML: write it as UTF-8 text.") from None
    except RecursionError:
        raise InvalidInput("The profile is nested too deeply. Flatten it.") from None
    if not isinstance(fields, dict):
        raise InvalidInput("A profile is a mapping with fields such as description and glossary.")
    return from_json({name: value or None for name, value in fields.items()}, Profile)


def write_profile(profile: Profile) -> str:
    fields: dict[str, Any] = {name: value for name, value in to_json(profile).items() if value}
    return yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, default_flow_style=None)
