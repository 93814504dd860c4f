"""Gets the kernels ready before they are needed."""

import multiprocessing

import numpy as np

from ..core import drawing, search
from ..core.jit import is_first_start
from ..core.recipe import Recipe
from ..files.images.picture import read_picture
from .result import derive
from .source import Source


def warm_up() -> None:
    """Loads all that a first result needs."""
    derive(Source(read_picture(np.arange(192, dtype=np.uint8).reshape(8, 8, 3))), Recipe()).prepared().labels.sum()
    drawing.warm_up()


def _compile_later_kernels() -> None:
    search.warm_up()
    drawing.warm_up()


def compile_ahead() -> None:
    """Numba compiles on one core, so on a first start a second process fills the cache from the far end."""
    if is_first_start():
        multiprocessing.get_context("spawn").Process(target=_compile_later_kernels, daemon=True).start()
