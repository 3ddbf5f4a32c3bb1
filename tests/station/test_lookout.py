import os
from contextlib import closing
from pathlib import Path

from assayd.config import InstrumentSettings
from assayd.station.lookout import Lookout
from assayd.station.scan import Scan
from assayd.store.database import Database
from assayd.store.ledger import Ledger
from tests.system.rig import PATIENCE

NOBODY = 65534


def test_empty_folder_where_a_share_was_mounted_is_a_failure(tmp_path, monkeypatch):
    (folder := tmp_path / "share").mkdir()

    def reasons_at_a_start(*, mounted):
        monkeypatch.setattr(os.path, "ismount", lambda _: mounted)
        with closing(Database(tmp_path)) as database:
            settings = InstrumentSettings(watch=folder, model=tmp_path / "model.assay")
            lookout = Lookout(settings, Ledger(database, "i"), lambda *_: None)
            lookout.loop.start()
            assert lookout.has_looked.wait(PATIENCE)
            lookout.loop.stopping.set()
            lookout.loop.join(PATIENCE)
            return [reason.text for reason in lookout.reasons()]

    assert reasons_at_a_start(mounted=False) == reasons_at_a_start(mounted=True) == []
    assert "nothing is mounted" in reasons_at_a_start(mounted=False)[0]
    (folder / "now a local folder.csv").touch()
    assert reasons_at_a_start(mounted=False) == []


def test_subfolder_that_can_be_listed_but_not_entered_is_reported(tmp_path, monkeypatch):
    (tmp_path / "lot").mkdir()
    (tmp_path / "lot/a.csv").touch()
    (tmp_path / "lot").chmod(0o444)
    tmp_path.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    with closing(Database(tmp_path)) as database:
        scan = Scan(InstrumentSettings(watch=Path(), model=Path("m")), Ledger(database, "i"))
        os.seteuid((user := os.geteuid()) or NOBODY)  # root may enter any folder
        try:
            list(scan.everything())
        finally:
            os.seteuid(user)
            (tmp_path / "lot").chmod(0o755)
    assert list(scan.unreadable) == ["lot/"]
