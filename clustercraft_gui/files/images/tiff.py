"""Decodes TIFF: finds the image among the pages, its channels among the bands, and which pixels hold data."""

import math
import re
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...core.lenses.colour import to_srgb
from ...core.runtime.arrays import Flags
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import strips
from .calibration import read_calibration
from .decoded import MAX_PIXELS, Decoded, Samples, check_size, sane_dpi
from .profiles import ColourSpace, camera_space

_WHITE_IS_ZERO = 0
_MODES = {0: "L", 1: "L", 2: "RGB", 3: "P", 4: "L", 5: "CMYK", 6: "YCbCr", 8: "LAB"}
_JPEG = (6, 7)
_LOSSY = (*_JPEG, 34892)
_PREMULTIPLIED, _ALPHA = 1, 2
_GDAL_METADATA_TAG, _NO_DATA_TAG = 42112, 42113
_PAGES_SEARCHED = 32  # thumbnails, overviews and masks lie next to their image


def _channels(tiff: Any, page: Any) -> tuple[NDArray[Any], int, int]:
    """(height, width, bands), with the first three channels where each has a page; their number; and the pages'."""
    described = page.samplesperpixel == 1 and (tiff.is_imagej or tiff.is_ome or tiff.is_shaped)
    series = tiff.series[0] if described else None
    pages = max(len(tiff.pages), math.prod(series.shape[:-2]) if series and tiff.is_imagej else 0)
    if series is None or "C" not in series.axes[:-2]:
        return _bands(page), 1, pages
    axis = series.axes.index("C")
    count, stride = series.shape[axis], math.prod(series.shape[axis + 1 : -2])
    planes = [_bands(page)]
    for index in range(stride, stride * min(count, 3), stride):
        if series.is_truncated:  # ImageJ describes only the first page of a large file, and the rest follow it
            start, kind = series.dataoffset + index * page.nbytes, tiff.byteorder + page.dtype.char
            planes.append(tiff.filehandle.read_array(kind, page.size, start).reshape(planes[0].shape))
        elif series[index] is None:
            raise FileError("its other channels are in other files; save them in one")
        else:
            planes.append(_bands(series[index].aspage()))
    return np.dstack(planes), count, pages


def _named_colours(page: Any) -> list[int]:
    """The bands that GDAL calls red, green and blue, if it names all three."""
    text = str(page.tags.valueof(_GDAL_METADATA_TAG, ""))
    bands = {name: int(band) for band, name in re.findall(r'sample="(\d+)" role="colorinterp">(\w+)<', text)[::-1]}
    named = [bands[name] for name in ("Red", "Green", "Blue") if bands.get(name, math.inf) < page.samplesperpixel]
    return named if len(named) == 3 else []


def _check(page: Any) -> None:
    import tifffile

    check_size(page.imagewidth, page.imagelength)
    if page.is_dng or (page.is_reduced and page.subifds) or page.photometric not in _MODES:
        raise FileError("it is a camera raw file or has an unusual colour model; save it as grey or RGB")
    if page.dtype is None or page.dtype.kind == "c":
        raise FileError("its samples are complex numbers or of mixed kinds; save it as grey or RGB")
    if page.size > 5 * MAX_PIXELS:
        raise FileError(f"its bands hold over {5 * MAX_PIXELS // 10**6} million values together")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise FileError(f"its compression ({name}) is not read; save it with LZW or Deflate")
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if max(ends) > page.parent.filehandle.size:
        raise EOFError


def _bands(page: Any) -> NDArray[Any]:
    """(height, width, bands)"""
    _check(page)
    model = page.photometric
    if page.compression in _JPEG and page.planarconfig == 2 and page.samplesperpixel > 1:
        page.photometric = 1  # each plane is a grey JPEG, which tifffile would try to decode as colour
    try:
        array: NDArray[Any] = page.asarray(squeeze=False)[:, 0]
    except NotImplementedError as error:
        raise FileError(f"this form of TIFF is not read ({error}); save it as grey or RGB") from error
    page.photometric = model
    return array[0] if len(array) == 1 else np.moveaxis(array[..., 0], 0, -1)


def _not_no_data(page: Any, colours: NDArray[Any]) -> Flags | None:
    try:
        value = float(page.tags.valueof(_NO_DATA_TAG, "nan").replace(",", "."))
    except ValueError:
        return None
    if math.isnan(value):
        return None
    with np.errstate(over="ignore"):
        # The lowest float is often written with too few digits.
        missing = colours * np.sign(value) > 0.999 * abs(value) if abs(value) > 1e30 else colours == value
    # In 8 bits, and as 0, the value is also an ordinary level of one band.
    ordinary = value == 0 or colours.itemsize == 1
    return np.asarray(~(missing.all(axis=2) if ordinary else missing.any(axis=2)))


def _palette_content(page: Any, indices: NDArray[Any]) -> Image.Image | Samples:
    colours = (page.colormap >> 8 if page.colormap.max() > 255 else page.colormap).T.astype(np.uint8)
    if indices.max() > 255:
        return Samples(colours[indices], "RGB")
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(colours[:256].tobytes())
    return image


def _lab_content(lab: NDArray[Any]) -> Samples:
    """Whole numbers are relative to D50, as Photoshop writes them. The programs that write floats use D65."""
    if lab.dtype.kind != "f":
        return Samples(np.asarray(lab >> 8 * (lab.itemsize - 1)).astype(np.uint8), "LAB")
    rgb = np.empty(lab.shape, np.uint8)
    for rows in strips(lab.shape):
        points = np.nan_to_num(lab[rows].reshape(-1, 3)).clip(-200, 200).astype(np.float64)
        rgb[rows] = to_srgb(points, "lab").round().reshape(rgb[rows].shape)
    return Samples(rgb, "RGB")


def _alpha_band(page: Any, mode: str) -> tuple[int | None, int]:
    """Its index and kind. One extra band that the file does not describe is alpha too."""
    first = Image.getmodebands(mode)
    kinds = page.extrasamples or ((_ALPHA,) if page.samplesperpixel == first + 1 else ())
    start = page.samplesperpixel - len(kinds)
    return next(((band, kind) for band, kind in enumerate(kinds, start) if kind and band >= first), (None, 0))


def _band_notes(mode: str, used: int, bands: list[int]) -> tuple[str, ...]:
    def listed(some: list[int]) -> str:
        if len(some) > 2 and some == list(range(some[0], some[-1] + 1)):
            return f"bands {some[0] + 1} to {some[-1] + 1}"
        numbers = [str(band + 1) for band in some]
        return f"bands {', '.join(numbers[:-1])} and {numbers[-1]}" if len(some) > 1 else f"band {numbers[0]}"

    notes = []
    if (mode == "L" and used > 1) or bands != sorted(bands):
        notes.append(f"{listed(bands[:used])} read as {'red and green' if used == 2 else 'red, green and blue'}")
    if bands[used:]:
        notes.append(f"{listed(bands[used:])} of {len(bands)} not used")
    return tuple(notes)


def _content(
    page: Any, array: NDArray[Any], channels: int
) -> tuple[Image.Image | Samples, Flags | None, tuple[str, ...]]:
    """The colours, where they hold data, and notes on the bands."""
    mode = "L" if channels > 1 else _MODES[page.photometric]
    if mode == "YCbCr" and page.compression in _JPEG and page.planarconfig == 1:
        mode = "RGB"
    alpha, alpha_kind = _alpha_band(page, mode)
    bands = [band for band in range(max(channels, array.shape[2])) if band != alpha]
    named = _named_colours(page) if mode in ("L", "RGB") else []
    bands = [*named, *(band for band in bands if band not in named)]
    used = min(len(bands), 3) if mode == "L" else Image.getmodebands(mode)
    if len(bands) < used:
        raise FileError(f"it has only {len(bands)} of the {used} bands of {mode}; save it as grey or RGB")
    notes = _band_notes(mode, used, bands)
    colours = array[..., :used] if bands[:used] == list(range(used)) else array[..., bands[:used]]
    has_data = _not_no_data(page, colours)
    if alpha is not None and mode not in ("L", "RGB"):
        opaque = array[..., alpha] > array[..., alpha].max() / 2
        has_data, alpha = opaque if has_data is None else has_data & opaque, None
    if mode == "P":
        return _palette_content(page, colours[..., 0]), has_data, notes
    if mode == "LAB":
        return _lab_content(colours), has_data, (*notes, *(["Lab converted"] if colours.dtype.kind == "f" else []))
    if mode == "L" and used > 1:
        mode = "RGB"
        colours = np.dstack([colours, np.zeros_like(colours[..., 0])]) if used == 2 else colours
    if alpha is not None:
        in_place = array.shape[2] == alpha + 1 == colours.shape[2] + 1 and bands == sorted(bands)
        colours = array if in_place else np.dstack([colours, array[..., alpha]])
        mode += "a" if alpha_kind == _PREMULTIPLIED else "A"
    packed = colours.dtype.kind == "u" and page.bitspersample in range(2, colours.itemsize * 8)
    samples = Samples(colours, mode, page.photometric == _WHITE_IS_ZERO, page.bitspersample if packed else None)
    return samples, has_data, notes


def _space(page: Any) -> ColourSpace | None:
    if page.iccprofile:
        return ColourSpace(page.iccprofile)
    with suppress(AttributeError):
        exif = page.tags.valueof("ExifTag", {})
        return camera_space(exif.get("ColorSpace"), exif.get("InteroperabilityTag", {}).get("InteroperabilityIndex"))
    return None


def has_deep_samples(file: BinaryIO) -> bool:
    import tifffile

    # A damaged header can raise anything, and is reported when the image is read.
    with suppress(Exception), tifffile.TiffFile(file, name="image") as tiff:
        return any(page.dtype not in (np.uint8, np.bool_) for page in islice(tiff.pages, 2))
    return False


def decode_tiff(file: BinaryIO) -> Decoded:
    import tifffile

    # Without `_multifile`, the metadata of an OME file could make tifffile open other files.
    with tifffile.TiffFile(file, name="image", _multifile=False) as tiff:
        near: list[Any] = [page.aspage() for page in islice(tiff.pages, _PAGES_SEARCHED)]
        below = [page.aspage() for page in near[0].pages or ()] if near[0].is_reduced and not near[0].is_dng else []
        page = next((page for page in (*near, *below) if not (page.is_reduced or page.is_mask)), near[0])
        helpers = [other for other in near if other is not page and (other.is_reduced or other.is_mask)]
        array, channels, pages = _channels(tiff, page)
        content, has_data, notes = _content(page, array, channels)
        for mask in helpers:
            if mask.is_mask and (mask.imagewidth, mask.imagelength) == (page.imagewidth, page.imagelength):
                inside = _bands(mask)[..., 0] != 0
                has_data = inside if has_data is None else has_data & inside
                break
        dpi = sane_dpi(page.get_resolution(tifffile.RESUNIT.INCH)) if page.resolutionunit in (2, 3) else None
        return Decoded(
            content,
            _space(page),
            int(page.tags.valueof("Orientation", 1)),
            dpi,
            max(1, (pages - len(helpers)) // channels) * page.imagedepth,
            page.compression in _LOSSY,
            has_data,
            read_calibration(tiff, page, dpi),
            notes,
        )
