"""Colour spaces, whether a file embeds a profile or only names one, and their conversion to sRGB."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

from ...core.lenses.colour import light_of, signal_of
from ...core.runtime.arrays import Bytes, Vector

_D65 = (0.3127, 0.3290)
# By their numbers in ITU-T H.273, which nclx and cICP use: a name, white, and then red, green and blue.
_PRIMARIES = {
    4: ("NTSC", (0.310, 0.316), (0.67, 0.33, 0.21, 0.71, 0.14, 0.08)),
    5: ("PAL", _D65, (0.64, 0.33, 0.29, 0.60, 0.15, 0.06)),
    6: ("BT.601", _D65, (0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),
    7: ("SMPTE 240", _D65, (0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),
    9: ("BT.2020", _D65, (0.708, 0.292, 0.170, 0.797, 0.131, 0.046)),
    11: ("DCI-P3", (0.314, 0.351), (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),
    12: ("Display P3", _D65, (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),
    22: ("EBU 3213", _D65, (0.630, 0.340, 0.295, 0.605, 0.155, 0.077)),
}
_SRGB_PRIMARIES = (0, 1, 2)  # or unspecified
_SRGB_CURVES = (0, 1, 2, 6, 13, 14, 15)  # viewers show the video curves of still images as sRGB too
_DIFFUSE_WHITE_NITS = 203  # ITU-R BT.2408


def _pq(signal: Vector) -> Vector:
    power = signal ** (1 / 78.84375)
    nits = 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    return np.asarray(nits / _DIFFUSE_WHITE_NITS)


def _hlg(signal: Vector) -> Vector:
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene**1.2 / _DIFFUSE_WHITE_NITS


# From the stored signal to light, with white at 1.
_CURVES: dict[int, tuple[str, Callable[[Vector], Vector]]] = {
    4: ("gamma 2.2", lambda signal: signal**2.2),
    5: ("gamma 2.8", lambda signal: signal**2.8),
    8: ("linear", lambda signal: signal),
    16: ("PQ", _pq),
    17: ("gamma 2.6", lambda signal: signal**2.6),
    18: ("HLG", _hlg),
}


@dataclass(frozen=True)
class ColourSpace:
    """An ICC profile, and perhaps a curve that must be replaced by sRGB's before the profile holds."""

    profile: bytes | None
    name: str = ""  # empty for the profile's own
    curve: int | None = None
    known: bool = True


@cache
def curve_table(curve: int, bits: int) -> Bytes:
    """For each stored value, the 8-bit value of the same light under sRGB's curve."""
    light = _CURVES[curve][1](np.linspace(0, 1, 2**bits)).clip(0, 1)
    return np.asarray(signal_of(light) * 255 + 0.5, np.uint8)


@cache
def srgb_profile() -> bytes:
    """Dated once for all, so that the same export always gives the same bytes."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]


def _profile_of(white: tuple[float, float], primaries: tuple[float, ...]) -> bytes:
    import imagecodecs

    table = (light_of(np.linspace(0, 1, 1024)) * 65535).round().astype(np.uint16)
    with_luminance = [value for x, y in zip(primaries[::2], primaries[1::2], strict=True) for value in (x, y, 1.0)]
    return bytes(
        imagecodecs.cms_profile("rgb", whitepoint=(*white, 1.0), primaries=with_luminance, transferfunction=table)
    )


def coded_space(primaries: int, curve: int) -> ColourSpace | None:
    """The space that an nclx box or a cICP chunk names; None for sRGB."""
    if primaries not in (*_PRIMARIES, *_SRGB_PRIMARIES) or curve not in (*_CURVES, *_SRGB_CURVES):
        return ColourSpace(None, f"primaries {primaries}, curve {curve}", known=False)
    names, profile = [], None
    if primaries in _PRIMARIES:
        name, white, corners = _PRIMARIES[primaries]
        names.append(name)
        profile = _profile_of(white, corners)
    if curve in _CURVES:
        names.append(_CURVES[curve][0])
    return ColourSpace(profile, " ".join(names), curve if curve in _CURVES else None) if names else None


def camera_space(code: object, interoperability: object) -> ColourSpace | None:
    """Cameras embed no profile for Adobe RGB. They write "uncalibrated" and the index R03, or else 2."""
    if code != 2 and (code == 1 or interoperability != "R03"):
        return None
    import imagecodecs

    return ColourSpace(bytes(imagecodecs.cms_profile("adobergb")), "Adobe RGB")


def exif_space(exif: Image.Exif) -> ColourSpace | None:
    details = exif.get_ifd(ExifTags.IFD.Exif)
    index = exif.get_ifd(ExifTags.IFD.Interop) if ExifTags.IFD.Interop in details else {}
    return camera_space(details.get(ExifTags.Base.ColorSpace), index.get(ExifTags.Interop.InteropIndex))


def to_srgb(space: ColourSpace | None, mode: str, notes: list[str]) -> ImageCms.ImageCmsTransform | None:
    """The transform from `mode`, which is L, RGB, CMYK or LAB; None where none is needed. Adds to `notes`."""
    srgb, flags = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOCACHE
    if mode == "LAB":
        notes.append("Lab converted")
        return ImageCms.buildTransform(ImageCms.createProfile("LAB"), srgb, mode, "RGB", flags=flags)
    if space is None:
        if mode == "CMYK":
            notes.append("CMYK converted without a profile")
        return None
    if not space.known:
        notes.append(f"unknown colour space ({space.name}) read as sRGB")
    if space.profile is None or (space.name and mode != "RGB"):  # named primaries mean nothing for grey
        if space.curve:
            notes.append(f"{space.name} converted")
        return None
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(space.profile))
        transform = ImageCms.buildTransform(source, srgb, mode, "RGB", flags=flags)
    except OSError, ImageCms.PyCMSError:
        notes.append("unusable colour profile ignored")
        return None
    probe = Image.fromarray(np.mgrid[0:256:17, 0:256:17, 0:256:17].T.reshape(64, 64, 3).astype(np.uint8))
    probe = probe.convert(mode)
    if np.abs(np.asarray(transform.apply(probe), np.int16) - np.asarray(probe.convert("RGB"))).max() <= 1:
        return None
    notes.append(f"{(space.name or source.profile.profile_description or 'colour profile').strip()} converted")
    return transform
