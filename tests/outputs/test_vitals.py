from types import SimpleNamespace

from assayd.outputs.vitals import Vitals


def health(*codes):
    return SimpleNamespace(instrument="nir1", reasons=[SimpleNamespace(code=c) for c in codes])


def test_a_result_outweighs_a_folder_failure_only_for_a_while():
    clock = SimpleNamespace(now=1000)
    vitals = Vitals(lambda: clock.now)
    vitals.note_health(health("broker"))
    vitals.note_results("nir1")
    assert vitals.is_in_touch("nir1")
    vitals.note_health(health("folder"))
    assert not vitals.is_in_touch("nir1")
    vitals.note_results("nir1")
    assert vitals.is_in_touch("nir1")
    clock.now += 100
    assert not vitals.is_in_touch("nir1")


def test_health_that_is_no_longer_renewed_is_not_believed():
    clock = SimpleNamespace(now=1000)
    vitals = Vitals(lambda: clock.now)
    vitals.note_health(health())
    clock.now += 600
    assert (vitals.health("nir1"), vitals.is_in_touch("nir1")) == (None, False)
