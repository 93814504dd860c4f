"""Decodes TIFF: finds the image among the pages, its channels among the bands, and which pixels hold data."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...core.lenses.colour import to_srgb
from ...core.model.bands import Bands
from ...core.runtime.arrays import in_both
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import strips
from ...core.runtime.progress import checkpoint
from .calibration import read_calibration
from .decoded import Decoded, Samples, check_band_count, check_size, sane_dpi, shown_as_colours
from .profiles import ColourSpace, camera_space

_WHITE_IS_ZERO = 0
_MODES = {0: "L", 1: "L", 2: "RGB", 3: "P", 4: "L", 5: "CMYK", 6: "YCbCr", 8: "LAB"}
_JPEG = (6, 7)
_LOSSY = (*_JPEG, 34892)
_PREMULTIPLIED, _ALPHA = 1, 2
_GDAL_METADATA_TAG, _NO_DATA_TAG = 42112, 42113
_PAGES_SEARCHED = 32  # thumbnails, overviews and masks lie next to their image


def _channels(tiff: Any, page: Any) -> tuple[NDArray[Any], int, int]:
    """(height, width, bands), with the channels where each has a page; their number; and the pages'."""
    described = page.samplesperpixel == 1 and (tiff.is_imagej or tiff.is_ome or tiff.is_shaped)
    series = tiff.series[0] if described else None
    pages = max(len(tiff.pages), math.prod(series.shape[:-2]) if series and tiff.is_imagej else 0)
    if series is None or "C" not in series.axes[:-2]:
        return _bands(page), 1, pages
    axis = series.axes.index("C")
    count, stride = series.shape[axis], math.prod(series.shape[axis + 1 : -2])
    _check(page, count)
    planes = np.empty((count, page.imagelength, page.imagewidth), page.dtype)
    for channel, index in enumerate(range(0, stride * count, stride)):
        checkpoint()
        if series.is_truncated:  # ImageJ describes only the first page of a large file, and the rest follow it
            start, kind = series.dataoffset + index * page.nbytes, tiff.byteorder + page.dtype.char
            planes[channel] = tiff.filehandle.read_array(kind, page.size, start).reshape(planes.shape[1:])
        elif series[index] is None:
            raise FileError("its other channels are in other files; save them in one")
        else:
            planes[channel] = _bands(series[index].aspage())[..., 0]
    return np.moveaxis(planes, 0, -1), count, pages


def _named_colours(page: Any, alpha: int | None) -> tuple[int, ...]:
    """The numbers of the bands that GDAL calls red, green and blue, if it names all three."""
    text = str(page.tags.valueof(_GDAL_METADATA_TAG, ""))
    by_name = {name: int(band) for band, name in re.findall(r'sample="(\d+)" role="colorinterp">(\w+)<', text)[::-1]}
    samples = [sample for sample in range(page.samplesperpixel) if sample != alpha]
    named = [samples.index(by_name[name]) + 1 for name in ("Red", "Green", "Blue") if by_name.get(name) in samples]
    return tuple(named) if len(set(named)) == 3 else ()


def _check(page: Any, channels: int = 1) -> None:
    import tifffile

    check_size(page.imagewidth, page.imagelength)
    if page.is_dng or (page.is_reduced and page.subifds) or page.photometric not in _MODES:
        raise FileError("it is a camera raw file or has an unusual colour model; save it as grey or RGB")
    if page.dtype is None or page.dtype.kind == "c":
        raise FileError("its samples are complex numbers or of mixed kinds; save it as grey or RGB")
    check_band_count(channels * page.samplesperpixel, page.size // page.samplesperpixel)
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


def _no_data(page: Any) -> float | None:
    try:
        value = float(page.tags.valueof(_NO_DATA_TAG, "nan").replace(",", "."))
    except ValueError:
        return None
    return None if math.isnan(value) else value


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


def _content(page: Any, array: NDArray[Any], channels: int) -> Decoded:
    """The colours, where they hold data, and all the bands if there is more to them."""
    mode = "L" if channels > 1 else _MODES[page.photometric]
    if mode == "YCbCr" and page.compression in _JPEG and page.planarconfig == 1:
        mode = "RGB"
    alpha, alpha_kind = _alpha_band(page, mode)
    values = array if alpha is None else array[..., :-1] if alpha + 1 == array.shape[2] else np.delete(array, alpha, 2)
    count = values.shape[2]
    used = min(count, 3) if mode == "L" else Image.getmodebands(mode)
    if count < used:
        raise FileError(f"it has only {count} of the {used} bands of {mode}; save it as grey or RGB")
    named = _named_colours(page, alpha) if mode in ("L", "RGB") else ()
    bands = Bands(values, named or tuple(range(1, used + 1)), _no_data(page))
    bands = bands.showing_data() if mode in ("L", "RGB") else bands
    is_in_order = bands.shown == tuple(range(1, used + 1))
    notes: tuple[str, ...] = ()
    if (mode == "L" and used > 1) or not is_in_order:
        notes = (shown_as_colours(bands.shown),)
    colours = values[..., :used] if is_in_order else bands.pick(bands.shown)
    shown = Bands(colours, (), bands.no_data)
    has_data = None if bands.no_data is None else shown.with_data(shown.numbers)
    if mode not in ("L", "RGB"):
        notes += tuple(bands.note_on_others())
        if alpha is not None:
            has_data, alpha = in_both(has_data, array[..., alpha] > array[..., alpha].max() / 2), None
    if mode == "P":
        return Decoded(_palette_content(page, colours[..., 0]), has_data=has_data, notes=notes)
    if mode == "LAB":
        notes += ("Lab converted",) if colours.dtype.kind == "f" else ()
        return Decoded(_lab_content(colours), has_data=has_data, notes=notes)
    is_ordinary = mode not in ("L", "RGB") or (count == Image.getmodebands(mode) and values.itemsize == 1)
    if mode == "L" and used > 1:
        mode = "RGB"
        colours = np.dstack([colours, np.zeros_like(colours[..., 0])]) if used == 2 else colours
    if alpha is not None:
        in_place = array.shape[2] == alpha + 1 == colours.shape[2] + 1 and is_in_order
        colours = array if in_place else np.dstack([colours, array[..., alpha]])
        mode += "a" if alpha_kind == _PREMULTIPLIED else "A"
    packed = colours.dtype.kind == "u" and page.bitspersample in range(2, colours.itemsize * 8)
    samples = Samples(colours, mode, page.photometric == _WHITE_IS_ZERO, page.bitspersample if packed else None)
    return Decoded(samples, has_data=has_data, notes=notes, bands=None if is_ordinary else bands)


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
        decoded = _content(page, array, channels)
        size = page.imagewidth, page.imagelength
        mask = next((mask for mask in helpers if mask.is_mask and (mask.imagewidth, mask.imagelength) == size), None)
        inside = None if mask is None else _bands(mask)[..., 0] != 0
        dpi = sane_dpi(page.get_resolution(tifffile.RESUNIT.INCH)) if page.resolutionunit in (2, 3) else None
        return replace(
            decoded,
            space=_space(page),
            orientation=int(page.tags.valueof("Orientation", 1)),
            dpi=dpi,
            frames=max(1, (pages - len(helpers)) // channels) * page.imagedepth,
            lossy=page.compression in _LOSSY,
            has_data=in_both(decoded.has_data, inside),
            calibration=read_calibration(tiff, page, dpi),
            bands=decoded.bands and replace(decoded.bands, present=inside),
        )
