"""The `training/` part of a model file: all that an update needs, and a station never loads."""

from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from assayd.arrays import Floats
from assayd.errors import RefusedError
from assayd.models.archive import TRAINING, read_archive, refusing_damage
from assayd.models.manifest import Manifest, SparseRepresentation
from assayd.models.model import AXIS, TYPICAL
from assayd.models.scorers import load_dictionary
from assayd_train.dataset.dataset import Dataset, Origin, labelled
from assayd_train.methods.fit import Classifier
from assayd_train.network.layers import Layer
from assayd_train.network.member import Member, Network
from assayd_train.training import LeftOut, Trained

INDEX = TRAINING + "index.json"
SPECTRA, QUALITY, CORRECTION = (TRAINING + name for name in ("spectra", "quality", "correction"))
SCORES, DISTANCES = TRAINING + "left_out/scores", TRAINING + "left_out/distances"
LAYERS = {kind.__name__: kind for kind in get_args(Layer)}


class _Layer(msgspec.Struct):
    kind: str
    values: dict[str, int | tuple[int, ...]]
    arrays: dict[str, str]  # the name in the archive of each field that is an array


class _Index(msgspec.Struct):
    origins: list[Origin]
    outliers: dict[int, str]
    validated: int
    layers: list[_Layer]
    members: list[tuple[str, list[int]]]  # the name, and the layers with the readout last


@dataclass(frozen=True)
class Stored:
    manifest: Manifest
    sha256: str
    typical: Floats
    dataset: Dataset  # with the outliers
    outliers: dict[int, str]
    classifier: Classifier | None
    left_out: LeftOut
    correction: Floats | None


def pack(trained: Trained) -> tuple[bytes, dict[str, NDArray[Any]]]:
    """The index, and the arrays by name."""
    dataset, fit, left_out = trained.dataset, trained.fit, trained.left_out
    arrays = {SPECTRA: dataset.spectra.astype(np.float32), QUALITY: dataset.quality}
    arrays |= {SCORES: left_out.scores, DISTANCES: left_out.distances}
    if fit and fit.correction is not None:
        arrays[CORRECTION] = fit.correction
    members = fit.classifier.members if fit and isinstance(fit.classifier, Network) else ()
    index = _Index(list(dataset.origins), dict(trained.outliers), left_out.validated, [], [])
    numbers: dict[Layer, int] = {}  # members share their leading layers
    for member in members:
        path = (*member.layers, member.readout)
        index.members.append((member.name, [numbers.setdefault(at, len(numbers)) for at in path]))
    for layer, number in numbers.items():
        index.layers.append(described := _Layer(type(layer).__name__, {}, {}))
        for each in fields(layer) if is_dataclass(layer) else msgspec.structs.fields(layer):
            if isinstance(value := getattr(layer, each.name), np.ndarray):
                described.arrays[each.name] = name = f"{TRAINING}layers/{number}/{each.name}"
                arrays[name] = value
            else:
                described.values[each.name] = value
    return msgspec.json.encode(index), arrays


def read_stored(path: Path) -> Stored:
    archive = read_archive(path, training=True)
    if INDEX not in archive.files:
        raise RefusedError(
            f"{path} was written with --no-training-data, so it cannot be updated or transferred; "
            "train anew without that option."
        )
    manifest = archive.manifest
    with refusing_damage(path):
        index, arrays = msgspec.json.decode(archive.files[INDEX], type=_Index), archive.arrays()
        layers = [
            LAYERS[each.kind](**each.values, **{key: arrays[at] for key, at in each.arrays.items()})
            for each in index.layers
        ]
        members = tuple(
            Member(name, tuple(layers[at] for at in numbers[:-1]), layers[numbers[-1]])
            for name, numbers in index.members
        )
        classifier: Classifier | None = Network(members) if members else None
        if isinstance(manifest.scorer, SparseRepresentation):
            classifier = load_dictionary(manifest.scorer, arrays, len(manifest.classes))
        spectra = arrays[SPECTRA].astype(float)
        return Stored(
            manifest,
            archive.sha256,
            arrays[TYPICAL],
            labelled(arrays[AXIS], manifest.signal, spectra, arrays[QUALITY], index.origins),
            index.outliers,
            classifier,
            LeftOut(arrays[SCORES], arrays[DISTANCES], index.validated),
            arrays.get(CORRECTION),
        )
