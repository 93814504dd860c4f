"""Array types. Each carries its dtype and dimensions, from which a kernel gets its one signature."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from .parallel import in_parallel, strips

# (dtype, dimensions, written by the kernel)
Bytes = Annotated[NDArray[np.uint8], "uint8", 1, False]
BytesOut = Annotated[NDArray[np.uint8], "uint8", 1, True]
Raster = Annotated[NDArray[np.uint8], "uint8", 2, False]
RasterOut = Annotated[NDArray[np.uint8], "uint8", 2, True]
Pixels = Annotated[NDArray[np.uint8], "uint8", 3, False]
PixelsOut = Annotated[NDArray[np.uint8], "uint8", 3, True]
Flags = Annotated[NDArray[np.bool_], "boolean", 2, False]  # a yes or no for each pixel
Keys = Annotated[NDArray[np.uint32], "uint32", 1, False]
KeysOut = Annotated[NDArray[np.uint32], "uint32", 1, True]
Indices = Annotated[NDArray[np.uint32], "uint32", 2, False]
IndicesOut = Annotated[NDArray[np.uint32], "uint32", 2, True]
Ids = Annotated[NDArray[np.int32], "int32", 2, False]  # a number for each piece of an image, and 0 for the rest
Counts = Annotated[NDArray[np.int64], "int64", 1, False]
CountsOut = Annotated[NDArray[np.int64], "int64", 1, True]
CountMatrix = Annotated[NDArray[np.int64], "int64", 2, False]
CountMatrixOut = Annotated[NDArray[np.int64], "int64", 2, True]
Floats = Annotated[NDArray[np.float32], "float32", 1, False]
FloatsOut = Annotated[NDArray[np.float32], "float32", 1, True]
Points = Annotated[NDArray[np.float32], "float32", 2, False]
PointsOut = Annotated[NDArray[np.float32], "float32", 2, True]
Planes = Annotated[NDArray[np.float32], "float32", 3, False]  # (planes, height, width)
PlanesOut = Annotated[NDArray[np.float32], "float32", 3, True]
Vector = Annotated[NDArray[np.float64], "float64", 1, False]
VectorOut = Annotated[NDArray[np.float64], "float64", 1, True]
Matrix = Annotated[NDArray[np.float64], "float64", 2, False]
MatrixOut = Annotated[NDArray[np.float64], "float64", 2, True]

# Kernels take an empty array where a raster or flags are absent.
NO_RASTER: Raster = np.zeros((0, 0), np.uint8)
NO_FLAGS: Flags = np.zeros((0, 0), np.bool_)


def flag_rows(flags: Flags | None, rows: slice = slice(None)) -> Flags:
    return NO_FLAGS if flags is None else flags[rows]


def read_only[Array: NDArray[Any]](array: Array) -> Array:
    """For an array that is kept and handed out: writing to it would corrupt later results."""
    array.flags.writeable = False
    return array


def copied(image: NDArray[Any]) -> NDArray[Any]:
    """A contiguous copy, made on all cores."""
    copy = np.empty(image.shape, image.dtype.newbyteorder("="))
    in_parallel(lambda rows: np.copyto(copy[rows], image[rows]), strips(image.shape, 1 << 21))
    return copy


def in_both(first: Flags | None, second: Flags | None) -> Flags | None:
    """None stands for every pixel, in the result too."""
    both = first if second is None else second if first is None else first & second
    return None if both is None or both.all() else read_only(np.ascontiguousarray(both))
