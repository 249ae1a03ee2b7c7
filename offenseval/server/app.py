"""The ASGI application: its routes, and the checks and counts around each of them."""

import asyncio
import gc
import logging
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from offenseval.server.access import Access
from offenseval.server.api import Api
from offenseval.server.bodies import RequestError
from offenseval.server.metrics import CONTENT_TYPE, Metrics
from offenseval.server.openapi import describe
from offenseval.server.perspective import messages
from offenseval.server.perspective.batch import Endpoint, answer_batch
from offenseval.server.perspective.comments import Comments
from offenseval.server.perspective.discovery import DISCOVERY_PATHS, discover
from offenseval.server.scheduler import Scheduler
from offenseval.server.scoring import Scoring
from offenseval_features.text.compiling import compiled_only

logger = logging.getLogger(__name__)

PAGE = Path(__file__).with_name("page")
PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
CLIENT_LEFT = 499  # nginx's status for a request whose client hung up


def create_app(scoring: Scoring, access: Access, metrics_folder: Path | None = None) -> Starlette:
    """Warm the model up, and return one worker's application.

    Parameters
    ----------
    scoring : the model.
    access : who may use it.
    metrics_folder : a folder through which several workers add up their counts.
    """
    with compiled_only():  # or loops would still load in the background after `/health` answers
        scoring.warm_up()
    metrics = Metrics(["probability", *scoring.attributes], metrics_folder)
    scheduler, gate = Scheduler(), Gate(access, metrics)
    api, comments = Api(scoring, scheduler, metrics), Comments(scoring, scheduler, metrics)
    description = msgspec.json.encode(describe(scoring, access.key is not None))

    async def show_metrics(request: Request) -> Response:
        return Response(metrics.render(), media_type=CONTENT_TYPE)

    async def no_route(request: Request, error: Exception) -> Response:
        async def refuse(_: Request) -> Response:
            assert isinstance(error, HTTPException)
            message = f"{error.detail}. /openapi.json lists the paths and their methods."
            raise RequestError(message, error.status_code, headers=dict(error.headers or {}))

        return await gate.around("other", refuse, needs_key=False)(request)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        # A full collection would otherwise walk numba's objects, and stall requests for 50 ms.
        gc.freeze()
        sharing = asyncio.create_task(metrics.keep_sharing())
        yield
        sharing.cancel()

    perspective = [
        gate.route("POST", messages.ANALYZE_PATH, comments.analyze),
        gate.route("POST", messages.SUGGEST_PATH, comments.suggest),
    ]
    batch = partial(answer_batch, {route.path: route.endpoint for route in perspective})
    open_paths = {
        "/health": _constant(b'{"status":"ok"}', "application/json"),
        "/openapi.json": _constant(description, "application/json"),
        **dict.fromkeys(DISCOVERY_PATHS, discover),
        **{
            path: _constant((PAGE / name).read_bytes(), media_type, PAGE_HEADERS)
            for path, (name, media_type) in PAGE_FILES.items()
        },
    }
    routes = [
        gate.route("POST", "/v1/analyze", api.analyze),
        *perspective,
        gate.route("POST", "/v1/batch", api.batch),
        gate.route("GET", "/v1/model", api.model),
        gate.route("GET", "/metrics", show_metrics),
        gate.route("POST", messages.BATCH_PATH, batch, needs_key=False),  # each part needs it
        *(gate.route("GET", path, answer, needs_key=False) for path, answer in open_paths.items()),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: no_route}, lifespan=lifespan)
    app.router.redirect_slashes = False  # a redirect would be made before `Host` is checked
    if access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=sorted(access.origins),
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )
    return app


@dataclass(frozen=True)
class Gate:
    """What happens around every endpoint: the checks of access, errors as JSON, and the counts."""

    access: Access
    metrics: Metrics

    def route(self, method: str, path: str, endpoint: Endpoint, needs_key: bool = True) -> Route:
        """Return the route to an endpoint, through the gate."""
        return Route(path, self.around(path, endpoint, needs_key), methods=[method])

    def around(self, path: str, endpoint: Endpoint, needs_key: bool) -> Endpoint:
        """Return an endpoint that always gives a response, and counts it under `path`."""

        async def answer(request: Request) -> Response:
            began = perf_counter()
            try:
                self.access.check_site(request)
                if needs_key:
                    self.access.check_key(request)
                response = await endpoint(request)
            except RequestError as error:
                response = error.response()
            except ClientDisconnect:
                response = Response(status_code=CLIENT_LEFT)
            except Exception as error:
                # An exception's message may quote a post, so only its type and place are logged.
                place = "".join(traceback.format_tb(error.__traceback__))
                logger.error("%s in %s:\n%s", type(error).__name__, path, place)
                response = RequestError("The server failed. Its log says where.", 500).response()
            self.metrics.count_request(path, response.status_code, perf_counter() - began)
            return response

        return answer


def _constant(content: bytes, media_type: str, headers: dict[str, str] | None = None) -> Endpoint:
    async def answer(request: Request) -> Response:
        return Response(content, headers=headers, media_type=media_type)

    return answer
