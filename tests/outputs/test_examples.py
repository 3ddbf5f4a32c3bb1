import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from assayd.config import load_config
from assayd.errors import ConfigurationError
from tests import materials

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["minimal", "ft-nir-share", "libs", "plant"])
def test_example_configuration_loads_and_only_the_plant_listens_beyond_loopback(name):
    config = load_config(ROOT / f"config/{name}.toml")
    hosts = {listener.host for listener in (config.page, config.metrics) if listener}
    assert hosts == {"0.0.0.0"} if name == "plant" else hosts <= {"127.0.0.1"}


@pytest.mark.parametrize(
    ("section", "complaint"),
    [
        ("[page]\nprot = 80", 'did you mean "port"'),
        ('[sparkplug]\ngroup = "a/b"', "part of an MQTT topic"),
        ('[sparkplug]\ngroup = "a"\nprimary_host = "#"', "part of an MQTT topic"),
        ('[sparkplug]\ngroup = "STATE"', "reserved"),
    ],
)
def test_wrong_output_section_is_refused(tmp_path, section, complaint):
    path = tmp_path / "assayd.toml"
    path.write_text((ROOT / "config/minimal.toml").read_text() + section)
    with pytest.raises(ConfigurationError, match=complaint):
        load_config(path)


def test_committed_schemas_are_current(tmp_path):
    def contents(folder):
        return {path.name: json.loads(path.read_text()) for path in folder.iterdir()}

    materials.run("schema", "--out", tmp_path)
    assert contents(ROOT / "docs/schemas") == contents(tmp_path), "run `make schemas`"
    for schema in contents(tmp_path).values():
        Draft202012Validator.check_schema(schema)


def test_schema_refuses_a_missing_field_and_a_wrong_type():
    validator = Draft202012Validator(json.loads(materials.run("schema", "status").stdout))
    status = {"schema": 1, "online": True, "station": "a", "version": "1", "instruments": []}
    assert validator.is_valid(status | {"reason": None})
    assert not validator.is_valid(status)
    assert not validator.is_valid(status | {"reason": None, "online": "yes"})
