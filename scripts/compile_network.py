"""Compiles the graphs in resources/network from their text. The app then needs no `onnx`, which is slow to import."""

from pathlib import Path

import onnx.parser

FOLDER = Path(__file__).parent.parent / "resources" / "network"


def compiled(source):
    return onnx.parser.parse_model(source.read_text("utf-8")).SerializeToString()


if __name__ == "__main__":
    for source in FOLDER.glob("*.txt"):
        source.with_suffix(".onnx").write_bytes(compiled(source))
