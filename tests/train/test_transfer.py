"""The mistakes that would spoil a transfer in silence."""

import numpy as np
import pytest

from tests import materials
from tests.materials import band, labelled, two_columns, write_table
from tests.train.cases import call, call_json, refusal

BEFORE = np.array([y for _, y in labelled(4, seed=1)])
NOISE = np.random.default_rng(0).normal(0, 5e-4, BEFORE.shape)
AFTER = 0.95 * BEFORE + 0.05 * band(8300, width=400) + NOISE


def table(path, spectra):
    return write_table(path, [(y,) for y in spectra], columns=())


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        (BEFORE, np.roll(AFTER, 1, axis=0), "another order"),
        (AFTER, BEFORE, "more like the model's"),
        (BEFORE, BEFORE, "the same spectra"),
        (BEFORE, 100 * AFTER, "differ in scale"),
        (BEFORE, np.vstack([AFTER[:6], NOISE[6], AFTER[7:]]), "b.csv spectrum 7 differ far more"),
    ],
)
def test_pairs_without_labels_that_do_not_belong_together_are_refused(
    tmp_path, model_file, source, target, cause
):
    data = table(tmp_path / "a.csv", source), table(tmp_path / "b.csv", target)
    words = "--source", data[0], "--target", data[1], "--out", tmp_path / "n.assay"
    assert cause in refusal("transfer", model_file, *words)


def test_files_pair_as_people_count_and_the_noise_floor_filter_stays(tmp_path):
    old = materials.train(tmp_path / "m.assay", "--method", "lrsc", "--noise-floor", per_class=5)
    (tmp_path / "new").mkdir()
    for number, y in enumerate(AFTER, 1):
        (tmp_path / "new" / f"scan {number}.csv").write_text(two_columns(y))
    words = "--source", table(tmp_path / "a.csv", BEFORE), "--target", tmp_path / "new"
    (facts,) = call_json("transfer", old, *words, "--out", tmp_path / "n.assay")
    assert "noise floor" in facts["parameters"]
    assert "moved by 12 pairs" in call("inspect", tmp_path / "n.assay")[0]
