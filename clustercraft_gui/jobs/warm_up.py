"""Gets the kernels ready before they are needed."""

import multiprocessing

import numpy as np

from ..core.drawing.composing import load_composing_kernel
from ..core.drawing.viewport import load_viewport_kernels
from ..core.kmeans.histogram import load_look_up_kernel
from ..core.kmeans.lloyd import breathe, iterate_on_cells
from ..core.model.drawing import load_stroke_kernel
from ..core.model.recipe import Recipe
from ..core.model.settings import Settings
from ..core.runtime.jit import is_first_start, load
from ..files.images.reading import read_picture
from .api import segment
from .segment.result import derive
from .segment.source import Source


def _small_source() -> Source:
    return Source(read_picture(np.arange(192, dtype=np.uint8).reshape(8, 8, 3)))


def warm_up() -> None:
    """Loads all that a first result needs. The search and drawing come last: another process may be compiling them."""
    source = _small_source()
    derive(source, Recipe(centroids=((0.0, 0.0, 0.0),))).prepared()
    derive(source, Recipe())
    load_drawing_kernels()


def load_drawing_kernels() -> None:
    """Drawing happens on the window's thread, which must never wait for the compiler."""
    load_look_up_kernel()
    load_viewport_kernels()
    load_composing_kernel()


def _compile_later_kernels() -> None:
    load(iterate_on_cells)
    load(breathe)
    load_drawing_kernels()
    # Texture uses all the kernels that the other lenses do.
    derive(_small_source(), Recipe(Settings(by="texture"))).prepared()
    strokes = np.zeros((8, 8), np.uint8)
    strokes[0], strokes[-1] = 1, 2
    segment(_small_source().picture.pixels, strokes=strokes, by="texture").prepared()
    load_stroke_kernel()


def compile_ahead() -> None:
    """Numba compiles on one core, so on a first start a second process puts the later kernels into the cache."""
    if is_first_start():
        multiprocessing.get_context("spawn").Process(target=_compile_later_kernels, daemon=True).start()
