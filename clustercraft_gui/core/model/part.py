"""What an image is divided into."""

from dataclasses import dataclass

from .colours import Colour


@dataclass(frozen=True)
class Part:
    """A cluster or a class, measured."""

    number: int
    name: str
    colour: Colour  # as it is drawn
    pixels: int
    share: float | None  # None for a class that is left out of the total
    area: float | None  # in the result's unit, squared
