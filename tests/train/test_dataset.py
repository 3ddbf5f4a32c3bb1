import os

import numpy as np
import pytest
from scipy.stats import f
from sklearn.decomposition import PCA

from assayd.errors import RefusedError
from assayd.rules import FileRules
from assayd_train.dataset.dataset import read_dataset
from assayd_train.dataset.grouping import group_spectra
from assayd_train.dataset.screening import find_outliers
from assayd_train.validation import Partition
from tests import materials
from tests.train.cases import rocks

ROWS = materials.labelled(4)


def write(path, y, x=materials.AXIS, minute=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(materials.two_columns(y, x))
    os.utime(path, (1.8e9 + 60 * minute,) * 2)


def together(groups):
    return sorted(np.flatnonzero(groups == group).tolist() for group in set(groups))


def assert_holds_rows(dataset, order=range(12)):
    assert [dataset.classes[own] for own in dataset.partition.classes] == [
        ROWS[at][0] for at in order
    ]
    np.testing.assert_allclose(dataset.spectra, [ROWS[at][1] for at in order], atol=1e-6)


BY_CLASS = [at for own in range(3) for at in range(own, 12, 3)]


def test_wide_table_with_groups_and_folds(tmp_path):
    rows = [(label, f"{label}{at // 6}", str(at % 2), y) for at, (label, y) in enumerate(ROWS)]
    table = materials.write_table(tmp_path / "t.csv", rows, columns=("label", "group", "fold"))
    assert_holds_rows(dataset := read_dataset(table, FileRules()))
    assert together(dataset.partition.groups) == [[0, 3], [1, 4], [2, 5], [6, 9], [7, 10], [8, 11]]
    assert [origin.fold for origin in dataset.origins] == ["0", "1"] * 6
    assert not dataset.ungrouped


@pytest.mark.parametrize(
    ("name", "pattern"), [("{lot}/{at:02}", None), ("{at:02} {lot}", r" (\w+)")]
)
def test_folder_groups_by_subfolder_or_pattern_whichever_way_the_axis_runs(tmp_path, name, pattern):
    for at, (label, y) in enumerate(ROWS):
        file = name.format(lot=f"{label}{at // 6}", at=at) + ".csv"
        way = slice(None, None, -1 if at == 5 else 1)
        write(tmp_path / label / file, y[way], materials.AXIS[way])
    (tmp_path / "shale" / ".DS_Store").write_bytes(b"\0")
    assert_holds_rows(dataset := read_dataset(tmp_path, FileRules(), pattern), BY_CLASS)
    assert together(dataset.partition.groups) == [[at, at + 1] for at in range(0, 12, 2)]


def test_folder_of_single_beams_uses_the_background_before_each_sample(tmp_path):
    for at, (label, y) in enumerate(ROWS):
        lamp = materials.LAMP * (1 + 0.03 * (at // 6))
        write(tmp_path / f"background {at // 6}.csv", lamp, minute=at // 6 * 60)
        write(tmp_path / label / f"{at:02}.csv", lamp * 10**-y, minute=at // 6 * 60 + 55)
    assert_holds_rows(dataset := read_dataset(tmp_path, FileRules()), BY_CLASS)
    assert (dataset.signal.correction, dataset.signal.quantity.kind) == ("ratio", "absorbance")


def test_single_beams_that_are_older_than_every_background_are_refused(tmp_path):
    for at, (label, y) in enumerate(ROWS):
        write(tmp_path / label / f"{at:02}.csv", materials.LAMP * 10**-y)
        write(tmp_path / label / "bkg.csv", materials.LAMP, minute=5)
    with pytest.raises(RefusedError, match="--background-pairing folder"):
        read_dataset(tmp_path, FileRules())
    assert_holds_rows(read_dataset(tmp_path, FileRules(background_pairing="folder")), BY_CLASS)


def test_manifest_names_files_groups_and_backgrounds(tmp_path):
    lines = ["file,label,group,background"]
    for at, (label, y) in enumerate(ROWS):
        lamp = materials.LAMP * (1 + at % 2)
        write(tmp_path / f"lamp{at % 2}.csv", lamp)
        write(tmp_path / "raw" / f"{at}.csv", lamp * 10**-y)
        lines.append(f"raw\\{at}.csv,{label},{label}{at // 6},lamp{at % 2}.csv")
    (tmp_path / "list.csv").write_text("\n".join(lines))
    assert_holds_rows(dataset := read_dataset(tmp_path / "list.csv", FileRules()))
    assert len(dataset.partition.members) == 6


def test_groups_shots_and_copies_chain_together():
    given = ["a", "a", None, None, None, None, "b", "c"]
    files = ["0", "1", "1", "3", "4", "5", "6", "7"]
    groups, ungrouped = group_spectra(
        list("xxxxxyyy"), given, files, np.array([0, 1, 2, 2, 4, 5, 6, 7])
    )
    assert together(groups) == [[0, 1, 2, 3], [4], [5], [6], [7]]
    assert not ungrouped


def test_class_that_is_one_group_is_split_and_named():
    groups, ungrouped = group_spectra(list("xxyyyy"), "aabbcc", "012345", np.arange(6))
    assert (together(groups), ungrouped) == ([[0], [1], [2, 3], [4, 5]], {"x"})


def test_folds_keep_groups_whole_and_cover_every_spectrum_once():
    _, partition = rocks(30)
    assert (np.sum(partition.folds, axis=0) == 1).all()
    for fold in partition.folds:
        assert not set(partition.groups[fold]) & set(partition.groups[~fold])
        assert set(partition.classes[fold]) == {0, 1, 2}


@pytest.mark.parametrize(("far", "dropped"), [(3.6, [20]), (3.5, [])])
def test_distance_rule_drops_beyond_three_times_the_mean_distance(far, dropped):
    # Twenty at 1, one at `far`, two at `far / 2`: far = 3 (20 + 2 far) / 23 at 3.53.
    offsets = np.vstack(
        [np.eye(10, 11), -np.eye(10, 11), np.outer([1, -0.5, -0.5], far * np.eye(11)[10])]
    )
    partition = Partition(np.zeros(23, int), np.arange(23), 1)
    assert list(find_outliers(np.arange(11) + offsets, partition, "distance")) == dropped


def test_hotelling_finds_what_distance_misses_and_matches_the_textbook():
    rng, count = np.random.default_rng(0), 300
    scores = rng.normal(size=(count, 2)) * [3, 1]
    scores[17] = 0, 5.5  # near the mean, but far out along the narrow axis
    spectra = scores @ np.eye(2, 20) + np.arange(20)
    partition = Partition(np.zeros(count, int), np.arange(count), 1)
    t2 = np.sum(PCA(2, whiten=True).fit_transform(spectra) ** 2, axis=1)
    ratio = 2 / (count - 3) * f.ppf(0.99, 2, count - 3)
    wanted = np.flatnonzero(t2 > (count - 1) ** 2 / count * ratio / (1 + ratio)).tolist()
    assert list(find_outliers(spectra, partition, "hotelling")) == wanted
    assert 17 in wanted
    assert 17 not in find_outliers(spectra, partition, "distance")
    assert not find_outliers(spectra, partition, "none")


def test_corrected_files_beside_a_background_are_not_corrected_again(tmp_path):
    lamp = materials.LAMP * (1 + 0.05 * np.sin(materials.AXIS / 15))  # with lines of water vapour
    write(tmp_path / "background.csv", lamp)
    for at, (label, y) in enumerate(ROWS):
        write(tmp_path / label / f"{at}.csv", y, minute=5)
    with pytest.raises(RefusedError, match="may be corrected already"):
        read_dataset(tmp_path, FileRules())
    assert_holds_rows(read_dataset(tmp_path, FileRules(y_kind="absorbance")), BY_CLASS)


def test_manifest_that_lacks_a_background_does_not_mix_raw_and_corrected(tmp_path):
    write(tmp_path / "lamp.csv", materials.LAMP)
    lines = ["file,label,background"]
    for at, (label, y) in enumerate(ROWS):
        write(tmp_path / f"{at}.csv", materials.LAMP * 10**-y)
        lines.append(f"{at}.csv,{label},{'lamp.csv' if at else ''}")
    (tmp_path / "list.csv").write_text("\n".join(lines))
    with pytest.raises(RefusedError, match=r"No background .*/0\.csv"):
        read_dataset(tmp_path / "list.csv", FileRules())


@pytest.mark.parametrize("y_kind", [None, "absorbance"])
def test_class_that_is_called_dark_does_not_vanish(tmp_path, y_kind):
    for at, (label, y) in enumerate(ROWS):
        name = label.replace("basalt", "dark")
        write(tmp_path / name / f"{name}_{at}.csv", y, minute=at)
    with pytest.raises(RefusedError, match="--dark-pattern"):
        read_dataset(tmp_path, FileRules(y_kind=y_kind))
    assert "dark" in read_dataset(tmp_path, FileRules(y_kind=y_kind, dark_pattern="")).classes


def test_folder_of_true_darks_is_no_class(tmp_path):
    dark = 50 + np.random.default_rng(0).normal(size=len(materials.AXIS))
    write(tmp_path / "darks" / "dark.csv", dark)
    for at, (label, y) in enumerate(ROWS):
        write(tmp_path / label / f"{at}.csv", 1000 * y + dark, minute=5)
    assert read_dataset(tmp_path, FileRules()).classes == tuple(materials.PEAKS)


def test_files_that_state_two_quantities_need_the_rest_to_be_named(tmp_path):
    for at, (label, y) in enumerate(ROWS):
        heading, values = {1: ("cm-1,Abs\n", y), 2: ("cm-1,%T\n", 100 * 10**-y)}.get(at, ("", y))
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / f"{at}.csv").write_text(heading + materials.two_columns(values))
    with pytest.raises(RefusedError, match="--y-kind"):
        read_dataset(tmp_path, FileRules())
    assert_holds_rows(read_dataset(tmp_path, FileRules(y_kind="absorbance")), BY_CLASS)


def test_label_is_one_class_however_its_accents_are_stored(tmp_path):
    rows = [(("caf\u00e9", "cafe\u0301")[at % 2], y) for at, (_, y) in enumerate(ROWS)]
    table = materials.write_table(tmp_path / "t.csv", rows)
    assert read_dataset(table, FileRules()).classes == ("caf\u00e9",)
