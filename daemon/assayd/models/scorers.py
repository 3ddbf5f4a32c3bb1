"""What turns spectra on a model's axis into class scores."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np

from assayd.arrays import Floats
from assayd.models.archive import GRAPH, Archive
from assayd.models.calibration import probabilities
from assayd.models.dictionary import ATOM_CLASSES, ATOMS, CHANNELS, Dictionary
from assayd.models.homotopy import Stop
from assayd.models.manifest import OneClass, OnnxGraph, SparseRepresentation


@dataclass(frozen=True, slots=True)
class Scored:
    probabilities: Floats  # [spectra, classes]
    scores: Floats  # [spectra, classes], before calibration: near 1 for the class, else near 0
    coefficients: Floats | None = None  # [spectra, atoms], from a dictionary


Scorer: TypeAlias = Callable[[Floats], Scored]


def load_scorer(archive: Archive, arrays: Mapping[str, Floats]) -> Scorer:
    manifest = archive.manifest
    match manifest.scorer:
        case OnnxGraph():
            return OnnxScorer(archive.files[GRAPH])
        case SparseRepresentation():
            dictionary = load_dictionary(manifest.scorer, arrays, len(manifest.classes))
            return partial(score_by_dictionary, dictionary, manifest.gain)
        case OneClass():
            return score_one_class


def load_dictionary(
    spec: SparseRepresentation, arrays: Mapping[str, Floats], class_count: int
) -> Dictionary:
    channels, classes = arrays[CHANNELS].astype(int), arrays[ATOM_CLASSES].astype(int)
    stop = Stop(spec.penalty, spec.tolerance)
    return Dictionary(spec.view, channels, arrays[ATOMS].astype(float), classes, class_count, stop)


def score_by_dictionary(dictionary: Dictionary, gain: float, spectra: Floats) -> Scored:
    coefficients, residuals = dictionary.explain(spectra)
    return Scored(probabilities(1 - residuals, gain), 1 - residuals, coefficients)


def score_one_class(spectra: Floats) -> Scored:
    return Scored(ones := np.ones((len(spectra), 1)), ones)


class OnnxScorer:
    def __init__(self, graph: bytes) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at the import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # The default pool spins between spectra, and takes most of a core at a light load.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # The arena would keep the memory of the largest batch for ever.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        # Loading from bytes keeps a second copy of the weights. And alone in its folder, a graph
        # that refers to external data, which could change under us, fails to load.
        with TemporaryDirectory(prefix="assayd-") as folder:
            path = Path(folder, GRAPH)
            path.write_bytes(graph)
            try:
                self._session = onnxruntime.InferenceSession(
                    path, options, providers=["CPUExecutionProvider"]
                )
            except Exception as error:  # onnxruntime's errors have no base class of their own
                raise ValueError(f"onnxruntime refuses its graph: {error}") from error

    def __call__(self, spectra: Floats) -> Scored:
        inputs = {"spectra": np.ascontiguousarray(spectra, np.float32)}
        shares, scores = self._session.run(["probabilities", "scores"], inputs)
        return Scored(shares.astype(float), scores.astype(float))
