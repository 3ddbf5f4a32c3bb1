"""All that a page says about one trained model."""

from dataclasses import dataclass

import numpy as np

from assayd.cli.model_summary import cautions
from assayd.models.dictionary import Dictionary
from assayd.models.manifest import Manifest
from assayd_train.progress import Progress
from assayd_train.report.answers import Answers, left_out_answers
from assayd_train.report.mixtures import Mixture, example_mixtures
from assayd_train.report.regions import Regions, deciding_regions
from assayd_train.training import Trained


@dataclass(frozen=True)
class Findings:
    trained: Trained
    manifest: Manifest
    cautions: list[str]
    answers: Answers
    regions: Regions | None  # None with one class
    mixtures: list[Mixture]  # of lrsc alone


def examine(trained: Trained, manifest: Manifest, progress: Progress) -> Findings:
    """`manifest` is that of the model's file, where there is one."""
    regions, mixtures = None, []
    if fit := trained.fit:
        kept = trained.dataset.without(trained.outliers)
        rng = np.random.default_rng(manifest.training.seed)
        regions = deciding_regions(fit.classifier, manifest.method, kept, rng, progress)
        if isinstance(fit.classifier, Dictionary):
            mixtures = example_mixtures(fit.classifier, kept, fit.left_out)
    answers = left_out_answers(trained)
    return Findings(trained, manifest, list(cautions(manifest)), answers, regions, mixtures)
