import re
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import assayd
from assayd_train.estimators import ESTIMATORS, MethodClassifier
from assayd_train.methods import auto
from tests import materials
from tests.train.cases import call_json, rocks

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.fixture(scope="module")
def model(model_file):
    return assayd.load_model(str(model_file))


@pytest.fixture
def lots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    Path("lot 88.csv").write_text(materials.two_columns(materials.spectrum("granite", rng)))
    Path("lot 89.csv").write_text(materials.two_columns(materials.stranger(rng)))
    return ["lot 88.csv", "lot 89.csv"]


def test_manuals_examples_print_what_it_says(lots, model_file, capsys):
    Path("rocks.assay").write_bytes(model_file.read_bytes())
    rows = [
        (label, f"{label} {at // 6}", y) for at, (label, y) in enumerate(materials.labelled(12))
    ]
    materials.write_table(Path("rocks.csv"), rows, columns=("label", "group"))
    code = "".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE) != []


def test_files_spectra_and_arrays_get_the_commands_answers(lots, model, model_file):
    Path("broken.csv").write_text("nothing here\n")
    printed = call_json("classify", model_file, *lots, "broken.csv", "--expect", "shale")
    assert [each["verdict"] for each in printed] == ["identified", "unknown", "bad_measurement"]

    def fields(answers):
        return msgspec.json.decode(msgspec.json.encode(answers))

    results = assayd.classify_files(model, [*lots, Path("broken.csv")], expect="shale")
    for found, wanted in zip(fields(results), printed, strict=True):
        assert found | {"classified_at": 0} == wanted | {"classified_at": 0}
    spectra = [assayd.read_spectra(name)[0] for name in lots]
    for answers in (
        assayd.classify_spectra(model, spectra),
        assayd.classify_array(model, [each.y for each in spectra]),
        assayd.classify_array(model, [each.y[::-1] for each in spectra], materials.AXIS[::-1]),
    ):
        for found, wanted in zip(answers, printed[:2], strict=True):
            assert (found.verdict, found.label) == (wanted["verdict"], wanted["label"])
            assert found.novelty == pytest.approx(wanted["novelty"])


def test_single_beam_is_corrected_by_the_given_background(model):
    absorbance = materials.spectrum("shale", np.random.default_rng(1))
    beam, lamp = (
        assayd.Spectrum(materials.AXIS, y, y_kind="single_beam")
        for y in (materials.LAMP * 10**-absorbance, materials.LAMP)
    )
    assert assayd.classify_spectra(model, beam, background=lamp)[0].label == "shale"
    assert assayd.classify_spectra(model, beam)[0].verdict == "bad_measurement"


@pytest.mark.parametrize(
    ("wrong_call", "cause"),
    [
        (lambda model: assayd.classify_array(model, np.ones((251, 2))), r"shape \(2,\)"),
        (lambda model: assayd.classify_array(model, [["shale", 1]]), "no numbers"),
        (lambda model: assayd.classify_array(model, [1, 2], [1, np.nan]), "finite"),
        (lambda model: assayd.classify_spectra(model, ["a.csv"]), "classify_files"),
        (lambda model: assayd.classify_files(model, "absent.csv"), "absent.csv is not a file"),
        (lambda model: assayd.load_model("m.assay", min_confidence=90), "from 0 to 1"),
        (lambda model: assayd.read_spectra(MANUAL), "python.md"),
    ],
)
def test_wrong_call_is_refused_with_its_cause(model, wrong_call, cause):
    with pytest.raises(assayd.RefusedError, match=cause):
        wrong_call(model)


def test_every_public_name_exists_and_importing_loads_no_numpy():
    assert all(hasattr(assayd, name) for name in assayd.__all__)
    code = "import sys, assayd.cli.main, assayd.cli.results, assayd.cli.status\n"
    code += "sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("method", ESTIMATORS)
def test_groups_reach_the_estimator_in_a_cloned_pipeline(method, monkeypatch):
    monkeypatch.setattr(auto, "VIEWS", {"raw": ()})
    fit, sizes = MethodClassifier._fit, []

    def watched(self, spectra, partition, rng):
        sizes.append(max(map(len, partition.members)))
        fit(self, spectra, partition, rng)

    monkeypatch.setattr(MethodClassifier, "_fit", watched)
    spectra, partition = rocks()
    small = {"pso-bl": {"particles": 2, "generations": 1, "draws": 1}, "lrsc": {"view": "snv"}}
    estimator = ESTIMATORS[method](**small.get(method, {}), screening="none")
    steps = FunctionTransformer(np.sqrt), StandardScaler(with_mean=False), estimator
    job = clone(make_pipeline(*steps)), spectra, partition.classes
    assert cross_val_score(*job, cv=GroupKFold(2), groups=partition.groups).min() > 0.8
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(*job, cv=GroupKFold(2), params={"groups": partition.groups})
    assert scores.min() > 0.8
    assert sizes == [1, 1, 3, 3]
