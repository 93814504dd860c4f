import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from clustercraft_gui import FileError, segment
from clustercraft_gui.files.images.reading import read_picture
from tests.scenes import load, photo, save

RGB = photo(0, 24, 32)


def close(picture, expected, levels=0):
    return np.abs(picture.pixels.astype(int) - expected).mean() <= levels


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(width, height, depth, colour_type, rows, extra=b""):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + extra + png_chunk(b"IDAT", zlib.compress(rows)) + png_chunk(b"IEND", b"")


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".Tif", ".webp", ".bmp", ".gif", ".avif"])
def test_each_format_opens_under_any_name(tmp_path, suffix):
    path = save(RGB, tmp_path / f"照片 фото{suffix}", quality=95) if suffix != ".Tif" else save(RGB, tmp_path / "a.Tif")
    assert close(read_picture(path), RGB, 9)
    assert close(read_picture(path.rename(tmp_path / "misnamed.png")), RGB, 9)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(tmp_path, suffix, orientation):
    stored = Image.fromarray(RGB)
    stored.getexif()[274] = orientation
    stored.save(tmp_path / f"turned{suffix}", exif=stored.getexif(), lossless=True)
    assert close(read_picture(tmp_path / f"turned{suffix}"), np.asarray(ImageOps.exif_transpose(stored)))


@pytest.mark.parametrize("mode", ["CMYK", "LAB", "P", "YCbCr"])
def test_other_colour_models(tmp_path, mode):
    Image.fromarray(RGB).convert(mode).save(tmp_path / "model.tif")
    assert close(
        read_picture(tmp_path / "model.tif"),
        np.asarray(load(tmp_path / "model.tif").convert("RGB")) if mode == "P" else RGB,
        2,
    )


def test_a_profile_is_converted_and_srgb_is_left_alone(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    picture = read_picture(save(RGB, tmp_path / "swapped.png", icc_profile=swapped))
    assert close(picture, RGB[..., [1, 0, 2]], 1)
    assert picture.notes[0].endswith("converted")
    assert read_picture(save(RGB, tmp_path / "plain.png", icc_profile=srgb)).notes == ()
    assert "ignored" in read_picture(save(RGB, tmp_path / "bad.png", icc_profile=b"nonsense")).notes[0]


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("kind", ["png", "grey png", "tiff", "planar tiff"])
def test_deep_data_is_scaled_by_the_smallest_depth_that_fits(tmp_path, bits, kind):
    expected = RGB[..., :1] if kind == "grey png" else RGB
    deep, path = (expected / 255 * (2**bits - 1)).round().astype(np.uint16), tmp_path / "deep"
    if "png" in kind:
        path.write_bytes(imagecodecs.png_encode(deep.squeeze()))
    else:
        planar = kind == "planar tiff"
        stored = np.moveaxis(deep, 2, 0) if planar else deep
        tifffile.imwrite(path, stored, photometric="rgb", planarconfig=1 + planar, compression="lzw")
    picture = read_picture(path)
    assert close(picture, expected)
    assert f"{bits}-bit" in picture.notes[0]


def test_the_users_bit_depth_wins():
    assert segment(np.full((2, 2), 4095, np.uint16), bits=16, space="rgb").centroids[0, 0] == 16


def test_floats_scale_by_one_or_by_their_range_and_nan_is_left_out():
    assert read_picture(np.array([[0.0, 0.5]])).pixels[0, :, 0].tolist() == [0, 128]
    picture = read_picture(np.array([[-2, 3, np.nan]], np.float32))
    assert picture.pixels[0, :2, 0].tolist() == [0, 255]
    assert picture.opaque.tolist() == [[True, True, False]]


def test_white_is_zero_and_premultiplied_tiffs(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", 255 - RGB[..., 0], photometric="miniswhite")
    assert close(read_picture(tmp_path / "a.tif"), RGB[..., :1])
    tifffile.imwrite(tmp_path / "b.tif", np.full((2, 2, 4), (153, 0, 0, 153), np.uint8), extrasamples=["assocalpha"])
    assert close(read_picture(tmp_path / "b.tif"), (255, 0, 0))


def test_pixels_under_half_opaque_count_nowhere():
    pixels = np.array([[(255, 0, 255, 127), (9, 9, 9, 128), (9, 9, 9, 255), (200, 0, 0, 255)]], np.uint8)
    result = segment(pixels, k=5)
    assert result.valid.tolist() == [[False, True, True, True]]
    assert [(part.colour, part.share) for part in result.clusters] == [("#090909", 2 / 3), ("#c80000", 1 / 3)]
    assert "25% transparent, left out" in result.notes


def test_a_transparent_grey_of_four_bits():
    picture = read_picture(png(2, 1, 4, 0, b"\0\x5f", png_chunk(b"tRNS", b"\0\x0f")))
    assert picture.opaque.tolist() == [[True, False]]


@pytest.mark.parametrize("suffix", [".gif", ".tif", ".webp"])
def test_the_first_frame_is_used_and_that_is_said(tmp_path, suffix):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    first.save(tmp_path / f"two{suffix}", save_all=True, append_images=[second], lossless=True)
    picture = read_picture(tmp_path / f"two{suffix}")
    assert close(picture, (255, 0, 0))
    assert picture.notes == ("first of 2 pages or frames",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"just some text", "not a JPEG"),
        (png(20000, 15001, 8, 2, b""), "over the limit of 300 megapixels"),
        (png(20000, 15001, 16, 2, b""), "over the limit of 300 megapixels"),
        (png(1, 1, 8, 6, bytes(5)), "no visible pixels"),
    ],
    ids=range(5),
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(FileError, match=f"Cannot open bad.png: .*{cause}"):
        read_picture(tmp_path / "bad.png")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".bmp", ".gif", ".avif"])
def test_a_file_cut_short_is_refused(tmp_path, suffix):
    path = save(photo(0, 200, 200), tmp_path / f"cut{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(FileError, match="incomplete"):
        read_picture(path)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path, cause in ((tmp_path / "gone.png", "no such file"), (tmp_path, "folder")):
        with pytest.raises(FileError, match=cause):
            read_picture(path)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_is_whole_by_its_own_end_not_by_a_thumbnail_or_a_trailer(tmp_path, progressive):
    content = save(photo(0, 200, 200), tmp_path / "a.jpg", comment=b"\xff\xd9", progressive=progressive).read_bytes()
    assert close(read_picture(content + b"a motion photo's video"), np.asarray(load(tmp_path / "a.jpg")))
    with pytest.raises(FileError, match="the file is incomplete"):
        read_picture(content[:-300])
