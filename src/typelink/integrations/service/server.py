"""The listening socket, and the worker processes that answer on it."""

import gc
import ipaddress
import logging
import multiprocessing
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import wait
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from typelink.errors import InputError
from typelink.integrations.service.app import make_app
from typelink.integrations.service.pipeline import Pipeline
from typelink.integrations.service.protocol import Connection
from typelink.integrations.service.settings import Settings
from typelink.io.machine import cores
from typelink.jobs.workers import START_METHOD

log = logging.getLogger(__name__)

_BACKLOG = 2048
_IDLE_SECONDS = 120  # longer than clients and proxies keep a connection, so that they close first
_OPEN_FILES = 10_000
_RESTART_SECONDS = 0.5
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def serve(
    revision: dict[str, Any], tools: dict[str, Any], settings: Settings, workers: int | None
) -> None:
    """Answer requests until SIGTERM or Ctrl-C, and then finish those that are open.

    Args:
        revision, tools: For `Pipeline`.
        workers: By default one for each core, where they can share the loaded tools.
    """
    with bind(settings) as listener:
        local = ipaddress.ip_address(listener.getsockname()[0]).is_loopback
        if not local and settings.token is None:
            log.warning("Anyone who can reach this machine may use the service; see --token-file.")
        log.info("Loading and compiling…")
        pipeline = Pipeline(revision, tools)
        workers = workers or (cores() if pipeline.survives_fork else 1)
        start_method = START_METHOD if pipeline.survives_fork else "spawn"
        run(partial(make_app, pipeline, settings, local), listener, settings, workers, start_method)


def bind(settings: Settings) -> socket.socket:
    """Claim the port. Connections are refused until `run` listens on it."""
    try:
        choices = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(choices, key=lambda each: each[0])  # IPv4 first
        listener = socket.socket(family, kind, protocol)
        if sys.platform != "win32":  # where the option would let two servers share a port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"cannot listen on {settings.host}, port {settings.port} ({error}); "
            "choose another --host or --port"
        ) from None
    return listener


def run(
    factory: Callable[[], ASGIApp],
    listener: socket.socket,
    settings: Settings,
    workers: int,
    start_method: str = START_METHOD,
) -> None:
    """Serve an application, which each worker makes for itself. A lone worker is this process."""
    _allow_open_files()
    listener.listen(_BACKLOG)
    host, port = listener.getsockname()[:2]
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    work = partial(_work, factory, listener, settings.client_timeout)
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    gc.freeze()  # a collection in a worker would copy every page that it inherited
    with suppress(KeyboardInterrupt):
        log.info("Ready at %s, with %s worker%s.", address, workers, "s" * (workers > 1))
        if workers == 1:
            work()
        else:
            _supervise(work, listener, workers, multiprocessing.get_context(start_method))


def _allow_open_files() -> None:
    """Each connection is an open file, and systems start with room for 256 or 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < _OPEN_FILES:
            wanted = min(hard, _OPEN_FILES) if hard > 0 else _OPEN_FILES
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _supervise(work: Callable[[], None], listener: socket.socket, count: int, context: Any) -> None:
    """Keep `count` workers running until a signal comes.

    uvicorn's own supervisor cannot fork, so each worker would load everything again, and its
    workers keep the port when it is killed.
    """
    running: dict[Any, Any] = {}
    signals, notify = socket.socketpair()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: notify.send(b"."))
    while True:
        while len(running) < count:
            worker = context.Process(target=_work_for_parent, args=(work,))
            worker.start()
            running[worker.sentinel] = worker
        ended = wait([signals, *running])
        time.sleep(0 if signals in ended else _RESTART_SECONDS)
        if wait([signals], 0):
            break
        for worker in map(running.pop, ended):
            worker.join()
            log.error("A worker ended with status %s; starting another.", worker.exitcode)

    listener.close()
    signals.recv(16)
    for worker in running.values():
        worker.terminate()
    while running and signals not in (ended := wait([signals, *running])):
        for worker in map(running.pop, ended):
            worker.join()
    for worker in running.values():  # a second signal has said not to wait
        worker.kill()


def _work_for_parent(work: Callable[[], None]) -> None:
    def follow(parent: Any) -> None:
        parent.join()
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=follow, args=(multiprocessing.parent_process(),), daemon=True).start()
    work()


def _work(factory: Callable[[], ASGIApp], listener: socket.socket, timeout: float) -> None:
    connection: Any = partial(Connection, timeout=timeout)
    config = uvicorn.Config(
        factory,
        factory=True,
        http=connection,
        ws="none",
        lifespan="off",
        workers=1,
        backlog=_BACKLOG,
        timeout_keep_alive=_IDLE_SECONDS,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
    server = uvicorn.Server(config)
    for number in _STOP_SIGNALS:  # uvicorn raises the signal again when it has finished
        signal.signal(number, server.handle_exit)
    logging.disable(logging.WARNING)  # tools quote the text in their warnings
    warnings.simplefilter("ignore")
    gc.set_threshold(20_000)  # more objects than a batch holds
    sys.setswitchinterval(0.001)  # how long a large request's thread can keep the others waiting
    try:
        server.run([listener])
    finally:
        logging.disable(logging.NOTSET)
