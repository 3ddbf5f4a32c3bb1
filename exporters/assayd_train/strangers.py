"""What a model can see: how often each class, had it never been trained, would pass as another."""

from collections import Counter
from dataclasses import replace

import numpy as np

from assayd.analysis.analyse import analyse_prepared
from assayd.models.manifest import StrangerTrial
from assayd_train.dataset.dataset import Dataset
from assayd_train.dataset.grouping import LEAST_GROUPS
from assayd_train.fan_out import fan_out
from assayd_train.methods.registry import METHODS
from assayd_train.progress import Progress, silent
from assayd_train.training import Settings, Trained, complete
from assayd_train.validation import Partition

MOST_SPECTRA = 250  # for all trials together, unless that leaves a class too few
LEAST_PER_CLASS = 10


def with_stranger_trials(
    trained: Trained, settings: Settings, progress: Progress = silent
) -> Trained:
    """The nodes and parameters stay. Output layer, calibration and limits are fitted anew."""
    if (fit := trained.fit) is None:
        return trained
    dataset = trained.dataset.without(trained.outliers)
    sample = dataset.sample(MOST_SPECTRA, LEAST_PER_CLASS, np.random.default_rng(settings.seed))

    def trial(own: int) -> StrangerTrial | None:
        rest, refit = _without_class(sample, own), None
        if len(rest.partition.members) < (LEAST_GROUPS if len(rest.classes) > 1 else 2):
            return None
        if len(rest.classes) > 1:
            refit = METHODS[settings.method].refit(fit.classifier, rest.spectra, rest.partition, 0)
        model = complete(refit, rest, {}, settings, np.random.default_rng(settings.seed)).model
        strangers = sample.spectra[sample.partition.classes == own]
        answers = analyse_prepared(model, strangers)
        labels = Counter(answer.label for answer in answers if answer.label)
        likeliest = max(labels, key=labels.__getitem__, default=None)
        return StrangerTrial(sample.classes[own], len(strangers), labels.total(), likeliest)

    count = len(sample.classes)
    trials = progress(fan_out(trial, range(count), "threads"), count, "Leaving each class out")
    return trained.with_record(strangers=tuple(filter(None, trials)))


def _without_class(dataset: Dataset, own: int) -> Dataset:
    rest = dataset.take(np.flatnonzero(dataset.partition.classes != own))
    classes, groups = rest.partition.classes, rest.partition.groups
    return replace(
        rest,
        classes=rest.classes[:own] + rest.classes[own + 1 :],
        partition=Partition(classes - (classes > own), groups, len(rest.classes) - 1),
    )
