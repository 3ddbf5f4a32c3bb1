"""What users stored with a release opens whole in every later one. `make.py` wrote the folders."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from tests import materials
from tests.stored.make import AXIS
from tests.system.conftest import broker, station  # noqa: F401
from tests.system.rig import wait_until

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
MODELS = [model for release in RELEASES for model in sorted(release.glob("*.assay"))]


def test_first_release_has_a_model_of_each_method():
    names = {model.stem for model in MODELS if model.parent.name == "0.1.0"}
    assert names == {"auto", "bl", "pso-bl", "lrsc", "one-class"}


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_stored_model_answers_as_it_did_and_can_be_updated(model, tmp_path):
    then = json.loads(model.with_name("answers.json").read_text())[model.name]
    now = materials.run_json("classify", model, model.with_name("samples.csv"))
    for before, after in zip(then, now, strict=True):
        assert (after["verdict"], after["label"]) == (before["verdict"], before["label"])
        assert after["probabilities"] == pytest.approx(before["probabilities"], abs=5e-3)
        assert after["novelty"] == pytest.approx(before["novelty"], rel=0.05)
    (old,) = materials.run_json("inspect", model)
    more = materials.labelled(2, seed=9, labels=["basalt"], x=AXIS)
    table = materials.write_table(tmp_path / "more.csv", more, AXIS)
    (new,) = materials.run_json("update", model, table, "--out", tmp_path / "new.assay")
    counts = [sum(c["spectra"] for c in each["training"]["accuracy"]) for each in (old, new)]
    assert counts[1] == counts[0] + 2


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_station_carries_on_from_a_stored_state_folder(release, station):  # noqa: F811
    shutil.copytree(release / "state", station.state)
    station.model.unlink()
    station.configure(instrument="sample_pattern = 'lot\\d'\nreplicates = 2")
    stored = list(map(json.loads, (release / "results.jsonl").read_text().splitlines()))
    assert list(map(json.loads, station.command("results", "--json").stdout.splitlines())) == stored
    assert station.start().result_for("lot2 a.csv") == stored[-1]
    then = datetime.fromisoformat(stored[-1]["measured_at"]).timestamp()
    second = station.measure("lot2 b.csv", modified=then + 5)
    assert (second["seq"], second["epoch"]) == (4, stored[0]["epoch"])
    assert second["model"] == stored[-1]["model"]
    (sample,) = wait_until(lambda: station.subscriber.on("sample"))
    assert (sample["seq"], sample["results"]) == (2, [stored[-1]["id"], second["id"]])
    station.command("rollback")
    station.health(lambda health: health["model"]["name"] == "lrsc")
