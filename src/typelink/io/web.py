"""Talking to a server that the user named: time-outs, retries and errors that say what failed."""

import os
import random
import time
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from typelink import __version__
from typelink.errors import InputError, ServiceError

if TYPE_CHECKING:
    import httpx

USER_AGENT = f"typelink/{__version__} (entity typing and linking library; Python)"

_MAX_REDIRECTS = 5
_MAX_WAIT = 300.0


class StatusError(ServiceError):
    """The server's last answer had a status other than success."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


def is_url(source: object) -> bool:
    """Whether a setting names a server rather than a file."""
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def display_url(url: str) -> str:
    """An address without the password or the query, which can hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


class Client:
    """Requests to one address. Threads can share it, and it survives forks and pickling.

    A failed connection, a time-out, a reply cut short, 429 and 5xx are tried again `retries`
    times. The wait starts at `backoff` seconds and doubles, unless the server asks for longer.
    """

    def __init__(
        self,
        url: str,
        *,
        timeout: float = 60.0,
        retries: int = 4,
        backoff: float = 1.0,
        user_agent: str = USER_AGENT,
    ) -> None:
        try:
            valid = is_url(url) and urlsplit(url).hostname and urlsplit(url).port != 0
        except ValueError:
            valid = False
        if not valid or not url.isprintable():
            raise InputError(
                f"{url!r} is not a server's address; write it as http://HOST:PORT/PATH"
            )
        if not (timeout > 0 and retries >= 0 and backoff >= 0):
            raise InputError("a time-out must be above 0, and retries and back-off 0 or more")
        self.url, self.timeout, self.retries = url, timeout, retries
        self.backoff, self.user_agent = backoff, user_agent
        self._pools: dict[int, httpx.Client] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pools": {}}

    def request(self, method: str = "POST", path: str = "", **options: Any) -> "httpx.Response":
        """Return a successful reply, or raise a `ServiceError`.

        `path` is added to the address, and `options` (`data`, `params`, `content`, `headers`)
        go to httpx.
        """
        import httpx

        parts = urlsplit(self.url)
        url = parts._replace(path=parts.path.rstrip("/") + path).geturl() if path else self.url
        for attempt in range(self.retries + 1):
            wait = min(self.backoff * 2**attempt * random.uniform(1, 1.25), _MAX_WAIT)
            tries = f" ({attempt + 1} tries)" if attempt else ""
            try:
                reply = self._send(method, url, options)
            except httpx.InvalidURL as error:
                raise InputError(f"{display_url(url)} cannot be asked: {error}") from error
            except httpx.RequestError as error:
                cause = (
                    f"did not answer within {self.timeout:g} s"
                    if isinstance(error, httpx.TimeoutException)
                    else f"failed: {str(error) or type(error).__name__}"
                )
                failure = ServiceError(
                    f"{display_url(url)} {cause}{tries}; check the address and the server"
                )
            else:
                if reply.is_success:
                    return reply
                status = reply.status_code
                said = " ".join("".join(filter(_shown, reply.text[:300])).split())
                failure = StatusError(
                    f"{display_url(url)} answered {status} {reply.reason_phrase}{tries}"
                    + (f": {said}" if said else ""),
                    status,
                )
                wait = max(wait, _asked_wait(reply.headers.get("retry-after", "")))
                if (status != 429 and status < 500) or wait > _MAX_WAIT:
                    break
            if attempt < self.retries:
                time.sleep(wait)
        raise failure

    def close(self) -> None:
        """Drop open connections. A later request makes new ones."""
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def _send(self, method: str, url: str, options: dict[str, Any]) -> "httpx.Response":
        """Redirects keep the method and the body, and never lead to another host."""
        import httpx

        if (pool := self._pools.get(os.getpid())) is None:  # a fork must not share sockets
            fresh = httpx.Client(
                headers={"User-Agent": self.user_agent},
                timeout=httpx.Timeout(self.timeout, pool=None),
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            )
            pool = self._pools.setdefault(os.getpid(), fresh)
        target = (
            httpx.URL(url).copy_merge_params(options["params"])
            if options.get("params")
            else httpx.URL(url)
        )
        options = {name: value for name, value in options.items() if name != "params"}
        for _ in range(_MAX_REDIRECTS):
            reply = pool.request(method, target, **options)
            if not reply.has_redirect_location:
                break
            moved = target.join(reply.headers["location"])
            if moved.host != target.host or moved.scheme not in (target.scheme, "https"):
                raise ServiceError(
                    f"{display_url(url)} redirects to {display_url(str(moved))}; "
                    "name that address if you trust it"
                )
            target = moved
        return reply


def _shown(character: str) -> bool:
    return character.isprintable() or character.isspace()


def _asked_wait(header: str) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    from email.utils import mktime_tz, parsedate_tz

    if header.isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return mktime_tz(date) - time.time() if date else 0.0
