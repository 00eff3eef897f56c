"""What both ends of a call agree on."""

from google.protobuf.descriptor import ServiceDescriptor

from ponder.v1 import decomposition_pb2, evaluation_pb2, orchestration_pb2, retrieval_pb2

SERVICES: dict[str, ServiceDescriptor] = {
    "orchestration": orchestration_pb2.DESCRIPTOR.services_by_name["OrchestrationService"],
    "decomposition": decomposition_pb2.DESCRIPTOR.services_by_name["DecompositionService"],
    "retrieval": retrieval_pb2.DESCRIPTOR.services_by_name["RetrievalService"],
    "evaluation": evaluation_pb2.DESCRIPTOR.services_by_name["EvaluationService"],
}

# Request metadata that counts only beside the service token. `-bin` values may be any UTF-8.
ORGANISATION = "ponder-organisation"
USER = "ponder-user-bin"
ROLE = "ponder-role"
GROUPS = "ponder-groups-bin"  # one a line
RUN_ID = "ponder-run-id"

# Trailing metadata of a PonderError, which tells it from a failure of the transport.
ERROR_CODE = "ponder-error"
ERROR_FIELD = "ponder-field-bin"
RETRY_AFTER = "retry-after"  # in whole seconds

MAX_MESSAGE_BYTES = 256 * 2**20
MAX_METADATA_BYTES = 128 * 2**10  # gRPC's own 8 KiB is too little for a member of many groups.
KEEPALIVE_MS = 20_000

MESSAGE_LIMITS = [
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
]
# gRPC's own backoff grows to two minutes, and a server that is back would stay lost that long.
QUICK_RECONNECTION = [
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
]


def span_attributes(method: str) -> dict[str, str]:
    return {"rpc.system.name": "grpc", "rpc.method": method}
