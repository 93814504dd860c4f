"""Whether the hot loops compile to vector instructions."""

import re
import tempfile
from pathlib import Path

from clustercraft_gui.core.drawing import composing
from clustercraft_gui.core.kmeans import assign, histogram, lloyd
from clustercraft_gui.core.labels import smoothing
from clustercraft_gui.core.lenses import colour
from clustercraft_gui.core.runtime import jit

from .common import table

# Each kernel, and an operation that its hot loop must do on vectors.
LOOPS = {
    "Colour keys, when counting": (histogram._tally, "and"),
    "Colour keys, when labelling": (histogram._look_up, "and"),
    "Lab's cube root": (colour._to_lab, "fdiv"),
    "Distances in the search": (lloyd.iterate_on_cells, "fmul"),
    "Distances in border leaves": (assign._filter, "fmul"),
    "Finding borders to smooth": (smoothing._vote, "xor"),
    "Composing a frame": (composing._compose, "shl"),
}


def main(arguments):
    rows = []
    # Cached code cannot be inspected.
    with tempfile.TemporaryDirectory() as folder:
        jit.CACHE = Path(folder)
        for name, (kernel, operation) in LOOPS.items():
            (code,) = kernel.load().inspect_llvm().values()
            widths = re.findall(rf"= {operation} [a-z ]*<(\d+) x (\w+)>", code)
            rows.append([name, " × ".join(max(widths, key=lambda width: int(width[0]))) if widths else "scalar"])
    table("Vector instructions", ["loop", "widest vector"], rows)
