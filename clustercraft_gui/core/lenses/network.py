"""Runs DINOv2-small (Oquab et al., 2023) with ONNX Runtime, one layer at a time, so that it can be cancelled."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.arrays import Flags, Planes, Points
from ..runtime.parallel import THREADS
from ..runtime.progress import report

PATCH = 14  # pixels a side
GRAPHS = ("embed", "layer", "finish")
_LAYERS = 12
# Of the photos that it was trained on, from 0 to 1.
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[:, :, None, None]


def _session(graph: bytes) -> Any:
    # ONNX Runtime reports to Microsoft unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    # Idle threads would otherwise spin, on the cores that the next stage needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Network:
    """`graphs` are those named in GRAPHS, and `weights` have the names of the published model."""

    def __init__(self, graphs: Mapping[str, bytes], weights: Mapping[str, NDArray[np.float32]]) -> None:
        self._sessions = {name: _session(graph) for name, graph in graphs.items()}
        self._weights = weights

    def _run(self, graph: str, prefix: str, **inputs: NDArray[Any]) -> Points:
        session = self._sessions[graph]
        names = (each.name for each in session.get_inputs() if each.name not in inputs)
        result: Points = session.run(None, inputs | {name: self._weights[prefix + name] for name in names})[0]
        return result

    def features(self, rgb: Planes, kept: Flags) -> Points:
        """(patches, 384): what the network sees in each patch that is `kept`. It never sees the others.

        `rgb` runs from 0 to 255, and has PATCH pixels a side for each entry of `kept`.
        """
        image = ((rgb / 255 - _MEAN) / _DEVIATION)[None]
        grid = np.array([1, 384, *kept.shape], np.int64)
        tokens = self._run("embed", "embeddings.", image=image, grid=grid, kept=np.flatnonzero(kept))[0]
        for layer in range(_LAYERS):
            report("Looking at the content", layer, _LAYERS)
            tokens = self._run("layer", f"encoder.layer.{layer}.", before=tokens)
        return self._run("finish", "layernorm.", before=tokens)[1:]
