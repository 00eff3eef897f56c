"""gRPC between services. Identity, deadlines, traces and errors cross it without handlers' help."""

from ponder.rpc.client import Peers
from ponder.rpc.server import RpcServer
from ponder.rpc.wire import SERVICES

__all__ = ["SERVICES", "Peers", "RpcServer"]
