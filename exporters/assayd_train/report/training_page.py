"""The page of `assayd train --report`."""

from pathlib import Path

import numpy as np

from assayd.errors import RefusedError
from assayd.models.manifest import Manifest
from assayd.models.model import Model
from assayd_train.dataset.dataset import Dataset
from assayd_train.evaluation.comparison import Evaluation, compare
from assayd_train.evaluation.peers import PEERS
from assayd_train.methods.fit import Options
from assayd_train.progress import Progress
from assayd_train.report.findings import examine
from assayd_train.report.page import write_page
from assayd_train.training import Trained

MOST_COMPARED, LEAST_PER_CLASS = 250, 10


def write_training_report(
    trained: Trained, model: Model, path: Path, progress: Progress, options: Options
) -> None:
    """`model` is the file that was written, and `options` are those that it was trained with."""
    evaluation, obstacle = None, None
    if trained.fit:
        try:
            evaluation = _beside_peers(trained.dataset, model.manifest, options, progress)
        except RefusedError as error:  # too few samples to hold some out
            obstacle = str(error).partition(";")[0]
    write_page(
        "training.html",
        path,
        trained.dataset,
        findings=examine(trained, model.manifest, progress),
        sha256=model.identity.sha256,
        evaluation=evaluation,
        obstacle=obstacle,
    )


def _beside_peers(
    dataset: Dataset, manifest: Manifest, options: Options, progress: Progress
) -> Evaluation:
    """The method is trained anew on each fold, as the peers are, so that none has more to go on."""
    method, record = manifest.method, manifest.training
    if method in ("bl", "pso-bl"):  # a swarm on each fold would take many minutes
        method, options = "bl", options.sized_as(manifest.parameters)
    sample = dataset.sample(MOST_COMPARED, LEAST_PER_CLASS, np.random.default_rng(record.seed))
    methods = [method, *PEERS]
    return compare(sample, methods, [record.screening], "folds", options, record.seed, progress)
