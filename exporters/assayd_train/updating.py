"""Adding spectra, a class or enhancement nodes to a model, from its file and the new data alone.

Preprocessing and existing nodes stay. The output layer, calibration and limits are fitted to all
spectra, so a chain of updates gathers no error.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from assayd.analysis.measurement import Target
from assayd.analysis.quality import QUALITY_CHECKS
from assayd.arrays import Floats
from assayd.errors import ConfigurationError, RefusedError
from assayd.models.manifest import Manifest
from assayd.preprocessing.resampling import Axis
from assayd.rules import FileRules
from assayd_train.dataset.dataset import Dataset, extended
from assayd_train.dataset.listing import Example
from assayd_train.dataset.screening import find_outliers
from assayd_train.export.training_part import Stored
from assayd_train.methods.fit import Fit, Options
from assayd_train.methods.registry import METHODS
from assayd_train.network import broad
from assayd_train.network.layers import Enhance
from assayd_train.network.member import Network
from assayd_train.network.nodes import Chain
from assayd_train.progress import Progress, silent
from assayd_train.strangers import with_stranger_trials
from assayd_train.training import LeftOut, Settings, Trained, complete, screened

# While the spectra have grown by no more than this share, the old ones keep their left-out scores
# and distances. A validation by ten folds departs from the model by twice as much.
MOST_CARRIED_GROWTH = 0.05
SCALE_CHECKS = ("signal", "scale")


def update_model(
    stored: Stored,
    examples: Sequence[Example],
    rules: FileRules,
    name: str,
    more_nodes: int = 0,
    progress: Progress = silent,
) -> Trained:
    manifest, classifier, record = stored.manifest, stored.classifier, stored.manifest.training
    if more_nodes and not isinstance(classifier, Network):
        raise ConfigurationError(
            "This model is no network, so it has no enhancement nodes; leave "
            "--enhancement-nodes out."
        )
    whole, known = _with_examples(stored, examples, rules), len(stored.dataset.spectra)
    found = find_outliers(whole.spectra, whole.partition, record.screening)
    outliers = stored.outliers | {row: reason for row, reason in found.items() if row >= known}
    dataset = screened(whole, outliers)
    # Seeded by the parent's gain too, or a second update would add the same nodes again.
    rng = np.random.default_rng([record.seed, abs(hash(manifest.gain))])
    method, parameters, fit = METHODS[manifest.method], dict(manifest.parameters), None
    if isinstance(classifier, Network) and more_nodes:
        classifier = widened(classifier, dataset.spectra, more_nodes, rng)
        key = "N3" if "N3" in parameters else "added nodes"
        parameters[key] = int(parameters.get(key, 0)) + more_nodes
    carried = stored.left_out if _is_small(stored, dataset) and not more_nodes else None
    if classifier:
        first = len(carried.scores) if carried else 0
        fit = method.refit(classifier, dataset.spectra, dataset.partition, first)
        fit = _with_old_scores(fit, stored, dataset, carried)
        fit = replace(
            fit,
            parameters=parameters,
            tuned=record.tuned,
            fitness=record.fitness,
            notes=record.notes,
        )
    elif len(dataset.classes) > 1:  # a model of one class has no nodes to keep
        fit = method.fit(dataset.spectra, dataset.partition, Options(), rng, progress)
    settings = Settings.of(manifest, name)
    trained = complete(fit, whole, outliers, settings, rng, stored.sha256, carried)
    if carried:
        return trained.with_record(strangers=record.strangers)
    return with_stranger_trials(trained, settings, progress)


def widened(network: Network, spectra: Floats, count: int, rng: Generator) -> Network:
    """With `count` more enhancement nodes, shared among the members. Its readouts need a refit."""
    members = list(network.members)
    for turn, member in enumerate(members[:count]):
        *layers, last = member.layers
        earlier = [last] if isinstance(last, Enhance) else []
        layers += [] if earlier else [last]
        features = Chain((), spectra).then(*layers).values
        parts = [*earlier, broad.enhancement(features, len(range(turn, count, len(members))), rng)]
        joined = Enhance(np.hstack([p.weights for p in parts]), np.hstack([p.bias for p in parts]))
        members[turn] = replace(member, layers=(*layers, joined))
    return Network(tuple(members))


def _with_examples(stored: Stored, examples: Sequence[Example], rules: FileRules) -> Dataset:
    old = stored.dataset
    if not examples:
        return old
    whole = extended(old, examples, rules, Target(Axis(old.axis), old.signal, stored.typical))
    if whole.duplicates - old.duplicates == len(examples):
        raise RefusedError(
            "The model holds every one of these spectra already; give it new ones, or train anew "
            "to change a label."
        )
    _require_same_scale(stored.manifest, whole, len(old.spectra))
    return whole


def _require_same_scale(manifest: Manifest, whole: Dataset, first: int) -> None:
    """Many spectra in another quantity would pass screening, and widen every limit."""
    rows = range(first, len(whole.spectra))
    known = [row for row in rows if whole.origins[row].label in manifest.classes]
    for check, values in zip(QUALITY_CHECKS, whole.quality[known].T, strict=True):
        limit = manifest.quality_limits[check.name]
        if check.name in SCALE_CHECKS and known and not check.passes(np.median(values), limit):
            raise RefusedError(
                f"Most of the new spectra are far {'weaker' if check.is_minimum else 'larger'} "
                "than the model's own of their classes; export the same quantity as then, or say "
                "what they hold with --y-kind."
            )


def _is_small(stored: Stored, dataset: Dataset) -> bool:
    groups, known = dataset.partition.groups, len(stored.left_out.scores)
    touched = int(np.isin(groups, groups[known:]).sum())
    growth = (known + touched) / stored.left_out.validated - 1
    # A new spectrum can tie two old groups together, and then their old answers no longer hold.
    regrouped = len(set(groups[:known].tolist())) != len(
        stored.dataset.without(stored.outliers).partition.members
    )
    return (
        dataset.classes == stored.manifest.classes
        and not regrouped
        and growth <= MOST_CARRIED_GROWTH
    )


def _with_old_scores(fit: Fit, stored: Stored, dataset: Dataset, carried: LeftOut | None) -> Fit:
    correction = None
    if stored.correction is not None:
        correction = np.zeros_like(dataset.partition.targets)
        columns = [dataset.classes.index(label) for label in stored.manifest.classes]
        correction[: len(stored.correction), columns] = stored.correction
    if carried:
        left_out = np.vstack([carried.scores, fit.left_out])
    else:  # the old spectra helped to choose the nodes, so their scores keep the correction
        left_out = fit.left_out if correction is None else fit.left_out + correction
    return replace(fit, left_out=left_out, correction=correction)
