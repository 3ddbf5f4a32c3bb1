"""What holds for any input."""

from contextlib import suppress
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from assayd.errors import FormatError
from assayd.formats import read_bytes
from assayd.formats.text import bulk

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

TEXTS = [
    "".join(f"{400.5 + row},{row % 3}.25\r\n" for row in range(8)),
    "Date: 2027-01-03 04:14\nnm;Dark;Ref;%T\n" + "".join(f"{row};1;9;0,5\n" for row in range(8)),
    "".join(f"{row + 1},70{row},65{row},\n" for row in range(8)).join(["pixel,a,b,\n", ""]),
    "".join(f"40{row}.5\t{row}\r\n" for row in range(8)).join([">>>>>Begin\r\n", ">>>>>End\r\n"]),
    "label,900,902,904,group\ncoal,0.1,0.2,0.3,a\nrock,0.4,0.5,0.6,b\n",
    "id\t900\t902\t904\n7\t0,1\t0,2\t0,3\n8\t0,4\t0,5\t0,6\n",
]
PIECES = [*'\n\r\t ,;|"#.-+eE0159[]{}\0é\ufeff', "", "nan", "1e999", "1e308", "9" * 25, "true"]


@st.composite
def spoiled_texts(draw):
    text = draw(st.sampled_from(TEXTS))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = (
            text[:start] + draw(st.sampled_from(PIECES)) + text[start + draw(st.integers(0, 3)) :]
        )
    return text.encode()


def outcome(data):
    try:
        contents = read_bytes(data, "a")
    except FormatError:
        return "refused"
    for spectrum in contents.spectra:
        assert np.isfinite(spectrum.x).all()
        assert not np.isinf(spectrum.y).any()
    return [(each.x, each.y, dict(each.meta)) for each in contents.spectra]


@settings(seeded, max_examples=2200)
@given(spoiled_texts())
def test_the_fast_path_gives_what_the_careful_reader_gives(data):
    fast = outcome(data)
    with patch.object(bulk, "_parse_array", return_value=None):
        np.testing.assert_equal(fast, outcome(data))


@seeded
@given(
    st.lists(st.floats(-1e300, 1e300), min_size=3, max_size=30),
    st.sampled_from(["{!r}", "{:.6e}", "{:+.3E}", "{:.4f}"]),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ","), ("  ", ".")]),
)
def test_numbers_are_read_exactly_as_python_reads_them(values, style, dialect):
    separator, mark = dialect
    cells = [style.format(value) for value in values]
    text = "".join(f"{4000.5 + row}{separator}{cell}\n" for row, cell in enumerate(cells))
    (spectrum,) = read_bytes(text.replace(".", mark).encode(), "a").spectra
    assert spectrum.y.tolist() == [float(cell) for cell in cells]


def test_a_long_file_is_read_whole():
    values = np.random.default_rng(0).normal(size=30_267).tolist()
    text = "".join(f"{200 + row / 40},{y}\r\n" for row, y in enumerate(values))
    assert read_bytes(text.encode(), "libs.csv").spectra[0].y.tolist() == values


@seeded
@given(
    st.sampled_from(
        [b"", b"Spectral Data File", b"\n\n\xfe\xfe", b"PEPE", b"\4K\0", b"PK\3\4", b"##TITLE="]
    ),
    st.binary(max_size=600),
)
def test_any_bytes_are_read_or_refused_but_never_crash(signature, rest):
    with suppress(FormatError):
        read_bytes(signature + rest, "a")
