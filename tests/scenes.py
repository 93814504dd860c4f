"""Generated inputs."""

import csv

import numpy as np
import tifffile
from PIL import Image

SOIL, LEAF, SPOT = (120, 90, 60), (60, 150, 50), (230, 200, 40)


def photo(seed=0, height=60, width=80):
    """Smooth colour fields with noise: many colours, and no obvious clusters."""
    rng = np.random.default_rng(seed)
    coarse = Image.fromarray(rng.integers(0, 256, (4, 5, 3), np.uint8))
    smooth = np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))
    return (smooth + rng.normal(0, 6, smooth.shape)).clip(0, 255).astype(np.uint8)


def disc(height=90, width=120, x=40, y=35, radius=25):
    rows, columns = np.indices((height, width))
    return (rows - y) ** 2 + (columns - x) ** 2 <= radius**2


def leaf(seed=0, spot=True, noise=5):
    """A leaf on soil, perhaps with a spot; and its classes 0, 1 and 2."""
    classes = disc(x=40 + seed % 7 * 4).astype(np.uint8)
    if spot:
        classes[disc(x=40 + seed % 7 * 4, radius=9)] = 2
    colours = np.array([SOIL, LEAF, SPOT])[classes] + np.random.default_rng(seed).normal(0, noise, (*classes.shape, 3))
    return colours.clip(0, 255).astype(np.uint8), classes


def save(array, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **options)
    return path


def load(path):
    with Image.open(path) as image:
        return image.copy()


def leaf_folder(folder, count=6):
    """`images` and `masks`; the last leaf is healthy."""
    for number in range(count):
        pixels, classes = leaf(number, spot=number < count - 1)
        save(pixels, folder / "images" / f"leaf{number}.png")
        save(classes, folder / "masks" / f"leaf{number}_mask.png")
    return folder / "images", folder / "masks"


def quarters(x):
    rows, columns = np.indices((90, 120))
    return (1 + (rows > 35) + 2 * (columns > x)).astype(np.uint8)


CONTENTS = {
    "photo": lambda n: leaf(n)[0],
    "flat": lambda n: leaf(n, noise=0)[0],
    "glowing": lambda n: (leaf(n)[1] > 0) * leaf(n, noise=25)[0][..., 1].clip(60),
    "black leaf": lambda n: leaf(n)[1] != 1,
    "black rust": lambda n: leaf(n)[1] != 2,
    "plant": lambda n: (leaf(n)[1] > 0) * np.uint8(255),
    "classes": lambda n: leaf(n)[1],
    "leaf": lambda n: (leaf(n)[1] == 1) * np.uint8(255),
    "rust": lambda n: (leaf(n)[1] == 2) * np.uint8(255),
    "1 on 2": lambda n: 2 - (leaf(n)[1] > 0).astype(np.uint8),
    "colours": lambda n: np.uint8([(0, 0, 0), (128, 0, 0), (0, 128, 0)])[leaf(n)[1]],
    "point": lambda n: disc(x=40 + n % 7 * 4, radius=0) * np.uint8(255),
    "field of view": lambda n: disc(x=60, y=45, radius=44) * np.uint8(255),
    "another rater": lambda n: disc(x=40 + n % 7 * 4, radius=23) * np.uint8(255),
    "each leaf": lambda n: (leaf(n)[1] > 0) * quarters(40 + n % 7 * 4),
}


def lay_out(folder, layout, names=(1, 2, 3)):
    for number, name in enumerate(names):
        for pattern, content in layout.items():
            path = folder / pattern.format(name)
            save(CONTENTS[content](number), path, **({"quality": 98} if path.suffix == ".jpg" else {}))
    return folder


def weave(seed=0, x=70):
    """A grey disc of level threads on upright ones, of equal mean and contrast; and where the disc is."""
    rng, inside = np.random.default_rng(seed), disc(160, 200, x, 80, 50)
    noise = rng.normal(size=(2, 160, 200))
    level, upright = (sum(np.roll(noise[axis], step, 1 - axis) for step in range(6)) for axis in (0, 1))
    return (128 + 14 * np.where(inside, level, upright)).clip(0, 255).astype(np.uint8), inside


def spectra(seed=0, bands=7):
    """(height, width, bands) in which the first three hold only noise; and the three classes that the last two show.

    One of those differs by a few counts in 30,000, which eight bits would lose.
    """
    rng, classes = np.random.default_rng(seed), leaf(seed)[1]
    values = rng.normal(2000, 300, (*classes.shape, bands))
    values[..., -2] = rng.normal(30_000 + 20.0 * (classes == 1), 1)
    values[..., -1] = rng.normal(500 + 3000.0 * (classes == 2), 60)
    return values.round().astype(np.uint16), classes


def save_bands(values, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, values, photometric="minisblack", planarconfig="contig", **options)
    return path


def strokes_on(classes, every=12):
    """Level strokes that keep clear of the borders, as class numbers plus one."""
    inner = np.ones(classes.shape, bool)
    for axis, step in ((0, 2), (0, -2), (1, 2), (1, -2)):
        inner &= np.roll(classes, step, axis) == classes
    return (inner & (np.arange(len(classes))[:, None] % every < 2)) * (classes + np.uint8(1))


def jaccard(first, second):
    return (first & second).sum() / (first | second).sum()


def seeds(seed=0, count=60, radius=12, stretch=1.0, side=400, press=0.04):
    """Ellipses that lie against each other in clumps, each with its own number. They vary by 15% in size."""
    random, numbers = np.random.default_rng(seed), np.zeros((side, side), np.uint16)
    placed, reach = [], int(radius * stretch * 1.2) + 2
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    while len(placed) < count:
        size, angle, heading = radius * random.uniform(0.85, 1.15), *random.uniform(0, 2 * np.pi, 2)
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        shape = np.hypot(along / stretch, across) <= size
        joins = placed and random.random() < 0.7
        start = placed[random.integers(len(placed))] if joins else random.uniform(reach, side - reach, 2)
        # It slides away from its neighbour until they only just press on each other.
        for step in range(3 * reach if joins else 1):
            row, column = (start + step * np.array([np.sin(heading), np.cos(heading)])).astype(int)
            if not (reach < row < side - reach - 1 and reach < column < side - reach - 1):
                break
            under = numbers[row - reach : row + reach + 1, column - reach : column + reach + 1]
            if (under[shape] > 0).mean() <= press:
                placed.append(np.array([row, column]))
                under[shape & (under == 0)] = len(placed)
                break
    return numbers


def painted(classes, seed=0, noise=4):
    colours = np.array([SOIL, LEAF, SPOT])[classes.astype(np.uint8)]
    return (colours + np.random.default_rng(seed).normal(0, noise, colours.shape)).clip(0, 255).astype(np.uint8)


def cells(shift=0):
    """Three cells with none, one and two nuclei; a fourth cut by the border; and a nucleus that lies in no cell."""
    classes = np.zeros((120, 200), np.uint8)
    for number, x, y, radius in (
        *((1, 30, 30, 15), (1, 90, 40, 22 + shift), (1, 150, 70, 25), (1, 60, 115, 18)),
        *((2, 104, 40, 10), (2, 140, 70, 6), (2, 162, 70, 5 + shift), (2, 60, 112, 5), (2, 20, 80, 4)),
    ):
        classes[disc(120, 200, x, y, radius)] = number
    return classes


CELL_CLASSES = {"k": 3, "classes": {"cell": [LEAF], "nucleus": [SPOT]}}


def cell_folder(folder, count=6):
    for number in range(count):
        save(painted(cells(number % 3), number), folder / "images" / f"cells{number}.png")
        save(cells(number % 3), folder / "masks" / f"cells{number}.png")
    return folder / "images", folder / "masks"


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
