"""A trained network, run by ONNX Runtime."""

import os
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stemfold.alphabet import encode
from stemfold.models.base import Limits, Model
from stemfold.probabilities import PairProbabilities

INPUT, OUTPUT = "bases", "probabilities"


class Graph:
    """An ONNX graph, loaded when first needed.

    It runs on the calling thread alone: batches are spread over cores by sequence.
    """

    def __init__(self, read: Callable[[], bytes]) -> None:
        self._read = read
        self._session: Any = None
        self._loading = threading.Lock()

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> NDArray[np.float32]:
        """Its probabilities."""
        with self._loading:
            self._session = self._session or _session(self._read())
        return self._session.run([OUTPUT], inputs)[0]


class Network(Model):
    """A graph from base codes (L,) to probabilities (L, L)."""

    max_length = 3000  # memory grows with L², to some gigabytes here

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def _probabilities(self, sequence: str, limits: Limits) -> PairProbabilities:
        return PairProbabilities.from_dense(self._graph.run({INPUT: encode(sequence)}))


def _session(graph: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to its maker
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # An arena would keep the longest sequence's memory for each member of an ensemble.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
