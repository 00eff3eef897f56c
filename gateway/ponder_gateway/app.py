"""The gateway: HTTP and SSE in front of the services."""

from collections import defaultdict
from functools import cache

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ponder.runtime import Runtime
from ponder_gateway.access import Access
from ponder_gateway.openapi import describe
from ponder_gateway.operations import Endpoint
from ponder_gateway.page_files import PageFiles
from ponder_gateway.problems import no_such_route
from ponder_gateway.routes import OPERATIONS


def create_app(runtime: Runtime) -> Starlette:
    access = Access(runtime.settings, runtime.callers)
    by_path = defaultdict(list)
    for operation in OPERATIONS:
        by_path[operation.path].append(operation)
    routes = [
        Route(path, Endpoint(operations, runtime, access), methods=[o.method for o in operations])
        for path, operations in by_path.items()
    ]
    cors = Middleware(
        CORSMiddleware,
        allow_origins=access.origins,
        allow_methods=["*"],
        allow_headers=["*"],
        allow_private_network=True,
        expose_headers=["Content-Disposition", "Location", "Mcp-Session-Id", "Retry-After"],
    )
    page_files = PageFiles()
    app = Starlette(
        routes=[*routes, Mount("/page", page_files)],
        middleware=[cors, Middleware(_route_before_decoding)],
        exception_handlers={HTTPException: no_such_route},
    )
    app.router.redirect_slashes = False
    app.state.page_files = page_files
    app.state.describe = cache(lambda: describe(OPERATIONS))
    return app


def _route_before_decoding(app: ASGIApp) -> ASGIApp:
    """An id may hold any character, and an encoded slash in it must not end it."""

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if raw_path := scope.get("raw_path"):
            scope = {**scope, "path": raw_path.decode(errors="replace")}
        await app(scope, receive, send)

    return route
