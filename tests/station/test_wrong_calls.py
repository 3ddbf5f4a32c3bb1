import os

import pytest

from tests import materials

NOT_TEXT = os.fsdecode(b"\xff")
CONFIG = """station = "s"\nstate_dir = "state"\nmqtt.host = "127.0.0.1"
instruments.i = {watch = "exports", model = "m.assay"}"""


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (("init", "--config", "new.toml", "--watch", NOT_TEXT), 2, "type it again"),
        (("init", "--config", "new.toml", "--host", "mqtt://b:1883"), 2, "correct that option"),
        (("init", "--config", "assayd.toml/new.toml"), 1, "cannot be written"),
        (("rollback",), 1, "start `assayd run` first"),
        (("results", "--republish", 1, "--last", 1), 2, "leave out --last"),
        (("fleet", "--broker", "127.0.0.1:x"), 2, "HOST:PORT"),
    ],
)
def test_wrong_call_says_the_way_out_and_leaves_nothing_behind(tmp_path, words, status, said):
    (config := tmp_path / "assayd.toml").write_text(CONFIG)
    env = os.environ | {"ASSAYD_CONFIG": str(config)}
    assert said in materials.run(*words, status=status, cwd=tmp_path, env=env).stderr
    assert list(tmp_path.iterdir()) == [config]


def test_command_on_a_damaged_database_says_how_to_go_on(tmp_path):
    (config := tmp_path / "assayd.toml").write_text(CONFIG)
    (tmp_path / "state").mkdir()
    (tmp_path / "state/station.db").write_text("x" * 5000)
    assert "start the daemon" in materials.run("results", "--config", config, status=1).stderr
