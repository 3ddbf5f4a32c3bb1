"""Real exports, against answers from their vendors' software and from independent readers."""

import json
import random
from contextlib import suppress
from datetime import datetime

import numpy as np
import pytest

from assayd.errors import FormatError
from assayd.formats import read_bytes, read_file
from assayd.formats.traces import read_traces
from assayd.preprocessing.correction import light_ratio


@pytest.fixture
def files(shared):
    return shared / "formats" / "files"


@pytest.fixture
def answers(shared):
    return json.loads((shared / "formats" / "expected.json").read_text(encoding="utf-8"))


def test_every_export_is_read_as_stored_whatever_its_name(files, answers):
    for name, answer in answers.items():
        if "refuse" in answer:
            continue
        spectra = read_bytes((files / name).read_bytes(), "lot (2)").spectra
        first = spectra[0]
        assert (len(spectra), first.x.size) == (answer["spectra"], answer["points"]), name
        assert answer["x_unit"] in (None, first.x_unit), name
        assert answer["y_kind"] in (None, first.y_kind), name
        x, y = np.transpose(answer["probes"])
        nearest = np.abs(first.x[:, None] - x).argmin(axis=0)
        assert first.x[nearest] == pytest.approx(x, abs=np.ptp(first.x) / first.x.size / 4), name
        assert first.y[nearest] == pytest.approx(y, abs=1e-4 * np.abs(y).max()), name


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("omnic/interfero.SPA", "interferogram"),
        ("spc/NMR_FID.SPC", "NMR"),
        ("jcamp/118-96-7-Mass.jdx", "mass spectrum"),
        ("text/Spectra_info_selected.csv", "no spectrum"),
        ("text/nofilename_Header.txt", "no spectrum"),
    ],
)
def test_what_is_no_optical_spectrum_is_refused_by_name(files, name, cause):
    with pytest.raises(FormatError, match=cause):
        read_file(files / name)


def test_half_written_binary_and_jcamp_files_are_refused(files):
    for family in ("omnic", "opus", "spc", "jcamp", "perkinelmer"):
        for path in (files / family).iterdir():
            if path.suffix in (".CSV", ".dpt"):
                continue
            data = path.read_bytes()
            cuts = [data[: len(data) * percent // 100] for percent in (25, 50, 75, 99)]
            for part in [*cuts, cuts[1].ljust(len(data), b"\0")]:
                with pytest.raises(FormatError):
                    read_bytes(part, path.name)


def test_linked_jcamp_blocks_are_refused_when_cut_between_two(files):
    data = (files / "jcamp/blckpac1.jdx").read_bytes()
    with pytest.raises(FormatError):
        read_bytes(data[: data.rindex(b"##TITLE")], "cut.jdx")


@pytest.mark.parametrize(
    "name",
    [
        "BF_lo_01_soil_cal.1",
        "PACIFIC_COD_JJ202101202_423800_OA1.0",
        "PACIFIC_COD_LPW202001202_10_OA2.0",
    ],
)
def test_the_opus_channels_give_the_instruments_own_uncompensated_result(files, name):
    data = (files / "opus" / name).read_bytes()
    (final,) = read_bytes(data, name).spectra
    (raw,) = [trace for trace in read_traces(data, "0") if trace.name == "absorbance"][-1].spectra
    sample, reference = (
        np.interp(raw.x, channel.x[::-1], channel.y[::-1])
        for channel in (final.sample, final.reference)
    )
    np.testing.assert_allclose(-np.log10(light_ratio(sample, reference, None)), raw.y, atol=1e-6)


def test_backgrounds_are_told_by_content(files):
    names = ["omnic/BG1-BCKG_0.SPA", "opus/background.0", "omnic/spectre.SPA", "opus/file.0"]
    told = [read_file(files / name).spectra[0].is_background for name in names]
    assert told == [True, True, False, False]


def test_name_time_serial_number_and_resolution_come_from_the_file(files):
    (spectrum,) = read_file(files / "opus/BF_lo_01_soil_cal.1").spectra
    assert spectrum.sample_id == "BF_lo_01_soil_cal"
    assert spectrum.measured_at == datetime.fromisoformat("2015-11-06T14:38:14.100+01:00")
    assert (spectrum.serial, spectrum.resolution) == ("2 00639", 4)


def test_exports_with_spoiled_bytes_are_read_or_refused_but_never_crash(files, answers):
    chance = random.Random(0)
    for name in answers:
        whole = (files / name).read_bytes()
        for _ in range(8 if len(whole) < 100_000 else 1):
            data = bytearray(whole)
            for _ in range(chance.randint(1, 6)):
                data[chance.randrange(min(len(data), 1000))] = chance.randrange(256)
            with suppress(FormatError):
                read_bytes(bytes(data), name)


def test_each_spectrum_of_an_omnic_group_has_its_own_title_and_time(files):
    first, second = read_file(files / "omnic" / "wodger.spg").spectra
    assert (first.sample_id[:6], second.sample_id[:6]) == ("vz0470", "vz0468")
    # The titles say 21:40:37 and 21:20:38.
    assert (first.measured_at - second.measured_at).total_seconds() == pytest.approx(1199, abs=5)
