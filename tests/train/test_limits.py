"""What `train` learns besides the classifier, through the installed program."""

import numpy as np
import pytest

from tests import materials
from tests.materials import AXIS, band, labelled, run, run_json, spectrum, two_columns, write_table


def train(tmp_path, rows, *options, **table):
    data = write_table(tmp_path / "data.csv", rows, **table)
    return run_json("train", data, "--out", tmp_path / "m.assay", *options)[0]


def classify(tmp_path, spectra, model="m.assay"):
    unseen = write_table(tmp_path / "unseen.csv", [(y,) for y in spectra], columns=())
    return run_json("classify", tmp_path / model, unseen)


def share(results, verdict):
    return np.mean([each["verdict"] == verdict for each in results])


@pytest.mark.parametrize(("rate", "least", "most"), [(0.02, 0, 0.05), (0.2, 0.1, 0.3)])
def test_stated_false_alarm_rate_holds_on_new_samples(tmp_path, rate, least, most):
    train(tmp_path, labelled(70), "--false-alarm-rate", rate)
    results = classify(tmp_path, [y for _, y in labelled(200, seed=1)])
    assert least <= share(results, "unknown") <= most
    assert share(results, "bad_measurement") < 0.01


def test_single_class_tells_authentic_from_not_and_says_where(tmp_path):
    train(tmp_path, labelled(40, labels=["basalt"]))
    rng = np.random.default_rng(1)
    authentic, stranger = classify(tmp_path, [spectrum("basalt", rng), materials.stranger(rng)])
    assert (authentic["label"], stranger["verdict"]) == ("basalt", "unknown")
    assert stranger["regions"]
    assert all(7700 < low < high < 8900 for low, high in stranger["regions"])  # the band at 8300
    assert f"{stranger['regions'][0][0]:g} to" in stranger["reason"]


def test_trial_shows_which_class_would_pass_as_another(tmp_path):
    twin = [("twin", y + 0.0005 * band(8300)) for _, y in labelled(20, 1, ["shale"])]
    trials = train(tmp_path, labelled(20) + twin)["training"]["strangers"]
    found = {
        each["label"]: (each["passed"] / each["spectra"], each["passed_as"]) for each in trials
    }
    assert found["twin"][0] > 0.6
    assert found["twin"][1] == "shale"
    assert found["basalt"] == (0, None)


def test_mislabelled_spectrum_is_pointed_out(tmp_path):
    rows = labelled(30)
    rows[4] = ("shale", rows[4][1])
    (suspect,) = train(tmp_path, rows, "--screening", "none")["training"]["suspects"]
    assert (suspect["source"].split()[-1], suspect["looks_like"]) == ("5", "granite")


def test_replicates_that_nobody_marked_do_not_flatter_the_accuracy(tmp_path):
    """The labels are arbitrary, so only a replicate in the training part could give one away."""
    rng = np.random.default_rng(0)
    shapes = np.array([band(centre) for centre in range(4200, 9000, 300)])
    samples = 1 + 0.05 * rng.normal(size=(40, len(shapes))) @ shapes
    rows = [
        ("ab"[at % 2], y + rng.normal(0, 3e-4, len(y)))
        for at, y in enumerate(samples)
        for _ in "123"
    ]
    facts = train(tmp_path, rows)
    assert facts["training"]["unmarked_replicates"] == 120
    assert facts["left_out_accuracy"] < 0.75


def test_excluded_range_plays_no_part(tmp_path):
    facts = train(tmp_path, labelled(), "--range", "8800:4200", "--exclude", "8000:8500")
    kept = (AXIS >= 4200) & (AXIS <= 8800) & ~((AXIS >= 8000) & (AXIS <= 8500))
    assert facts["axis"]["points"] == kept.sum()
    y = np.where(kept, spectrum("shale", np.random.default_rng(1)), np.nan)
    assert classify(tmp_path, [y])[0]["label"] == "shale"
    wrong_unit = ("--out", tmp_path / "n.assay", "--range", "1100:2500")
    assert "4000 to 9000" in run("train", tmp_path / "data.csv", *wrong_unit, status=2).stderr


def test_libs_model_records_its_shots_dark_and_continuum(tmp_path):
    rng, x = np.random.default_rng(0), np.linspace(200, 800, 1200)
    lines = {"brass": (330, 510), "steel": (260, 440)}

    def write(path, label):
        heights = [rng.normal(2000, 80) * band(centre, x, 1.0) for centre in lines[label]]
        shots = [sum(heights) + rng.uniform(100, 300) * band(500, x, 300) for _ in range(4)]
        shots[0] = 9000 * band(589, x, 1.0)  # dirt on the surface
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, np.c_[x, 700 + rng.normal(np.transpose(shots), 3)], delimiter=",")

    (dark := tmp_path / "data/dark.csv").parent.mkdir()
    dark.write_text(two_columns(700 + rng.normal(0, 1, len(x)), x))
    for number in range(30):
        write(tmp_path / f"data/{(label := list(lines)[number % 2])}/{number}.csv", label)
    options = ("--out", model := tmp_path / "m.assay", "--shots", "2:", "--average-shots")
    (facts,) = run_json("train", tmp_path / "data", *options)
    assert facts["signal"]["correction"] == "subtraction"
    assert facts["signal"]["continuum_points"]
    write(new := tmp_path / "new.csv", "steel")
    (result,) = run_json("classify", model, new, "--dark", dark)
    assert (result["best_match"], result["index"]) == ("steel", 1)
    assert result["novelty"] < 1.5
    assert "No dark" in run_json("classify", model, new)[0]["reason"]


def on_other_instrument(y):
    return 0.95 * y + 0.05 * band(8300, width=400) + 0.12 * band(6200)


def test_transfer_moves_answers_and_limits_to_the_other_instrument(tmp_path):
    parent = train(tmp_path, labelled(30))["sha256"]
    pairs = labelled(5, seed=1)
    source = write_table(tmp_path / "a.csv", [(y,) for _, y in pairs], columns=())
    moved = [(label, on_other_instrument(y)) for label, y in pairs]
    call = ("transfer", tmp_path / "m.assay", "--out", tmp_path / "n.assay")
    run(*call, "--source", source, "--target", write_table(tmp_path / "b.csv", moved))
    labels, spectra = zip(*labelled(30, seed=2), strict=True)
    spectra = list(map(on_other_instrument, spectra))
    assert share(classify(tmp_path, spectra), "identified") == 0
    after = classify(tmp_path, spectra, "n.assay")
    assert tuple(each["best_match"] for each in after) == labels
    assert share(after, "identified") > 0.9
    assert after[0]["model"]["parent"] == parent

    source = write_table(source, pairs)
    for target, cause in ((moved[:-1], "--target 14"), (moved[::-1], "same order")):
        target = write_table(tmp_path / "b.csv", target)
        assert cause in run(*call, "--source", source, "--target", target, status=1).stderr
