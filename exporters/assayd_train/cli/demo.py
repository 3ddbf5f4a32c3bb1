"""`assayd demo`."""

import signal
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory

import click
import msgspec
import numpy as np

from assayd.cli.broker_option import broker_address
from assayd.cli.printing import plain
from assayd.config import MqttSettings, PageSettings
from assayd.errors import RefusedError
from assayd.outputs.broker import Connection
from assayd.result import Result
from assayd_train.demo.coal import write_training_table
from assayd_train.demo.processes import (
    LOOPBACK,
    embedded_broker,
    free_port,
    run_assayd,
    running_daemon,
)
from assayd_train.demo.spectrometer import Spectrometer

SAMPLE_SECONDS = 0.7
PATIENCE_SECONDS = 30.0  # for the daemon to come online, and for its last results
TOPICS = "assayd/demo"
COLOURS = {"identified": "green", "ambiguous": "yellow", "unknown": "magenta"}
CONFIG = """\
station = "demo"
state_dir = "state"

[mqtt]
host = {host}
port = {port}

[page]
port = {page_port}

[instruments.nir1]
watch = "exports"
model = "coal.assay"
"""
OWN_SPECTRA = """
All of that data was synthetic. To do the same with your own spectra, put them in one subfolder
per class, or in a table with a `label` column and one spectrum per row. Then:

  assayd train SPECTRA --out my.assay
  assayd classify my.assay NEW_FILE
  assayd init --config assayd.toml --model my.assay --watch EXPORT_FOLDER --host YOUR_BROKER
  assayd run --config assayd.toml"""


@click.command()
@click.option(
    "--seconds", type=click.FloatRange(min=0), help="Measure for this long, not until Ctrl-C."
)
@click.option(
    "--broker",
    type=broker_address,
    metavar="HOST[:PORT]",
    help="Use this MQTT 5 broker, in place of an embedded one on 127.0.0.1.",
)
def demo(seconds: float | None, broker: tuple[str, int] | None) -> None:
    """Run the whole system on this machine, with a simulated instrument and synthetic spectra."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    rng = np.random.default_rng(0)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="assayd-demo-")))
        host, port = broker or stack.enter_context(embedded_broker(folder))
        subscriber = Connection(MqttSettings(host=host, port=port), f"{folder.name}-subscriber")
        stack.enter_context(closing(subscriber))

        click.secho("1. Training on synthetic coal spectra\n", bold=True)
        write_training_table(folder / "coal.csv", rng)
        units = ("--x-unit", "cm-1", "--y-kind", "absorbance")
        run_assayd(folder, "train", "coal.csv", "--out", "coal.assay", *units)

        click.secho("\n2. Starting the daemon, and a subscriber to what it publishes\n", bold=True)
        (folder / "exports").mkdir()
        config = folder / "assayd.toml"
        quoted_host = msgspec.json.encode(host).decode()
        page_port = free_port(PageSettings().port)
        text = CONFIG.format(host=quoted_host, port=port, page_port=page_port)
        config.write_text(text, encoding="utf-8")
        click.echo(f"export folder  {folder / 'exports'}")
        click.echo(f"MQTT           {host}:{port}, version 5, topics {TOPICS}/#")
        subscriber.subscribe(f"{TOPICS}/status", f"{TOPICS}/nir1/result")
        watcher = Watcher(subscriber, stack.enter_context(running_daemon(config)), config)
        watcher.wait_until_online()
        click.echo("status page    " + click.style(f"http://{LOOPBACK}:{page_port}/", bold=True))

        click.secho("\n3. A simulated instrument exports files; Ctrl-C stops it\n", bold=True)
        watcher.follow(Spectrometer(folder / "exports", rng), seconds)
    click.echo(OWN_SPECTRA)


class Watcher:
    """Prints what the subscriber receives."""

    def __init__(self, subscriber: Connection, daemon: "Popen[bytes]", config: Path) -> None:
        self._subscriber, self._daemon, self._config = subscriber, daemon, config
        self._online = False
        self._truth: dict[str, str] = {}
        self._answered: set[str] = set()

    def wait_until_online(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._online:
            self._listen(deadline)

    def follow(self, spectrometer: Spectrometer, seconds: float | None) -> None:
        self._truth, began = spectrometer.truth, time.monotonic()
        click.echo(f"{'file':12}{'in the cup':15}received on {TOPICS}/nir1/result")
        while seconds is None or time.monotonic() - began < seconds:
            spectrometer.measure()
            next_sample = time.monotonic() + SAMPLE_SECONDS
            while time.monotonic() < next_sample:
                self._listen()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._truth.keys() - self._answered:
            self._listen(deadline)

    def _listen(self, deadline: float = float("inf")) -> None:
        self._subscriber.wait(0.05)
        if self._daemon.poll() is not None or time.monotonic() > deadline:
            log = self._config.with_suffix(".log").read_text(errors="replace").splitlines()
            raise RefusedError(f"The daemon does not answer. Its log ends: {' '.join(log[-2:])}")
        self._subscriber.exchange()
        while self._subscriber.received:
            message = self._subscriber.received.pop(0)
            if message.topic.endswith("/result"):
                self._show(msgspec.json.decode(message.payload, type=Result))
            elif not message.retain:
                self._online = msgspec.json.decode(message.payload)["online"]

    def _show(self, result: Result) -> None:
        self._answered.add(result.file)
        verdict = click.style(f"{result.verdict:17}", fg=COLOURS.get(result.verdict, "red"))
        detail = result.reason or f"{result.label}, confidence {result.confidence:.3f}"
        truth = self._truth.get(result.file, "your own")
        click.echo(f"{plain(result.file):12}{truth:15}{verdict}{plain(detail)}")
