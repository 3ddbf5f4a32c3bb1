import time

import numpy as np

from tests import materials


def codes(health):
    return {reason["code"] for reason in health["reasons"]}


def test_drift_asks_for_maintenance_while_answers_are_still_right(station):
    def feed(name, drift):
        for number, (_, y) in enumerate(materials.labelled(12, seed=len(name))):
            text = materials.two_columns(y + drift * materials.band(8300))
            station.export(f"{name} {number}.csv", text=text)

    def health_after(count):
        return station.health(lambda health: sum(health["counts"]["verdicts"].values()) == count)

    station.start()
    feed("steady", 0)
    assert health_after(36)["state"] == 0
    feed("moved", 0.01)
    assert (codes(health := health_after(72)), health["state"]) == ({"drift"}, 4)
    assert [each["best_match"] for each in station.results(72)] == list(materials.PEAKS) * 24
    station.stop()
    station.start()
    assert codes(health_after(0)) == {"drift"}


def test_contradicted_check_sample_asks_for_maintenance_until_one_is_confirmed(station):
    station.configure("check_sample_pattern = '^QC'\ndeclared_pattern = '_(\\w+)'")
    station.start().measure("lot 1_shale.csv", "basalt")
    assert station.health(lambda health: health["last_result"])["state"] == 0
    station.measure("QC 1_shale.csv", "basalt")
    assert "QC 1_shale.csv" in station.reason("check_sample")["text"]
    station.measure("QC 2_shale.csv", "shale")
    station.is_well()


def test_lamp_that_fades_step_by_step_asks_for_maintenance(station):
    station.start()
    for number, power in enumerate(np.geomspace(1, 0.6, 5)):
        text = materials.two_columns(power * materials.LAMP)
        station.export(f"background {number}.csv", text=text, modified=time.time() + number)
    assert "40% since background 0.csv" in station.reason("background_drift")["text"]


def test_files_of_another_instrument_show_in_health(station, tmp_path):
    def text(serial, y):
        return f"Serial Number,{serial}\n" + materials.two_columns(y)

    for number, (label, y) in enumerate(materials.labelled(8)):
        (folder := tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.csv").write_text(text("A-1", y))
    materials.run("train", tmp_path / "data", "--out", station.model)
    station.start().measure("a.csv", text=text("B-2", materials.spectrum("shale", station.rng)))
    assert "B-2, but the model was trained on A-1" in station.reason("other_instrument")["text"]
