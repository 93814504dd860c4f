"""Reads GIMP palettes, and writes palettes for design tools."""

import json
import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...core.model.colours import Colour, to_hex, to_rgb
from ...core.runtime.errors import FileError
from ..access import ForeignFileError, read_bytes, read_json, refusing, write_bytes
from ..formats import PALETTE_FORMATS, format_of


@dataclass(frozen=True)
class Swatch:
    name: str
    colour: Colour
    share: float | None


def read_gpl(path: Path) -> tuple[Colour, ...]:
    with refusing("read the palette", path):
        lines = [line.strip() for line in read_bytes(path, 1 << 20).decode("utf-8-sig", "replace").splitlines()]
        if next(filter(None, lines), "").lower() != "gimp palette":
            raise FileError("it does not start with “GIMP Palette” in UTF-8 text")
        colours = []
        for number, line in enumerate(lines, 1):
            if line and not re.match(r"#|gimp palette$|(name|columns|channels)\s*:", line, re.IGNORECASE):
                match = re.match(r"([0-9]{1,3})\s+([0-9]{1,3})\s+([0-9]{1,3})(\s|$)", line)
                rgb = [int(value) for value in match.groups()[:3]] if match else []
                if not rgb or max(rgb) > 255:
                    raise FileError(f"line {number} is not three values from 0 to 255")
                colours.append(to_hex(rgb))
        if not colours:
            raise FileError("it has no colours")
        return tuple(colours)


def _gpl(swatches: Sequence[Swatch]) -> bytes:
    rows = ["{:3} {:3} {:3}\t{}".format(*to_rgb(swatch.colour), swatch.name) for swatch in swatches]
    return "\n".join(["GIMP Palette", "Name: ClusterCraft", "#", *rows, ""]).encode()


def _ase(swatches: Sequence[Swatch]) -> bytes:
    content = b"ASEF" + struct.pack(">HHI", 1, 0, len(swatches))
    for swatch in swatches:
        name = (swatch.name[:255] + "\0").encode("utf-16-be")
        rgb = (channel / 255 for channel in to_rgb(swatch.colour))
        block = struct.pack(">H", len(name) // 2) + name + b"RGB " + struct.pack(">fffH", *rgb, 2)
        content += struct.pack(">HI", 1, len(block)) + block
    return content


def _css(swatches: Sequence[Swatch]) -> bytes:
    variables: dict[str, Colour] = {}
    for number, swatch in enumerate(swatches):
        name = re.sub(r"[^\w]+", "-", swatch.name.lower()).strip("-") or "colour"
        while name in variables:
            name += f"-{number}"
        variables[name] = swatch.colour
    return (":root {\n" + "".join(f"  --{name}: {colour};\n" for name, colour in variables.items()) + "}\n").encode()


def _json(swatches: Sequence[Swatch]) -> bytes:
    entries = [{"name": s.name, "hex": s.colour, "rgb": to_rgb(s.colour), "share": s.share} for s in swatches]
    return (json.dumps(entries, indent=2, ensure_ascii=False) + "\n").encode()


def _is_palette(path: Path) -> bool:
    with suppress(FileError, OSError):
        if path.suffix.lower() == ".css":
            return bool(re.fullmatch(rb":root \{(\s+--\S+: #\w{6};)*\s*\}\s*", read_bytes(path, 1 << 20)))
        entries = read_json(path, 1 << 20)
        return isinstance(entries, list) and all(isinstance(each, dict) and "hex" in each for each in entries)
    return False


def refuse_other_than_palette(path: Path) -> None:
    """Most files that end in .json or .css are something else."""
    if path.suffix.lower() in (".json", ".css") and path.is_file() and path.stat().st_size and not _is_palette(path):
        raise ForeignFileError("replace", path, "it is not a palette")


def write_palette(path: Path, swatches: Sequence[Swatch]) -> None:
    format_of(path, PALETTE_FORMATS)
    write_bytes(path, {".gpl": _gpl, ".ase": _ase, ".css": _css, ".json": _json}[path.suffix.lower()](swatches))
