import os
import time

import numpy as np
import pytest

from tests import materials
from tests.materials import AXIS, LAMP, spectrum, two_columns


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture
def classify(tmp_path, model_file):
    """Write the files, `pause` seconds apart in the order given, and classify them."""

    def classify(files, *options, model=model_file, pause=10):
        for number, (name, text) in enumerate(files.items()):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
            os.utime(tmp_path / name, (1e9 + pause * number,) * 2)
        return materials.run_json("classify", model, *files, *options, cwd=tmp_path)

    return classify


def failed(result):
    return [check["name"] for check in result["checks"] if not check["passed"]]


def beam(absorbance, lamp=LAMP, dark=0):
    return two_columns(lamp * 10**-absorbance + dark)


def test_all_four_verdicts_and_a_label_only_when_identified(classify, rng):
    files = {
        "sound.csv": two_columns(spectrum("shale", rng)),
        "strange.csv": two_columns(materials.stranger(rng)),
        "flat.csv": two_columns(0 * AXIS),
    }
    results = classify(files) + classify(files, "--min-confidence", 1)[:1]
    assert [(each["verdict"], each["label"]) for each in results] == [
        ("identified", "shale"),
        ("unknown", None),
        ("bad_measurement", None),
        ("ambiguous", None),
    ]
    assert [each["reason"] is None for each in results] == [True, False, False, False]
    assert results[0]["novelty"] < 1 < results[1]["novelty"]
    assert results[3]["best_match"] == "shale"


def test_same_sample_on_any_axis_and_in_any_unit_gets_the_same_answer(classify, rng):
    y = spectrum("granite", rng)
    finer = np.linspace(3900, 9100, 700)
    results = classify({
        "plain.csv": two_columns(y),
        "falling.csv": two_columns(y[::-1], AXIS[::-1]),
        "nm.csv": "Wavelength (nm),Absorbance\n" + two_columns(y, 1e7 / AXIS),
        "percent.csv": "cm-1,%T\n" + two_columns(100 * 10**-y),
        "fraction.csv": "cm-1,Transmittance\n" + two_columns(10**-y),
        "finer.csv": two_columns(np.interp(finer, AXIS, y), finer),
    })  # fmt: skip
    assert {each["label"] for each in results} == {"granite"}
    for result in results[1:5]:
        assert result["novelty"] == pytest.approx(results[0]["novelty"], rel=0.01)


def test_each_spoiled_measurement_fails_its_own_check(classify, rng):
    y = spectrum("basalt", rng)
    spoiled = {
        "range": two_columns(y[1:], AXIS[1:]),
        "resolution": two_columns(y[::5], AXIS[::5]),
        "missing_values": two_columns(np.where(AXIS[9] == AXIS, np.nan, y)),
        "saturation": two_columns(np.minimum(y, 0.95 * y.max())),
        "signal": two_columns(y / 50),
        "scale": two_columns(y * 100),
        "noise": two_columns(y + rng.normal(0, 0.005, len(y))),
        "spikes": two_columns(y + 0.1 * (AXIS[200] == AXIS)),
        "shift": two_columns(np.interp(AXIS - 60, AXIS, y)),
        "axis_unit": "Pixel,Absorbance\n" + two_columns(y),
        "quantity": "cm-1,Irradiance\n" + two_columns(y),
        "background": "cm-1,Single beam\n" + beam(y),
    }
    results = classify({f"{n}.csv": text for n, text in enumerate(spoiled.values())})
    for check, result in zip(spoiled, results, strict=True):
        assert (result["verdict"], failed(result)[0]) == ("bad_measurement", check)
    assert "covers 4020 to 9000 cm-1, but the model needs 4000 to 9000" in results[0]["reason"]


def test_wide_table_gives_a_result_per_row_whatever_its_labels(tmp_path, model_file, rng):
    rows = [("wrong", spectrum(label, rng)) for label in ("shale", "basalt")]
    table = materials.write_table(tmp_path / "table.csv", rows)
    results = materials.run_json("classify", model_file, table)
    assert [(each["index"], each["label"]) for each in results] == [(0, "shale"), (1, "basalt")]
    assert "basalt" in materials.run("classify", model_file, table).stdout.splitlines()[2]


def test_background_and_dark_are_applied_once(classify, rng):
    y, dark = spectrum("granite", rng), 300 + rng.normal(0, 1, len(AXIS))
    finished, raw = classify({
        "dark.csv": two_columns(dark),
        "background.csv": two_columns(LAMP + dark),
        "finished.csv": two_columns(y),
        "raw.csv": beam(y, dark=dark),
    })  # fmt: skip
    assert finished["label"] == raw["label"] == "granite"
    assert raw["novelty"] == pytest.approx(finished["novelty"], rel=0.01)
    assert finished["backgrounds"] == []
    assert [each["file"] for each in raw["backgrounds"]] == ["background.csv", "dark.csv"]


def test_long_list_keeps_its_order_and_a_background_told_by_content_counts_wherever_it_stands(
    tmp_path, model_file, rng
):
    labels = rng.choice(list(materials.PEAKS), 300).tolist()
    (tmp_path / "z.csv").write_text("cm-1,Reference\n" + two_columns(LAMP))
    os.utime(tmp_path / "z.csv", (time.time() - 60,) * 2)
    for number, label in enumerate(labels):
        (tmp_path / f"{number:03}.csv").write_text(beam(spectrum(label, rng)))
    results = materials.run_json("classify", model_file, *sorted(tmp_path.iterdir()))
    assert [each["label"] for each in results] == labels


def test_file_named_as_corrected_is_a_sample(classify, rng):
    (result,) = classify({"lot 5 background corrected.csv": two_columns(spectrum("shale", rng))})
    assert result["label"] == "shale"


def test_pairing_by_folder_or_to_a_fixed_file_ignores_the_times(classify, rng):
    other = LAMP * (1 + materials.band(7400))
    files = {
        "a/1.csv": beam(spectrum("shale", rng)),
        "b/2.csv": beam(spectrum("basalt", rng), other),
        "a/bkg.csv": two_columns(LAMP),
        "b/bkg.csv": two_columns(other),
    }
    results = classify(files, "--background-pairing", "folder", pause=1e6)
    assert [each["label"] for each in results] == ["shale", "basalt"]
    assert classify(files, "--background", "a/bkg.csv", pause=1e6)[0]["label"] == "shale"


@pytest.mark.parametrize(
    ("check", "backgrounds", "pause"),
    [
        ("background_age", [LAMP], 9 * 3600),
        ("background_saturation", [np.minimum(LAMP, 3800)], 1),
        ("background_signal", [LAMP / 20], 1),
        ("background_change", [LAMP, LAMP * 0.6], 1),
        (None, [LAMP * 2, LAMP, LAMP], 1),  # a new lamp is accepted at its second background
    ],
)
def test_unsound_background_spoils_its_samples(classify, rng, check, backgrounds, pause):
    files = {f"background {n}.csv": two_columns(y) for n, y in enumerate(backgrounds)}
    (result,) = classify(files | {"a.csv": beam(spectrum("shale", rng))}, pause=pause)
    assert failed(result) == ([check] if check else [])
    assert result["verdict"] == ("bad_measurement" if check else "identified")


def test_conformity_is_confirmed_only_by_a_label(classify, rng, tmp_path):
    shale = two_columns(spectrum("shale", rng))
    files = {
        "1_SHALE.csv": shale,
        "2_granite.csv": shale,
        "3_shale.csv": two_columns(materials.stranger(rng)),
        "4_shale.csv": "spoiled",
        "5_chalk.csv": shale,
        "6.csv": shale,
    }
    by_name = ("--declared-pattern", r"_(\w+)")
    assert [each["conformity"] for each in classify(files, *by_name)] == [
        *("confirmed", "contradicted", "contradicted", "inconclusive", "inconclusive", None)
    ]
    assert classify(files, *by_name, "--min-confidence", 1)[0]["conformity"] == "inconclusive"
    assert classify(files, "--expect", "shale")[1]["conformity"] == "confirmed"
    (tmp_path / "lims.csv").write_text("Sample_ID;Label\n6;shale\n6;basalt\n")
    last = classify(files, "--declared-table", "lims.csv")[-1]
    assert (last["declared"], last["conformity"]) == ("basalt", "contradicted")
    titled = {"6.csv": "Title: Monday morning\n" + two_columns(spectrum("basalt", rng))}
    (result,) = classify(titled, "--declared-table", "lims.csv")
    assert (result["sample_id"], result["conformity"]) == ("Monday morning", "confirmed")


def test_replicates_combine_without_bad_ones_and_show_disagreement(classify, rng):
    labels = {"a_1": "shale", "b_1": "shale", "a_2": None, "b_2": "basalt", "a_3": "shale"}
    files = {
        f"{name}.csv": two_columns(spectrum(label, rng) if label else 0 * AXIS)
        for name, label in (labels | {"b_3": "shale", "a_4": "granite"}).items()
    }
    options = ("--sample-pattern", "^(.)_", "--replicates", 3)
    ids = [each["id"] for each in classify(files, *options)]
    first, split, retest = classify(files, *options, "--samples")
    assert (first["label"], first["results"], first["left_out"]) == ("shale", ids[0:5:2], [ids[2]])
    assert (split["verdict"], split["disagreeing"]) == ("ambiguous", [ids[3]])
    assert "1 of 3 replicates disagree" in split["reason"]
    assert (retest["sample_id"], retest["label"], retest["complete"]) == ("a", "granite", False)
    assert len(classify(files, *options, "--samples", pause=61)) == len(files)
