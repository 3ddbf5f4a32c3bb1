import csv
import hashlib
import signal
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from tests import materials
from tests.system.rig import Subscriber, wait_until


def test_daemon_classify_and_plain_onnxruntime_agree_on_real_coal(station, shared, tmp_path):
    with (shared / "data/nir_coal_origin.csv").open() as file:
        header, *rows = csv.reader(file)
    with (tmp_path / "known.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *(row for row in rows if row[2] != "4")])
    (model,) = materials.run_json("train", tmp_path / "known.csv", "--out", station.model)
    unseen = [row for row in rows if row[2] == "4"]
    station.start()
    files = [
        station.export(f"{n}.csv", text="".join(map("{},{}\n".format, header[3:], row[3:])))
        for n, row in enumerate(unseen)
    ]
    published = [station.result_for(file.name) for file in files]
    assert len(station.results()) == len(unseen) > 30

    by_hand = materials.run_json("classify", station.model, *files)
    for result, expected in zip(published, by_hand, strict=True):
        for key in ("verdict", "label", "best_match", "file_hash", "model"):
            assert result[key] == expected[key]
        assert result["novelty"] == pytest.approx(expected["novelty"], rel=1e-3)
        assert result["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-4)
    right = [result["best_match"] == row[0] for result, row in zip(published, unseen, strict=True)]
    assert np.mean(right) > 0.7

    with zipfile.ZipFile(station.model) as archive:
        graph = onnxruntime.InferenceSession(archive.read("model.onnx"))
    spectra = np.array([row[3:] for row in unseen], np.float32)
    scores = graph.run(None, {graph.get_inputs()[0].name: spectra})[0]
    sent = [[each["probabilities"][name] for name in model["classes"]] for each in published]
    np.testing.assert_allclose(sent, scores, atol=1e-4)


def test_result_has_the_fields_of_the_interface_and_a_retained_copy(station):
    result = station.start().measure("2027-01/lot 88 (2).csv", "granite", modified=1_800_000_000.25)
    expected = {
        "schema": 1,
        "seq": 1,
        "backlog": False,
        "station": "lab1",
        "instrument": "nir1",
        "index": 0,
        "sample_id": "lot 88 (2)",
        "measured_at": "2027-01-15T08:00:00.250Z",
        "verdict": "identified",
        "label": "granite",
        "reason": None,
        "declared": None,
        "conformity": None,
    }
    assert {key: result[key] for key in expected} == expected
    assert result["model"]["sha256"] == hashlib.sha256(station.model.read_bytes()).hexdigest()
    assert sum(result["probabilities"].values()) == pytest.approx(1, abs=1e-5)
    wait_until(lambda: station.subscriber.on("latest"))
    newcomer = Subscriber(station.broker.port, "newcomer")
    wait_until(lambda: len(newcomer.messages) >= 3)
    newcomer.close()
    retained = {each.topic for each in newcomer.messages if each.retain}
    assert retained == {f"assayd/lab1/{end}" for end in ("status", "nir1/latest", "nir1/health")}
    assert newcomer.on("latest") == [result]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_stop_is_clean_and_says_offline(station, number):
    station.start().measure("a.csv")
    assert station.stop(number) == 0
    wait_until(lambda: station.subscriber.on("status")[-1].get("reason") == "stopped")
    assert not station.subscriber.on("status")[-1]["online"]
    assert "Traceback" not in station.log()
    station.start().measure("b.csv")
    assert [each["file"] for each in station.subscriber.on("result")] == ["a.csv", "b.csv"]


def test_will_says_offline_after_a_kill(station):
    station.start().stop(signal.SIGKILL)
    wait_until(lambda: station.subscriber.on("status")[-1].get("reason") == "connection lost")


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux")
def test_daemon_loads_no_training_library(station):
    station.start().measure("a.csv")
    loaded = Path(f"/proc/{station.process.pid}/maps").read_text()
    assert "/onnxruntime/" in loaded
    for package in ("onnx", "scipy", "sklearn", "pandas", "matplotlib", "openreadout"):
        assert f"site-packages/{package}/" not in loaded


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux")
def test_daemon_turns_telemetry_off_and_its_only_socket_is_to_the_broker(station):
    tell = "os.write(2, b'telemetry off: ' + os.environb[b'ORT_DISABLE_TELEMETRY'])"
    station.start(env=station.on_opening("a.csv", tell) | {"ORT_DISABLE_TELEMETRY": ""})
    station.measure("a.csv")
    assert "telemetry off: 1" in station.log()
    assert sum("socket:" in each for each in station.open_files()) == 1


def test_demo_shows_results_from_its_embedded_broker():
    shown = materials.run("demo", "--seconds", 7, timeout=120).stdout
    lots = [line for line in shown.splitlines() if line.startswith("lot ")]
    assert any("not coal" in line and " unknown " in line for line in lots)
    assert any("gain too high" in line and "bad_measurement" in line for line in lots)
    named = [line.split() for line in lots if " identified " in line]
    assert len(named) >= 3
    assert all(words[4] == f"{words[2]}," for words in named)
    assert "synthetic" in shown
    assert "assayd train" in shown


def test_demo_uses_another_broker_and_ends_on_ctrl_c(broker):
    subscriber = Subscriber(broker.port)
    call = [materials.ASSAYD, "demo", "--broker", f"127.0.0.1:{broker.port}"]
    with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as demo:
        try:
            (result, *_) = wait_until(lambda: subscriber.on("result"), seconds=120)
        finally:
            demo.send_signal(signal.SIGINT)
            subscriber.close()
        assert "your own spectra" in demo.communicate(timeout=30)[0]
    assert demo.returncode == 0
    assert result["backgrounds"][0]["file"] == "background 1.csv"
