"""Every route of the HTTP API. A handler translates, and holds no logic of a service's."""

from ponder_gateway.routes import (
    analytics,
    collections,
    conversations,
    documents,
    exports,
    mcp,
    me,
    openai,
    organisations,
    passages,
    questions,
    readers,
    recordings,
    runs,
    server,
    sign_in,
    sources,
    tables,
    unanswered,
)

OPERATIONS = [
    operation
    for routes in (
        questions,
        runs,
        exports,
        analytics,
        unanswered,
        conversations,
        readers,  # before documents, which would take `/readers` for the end of an id
        recordings,  # likewise
        documents,
        passages,
        tables,
        collections,
        sources,
        organisations,
        me,
        sign_in,
        openai,
        mcp,
        server,
    )
    for operation in routes.operations
]
