"""Wide tables, with one spectrum per row, as text and as workbooks."""

import io

import numpy as np
import openpyxl
import pytest

from assayd.errors import FormatError
from assayd.formats import read_bytes

X = [900.5, 902.5, 904.5, 906.5]
Y = [[0.435, 0.2, 0.3, 0.4], [0.5, 0.6, 1234.5, 0.8], [0.1, 0.9, 0.25, 0.75]]
LABELS = ["007", "NA", "Süd"]
ROWS = [["label", *X], *([label, *y] for label, y in zip(LABELS, Y, strict=True))]


def as_text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def as_workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


CLEAN = as_text(ROWS)
SAVED_AS = {
    "clean": CLEAN,
    "capitals and a byte order mark": b"\xef\xbb\xbf" + CLEAN.replace(b"label", b" LABEL"),
    "decimal comma": as_text(ROWS, ";").replace(b".", b","),
    "tabs": as_text(ROWS, "\t"),
    "label last": as_text([*row[1:], row[0]] for row in ROWS),
    "label in the middle": as_text([*row[1:3], row[0], *row[3:]] for row in ROWS),
    "quoted": as_text([f'"{cell}"' for cell in row] for row in ROWS),
    "title and empty rows": b"Coal, 2027\n\n" + CLEAN.replace(b"\n", b",\n,,,,\n"),
    "units in the header": as_text([["label", *(f"{x} nm" for x in X)], *ROWS[1:]]),
    "decomposed accents": CLEAN.replace("ü".encode(), "u\u0308".encode()),
    "two tables joined": as_text([*ROWS[:2], ROWS[0], *ROWS[2:]]),
    "workbook": as_workbook([["Notes"], ["by Ann"]], [["Coal"], [], *ROWS]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(form):
    contents = read_bytes(SAVED_AS[form], "coal")
    assert contents.is_table
    assert [spectrum.y.tolist() for spectrum in contents.spectra] == Y
    assert [spectrum.meta for spectrum in contents.spectra] == [{"label": x} for x in LABELS]
    assert contents.spectra[0].x.tolist() == X
    assert all(spectrum.x is contents.spectra[0].x for spectrum in contents.spectra)


@pytest.mark.parametrize("axis", [np.arange(30), np.arange(30.0), np.linspace(9000, 4000, 30)])
@pytest.mark.parametrize("rows", [1, 2, 3, 50])
def test_a_table_needs_no_text_column(axis, rows):
    values = np.random.default_rng(rows).random((rows, 30))
    contents = read_bytes(as_text([axis, *values]), "unlabelled.csv")
    assert contents.is_table
    np.testing.assert_array_equal([spectrum.y for spectrum in contents.spectra], values)


@pytest.mark.parametrize(("corner", "first"), [("", 0), ("Sample ID", 101)])
def test_rising_sample_numbers_are_not_taken_for_the_axis(corner, first):
    values = np.random.default_rng(0).random((40, 20))
    rows = [[corner, *range(900, 940, 2)], *([first + i, *y] for i, y in enumerate(values))]
    spectra = read_bytes(as_text(rows), "numbered.csv").spectra
    np.testing.assert_array_equal([spectrum.y for spectrum in spectra], values)
    assert spectra[0].sample_id == ("101" if corner else None)


@pytest.mark.parametrize("save", [as_text, as_workbook])
def test_an_empty_cell_becomes_nan(save):
    spectra = read_bytes(save([*ROWS, ["coal", 0.1, "", 0.3, ""]]), "coal").spectra
    np.testing.assert_array_equal(spectra[-1].y, [0.1, np.nan, 0.3, np.nan])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.replace(b"0.435", b"0,435"), "6 cells instead of 5 in line 2"),
        (CLEAN.replace(b"1234.5", b'"1,234.5"'), '"1,234.5" in line 3'),
        (CLEAN.replace(b"1234.5", b'"1,234"'), "one decimal mark"),
        (as_text([["label", "1,100", "1,102", "1,104", "1,106"], *ROWS[1:]], "\t"), "mark"),
        (CLEAN.replace(b",0.8", b""), "4 cells instead of 5 in line 3"),
        (CLEAN.replace(b"902.5", b"9O2.5"), "among the axis values"),
        (CLEAN.replace(b"900.5", b"#REF!"), "among the axis values"),
        (CLEAN.replace(b"900.5", b""), "no heading in column 2"),
        (CLEAN.replace(b"NA", b'"NA'), "never closed"),
        (CLEAN.decode().encode("cp1252"), "not UTF-8"),
        (CLEAN + b"Total,1,1.7,1235,1.9\n", "looks like a total"),
        (as_text(ROWS[:1]), "no spectra below"),
        (as_workbook(ROWS, ROWS), "several sheets"),
        (as_workbook(ROWS)[:-50], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_table_is_refused_with_its_cause(data, cause):
    with pytest.raises(FormatError, match=cause):
        read_bytes(data, "coal.csv")
