"""Spectra in columns."""

from datetime import UTC, datetime

import numpy as np
import pytest

from assayd.errors import FormatError
from assayd.formats import read_bytes
from assayd.spectrum import Contents, Ending

X = [4000.5 + 4 * step for step in range(20)]
Y = [0.435 + (step * 7 % 11) / 8 for step in range(20)]
LINES = [f"{x},{y}" for x, y in zip(X, Y, strict=True)]
CLEAN = "\n".join(LINES) + "\n"


def read(text: str) -> Contents:
    return read_bytes(text.encode(), "lot 88.csv")


def with_line(index: int, line: str) -> str:
    return CLEAN.replace(LINES[index], line)


SAVED_AS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "    "),
    "spaced": CLEAN.replace(",", " , "),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "decimal comma and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal comma": "".join(
        f'"{x}","{y}"\n'.replace(".", ",") for x, y in zip(X, Y, strict=True)
    ),
    "title": 'Lot 88, 5" cup\n\nRange,4000,5000,6000\nx,y\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,\n \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in LINES),
    "notes below": CLEAN + "\nOperator,Ann\nScans,32\n",
    "notes beside": "x,y,note\n" + CLEAN.replace("\n", ",checked\n"),
    "pandas defaults": ",0,1\n" + "".join(f"{i},{line}\n" for i, line in enumerate(LINES)),
    "count of points": "20,1\n" + CLEAN,
    "labels as in JCAMP": "##TITLE=a\n##DATA TYPE=INFRARED SPECTRUM\n" + CLEAN,
    "two quantities": "Coefficients,1,2,3\nMore,4,5,6\nnm,Absorbance,%T\n"
    + CLEAN.replace("\n", ",50\n"),
    "numbered headings": "0,1\n" + CLEAN,
    "axis last": "y,wavenumber\n" + "".join(f"{y},{x}\n" for x, y in zip(X, Y, strict=True)),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_spectrum_reads_the_same_however_it_was_saved(form):
    contents = read(SAVED_AS[form])
    (spectrum,) = contents.spectra
    assert (spectrum.x.tolist(), spectrum.y.tolist(), contents.is_table) == (X, Y, False)


@pytest.mark.parametrize(
    "line", ["4020.5,0.4x3", "4020.5", "4020.5,0,435", "oops", "\0\0\0\0", "#N/A,0.5", "4020.5,[1]"]
)
@pytest.mark.parametrize("index", [1, 5, 18])
def test_a_damaged_line_is_named_and_never_shortens_the_spectrum(index, line):
    with pytest.raises(FormatError, match=r"^lot 88\.csv .*(line \d+|zero bytes)"):
        read(with_line(index, line))


@pytest.mark.parametrize("line", ["about 4000.5,0.4", "40.5,0.4", "nan,0.4", "4000.5,oops"])
@pytest.mark.parametrize("index", [0, 19])
def test_a_damaged_first_or_last_line_is_not_taken_for_a_title_or_a_note(index, line):
    with pytest.raises(FormatError):
        read(with_line(index, line))


def test_a_short_line_and_a_long_one_do_not_make_up_for_each_other():
    with pytest.raises(FormatError, match="1 cell instead of 2 in line 4"):
        read(CLEAN.replace(f"{LINES[3]}\n", LINES[3].replace(",", "\n") + ","))


@pytest.mark.parametrize("cell", ["", "nan", "NaN", "#NaN", "inf", "-1.#IND", "#DIV/0!", "1e999"])
def test_a_missing_value_becomes_nan_in_its_place(cell):
    (spectrum,) = read(with_line(5, f"{X[5]},{cell}")).spectra
    np.testing.assert_array_equal(spectrum.y, [*Y[:5], np.nan, *Y[6:]])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("{x},0,435", "commas both between and within"),
        ("{x},5,0,435", "commas both between and within"),
        ("{x}.5,0,435", "commas both between and within"),
        ("{x}\t1,435", "decimals or thousands"),
        ("{x}.5;0,435", "one decimal mark"),
        ("{x};1.234,5", '"1.234,5"'),
    ],
)
def test_an_ambiguous_comma_is_refused_with_its_cause(row, cause):
    with pytest.raises(FormatError, match=cause):
        read("".join(row.format(x=x) + "\n" for x in range(400, 420)))


def test_two_spectra_joined_end_to_end_are_not_read_as_one():
    with pytest.raises(FormatError, match=r"leaps from 4076\.5 to 4000\.5"):
        read(CLEAN + CLEAN)


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        ("Wavelength (nm),%T", ("nm", "transmittance", True)),
        ("WAVENUMBER,ABSORBANCE", ("cm-1", "absorbance", None)),
        ("wavelength_um,Reflectance (%)", ("um", "reflectance", True)),
        ("cm^-1,log(1/R)", ("cm-1", "absorbance", None)),
        ("Wave,Sample\n[nm],[counts]", ("nm", "counts", None)),
        ("XUNITS,1/CM\nYUNITS,%R\nXYDATA", ("cm-1", "reflectance", True)),
        ("Wavelength,Irradiance (W/m2/nm)", (None, "irradiance", None)),  # 4000 is not nm for sure
        ("Absorbance study of 5 ppm lead,\n,", (None, None, None)),
    ],
)
def test_units_are_those_that_the_file_states(headings, expected):
    (spectrum,) = read(f"{headings}\n{CLEAN}").spectra
    assert (spectrum.x_unit, spectrum.y_kind, spectrum.percent) == expected


def test_channels_are_found_by_name_and_not_counted_as_spectra():
    rows = "".join(f"{x};900;10;{y};500\n" for x, y in zip(X, Y, strict=True))
    (spectrum,) = read("Wave;Ref;Dark;Transmittance;Sample\n" + rows).spectra
    assert spectrum.y.tolist() == Y
    assert (spectrum.reference.y[0], spectrum.dark.y[0], spectrum.sample.y[0]) == (900, 10, 500)


@pytest.mark.parametrize(
    "headings", ["", "nm,1,2,3\n", "V1,V2,V3,V4\n", "x,shot 1,shot 2,shot 3\n"]
)
def test_further_columns_are_shots_of_one_sample(headings):
    contents = read(
        headings + "".join(f"{line},5000,{6000 + i % 3}\n" for i, line in enumerate(LINES))
    )
    assert [spectrum.y[0] for spectrum in contents.spectra] == [Y[0], 5000, 6000]
    assert not contents.is_table


def test_the_ending_tells_whether_the_writer_may_have_more():
    assert read(CLEAN).ending is Ending.LINE_END
    assert read(CLEAN[:-2]).ending is Ending.OPEN
    assert read("Pixel Count,21\n\n" + CLEAN).ending is Ending.OPEN


def test_an_ocean_export_is_whole_only_with_its_end_marker():
    start = (
        "SpectraSuite Data File\n++++++++\nDate: Mon Jan 14 17:36:35 GMT 2008\n"
        "Spectrometers: USB4A1\n>>>>>Begin Spectral Data<<<<<\n" + CLEAN.replace(",", "\t")
    )
    whole = read(start + ">>>>>End Spectral Data<<<<<\n")
    assert whole.ending is Ending.SEALED
    assert whole.spectra[0].measured_at == datetime(2008, 1, 14, 17, 36, 35, tzinfo=UTC)
    assert whole.spectra[0].serial == "USB4A1"
    with pytest.raises(FormatError, match="end marker"):
        read(start)
