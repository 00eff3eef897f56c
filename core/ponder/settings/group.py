"""Settings are declared in groups, each of which is a section of the reference."""

from pydantic_settings import BaseSettings, SettingsConfigDict


class Group(BaseSettings):
    # Only `Settings` is ever made, so no group's own validator is built.
    model_config = SettingsConfigDict(
        env_ignore_empty=True, hide_input_in_errors=True, defer_build=True
    )
