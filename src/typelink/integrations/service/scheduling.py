"""Where a request's work runs: in a batch on the event loop, or on a thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from typelink.integrations.service.guards import busy, failure
from typelink.records import Entry, Record
from typelink.reviser import RecordReviser

_BATCH_MENTIONS = 1000

_Waiting = tuple[list[Entry], asyncio.Future[list[Record]]]


class Batcher:
    """Revises the requests that are waiting as one batch, so that they share the cost of a call.

    A batch starts when it is full, or when a turn of the event loop brings no further request.
    While it runs, the worker reads nothing, so later requests wait in their sockets.
    """

    def __init__(self, reviser: RecordReviser) -> None:
        self._reviser = reviser
        self._waiting: list[_Waiting] = []
        self._mentions = 0

    def revise(self, entries: list[Entry]) -> asyncio.Future[list[Record]]:
        """One request's revised records."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._gather, 0)
        future = loop.create_future()
        self._waiting.append((entries, future))
        self._mentions += sum(len(entry.mentions) + 1 for entry in entries)
        if self._mentions >= _BATCH_MENTIONS:
            self._flush()
        return future

    def _gather(self, seen: int) -> None:
        if len(self._waiting) > seen:
            asyncio.get_running_loop().call_soon(self._gather, len(self._waiting))
        else:
            self._flush()

    def _flush(self) -> None:
        waiting = [each for each in self._waiting if not each[1].cancelled()]
        self._waiting, self._mentions = [], 0
        if waiting:
            self._settle(waiting)

    def _settle(self, waiting: list[_Waiting]) -> None:
        try:
            records = iter(self._reviser.revise_entries([e for own, _ in waiting for e in own]))
        except Exception as error:
            if len(waiting) == 1:
                waiting[0][1].set_exception(error)
            else:  # only the request that is at fault may fail
                self._settle(waiting[: len(waiting) // 2])
                self._settle(waiting[len(waiting) // 2 :])
        else:
            for entries, future in waiting:
                future.set_result(list(islice(records, len(entries))))


class Threads:
    """Runs work that may take long, with a bound on the requests that wait for it."""

    def __init__(self, count: int, max_waiting: int) -> None:
        self._pool = ThreadPoolExecutor(count)
        self._room = max_waiting

    async def answer(self, request: Request, work: Callable[[], Response]) -> Response:
        """The reply that `work` makes. It never starts if the client leaves first."""
        if not self._room:
            raise busy()
        self._room -= 1
        left = asyncio.ensure_future(request.receive())  # the body is read, so only this can come
        try:
            job = self._pool.submit(_attempt, request, work)
            done = asyncio.wrap_future(job)
            events: list[asyncio.Future[Any]] = [done, left]
            await asyncio.wait(events, return_when=asyncio.FIRST_COMPLETED)
            if job.cancel():
                raise ClientDisconnect
            return await done
        finally:
            left.cancel()
            self._room += 1


def _attempt(request: Request, work: Callable[[], Response]) -> Response:
    try:
        return work()
    except Exception as error:  # in a future, its traceback would keep the request in memory
        return failure(request, error)
