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

UNTRIED = (
    "How well this model rejects other materials was not measured, since no class could be left "
    "out; classify some known impostors before relying on it."
)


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
            # Ranked by the dictionary's own scores, which are those that the charts show.
            own = fit.left_out if fit.correction is None else fit.left_out - fit.correction
            mixtures = example_mixtures(fit.classifier, kept, own)
    answers = left_out_answers(trained)
    return Findings(trained, manifest, _cautions(manifest), answers, regions, mixtures)


def _cautions(manifest: Manifest) -> list[str]:
    texts = list(cautions(manifest))
    return texts if manifest.training.strangers else [*texts, UNTRIED]
