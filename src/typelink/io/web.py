"""Talking to a server that the user named: time-outs, retries and errors that say what failed."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, urlsplit

from typelink import __version__
from typelink.errors import InputError, ServiceError

if TYPE_CHECKING:
    import httpx
    import tenacity

T = TypeVar("T")

CONTACT = "TYPELINK_CONTACT"
"""The environment variable that tells a server's operator how to reach the user."""

_MAX_REDIRECTS = 5
_MAX_WAIT = 300.0
_MAX_REASON = 600


class StatusError(ServiceError):
    """The server's answer had a status other than success, and perhaps asked for a wait."""

    def __init__(self, message: str, status: int = 0, wait: float | None = None) -> None:
        super().__init__(message)
        self.status, self.wait = status, wait


class NetworkError(ServiceError):
    """A request did not get through, or its reply did not."""


class NoReplyError(NetworkError):
    """The server took the request, and then fell silent or hung up."""


def is_url(source: object) -> bool:
    """Whether a setting names a server rather than a file."""
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def display_url(url: str) -> str:
    """An address without the password or the query, which can hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def join_url(url: str, path: str) -> str:
    """An address with more path before its query."""
    parts = urlsplit(url)
    return parts._replace(path=parts.path.rstrip("/") + path).geturl() if path else url


def is_transient(error: BaseException) -> bool:
    """Whether the same request may succeed later."""
    if isinstance(error, StatusError):
        return (error.status == 429 or error.status >= 500) and (error.wait or 0) <= _MAX_WAIT
    return isinstance(error, NetworkError)


def reply_text(reply: "httpx.Response") -> str:
    """The start of what a reply says, on one line. Of a web page, that is its visible text."""
    text = reply.text
    if "html" in reply.headers.get("content-type", "") or text.lstrip().startswith("<"):
        from lxml import etree, html

        with suppress(etree.ParserError):  # an empty page
            page = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8"))
            etree.strip_elements(page, "script", "style", "nav", "svg", with_tail=False)
            text = " ".join(page.itertext())
    return "".join(filter(str.isprintable, " ".join(text.split())[:_MAX_REASON]))


class Client:
    """Requests to one address. Threads can share it, and it survives forks and pickling.

    A failed connection, a time-out, a reply cut short, 429 and 5xx are tried again `retries`
    times. The wait starts at `backoff` seconds and doubles, unless the server asks for longer.
    A redirect keeps the method and the body, and leads to another host only with `any_host`.
    """

    def __init__(
        self,
        url: str,
        *,
        timeout: float = 60.0,
        retries: int = 4,
        backoff: float = 1.0,
        user_agent: str | None = None,
        any_host: bool = False,
    ) -> None:
        try:
            valid = is_url(url) and urlsplit(url).hostname and urlsplit(url).port != 0
        except ValueError:
            valid = False
        if not valid or not url.isprintable():
            raise InputError(
                f"{url!r} is not a server's address; write it as http://HOST:PORT/PATH"
            )
        if not (0 < timeout < 1e6 and retries >= 0 and backoff >= 0):
            raise InputError(
                "a time-out must be above 0 and under a million seconds, and retries and back-off "
                "0 or more"
            )
        self.url, self.timeout, self.retries = url, timeout, retries
        self.backoff, self.user_agent = backoff, user_agent or _user_agent()
        self._any_host = any_host
        self._pools: dict[int, httpx.Client] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pools": {}}

    def request(
        self,
        method: str = "POST",
        path: str = "",
        *,
        retry_if: Callable[[BaseException], bool] = is_transient,
        **options: Any,
    ) -> "httpx.Response":
        """Return a successful reply, or raise a `ServiceError`.

        `path` is added to the address, and `options` (`data`, `params`, `content`, `headers`)
        go to httpx.
        """

        def read() -> "httpx.Response":
            with self.stream(method, path, **options) as reply:
                reply.read()
                return reply

        return self.retry(read, retry_if)

    def retry(
        self, attempt: Callable[[], T], retry_if: Callable[[BaseException], bool] = is_transient
    ) -> T:
        """Call `attempt` until it succeeds, or the retries run out."""
        import tenacity

        doubling = tenacity.wait_exponential(self.backoff, _MAX_WAIT)
        doubling_apart = doubling + tenacity.wait_random(0, self.backoff / 4)
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(retry_if),
            stop=tenacity.stop_after_attempt(self.retries + 1),
            wait=lambda state: max(doubling_apart(state), getattr(_error(state), "wait", 0) or 0),
            retry_error_callback=_give_up,
        )(attempt)

    @contextmanager
    def stream(self, method: str, path: str = "", **options: Any) -> Iterator["httpx.Response"]:
        """One try: a successful reply whose body is still to be read."""
        import httpx

        url = join_url(self.url, path)
        name = display_url(url)
        try:
            with closing(self._send(method, url, **options)) as reply:
                if not reply.is_success:
                    reply.read()
                    said = reply_text(reply)
                    raise StatusError(
                        f"{name} answered {reply.status_code} {reply.reason_phrase}"
                        + (f": {said}" if said else ""),
                        reply.status_code,
                        _asked_wait(reply.headers.get("retry-after", "")),
                    )
                yield reply
        except httpx.InvalidURL as error:
            raise InputError(f"{name} cannot be asked: {error}") from error
        except httpx.RequestError as error:
            taken = httpx.ReadTimeout | httpx.ReadError | httpx.RemoteProtocolError
            cause = (
                f"did not answer within {self.timeout:g} s"
                if isinstance(error, httpx.TimeoutException)
                else f"failed: {str(error) or 'the connection broke'}"
            )
            kind = NoReplyError if isinstance(error, taken) else NetworkError
            raise kind(f"{name} {cause}; check the address and the server") from error

    def close(self) -> None:
        """Drop open connections. A later request makes new ones."""
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def _send(self, method: str, url: str, params: Any = None, **options: Any) -> "httpx.Response":
        import httpx

        if (pool := self._pools.get(os.getpid())) is None:  # a fork must not share sockets
            fresh = httpx.Client(
                headers={"User-Agent": self.user_agent},
                timeout=httpx.Timeout(self.timeout, pool=None),
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            )
            pool = self._pools.setdefault(os.getpid(), fresh)
        target = httpx.URL(url).copy_merge_params(params) if params else httpx.URL(url)
        for _ in range(_MAX_REDIRECTS):
            reply = pool.send(pool.build_request(method, target, **options), stream=True)
            if not reply.has_redirect_location:
                break
            reply.read()
            moved = target.join(reply.headers["location"])
            change = f"{display_url(url)} redirects to {display_url(str(moved))}"
            abroad = moved.host != target.host
            if (abroad and not self._any_host) or moved.scheme not in (target.scheme, "https"):
                raise ServiceError(f"{change}; name that address if you trust it")
            if abroad:
                logging.getLogger(__name__).info("%s", change)
            target = moved
        return reply


def _user_agent() -> str:
    contact = " ".join(os.environ.get(CONTACT, "").split())
    about = quote(contact, safe=" !#$%&'*+,/:;<=>?@") or "entity typing and linking library"
    return f"typelink/{__version__} ({about}; Python)"


def _error(state: "tenacity.RetryCallState") -> Any:
    return state.outcome and state.outcome.exception()


def _give_up(state: "tenacity.RetryCallState") -> None:
    error = _error(state)
    if state.attempt_number > 1:
        error.args = (f"{error} ({state.attempt_number} tries)",)
    raise error


def _asked_wait(header: str) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    from email.utils import mktime_tz, parsedate_tz

    if header.isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return mktime_tz(date) - time.time() if date else None
