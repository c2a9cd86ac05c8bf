"""A trained network, run by ONNX Runtime."""

import threading
from collections.abc import Callable
from typing import Any

from stemfold.alphabet import encode
from stemfold.models.base import Limits, Model
from stemfold.probabilities import PairProbabilities

INPUT, OUTPUT = "bases", "probabilities"


class Network(Model):
    """An ONNX graph from base codes (L,) to probabilities (L, L), loaded when first needed.

    It runs on the calling thread alone: batches are spread over cores by sequence.
    """

    max_length = 3000  # memory grows with L², to some gigabytes here

    def __init__(self, read_graph: Callable[[], bytes]) -> None:
        self._read_graph = read_graph
        self._session: Any = None
        self._loading = threading.Lock()

    def _probabilities(self, sequence: str, limits: Limits) -> PairProbabilities:
        with self._loading:
            self._session = self._session or _session(self._read_graph())
        (matrix,) = self._session.run([OUTPUT], {INPUT: encode(sequence)})
        return PairProbabilities.from_dense(matrix)


def _session(graph: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # An arena would keep the longest sequence's memory for each member of an ensemble.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
