"""Spreads work that releases the GIL over the cores."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import count, pairwise
from typing import Any

from .progress import checkpoint

THREADS = int(os.environ.get("CLUSTERCRAFT_THREADS") or min(os.cpu_count() or 1, 16))
_pool = ThreadPoolExecutor(THREADS, thread_name_prefix="clustercraft")
_sharing = ContextVar("sharing", default=False)
_blas_lock, _blas_limit = threading.Lock(), ExitStack()
_blas_users: list[None] = []


def free_threads() -> int:
    """One, inside work that already keeps every core busy."""
    return 1 if _sharing.get() else THREADS


def in_parallel[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`function` of each item, in order.

    The caller works too and never waits for a helper that has not started, so calls may
    nest, and the window's thread is not held up by a pool that a batch keeps busy.
    """
    if len(items) == 1:
        checkpoint()
        return [function(items[0])]
    results: dict[int, R] = {}
    tickets = count()
    failed = False

    def work() -> None:
        nonlocal failed
        _sharing.set(_sharing.get() or len(items) >= THREADS)
        try:
            while not failed and (index := next(tickets)) < len(items):
                checkpoint()
                results[index] = function(items[index])
        except BaseException:
            failed = True
            raise

    helpers = [_pool.submit(copy_context().run, work) for _ in range(min(free_threads(), len(items)) - 1)]
    try:
        copy_context().run(work)
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        if started:
            wait(started)
    for helper in started:
        helper.result()
    return [results[index] for index in range(len(items))]


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def without_blas_threads() -> Iterator[None]:
    """For many small matrix products. BLAS's own threads would spin between them, on the cores that ours need.

    The setting is the whole process's, so the last thread to leave puts it back.
    """
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _blas_users.append(None)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users.pop()
            if not _blas_users:
                _blas_limit.close()


def spans(length: int, size: int) -> list[slice]:
    """Cuts `range(length)` into equal slices of at most `size`."""
    parts = max(1, -(-length // max(1, size)))
    return [slice(*ends) for ends in pairwise(length * part // parts for part in range(parts + 1))]


def strips(shape: Sequence[int], pixels: int = 1 << 18) -> list[slice]:
    """Cuts an image's rows into strips of about `pixels` each."""
    return spans(shape[0], pixels // max(1, shape[1]))


def spread[T](items: Sequence[T], most: int) -> Sequence[T]:
    """At most this many of the items, evenly spaced, starting with the first."""
    return items[:: max(1, math.ceil(len(items) / most))]
