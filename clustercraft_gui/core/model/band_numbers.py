"""Lists of bands, as users type and read them. Bands are numbered from 1."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from ..runtime.errors import require

MAX_BANDS = 256


def check_bands(numbers: Iterable[object]) -> None:
    require(
        all(type(number) is int and 1 <= number <= MAX_BANDS for number in numbers),
        f"Bands are numbered from 1, and no image has more than {MAX_BANDS}.",
    )


def parse_bands(text: str) -> tuple[int, ...]:
    """Reads "4, 3, 2" or "1-4, 7", in the order given."""
    numbers: list[int] = []
    for part in re.findall(r"[^\s,;]+", re.sub(r"\s*(?:[-–]|to)\s*", "-", text).replace("and", ",")):
        match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        require(match, f"{text[:20]!r} is not a list of bands such as 1-4, 7.")
        assert match
        first, last = int(match[1]), int(match[2] or match[1])
        check_bands((first, last))
        numbers += range(first, last + 1) if first <= last else range(first, last - 1, -1)
    return tuple(numbers)


def band_list(numbers: Sequence[int]) -> str:
    """Such as "1 to 4, 7 and 8"."""
    parts = []
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in group]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def named_bands(numbers: Sequence[int]) -> str:
    return f"{'band' if len(numbers) == 1 else 'bands'} {band_list(numbers)}"
