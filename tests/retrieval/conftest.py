import asyncio

import pytest

from ponder.models import Models
from ponder.settings import Settings


@pytest.fixture(scope="module")
def models():
    models = Models(Settings())
    yield models
    asyncio.run(models.aclose())
