version: v2
modules:
  - path: protos
lint:
  use:
    - STANDARD
breaking:
  use:
    - FILE
  # These pass only between Ponder's own services, which are deployed together.
  ignore:
    - protos/ponder/v1/decomposition.proto
    - protos/ponder/v1/evaluation.proto
    - protos/ponder/v1/evidence.proto
    - protos/ponder/v1/gathering.proto
  ignore_only:
    # In 0.1.0 it held gathering.proto's messages. Its own are guarded by the calls that use them.
    MESSAGE_NO_DELETE:
      - protos/ponder/v1/retrieval.proto
