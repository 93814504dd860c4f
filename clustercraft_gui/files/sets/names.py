"""File and folder names as words and numbers.

Names pair by what they share, whatever the words. The lists here only settle what that leaves open: which words
say nothing about a particular photo or class, and so what a flat image probably is.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

Tokens = tuple[str, ...]

SPLITS = frozenset(("train", "val", "valid", "validation", "test"))
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_MASK_WORD = re.compile(
    r"masks?|gts?|(ground)?truths?|labels?|lbls?|segs?|segmentations?|ann|annot(ation)?s?"
    r"|manual|fg|foreground|binary|instances?|targets?|trimaps?|mattes?|alphas?"
)
_PHOTO_WORD = re.compile(r"images?|imgs?|photos?|rgb|raw|originals?|inputs?|jpe?g|png|tiff?|bmp")
_JOINED_ENDING = re.compile(r"(?<=[^\W_])(?=(?:masks?|labels?|annot(?:ation)?s?|images?|imgs?)(?![a-z]))")


def plain(text: str) -> str:
    """As one spelling: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", text)


def find_tokens(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text))


def tokens(text: str) -> Tokens:
    return tuple(token.casefold() for token in _TOKEN.findall(plain(text)))


def spelled_words(text: str) -> Tokens:
    """Also parts `leafMask` and `trainannot`, and keeps the case."""
    return tuple(_TOKEN.findall(_JOINED_ENDING.sub(" ", _CAMEL_HUMP.sub(" ", plain(text)))))


def words(text: str) -> Tokens:
    return tuple(word.casefold() for word in spelled_words(text))


def shape(name: Tokens) -> Tokens:
    """With every number replaced by one sign."""
    return tuple("#" if word.isdecimal() else word for word in name)


def unpadded(name: Tokens) -> Tokens:
    return tuple(word.lstrip("0") or "0" if word.isdecimal() else word for word in name)


def is_mask_word(word: str) -> bool:
    return bool(_MASK_WORD.fullmatch(word))


def is_photo_word(word: str) -> bool:
    return bool(_PHOTO_WORD.fullmatch(word))


def is_generic(word: str) -> bool:
    return is_mask_word(word) or is_photo_word(word)


def says_mask(text: str) -> bool:
    return any(map(is_mask_word, words(text)))


@lru_cache(maxsize=1 << 16)
def _part_words(part: str) -> frozenset[str]:
    found: list[str] = []
    for word in words(part):
        if word.isdecimal() and found and not is_generic(found[-1]):
            found[-1] += word
        else:
            found.append(word)
    return frozenset(found)


@lru_cache(maxsize=1 << 16)
def folder_words(folder: Path) -> frozenset[str]:
    """The words of a whole path. `day_1` and `day1` are one word, while `masks1` shares its 1 with `images1`."""
    return frozenset().union(*map(_part_words, folder.parts))


def _shared_start(names: Sequence[Tokens]) -> Tokens:
    """The first words that most of the names have. A number must be in all of them, or it tells them apart."""
    start: Tokens = ()
    while names := [name for name in names if name[: len(start)] == start]:
        firsts = Counter(name[len(start)] for name in names if len(name) > len(start) + 1)
        word, count = firsts.most_common(1)[0] if firsts else ("", 0)
        if count < max(2, len(names) if word.isdecimal() else 0.6 * len(names)):
            break
        start += (word,)
    return start


def own_parts(names: Sequence[Tokens]) -> list[slice]:
    """For the name of each photo in a folder, the part that it does not share with the others."""
    start = _shared_start(names)
    firsts = [len(start) if name[: len(start)] == start and len(name) > len(start) else 0 for name in names]
    end = _shared_start([name[first:][::-1] for name, first in zip(names, firsts, strict=True)])[::-1]
    parts = []
    for name, first in zip(names, firsts, strict=True):
        last = len(name) - len(end)
        if last <= first or name[last:] != end:
            last = len(name)
        if len(names) == 1 and (numbers := [place for place, word in enumerate(name) if word.isdecimal()]):
            first, last = numbers[0], numbers[-1] + 1
        while last - first > 1 and is_photo_word(name[last - 1]):
            last -= 1
        while last - first > 1 and is_photo_word(name[first]):
            first += 1
        parts.append(slice(first, last))
    return parts


def shared_words(names: Sequence[Tokens]) -> frozenset[str]:
    """The words, wherever they stand, that most of several names have."""
    uses = Counter(word for name in names for word in set(name) if not word.isdecimal())
    return frozenset(word for word, count in uses.items() if count >= max(2, 0.6 * len(names)))


def shared_ends(stems: Sequence[str]) -> tuple[int, int]:
    """How many first and last characters several names all share."""
    if len(set(stems)) < 2:
        return 0, 0
    first, last = (
        len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))
        for texts in (stems, [stem[::-1] for stem in stems])
    )
    return first, last


def joints(stem: str, ends: Iterable[int]) -> Iterator[int]:
    """Where letters that run together may part a photo's name from an affix: at a capital, or in shared ends."""
    first, last = ends
    marked = {found.start() for pattern in (_CAMEL_HUMP, _JOINED_ENDING) for found in pattern.finditer(stem)}
    for place in range(1, len(stem)):
        if stem[place - 1 : place + 1].isalpha() and (place <= first or place >= len(stem) - last or place in marked):
            yield place
