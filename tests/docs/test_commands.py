"""The `sh` blocks of the README and the guides, run as written on synthetic spectra."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest

from tests import materials
from tests.conftest import need
from tests.docs.pages import ROOT, blocks_of, commands_to_run
from tests.system.rig import HOST, PATIENCE, Subscriber, fetch, free_port, listens, wait_until


class Terminal:
    """A shell in one folder. The pages' broker, on port 1883, becomes the test's own."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        path = os.pathsep.join([str(Path(materials.ASSAYD).parent), os.environ["PATH"]])
        self.env = os.environ | {"PATH": path, "ASSAYD_CONFIG": str(folder / "assayd.toml")}
        self.port = None

    def run(self, line):
        done = subprocess.run(
            self._shell(line),
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout

    def start(self, line):
        """For a command that runs until it is stopped."""
        process = subprocess.Popen(
            self._shell(f"exec {line}"), cwd=self.folder, env=self.env, stdout=subprocess.PIPE
        )
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        return process

    def subscribe(self, line):
        """Returns once it listens, with a function that gives the lines printed so far."""
        need(shutil.which("mosquitto_sub"), "mosquitto_sub is not installed")
        output = self.folder / "subscriber.txt"
        output.touch()
        # With -d it reports its subscription, and stdbuf lets that line out at once.
        self.start(f"stdbuf -oL {line} -d > {output.name}")
        wait_until(lambda: "Subscribed" in output.read_text(), "the subscription")
        return lambda: output.read_text().split("\n")[:-1]

    def _shell(self, line):
        if re.search("mosquitto_[ps]ub|assayd init", line):
            assert HOST in line
            assert " 1883" in line, "with no port, this would reach a broker that is not the test's"
            line = line.replace(" 1883", f" {self.port}")
        return ["bash", "-c", line]


@pytest.fixture
def terminal(tmp_path):
    (folder := tmp_path / "terminal").mkdir()
    with ExitStack() as stack:
        yield Terminal(folder, stack)


def write(path, *shots):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack([materials.AXIS, *shots]), "%.8g", ",")


def write_classes(folder, samples=8, scans=1, **data):
    rng = np.random.default_rng(5)
    for number, (label, y) in enumerate(materials.labelled(samples, **data)):
        for scan in range(scans):
            write(folder / label / f"{label}{number}_{scan}.csv", y + rng.normal(0, 1e-4, len(y)))


def write_new_granite(folder):
    write(folder / "new.csv", materials.spectrum("granite", np.random.default_rng(1)))


def test_readme_leads_from_a_folder_of_spectra_to_a_result_and_the_page(terminal, broker):
    terminal.port = broker.port
    write_classes(terminal.folder / "spectra")
    write_new_granite(terminal.folder)
    with closing(Subscriber(broker.port)) as watcher:
        for line in commands_to_run("README.md"):
            if line.startswith("assayd run"):
                terminal.start(line)
                wait_until(lambda: watcher.on("status"), "the station")
            elif line.startswith("mosquitto_sub"):
                printed = terminal.subscribe(line)
            else:
                terminal.run(line)
    (result,) = wait_until(lambda: [json.loads(each) for each in printed() if each[0] == "{"])
    (shown,) = map(json.loads, blocks_of("README.md", "json"))
    assert shown.items() <= result.items()

    with (terminal.folder / "assayd.toml").open("a") as config:
        config.write(f"[page]\nport = {(port := free_port())}\n")
    wait_until(lambda: listens(port), "the page")
    assert fetch(port, "/")[0] == 200


def test_chemists_guide_makes_each_model_that_it_describes(terminal):
    folder, rng = terminal.folder, np.random.default_rng(2)
    write_classes(folder / "spectra", scans=2)
    write_classes(folder / "authentic", 20, labels=["granite"])
    write_classes(folder / "new-lots", 2, seed=3)
    write_new_granite(folder)
    materials.write_table(folder / "rocks.csv", materials.labelled(6))
    for number, (label, y) in enumerate(materials.labelled(5, seed=4)):
        write(folder / f"on-nir1/{number}.csv", y)
        write(folder / f"on-nir2/{number}.csv", 1.02 * y + 0.01 * materials.band(5600))
        write(folder / f"shots/{label}/{number}.csv", *(y + rng.normal(0, 1e-3, (5, len(y)))))

    printed = "".join(map(terminal.run, commands_to_run("docs/chemist.md")))

    assert "confirmed" in printed
    assert re.search(r"^all +48 +24 ", printed, re.MULTILINE), "the pattern pairs the scans"
    assert "3 to the last, averaged" in printed
    assert "updated from" in printed
    assert "transferred from" in printed


def test_operators_commands_work_on_a_running_station(terminal, station):
    terminal.env["ASSAYD_CONFIG"] = str(station.config)
    materials.train(terminal.folder / "rocks2.assay", per_class=6, seed=1)
    station.start().measure("lot 88.csv")

    printed = "".join(map(terminal.run, commands_to_run("docs/operator.md")))

    assert "rocks2" in printed
    assert "basalt" in (terminal.folder / "lot88.csv").read_text()
    assert "lot 88.csv" in (terminal.folder / "retrain.csv").read_text()


def test_dashboard_builders_command_shows_the_topics(terminal, station):
    terminal.port = station.broker.port
    (line,) = commands_to_run("docs/dashboard.md")
    printed = terminal.subscribe(line)
    station.start().measure("lot 88.csv")
    wait_until(lambda: any(each.startswith("assayd/lab1/nir1/result {") for each in printed()))


def test_plant_recipe_issues_certificates(terminal):
    need(shutil.which("openssl"), "OpenSSL is not installed")
    shutil.copytree(ROOT / "config", terminal.folder / "config")
    for line in commands_to_run("docs/plant.md"):
        terminal.run(line)
    assert {"ca", "broker", "lab1"} == {path.stem for path in terminal.folder.glob("*.crt")}


def test_reference_pages_widen_a_model_and_run_its_graph(terminal, model_file):
    shutil.copyfile(model_file, terminal.folder / "rocks.assay")
    for line in commands_to_run("docs/methods.md"):
        terminal.run(line)
    assert (terminal.folder / "wider.assay").exists()
    (script,) = blocks_of("docs/model-file.md", "python")
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=terminal.folder, text=True, timeout=PATIENCE
    )
    assert all(label in printed for label in materials.PEAKS)


def test_check_tries_the_table_of_declared_classes(station):
    station.configure('declared_table = "lims.csv"')
    assert re.search("declared table +FAILED", station.command("check", status=1).stdout)
    (station.folder / "lims.csv").write_text("sample_id,label\nlot 88,basalt\nlot 89,shale\n")
    assert "declares 2 samples" in station.command("check").stdout
