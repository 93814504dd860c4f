"""Writes CSV that opens cleanly in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...core.model.text import printable
from ..access import read_bytes, write_bytes

CsvValue = str | int | float | None


def _cell(value: CsvValue) -> CsvValue:
    if isinstance(value, float):
        return f"{value:.8g}"
    if isinstance(value, str):
        # A spreadsheet would run these as formulas; the apostrophe keeps them text.
        return printable("'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value)
    return value


def write_table(path: Path, rows: Iterable[Sequence[CsvValue]]) -> None:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([_cell(value) for value in row] for row in rows)
    text = buffer.getvalue()
    # Excel needs the byte order mark for anything but ASCII; scripts are happier without it.
    write_bytes(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))


def read_table(path: Path) -> list[list[CsvValue]]:
    """One that `write_table` wrote, as text. Writing it again changes nothing, unless it has negative numbers."""
    return [list(row) for row in csv.reader(io.StringIO(read_bytes(path).decode("utf-8-sig"), newline=""))]
