"""From labelled spectra to a model: screening, a method, calibration and limits."""

import time
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from numpy.random import Generator

from assayd.analysis.quality import QUALITY_CHECKS, Batch
from assayd.arrays import Floats, Integers
from assayd.errors import RefusedError
from assayd.models.calibration import probabilities
from assayd.models.manifest import (
    ClassAccuracy,
    DroppedSpectrum,
    Manifest,
    OneClass,
    OnnxGraph,
    TrainingRecord,
)
from assayd.models.model import AXIS, NOVELTY, TYPICAL, Model
from assayd.models.scorers import Scored, score_one_class
from assayd.result import timestamp
from assayd_train.calibration import fit_gain
from assayd_train.dataset.dataset import Dataset
from assayd_train.dataset.screening import find_outliers
from assayd_train.methods.auto import fit_auto
from assayd_train.methods.fit import Fit
from assayd_train.network.member import Network
from assayd_train.novelty import fit_novelty
from assayd_train.progress import Progress, silent
from assayd_train.validation import Partition

METHODS: dict[str, Callable[[Floats, Partition, Generator, Progress], Fit]] = {"auto": fit_auto}


@dataclass(frozen=True, kw_only=True)
class Settings:
    name: str = "model"
    method: str = "auto"
    seed: int = 0
    min_confidence: float = 0.9
    false_alarm_rate: float = 0.05


@dataclass(frozen=True)
class Trained:
    model: Model  # scores in float64: the reference for the export
    network: Network | None
    dataset: Dataset  # less the outliers


def train_model(whole: Dataset, settings: Settings, progress: Progress = silent) -> Trained:
    outliers = find_outliers(whole.spectra, whole.partition)
    kept = ~np.isin(np.arange(len(whole.spectra)), list(outliers))
    dataset = whole.take(kept)
    spectra, partition = dataset.spectra, dataset.partition
    _require_two_groups_per_class(dataset)
    rng = np.random.default_rng(settings.seed)
    if partition.class_count == 1:
        network, left_out, gain = None, partition.targets, 1.0
    else:
        fit = METHODS[settings.method](spectra, partition, rng, progress)
        network, left_out = fit.network, fit.left_out
        gain = fit_gain(left_out, partition.targets)
    scorer = partial(_score, network, gain) if network else score_one_class
    novelty = fit_novelty(spectra, partition, left_out, settings.false_alarm_rate, rng)

    # New samples will have their outliers too, so the accuracy counts them.
    guesses = np.empty(len(kept), int)
    guesses[kept] = left_out.argmax(axis=1)
    if outliers:
        guesses[~kept] = scorer(whole.spectra[~kept]).scores.argmax(axis=1)
    manifest = Manifest(
        name=settings.name,
        version=timestamp(time.time())[:19] + "Z",
        method=settings.method,
        classes=dataset.classes,
        signal=dataset.signal,
        scorer=OnnxGraph(tuple(each.name for each in network.members)) if network else OneClass(),
        gain=gain,
        min_confidence=settings.min_confidence,
        novelty=novelty.spec,
        quality_limits=_quality_limits(dataset),
        training=_record(whole, guesses, outliers, settings.seed),
    )
    arrays = {AXIS: dataset.axis, TYPICAL: np.array([spectra.mean(axis=0), spectra.std(axis=0)])}
    for each in fields(novelty.shapes):
        arrays[NOVELTY + each.name] = getattr(novelty.shapes, each.name)
    return Trained(Model(manifest, arrays, scorer), network, dataset)


def _score(network: Network, gain: float, spectra: Floats) -> Scored:
    scores = network.scores(spectra)
    return Scored(probabilities(scores, gain), scores)


def _require_two_groups_per_class(dataset: Dataset) -> None:
    for own, label in enumerate(dataset.classes):
        if len(set(dataset.partition.groups[dataset.partition.classes == own].tolist())) < 2:
            raise RefusedError(
                f'The class "{label}" has fewer than two samples whose spectra are not flat; '
                "measure it again, or remove it."
            )


def _quality_limits(dataset: Dataset) -> dict[str, float]:
    batch = Batch(dataset.prepared)
    return {check.name: float(check.learn_limit(check.measure(batch))) for check in QUALITY_CHECKS}


def _record(
    whole: Dataset, guesses: Integers, outliers: dict[int, str], seed: int
) -> TrainingRecord:
    accuracy = []
    for own, label in enumerate(whole.classes):
        rows = whole.partition.classes == own
        groups = len(set(whole.partition.groups[rows].tolist()))
        right = int((guesses[rows] == own).sum())
        accuracy.append(
            ClassAccuracy(label, int(rows.sum()), groups, right, label in whole.ungrouped)
        )
    dropped = tuple(
        DroppedSpectrum(whole.examples[row].source, whole.examples[row].label, reason)
        for row, reason in outliers.items()
    )
    return TrainingRecord(
        seed=seed, accuracy=tuple(accuracy), dropped=dropped, duplicates=whole.duplicates
    )
