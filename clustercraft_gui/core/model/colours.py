"""Single sRGB colours, and the names of the palettes. Everywhere a colour is a lower-case `#rrggbb` string."""

import colorsys
import re
from collections.abc import Iterable, Sequence
from typing import SupportsFloat

from ..runtime.errors import require

Colour = str

PALETTES = {
    "own": "Own colours",
    "classic": "Classic",
    "colourblind": "Colour-blind safe",
    "sequential": "Sequential",
}


def to_hex(rgb: Iterable[SupportsFloat]) -> Colour:
    return "#" + bytes(round(float(channel)) for channel in rgb).hex()


def to_rgb(colour: Colour) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def is_grey(colour: Colour) -> bool:
    return len(set(to_rgb(colour))) == 1


def check_colours(*colours: Colour) -> None:
    for colour in colours:
        require(re.fullmatch("#[0-9a-f]{6}", colour), f"{colour[:20]!r} is not a colour such as #3a7d44.")


def parse_colour(text: str) -> Colour:
    """Reads `#3a7d44`, `3A7D44` or `#fa0`."""
    match = re.fullmatch("#?([0-9a-f]{6})|#([0-9a-f]{3})", text.strip().lower())
    require(match, f"{text[:20]!r} is not a colour such as #3a7d44.")
    assert match
    return "#" + (match[1] or "".join(digit * 2 for digit in match[2]))


def parse_colours(colours: str | Iterable[str | Sequence[float]]) -> tuple[Colour, ...]:
    """Reads hex values as people paste them, or a list of hex values or (red, green, blue)."""
    if isinstance(colours, str):
        colours = re.findall(r"""#?[^\s,;#"'\[\]]+""", colours)
    parsed = []
    for colour in colours:
        if isinstance(colour, str):
            parsed.append(parse_colour(colour))
        else:
            require(
                len(colour) == 3 and all(0 <= channel <= 255 for channel in colour),
                "A colour needs three values from 0 to 255.",
            )
            parsed.append(to_hex(colour))
    return tuple(parsed)


CLASS_COLOURS = ("#4b5058", "#2fae66", "#ffd84d", "#58a6ff", "#f778ba", "#f0883e", "#a371f7", "#39c5cf")


def distinct_colour(number: int, first: Sequence[Colour] = CLASS_COLOURS) -> Colour:
    """The colours of `first`, and then hues a golden angle apart."""
    if number < len(first):
        return first[number]
    rgb = colorsys.hls_to_rgb(number * 0.381966 % 1, (0.36, 0.54, 0.72)[number % 3], 0.62 + number % 2 * 0.2)
    return to_hex(255 * channel for channel in rgb)


def over_photos(colour: Colour) -> Colour:
    """For a mask's value that is laid over its photo, where a light grey would hardly show."""
    if colour == "#000000" or not is_grey(colour):
        return colour
    return "#ff7a1a" if colour == "#ffffff" else "#a371f7"
