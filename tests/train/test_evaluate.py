import socket
from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from assayd_train import fan_out
from assayd_train.estimators import ESTIMATORS
from assayd_train.evaluation import peers, protocols
from assayd_train.evaluation.statistics import accuracy_interval, anova
from assayd_train.methods import auto
from tests import materials
from tests.conftest import need
from tests.train.cases import SMALL_SWARM, call, call_json, refusal, rocks

ALL = [*ESTIMATORS, *peers.PEERS]


@pytest.fixture
def quick(monkeypatch):
    """The same code with less of it: in this process, on one view, with small models."""
    monkeypatch.setattr(fan_out, "find_spec", lambda name: None)
    monkeypatch.setattr(protocols, "THIRDS", 3)
    monkeypatch.setattr(peers, "PEER_VIEWS", ("raw",))
    monkeypatch.setattr(peers, "INNER_FOLDS", 2)
    monkeypatch.setattr(
        peers, "RandomForestClassifier", lambda _, **more: RandomForestClassifier(12, **more)
    )
    monkeypatch.setattr(auto, "VIEWS", {"raw": ()})


def evaluate(table, *options, methods=ALL):
    chosen = [word for method in methods for word in ("--method", method)]
    small = SMALL_SWARM if "pso-bl" in methods else ()
    return call_json("evaluate", table, *chosen, *small, *options)[0]


@pytest.mark.parametrize("protocol", protocols.PROTOCOLS)
def test_every_method_is_at_chance_on_random_labels_with_copies_and_replicates(
    tmp_path, quick, protocol
):
    rng, rows = np.random.default_rng(0), []
    for at, y in enumerate(rng.normal(size=(45, 30))):
        # The copy has a group of its own, and the given folds cut through everything.
        for group, values in (
            (f"s{at}", y),
            (f"s{at}", y + rng.normal(0, 0.01, 30)),
            (f"c{at}", y),
        ):
            rows.append(("abc"[at % 3], group, str(rng.integers(8)), values))
    table = materials.write_table(
        tmp_path / "t.csv", rows, np.arange(30), ("label", "group", "fold")
    )
    fixed = ("--screening", "distance", "--view", "raw", "--lambda", 0.01)
    found = evaluate(table, "--protocol", protocol, *fixed)
    accuracies = {each["method"]: each["accuracy"] for each in found["performances"]}
    assert list(accuracies) == ALL
    # Three deviations of 45 guesses at one in three. A leak scores near 1.
    assert max(accuracies.values()) < 1 / 3 + 0.21, accuracies
    assert any("cut through groups" in each for each in found["cautions"]) == (protocol == "folds")


def test_every_method_tells_clear_classes_apart(tmp_path, quick):
    table = materials.write_table(tmp_path / "t.csv", materials.labelled(12))
    found = evaluate(table, "--protocol", "thirds", "--screening", "none", "--view", "snv")
    assert {each["method"] for each in found["performances"] if each["accuracy"] > 0.9} == set(ALL)


def test_tables_count_the_held_out_outlier_with_and_without_screening(tmp_path, quick):
    rows = [(label, str(at // 12), y) for at, (label, y) in enumerate(materials.labelled(16))]
    rows[1] = "granite", "0", 5 * materials.spectrum("shale", np.random.default_rng(0))
    table = materials.write_table(tmp_path / "t.csv", rows, columns=("label", "fold"))
    screened, unscreened = evaluate(table, "--view", "snv", methods=["lrsc"])["performances"]
    assert screened["confusion"] == [[16, 0, 0], [0, 15, 1], [0, 0, 16]]
    assert screened["by_split"] == [11 / 12, 1, 1, 1]
    assert screened["deviation"] == pytest.approx(1 / 24)
    assert screened["dropped"] >= 0.75
    assert (unscreened["screening"], unscreened["dropped"]) == ("none", 0)
    assert max(point["accuracy"] for point in screened["grid"]) == 47 / 48
    printed, _ = call("evaluate", table, "--method", "lrsc", "--method", "knn", "--view", "snv")
    for part in (
        "97.9%",
        "1 (93.8%)",
        "ANOVA between methods: F(1, 6)",
        "T = 0.1",
        "Screening: none",
    ):
        assert part in printed


@pytest.mark.parametrize(
    ("protocol", "count", "share"), [("folds", 5, 0.2), ("tenfold", 10, 0.1), ("thirds", 50, 1 / 3)]
)
def test_protocol_tests_its_share_of_every_class(protocol, count, share):
    _, partition = rocks(60)
    splits = protocols.make_splits(protocol, partition, [None] * 180, seed=0)
    assert len({test.tobytes() for _, test in splits}) == count
    for train, test in splits:
        assert (train != test).all()
        for own in range(3):
            assert len(set(partition.groups[test & (partition.classes == own)])) == round(
                30 * share
            )


@pytest.mark.parametrize("right", [0, 31, 40])
def test_interval_is_wilsons_and_replicates_do_not_narrow_it(right):
    hits, wanted = (
        1.0 * (np.arange(40) < right),
        binomtest(right, 40).proportion_ci(method="wilson"),
    )
    np.testing.assert_allclose(accuracy_interval(hits, np.arange(40)), wanted, atol=1e-6)
    np.testing.assert_allclose(
        accuracy_interval(hits.repeat(5), np.arange(40).repeat(5)), wanted, atol=1e-6
    )


def test_anova_matches_a_sum_of_squares_by_hand():
    found = anova([[1, 2, 3], [3, 4, 5]])  # 6 between on 1 degree, 4 within on 4
    assert (found.f, found.degrees_of_freedom) == (pytest.approx(6), (1, 4))
    assert anova([[1, 1], [1, 1]]) is None


@pytest.mark.parametrize("method", ESTIMATORS)
def test_estimator_works_in_a_pipeline_under_cross_validation(quick, method):
    spectra, partition = rocks()
    labels = np.array(list(materials.PEAKS))[partition.classes]
    small = {"pso-bl": {"particles": 2, "generations": 2, "draws": 1}, "lrsc": {"view": "snv"}}
    estimator = clone(ESTIMATORS[method](**small.get(method, {})))
    pipeline = make_pipeline(FunctionTransformer(np.sqrt), estimator)
    assert cross_val_score(pipeline, spectra, labels, cv=2).min() > 0.9
    shares = estimator.fit(spectra, labels, partition.groups).predict_proba(spectra)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert (estimator.classes_[shares.argmax(axis=1)] == labels).all()


def test_evaluations_that_cannot_be_made_are_refused(tmp_path):
    write = partial(materials.write_table, tmp_path / "t.csv")
    assert "one class" in refusal("evaluate", write(materials.labelled(5, labels=["shale"])))
    table = write(materials.labelled(4))
    assert "choose among" in refusal("evaluate", table, "--method", "lda", status=2)
    table = write(
        [(label, "0", y) for label, y in materials.labelled(4)], columns=("label", "fold")
    )
    assert "leaves 0 groups" in refusal("evaluate", table)


def test_scheduler_that_does_not_answer_is_refused(tmp_path, monkeypatch):
    need(fan_out.find_spec("distributed"), "Dask is not installed")
    monkeypatch.setattr(fan_out, "CONNECT_SECONDS", 0.3)
    table = materials.write_table(tmp_path / "t.csv", materials.labelled(4))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "No Dask scheduler" in refusal("evaluate", table, "--scheduler", address)


def test_dask_cluster_gives_the_same_numbers(tmp_path):
    need(fan_out.find_spec("distributed"), "Dask is not installed")
    from distributed import LocalCluster

    spectra, partition = rocks(8, noise=0.1)
    rows = [
        ("abc"[own], str(at // 12), y)
        for at, (own, y) in enumerate(zip(partition.classes, spectra, strict=True))
    ]
    table = materials.write_table(tmp_path / "t.csv", rows, columns=("label", "fold"))
    jobs = [
        ("evaluate", table, "--method", "bl", "--method", "svm", "--screening", "none"),
        ("train", table, "--out", tmp_path / "m.assay", "--method", "pso-bl", *SMALL_SWARM),
        ("train", table, "--out", tmp_path / "m.assay"),
    ]
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None,
        local_directory=tmp_path, scheduler_kwargs={"dashboard": False},
    ) as cluster:  # fmt: skip
        for job in jobs:
            before = len(cluster.scheduler.transition_log)
            (there,), (here,) = (
                call_json(*job, "--scheduler", cluster.scheduler_address),
                call_json(*job),
            )
            assert len(cluster.scheduler.transition_log) > before
            for key in ("performances", "training", "parameters", "gain"):
                assert there.get(key) == here.get(key)
