"""uvicorn's HTTP connection, with the limits on clients that it leaves to a proxy."""

import asyncio
import re
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 1 << 16

_HTTP2_OFFER = re.compile(rb"\r\nupgrade: *h2c(?=\r\n)", re.IGNORECASE)


class Connection(HttpToolsProtocol):
    """Drops a client that takes over `timeout` seconds to send a request or to read a reply."""

    def __init__(self, *arguments: Any, timeout: float, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._timeout = timeout
        self._head_bytes: int | None = 0  # None while the body arrives
        self._complete = False
        self._request_deadline: asyncio.TimerHandle | None = None
        self._reply_deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()

    def connection_lost(self, exc: Exception | None) -> None:
        for deadline in (self._request_deadline, self._reply_deadline):
            if deadline:
                deadline.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            data = _without_http2_offer(bytes(data))
        self._complete = False
        super().data_received(data)
        if (self._head_bytes or 0) > MAX_HEAD_BYTES:
            self._refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE)
        elif not self._complete:
            self._await_request()

    def on_message_begin(self) -> None:
        self._complete = False
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes, self._complete = 0, True
        if self._request_deadline:
            self._request_deadline.cancel()
            self._request_deadline = None
        if self.cycle.response_complete:  # refused early, so uvicorn's idle timer is not running
            self._await_request()
        super().on_message_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._reply_deadline = self.loop.call_later(self._timeout, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._reply_deadline:
            self._reply_deadline.cancel()

    def _await_request(self) -> None:
        self._request_deadline = self._request_deadline or self.loop.call_later(
            self._timeout, self._refuse, HTTPStatus.REQUEST_TIMEOUT
        )

    def _refuse(self, status: HTTPStatus) -> None:
        unanswered = self._head_bytes or (self.cycle and not self.cycle.response_started)
        if unanswered and not self.transport.is_closing():
            head = f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-length: 0\r\n"
            self.transport.write(f"{head}connection: close\r\n\r\n".encode())
        self.transport.close()


def _without_http2_offer(data: bytes) -> bytes:
    """Java's HttpClient offers an upgrade by default, and httptools then skips the body."""
    end = data.find(b"\r\n\r\n")
    offer = _HTTP2_OFFER.search(data, 0, len(data) if end < 0 else end + 2)
    return data[: offer.start()] + data[offer.end() :] if offer else data
