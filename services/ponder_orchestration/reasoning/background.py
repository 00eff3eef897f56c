"""What a run knows before it searches."""

from collections.abc import Sequence
from dataclasses import dataclass

from ponder.v1.conversations_pb2 import Rewrite, Turn
from ponder.v1.profiles_pb2 import Profile


@dataclass(frozen=True)
class Background:
    turns: Sequence[Turn] = ()
    profiles: Sequence[Profile] = ()
    rewrites: Sequence[Rewrite] = ()
