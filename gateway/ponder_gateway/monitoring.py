"""The port that any process may open for its operator: probes, and the process's own metrics."""

from collections.abc import Callable

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest
from prometheus_client.registry import Collector
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ponder.auth.keys import presents
from ponder.codec import to_json
from ponder.errors import Unauthenticated, Unavailable
from ponder.settings import Settings
from ponder.v1.http_pb2 import Health
from ponder_gateway.problems import problem_response


def metrics_response(*collectors: Collector) -> Response:
    text = b"".join(map(generate_latest, collectors))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def is_scraper(request: Request, settings: Settings) -> bool:
    token = settings.ponder_metrics_token
    return bool(token and presents(request.headers.get("authorization"), token.get_secret_value()))


def create_monitoring_app(
    settings: Settings, awaited: Callable[[], list[str]], *, on_loopback: bool
) -> Starlette:
    """`awaited` names the services of this process that cannot serve now."""

    async def health(_: Request) -> Response:
        return JSONResponse(to_json(Health(status="ok")))

    async def readiness(request: Request) -> Response:
        if names := awaited():
            return problem_response(Unavailable(f"Not ready: waiting for {' and '.join(names)}."))
        return await health(request)

    async def metrics(request: Request) -> Response:
        if is_scraper(request, settings) or (on_loopback and not settings.ponder_metrics_token):
            return metrics_response(REGISTRY)
        return problem_response(
            Unauthenticated("Set PONDER_METRICS_TOKEN, and send `Authorization: Bearer TOKEN`.")
        )

    return Starlette(
        routes=[Route("/healthz", health), Route("/readyz", readiness), Route("/metrics", metrics)]
    )
