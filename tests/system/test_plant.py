import getpass
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

from assayd.config import load_config
from assayd.outputs.broker import BrokerError, Connection, Message
from tests import materials
from tests.system.rig import HOST, Station, fetch, free_port, listens, wait_until

CONFIG = Path(__file__).parents[2] / "config"


def scrape(port):
    families = text_string_to_metric_families(fetch(port, "/metrics")[1])
    return [sample for family in families for sample in family.samples]


def value(port, name, **labels):
    fits = [x.value for x in scrape(port) if x.name == name and labels.items() <= x.labels.items()]
    return fits[0] if fits else None


def test_metrics_count_results_and_the_endpoint_follows_health(station):
    port, name = free_port(), 'say "hi" \\ there'
    materials.train(station.folder / f"{name}.assay").replace(station.model)
    station.configure("declared_pattern = '^(.+)_'", more=f"[metrics]\nport = {port}")
    station.start().measure("shale_1.csv", "shale")
    last = station.measure("shale_2.csv", "basalt")
    where = {"station": "lab1", "instrument": "nir1"}
    wait_until(lambda: value(port, "assayd_results_total", verdict="identified", **where) == 2)
    assert value(port, "assayd_results_total", verdict="unknown") == 0
    assert value(port, "assayd_conformity_total", conformity="contradicted") == 1
    assert value(port, "assayd_last_novelty") == last["novelty"]
    assert value(port, "assayd_model_info", model=name) == 1
    in_alerts = set(re.findall(r"assayd_\w+", (CONFIG / "prometheus/alerts.yml").read_text()))
    assert in_alerts <= {sample.name for sample in scrape(port)}
    assert fetch(port, "/health")[0] == 200

    station.broker.stop()
    station.export("shale_3.csv")
    wait_until(lambda: value(port, "assayd_results_unsent") == 1)
    assert value(port, "assayd_health_state") == value(port, "assayd_health_reason", code="broker")
    status, body = fetch(port, "/health")
    assert (status, json.loads(body)["instruments"]["nir1"]["state"]) == (503, 1)


def test_taken_port_is_refused_at_the_start_and_changes_nothing_on_a_reload(station):
    port = free_port()
    with socket.create_server((HOST, 0)) as taken:
        clash = f"[page]\nport = {port}\n[metrics]\nport = {taken.getsockname()[1]}"
        station.configure(more=clash)
        assert "[metrics] cannot listen" in station.command("run", status=1).stderr
        assert not station.subscriber.on("status")
        station.configure(more=f"[page]\nport = {port}")
        station.start().configure(more=clash)
        assert "cannot listen" in station.reason("configuration")["text"]
    assert fetch(port, "/")[0] == 200
    station.configure()
    wait_until(lambda: not listens(port))
    station.measure("a.csv")


def test_outputs_that_are_off_are_not_imported(station):
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from assayd.cli.main import main; main()"
    )
    call = [sys.executable, "-c", program, "run", "--config", station.config]
    station.process = subprocess.Popen(call, stdout=subprocess.PIPE, text=True)
    wait_until(lambda: station.subscriber.on("status"))
    station.measure("a.csv")
    station.process.terminate()
    modules = set(station.process.communicate()[0].split())
    own = {name.split(".")[2] for name in modules if name.startswith("assayd.outputs.")}
    assert own == {"broker", "mqtt", "output", "registry"}
    assert not modules & {"google.protobuf", "prometheus_client", "http.server"}


def test_fleet_points_out_the_offline_the_other_model_and_the_foreign(station, tmp_path):
    other = materials.train(tmp_path / "other.assay", seed=5)
    with (
        closing(Station(tmp_path / "lab2", station.model, station.broker)) as same,
        closing(Station(tmp_path / "lab3", other, station.broker)) as odd,
    ):
        for each in (station, same, odd):
            each.configure(name=each.folder.name, mqtt='topic_prefix = "site/qa"')
            each.start().health(lambda health: health["state"] == 0, f"{each.folder.name}/nir1")
        station.measure("a.csv", "shale")
        station.health(lambda health: health["last_result"], "lab1/nir1")
        same.stop(signal.SIGKILL)
        wait_until(lambda: not station.subscriber.on("lab2/status")[-1]["online"])
        for each in (station, same, odd):
            each.subscriber.client.unsubscribe("#")
            each.subscriber.client.publish("unsubscribed", qos=1).wait_for_publish()
        foreign = station.subscriber.client.publish("site/qa/pump/status", b"\xffon", 1, True)
        foreign.wait_for_publish()

        (members,) = materials.run_json("fleet", "--config", station.config)
        elsewhere = ("--broker", f"{HOST}:{station.broker.port}", "--topic-prefix", "site/qa")
        table = materials.run("fleet", *elsewhere).stdout
    assert {each["station"]: (each["health"], *each["findings"]) for each in members} == {
        "lab1": ("normal",),
        "lab2": ("offline", "offline"),
        "lab3": ("normal", "another_model"),
        "pump": ("unknown", "unreadable"),
    }
    assert re.search(r"lab1 +nir1 +normal +rocks \w+ +\S+ shale +0 +0", table)
    assert "lab2/nir1: Offline (connection lost)" in table


def test_fleet_says_so_when_the_broker_is_away():
    refused = materials.run("fleet", "--broker", f"{HOST}:{free_port()}", status=1)
    assert "cannot be reached" in refused.stderr


def localised(recipe, changes):
    text = (CONFIG / recipe).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


@pytest.fixture
def plant(station, mosquitto):
    """The recipes in config/, with only their addresses and paths changed."""
    folder, port = station.folder, free_port()
    for words in (["broker", f"IP:{HOST}"], ["lab1"], ["dashboard"], ["scada"]):
        call = [CONFIG / "mosquitto/certify.sh", *words]
        subprocess.run(call, cwd=folder, check=True, capture_output=True)
    shutil.copy(CONFIG / "mosquitto/acl", folder)
    places = ("/etc/mosquitto/certs", "/etc/mosquitto", "/var/lib/mosquitto")
    changes = {"8883": f"{port} {HOST}"} | dict.fromkeys(places, folder)
    text = localised("mosquitto/mosquitto.conf", changes) + f"user {getpass.getuser()}\n"
    (folder / "mosquitto.conf").write_text(text)
    changes = {"8883": port, "8750": free_port(), "8751": free_port(), "coal.": "model."}
    changes |= {"/var/lib/assayd": "state", "/mnt/nir1/": ""}
    changes |= dict.fromkeys(("broker.plant.example", "0.0.0.0"), HOST)
    station.config.write_text(localised("plant.toml", changes))
    with subprocess.Popen([mosquitto, "-c", folder / "mosquitto.conf"]) as broker:
        try:
            wait_until(lambda: listens(port), "Mosquitto")
            yield load_config(station.config)
        finally:
            broker.terminate()


def await_in(connection, condition):
    def exchanged():
        connection.exchange()
        return condition()

    return wait_until(exchanged)


def test_plant_recipe_serves_every_output_and_keeps_each_client_to_its_topics(station, plant):
    def connect(name):
        files = {f"{key}_file": station.folder / f"{name}.{end}" for key, end in keys.items()}
        return closing(Connection(replace(plant.mqtt, **files), f"test-{name}"))

    def receives(connection, topic):
        return await_in(connection, lambda: [m for m in connection.received if m.topic == topic])

    keys = {"cert": "crt", "key": "key"}
    with connect("dashboard") as dashboard, connect("scada") as scada, connect("lab1") as lab1:
        dashboard.subscribe("plant/quality/#")
        scada.subscribe("spBv1.0/#")
        scada.publish(Message("spBv1.0/STATE/scada", b'{"online":true,"timestamp":1}', True))
        station.command("check")
        station.launch()
        receives(scada, "spBv1.0/quality/DBIRTH/lab1/nir1")
        receives(dashboard, "plant/quality/lab1/nir1/health")
        station.export("a.csv", "shale")
        assert (
            b'"label":"shale"' in receives(dashboard, "plant/quality/lab1/nir1/result")[0].payload
        )
        receives(scada, "spBv1.0/quality/DDATA/lab1/nir1")
        assert "shale" in fetch(plant.page.port, "/state")[1]
        assert fetch(plant.metrics.port, "/health")[0] == 200
        assert "lab1" in station.command("fleet").stdout
        station.stop(signal.SIGKILL)
        receives(scada, "spBv1.0/quality/NDEATH/lab1")

        for client, topic in (
            (lab1, "plant/quality/lab2/nir1/result"),
            (lab1, "spBv1.0/quality/DDATA/lab2/nir1"),
            (dashboard, "plant/quality/lab1/nir1/result"),
        ):
            client.publish(Message(topic, b"{}"))
            await_in(client, lambda client=client: client.acknowledged)
            assert str(client.acknowledged.pop()[1]) == "Not authorized"
    with pytest.raises(BrokerError):
        Connection(replace(plant.mqtt, cert_file=None, key_file=None))


def test_demo_serves_the_page():
    with subprocess.Popen([materials.ASSAYD, "demo"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            line = next(line for line in demo.stdout if line.startswith("status page"))
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", line)[1])
            wait_until(lambda: json.loads(fetch(port, "/state")[1])["view"]["plot"])
        finally:
            demo.terminate()
            demo.communicate()
