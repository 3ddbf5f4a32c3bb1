"""From labelled spectra to a model: screening, a method, calibration and limits."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs
from numpy.random import Generator

from assayd.analysis.quality import QUALITY_CHECKS
from assayd.arrays import Floats
from assayd.errors import RefusedError
from assayd.models.calibration import probabilities
from assayd.models.dictionary import ATOM_CLASSES, ATOMS, CHANNELS, Dictionary
from assayd.models.manifest import (
    Manifest,
    OneClass,
    OnnxGraph,
    ScorerSpec,
    SparseRepresentation,
    TrainingRecord,
)
from assayd.models.model import AXIS, TYPICAL, Model
from assayd.models.scorers import Scored, Scorer, score_by_dictionary, score_one_class
from assayd.result import timestamp
from assayd_train.calibration import fit_gain
from assayd_train.dataset.dataset import Dataset
from assayd_train.dataset.screening import find_outliers
from assayd_train.methods.fit import Fit, Options
from assayd_train.methods.registry import METHODS
from assayd_train.network.member import Network
from assayd_train.novelty import fit_novelty
from assayd_train.progress import Progress, silent
from assayd_train.record import accuracy_by_class, dropped_spectra, suspects


@dataclass(frozen=True, kw_only=True)
class Settings:
    name: str = "model"
    method: str = "auto"
    seed: int = 0
    min_confidence: float = 0.9
    false_alarm_rate: float = 0.05
    screening: str = "distance"
    alarm_share: float = 1.0  # of that rate which the limits aim at; the rest is a margin
    options: Options = field(default_factory=Options)

    @classmethod
    def of(cls, manifest: Manifest, name: str) -> "Settings":
        """For a model that is made from another."""
        return cls(
            name=name,
            method=manifest.method,
            seed=manifest.training.seed,
            min_confidence=manifest.min_confidence,
            false_alarm_rate=manifest.novelty.false_alarm_rate,
            screening=manifest.training.screening,
        )


@dataclass(frozen=True, eq=False)
class LeftOut:
    """What the spectra that were not dropped gave without their group. It sets gain and limits."""

    scores: Floats  # [spectra, classes]
    distances: Floats  # [spectra, SHAPE_DISTANCES]
    validated: int  # the number of spectra when all were last left out in turn
    # Not kept in the model file:
    probabilities: Floats | None = None  # [spectra, classes]
    novelty: Floats | None = None  # [spectra]


@dataclass(frozen=True)
class Trained:
    model: Model  # scores in float64: the reference for the export
    fit: Fit | None  # None with one class
    dataset: Dataset  # with the outliers
    outliers: Mapping[int, str]
    left_out: LeftOut

    def with_record(self, **facts: Any) -> "Trained":
        """With these fields of its `TrainingRecord` changed."""
        manifest = self.model.manifest
        manifest = structs.replace(manifest, training=structs.replace(manifest.training, **facts))
        return replace(self, model=Model(manifest, self.model.arrays, self.model.scorer))


def train_model(whole: Dataset, settings: Settings, progress: Progress = silent) -> Trained:
    outliers = find_outliers(whole.spectra, whole.partition, settings.screening)
    dataset = screened(whole, outliers)
    rng, fit = np.random.default_rng(settings.seed), None
    if len(whole.classes) > 1:
        method = METHODS[settings.method]
        fit = method.fit(dataset.spectra, dataset.partition, settings.options, rng, progress)
    return complete(fit, whole, outliers, settings, rng)


def screened(whole: Dataset, outliers: Mapping[int, str]) -> Dataset:
    dataset = whole.without(outliers)
    for own, label in enumerate(dataset.classes):
        if len(set(dataset.partition.groups[dataset.partition.classes == own].tolist())) < 2:
            raise RefusedError(
                f'The class "{label}" has fewer than two samples whose spectra are not flat; '
                "measure it again, or remove it."
            )
    return dataset


def complete(
    fit: Fit | None,
    whole: Dataset,
    outliers: Mapping[int, str],
    settings: Settings,
    rng: Generator,
    parent: str | None = None,
    carried: LeftOut | None = None,
) -> Trained:
    """Calibrate a fit and set its limits. Every method, and every update, ends here."""
    dataset = whole.without(outliers)
    spectra, partition = dataset.spectra, dataset.partition
    left_out = fit.left_out if fit else partition.targets
    gain = fit_gain(fit.left_out_by_member, partition.targets) if fit else 1.0
    shares = probabilities(fit.left_out_by_member, gain) if fit else left_out
    best = shares.argmax(axis=1)
    spec, scorer, arrays = _scorer(fit, gain, dataset)
    known = carried.distances if carried else None
    aim = settings.alarm_share * settings.false_alarm_rate
    novelty = fit_novelty(spectra, partition, left_out, best, aim, rng, known)
    manifest = Manifest(
        name=settings.name,
        version=timestamp(time.time())[:19] + "Z",
        method=settings.method,
        parameters=dict(fit.parameters) if fit else {},
        classes=dataset.classes,
        signal=dataset.signal,
        scorer=spec,
        gain=gain,
        min_confidence=settings.min_confidence,
        novelty=structs.replace(novelty.spec, false_alarm_rate=settings.false_alarm_rate),
        quality_limits={
            check.name: float(check.learn_limit(values))
            for check, values in zip(QUALITY_CHECKS, dataset.quality.T, strict=True)
        },
        training=TrainingRecord(
            seed=settings.seed,
            screening=settings.screening,
            accuracy=accuracy_by_class(whole, outliers, best, scorer),
            dropped=dropped_spectra(whole, outliers),
            duplicates=whole.duplicates,
            tuned=fit.tuned if fit else False,
            fitness=fit.fitness if fit else (),
            notes=fit.notes if fit else (),
            parent=parent,
            unmarked_replicates=sum(origin.found_replicate is not None for origin in whole.origins),
            suspects=suspects(dataset, shares),
        ),
    )
    arrays |= {AXIS: dataset.axis, TYPICAL: np.array([spectra.mean(axis=0), spectra.std(axis=0)])}
    arrays |= novelty.arrays
    validated = carried.validated if carried else len(spectra)
    record = LeftOut(left_out, novelty.distances, validated, shares, novelty.left_out)
    return Trained(Model(manifest, arrays, scorer), fit, whole, outliers, record)


def _scorer(
    fit: Fit | None, gain: float, dataset: Dataset
) -> tuple[ScorerSpec, Scorer, dict[str, Floats]]:
    """What the manifest says of the scorer, the scorer in float64, and the arrays that it needs."""
    if fit is None:
        return OneClass(), score_one_class, {}
    if isinstance(classifier := fit.classifier, Dictionary):
        sources = tuple(origin.source for origin in dataset.origins)
        arrays: dict[str, Floats] = {
            ATOMS: classifier.atoms.astype(np.float32),
            ATOM_CLASSES: classifier.classes.astype(float),
            CHANNELS: classifier.channels.astype(float),
        }
        spec = SparseRepresentation(classifier.view, *classifier.stop, sources)
        return spec, partial(score_by_dictionary, classifier, gain), arrays
    members = tuple(member.name for member in classifier.members)
    return OnnxGraph(members), partial(_score_by_network, classifier, gain), {}


def _score_by_network(network: Network, gain: float, spectra: Floats) -> Scored:
    scores = network.member_scores(spectra)
    return Scored(probabilities(scores, gain), scores.mean(axis=1))
