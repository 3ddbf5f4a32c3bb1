import csv
import hashlib
import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests import materials
from tests.conftest import need
from tests.system.rig import wait_until

UNIT = Path(__file__).parents[2] / "systemd/assayd.service"


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def serves(station, model):
    station.health(lambda health: health["model"]["sha256"] == sha256(model))


@pytest.fixture(scope="module")
def newer(tmp_path_factory):
    return materials.train(tmp_path_factory.mktemp("newer") / "newer.assay", seed=5)


def test_copied_model_serves_and_a_damaged_one_never_does(station, newer):
    station.start()
    shutil.copyfile(newer, station.model)
    serves(station, newer)
    station.model.write_bytes(newer.read_bytes()[:50_000])
    assert str(station.model) in station.reason("model_refused")["text"]
    station.stop()
    assert station.start().measure("a.csv")["model"]["sha256"] == sha256(newer)


@pytest.mark.parametrize("has_spectra", [False, True])
def test_model_for_another_range_is_refused(station, tmp_path, has_spectra):
    other = materials.train(tmp_path / "other.assay", x=materials.AXIS + 1000)
    station.start()
    if has_spectra:
        station.measure("a.csv")
    assert "does not suit nir1" in station.command("deploy", other, status=1).stderr
    shutil.copyfile(other, station.model)
    assert "does not suit nir1" in station.reason("model_refused")["text"]
    assert station.measure("b.csv")["label"] == "basalt"


def test_deploy_previews_and_a_rollback_outlives_a_restart(station, model_file, newer):
    station.start().measure("a.csv", "shale")
    assert re.search(r"a\.csv +shale +shale", station.command("deploy", newer).stdout)
    serves(station, newer)
    shutil.copyfile(newer, station.model)
    station.stop()
    station.start().command("rollback")
    serves(station, model_file)
    station.stop()
    assert station.start().measure("b.csv")["model"]["sha256"] == sha256(model_file)
    assert "no earlier model" in station.command("rollback", status=1).stderr
    history = json.loads(station.command("status", "--json").stdout)["deployments"]["nir1"]
    assert [(each["action"], each["sha256"]) for each in history] == [
        ("rollback", sha256(model_file)),
        ("deploy", sha256(newer)),
        ("copy", sha256(model_file)),
    ]


def test_health_tells_when_a_lost_copy_brings_back_the_model_at_the_path(station, newer):
    station.command("deploy", newer)
    (station.state / "models" / f"{sha256(newer)}.assay").write_text("")
    assert str(station.model) in station.start().reason("model_copy")["text"]


def test_deploy_asks_before_a_class_is_lost(station, model_file, tmp_path):
    fewer = materials.train(tmp_path / "fewer.assay", labels=("basalt", "granite"))
    station.start()
    for answer in ("n\n", ""):
        refused = station.command("deploy", fewer, input=answer, status=1)
        assert "no longer knows shale" in refused.stderr
    assert station.measure("a.csv")["model"]["sha256"] == sha256(model_file)
    station.command("deploy", fewer, input="y\n")
    serves(station, fewer)


def test_changed_configuration_is_reloaded_and_a_bad_one_is_not(station):
    station.start().configure("min_confidense = 1.0")
    assert 'did you mean "min_confidence"' in station.reason("configuration")["text"]
    assert station.measure("a.csv")["verdict"] == "identified"
    station.configure("min_confidence = 1.0", mqtt='topic_prefix = "plant/qc"')
    station.is_well()
    result = station.measure("b.csv")
    assert (result["verdict"], result["seq"]) == ("ambiguous", 2)
    assert "plant/qc/lab1/nir1/result" in {each.topic for each in station.subscriber.messages}


def test_results_filters_and_exports_text_as_text(station):
    station.start().measure("=HYPERLINK(1);+2.csv", "granite")
    station.measure("lot 2.csv", text=materials.two_columns(materials.stranger(station.rng)))

    def files(*options):
        lines = station.command("results", "--json", *options).stdout.splitlines()
        return [json.loads(line)["file"] for line in lines]

    assert files("--verdict", "unknown") == files("--sample", "LOT") == ["lot 2.csv"]
    assert files("--sample", os.fsdecode(b"\xff")) == []
    assert files("--last", 1) == ["lot 2.csv"]
    assert files("--until", "2020-01-01") == files("--since", "2999-01-01") == []
    assert len(files("--since", "2020-01-01")) == 2
    first, _ = csv.DictReader(station.command("results", "--csv").stdout.splitlines())
    assert (first["sample_id"], first["label"]) == ("'=HYPERLINK(1);'+2", "granite")
    manifest = station.command("results", "--manifest").stdout.removeprefix("\ufeff")
    row = next(csv.DictReader(manifest.splitlines()))
    assert (row["label"], row["best_match"]) == ("", "granite")
    assert "granite" in station.command("results").stdout


def test_init_check_and_status_lead_to_a_running_station(station):
    station.config.unlink()
    station.command("init", "--station", "lab/1", status=2)
    station.command("init", "--station", "lab1", "--port", station.broker.port)
    assert "exists" in station.command("init", status=1).stderr
    assert "FAILED" not in station.command("check").stdout
    assert "NOT running" in station.command("status", status=1).stdout
    station.start().is_well()
    wait_until((station.state / "health.json").exists)
    wait_until(lambda: not station.local_reasons())  # the file is written after the broker hears
    assert "nir1: normal" in station.command("status").stdout


def test_systemd_hears_of_readiness_life_and_the_stop(station, tmp_path_factory):
    address = str(tmp_path_factory.mktemp("s") / "n")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address)
        manager.settimeout(40)
        station.launch(env={"NOTIFY_SOCKET": address})
        assert [manager.recv(99), manager.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        station.process.terminate()
        wait_until(lambda: manager.recv(99) == b"STOPPING=1")


def test_unit_is_valid_and_well_confined(tmp_path):
    analyze = need(shutil.which("systemd-analyze"), "systemd-analyze is not installed")
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/assayd/bin/assayd", materials.ASSAYD))
    verify = [analyze, "verify", "--recursive-errors=no", unit]
    assert subprocess.run(verify, capture_output=True, check=True).stderr == b""
    security = [analyze, "security", "--offline=true", unit]
    report = subprocess.run(security, capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"exposure level for \S+ (\d+\.\d)", report)[1]) <= 2.0
    assert "ProtectHome=read-only" in unit.read_text()  # "yes" would hide a share under /home
