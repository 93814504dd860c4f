"""Walks a PNG's chunks without reading their data."""

from collections.abc import Iterator
from typing import BinaryIO


def chunk_kinds(file: BinaryIO) -> Iterator[bytes]:
    """Each chunk's four letters, with the file at the start of that chunk's data."""
    file.seek(8)
    while len(header := file.read(8)) == 8:
        end = file.tell() + int.from_bytes(header[:4]) + 4  # after the checksum
        yield header[4:]
        file.seek(end)
