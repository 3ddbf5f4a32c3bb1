"""Manifests and sample lists."""

import openpyxl
import pytest

from assayd.errors import FormatError
from assayd.formats import has_headings, read_records

RECORDS = [{"file": "a, 1.spa", "label": "007"}, {"file": "b.spa", "label": "Süd"}]


@pytest.mark.parametrize(
    "text",
    [
        'file,label\n"a, 1.spa",007\nb.spa,Süd',
        "\ufeffFile ; LABEL;\r\na, 1.spa;007;\r\n;;\r\n\r\nb.spa; Süd;\r\n",
        "Coal, lignite, peat\nExported\t2027-01-03\n\nlabel\tfile\n007\ta, 1.spa\nSüd\tb.spa\n",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    (path := tmp_path / "manifest.csv").write_bytes(text.encode())
    assert has_headings(path, "file", "label")
    assert read_records(path) == RECORDS


def test_a_manifest_may_be_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Coal"], ["File", "Label"], *(list(record.values()) for record in RECORDS)]:
        book.active.append(row)
    book.save(path := tmp_path / "manifest.xlsx")
    assert has_headings(path, "file", "label")
    assert read_records(path) == RECORDS


@pytest.mark.parametrize("data", [b"file,label,900,902,904\na,b,1,2,3\n", b"1,2\n", b"\0\xff", b""])
def test_other_files_are_not_taken_for_a_manifest(tmp_path, data):
    (path := tmp_path / "other.csv").write_bytes(data)
    assert not has_headings(path, "file", "label")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"file,group\na,b\n", 'no column "label"'),
        (b"file,label,Label\na,b,c\n", "twice"),
        (b"file,label\na, 1.spa,coal\n", "3 cells instead of 2 in line 2"),
        (b"file,label\na,S\xfcd\nb,S\xf6d\n", "not UTF-8"),
    ],
)
def test_a_doubtful_manifest_is_refused_with_its_cause(tmp_path, data, cause):
    (path := tmp_path / "manifest.csv").write_bytes(data)
    with pytest.raises(FormatError, match=cause):
        read_records(path, "file", "label")
