"""Names, counts and scores as text that is safe to show and to store."""

import re
from pathlib import Path


def one_line(text: str) -> str:
    """Without control characters. Joiners stay, since emoji and some scripts need them."""
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", text)


def shown(path: Path) -> str:
    """A file's name as text, even if it is not valid in the system's encoding."""
    return printable(path.name or str(path))


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def count_of(count: int, noun: str) -> str:
    """Such as "1 image" or "2 images"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def score_text(value: float | None, digits: int = 3) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def sentence(note: str) -> str:
    """A note, with a capital and a full stop. k keeps its case."""
    return f"{note}." if note.startswith("k ") else f"{note[:1].upper()}{note[1:]}."
