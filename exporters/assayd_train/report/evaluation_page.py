"""The page of `assayd evaluate --report`."""

from pathlib import Path

from assayd_train.dataset.dataset import Dataset
from assayd_train.evaluation.comparison import Evaluation
from assayd_train.methods.fit import Options
from assayd_train.methods.registry import METHODS
from assayd_train.progress import Progress
from assayd_train.report.findings import examine
from assayd_train.report.page import write_page
from assayd_train.strangers import with_stranger_trials
from assayd_train.training import Settings, train_model


def write_evaluation_report(
    evaluation: Evaluation, dataset: Dataset, options: Options, path: Path, progress: Progress
) -> None:
    """Calibration, limits and regions belong to a model, so one is trained on all the spectra.

    Its method is the first of assayd's own, and not the best: that choice would flatter it.
    """
    findings = None
    if first := next((each for each in evaluation.performances if each.method in METHODS), None):
        settings = Settings(
            method=first.method, seed=evaluation.seed, screening=first.screening, options=options
        )
        trained = with_stranger_trials(train_model(dataset, settings, progress), settings, progress)
        findings = examine(trained, trained.model.manifest, progress)
    write_page("evaluation.html", path, dataset, evaluation=evaluation, findings=findings)
