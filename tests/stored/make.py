"""Store what this release writes, from synthetic spectra, for every later release to open.

    python -m tests.stored.make

Run it once, when a release changes the model format or the database. Never remake an older folder.
"""

import json
import shutil
import sqlite3
from contextlib import ExitStack, chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import assayd
from tests import materials
from tests.system.rig import MOSQUITTO, Broker, Station, wait_until

AXIS = np.linspace(4000, 9000, 61)
# The seed is one at which the only particle starts at a small network.
SMALL_SWARM = ("--particles", 1, "--generations", 1, "--draws", 1, "--seed", 156)
MODELS = {
    "auto": (),
    "bl": ("--method", "bl", "--n1", 3, "--n2", 4, "--n3", 20),
    "pso-bl": ("--method", "pso-bl", *SMALL_SWARM),
    "lrsc": ("--method", "lrsc"),
}


def store_models(folder):
    rng = np.random.default_rng(7)
    samples = [(label, materials.spectrum(label, rng, AXIS)) for label in materials.PEAKS]
    samples.append(("stranger", samples[0][1] + 0.15 * materials.band(8300, AXIS)))
    materials.write_table(folder / "samples.csv", samples, AXIS)
    for name, options in MODELS.items():
        materials.train(Path(f"{name}.assay"), *options, x=AXIS, per_class=10)
    materials.train(Path("one-class.assay"), x=AXIS, labels=["basalt"])
    answers = {}
    for model in sorted(Path().glob("*.assay")):
        shutil.copy(model, folder)
        results = materials.run_json("classify", model, folder / "samples.csv")
        said = ("verdict", "label", "probabilities", "novelty")
        answers[model.name] = [{key: result[key] for key in said} for result in results]
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


def store_state(folder):
    """Two deployments, a background, a combined sample, and one result that is still unsent."""
    with ExitStack() as stack:
        broker = Broker(MOSQUITTO, Path("broker").resolve())
        broker.start()
        station = stack.enter_context(
            closing(Station(Path("lab1").resolve(), "lrsc.assay", broker))
        )
        station.configure(instrument="sample_pattern = 'lot\\d'\nreplicates = 2")
        station.start().command("deploy", "bl.assay", "--yes")
        station.health(lambda health: health["model"]["name"] == "bl")
        station.export("background.csv", text=materials.two_columns(materials.LAMP))
        for name in ("lot1 a.csv", "lot1 b.csv"):
            station.measure(name)
        wait_until(lambda: station.subscriber.on("sample"))
        station.health(lambda health: health["counts"]["unsent"] == 0)
        broker.stop()
        station.export("lot2 a.csv")
        wait_until(lambda: "lot2" in station.command("results").stdout)
        station.stop()
        (folder / "results.jsonl").write_text(station.command("results", "--json").stdout)
        kept_out = shutil.ignore_patterns("lock", "health.json")
        shutil.copytree(station.state, folder / "state", ignore=kept_out)
    with closing(sqlite3.connect(folder / "state/station.db", isolation_level=None)) as database:
        database.executescript("UPDATE instruments SET scanned_folder = '/mnt/nir1'; VACUUM")


if __name__ == "__main__":
    release = Path(__file__).resolve().with_name(assayd.__version__)
    release.mkdir()
    with TemporaryDirectory() as scratch, chdir(scratch):
        store_models(release)
        store_state(release)
