import signal

import numpy as np

from tests import materials
from tests.system.rig import wait_until

PATTERN = "sample_pattern = '^(.+)_\\d'\n"


def samples(station, count):
    def distinct():
        return list({each["id"]: each for each in station.subscriber.on("sample")}.values())

    wait_until(lambda: len(distinct()) >= count, "samples")
    return distinct()


def test_sample_completes_at_its_count_across_a_kill(station):
    station.configure(PATTERN + "replicates = 3")
    ids = [station.start().measure("lot 7_1.csv", "shale")["id"]]
    station.stop(signal.SIGKILL)
    station.start()
    ids += (station.measure(f"lot 7_{number}.csv", "shale")["id"] for number in (2, 3))
    (sample,) = samples(station, 1)
    assert (sample["sample_id"], sample["label"], sample["results"]) == ("lot 7", "shale", ids)
    assert "lot 7" in station.command("results", "--samples").stdout


def test_sample_closes_after_a_time_and_a_retest_is_a_new_one(station):
    station.configure(PATTERN + "replicates = 3\nreplicate_seconds = 0.5")
    station.start().measure("lot 7_1.csv", "shale")
    samples(station, 1)
    station.measure("lot 7_2.csv", "basalt")
    found = [(each["seq"], each["label"], each["complete"]) for each in samples(station, 2)]
    assert found == [(1, "shale", False), (2, "basalt", False)]


def test_file_of_many_shots_gives_a_result_each_and_one_sample(station):
    station.configure("settle_seconds = 0.3")
    shots = [materials.spectrum("granite", station.rng) * gain for gain in (1, 0, 1)]
    np.savetxt(draft := station.folder / "shots", np.c_[materials.AXIS, *shots], delimiter=",")
    station.start().export("shots.csv", text=draft.read_text())
    results, (sample,) = station.results(3), samples(station, 1)
    assert (sample["label"], sample["left_out"]) == ("granite", [results[1]["id"]])


def test_table_of_the_lims_is_followed_and_is_no_spectrum(station):
    station.configure('declared_table = "exports/lims.csv"')
    station.export("lims.csv", text="sample_id,label\nlot 1,shale\n")
    assert station.start().measure("lot 1.csv", "shale")["conformity"] == "confirmed"
    station.export("lims.csv", text="sample_id,label\nlot 2,basalt\nlot 3,chalk\n")
    assert station.measure("lot 2.csv", "shale")["conformity"] == "contradicted"
    assert station.measure("lot 3.csv", "shale")["conformity"] == "inconclusive"
    assert "chalk" in station.reason("declared_class")["text"]
    assert len(station.results()) == 3
