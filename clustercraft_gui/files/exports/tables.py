"""Writes CSV that opens cleanly in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ...core.model.text import printable
from ..access import writing

CsvValue = str | int | float | None


def safe_text(text: str) -> str:
    """A spreadsheet would run some text as a formula; an apostrophe keeps it text."""
    return printable("'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text)


def _cell(value: CsvValue) -> CsvValue:
    if isinstance(value, float):
        return f"{value:.8g}"
    return safe_text(value) if isinstance(value, str) else value


def write_rows(
    path: Path, header: Sequence[CsvValue], rows: Iterable[Sequence[CsvValue]], texts: Iterable[CsvValue]
) -> None:
    """Writes cells that are safe already, as they come. `texts` are all that may occur in the rows."""
    # Excel needs the byte order mark for anything but ASCII; scripts are happier without it.
    is_ascii = all(str(text).isascii() for text in (*header, *texts))
    with writing(path) as file:
        text = io.TextIOWrapper(file, "utf-8" if is_ascii else "utf-8-sig", newline="")
        try:
            csv.writer(text).writerows(chain([header], rows))
        finally:
            text.detach()


def write_table(path: Path, table: Iterable[Sequence[CsvValue]]) -> None:
    header, *rows = ([_cell(value) for value in row] for row in table)
    write_rows(path, header, rows, chain.from_iterable(rows))


def read_rows(path: Path) -> Iterator[list[str]]:
    """Of a table that we wrote, with its header."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from csv.reader(file)
