import subprocess
import sys
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import onnx
import pytest

from assayd.models.scorers import OnnxScorer
from assayd.rules import FileRules
from assayd_train import extras
from assayd_train.dataset.dataset import read_dataset
from assayd_train.export import model_file, translate
from assayd_train.network.member import Member, Network
from assayd_train.network.nodes import Chain, node_chains
from assayd_train.network.ridge import Ridge
from assayd_train.training import Settings, train_model
from tests import materials
from tests.train.cases import SMALL_SWARM, call, call_json, refusal, rocks

METHODS = {"auto": (), "bl": (), "pso-bl": SMALL_SWARM, "lrsc": ()}


@pytest.fixture
def table(tmp_path):
    return materials.write_table(tmp_path / "rocks.csv", materials.labelled(12))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "rocks.assay"


@pytest.mark.parametrize("method", METHODS)
def test_method_names_new_samples_and_the_same_seed_gives_the_same_numbers(
    tmp_path, table, out, method
):
    rng = np.random.default_rng(1)
    rows = [(label, materials.spectrum(label, rng)) for label in materials.PEAKS]
    new = materials.write_table(tmp_path / "new.csv", [*rows, ("", materials.stranger(rng))])
    numbers = []
    for seed in (4, 4) if method in ("lrsc", "pso-bl") else (4, 4, 5):
        call("train", table, "--out", out, "--method", method, "--seed", seed, *METHODS[method])
        results = call_json("classify", out, new)
        assert [result["label"] for result in results] == [*materials.PEAKS, None]
        numbers.append([(result["probabilities"], result["novelty"]) for result in results])
    assert numbers[0] == numbers[1]
    assert numbers[0] not in numbers[2:]
    assert out.with_suffix(".fitness.png").exists() == (method == "pso-bl")


def test_size_of_bl_is_settable(table, out):
    call("train", table, "--out", out, "--method", "bl", "--n1", 3, "--n2", 7, "--n3", 44)
    with ZipFile(out) as archive:
        graph = onnx.load_from_string(archive.read("model.onnx")).graph
    assert {(21, 251), (44, 21), (3, 65)} <= {tuple(each.dims) for each in graph.initializer}


def test_dropped_spectrum_is_named_and_still_counted(tmp_path, out):
    rows = materials.labelled(12)
    rows[4] = "granite", rows[3][1] + 3
    table = materials.write_table(tmp_path / "t.csv", rows)
    printed, _ = call("train", table, "--out", out, "--method", "bl")
    assert "t.csv spectrum 5" in printed
    assert "would flatter" in printed
    assert call_json("inspect", out)[0]["left_out_accuracy"] == 35 / 36


@pytest.mark.parametrize("method", ["auto", "bl", "lrsc"])
def test_printed_accuracy_is_chance_for_random_labels_on_replicates_and_copies(
    tmp_path, out, method
):
    rng = np.random.default_rng(0)
    rows = []
    for at, y in enumerate(rng.normal(size=(40, 40))):
        label, twin = "ab"[at % 2], y + rng.normal(0, 0.01, 40)
        rows += [(label, f"s{at}", y), (label, f"s{at}", twin), (label, f"copy{at}", y)]
    table = materials.write_table(tmp_path / "t.csv", rows, np.arange(40), ("label", "group"))
    (facts,) = call_json("train", table, "--out", out, "--method", method)
    assert facts["left_out_accuracy"] < 0.75
    assert facts["training"]["duplicates"] == 40


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-6)])
def test_every_kind_of_node_survives_translation(precision, tolerance):
    spectra, partition = rocks(noise=0.002)
    new = rocks(2, seed=1, noise=0.002)[0].astype(np.float32).astype(float)
    for kind, chain in node_chains(Chain((), spectra), np.random.default_rng(0)):
        readout = Ridge(chain.values, partition.targets, partition).readout()
        network = Network((Member(kind, chain.layers, readout),))
        found = OnnxScorer(translate.to_onnx(network, 251, 1.0, precision))(new).scores
        np.testing.assert_allclose(found, network.scores(new), atol=tolerance, err_msg=kind)


def test_graph_goes_out_in_float64_when_float32_loses_the_digits(table):
    trained = train_model(read_dataset(table, FileRules()), Settings(method="bl"))
    (member,) = trained.fit.classifier.members
    spectra = trained.dataset.spectra
    # Huge weights that cancel on these spectra: harmless in float64 only.
    idle = np.linalg.svd(Chain((), spectra).then(*member.layers).values)[2][-1]
    readout = replace(member.readout, weights=member.readout.weights + 1e6 * idle[:, None])
    network = Network((replace(member, readout=readout),))
    wanted = network.scores(spectra)
    single = OnnxScorer(translate.to_onnx(network, 251, 1.0, np.float32))
    assert np.abs(single(spectra).scores - wanted).max() > 1e-3
    graph = model_file.checked_graph(network, trained.model, spectra)
    np.testing.assert_allclose(OnnxScorer(graph)(spectra).scores, wanted, atol=1e-5)


def test_nothing_is_exported_when_the_graph_disagrees(table, out, monkeypatch):
    faithful = translate.to_onnx
    monkeypatch.setattr(
        translate,
        "to_onnx",
        lambda net, points, gain, kind: faithful(net, points, 1.1 * gain, kind),
    )
    out.write_bytes(b"the model in service")
    assert "nothing was exported" in refusal("train", table, "--out", out, "--method", "bl")
    assert out.read_bytes() == b"the model in service"


def test_bad_spectra_are_refused_in_one_sentence(tmp_path, out):
    def refused(rows):
        return refusal("train", materials.write_table(tmp_path / "t.csv", rows), "--out", out)

    rows = materials.labelled(4)
    assert '"chalk" has only one spectrum' in refused([*rows, ("chalk", 2 * rows[0][1])])
    assert "spectrum 13" in refused([*rows, ("shale", np.where(materials.AXIS == 5000, np.nan, 1))])
    assert "no class" in refused([*rows, ("", rows[0][1])])
    assert "letter case" in refused([*rows, ("Shale", rows[0][1])])
    assert "flat" in refused([*rows, ("chalk", np.ones(251)), ("chalk", np.zeros(251))])
    assert "does not exist" in refusal("train", tmp_path / "absent", "--out", out)
    for at, (label, y) in enumerate(rows):
        (folder := tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        (folder / f"{at}.csv").write_text(
            materials.two_columns(y, materials.AXIS + 6000 * (at == 7))
        )
    assert "do not overlap" in refusal("train", tmp_path / "data", "--out", out)
    assert not out.exists()


def test_wrong_calls_exit_with_2(tmp_path, table, out):
    assert "does not exist" in refusal(
        "train", table, "--out", tmp_path / "no" / "m.assay", status=2
    )
    assert "overwrite" in refusal("train", table, "--out", table, status=2)
    assert "--method bl" in refusal("train", table, "--out", out, "--n3", 500, status=2)
    call("train", table, "--out", out, "--method", "lrsc", "--lambda", "nan", status=2)


def test_command_that_lacks_its_extra_says_what_to_install(table, out, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert "assayd[train]" in refusal("evaluate", table)
    assert "assayd[train]" in refusal("train", table, "--out", out, "--method", "pso-bl")
    assert "assayd[dask]" in refusal("train", table, "--out", out, "--scheduler", "127.0.0.1:1")


def test_training_and_update_work_without_the_extras(table, out):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["sklearn", "joblib", "matplotlib", "pandas", "distributed"]))
from assayd.cli.main import assayd
from assayd_train.methods import lrsc
lrsc.PROCESSES_FROM = 0
for method in ("lrsc", "auto", "bl"):
    words = ["train", {str(table)!r}, "--out", {str(out)!r}, "--method", method]
    assayd(words, standalone_mode=False)
assayd(["update", {str(out)!r}, "--enhancement-nodes", "5", "--out", {str(out)!r}])
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_cautions_name_small_classes_mixed_scales_and_groups_of_one(tmp_path, out):
    def cautions(rows):
        table = materials.write_table(tmp_path / "t.csv", rows, columns=("label", "group"))
        return " ".join(call_json("train", table, "--out", out, "--method", "bl")[0]["cautions"])

    rows = materials.labelled(10)
    signs = "fewer than 5 samples of granite, shale,", "differ greatly in scale", "group of its own"
    sound = cautions([(label, f"{label}{at // 6}", y) for at, (label, y) in enumerate(rows)])
    assert not any(sign in sound for sign in signs)
    mixed = [(label, 100 * y if label == "shale" else y) for label, y in rows[:13]]
    found = cautions([(label, str(at), y) for at, (label, y) in enumerate(mixed)])
    assert all(sign in found for sign in signs)


def test_importing_the_estimators_without_their_extra_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "assayd_train.estimators", raising=False)
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ModuleNotFoundError, match=r"assayd\[train\]"):
        import assayd_train.estimators  # noqa: F401
