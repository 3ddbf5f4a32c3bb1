import json
import resource
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from assayd.config import MqttSettings
from assayd.outputs.broker import Connection
from tests.system.rig import HOST, PATIENCE, free_port, wait_until


def stored(station):
    return [json.loads(line) for line in station.command("results", "--json").stdout.splitlines()]


def test_result_made_while_the_broker_is_down_arrives_after_a_kill(station):
    station.start().broker.stop()
    path = station.export("outage.csv")
    (kept,) = wait_until(lambda: stored(station))
    assert "Results are kept" in wait_until(lambda: station.local_reasons().get("broker"))
    station.stop(signal.SIGKILL)
    path.unlink()
    station.launch()
    station.broker.start()
    assert station.result_for("outage.csv") == kept


def test_kills_in_a_burst_lose_nothing_and_leave_no_gap(station):
    for round_ in range(3):
        station.start()
        for number in range(100):
            station.export(f"{round_} {number}.csv")
        station.stop(signal.SIGKILL)
    results = station.start().results(300)
    assert sorted(each["seq"] for each in results) == list(range(1, 301))
    assert len({each["file"] for each in results}) == 300
    assert {each["label"] for each in results} == {"basalt"}
    assert len({each["epoch"] for each in results}) == 1


def test_denied_result_stays_in_the_outbox_and_shows_in_health(station):
    acl = station.broker.folder / "acl"
    acl.write_text("topic read #\ntopic write assayd/+/status\ntopic write assayd/+/+/health\n")
    station.broker.restart(f"acl_file {acl}")
    # Mosquitto grants a restored session nothing until its client is back.
    wait_until(lambda: len(station.subscriber.connections) == 2)
    station.start().export("denied.csv")
    assert "assayd/lab1/nir1/result" in station.reason("denied")["text"]
    station.health(lambda health: health["counts"]["unsent"] == 1)
    assert "denies" in station.command("check", status=1).stdout
    acl.write_text("topic readwrite #\n")
    station.broker.process.send_signal(signal.SIGHUP)
    assert station.result_for("denied.csv")["seq"] == 1
    station.is_well()


@pytest.mark.parametrize(
    ("version", "limit"),
    [("5", "max_packet_size"), ("5", "message_size_limit"), ("3.1.1", "max_packet_size")],
)
def test_result_above_the_brokers_limit_is_set_aside_and_blocks_no_other(station, version, limit):
    station.configure(mqtt=f'version = "{version}"')
    station.broker.restart(f"{limit} 3000")
    station.start().export("/".join(["x" * 250] * 9) + ".csv")
    wait_until(lambda: stored(station))
    assert station.measure("small.csv")["seq"] == 2
    assert "--republish 1" in station.reason("set_aside")["text"]
    station.broker.restart()
    station.command("results", "--republish", 1)
    assert {each["seq"] for each in station.results(2)} == {1, 2}
    station.is_well()


def test_republish_sends_the_stored_payloads_again(station):
    station.start()
    first = [station.measure(f"{number}.csv") for number in range(3)]
    station.command("results", "--republish", 2)
    wait_until(lambda: len(station.subscriber.on("result")) == 5)
    assert station.subscriber.on("result")[3:] == first[1:]


def test_second_message_does_not_wait_for_the_first_ones_tcp_acknowledgement(broker):
    with closing(Connection(MqttSettings(host=HOST, port=broker.port))) as connection:
        assert connection._client.socket().getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_password_is_used_and_never_logged(station):
    passwords, port = station.broker.folder / "passwords", free_port()
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "lab1", "sesame-42"], check=True)
    station.broker.restart(f"password_file {passwords}", f"listener {port} {HOST}")
    (station.folder / "secret").write_text("wrong-one\n")
    station.configure(mqtt='username = "lab1"\npassword_file = "secret"', port=port)
    station.launch()
    assert "refused" in wait_until(lambda: station.local_reasons().get("broker"))
    station.stop()
    (station.folder / "mqtt-password").write_text("sesame-42\n")
    station.configure(mqtt='username = "lab1"', port=port)
    station.start(env={"CREDENTIALS_DIRECTORY": str(station.folder)}).measure("a.csv")
    assert "sesame" not in station.log()
    assert "wrong-one" not in station.log()


def certificate(folder, name, *options):
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
    files = ("-keyout", f"{name}.key", "-out", f"{name}.crt", "-subj", f"/CN={name}")
    call = ["openssl", "req", "-x509", *key, *files, *options]
    subprocess.run(call, cwd=folder, check=True, capture_output=True)


def test_tls_verifies_the_broker_and_presents_a_client_certificate(station):
    folder, port = station.folder, free_port()
    signed = ("-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    certificate(folder, "ca", "-addext", "keyUsage=keyCertSign")
    certificate(folder, "other")
    certificate(folder, "broker", *signed, "-addext", f"subjectAltName=IP:{HOST}")
    certificate(folder, "lab1", *signed)
    station.broker.restart(
        f"listener {port} {HOST}",
        *(f"cafile {folder}/ca.crt", f"certfile {folder}/broker.crt"),
        *(f"keyfile {folder}/broker.key", "require_certificate true"),
    )
    own = 'cert_file = "lab1.crt"\nkey_file = "lab1.key"'
    station.configure(mqtt=f'ca_file = "other.crt"\n{own}', port=port)
    assert "certificate verify failed" in station.command("check", status=1).stdout
    station.configure(mqtt='ca_file = "ca.crt"', port=port)
    station.command("check", status=1)
    station.configure(mqtt=f'ca_file = "ca.crt"\n{own}', port=port)
    station.command("check")
    assert station.start().measure("a.csv")["label"] == "basalt"


def test_full_disk_is_a_failure_and_work_resumes_by_itself(station):
    station.start().measure("before.csv")
    # No file of the daemon's can now be written, its log included, as on a full disk.
    resource.prlimit(station.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    station.export("during.csv")
    assert station.reason("store")["state"] == 1
    assert len(station.results()) == 1
    wait_until(lambda: not (station.state / "health.json").exists())  # which said "normal"
    assert "has not reported" in station.command("status", status=1).stdout
    resource.prlimit(station.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert station.result_for("during.csv")["seq"] == 2
    station.is_well()


@pytest.mark.parametrize("intact_bytes", [0, 8192])
def test_damaged_database_is_kept_and_reported(station, intact_bytes):
    before = station.start().measure("a.csv")
    station.stop()
    database = station.state / "station.db"
    damaged = database.read_bytes()[:intact_bytes].ljust(database.stat().st_size, b"x")
    database.write_bytes(damaged)
    station.start()
    assert station.reason("store_damaged")["state"] == 1
    (kept,) = station.state.glob("damaged-*.db")
    assert kept.read_bytes() == damaged
    assert station.measure("b.csv")["epoch"] != before["epoch"]
    assert len(station.results()) == 2  # a.csv again has its old id
    kept.unlink()
    station.is_well()


@pytest.mark.parametrize(("crash", "status"), [("os._exit(70)", 70), ("1 / 0", 1)])
def test_file_that_keeps_crashing_the_daemon_is_reported_and_passed(station, crash, status):
    poisoned = station.on_opening("poison.csv", crash)
    station.export("poison.csv", modified=1e9)
    station.export("sound.csv")
    for _ in range(4):
        station.launch(env=poisoned)
        assert station.process.wait(PATIENCE) == status
    station.start(env=poisoned)
    assert "stopped assayd" in station.result_for("poison.csv")["reason"]
    assert station.result_for("sound.csv")["label"] == "basalt"
    station.model.touch()  # a model is tried on the latest files, which must leave that one out
    wait_until(lambda: station.log().rpartition("poison.csv")[2].count("model in service"))


def test_second_daemon_on_the_same_state_refuses_to_start(station):
    station.start()
    assert "Another assayd" in station.command("run", status=1, timeout=40).stderr
    assert station.measure("a.csv")["seq"] == 1


def test_database_of_a_newer_release_is_refused_and_untouched(station):
    station.state.mkdir()
    with closing(sqlite3.connect(path := station.state / "station.db")) as database:
        database.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    assert "newer assayd" in station.command("run", status=1, timeout=40).stderr
    assert path.read_bytes() == before


def test_log_on_a_full_device_does_not_stop_the_work(station):
    with Path("/dev/full").open("wb") as full:
        assert station.start(stderr=full).measure("a.csv")["label"] == "basalt"
