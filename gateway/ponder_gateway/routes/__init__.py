"""Every route of the HTTP API. A handler translates, and holds no logic of a service's."""

from ponder_gateway.routes import documents, questions, runs, server

OPERATIONS = [*questions.operations, *runs.operations, *documents.operations, *server.operations]
