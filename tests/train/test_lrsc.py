import numpy as np
import pytest
from sklearn.linear_model import lars_path

from assayd_train.methods import lrsc
from assayd_train.methods.fit import Options
from assayd_train.progress import silent
from assayd_train.validation import Partition
from tests import materials
from tests.train.cases import call, call_json, rocks


def test_left_out_scores_equal_the_papers_steps_without_that_group(monkeypatch):
    monkeypatch.setattr(lrsc, "SEARCH_SPECTRA", 20)  # so that some rows lie outside the search
    spectra, partition = rocks(noise=0.01)
    options = Options(view="raw", penalty=0.001, tolerance=0)
    fit = lrsc.fit_lrsc(spectra, partition, options, np.random.default_rng(0), silent)
    unit = spectra / np.linalg.norm(spectra, axis=1, keepdims=True)
    for y, group, scores in zip(unit, partition.groups, fit.left_out, strict=True):
        atoms, classes = (each[partition.groups != group] for each in (unit, partition.classes))
        found = lars_path(atoms.T, y, method="lasso", alpha_min=0.001 / len(y))[2][:, -1]
        wanted = [np.linalg.norm(y - (found * (classes == own)) @ atoms) for own in range(3)]
        np.testing.assert_allclose(1 - scores, wanted, atol=2e-3)
    assert not fit.tuned


def test_result_names_the_training_spectra_that_explain_the_sample(tmp_path):
    rows, model = materials.labelled(), tmp_path / "m.assay"
    table = materials.write_table(tmp_path / "t.csv", rows)
    fixed = ("--lambda", 1e-6, "--tolerance", 0, "--view", "raw")
    (facts,) = call_json("train", table, "--out", model, "--method", "lrsc", *fixed)
    assert facts["parameters"] == {"view": "raw", "lambda": 1e-6, "T": 0}
    new = [
        ("", 0.7 * rows[1][1] + 0.3 * rows[4][1]),
        ("", materials.stranger(np.random.default_rng(0))),
    ]
    blend, stranger = call_json("classify", model, materials.write_table(tmp_path / "n.csv", new))
    assert blend["label"] == min(blend["residuals"], key=blend["residuals"].get) == "granite"
    first, second = blend["explained_by"][:2]
    assert (first["source"], second["source"]) == (f"{table} spectrum 2", f"{table} spectrum 5")
    assert (first["label"], first["coefficient"]) == ("granite", pytest.approx(0.7, abs=0.05))
    assert stranger["verdict"] == "unknown"


@pytest.mark.parametrize(("view", "start"), [("raw", 0), ("slope-11", 5)])
def test_noise_floor_keeps_the_emission_lines(view, start):
    _, partition = rocks()
    rng, lines = np.random.default_rng(0), np.array([40, 41, 120, 200])
    spectra = rng.uniform(-1.2, 0.8, (36, 251))
    spectra[:, lines[:3]] += 10 * partition.targets
    spectra[7, lines[3]] = 5  # one spectrum above the limit is enough
    fit = lrsc.fit_lrsc(spectra, partition, Options(view=view, noise_floor=True), rng, silent)
    assert (fit.classifier.channels + start).tolist() == lines.tolist()
    assert fit.notes == ("The noise-floor filter kept 4 of 251 channels.",)


def test_noise_floor_says_when_it_removes_nothing(tmp_path):
    rows = [(label, y + at % 2) for at, (label, y) in enumerate(materials.labelled(8))]
    table = materials.write_table(tmp_path / "t.csv", rows)
    out, _ = call(
        "train", table, "--out", tmp_path / "m.assay", "--method", "lrsc", "--noise-floor"
    )
    assert "removed nothing" in out


def test_choosing_among_many_cells_does_not_lift_random_labels_above_chance():
    nested, hindsight = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        partition = Partition(np.arange(24) % 2, np.arange(24), 2)
        fit = lrsc.fit_lrsc(rng.normal(size=(24, 90)), partition, Options(), rng, silent)
        for shares, scores in ((nested, fit.left_out), (hindsight, fit.left_out - fit.correction)):
            shares.append(np.mean(scores.argmax(axis=1) == partition.classes))
        assert not fit.tuned
    # Two deviations of 288 tosses of a coin.
    assert np.mean(nested) < 0.5 + 0.06 < np.mean(hindsight)


@pytest.mark.parametrize(("most", "penalty"), [(250, 0.0001), (12, 0.1), (0, 0.1)])
def test_search_passes_over_dense_mixtures_but_keeps_the_sparsest(monkeypatch, most, penalty):
    monkeypatch.setattr(lrsc, "MOST_MIXED", most)
    monkeypatch.setattr(lrsc, "PENALTIES", (0.1, 0.0001))
    solved, scores = [], lrsc.left_out_scores

    def watched(dictionary, partition, stops, rows):
        solved.extend(stop.penalty for stop in stops if len(rows))
        return scores(dictionary, partition, stops, rows)

    monkeypatch.setattr(lrsc, "left_out_scores", watched)
    options = Options(view="raw", tolerance=0)
    lrsc.fit_lrsc(*rocks(noise=0.2), options, np.random.default_rng(0), silent)
    assert min(solved) == penalty
