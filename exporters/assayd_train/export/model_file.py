"""Writing a `.assay` file, once its graph is shown to agree with the float64 model."""

import hashlib
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile, ZipInfo

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from assayd.analysis.self_test import answers_for
from assayd.arrays import Floats
from assayd.errors import RefusedError
from assayd.loading import load_model
from assayd.models.archive import GRAPH, MANIFEST, MOST_SERVING_BYTES
from assayd.models.manifest import Expected
from assayd.models.model import SELF_TEST, Model
from assayd.models.scorers import OnnxScorer
from assayd_train.export.training_part import INDEX, pack
from assayd_train.network.member import Network
from assayd_train.training import Trained

PARITY = 1e-3
PROBES = 96
SELF_TEST_SPECTRA_PER_VERDICT = 4


def export_model(trained: Trained, path: Path, *, training_data: bool = True) -> Model:
    """Write the file, and return the model as a station would load it."""
    reference = trained.model
    probes = _probes(trained.dataset.without(trained.outliers).spectra, np.random.default_rng(0))
    files = {}
    if trained.fit and isinstance(network := trained.fit.classifier, Network):
        files[GRAPH] = checked_graph(network, reference, probes)
    spectra, expected = _self_test(reference, probes)
    arrays: dict[str, NDArray[Any]] = {**reference.arrays, SELF_TEST: spectra}
    if training_data:
        files[INDEX], stored = pack(trained)
        arrays |= stored
    files |= {f"{name}.npy": _npy(array) for name, array in arrays.items()}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = replace(reference.manifest, self_test=expected, files=hashes)
    return _write({MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)), **files}, path)


def checked_graph(network: Network, reference: Model, probes: Floats) -> bytes:
    """The graph in float32 where that agrees with the reference, and else in float64."""
    from assayd_train.export.translate import to_onnx  # onnx takes half a second to import

    wanted = reference.scorer(probes)
    for precision in (np.float32, np.float64):
        graph = to_onnx(network, probes.shape[1], reference.manifest.gain, precision)
        if len(graph) > 0.9 * MOST_SERVING_BYTES:
            raise RefusedError(
                f"The network takes {len(graph) // 2**20} MB, which is more than a station loads; "
                "give it fewer nodes."
            )
        found = OnnxScorer(graph)(probes)
        # Scores far from 0 to 1 belong to strangers, and float32 holds them only relatively.
        score_gap = np.abs(found.scores - wanted.scores) / np.maximum(1, np.abs(wanted.scores))
        gap = np.max([score_gap, np.abs(found.probabilities - wanted.probabilities)])
        if gap <= PARITY:
            return graph
    raise RefusedError(
        f"onnxruntime differs from the trained model by {gap:.2g}, where {PARITY:g} is allowed, so "
        "nothing was exported; train again with another --seed."
    )


def _probes(spectra: Floats, rng: np.random.Generator) -> Floats:
    """Training spectra, then ones that training never saw: blends, and blends with a band added."""
    first, second = spectra[rng.integers(len(spectra), size=(2, PROBES))]
    shares = rng.uniform(-0.2, 0.6, (PROBES, 1))
    shares[: PROBES // 3] = 0
    probes = first + shares * (second - first)
    place = np.linspace(0, 1, spectra.shape[1]) - rng.random((PROBES // 3, 1))
    probes[-len(place) :] += first.std() / 4 * np.exp(-((place / 0.02) ** 2))
    rounded: Floats = probes.astype(np.float32).astype(float)
    return rounded


def _self_test(reference: Model, probes: Floats) -> tuple[Floats, tuple[Expected, ...]]:
    """A few spectra of each verdict, none so near a limit that rounding could change it."""
    probes = np.vstack([probes, np.zeros_like(probes[0])])
    chosen: dict[int, Expected] = {}
    for row, answer in enumerate(answers_for(reference, probes)):
        confidence = max(answer.probabilities, default=0)
        minimum = reference.manifest.min_confidence
        clear = abs((answer.novelty or 0) - 1) > 0.1 and abs(confidence - minimum) > 5 * PARITY
        alike = sum(each.verdict == answer.verdict for each in chosen.values())
        if row == len(probes) - 1 or (clear and alike < SELF_TEST_SPECTRA_PER_VERDICT):
            chosen[row] = answer
    return probes[list(chosen)].astype(np.float32), tuple(chosen.values())


def _npy(array: NDArray[Any]) -> bytes:
    np.save(buffer := BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()


def _write(files: Mapping[str, bytes], path: Path) -> Model:
    # A station may be watching `path`, and an older model there must outlive a failure here.
    try:
        with TemporaryDirectory(prefix=".assayd-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with ZipFile(draft, "w") as archive:
                for name, content in files.items():
                    archive.writestr(ZipInfo(name), content)
            model = load_model(draft)
            draft.replace(path)
    except OSError as error:
        raise RefusedError(
            f"{path} cannot be written ({error.strerror}); give --out a place that can."
        ) from error
    return model
