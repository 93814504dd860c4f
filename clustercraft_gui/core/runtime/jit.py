"""Compiles kernels with Numba on first use, and keeps them in the user's cache folder.

Numba itself is imported only then, so that the window can appear first.
A kernel may use functions and constants of its own file only: Numba's cache does not notice changes elsewhere.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, cast, get_type_hints

import numpy as np
from platformdirs import user_cache_path

CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("ClusterCraft", False) / "kernels")
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_compiling = threading.Lock()

# Casts for use in kernels. Numba checks every signed index for wrap-around, which keeps loops from vectorising.
unsigned = cast(Callable[[Any], int], np.uint64)
signed = cast(Callable[[Any], int], np.int64)
word = cast(Callable[[Any], int], np.uint32)


class _Compiled:
    """Stands for a function until Python or a kernel first uses it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._compiled: Any = None

    def load(self) -> Any:
        with _compiling:
            if self._compiled is None:
                self._compiled = _compile_kernel(self.function)
            return self._compiled

    def __call__(self, *arguments: Any) -> Any:
        return (self._compiled or self.load())(*arguments)

    @cached_property
    def _inner(self) -> Any:
        import numba

        return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(self.function)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when a kernel calls the function. Without the wrapper for Python, it compiles faster."""
        return self._inner._numba_type_


def _argument_type(hint: Any) -> Any:
    import numba

    if hint is int:
        return numba.int64
    if hint is float:
        return numba.float64
    dtype, dimensions, written = hint.__metadata__
    return numba.types.Array(getattr(numba, dtype), dimensions, "C", readonly=not written)


def _compile_kernel(function: Callable[..., Any]) -> Any:
    import numba

    hints = get_type_hints(function, include_extras=True)
    signature = tuple(_argument_type(hint) for name, hint in hints.items() if name != "return")
    # The folder is a global setting, and a program that imports us may have its own.
    other_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE)
    try:
        return numba.njit([signature], cache=True, **_OPTIONS)(function)
    except Exception:
        # A damaged or unwritable cache can raise anything. Drop the entry; the next start renews it.
        with suppress(OSError):
            for entry in CACHE.glob(f"*/*.{function.__name__}-*"):
                entry.unlink()
        return numba.njit([signature], **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = other_cache


def kernel[F: Callable[..., Any]](function: F) -> F:
    """A compiled function, for Python or for other kernels. For Python, its annotations are its one signature."""
    return cast(F, _Compiled(function))


def load(function: Callable[..., Any]) -> None:
    """Compiles a kernel without calling it."""
    cast(_Compiled, function).load()


def is_first_start() -> bool:
    """Whether the kernels have yet to be compiled on this computer."""
    return not any(CACHE.glob("*/*.nbi"))
