import json
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from assayd.result import ModelIdentity, Result
from assayd.store import database as database_module
from assayd.store import ledger as ledger_module
from assayd.store import results, state_dir
from assayd.store.database import Database
from assayd.store.ledger import Done, Ledger
from assayd.store.outbox import Outbox


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


def result(identity, at="2020-01-01T00:00:00.000Z"):
    return Result(
        id=identity,
        verdict="unknown",
        station="s",
        instrument="i",
        index=0,
        file="f",
        file_hash=None,
        sample_id="f",
        measured_at=at,
        classified_at=at,
        model=ModelIdentity("m", "v", "auto", "0"),
    )


def stored(database, key):
    return [json.loads(each)[key] for each in results.payloads(database, results.Selection())]


def test_repeated_id_takes_no_number(database):
    results.append(database, "i", "result", [result("a"), result("b"), result("a"), result("c")])
    assert (stored(database, "id"), stored(database, "seq")) == (["a", "b", "c"], [1, 2, 3])


def test_result_and_its_mark_stand_or_fall_together(database):
    ledger = Ledger(database, "i")

    def fail_halfway():
        with database.transaction():
            ledger.put({"f": Done("signature")})
            results.append(database, "i", "result", [result("a")])
            raise sqlite3.OperationalError("disk full")

    with pytest.raises(sqlite3.OperationalError):
        fail_halfway()
    assert (ledger.get("f"), stored(database, "id")) == (Done(), [])
    assert results.append(database, "i", "result", [result("b")])[0].seq == 1


def test_retention_keeps_what_is_unsent_young_or_among_the_newest(database, monkeypatch):
    monkeypatch.setattr(results, "ALWAYS_KEPT", 1)
    young = result("young", "2030-01-01T00:00:00.000Z")
    results.append(
        database, "i", "result", [result("old"), result("unsent"), young, result("last")]
    )
    Outbox(database).remove([(1, 0), (3, 0), (4, 0)])
    results.drop_older_than(database, "2025")
    assert stored(database, "id") == ["unsent", "young", "last"]


def test_result_put_back_while_its_acknowledgement_waits_is_sent_again(database):
    results.append(database, "i", "result", [result("a")])
    outbox = Outbox(database)
    (sent,) = outbox.after(0, 10)
    outbox.put_back(results.Selection())
    outbox.remove([(sent.position, sent.request)])
    assert [each.payload for each in outbox.after(0, 10)] == [sent.payload]


def test_clock_that_leaps_ahead_makes_the_ledger_forget_no_file_that_is_there(
    database, monkeypatch
):
    ledger = Ledger(database, "i")
    ledger.put({"there": Done("1"), "gone": Done("2")})
    began, later = time.time(), time.time() + 1000 * 86_400
    monkeypatch.setattr(ledger_module, "_today", lambda: int(later // 86_400))
    ledger.forget_long_gone(scan_began=began)  # the leap came during the scan
    assert ledger.get("gone").signature == "2"
    ledger.signatures(["there"])
    ledger.forget_long_gone(scan_began=later)
    assert ledger.signatures(["there", "gone"]) == ["1", None]


def test_epoch_changes_only_with_a_reboot_after_an_unclean_stop(database, tmp_path, monkeypatch):
    monkeypatch.setattr(state_dir, "BOOT_ID", boot := tmp_path / "boot")
    boot.write_text("first")
    epoch = state_dir.begin_run(database).epoch
    assert state_dir.begin_run(database) == state_dir.Run(epoch, after_crash=True)
    state_dir.end_run(database)
    boot.write_text("second")
    assert state_dir.begin_run(database) == state_dir.Run(epoch, after_crash=False)
    boot.write_text("third")
    assert state_dir.begin_run(database).epoch != epoch


def test_migration_keeps_the_data_and_one_that_fails_changes_nothing(
    database, tmp_path, monkeypatch
):
    results.append(database, "i", "result", [result("a")])
    released, added = database_module.MIGRATIONS, "ALTER TABLE results ADD COLUMN note TEXT;"
    monkeypatch.setattr(database_module, "MIGRATIONS", (*released, added + "nonsense;"))
    with pytest.raises(sqlite3.OperationalError):
        Database(tmp_path)
    monkeypatch.setattr(database_module, "MIGRATIONS", (*released, added))
    with closing(Database(tmp_path)) as migrated:
        assert migrated.execute("SELECT id, note FROM results") == [("a", None)]


def test_several_that_find_the_store_new_at_once_all_open_it(tmp_path):
    together = threading.Barrier(4)

    def open_store(folder):
        together.wait()
        with closing(Database(folder)) as database:
            return database.value("SELECT count(*) FROM results")

    with ThreadPoolExecutor(4) as threads:
        for turn in range(20):
            (folder := tmp_path / str(turn)).mkdir()
            assert list(threads.map(open_store, [folder] * 4)) == [0] * 4
