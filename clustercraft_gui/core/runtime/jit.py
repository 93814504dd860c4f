"""Compiles kernels with Numba on first use, and keeps them in the user's cache folder.

Numba itself is imported only then, so that the window can appear first.
A kernel may call helpers of its own file only: Numba's cache does not notice changes elsewhere.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast, get_type_hints

from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("ClusterCraft", False) / "kernels")
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_compiling = threading.Lock()


class _Deferred:
    """Stands in a module for something of Numba's, until one of its kernels is compiled."""

    def __init__(self, make: Callable[[Any], Any]) -> None:
        self.make = make


def _argument_type(numba: Any, hint: Any) -> Any:
    if hint in (int, float):
        return numba.int64 if hint is int else numba.float64
    dtype, dimensions, written = hint.__metadata__
    return numba.types.Array(getattr(numba, dtype), dimensions, "C", readonly=not written)


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    import numba

    names = function.__globals__
    names.update({name: value.make(numba) for name, value in names.items() if isinstance(value, _Deferred)})
    hints = get_type_hints(function, include_extras=True)
    signature = [tuple(_argument_type(numba, hint) for name, hint in hints.items() if name != "return")]
    host_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE)
    try:
        compiled = numba.njit(signature, cache=True, **_OPTIONS)(function)
    except Exception:
        # A damaged or unwritable cache can raise anything. Drop the entry; the next start renews it.
        with suppress(OSError):
            for entry in CACHE.glob(f"*/*.{function.__name__}-*"):
                entry.unlink()
        compiled = numba.njit(signature, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = host_cache
    return cast(Callable[..., Any], compiled)


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function = function
        self.compiled: Callable[..., Any] | None = None

    def load(self) -> Callable[..., Any]:
        with _compiling:
            if self.compiled is None:
                self.compiled = _compile(self._function)
            return self.compiled

    def __call__(self, *arguments: Any) -> Any:
        return (self.compiled or self.load())(*arguments)


def kernel(function: F) -> F:
    """A compiled function that Python calls. Its annotations are its signature."""
    return cast(F, Kernel(function))


def helper(function: F) -> F:
    """A compiled function that kernels of the same file call."""
    return cast(F, _Deferred(lambda numba: numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)))


def load(function: Callable[..., Any]) -> None:
    """Compiles a kernel without calling it."""
    cast(Kernel, function).load()


def is_first_start() -> bool:
    """Whether the kernels have yet to be compiled on this computer."""
    return not any(CACHE.glob("*/*.nbi"))


# Numba checks every signed index for wrap-around, which keeps loops from vectorising.
unsigned = cast(Callable[[Any], int], _Deferred(lambda numba: numba.uint64))
signed = cast(Callable[[Any], int], _Deferred(lambda numba: numba.int64))
word = cast(Callable[[Any], int], _Deferred(lambda numba: numba.uint32))
