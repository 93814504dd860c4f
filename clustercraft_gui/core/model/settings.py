"""What decides a k-means run."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from ..runtime.errors import require
from .band_numbers import check_bands
from .colours import Colour, check_colours

Space = Literal["lab", "rgb"]
Lens = Literal["colour", "texture", "content", "bands"]
Init = Literal["auto", "kmeans++", "random"]

MAX_K = 256
MAX_SEED = 2**31 - 1
MAX_ITERATIONS = 10_000
LENSES: tuple[Lens, ...] = get_args(Lens)
FULL_SCALE: dict[Space, float] = {"lab": 100.0, "rgb": 255.0}
SPACE_NAMES: dict[Space, str] = {"lab": "Lab", "rgb": "RGB"}


@dataclass(frozen=True)
class Settings:
    k: int = 5
    space: Space = "lab"
    lightness: float = 1.0
    init: Init = "auto"
    starts: tuple[Colour, ...] = ()
    locks: tuple[Colour, ...] = ()
    seed: int = 0
    tol: float = 0.001
    max_iter: int = 100
    by: Lens = "colour"
    bands: tuple[int, ...] = ()  # those that count under the bands lens; none for all

    def __post_init__(self) -> None:
        require_whole("k", self.k, 1, MAX_K)
        require_whole("The seed", self.seed, 0, MAX_SEED)
        require_whole("The iteration limit", self.max_iter, 1, MAX_ITERATIONS)
        require(self.space in get_args(Space), "The colour space must be lab or rgb.")
        require(self.init in get_args(Init), "The start must be auto, kmeans++, random or a list of colours.")
        require(0 <= self.lightness <= 1, "The lightness weight must be from 0 to 1.")
        require(math.isfinite(self.tol) and 0 <= self.tol <= 1, "The tolerance must be from 0 to 1.")
        require(self.by in LENSES, f"The lens must be one of {', '.join(LENSES)}.")
        check_bands(self.bands)
        check_colours(*self.starts, *self.locks)
        require(len(self.locks) <= self.k, f"k cannot be below the {len(self.locks)} locked colours.")
        require(len(self.locks) + len(self.starts) <= MAX_K, f"At most {MAX_K} colours can be given.")

    @property
    def working_space(self) -> Space:
        """That of the centroids. Another lens's three axes are taken as they are, like red, green and blue."""
        return self.space if self.by == "colour" else "rgb"

    @property
    def lens_choice(self) -> tuple[Lens, tuple[int, ...]]:
        """The lens, with the bands that it counts."""
        return self.by, self.bands if self.by == "bands" else ()


def lens_named(name: str) -> str:
    return name.lower().replace("color", "colour")


def require_whole(name: str, value: int, low: int, high: int) -> None:
    require(
        isinstance(value, int) and low <= value <= high,
        f"{name} must be a whole number from {low} to {high}.",
    )
