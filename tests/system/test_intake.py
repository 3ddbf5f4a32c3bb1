import os
import shutil
import signal
import time
from functools import partial

from tests import materials
from tests.system.rig import wait_until

QUICK = "settle_seconds = 0.3"


def test_file_written_in_pieces_gives_one_result_from_the_whole(station):
    station.configure("settle_seconds = 600")  # longer than a slow machine takes between pieces
    station.start()
    text = station.text("shale")
    half = text.index("\n", len(text) // 2) + 1
    for number, piece in enumerate((text[:half], text[half:-4], text[-4:])):
        with (station.exports / "slow.csv").open("a") as file:
            file.write(piece)
        station.measure(f"meanwhile {number}.csv")  # so the piece has been looked at
    assert station.result_for("slow.csv")["label"] == "shale"
    assert [each["file"] for each in station.results()].count("slow.csv") == 1


def test_junk_is_reported_and_sidecars_are_counted(station):
    station.configure(QUICK)
    for name in ("notes.pdf", ".hidden.csv", "lot.csv.tmp"):
        station.export(name)
    station.start()
    for name, text in {"empty.csv": "", "words.csv": "no spectrum here"}.items():
        result = station.measure(name, text=text)
        assert (result["verdict"], result["label"]) == ("bad_measurement", None)
        assert name in result["reason"]
    station.measure("short.csv", text=station.text()[:2000])
    assert station.reason("bad_measurements")["state"] == 3
    station.measure("good.csv")
    health = station.health(lambda health: health["counts"]["verdicts"].get("identified"))
    assert (health["state"], health["counts"]["passed_over"]) == (0, 3)
    assert len(station.results()) == 4


def test_reused_name_is_a_new_measurement_but_a_touched_file_is_not(station):
    station.start().measure("last.csv", "basalt")
    os.utime(station.exports / "last.csv", (1e9, 1e9))
    station.export("last.csv", text=(station.exports / "last.csv").read_text())
    station.measure("between.csv", "granite")
    station.export("last.csv", "shale")
    assert [each["label"] for each in station.results(3)] == ["basalt", "granite", "shale"]


def test_row_added_to_a_table_does_not_repeat_the_earlier_rows(station):
    station.configure(QUICK)
    rows = [(label, materials.spectrum(label, station.rng)) for label in materials.PEAKS]
    station.start()
    materials.write_table(station.exports / "day.csv", rows[:2])
    station.results(2)
    materials.write_table(station.exports / "day.csv", rows)
    station.results(3)
    found = [(each["index"], each["label"]) for each in station.subscriber.on("result")]
    assert found == list(enumerate(materials.PEAKS))


def test_write_that_raises_no_event_is_found(station):
    station.start().measure("share.csv", "basalt")
    (link := station.folder / "link").hardlink_to(station.exports / "share.csv")
    link.write_text(station.text("shale"))
    assert station.results(2)[1]["label"] == "shale"


def test_folder_that_vanishes_is_a_failure_until_it_returns(station):
    station.start().measure("before.csv")
    shutil.rmtree(station.exports)
    assert station.reason("folder")["state"] == 1
    station.stop()
    station.start()
    assert station.measure("new/deep/after.csv")["label"] == "basalt"
    station.is_well()


def test_folder_replaced_at_once_is_watched_again(station):
    station.start().measure("before.csv")
    station.exports.rename(station.folder / "old")
    assert station.measure("after.csv")["seq"] == 2


def test_files_from_before_the_start_are_backlog_and_never_the_latest(station):
    station.start().measure("live.csv")
    station.stop()
    station.export("waited.csv")
    assert station.start().result_for("waited.csv")["backlog"]
    station.stop()
    assert {each["file"] for each in station.subscriber.on("latest")} == {"live.csv"}


def test_start_from_passes_over_old_files_at_the_first_start_only(station):
    station.configure("start_from = 2020-01-01")
    station.export("ancient.csv", modified=1e9)
    station.export("recent.csv")
    station.start().result_for("recent.csv")
    station.stop()
    station.export("copied in.csv", modified=1e9)
    station.start().result_for("copied in.csv")
    assert len(station.results()) == 2


def test_more_events_than_the_kernel_keeps_lose_no_file(station):
    station.start().process.send_signal(signal.SIGSTOP)
    for number in range(9000):
        (station.exports / f"{number}.tmp").write_text("")
    station.export("after the flood.csv")
    station.process.send_signal(signal.SIGCONT)
    assert station.result_for("after the flood.csv")["label"] == "basalt"


def test_name_that_is_not_utf8_gets_its_result(station):
    station.start().export(os.fsdecode(b"Probe \xe4.csv"))
    assert station.results(1)[0]["file"] == r"Probe \xe4.csv"


def test_missing_folder_of_one_instrument_does_not_stop_another(station):
    (other := station.folder / "other").mkdir()
    station.configure(more='[instruments.nir2]\nwatch = "other"\nmodel = "model.assay"')
    station.start()
    (other / "b.csv").write_text(station.text())
    assert station.result_for("b.csv")["instrument"] == "nir2"
    shutil.rmtree(other)
    station.health(lambda health: health["state"] == 1, "nir2")
    assert station.measure("a.csv")["seq"] == 1
    station.is_well()


def test_read_that_hangs_on_one_instrument_does_not_stop_another(station):
    (other := station.folder / "other").mkdir()
    station.configure(more='[instruments.nir2]\nwatch = "other"\nmodel = "model.assay"')
    hang = "os.write(2, b'hanging') and threading.Event().wait()"
    station.start(env=station.on_opening("hung.csv", hang))
    (other / "hung.csv").write_text(station.text())
    wait_until(lambda: "hanging" in station.log())
    assert station.measure("a.csv")["label"] == "basalt"


def test_folder_is_left_as_it_was_and_no_file_stays_open(station):
    def appearance():
        paths = (station.exports, *station.exports.rglob("*"))
        return {path: path.stat().st_ctime_ns for path in paths}

    station.export("lot/a.csv")
    before = appearance()
    station.start().result_for("lot/a.csv")
    assert not [path for path in station.open_files() if path.endswith(".csv")]
    station.stop()
    assert appearance() == before


def test_folder_of_a_numbered_lot_is_read_and_a_recycle_bin_is_not(station):
    station.export("#recycle/old.csv", modified=1e9)
    station.export("#88/a.csv")
    assert [each["file"] for each in station.start().results(1)] == ["#88/a.csv"]


def test_another_way_to_name_the_configuration_is_no_first_start(station):
    station.configure('start_from = "now"')
    station.start().measure("a.csv")
    station.stop()
    station.export("waited.csv")
    station.config = station.exports / ".." / station.config.name
    assert station.start().result_for("waited.csv")["backlog"]


def single_beam(lamp, rng):
    light = lamp * 10 ** -materials.spectrum("granite", rng)
    return "cm-1,single beam\n" + materials.two_columns(light)


def test_background_rewritten_on_a_share_is_used_at_once_also_after_a_restart(station):
    now, dim = time.time(), materials.LAMP * (1 - 0.1 * materials.band(5000))
    station.export("background.csv", text=materials.two_columns(dim), modified=now - 400)
    station.export("first.csv", text=single_beam(dim, station.rng), modified=now - 300)
    station.start().result_for("first.csv")
    station.stop()
    # What is written through a link from outside raises no event, as on a share.
    (station.exports / "second.csv").symlink_to(sample := station.folder / "sample")
    station.start()
    (link := station.folder / "link").hardlink_to(station.exports / "background.csv")
    link.write_text(materials.two_columns(materials.LAMP))
    (draft := station.folder / "draft").write_text(single_beam(materials.LAMP, station.rng))
    draft.rename(sample)
    os.utime(station.exports)
    assert station.result_for("second.csv")["label"] == "granite"


def test_sample_takes_the_newest_earlier_background_also_after_a_restart(station):
    beam = partial(single_beam, rng=station.rng)
    now, dim = time.time(), materials.LAMP * (1 - 0.3 * materials.band(5000))
    station.export("too early.csv", text=beam(dim), modified=now - 500)
    station.export("background 1.csv", text=materials.two_columns(dim), modified=now - 400)
    station.export("first.csv", text=beam(dim), modified=now - 300)
    station.export("background 2.csv", text=materials.two_columns(materials.LAMP), modified=now - 9)
    first = station.start().result_for("first.csv")
    assert (first["label"], first["backgrounds"][0]["file"]) == ("granite", "background 1.csv")
    assert station.result_for("too early.csv")["verdict"] == "bad_measurement"
    station.stop()
    (station.exports / "background 2.csv").unlink()
    second = station.start().measure("second.csv", text=beam(materials.LAMP))
    assert (second["label"], second["backgrounds"][0]["file"]) == ("granite", "background 2.csv")
    assert len(station.results()) == 3
