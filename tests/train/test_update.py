import numpy as np
import pytest

from assayd.loading import load_model
from assayd_train.export.training_part import read_stored
from assayd_train.network.nodes import Chain
from assayd_train.network.ridge import Ridge
from tests import materials
from tests.train import plain
from tests.train.cases import SMALL_SWARM, call, call_json, refusal

OLD = materials.labelled(12, labels=("granite", "shale"))
NEW = materials.labelled(12, 1, ("basalt",)) + materials.labelled(2, 2, ("shale",))
SPECTRA = np.array([y for _, y in OLD + NEW]).astype(np.float32).astype(float)
TARGETS = np.array([[label == each for each in materials.PEAKS] for label, _ in OLD + NEW], float)
UNSEEN = np.array(
    [materials.spectrum(label, np.random.default_rng(9)) for label in materials.PEAKS]
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"old": OLD, "new": NEW, "both": OLD + NEW}.items():
        materials.write_table(tmp_path / f"{name}.csv", rows)
    materials.write_table(tmp_path / "unseen.csv", [("", y) for y in UNSEEN])
    return tmp_path


def train(*options, data="old.csv", out="old.assay"):
    return call_json("train", data, "--out", out, "--screening", "none", *options)[0]


def labels(model):
    return [result["label"] for result in call_json("classify", model, "unseen.csv")]


@pytest.mark.parametrize(
    ("method", "more"), [("auto", 0), ("auto", 20), ("bl", 0), ("bl", 30), ("pso-bl", 0)]
)
def test_update_equals_a_ridge_fit_from_scratch_on_the_same_nodes(folder, method, more):
    parent = train("--method", method, *(SMALL_SWARM if method == "pso-bl" else ()))
    assert labels("old.assay") == [None, "granite", "shale"]
    (folder / "old.csv").unlink()
    options = ("--enhancement-nodes", more) if more else ()
    (facts,) = call_json("update", "old.assay", "new.csv", "--out", "new.assay", *options)
    assert labels("new.assay") == list(materials.PEAKS)
    assert facts["training"]["parent"] == parent["sha256"]
    assert [each["spectra"] for each in facts["training"]["accuracy"]] == [12, 12, 14]
    assert facts["gain"] != parent["gain"]

    before, after = (read_stored(folder / name) for name in ("old.assay", "new.assay"))
    scores, added = [], 0
    for old, new in zip(before.classifier.members, after.classifier.members, strict=True):
        kept, nodes = (Chain((), SPECTRA).then(*each.layers).values for each in (old, new))
        np.testing.assert_allclose(nodes[:, : kept.shape[1]], kept, atol=1e-12)
        added += nodes.shape[1] - kept.shape[1]
        unseen = Chain((), UNSEEN).then(*new.layers).values
        # The same fit in fewer columns, which keeps the plain solver quick.
        span = np.linalg.svd(nodes, full_matrices=False)[2].T
        if method == "auto":
            penalty = Ridge(nodes, TARGETS, after.dataset.partition).penalty
            scores.append(plain.centred_ridge(nodes @ span, TARGETS, penalty, unseen @ span))
        else:
            scores.append(
                (unseen @ span @ plain.exact_ridge(nodes @ span, 2 * TARGETS - 1) + 1) / 2
            )
    assert added == more
    found = load_model(folder / "new.assay").scorer(UNSEEN).scores
    np.testing.assert_allclose(found, np.mean(scores, axis=0), atol=2e-3)


def test_updated_lrsc_equals_one_trained_on_everything(folder):
    fixed = ("--method", "lrsc", "--view", "snv", "--lambda", 0.001, "--tolerance", 0.01)
    train(*fixed)
    train(*fixed, data="both.csv", out="both.assay")
    call("update", "old.assay", "new.csv", "--out", "old.assay")
    updated, anew = (
        call_json("classify", name, "unseen.csv") for name in ("old.assay", "both.assay")
    )
    for one, other in zip(updated, anew, strict=True):
        for key in ("label", "probabilities", "residuals", "novelty", "checks"):
            assert one[key] == other[key]
    assert updated[0]["explained_by"][0]["source"].startswith("new.csv")
    assert "no enhancement nodes" in refusal(
        "update", "old.assay", "--enhancement-nodes", 5, "--out", "x.assay", status=2
    )


@pytest.mark.parametrize("method", ["bl", "lrsc"])
def test_small_updates_leave_out_only_the_new_spectra_until_they_add_up(folder, method):
    rows = materials.labelled(22, seed=3)
    fixed = ("--view", "snv", "--lambda", 0.01, "--tolerance", 0) if method == "lrsc" else ()
    train("--method", method, *fixed, data=materials.write_table(folder / "a.csv", rows[:60]))
    before = read_stored(folder / "old.assay").left_out
    mislabelled = ("shale", rows[61][1])
    small = materials.write_table(folder / "b.csv", [rows[60], mislabelled])
    (facts,) = call_json("update", "old.assay", small, "--out", "new.assay")
    after = read_stored(folder / "new.assay").left_out
    assert np.array_equal(after.scores[:60], before.scores)
    assert np.array_equal(after.distances[:60], before.distances)
    assert after.scores[60:].argmax(axis=1).tolist() == [0, 1]
    assert facts["left_out_accuracy"] == 61 / 62
    # Measured against shapes that had seen them, their distances would be far smaller.
    np.testing.assert_allclose(after.distances[60:, 0], np.median(before.distances[:, 0]), rtol=0.5)
    call(
        "update",
        "new.assay",
        materials.write_table(folder / "c.csv", rows[63:]),
        "--out",
        "new.assay",
    )
    again = read_stored(folder / "new.assay").left_out
    assert again.validated == 65
    assert not np.array_equal(again.scores[:60], before.scores)


def test_model_of_one_class_learns_a_second(folder):
    train(data=materials.write_table(folder / "one.csv", OLD[::2]))
    assert labels("old.assay") == [None, "granite", None]
    call("update", "old.assay", "new.csv", "--out", "new.assay")
    assert labels("new.assay")[:2] == ["basalt", "granite"]


def test_new_replicates_join_their_old_group_and_new_outliers_are_dropped(folder):
    def write(name, rows):
        return materials.write_table(folder / name, rows, columns=("label", "group"))

    rows = [(label, f"lot {at}", y) for at, (label, y) in enumerate(OLD)]
    call("train", write("a.csv", rows), "--out", "m.assay", "--method", "bl")
    new = write("b.csv", [("shale", "lot 1", NEW[-1][1]), ("shale", "lot 99", NEW[-2][1] + 4)])
    (facts,) = call_json("update", "m.assay", new, "--out", "m.assay")
    shale = facts["training"]["accuracy"][1]
    assert (shale["spectra"], shale["groups"]) == (14, 13)
    assert facts["training"]["dropped"][-1]["source"].endswith("b.csv spectrum 2")


def test_updates_that_cannot_be_made_are_refused(folder):
    def refused(*words, **options):
        return refusal("update", *words, "--out", "x.assay", **options)

    train("--method", "bl")
    train("--method", "bl", "--no-training-data", out="bare.assay")
    assert "--no-training-data" in refused("bare.assay", "new.csv")
    assert "already" in refused("old.assay", "old.csv")
    assert "nothing to add" in refused("old.assay", status=2)
    assert "not a whole model" in refused("old.csv", "new.csv")
    assert "only one spectrum" in refused(
        "old.assay", materials.write_table(folder / "a.csv", NEW[:1])
    )
    assert "covers" in refused(
        "old.assay", materials.write_table(folder / "a.csv", NEW, materials.AXIS + 900)
    )
    for factor, cause in ((100, "far larger"), (0.01, "far weaker")):
        scaled = [(label, factor * y) for label, y in OLD]
        assert cause in refused("old.assay", materials.write_table(folder / "a.csv", scaled))
    assert not (folder / "x.assay").exists()
