"""Which files are opened, and the limits on them."""

import io
import os
import struct
import subprocess
import sys
import zipfile

import pytest

from assayd.errors import FormatError
from assayd.formats import is_passed_over, load_bytes, read_bytes, read_file


@pytest.mark.parametrize(
    "name", [".a.csv", "~$a.xlsx", "a.csv.PART", "a.tmp", "2027/Thumbs.db", "a.xml", "a.csv~"]
)
def test_hidden_temporary_and_sidecar_files_are_passed_over(name):
    assert is_passed_over(name)


@pytest.mark.parametrize(
    "name", ["lot 88 (2).SPA", "a.0", "a", "a.log.csv", "a.Master.Transmission"]
)
def test_a_spectrum_may_have_any_other_name(name):
    assert not is_passed_over(name)


def test_a_missing_file_is_an_os_error_only_to_load_bytes(tmp_path):
    with pytest.raises(FileNotFoundError):
        load_bytes(tmp_path / "gone.csv")
    with pytest.raises(FormatError, match=r"gone\.csv cannot be read"):
        read_file(tmp_path / "gone.csv")


def test_an_oversized_file_is_refused_before_it_is_read(tmp_path):
    (path := tmp_path / "huge.csv").touch()
    os.truncate(path, 64 << 30)
    with pytest.raises(FormatError, match="above the limit of 512 MB"):
        load_bytes(path)


def test_an_archive_that_unpacks_beyond_the_limit_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.infolist()[0].file_size = 1 << 30
    with pytest.raises(FormatError, match="unpacks to 1,024 MB"):
        read_bytes(file.getvalue(), "bomb.xlsx")


@pytest.mark.parametrize(
    "data",
    [
        struct.pack("<4BI2dI", 4, 0x4B, 0, 0x80, 2**31, 900, 1700, 2**31).ljust(512, b"\0")
        + b"1" * 999,
        b"##TITLE=a\n##JCAMP-DX=4.24\n##FIRSTX=1\n##LASTX=5\n##NPOINTS=999999999999\n"
        b"##XYDATA=(X++(Y..Y))\n1 A1s9999999999\n##END=\n",
        b"1," * 5_000_000,
    ],
    ids=["spc", "jcamp", "one endless line"],
)
def test_an_absurd_count_is_refused(data):
    with pytest.raises(FormatError):
        read_bytes(data, "absurd")


@pytest.mark.parametrize("title", [b"a (" * 100_000, b"1" + b"cm" * 100_000 + b"2 a b"], ids=len)
def test_an_endless_title_does_not_hang_the_reader(title):
    rows = b"".join(b"%d.5 7 8\n" % x for x in range(50_000))
    assert len(read_bytes(title + b"\n" + rows, "a").spectra) == 2


def test_reading_text_loads_no_heavy_library():
    script = (
        "import sys; from assayd.formats import read_bytes;"
        "read_bytes(b'1,0.5\\n2,0.6\\n3,0.4\\n', 'a.csv');"
        "assert not {'openreadout', 'openpyxl', 'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
