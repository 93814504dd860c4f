"""Draws the icon and the generated sample."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

RESOURCES = Path(__file__).parent.parent / "resources"
SIZE = (900, 600)


def _noise(rng, grain):
    coarse = rng.normal(size=(SIZE[1] // grain + 2, SIZE[0] // grain + 2)).astype(np.float32)
    return np.asarray(Image.fromarray(coarse).resize(SIZE, Image.Resampling.BICUBIC))[..., None]


def leaves(seed, spots=16):
    """Leaves with rust spots on soil, and the exact mask: soil black, leaf blue, rust yellow."""
    rng = np.random.default_rng(seed)
    shapes, veins, rust = (Image.new("L", SIZE) for _ in range(3))
    along, centre = np.linspace(0, 1, 60), rng.normal((450, 300), 14)
    for number in range(7):
        angle = number * 2 * np.pi / 7 + rng.normal(0, 0.1) + seed
        length = rng.uniform(0.9, 1.05) / np.hypot(np.cos(angle) / 400, np.sin(angle) / 265)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        spine = np.stack([along * length, rng.normal(0, 26) * along**2], axis=1)
        width = np.stack([0 * along, 0.2 * length * np.sin(np.pi * along**1.3) + 2 * (1 - along)], axis=1)

        def placed(points, turn=turn):
            return (points @ turn + centre).ravel().tolist()

        ImageDraw.Draw(shapes).polygon(placed(np.concatenate([spine + width, (spine - width)[::-1]])), fill=number + 1)
        ImageDraw.Draw(veins).line(placed(spine), fill=255, width=4)
        for start in range(10, 50, 6):
            for side in (-0.9, 0.9):
                rib = np.array([spine[start], spine[start + 8] + side * width[start + 8]])
                ImageDraw.Draw(veins).line(placed(rib), fill=150, width=2)
    leaf = np.asarray(shapes)
    for y, x in rng.choice(np.argwhere(leaf), spots).tolist():
        ImageDraw.Draw(rust).circle((x, y), rng.uniform(8, 20), fill=255)

    def blurred(image, radius):
        return np.asarray(image.filter(ImageFilter.GaussianBlur(radius)))[..., None] / 255

    cover = Image.fromarray((leaf > 0) * np.uint8(255))
    spot = blurred(rust, 5) * (1 + 0.14 * _noise(rng, 6))
    classes = (leaf > 0) * (1 + (spot[..., 0] > 0.5))
    soil = (112, 88, 72) * (1 + 0.07 * _noise(rng, 60) + 0.09 * _noise(rng, 9) + 0.1 * _noise(rng, 3))
    soil *= 1 - 0.55 * np.roll(blurred(cover, 14), (16, 12), (0, 1))
    green = rng.normal((78, 146, 58), (9, 12, 6), (8, 3))[leaf] * (1 + 0.08 * _noise(rng, 70))
    green += blurred(veins, 1.2) * (62, 54, 36)
    orange = (232, 168, 44) - np.clip(2 * spot - 1, 0, 1) * (30, 70, 14)
    light = np.linspace(1.18, 0.72, SIZE[0])[None, :, None]
    scene = np.choose(classes[..., None], [soil, green, orange]) * light + rng.normal(0, 3, soil.shape)
    photo = Image.fromarray(scene.clip(0, 255).astype(np.uint8)).filter(ImageFilter.GaussianBlur(0.7))
    return photo, Image.fromarray(np.array([(0, 0, 0), (0, 0, 255), (255, 255, 0)], np.uint8)[classes])


def icon():
    """Three centroids and the regions nearest to each."""
    side = 1024
    centres = np.array([(0.31, 0.35), (0.72, 0.33), (0.53, 0.73)]) * side
    y, x = np.indices((side, side))
    nearest = np.argmin([(x - cx) ** 2 + (y - cy) ** 2 for cx, cy in centres], axis=0)
    image = Image.fromarray(np.array([(79, 110, 247), (255, 181, 61), (32, 190, 160)], np.uint8)[nearest])
    for centre in centres:
        ImageDraw.Draw(image).circle(tuple(centre), 78, fill="white")
    outline = Image.new("L", image.size)
    ImageDraw.Draw(outline).rounded_rectangle((56, 56, side - 56, side - 56), 220, fill=255)
    image.putalpha(outline)
    return image.resize((512, 512), Image.Resampling.LANCZOS)


def strokes_for(mask):
    """A few short strokes well inside each class of a mask, as its number from 0 and a box."""
    values, random, strokes = np.asarray(mask).sum(axis=2, dtype=int) // 255, np.random.default_rng(0), []
    for number, length in enumerate((120, 50, 8)):
        windows = np.lib.stride_tricks.sliding_window_view(values[::4, ::4] == number, (3, length // 4 + 1))
        places = random.permutation(np.argwhere(windows.all(axis=(2, 3))))[:6] * 4
        strokes += [(number, (int(x) + 2, int(y) + 4, int(x) + length - 2, int(y) + 4)) for y, x in places]
    return strokes


def write_tutorial(folder):
    """Twelve photos, every fourth of a healthy plant, strokes for the first three, and masks for the first six."""
    for name in ("images", "masks", "strokes"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for number in range(1, 13):
        photo, mask = leaves(number + 1, spots=(0, 18, 9, 26)[number % 4])
        photo.save(folder / "images" / f"plant{number:02}.jpg", quality=92)
        if number <= 3:
            painted = Image.new("L", mask.size)
            for own, line in strokes_for(mask):
                ImageDraw.Draw(painted).line(line, fill=own + 1, width=5)
            painted.save(folder / "strokes" / f"plant{number:02}.png")
        if number <= 6:
            mask.save(folder / "masks" / f"plant{number:02}_mask.png")


def write_resources():
    icon().save(RESOURCES / "clustercraft.png", optimize=True)
    photo, mask = leaves(1)
    photo.save(RESOURCES / "samples" / "leaves.jpg", quality=92, subsampling=0)
    mask.save(RESOURCES / "samples" / "leaves_mask.png", optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tutorial", type=Path, metavar="FOLDER", help="write the tutorial's photos instead")
    if folder := parser.parse_args().tutorial:
        write_tutorial(folder)
    else:
        write_resources()
