"""The one door to openreadout, which decodes the vendors' files into traces."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from assayd.formats import quantities
from assayd.formats.limits import MIN_POINTS, check_counts
from assayd.formats.refusals import UnreadableError, damaged, not_optical, quoted
from assayd.formats.text.numbers import to_float
from assayd.formats.times import parse_time
from assayd.spectrum import Spectrum

if TYPE_CHECKING:
    from openreadout import File

_ZERO_TAIL = 8  # values; noise keeps a measured signal from being exactly zero this often
_PIXEL_UNITS = ("", "arbitraryunits", "points", "diode")
_TIME_COLUMN = "acquired_unix_s"


class Trace(NamedTuple):
    """One block of a file: its spectra, or why it has none."""

    name: str
    details: Mapping[str, Any]
    spectra: tuple[Spectrum, ...]
    refusal: UnreadableError | None


def read_traces(data: bytes, suffix: str) -> list[Trace]:
    """The traces that hold optical spectra, at least one, from a file that is whole."""
    import openreadout  # 50 MB of machine code that a station on text exports never needs

    if data.endswith(bytes(len(data) // 4 + 1)):
        raise damaged("its last quarter is all zeros")
    try:
        with openreadout.open(data, name=f"file.{suffix}") as file:
            infos: list[Any] = file.traces
            sweeps = sum(info["sweep_count"] for info in infos)
            values = sum(info["sweep_count"] * info["sample_count"] for info in infos)
            check_counts(sweeps, values // max(sweeps, 1))
            _check_structure(file.check())
            traces = [_read_trace(file, info, data) for info in infos]
    except openreadout.UnsupportedFeatureError as error:
        raise UnreadableError(
            f"is a kind of .{suffix} file that assayd cannot read ({_gist(error)}). "
            "Export it as CSV or JCAMP-DX."
        ) from error
    except (openreadout.OpenReadoutError, OSError, ValueError) as error:
        raise damaged(_gist(error)) from error
    except TypeError as error:  # openreadout gives None for a header number that is not finite
        raise damaged("its header holds an impossible number") from error
    if optical := [trace for trace in traces if trace.spectra]:
        return optical
    raise next((t.refusal for t in traces if t.refusal), damaged("it holds no spectrum"))


def _gist(message: object) -> str:
    return quoted(str(message).split(" (hint")[0], length=120)


def _check_structure(report: Any) -> None:
    if not report["ok"]:
        errors = [found["message"] for found in report["findings"] if found["severity"] == "error"]
        raise damaged(_gist(errors[0]) if errors else "its structure does not check out")


def _read_trace(file: "File", info: Mapping[str, Any], data: bytes) -> Trace:
    details = info.get("extra", {})
    name = info.get("name") or ""
    sweeps = [file.read_trace(info["index"], sweep) for sweep in range(info["sweep_count"])]
    if not info["channels"] or any(sweep.shape[1] < MIN_POINTS for sweep in sweeps):
        return Trace(name, details, (), None)
    # A file that was given its full size but not yet its content passes every check of sizes.
    # Whole files end in zeros too, and so do some whole spectra, but hardly both.
    ends_in_zeros = not any(data[-2 * _ZERO_TAIL :])  # a value takes two bytes or more
    if ends_in_zeros and not all(sweep[-1, -_ZERO_TAIL:].any() for sweep in sweeps):
        raise damaged("its values end in zeros")

    axis = details.get("axis", {})
    x_label, y_label = [*details.get("axis_labels", ()), "", ""][:2]
    channel = info["channels"][-1]
    y_words = [channel["name"].replace("_", " "), channel.get("unit") or "", y_label]
    unit = axis.get("unit") or ""
    try:
        is_detector_signal = channel["name"] == "detector_signal" and not unit
        quantities.check_optical(
            "interferogram"
            if is_detector_signal
            else f"{details.get('data_type')} {unit} {axis.get('quantity')} {y_words[0]}"
        )
        x_unit = quantities.x_unit_named(f"{unit} {x_label}")
        if not x_unit and unit.lower().replace(" ", "") not in _PIXEL_UNITS:
            raise not_optical(f"a signal over {quoted(unit)}, as NMR and time traces are")
    except UnreadableError as refusal:
        return Trace(name, details, (), refusal)

    y_kind = next(filter(None, map(quantities.y_kind_of, y_words)), None)
    experiment: Any = file.experiment or {}
    started = experiment.get("acquisition", {}).get("started_at")
    time = details.get("acquired_at") or started or details.get("long_date")
    resolution = to_float(str(details.get("resolution_cm1") or details.get("resolution")))
    even_x = None if axis.get("irregular") else file.trace_axis(info["index"])
    spectra = []
    for sweep in sweeps:
        x = sweep[axis["channel"]] if "channel" in axis else even_x
        if x is None or x.size != sweep.shape[1] or not np.isfinite(x).all() or x[0] == x[-1]:
            return Trace(name, details, (), damaged("its axis is missing"))
        spectra.append(
            Spectrum(
                x,
                np.where(np.isfinite(sweep[-1]), sweep[-1], np.nan),
                x_unit,
                y_kind,
                quantities.percent_of(y_kind, " ".join(y_words)),
                sample_id=experiment.get("sample", {}).get("id") or details.get("title") or None,
                measured_at=parse_time(time or ""),
                serial=experiment.get("instrument", {}).get("serial"),
                resolution=resolution if resolution > 0 else None,
            )
        )
    return Trace(name, details, _named_singly(spectra, file, details), None)


def _named_singly(
    spectra: list[Spectrum], file: "File", details: Mapping[str, Any]
) -> tuple[Spectrum, ...]:
    """An OMNIC group may hold different samples, and keeps a title and a time for each."""
    titles = details.get("spectrum_titles", ())
    if len(titles) == len(spectra):
        spectra = [
            replace(each, sample_id=title or None)
            for each, title in zip(spectra, titles, strict=True)
        ]
    if (table := details.get("spectra_table")) is not None:
        columns = [column["name"] for column in file.tables[table]["columns"]]
        if _TIME_COLUMN in columns:
            times = file.read_table(table)[:, columns.index(_TIME_COLUMN)].tolist()
            spectra = [
                replace(each, measured_at=datetime.fromtimestamp(time, UTC)) if time > 0 else each
                for each, time in zip(spectra, times, strict=True)
            ]
    return tuple(spectra)
