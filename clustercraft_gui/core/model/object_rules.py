"""Which of a class's connected pieces count as objects."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from ..runtime.errors import require
from .settings import require_whole

MAX_OBJECT_PIXELS = 300_000_000


@dataclass(frozen=True)
class ObjectRules:
    """A class that lies inside another is neither filtered nor split: its objects go with those that hold them."""

    min_pixels: int = 1
    max_pixels: int | None = None
    border: bool = True  # keep the objects that touch it
    split: bool = False
    inside: tuple[tuple[str, str], ...] = ()  # the name of an inner class or cluster, and that of its outer one

    def __post_init__(self) -> None:
        require_whole("The smallest object", self.min_pixels, 0, MAX_OBJECT_PIXELS)
        if self.max_pixels is not None:
            require_whole("The largest object", self.max_pixels, 1, MAX_OBJECT_PIXELS)
            require(self.min_pixels <= self.max_pixels, "The largest object cannot be smaller than the smallest.")
        outer_of = dict(self.inside)
        require(len(outer_of) == len(self.inside), "A class can be measured inside only one other.")
        require(
            not outer_of.keys() & set(outer_of.values()),
            "A class that is measured inside another cannot itself hold one.",
        )

    @property
    def names(self) -> set[str]:
        return {name for pair in self.inside for name in pair}

    def whole(self, outer: str) -> str:
        """In words, all that an object of this class consists of."""
        return " + ".join([outer, *(inner for inner, own in self.inside if own == outer)])

    def among(self, names: Collection[str]) -> ObjectRules:
        """Without what it says of other classes than these."""
        return replace(self, inside=tuple(pair for pair in self.inside if all(name in names for name in pair)))

    def renamed(self, old: str, new: str) -> ObjectRules:
        names = {old: new}
        return replace(self, inside=tuple((names.get(a, a), names.get(b, b)) for a, b in self.inside))
