import pickle

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score

from assayd_train import fan_out
from assayd_train.estimators import (
    AutoClassifier,
    BroadClassifier,
    SparseClassifier,
    SwarmClassifier,
)
from tests import materials
from tests.train.cases import call_json, rocks


def test_cross_val_score_gives_the_figures_of_evaluate(tmp_path, monkeypatch):
    monkeypatch.setattr(fan_out, "find_spec", lambda name: None)
    spectra, partition = rocks(noise=0.2)
    labels, folds = np.array(list("abc"))[partition.classes], np.arange(36) // 12
    rows = list(zip(labels, folds.astype(str), spectra, strict=True))
    table = materials.write_table(tmp_path / "t.csv", rows, columns=("label", "fold"))
    (found,) = call_json("evaluate", table, "--method", "bl", "--n3", 5, "--seed", 7)
    estimator = BroadClassifier(enhancement_nodes=5, random_state=7)
    scores = cross_val_score(estimator, spectra, labels, cv=PredefinedSplit(folds))
    assert found["performances"][0]["by_split"] == scores.tolist()
    assert scores.mean() < 1  # or any two sound classifiers would agree


def test_grid_search_takes_numpy_values_and_its_winner_survives_pickling():
    spectra, partition = rocks()
    grid = {"penalty": np.array([0.1, 0.01])}
    search = GridSearchCV(SparseClassifier(view="snv"), grid, cv=2, scoring="neg_log_loss")
    search.fit(spectra, partition.classes)
    assert pickle.loads(pickle.dumps(search)).predict(spectra).tolist() == [0, 1, 2] * 12


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (SparseClassifier, "penalty", 5),
        (SparseClassifier, "view", "slope"),
        (BroadClassifier, "windows", None),
        (BroadClassifier, "enhancement_nodes", 2.5),
        (SwarmClassifier, "generations", 0),
    ],
)
def test_parameter_out_of_range_is_refused_by_name(kind, name, value):
    spectra, partition = rocks()
    with pytest.raises(ValueError, match=f"^{name}: .*{value}"):
        kind(**{name: value}).fit(spectra, partition.classes)


def test_probabilities_are_the_mean_of_each_members_softmax():
    spectra, partition = rocks(6, noise=0.05)
    fitted = AutoClassifier().fit(spectra, partition.classes)
    new = rocks(4, seed=1, noise=0.05)[0]
    scores = fitted.gain_ * fitted.fit_.classifier.member_scores(new)
    wanted = softmax(scores, axis=2).mean(axis=1)
    np.testing.assert_allclose(fitted.predict_proba(new), wanted, atol=1e-12)
    assert not np.allclose(wanted, softmax(scores.mean(axis=1), axis=1), atol=1e-3)
