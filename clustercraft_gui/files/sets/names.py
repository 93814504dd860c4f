"""File names as words and numbers. The word lists here only hint at a file's role; pairing does not need them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

Tokens = tuple[str, ...]

_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_MASK_WORD = re.compile(
    r"\w*masks?|gts?|gtfine|ground|(ground)?truths?|labels?|labelids|lbls?|segs?|segmentation\w*|ann|annot\w*"
    r"|manual|fg|foreground|binary|instances?|targets?|trimaps?"
)
_PHOTO_WORD = re.compile(r"\w*images?|imgs?|photos?|rgb|raw|originals?|inputs?|jpe?g|png|tiff?|bmp")


def plain(text: str) -> str:
    """As one spelling: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", text)


def find_tokens(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(plain(text)))


def tokens(text: str) -> Tokens:
    return tuple(token.casefold() for token in _TOKEN.findall(plain(text)))


def shape(words: Tokens) -> Tokens:
    """With every number replaced by one sign."""
    return tuple("#" if word.isdecimal() else word for word in words)


def unpadded(words: Tokens) -> Tokens:
    return tuple(word.lstrip("0") or "0" if word.isdecimal() else word for word in words)


def is_mask_word(word: str) -> bool:
    return bool(_MASK_WORD.fullmatch(word))


def is_photo_word(word: str) -> bool:
    return bool(_PHOTO_WORD.fullmatch(word))


@lru_cache(maxsize=4096)
def folder_words(folder: Path) -> frozenset[str]:
    """The words of a whole path, each with the number that follows it: `day_1` and `day1` are one word."""
    return frozenset(
        "".join(tokens(word))
        for part in folder.parts
        for word in re.findall(r"[^\W_]+(?:[\W_]+\d+(?![^\W_]))*", plain(part))
    )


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
        last = (
            len(name) - len(end) if len(name) - len(end) > first and name[len(name) - len(end) :] == end else len(name)
        )
        if len(names) == 1 and (numbers := [place for place, word in enumerate(name) if word.isdecimal()]):
            first, last = numbers[0], numbers[-1] + 1
        while last - first > 1 and is_photo_word(name[last - 1]):
            last -= 1
        while last - first > 1 and is_photo_word(name[first]):
            first += 1
        parts.append(slice(first, last))
    return parts
