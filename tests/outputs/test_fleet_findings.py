import json

from assayd.outputs.fleet import members_of
from assayd.result import timestamp

NOW = 1_800_000_000


def station(name, sha256="a", parent=None, version="1", at=NOW, instrument="nir1"):
    model = {"name": "coal", "version": version, "sha256": sha256, "parent": parent}
    health = {"at": timestamp(at), "state_name": "normal", "model": model, "added later": 1}
    return {
        f"{name}/status": json.dumps({"online": True, "instruments": [instrument]}).encode(),
        f"{name}/{instrument}/health": json.dumps(health).encode(),
    }


def findings(retained, pattern="*"):
    return {each.station: list(each.findings) for each in members_of(retained, pattern, NOW)}


def test_transferred_copies_count_as_their_parent_even_if_nobody_runs_it():
    copies = station("one", "b", "a") | station("two", "c", "a") | station("three", "e", "c")
    expected = {"one": [], "two": [], "three": [], "odd": ["another_model"]}
    assert findings(copies | station("odd", "d", version="2")) == expected


def test_between_two_models_the_older_is_pointed_out():
    retained = station("new", "a", version="2027-02") | station("old", "b", version="2027-01")
    assert findings(retained) == {"new": [], "old": ["another_model"]}


def test_models_are_compared_among_the_chosen_instruments():
    retained = station("one") | station("two") | station("line", "b", instrument="libs1")
    assert findings(retained, "libs*") == {"line": []}


def test_old_health_is_not_shown_as_normal():
    (member,) = members_of(station("lab", at=NOW - 3600), "*", NOW)
    assert (member.health, list(member.findings)) == ("unknown", ["silent"])


def test_removed_instrument_and_deleted_station_are_left_out():
    retained = station("lab", instrument="old") | station("lab") | {"gone/status": b""}
    assert [each.instrument for each in members_of(retained, "*", NOW)] == ["nir1"]


def test_foreign_payloads_are_named_and_crash_nothing():
    junk = [b"\xff\xfe", b"online", b"[]", b'{"online": 1}', b'{"x":' + b"[" * 100_000, b"null"]
    retained = station("loop", "a", "a")
    for number, payload in enumerate(junk):
        retained |= {f"{number}/status": payload, f"{number}/x/health": payload}
    assert findings(retained) == {"loop": []} | {str(n): ["unreadable"] for n in range(len(junk))}
