"""Spectra in columns beside their axis: most instruments' text exports."""

import numpy as np
from msgspec.structs import replace

from assayd.arrays import Floats
from assayd.formats import quantities
from assayd.formats.limits import MIN_POINTS
from assayd.formats.refusals import UnreadableError, damaged
from assayd.formats.text.grid import read_grid
from assayd.formats.text.header import runs_one_way
from assayd.formats.text.headings import Role, headings_of, role_of
from assayd.formats.text.layout import Layout
from assayd.formats.text.lines import ending_of
from assayd.formats.text.preamble import OCEAN_MARKER, Preamble, parse_preamble
from assayd.spectrum import Contents, Ending, Spectrum


def read_columns(data: bytes, layout: Layout) -> Contents:
    grid, footer = read_grid(data, layout)
    if len(grid) >= MIN_POINTS and _has_numbered_headings(grid):
        grid = grid[1:]
    if len(grid) < MIN_POINTS:
        raise UnreadableError(f"has too few points for a spectrum ({len(grid)}). Export it again.")
    stated = parse_preamble(layout.preamble + footer)
    headings = headings_of(layout)
    if layout.separator == "," and layout.width > 2 and not any(headings):
        _check_commas(grid)
    spectra = _spectra(np.ascontiguousarray(grid.T), headings, stated)
    if any(line.text.startswith(OCEAN_MARKER) for line in footer):
        ending = Ending.SEALED
    elif stated.promises_end_marker:
        raise damaged("its end marker is missing")
    else:
        # Fewer points than stated is no proof of damage: some software states the detector's.
        ending = Ending.OPEN if len(grid) < stated.points else ending_of(data)
    return Contents(stated.format, spectra, ending)


def _has_numbered_headings(grid: Floats) -> bool:
    """The 0, 1, ... of pandas, or a count of points, reads like a point far off the axis."""
    first, second, third = map(float, grid[:3, 0])
    if np.isnan(first):  # above row numbers
        return quantities.is_counter(grid[0, 1:]) and grid.shape[1] > 2
    is_off_axis = abs(second - first) > 5 * abs(third - second)
    return is_off_axis and (quantities.is_counter(grid[0]) or first == len(grid) - 1)


def _check_commas(grid: Floats) -> None:
    """Refuse "400,0,435": without headings, it is as likely 0.435 as two shots."""
    x, values = grid[:, 0], np.nan_to_num(grid[:, 1:])
    if (values[:, 0] % 1).any():
        return
    axis_is_whole = not (x % 1).any() and not quantities.is_counter(x)
    if axis_is_whole or np.abs(values[:, 0]).max() < 10:
        raise UnreadableError(
            "seems to use commas both between and within numbers. "
            "Save it with decimal points or with semicolons, or give each column a heading."
        )


def _spectra(columns: Floats, headings: list[str], stated: Preamble) -> tuple[Spectrum, ...]:
    roles = _roles(columns, headings)
    is_alone = sum(role not in ("axis", "ignored") for role in roles) == 1
    found: dict[Role, list[Spectrum]] = {"values": [], "sample": [], "dark": [], "reference": []}
    axis = roles.index("axis")
    x, x_unit = None, None
    for column, (role, heading) in enumerate(zip(roles, headings, strict=True)):
        if role == "axis" or x is None:
            axis = column if role == "axis" else axis
            x = _checked_axis(columns[axis], headings[axis])
            x_unit = quantities.x_unit_of(x, f"{headings[axis]} {stated.x_words}".strip())
        if role in found:
            # Among several columns, "A" is a name. The preamble describes only the result.
            words = heading if is_alone or len(heading) > 1 else ""
            if not quantities.y_kind_of(words) and (role == "values" or is_alone):
                words = stated.y_words
            kind = quantities.y_kind_of(words)
            found[role].append(
                Spectrum(
                    x,
                    columns[column],
                    x_unit,
                    kind,
                    quantities.percent_of(kind, words),
                    sample_id=stated.sample_id,
                    measured_at=stated.measured_at,
                    serial=stated.serial,
                    resolution=stated.resolution,
                )
            )
    return _with_channels(found)


def _roles(columns: Floats, headings: list[str]) -> list[Role]:
    used = np.flatnonzero(~np.isnan(columns).all(axis=1)).tolist()
    if len(used) < 2:
        raise UnreadableError("has only one column of numbers. Export both axis and values.")
    roles: list[Role] = ["ignored"] * len(columns)
    for index in used:
        role = role_of(headings[index]) if headings[index] else "values"
        # "Channel 2" and "LED 405 nm" name measurements.
        is_misnamed = role == "axis" and not runs_one_way(columns[index][~np.isnan(columns[index])])
        roles[index] = "values" if is_misnamed else role
    first, second = used[:2]
    if "axis" not in roles:
        is_row_number = len(used) > 2 and quantities.is_counter(columns[first])
        roles[second if is_row_number and _is_even(columns[second]) else first] = "axis"
    if len(used) == 2 and roles.count("axis") == 1:
        return roles
    axes = [index for index in used if roles[index] == "axis"]
    # Pixel, wavelength and wavenumber may stand side by side: the first physical one serves.
    main = next((axis for axis in axes if not quantities.is_counter(columns[axis])), axes[0])
    for index in set(used) - {main}:
        is_spare_axis = index in axes and (index < main or index - 1 in axes)
        is_row_number = index < main and quantities.is_counter(columns[index])
        if is_spare_axis or is_row_number or np.array_equal(columns[index], columns[main]):
            roles[index] = "ignored"
    return roles


def _is_even(values: Floats) -> bool:
    """Whether each step is much like the one before, as on an axis and in no measurement."""
    steps = np.diff(values)
    return bool(np.mean(np.abs(np.diff(steps)) < 0.3 * np.abs(steps[1:])) > 0.95)


def _checked_axis(x: Floats, heading: str) -> Floats:
    quantities.check_optical(heading)
    steps = x[1:] - x[:-1]
    least, most, span = float(steps.min()), float(steps.max()), abs(float(x[-1] - x[0]))
    if least * most > 0 and abs(least + most) < span / 2:
        return x  # strictly one way and without a leap, as nearly every axis is
    if not np.isfinite(x).all():
        point = int(np.argmin(np.isfinite(x))) + 1
        raise UnreadableError(f"has no axis value at point {point}. Export it again.")
    if not runs_one_way(x):
        raise UnreadableError(
            "has no axis in its first column: the values neither rise nor fall. "
            "Put the wavenumbers or wavelengths first, without thousands separators."
        )
    # Detectors overlap a little. A leap back is a second spectrum, or a spoiled number. A lone
    # point far beyond an end would pretend to a range that was never measured.
    steps *= 1 if 2 * np.count_nonzero(steps > 0) > steps.size else -1
    leaps = steps < -(half_range := np.ptp(x) / 2)
    leaps[[0, -1]] |= (steps[[0, -1]] > half_range) & (x.size >= 10)
    if leaps.any():
        point = int(leaps.argmax())
        raise UnreadableError(
            f"has an axis that leaps from {x[point]:g} to {x[point + 1]:g}. "
            "Correct that value, or save each spectrum in a column or file of its own."
        )
    return x


def _with_channels(found: dict[Role, list[Spectrum]]) -> tuple[Spectrum, ...]:
    """The stored results if there are any, else the raw samples, with dark and reference."""
    results, samples = found["values"], found["sample"]
    darks, references = found["dark"], found["reference"]
    if not (results or samples or darks or references):
        raise UnreadableError("has an axis but no spectrum beside it. Export it again.")
    if max(len(darks), len(references)) > 1 and (results or samples):
        raise UnreadableError(
            "has several dark or reference columns. Export one measurement per file."
        )
    if not (results or samples):
        beside = darks[0] if references and darks else None
        return tuple(replace(s, dark=beside, is_background=True) for s in references or darks)
    kinds = [result.y_kind for result in results if result.y_kind]
    if not (darks or references or kinds):
        return (*samples, *results)  # "Sample" is then only the name of a column
    # Several quantities are several views of one measurement, and no shots.
    if kinds and (darks or references or len(set(kinds)) > 1):
        kind = min(kinds, key=lambda kind: kind in ("counts", "single_beam"))
        results = [result for result in results if result.y_kind == kind]
    # Software fills a channel that was not measured with zeros.
    dark, reference = (next((s for s in each if s.y.any()), None) for each in (darks, references))
    sample = samples[0] if results and samples else None
    return tuple(
        replace(spectrum, dark=dark, reference=reference, sample=sample)
        for spectrum in results or samples
    )
