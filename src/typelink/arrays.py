"""The array types, and the loops over them that Numba compiles.

Compiling takes seconds, and even loading compiled code takes longer than a small job does. So a
process runs its first few mentions through the same functions in the interpreter. Both ways agree
far beyond the digits that are written out, as long as the functions keep to 64-bit numbers.
"""

import logging
import os
import shutil
import struct
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T", bound=np.generic)

NONE = -1
"""In place of an index: none. For a link, that is NIL."""

WORTH_LOADING, WORTH_COMPILING = 400, 4000
"""The mentions and candidates that the interpreter gets through before compiled code pays, where
that code is in the cache and where it is not."""

COMPILED_PACKAGES = ("batch", "labels", "methods", "model", "names")
"""Those that hold compiled code, or constants that it reads."""

log = logging.getLogger(__name__)
_interpreting = ContextVar("interpreting", default=False)
_work = 0


def to_array(numbers: Iterable[float], count: int, kind: type[T]) -> NDArray[T]:
    """As `np.fromiter`, in a quarter less time."""
    code = "d" if kind is np.float64 else "n"  # "q" is slow for large numbers
    return np.frombuffer(bytearray(struct.pack(f"{count}{code}", *numbers)), kind)


def jit(function: F) -> F:
    """Compile on first use, and keep the machine code wherever a cache can be written."""
    return cast(F, _Compiled(function))


def jit_inner(function: F) -> F:
    """For a function that allocates nothing and returns no array. It skips reference counts,
    which would otherwise cost more than the work, and may fuse a product with a sum."""
    return cast(F, _Compiled(function, _nrt=False, fastmath={"contract"}))


def jit_sums(function: F) -> F:
    """As `jit_inner`, and it may add in any order, and so several numbers at a time."""
    return cast(F, _Compiled(function, _nrt=False, fastmath={"contract", "reassoc", "nsz"}))


@contextmanager
def workload(size: Callable[[], int]) -> Iterator[None]:
    """Interpret the functions called within, if this and all earlier workloads are small."""
    global _work
    _work += size() if _work <= WORTH_COMPILING else 0
    small = _work <= WORTH_LOADING or (_work <= WORTH_COMPILING and not _has_cache())
    token = _interpreting.set(small)
    try:
        yield
    finally:
        _interpreting.reset(token)


def stop_interpreting() -> None:
    """Use compiled code from now on, however small the work."""
    global _work
    _work += WORTH_COMPILING + 1


class _Compiled:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.function, self._loaded = function, False
        self._options = options | {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def __call__(self, *arguments: Any) -> Any:
        if _interpreting.get():
            return self.function(*arguments)
        if not self._loaded:
            self._load(arguments)
        return self._entry(*arguments)

    @cached_property
    def _numba_type_(self) -> Any:
        """How Numba sees this function when another calls it."""
        import numba

        inner = numba.njit(no_cpython_wrapper=True, forceinline=True, **self._options)
        self._inner = inner(self.function)  # Numba's type holds it only weakly
        return numba.typeof(self._inner)

    @cached_property
    def _entry(self) -> Any:
        import numba

        folder = cache_folder()
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            return numba.njit(cache=bool(folder), **self._options)(self.function)
        finally:
            numba.config.CACHE_DIR = usual

    def _load(self, arguments: tuple[Any, ...]) -> None:
        import numba

        stop_interpreting()
        files = f"*.{self.function.__name__}-*"
        if not _cached(files):
            _say_compiling()
        signature = tuple(map(numba.typeof, arguments))
        try:
            self._entry.compile(signature)
        except numba.core.errors.NumbaError:
            raise
        except Exception:  # a damaged cache file fails in many ways
            for file in _cached(files):
                file.unlink(missing_ok=True)
            self._entry.compile(signature)
        self._loaded = True


@cache
def cache_folder() -> Path | None:
    """Where compiled code is kept. Numba notices a change only in a function's own file, so the
    folder is named for the contents of all the packages that compiled code can read from."""
    import platformdirs
    import xxhash

    package, digest = Path(__file__).parent, xxhash.xxh3_64()
    files = [file for name in COMPILED_PACKAGES for file in (package / name).rglob("*.py")]
    for file in [Path(__file__), *sorted(files)]:
        digest.update(file.read_bytes())
    name, own = f"typelink-{digest.hexdigest()}", package / "__pycache__"
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    for parent in [
        *([Path(chosen)] if chosen else []),
        own,
        platformdirs.user_cache_path("typelink"),
    ]:
        with suppress(OSError):
            (parent / name).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=parent / name).close()
            for stale in own.glob("typelink-*") if parent == own else ():
                if stale.name != name:
                    shutil.rmtree(stale, ignore_errors=True)
            return parent / name
    return None


def _cached(pattern: str) -> list[Path]:
    folder = cache_folder()
    return list(folder.glob(f"*/{pattern}")) if folder else []


@cache
def _has_cache() -> bool:
    return bool(_cached("*.nbi"))


@cache
def _say_compiling() -> None:
    log.info("Compiling for this machine; later runs skip this.")
