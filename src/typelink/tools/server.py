"""What the clients of tool servers share: a bound on open requests, and loud failures."""

import re
import threading
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

import msgspec

from typelink.errors import InputError, ServiceError
from typelink.io.web import Client, display_url, reply_text

A = TypeVar("A")
B = TypeVar("B")

PROBE = "Berlin is a city."

_UNSENDABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class ReplyError(ServiceError):
    """The server answered, but not as its tool does."""


class Server:
    """A tool behind an address. Threads can share it.

    Args:
        requests: The most that are open at once, over all threads.
        timeout: Seconds to wait for a reply.
        retries: Further tries after a failed connection, a time-out, 429 or 5xx.
        max_characters: A longer text is sent in pieces.
    """

    def __init__(
        self,
        url: str,
        *,
        requests: int = 4,
        timeout: float = 60.0,
        retries: int = 4,
        max_characters: int = 20_000,
    ) -> None:
        if requests < 1 or max_characters < 1:
            raise InputError("requests and max_characters must be 1 or more")
        self.client = Client(url, timeout=timeout, retries=retries)
        self.requests, self.max_characters = requests, max_characters
        self._open = threading.BoundedSemaphore(requests)

    def probe(self) -> None:
        """Raise a `ServiceError` unless the server handles a plain sentence."""
        raise NotImplementedError

    def map(self, ask: Callable[[A], B], items: Sequence[A]) -> list[B]:
        """Like `map`, with as many calls at once as the server may have requests."""
        if len(items) < 2 or self.requests == 1:
            return [ask(item) for item in items]
        with ThreadPool(min(self.requests, len(items))) as pool:  # daemons: Ctrl-C need not wait
            return list(pool.imap(ask, items))

    def _request(self, parse: Callable[[Any], A], method: str = "POST", **request: Any) -> A:
        """What `parse` makes of the JSON reply to one request."""
        with self._open:
            reply = self.client.request(method, **request)
        try:
            return parse(msgspec.json.decode(reply.content))
        except (InputError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ReplyError(
                f"{display_url(self.client.url)} gave a reply that cannot be used ({error}), "
                f"starting {reply_text(reply)!r:.200}; check the address"
            ) from None


def sendable(text: str) -> str:
    """The text with a space for each character that XML or UTF-8 cannot carry."""
    return _UNSENDABLE.sub(" ", text)
