"""Bands, no-data, colour spaces and damage, in the forms that real programs write."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from clustercraft_gui import FileError, export, segment
from tests.scenes import photo, save

RGB = photo(0, 64, 96)
DEEP = RGB * np.uint16(257)
PLANES = np.moveaxis(RGB, 2, 0)
# From linear sRGB, with the published matrices.
TO_ADOBE = np.array([[0.7151, 0.2849, 0], [0, 1, 0], [0, 0.0412, 0.9588]])
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
LIGHT = np.where(RGB <= 10, RGB / 255 / 12.92, ((RGB / 255 + 0.055) / 1.055) ** 2.4)


def read(image):
    result = segment(image, k=2)
    return result.picture.pixels, result.valid, "; ".join(result.notes)


def error(pixels, expected=RGB):
    return np.abs(pixels.astype(int) - expected).mean()


def srgb_curve(light):
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def pq_curve(light):
    power = (light * 203 / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def thumbnail_first(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(RGB[::8, ::8], subfiletype=1)
        tiff.write(RGB)


def jpeg_planes(path):
    options = {"planarconfig": "separate", "compression": "jpeg", "compressionargs": {"level": 98}}
    tifffile.imwrite(path, PLANES, photometric="rgb", **options)
    path.write_bytes(path.read_bytes().replace(b"JFIF", b"none"))  # GDAL writes no such marker


def float_lab(path):
    from skimage.color import rgb2lab

    tifffile.imwrite(path, rgb2lab(RGB).astype(np.float32), photometric="cielab")


def bands(array, **options):
    return lambda path: tifffile.imwrite(path, array, photometric="minisblack", metadata=None, **options)


def compressed(compression):
    return lambda path: tifffile.imwrite(path, RGB, compression=compression)


BLUE_FIRST = "".join(
    f'<Item name="COLORINTERP" sample="{band}" role="colorinterp">{name}</Item>'
    for band, name in enumerate(("Blue", "Green", "Red"))
)
STACK = np.stack([PLANES, PLANES * 0])
COLOUR_TIFFS = {
    "16-bit bands": bands(DEEP, planarconfig="contig"),
    "float bands": bands(np.float32(RGB / 255), planarconfig="contig"),
    "planes": bands(PLANES, planarconfig="separate"),
    "JPEG planes": jpeg_planes,
    **{name: compressed(name) for name in ("lerc", "jpeg2000", "jpegxl")},
    "thumbnail first": thumbnail_first,
    "float Lab": float_lab,
    "OME": lambda path: tifffile.imwrite(path, PLANES, ome=True, photometric="minisblack", metadata={"axes": "CYX"}),
    "OME stack": lambda path: tifffile.imwrite(
        path, STACK.swapaxes(0, 1), ome=True, photometric="minisblack", metadata={"axes": "CZYX"}
    ),
    "ImageJ": lambda path: tifffile.imwrite(path, PLANES, imagej=True, metadata={"axes": "CYX", "mode": "composite"}),
    "ImageJ with one page": lambda path: tifffile.imwrite(
        path, PLANES, imagej=True, truncate=True, metadata={"axes": "CYX"}
    ),
    "blue first": bands(RGB[..., ::-1], planarconfig="contig", extratags=[(42112, "s", 0, BLUE_FIRST)]),
    "ImageJ stack": lambda path: tifffile.imwrite(path, STACK, imagej=True, metadata={"axes": "ZCYX"}),
}


@pytest.mark.parametrize("kind", COLOUR_TIFFS)
def test_every_form_of_tiff_gives_the_same_picture(tmp_path, kind):
    COLOUR_TIFFS[kind](tmp_path / "a.tif")
    pixels, _, notes = read(tmp_path / "a.tif")
    assert error(pixels) < 2
    assert ("first of 2" in notes) == ("stack" in kind)


def test_no_band_is_dropped_in_silence(tmp_path):
    tifffile.imwrite(tmp_path / "rgbn.tif", np.dstack([RGB, RGB[..., 0]]), photometric="rgb", extrasamples=[0])
    bands(np.dstack([RGB, RGB, RGB[..., 0]]), planarconfig="contig")(tmp_path / "seven.tif")
    bands(RGB[..., :2], planarconfig="contig")(tmp_path / "two.tif")
    assert "band 4 of 4 not used" in segment(tmp_path / "rgbn.tif", by="colour").notes
    assert "bands 4 to 7 of 7 not used" in segment(tmp_path / "seven.tif", by="texture").notes
    assert "clustered on bands 1 to 7 of 7" in read(tmp_path / "seven.tif")[2]
    assert error(read(tmp_path / "two.tif")[0], RGB * [1, 1, 0]) == 0


@pytest.mark.parametrize(
    ("values", "missing"),
    [
        (RGB | 1, 0),
        (RGB * np.uint16(16), 65535),
        (np.float32(RGB / 255), -9999),
        (np.float32(RGB / 255), -3.4028234e38),
    ],
    ids=["8-bit", "12-bit", "float", "lowest float"],
)
def test_no_data_is_left_out_and_does_not_set_the_scale(tmp_path, values, missing):
    values = values.copy()
    values[:, :24] = missing
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", extratags=[(42113, "s", 0, f"{missing:g}")])
    pixels, valid, notes = read(tmp_path / "a.tif")
    assert valid[:, 24:].all() and not valid[:, :24].any()
    assert error(pixels[:, 24:], RGB[:, 24:]) < 1
    assert "25% without data" in notes


def test_zero_in_one_band_is_still_data(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.uint8([[(0, 90, 0), (0, 0, 0)]]), extratags=[(42113, "s", 0, "0")])
    assert read(tmp_path / "a.tif")[1].tolist() == [[True, False]]


def test_a_mask_page_hides_pixels_and_is_no_second_page(tmp_path):
    inside = np.indices((64, 96))[1] >= 24
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(RGB, compression="jpeg", metadata=None)
        tiff.write(RGB[::2, ::2], subfiletype=1, metadata=None)
        tiff.write(inside, subfiletype=4, photometric="mask", metadata=None)
    _, valid, notes = read(tmp_path / "a.tif")
    assert np.array_equal(valid, inside)
    assert "pages" not in notes


def test_adobe_rgb_named_in_exif(tmp_path):
    stored = ((LIGHT @ TO_ADOBE.T) ** (256 / 563) * 255).round().astype(np.uint8)
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0xA001: 65535, 0xA005: {1: "R03"}})
    pixels, _, notes = read(save(stored, tmp_path / "a.jpg", exif=exif, quality=100, subsampling=0))
    assert error(pixels) < 2 < error(stored)
    assert notes == "Adobe RGB converted"


def test_a_space_named_in_cicp(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([12, 13, 0, 1]))
    stored = (srgb_curve(LIGHT @ TO_P3.T) * 255).round().astype(np.uint8)
    assert error(read(save(stored, tmp_path / "p3.png", pnginfo=chunks))[0]) < 1 < error(stored)


def test_hdr_has_its_diffuse_white_at_203_nits(tmp_path):
    signal = pq_curve(LIGHT @ TO_2020.T)
    png, chunk = imagecodecs.png_encode((signal * 65535).round().astype(np.uint16)), io.BytesIO()
    PngImagePlugin.putchunk(chunk, b"cICP", bytes([9, 16, 0, 1]))
    (tmp_path / "pq.png").write_bytes(png[:33] + chunk.getvalue() + png[33:])
    deep = (signal * 1023).round().astype(np.uint16)
    (tmp_path / "pq.avif").write_bytes(imagecodecs.avif_encode(deep, 100, bitspersample=10, primaries=9, transfer=16))
    assert error(read(tmp_path / "pq.png")[0]) < 1.5
    assert error(read(tmp_path / "pq.avif")[0]) < 3


def jpeg(pixels=RGB, mode="RGB", **options):
    content = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(content, "JPEG", **options)
    return content.getvalue()


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
def test_corrupt_picture_data_is_refused_and_whole_data_equals_pillows(tmp_path, mode, progressive):
    content, path = jpeg(photo(0, 200, 200), mode, progressive=progressive), tmp_path / "a.jpg"
    path.write_bytes(content)
    with Image.open(path) as image:
        assert error(read(path)[0], np.asarray(image.convert("RGB"))) == 0
    path.write_bytes(content[:-700] + content[-300:])
    with pytest.raises(FileError, match="damaged"):
        read(path)


@pytest.mark.parametrize("stray", [b"\0", b"junk", bytes(500)], ids=len)
@pytest.mark.parametrize("before", [b"\xff\xdb", b"\xff\xda", b"\xff\xd9"], ids=bytes.hex)
def test_stray_bytes_do_no_harm(tmp_path, stray, before):
    (tmp_path / "clean.jpg").write_bytes(jpeg())
    (tmp_path / "stray.jpg").write_bytes(jpeg().replace(before, stray + before, 1))
    assert np.array_equal(read(tmp_path / "stray.jpg")[0], read(tmp_path / "clean.jpg")[0])


@pytest.mark.parametrize("fault", [(b"JFIF\0\1", b"JFIF\0\2"), (b"\x11\0\x3f\0", b"\x11\0\0\0")], ids=["JFIF", "scan"])
def test_a_harmless_fault_in_the_header_neither_refuses_nor_hides_corruption(tmp_path, fault):
    clean, path = jpeg(photo(0, 200, 200)), tmp_path / "a.jpg"
    content = clean.replace(*fault, 1)
    path.write_bytes(content)
    assert content != clean and error(read(path)[0], photo(0, 200, 200)) < 7
    path.write_bytes(content[:-700] + content[-300:])
    with pytest.raises(FileError, match="corrupt"):
        read(path)


def test_a_12_bit_jpeg_keeps_its_declared_depth(tmp_path):
    dim = RGB // 8
    (tmp_path / "a.jpg").write_bytes(imagecodecs.jpeg8_encode(dim * np.uint16(16), level=100, bitspersample=12))
    assert error(read(tmp_path / "a.jpg")[0], dim) < 1.5


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp"])
def test_exports_are_tagged_srgb(tmp_path, suffix):
    export(segment(RGB), "image", tmp_path / f"a{suffix}")
    with Image.open(tmp_path / f"a{suffix}") as image:
        assert "sRGB".encode("utf-16-be") in image.info["icc_profile"]
    assert read(tmp_path / f"a{suffix}")[2] == ""
