"""Each method on each split. Screening and tuning see the training part alone, and every held-out
spectrum is scored, outliers too. The outcome is plain values, for a table, JSON or a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from msgspec import Struct
from sklearn.base import clone

from assayd.arrays import Floats, Integers, Mask
from assayd.errors import RefusedError
from assayd.models.dictionary import Dictionary
from assayd_train.dataset.dataset import Dataset
from assayd_train.dataset.screening import find_outliers
from assayd_train.estimators import ESTIMATORS, MethodClassifier, SpectrumClassifier
from assayd_train.evaluation.peers import PEERS, PeerClassifier
from assayd_train.evaluation.protocols import Split, make_splits
from assayd_train.evaluation.statistics import Anova, Share, accuracy_interval, anova
from assayd_train.fan_out import fan_out
from assayd_train.methods.fit import Options
from assayd_train.methods.lrsc import grid
from assayd_train.methods.registry import METHODS
from assayd_train.progress import Progress, silent
from assayd_train.training import screened
from assayd_train.validation import Partition


class GridPoint(Struct, frozen=True):
    penalty: float
    tolerance: float
    accuracy: float


class Performance(Struct, frozen=True, kw_only=True):
    """One method, with one kind of screening, over all splits."""

    method: str
    screening: str
    accuracy: float
    interval: tuple[float, float]  # 95%
    by_split: tuple[float, ...]
    mean: float
    deviation: float | None  # None with one split
    confusion: tuple[tuple[int, ...], ...]  # [true class][best match]
    recall: tuple[Share | None, ...]  # by class; None for one that was never tested
    dropped: float  # training spectra screened out, as the mean over the splits
    parameters: tuple[dict[str, int | float | str], ...]  # as chosen on each split
    grid: tuple[GridPoint, ...]  # lrsc's held-out accuracy at each lambda and T


class Evaluation(Struct, frozen=True, kw_only=True):
    protocol: str
    seed: int
    classes: tuple[str, ...]
    spectra: int
    groups: int
    splits: int
    performances: tuple[Performance, ...]
    anova: dict[str, Anova | None]  # by screening
    cautions: tuple[str, ...]


@dataclass(frozen=True)
class _Outcome:
    guesses: Integers
    parameters: dict[str, int | float | str]
    grid_right: Integers | None  # [stops]


def compare(
    dataset: Dataset,
    methods: Sequence[str],
    screenings: Sequence[str],
    protocol: str,
    options: Options,
    seed: int,
    progress: Progress = silent,
) -> Evaluation:
    spectra, partition = dataset.spectra, dataset.partition
    if len(dataset.classes) < 2:
        raise RefusedError("These spectra are all of one class; add another to compare methods on.")
    screened(dataset, find_outliers(spectra, partition, "none"))  # refuses as `train` would
    splits = make_splits(protocol, partition, [origin.fold for origin in dataset.origins], seed)
    dropped = {
        (screening, turn): tuple(find_outliers(spectra[train], partition.take(train), screening))
        for screening, (turn, (train, _)) in product(screenings, enumerate(splits))
    }
    # Where two screenings drop the same spectra, one fit serves both.
    tasks = {
        (method, turn, rows): (_estimator(method, options, screening, seed), splits[turn])
        for method, ((screening, turn), rows) in product(methods, dropped.items())
    }
    tested = fan_out(partial(_test, spectra, partition, options), tasks.values(), "processes")
    outcomes = dict(zip(tasks, progress(tested, len(tasks), "Testing"), strict=True))
    performances = []
    for screening, method in product(screenings, methods):
        rows = [dropped[screening, turn] for turn in range(len(splits))]
        own = [outcomes[method, turn, each] for turn, each in enumerate(rows)]
        lost = float(np.mean(list(map(len, rows))))
        performances.append(_summary(method, screening, lost, own, splits, partition, options))
    return Evaluation(
        protocol=protocol,
        seed=seed,
        classes=dataset.classes,
        spectra=len(spectra),
        groups=len(partition.members),
        splits=len(splits),
        performances=tuple(performances),
        anova={
            screening: anova([one.by_split for one in performances if one.screening == screening])
            for screening in screenings
        },
        cautions=_cautions(dataset, splits),
    )


def _estimator(method: str, options: Options, screening: str, seed: int) -> SpectrumClassifier:
    if method in PEERS:
        return PeerClassifier(method, screening=screening, random_state=seed)
    own = {name: getattr(options, name) for name in METHODS[method].options}
    return ESTIMATORS[method](**own, screening=screening, random_state=seed)


def _test(
    spectra: Floats, partition: Partition, options: Options, task: tuple[SpectrumClassifier, Split]
) -> _Outcome:
    # A copy, so that the fitted model is freed with the task.
    estimator, (train, test) = clone(task[0]), task[1]
    estimator.fit(spectra[train], partition.classes[train], partition.groups[train])
    right = None
    if isinstance(estimator, MethodClassifier) and isinstance(
        dictionary := estimator.fit_.classifier, Dictionary
    ):
        rows, stops = dictionary.correlations(spectra[test]), grid(options)
        best = np.array([dictionary.represent(row, stops)[1].argmin(axis=1) for row in rows])
        right = np.sum(partition.classes[test] == estimator.classes_[best].T, axis=1)
    return _Outcome(estimator.predict(spectra[test]), estimator.parameters_, right)


def _summary(
    method: str,
    screening: str,
    dropped: float,
    outcomes: Sequence[_Outcome],
    splits: Sequence[Split],
    partition: Partition,
    options: Options,
) -> Performance:
    confusion = np.zeros((partition.class_count, partition.class_count), int)
    right, by_split = np.zeros(len(partition.classes)), []
    for outcome, (_, test) in zip(outcomes, splits, strict=True):
        np.add.at(confusion, (partition.classes[test], outcome.guesses), 1)
        right[test] += (hits := outcome.guesses == partition.classes[test])
        by_split.append(float(hits.mean()))
    tests = np.sum([split.test for split in splits], axis=0)
    counts = [outcome.grid_right for outcome in outcomes if outcome.grid_right is not None]
    shares = (np.sum(counts, axis=0) / tests.sum()).tolist() if counts else []
    hit_rates = right / np.maximum(tests, 1)

    def share(rows: Mask) -> Share:
        interval = accuracy_interval(hit_rates[rows], partition.groups[rows])
        return Share(float(right[rows].sum() / tests[rows].sum()), interval, int(rows.sum()))

    overall, by_class = share(tests > 0), (partition.targets.T == 1) & (tests > 0)
    return Performance(
        method=method,
        screening=screening,
        accuracy=overall.value,
        interval=overall.interval,
        by_split=tuple(by_split),
        mean=float(np.mean(by_split)),
        deviation=float(np.std(by_split, ddof=1)) if len(splits) > 1 else None,
        confusion=tuple(map(tuple, confusion.tolist())),
        recall=tuple(share(rows) if rows.any() else None for rows in by_class),
        dropped=dropped,
        parameters=tuple(outcome.parameters for outcome in outcomes),
        grid=tuple(GridPoint(*stop, at) for stop, at in zip(grid(options), shares, strict=False)),
    )


def _cautions(dataset: Dataset, splits: Sequence[Split]) -> tuple[str, ...]:
    cautions = []
    if dataset.ungrouped:
        cautions.append(
            f"The spectra of {', '.join(sorted(dataset.ungrouped))} are not divided into groups: "
            "replicates of one sample would flatter these figures. Mark them with a `group` "
            "column, a subfolder per sample or --group-pattern."
        )
    if dataset.duplicates:
        cautions.append(f"{dataset.duplicates} spectra exactly repeat another, and stayed with it.")
    if not all(np.all(train | test) for train, test in splits):
        cautions.append(
            "The folds cut through groups, so the rest of a tested group was kept from training."
        )
    return tuple(cautions)
