"""A provider on loopback."""

import pytest

from tests.support import scripted_model
from tests.support.providers import Provider


@pytest.fixture(scope="session")
def shared_provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def provider(shared_provider):
    shared_provider.calls, shared_provider.script = [], scripted_model.capable
    return shared_provider
