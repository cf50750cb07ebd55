"""What a request must pass before any work is done on it, and how failures are answered."""

import base64
import hmac
import ipaddress
import logging
import traceback
from collections.abc import Awaitable, Callable
from functools import lru_cache
from urllib.parse import urlsplit

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from typelink.errors import ServiceError, TypelinkError
from typelink.integrations.service.settings import LARGE_BYTES, Settings

log = logging.getLogger(__name__)

JSON = "application/json"

Handler = Callable[[Request, bytes], Awaitable[Response]]

_HELD_REQUESTS = 8  # a worker holds at most as many bytes as this many of the largest requests
_LOCAL_DOMAINS = (".localhost", ".local", ".internal")


class Guard:
    """Checks a request's credentials and size, reads its body, and answers its failures.

    Args:
        local: Whether the service listens on loopback only.
    """

    def __init__(self, settings: Settings, local: bool) -> None:
        self._token = None if settings.token is None else settings.token.encode()
        self._local, self._limit = local, settings.max_request_bytes
        self._held = 0

    def endpoint(self, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        """A Starlette endpoint that calls the handler with the whole body."""

        async def guarded(request: Request) -> Response:
            size = 0
            try:
                self._admit(dict(request.scope["headers"]))
                parts, more = [], True
                while more:
                    message = await request.receive()
                    if message["type"] == "http.disconnect":
                        raise ClientDisconnect
                    parts.append(part := message["body"])
                    more = message["more_body"]
                    size += len(part)
                    self._held += len(part)
                    if size > LARGE_BYTES or size > self._limit:
                        self._check_size(size)
                body = b"".join(parts)
                parts.clear()
                return await handler(request, body)
            except Exception as error:
                return failure(request, error)
            finally:
                self._held -= size

        return guarded

    def _admit(self, headers: dict[bytes, bytes]) -> None:
        if self._token is not None:
            if not hmac.compare_digest(_token_in(headers.get(b"authorization", b"")), self._token):
                raise HTTPException(
                    401,
                    "the token is missing or wrong; send the header 'Authorization: Bearer TOKEN'",
                    {"WWW-Authenticate": 'Bearer, Basic realm="typelink"'},
                )
        elif self._local and not _is_private(headers.get(b"host", b"localhost")):
            raise HTTPException(
                403,
                "the Host header names a public domain, as it would if a web page had sent this "
                "request; use localhost, or start the service with a token",
            )
        if (size := int(headers.get(b"content-length", 0))) > self._limit:
            self._check_size(size)

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise HTTPException(
                413,
                f"the request is over the limit of {self._limit / (1 << 20):g} MiB; split it, or "
                "start the service with a higher --max-request-size",
            )
        if self._held > _HELD_REQUESTS * self._limit:
            raise busy()


def busy() -> HTTPException:
    """The refusal of a request that would be served at a quieter time."""
    return HTTPException(503, "too many requests are waiting; try again", {"Retry-After": "1"})


def failure(request: Request, error: Exception) -> Response:
    """The reply to a request that failed. Messages can quote the text, so none is logged."""
    path, headers = request.scope["path"], {"X-Content-Type-Options": "nosniff"}
    match error:
        case HTTPException():
            status, message = error.status_code, error.detail
            headers |= error.headers or {}
        case ClientDisconnect():
            status, message = 400, "the request was abandoned"
        case ServiceError():
            status, message = 502, str(error)
            log.error("%s: a tool's or knowledge base's server failed; the reply says how.", path)
        case TypelinkError():
            status, message = 400, str(error)
        case _:
            status, message = 500, f"the service failed ({type(error).__name__}); see its log"
            frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
            log.error("%s: %s, raised at\n%s", path, type(error).__name__, frames)
    data = message.encode(errors="backslashreplace")
    if path.startswith("/rest/"):  # as Spotlight answers
        return Response(data, status, headers, "text/plain")
    return Response(msgspec.json.encode({"error": data.decode()}), status, headers, JSON)


def _token_in(authorization: bytes) -> bytes:
    """A bearer token, or the password from a client that takes only an address."""
    scheme, _, value = authorization.partition(b" ")
    if scheme.lower() == b"basic":
        try:
            return base64.b64decode(value).partition(b":")[2]
        except ValueError:
            return b""
    return value.strip() if scheme.lower() == b"bearer" else b""


@lru_cache(64)
def _is_private(host: bytes) -> bool:
    """Whether no web site can own this name, and so reach loopback by rebinding it."""
    try:
        name = urlsplit(f"//{host.decode()}").hostname or ""
        return "." not in name or name.endswith(_LOCAL_DOMAINS) or bool(ipaddress.ip_address(name))
    except ValueError:
        return False
