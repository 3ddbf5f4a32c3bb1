"""A real Mosquitto on loopback, a plain paho subscriber, and `assayd run` as its own process."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
from jsonschema import Draft202012Validator
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from assayd.outputs.schemas import PAYLOADS, schema_of
from tests import materials

HOST = "127.0.0.1"
PATIENCE = 40
MOSQUITTO = shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")
VALIDATORS = {topic: Draft202012Validator(schema_of(topic)) for topic in PAYLOADS}
VALIDATORS["latest"] = VALIDATORS["result"]


def wait_until(condition, what="the condition", seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def fetch(port, path, method="GET", **options):
    with closing(HTTPConnection(HOST, port, timeout=PATIENCE)) as connection:
        connection.request(method, path, **options)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


class Broker:
    def __init__(self, program, folder):
        self.program, self.folder, self.port = program, folder, free_port()
        self.process = None
        folder.mkdir()

    def start(self, *lines):
        config = self.folder / "mosquitto.conf"
        common = [
            f"user {getpass.getuser()}",
            "persistence true",
            f"persistence_location {self.folder}/",
            "allow_anonymous true",
            f"listener {self.port} {HOST}",
        ]
        config.write_text("\n".join([*common, *lines, ""]))
        self.process = subprocess.Popen([self.program, "-c", config], stderr=subprocess.DEVNULL)
        wait_until(lambda: listens(self.port), "Mosquitto")

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def restart(self, *lines):
        self.stop()
        self.start(*lines)


class Subscriber:
    """In a persistent session, so that it misses nothing while the broker restarts."""

    def __init__(self, port, name="dashboard", topic="#"):
        self.messages, self.connections = [], []
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        self.client.on_connect = lambda *_: self.connections.append(time.monotonic())
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.reconnect_delay_set(1, 1)
        self.client.connect(HOST, port)
        self.client.subscribe(topic, 1)
        self.client.loop_start()
        assert subscribed.wait(PATIENCE)

    def on(self, ending):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        return [
            json.loads(message.payload, parse_constant=refuse)
            for message in list(self.messages)
            if message.topic.endswith(f"/{ending}")
        ]

    def close(self):
        """Holds every payload that was received against its JSON Schema."""
        self.client.disconnect()
        self.client.loop_stop()
        self.client.reinitialise()  # closes paho's own pair of sockets
        for topic, validator in VALIDATORS.items():
            for payload in self.on(topic):
                validator.validate(payload)


class Station:
    def __init__(self, folder, model, broker):
        self.folder, self.broker = folder, broker
        self.exports, self.state = folder / "exports", folder / "state"
        self.model, self.config = folder / "model.assay", folder / "assayd.toml"
        self.exports.mkdir(parents=True)
        shutil.copyfile(model, self.model)
        self.configure()
        self.subscriber = Subscriber(broker.port, f"dashboard of {folder.name}")
        self.rng = np.random.default_rng(1)
        self.process = None

    def configure(self, instrument="", mqtt="", top="", more="", port=None, name="lab1"):
        self.config.write_text(
            f'station = "{name}"\nstate_dir = "state"\n{top}\n'
            f'[mqtt]\nhost = "{HOST}"\nport = {port or self.broker.port}\n{mqtt}\n'
            f'[instruments.nir1]\nwatch = "exports"\nmodel = "model.assay"\n{instrument}\n{more}\n'
        )

    def launch(self, env=(), **options):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [materials.ASSAYD, "run", "--config", self.config],
                **{"stderr": log, "env": os.environ | dict(env)} | options,
            )

    def on_opening(self, name, expression):
        """An environment in which the daemon evaluates this whenever it opens that file."""
        (self.folder / "sitecustomize.py").write_text(
            "import os, sys, threading\n"
            "sys.addaudithook(lambda event, args: event == 'open'"
            f" and str(args[0]).endswith({name!r}) and {expression})\n"
        )
        return {"PYTHONPATH": str(self.folder)}

    def start(self, **options):
        seen = len(self.subscriber.on("status"))
        self.launch(**options)

        def online():
            assert self.process.poll() is None, self.log()
            return any(status["online"] for status in self.subscriber.on("status")[seen:])

        wait_until(online, "the station to come online")
        return self

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def close(self):
        if self.process:
            self.stop(signal.SIGKILL)
        self.subscriber.close()

    def log(self):
        return (self.folder / "log").read_text()

    def open_files(self):
        return [os.path.realpath(each) for each in Path(f"/proc/{self.process.pid}/fd").iterdir()]

    def command(self, *words, **options):
        return materials.run(*words, "--config", self.config, **options)

    def text(self, label="basalt"):
        return materials.two_columns(materials.spectrum(label, self.rng))

    def export(self, name, label="basalt", text=None, modified=None):
        """Appears whole, with its time already set."""
        draft, path = self.folder / "draft", self.exports / name
        draft.write_text(self.text(label) if text is None else text)
        if modified:
            os.utime(draft, (modified, modified))
        path.parent.mkdir(parents=True, exist_ok=True)
        return draft.replace(path)

    def results(self, count=0):
        """Waits for `count`, and drops repeats as a subscriber should."""

        def distinct():
            return list({each["id"]: each for each in self.subscriber.on("result")}.values())

        wait_until(lambda: len(distinct()) >= count, f"{count} results")
        return distinct()

    def result_for(self, name):
        return wait_until(lambda: [r for r in self.results() if r["file"] == name], name)[-1]

    def measure(self, name, label="basalt", **options):
        self.export(name, label, **options)
        return self.result_for(name)

    def health(self, condition, instrument="nir1"):
        def latest():
            found = self.subscriber.on(f"{instrument}/health")[-1:]
            return found and condition(found[0]) and found[0]

        return wait_until(latest, "health")

    def reason(self, code):
        health = self.health(lambda health: any(r["code"] == code for r in health["reasons"]))
        return next(reason for reason in health["reasons"] if reason["code"] == code)

    def is_well(self):
        return self.health(lambda health: health["state"] == 0)

    def local_reasons(self):
        """As `assayd status` knows them, for when the broker is of no help."""
        done = subprocess.run(
            [materials.ASSAYD, "status", "--json", "--config", self.config],
            capture_output=True,
            check=False,
        )
        healths = json.loads(done.stdout)["instruments"]
        return {reason["code"]: reason["text"] for each in healths for reason in each["reasons"]}
