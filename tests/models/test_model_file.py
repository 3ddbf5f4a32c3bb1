import hashlib
import json
import subprocess
import sys
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import onnx
import pytest

from assayd.errors import ModelError
from assayd.loading import load_model
from tests import materials


def rewritten(source, target, change, rehash=False):
    """A copy in which `change` has edited the manifest and the other files."""
    with ZipFile(source) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files.pop("manifest.json"))
    change(manifest, files)
    if rehash:
        manifest["files"] = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    with ZipFile(target, "w") as archive:
        for name, data in {"manifest.json": json.dumps(manifest), **files}.items():
            archive.writestr(name, data)
    return target


def pickled(manifest, files):
    np.save(buffer := BytesIO(), np.array([{}]), allow_pickle=True)
    files["axis.npy"] = buffer.getvalue()


DAMAGE = {
    "does not match its hash": (lambda m, f: f.update({"axis.npy": f["typical.npy"]}), False),
    "model.onnx": (lambda m, f: f.pop("model.onnx"), False),
    "refuses its graph": (lambda m, f: f.update({"model.onnx": b"no graph"}), True),
    "newer assayd.*upgrade": (lambda m, f: m.update(format=99, classes=None), False),
    "wavelet": (lambda m, f: m["novelty"]["view"].append({"step": "wavelet"}), False),
    "self-test": (lambda m, f: m.update(self_test=m["self_test"][::-1]), False),
    "not a whole model file": (pickled, True),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damaged_model_is_refused_with_its_cause(model_file, tmp_path, cause):
    with pytest.raises(ModelError, match=cause):
        load_model(rewritten(model_file, tmp_path / "bad.assay", *DAMAGE[cause]))


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_half_copied_model_is_refused(model_file, tmp_path, share):
    whole = model_file.read_bytes()
    (tmp_path / "half.assay").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ModelError, match="not a whole model file"):
        load_model(tmp_path / "half.assay")


def test_flipped_bytes_are_refused_or_harmless(model_file, tmp_path):
    whole, rng = model_file.read_bytes(), np.random.default_rng(0)
    wanted, refused = load_model(model_file).manifest, 0
    # The zip's own headers and directory, which no hash covers.
    for at in [*range(44), *(len(whole) - rng.integers(1, 120, 30))]:
        (tmp_path / "bad.assay").write_bytes(
            whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]
        )
        try:
            assert load_model(tmp_path / "bad.assay").manifest == wanted
        except ModelError:
            refused += 1
    assert refused


def test_graph_with_external_data_is_refused(model_file, tmp_path, monkeypatch):
    def move_weights_out(manifest, files):
        graph = onnx.load_from_string(files["model.onnx"])
        onnx.save(graph, tmp_path / "model.onnx", save_as_external_data=True, location="weights")
        files["model.onnx"] = (tmp_path / "model.onnx").read_bytes()

    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError, match="refuses its graph"):
        load_model(rewritten(model_file, tmp_path / "split.assay", move_weights_out, rehash=True))


@pytest.mark.parametrize("method", ["auto", "bl"])
def test_plain_onnxruntime_gives_the_probabilities_of_classify(model_file, tmp_path, method):
    import onnxruntime

    if method != "auto":
        model_file = materials.train(tmp_path / "bl.assay", "--method", method)
    rng = np.random.default_rng(5)
    basalt, shale = (materials.spectrum(label, rng) for label in ("basalt", "shale"))
    spectra = np.array([share * basalt + (1 - share) * shale for share in np.linspace(0, 1, 9)])
    table = materials.write_table(tmp_path / "new.csv", [("", y) for y in spectra])
    results = materials.run_json("classify", model_file, table)
    with ZipFile(model_file) as archive:
        classes = json.loads(archive.read("manifest.json"))["classes"]
        session = onnxruntime.InferenceSession(
            archive.read("model.onnx"), providers=["CPUExecutionProvider"]
        )
    (only,) = session.get_inputs()
    found = session.run(None, {only.name: spectra.astype(np.float32)})[0]
    wanted = [[result["probabilities"][label] for label in classes] for result in results]
    np.testing.assert_allclose(found, wanted, atol=1e-3)
    assert found[[0, -1]].argmax(axis=1).tolist() == [2, 0]


@pytest.mark.parametrize("method", ["auto", "lrsc"])
def test_serving_loads_no_training_library(model_file, tmp_path, method):
    barred = {"onnx", "scipy", "sklearn", "pandas", "matplotlib", "assayd_train"}
    if method == "lrsc":
        model_file = materials.train(tmp_path / "lrsc.assay", "--method", method)
        barred.add("onnxruntime")
    script = (
        "import sys, pathlib, assayd.loading as loading;"
        "loading.load_model(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, model_file], text=True)
    assert not barred & set(loaded.split())
