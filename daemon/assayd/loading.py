"""Opening a model file for use."""

from pathlib import Path

from assayd.analysis.self_test import passes_self_test
from assayd.errors import ModelError
from assayd.models.archive import read_archive, refusing_damage
from assayd.models.model import Model
from assayd.models.scorers import load_scorer


def load_model(path: Path) -> Model:
    """The model in a `.assay` file, once it has matched its hashes and passed its self-test."""
    archive = read_archive(path)
    with refusing_damage(path):
        arrays = archive.arrays()
        model = Model(archive.manifest, arrays, load_scorer(archive, arrays), archive.sha256)
        if not passes_self_test(model):
            raise ModelError(
                f"{path} does not give the answers of its own self-test; copy the file that "
                "`assayd train` wrote again, unchanged."
            )
    return model
