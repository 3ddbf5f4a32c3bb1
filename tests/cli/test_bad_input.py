import shutil

import pytest

from tests import materials

CONFIG = """\
station = "lab1"
state_dir = "state"
[mqtt]
host = "127.0.0.1"
port = 1
[instruments.nir1]
watch = "exports"
model = "model.assay"
"""


def refusal(*words, status):
    done = materials.run(*words, status=status, timeout=40)
    (sentence,) = done.stderr.splitlines()
    assert done.stdout == ""
    return sentence


@pytest.mark.parametrize(
    ("right", "wrong", "status", "named"),
    [
        (
            "watch =",
            "wacth =",
            2,
            'unknown key "wacth" in [instruments.nir1] (did you mean "watch"',
        ),
        ("[mqtt]", "[MQTT]", 2, 'did you mean "mqtt"'),
        ("port = 1", 'port = "one"', 2, "mqtt.port"),
        ('station = "lab1"', "", 2, "Missing key `station`"),
        ('"lab1"', '"lab/#"', 2, "MQTT topic"),
        ('"exports"', '"elsewhere"', 2, "elsewhere does not exist"),
        ('"exports"', r'"C:\Users\x"', 2, "single quotes"),
        ('"exports"', r'"C:\temp\new"', 2, "single quotes"),
        ('"state"', '"exports/state"', 2, "never written"),
        ('"model.assay"', '"model.assay"\nsample_pattern = "("', 2, "sample_pattern is not a reg"),
        ('"model.assay"', '"absent.assay"', 1, "absent.assay cannot be read"),
        ('"model.assay"', '"assayd.toml"', 1, "assayd.toml is not a whole model"),
    ],
)
def test_run_refuses_a_wrong_configuration(tmp_path, model_file, right, wrong, status, named):
    (tmp_path / "exports").mkdir()
    shutil.copyfile(model_file, tmp_path / "model.assay")
    (config := tmp_path / "assayd.toml").write_text(CONFIG.replace(right, wrong))
    assert named in refusal("run", "--config", config, status=status)


def test_missing_configuration(tmp_path):
    assert "assayd init" in refusal("run", "--config", tmp_path / "absent.toml", status=2)


def test_classify_and_inspect_name_what_is_wrong(tmp_path, model_file):
    (words := tmp_path / "words.txt").write_text("no spectrum here")
    assert "not a whole model" in refusal("classify", words, words, status=1)
    assert "absent.csv" in refusal("classify", model_file, tmp_path / "absent.csv", status=1)
    assert "granite" in refusal("classify", model_file, words, "--expect", "chalk", status=2)
    assert "words.txt" in refusal("inspect", words, status=1)
