"""A module for each kind of source, whose `connect` opens its connector."""

from contextlib import AbstractAsyncContextManager
from importlib import import_module

from ponder.codec import word_for
from ponder.errors import FailedPrecondition
from ponder.threads import in_the_background
from ponder.v1.sources_pb2 import SourceKind
from ponder_retrieval.sources.connector import Connector, Visit


async def connect(visit: Visit) -> AbstractAsyncContextManager[Connector]:
    """Some kinds take a second to import, and have an extra that is named after them."""
    kind = word_for(SourceKind, visit.source.kind)
    try:
        module = await in_the_background(lambda: import_module(f"{__name__}.{kind}"))
    except ModuleNotFoundError as error:
        raise FailedPrecondition(
            f"This kind of source needs an extra, and the server lacks {error.name}. In Ponder's "
            f'folder, run: pip install ".[{kind}]"'
        ) from None
    opening: AbstractAsyncContextManager[Connector] = module.connect(visit)
    return opening
