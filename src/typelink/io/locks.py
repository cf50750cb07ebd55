"""A lock that is safe in a process that forks.

A child inherits locks as they are, but not the threads that would release them. So a fork waits
until other threads have left their locks, and the child finds the guarded data whole.
"""

import os
import threading
import time

_entrance = threading.Lock()
_inside: dict[int, int] = {}
"""How many locks each thread holds or waits for."""


class Lock:
    """For `with` blocks, in place of `threading.Lock`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        thread = threading.get_ident()
        if thread in _inside:  # a waiting fork needs this thread to go on
            _inside[thread] += 1
        else:
            with _entrance:
                _inside[thread] = 1
        try:
            self._lock.acquire()
        except BaseException:
            _leave(thread)
            raise

    def __exit__(self, *_: object) -> None:
        self._lock.release()
        _leave(threading.get_ident())


def _leave(thread: int) -> None:
    if depth := _inside[thread] - 1:
        _inside[thread] = depth
    else:
        _inside.pop(thread)


def _before_fork() -> None:
    if threading.get_ident() not in _inside:  # or the others may be waiting for this thread
        _entrance.acquire()
        while _inside:
            time.sleep(0.001)


def _in_parent() -> None:
    if threading.get_ident() not in _inside:
        _entrance.release()


def _in_child() -> None:
    global _entrance
    _entrance = threading.Lock()
    for thread in _inside.keys() - {threading.get_ident()}:
        del _inside[thread]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
