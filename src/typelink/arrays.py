"""The array types, and the ways in which typelink compiles a function with Numba.

Numba checks its cache against one source file, so a compiled function calls only compiled
functions of its own module.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

F = TypeVar("F", bound=Callable[..., Any])

_QUICK_CACHE_RELEASE = (0, 68)


def jit(function: F) -> F:
    """Compile on first call, and keep the machine code wherever a cache can be written."""
    return _compile(function)


def jit_inner(function: F) -> F:
    """For a function that allocates nothing and returns no array. It skips reference counts,
    which would otherwise cost more than the work, and may fuse a product with a sum."""
    return _compile(function, _nrt=False, fastmath={"contract"})


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return cast(F, numba.njit(**options)(function))
    if numba.version_info.short == _QUICK_CACHE_RELEASE and not numba.config.DISABLE_JIT:
        dispatcher._cache.__class__ = _QuickCache
    return cast(F, dispatcher)


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing the whole compiler, which is half of a small
    run's time. This reaches into Numba, so it serves only the release that it is tested with."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _Notice(event.Listener):  # type: ignore[misc]
    """Says, once, why a first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("typelink"):
            self.said = True
            logging.getLogger(__name__).info("Compiling for this machine; later runs skip this.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Notice())
