"""Deciding whether a spectrum still needs its background, and whether that background is sound."""

from contextlib import suppress

import numpy as np

from assayd.analysis.backgrounds import Paired
from assayd.analysis.flaws import clipped_points, noise_levels
from assayd.analysis.measurement import (
    Measurement,
    Prepared,
    Target,
    UnusableError,
    onto_axis,
    require_numbers,
)
from assayd.arrays import Floats
from assayd.preprocessing.correction import Correction, light_ratio, still_holds_dark
from assayd.preprocessing.units import UNCORRECTED, from_ratio
from assayd.result import BackgroundUsed, timestamp
from assayd.rules import FileRules, Role
from assayd.spectrum import Spectrum

# A spectrum of unstated kind counts as corrected within this many deviations of the training mean.
CORRECTED_WITHIN = 6.0
MOST_CLIPPED = 2
MOST_NOISE = 0.05  # of a background's mean level
MOST_BRIGHTNESS = 1.5  # of a sample beside its background
MOST_CHANGE = 0.25  # from the nearest of the last backgrounds, as a share of that one's size
AGAIN = "measure a new one, then the sample again."


def correct(
    prepared: Prepared, measurement: Measurement, target: Target, rules: FileRules, surely_raw: bool
) -> None:
    """Correct the values in place, unless they turn out to be corrected already."""
    signal, spectrum, sample = target.signal, measurement.spectrum, prepared.values
    if (
        signal.correction == "none"
        and signal.quantity.kind in UNCORRECTED
        and target.typical is not None
    ):
        return  # the model was trained on uncorrected spectra
    own: dict[Role, Spectrum | None] = {"background": spectrum.reference, "dark": spectrum.dark}
    paired = {each.background.role: each for each in measurement.backgrounds}
    paired = {role: each for role, each in paired.items() if own[role] is None}
    files = own | {role: each.background.load() for role, each in paired.items()}
    found = {
        role: onto_axis(file, f"The {role}", target, rules) for role, file in files.items() if file
    }
    light, dark = (found[role].values if role in found else None for role in own)

    correction = _needed(sample, light, dark, target, surely_raw)
    if correction == "none":
        return
    corrected = None
    if correction == "ratio" and light is not None:
        corrected = from_ratio(light_ratio(sample, light, dark), signal.quantity)
    elif correction == "subtraction" and found:
        # For emission, a file that is called a background is a dark.
        role: Role = "dark" if "dark" in found else "background"
        found = {role: found[role]}
        if not still_holds_dark(sample, found[role].values):
            return
        corrected = sample - found[role].values
    may_be_corrected = not surely_raw or correction == "subtraction"  # both are called counts
    if may_be_corrected and _is_corrected(sample, corrected, correction, target.typical):
        return
    if corrected is None:
        missing = "background" if correction == "ratio" else "dark"
        reason = (
            f"No {missing} was measured before this sample; measure one, then the sample again."
        )
        raise UnusableError("background", 0, 1, reason)

    for role, background in found.items():
        _check_any(prepared, role, background, paired.get(role), rules)
    if correction == "ratio" and light is not None:
        _check_light(prepared, light, paired.get("background"), target, rules)
    require_numbers(corrected, "The background")
    prepared.values, prepared.correction = corrected, correction


def _needed(
    sample: Floats, light: Floats | None, dark: Floats | None, target: Target, surely_raw: bool
) -> Correction:
    signal = target.signal
    if signal.correction != "none":
        return signal.correction
    # The model was trained on finished spectra, or is yet to be trained.
    if signal.quantity.kind not in (None, *UNCORRECTED):
        return "ratio" if surely_raw or light is not None else "none"
    if light is None:
        return "none" if dark is None else "subtraction"
    if target.typical is None:  # a sample that absorbs is dimmer than its background
        return "subtraction" if sample.mean() > light.mean() else "ratio"
    by_ratio = np.nan_to_num(from_ratio(light_ratio(sample, light, dark), signal.quantity))
    misses = [np.linalg.norm(each - target.typical[0]) for each in (by_ratio, sample - light)]
    return "ratio" if misses[0] <= misses[1] else "subtraction"


def _is_corrected(
    sample: Floats, corrected: Floats | None, correction: Correction, typical: Floats | None
) -> bool:
    """For a file that does not say: is it like the training spectra as it stands?"""
    if typical is None:
        return False
    mean, deviation = typical
    if correction == "subtraction":
        # Emission varies too much in strength for a distance to tell, but its floor does not.
        floor, usual, spread = (np.quantile(each, 0.1) for each in (sample, mean, deviation))
        return corrected is None and bool(floor <= usual + CORRECTED_WITHIN * spread)
    as_it_stands = np.linalg.norm(sample - mean)
    if corrected is not None and np.isfinite(corrected).all():
        return bool(as_it_stands < np.linalg.norm(corrected - mean))
    return bool(as_it_stands <= CORRECTED_WITHIN * np.linalg.norm(deviation))


def _check_any(
    prepared: Prepared, role: Role, background: Prepared, paired: Paired | None, rules: FileRules
) -> None:
    name = f"The {role}"
    if paired:
        stamp, age, most = (
            paired.background.stamp,
            paired.age_minutes,
            rules.background_max_age_minutes,
        )
        name = f"The {role} {stamp.file}"
        prepared.backgrounds.append(BackgroundUsed(role, stamp.file, timestamp(stamp.time)))
        if age is not None:
            reason = f"{name} was {age:.0f} minutes old, where {most:g} are allowed; {AGAIN}"
            prepared.require(f"{role}_age", age, most, age <= most, reason)
    clipped = clipped_points(background.as_measured)
    reason = f"{name} is saturated; lower the gain or the exposure, and {AGAIN}"
    prepared.require(f"{role}_saturation", clipped, MOST_CLIPPED, clipped <= MOST_CLIPPED, reason)


def _check_light(
    prepared: Prepared, light: Floats, paired: Paired | None, target: Target, rules: FileRules
) -> None:
    name = f"The background {paired.background.stamp.file}" if paired else "The background"
    level = max(float(light.mean()), 1e-30)
    weak = f"{name} is too weak; check the lamp and that nothing is in the beam, and {AGAIN}"
    noise = float(noise_levels(light[None])[0]) / level
    prepared.require("background_noise", noise, MOST_NOISE, noise <= MOST_NOISE, weak)
    bright = float(prepared.values.mean()) / level
    prepared.require("background_signal", bright, MOST_BRIGHTNESS, bright <= MOST_BRIGHTNESS, weak)
    changes = []
    for earlier in paired.earlier if paired else ():
        with suppress(UnusableError):
            values = onto_axis(earlier.load(), "", target, rules).values
            changes.append(float(np.linalg.norm(light - values) / (np.linalg.norm(values) + 1e-30)))
    if changes:
        # The nearest counts, so after a new lamp the second background is accepted.
        change = min(changes)
        reason = (
            f"{name} differs by {change:.0%} from the last ones; check that nothing is in the "
            f"beam, and {AGAIN}"
        )
        prepared.require("background_change", change, MOST_CHANGE, change <= MOST_CHANGE, reason)
