"""The routes, and how each turns a request into records and records into a reply."""

from collections.abc import Callable
from email.message import Message
from functools import lru_cache, partial
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from typelink.batch.score_order import ScoreOrder
from typelink.errors import InputError
from typelink.formats.exports.nif import to_turtle
from typelink.formats.gold.nif import from_turtle
from typelink.integrations.service import bodies, openapi, spotlight
from typelink.integrations.service.bodies import PLACE
from typelink.integrations.service.guards import JSON, Guard, failure
from typelink.integrations.service.page import render
from typelink.integrations.service.pipeline import Pipeline
from typelink.integrations.service.scheduling import Batcher, Threads
from typelink.integrations.service.settings import LARGE_BYTES, Settings
from typelink.io.offsets import checker
from typelink.records import Record
from typelink.tools.annotator import Placed

_THREADS = 8  # enough for waits on tools' servers to overlap
_MAX_FIELDS = 100
_TURTLE, _HTML = "text/turtle", "text/html"


def make_app(pipeline: Pipeline, settings: Settings, local: bool) -> Starlette:
    """One worker's application. `local` says that it listens on loopback only."""
    handlers, guarded = _Handlers(pipeline, settings), Guard(settings, local).endpoint
    description = openapi.describe(token=settings.token is not None)

    async def page(request: Request) -> Response:
        return HTMLResponse(render(description, str(request.base_url), pipeline.loaded))

    routes = [
        Route("/revise", guarded(handlers.revise), methods=["POST"]),
        Route("/annotate", guarded(handlers.annotate), methods=["POST"]),
        Route("/nif", guarded(handlers.nif), methods=["POST"]),
        *(
            Route(f"/rest/{name}", guarded(partial(handlers.rest, name)), methods=["GET", "POST"])
            for name in openapi.SPOTLIGHT_PATHS
        ),
        _fixed("/health", b'{"status":"ready"}', JSON),
        _fixed("/openapi.json", msgspec.json.encode(description), JSON),
        *(Route(path, page) for path in ("/", "/docs")),
    ]
    cors = Middleware(
        CORSMiddleware, settings.origins, allow_methods=["GET", "POST"], allow_headers=["*"]
    )
    return Starlette(
        routes=routes,
        middleware=[cors] if settings.origins else [],
        exception_handlers={HTTPException: failure},
    )


class _Handlers:
    def __init__(self, pipeline: Pipeline, settings: Settings) -> None:
        self._pipeline = pipeline
        self._batchers = {each: Batcher(pipeline.reviser(each)) for each in (False, True)}
        self._small = Threads(_THREADS, settings.max_waiting)
        self._large = Threads(1, settings.max_waiting)
        self._defaults = openapi.RecordOptions(settings.offsets, pipeline.explains)

    async def revise(self, request: Request, body: bytes) -> Response:
        options = _options(request.scope["query_string"], self._defaults)
        check, large, order = checker(options.offsets), len(body) > LARGE_BYTES, ScoreOrder()
        reviser = self._pipeline.reviser(options.explain, large)
        if self._pipeline.is_quick and not large:
            documents = bodies.documents(body)
            entries = [check(*each) for batch in documents.batches for each in batch]
            reviser.check_order(entries, order)  # before other requests can hide the fault
            return documents.reply(await self._batchers[options.explain].revise(entries))

        def revise(batch: list[Placed]) -> list[Record]:
            return reviser.revise_entries([check(*each) for each in batch], order)

        return await self._in_batches(request, large, partial(bodies.documents, body), revise)

    async def annotate(self, request: Request, body: bytes) -> Response:
        options = _options(request.scope["query_string"], self._defaults)
        large = len(body) > LARGE_BYTES
        annotate = partial(
            self._pipeline.annotate,
            reviser=self._pipeline.reviser(options.explain, large),
            offsets=options.offsets,
            order=ScoreOrder(),
        )
        read = partial(bodies.texts, body, _content_type(request))
        return await self._in_batches(request, large, read, annotate)

    async def nif(self, request: Request, body: bytes) -> Response:
        options = _options(request.scope["query_string"], openapi.NifOptions())
        large = len(body) > LARGE_BYTES
        reviser = self._pipeline.reviser(False, large)

        def answer(record: Record) -> Record:
            if record["mentions"]:
                return self._pipeline.annotate([(record, PLACE)], reviser)[0]
            if options.spans == "given":
                return record
            text = {name: value for name, value in record.items() if name != "mentions"}
            [found] = self._pipeline.annotate([(text, PLACE)], reviser)
            # GERBIL would count each date and number as a wrong entity.
            named = [m for m in found["mentions"] if not (m["type"] and reviser.passes(m["type"]))]
            return found | {"mentions": named}

        def work() -> Response:
            turtle = to_turtle(map(answer, from_turtle(body, PLACE)))
            return Response(turtle, media_type="application/x-turtle; charset=utf-8")

        return await self._threads(large).answer(request, work)

    async def rest(self, name: str, request: Request, body: bytes) -> Response:
        large, pipeline = len(body) > LARGE_BYTES, self._pipeline
        offered = openapi.spotlight_types(name)

        def work() -> Response:
            media_type = _negotiate(request.headers.get("accept") or "*/*", offered)
            charset = _content_type(request).get_content_charset("utf-8")
            fields = _fields(request.scope["query_string"]) | _fields(body, charset)
            query = spotlight.read_query(fields, PLACE)
            record = spotlight.document(query, PLACE, spans_given=name == "disambiguate")
            if record.get("mentions") == []:  # given no spans, the tagger would find its own
                pass
            elif name == "spot":
                record = pipeline.spot(record, PLACE)
            else:
                record = pipeline.rank(record, PLACE, large)
            if media_type in (_HTML, _TURTLE):
                record = spotlight.filtered(record, query, pipeline.kb) | {"id": "request"}
                data = spotlight.as_html(record) if media_type == _HTML else to_turtle([record])
            else:
                reply = spotlight.REPLIES[name](record, query, pipeline.kb)
                data = msgspec.json.encode(reply) if media_type == JSON else spotlight.as_xml(reply)
            return Response(data, media_type=media_type)

        return await self._threads(large).answer(request, work)

    async def _in_batches(
        self,
        request: Request,
        large: bool,
        read: Callable[[], bodies.Documents],
        revise: Callable[[list[Placed]], list[Record]],
    ) -> Response:
        def work() -> Response:
            documents = read()
            revised = map(revise, filter(None, documents.batches))
            if large:
                return documents.long_reply(revised)
            return documents.reply([record for records in revised for record in records])

        return await self._threads(large).answer(request, work)

    def _threads(self, large: bool) -> Threads:
        return self._large if large else self._small


def _fixed(path: str, content: bytes, media_type: str) -> Route:
    async def endpoint(request: Request) -> Response:
        return Response(content, media_type=media_type)

    return Route(path, endpoint)


@lru_cache(64)
def _options(query: bytes, defaults: Any) -> Any:
    """A copy of the defaults, with what a query string changes."""
    fields = msgspec.structs.asdict(defaults)
    try:
        return msgspec.convert(fields | _fields(query), type(defaults), strict=False)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{error}; the query string can set only {' and '.join(fields)}, as /docs describes",
            PLACE,
        ) from None


def _fields(form: bytes, charset: str = "utf-8") -> dict[str, str]:
    try:
        text = form.decode(charset)
        return dict(parse_qsl(text, encoding=charset, errors="strict", max_num_fields=_MAX_FIELDS))
    except (ValueError, LookupError) as error:
        raise InputError(f"the fields are not URL-encoded UTF-8 ({error})", PLACE) from None


def _content_type(request: Request) -> Message:
    headers = Message()
    headers["content-type"] = request.headers.get("content-type", JSON)
    return headers


def _negotiate(accept: str, offered: list[str]) -> str:
    """The first media type in an Accept header that is offered. Weights are not read."""
    for part in accept.lower().split(","):
        wanted = part.partition(";")[0].strip()
        for media_type in offered:
            if wanted in (media_type, "*/*", f"{media_type.partition('/')[0]}/*"):
                return media_type
    raise HTTPException(406, f"the reply can be {', '.join(offered)}; accept one of these")
