"""An ordered map over worker processes or threads, with a bounded number of items in flight."""

import gc
import multiprocessing
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.pool import AsyncResult, ThreadPool
from queue import SimpleQueue
from typing import Any, TypeVar

from typelink.errors import TypelinkError
from typelink.io.machine import cores

A = TypeVar("A")
B = TypeVar("B")

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_WORTH_STARTING = {"fork": 0.05, "spawn": 1.5}
"""The seconds of work that are done alone, since starting workers costs about as much."""


def ordered_map(
    function: Callable[[A], B],
    items: Iterator[A],
    workers: int | None,
    threads: bool,
    is_awaited: Callable[[A], bool] = lambda item: False,
    prepare: Callable[[], None] = lambda: None,
) -> Generator[B, None, None]:
    """Like `map`, with errors in their order too. Closing the generator stops the workers.

    With no number of workers given, one for each core starts once the job has proved long. An
    item that `is_awaited` has its result yielded before the next item is asked for. `prepare` is
    called before any worker starts.
    """
    count = workers or cores()
    patience = 0.0 if workers or threads else _WORTH_STARTING[START_METHOD]
    worked = None
    for item in items:
        if count > 1 and worked is not None and worked >= patience and not is_awaited(item):
            break
        started = time.perf_counter()
        yield function(item)
        worked = 0.0 if worked is None else worked + time.perf_counter() - started
    else:
        return

    prepare()
    with ExitStack() as stack:
        call = function if threads else stack.enter_context(_processes(function, count))
        pool = stack.enter_context(ThreadPool(count))  # daemon threads: Ctrl-C need not wait
        pending: deque[AsyncResult[B]] = deque()
        failure = None
        while True:
            pending.append(pool.apply_async(call, (item,)))
            while len(pending) > (0 if is_awaited(item) else 2 * count):
                yield pending.popleft().get()
            try:
                item = next(items)
            except StopIteration:
                break
            except Exception as error:  # the items before it come first
                failure = error
                break
        while pending:
            yield pending.popleft().get()
        if failure:
            raise failure


@contextmanager
def _processes(function: Callable[[A], B], count: int) -> Iterator[Callable[[A], B]]:
    """Yield a stand-in for `function` that runs it in whichever process is idle.

    Each worker has a pipe of its own, so either side sees the other die. The standard pools
    share a queue: they hang when a worker is killed as it writes, and outlive a killed parent.
    """
    context: Any = multiprocessing.get_context(START_METHOD)
    idle: SimpleQueue[Any] = SimpleQueue()
    pipes: list[Any] = []

    def call(item: A) -> B:
        pipe = idle.get()
        try:
            pipe.send(item)
            result: B | Exception = pipe.recv()
        except (EOFError, OSError):
            raise TypelinkError(
                "a worker process died, perhaps for lack of memory; try fewer --workers"
            ) from None
        finally:
            idle.put(pipe)
        if isinstance(result, Exception):
            raise result
        return result

    with ExitStack() as stack:
        gc.freeze()  # a collection in a worker would copy every page that it inherited
        stack.callback(gc.unfreeze)
        for _ in range(count):
            ours, theirs = context.Pipe()
            pipes.append(stack.enter_context(ours))
            inherited = pipes if START_METHOD == "fork" else []
            arguments = function, theirs, inherited, gc.get_threshold()
            process = context.Process(target=_serve, args=arguments)
            with theirs:
                process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
            idle.put(ours)
        yield call


def _serve(
    function: Callable[[Any], Any], pipe: Any, inherited: list[Any], thresholds: tuple[int, ...]
) -> None:
    gc.set_threshold(*thresholds)  # a spawned process would not inherit them
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    for end in inherited:
        end.close()
    with suppress(EOFError, OSError, MemoryError):  # the parent reports a worker that is gone
        while True:
            item = pipe.recv()
            try:
                result = function(item)
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                result = error
            pipe.send(result)
