import numpy as np
import pytest

from assayd.spectrum import Contents, Ending, Spectrum
from assayd.station.intake import Hint, Intake, UsualAxes

X = np.arange(100.0)


@pytest.fixture
def intake():
    return Intake(2.0, lambda path: path.startswith("background"))


def drain(intake, now):
    paths = []
    while file := intake.take(now):
        paths.append(file.path)
        intake.done(file)
    return paths


def test_backgrounds_go_first_and_the_backlog_last(intake):
    for path in ("old", "rewritten", "background"):
        intake.hint(path, Hint.BACKLOG, 0)
    intake.hint("new", Hint.SCAN, 0)
    intake.hint("old", Hint.SCAN, 0)
    intake.hint("rewritten", Hint.EVENT, 0)
    assert drain(intake, 0) == ["background", "new", "rewritten", "old"]


def test_file_settles_only_when_unchanged_for_the_whole_time(intake):
    intake.hint("a", Hint.EVENT, 0)
    file = intake.take(0)
    assert not intake.has_settled(file, "10 bytes", 0)
    intake.rest(file, 0)
    assert intake.take(1.9) is None
    assert intake.take(2) is file
    assert not intake.has_settled(file, "20 bytes", 2)
    assert intake.has_settled(file, "20 bytes", 4)


def test_samples_wait_for_a_growing_background_but_not_for_ever(intake):
    intake.hint("background", Hint.EVENT, 0)
    intake.hint("sample", Hint.EVENT, 0)
    background = intake.take(0)
    intake.rest(background, 0)
    assert intake.take(1) is None
    intake.rest(intake.take(31), 31)
    assert intake.take(31).path == "sample"


def text(x, ending=Ending.LINE_END, is_table=False):
    return Contents("text", (Spectrum(x, x),), ending, is_table)


def test_text_is_whole_only_with_a_line_end_and_a_usual_axis():
    axes = UsualAxes()
    assert axes.is_whole(text(X[::-1]), X)
    assert axes.is_whole(text(X[:50], Ending.SEALED), X)
    assert not axes.is_whole(text(X, Ending.OPEN), X)
    assert not axes.is_whole(text(X[:99]), X)
    assert not axes.is_whole(text(X, is_table=True), X)


def test_beginning_of_a_longer_file_is_not_whole_though_it_fits_the_model():
    axes = UsualAxes()
    axes.learn(X)
    assert not axes.is_whole(text(X[:60]), X[:60])
    assert axes.is_whole(text(X), X[:60])
