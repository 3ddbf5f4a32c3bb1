"""The units and quantities that headings and labels name."""

import re
from typing import TypeVar

import numpy as np

from assayd.arrays import Floats
from assayd.formats.refusals import not_optical
from assayd.spectrum import XUnit, YKind

Meaning = TypeVar("Meaning")


def _words(pattern: str) -> re.Pattern[str]:
    # Not \b, to which "wavelength_nm" and "900nm" are single words.
    return re.compile(f"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


# Units come before names: "Wavelength (cm-1)" is in cm-1.
_X_UNITS: dict[XUnit, re.Pattern[str]] = {
    "nm": _words(r"nm|nanomet(er|re)s?"),
    "um": _words(r"[uµ\ufffd]m|micromet(er|re)s?|microns?"),
    "cm-1": _words(r"cm[ ^(_{]*[-\u2212\u2013\u207b.][1¹]|1 ?/ ?cm|wave.?numbers?|wellenzahl|wn"),
    "pixel": _words(r"pixels?|px|channels?"),
}
_WAVELENGTH = _words(r"wave.?lengths?|wave|wl|lambda|λ|wellenl.{1,2}nge|longueur d.onde|波长")
_Y_KINDS: dict[YKind, re.Pattern[str]] = {
    "kubelka_munk": _words(r"kubelka.?munk|k-?m|f\(r\)"),
    "absorbance": _words(r"absorban(ce|z|cia)|abs|extinktion|log(10)?[ _(]*1 ?/ ?[rt]|吸光度"),
    "transmittance": _words(r"transmi(ttance|ssion|tancia)|% ?tr?|t[ (\[]*%|透[过射]率"),
    "reflectance": _words(r"reflect(ance|ion|ancia)|reflexion|refl|% ?r|r[ (\[]*%|反射率"),
    "single_beam": _words(r"single.?(beam|channel)"),
    "irradiance": _words(r"irradiance"),
    "counts": _words(r"counts?|cts"),
}
_Y_LETTERS: dict[str, YKind] = {"A": "absorbance", "T": "transmittance", "R": "reflectance"}
_NOT_OPTICAL = {
    "an interferogram": _words(r"interferogram(me)?s?"),
    "an NMR signal": _words(r"nmr|ppm|fid"),
    "a mass spectrum": _words(r"mass.?(spectrum|to.charge)|m/z|mz"),
}


def _meaning(text: str, vocabulary: dict[Meaning, re.Pattern[str]]) -> Meaning | None:
    if not text:
        return None
    return next((meaning for meaning, words in vocabulary.items() if words.search(text)), None)


def names_axis(heading: str) -> bool:
    return bool(_meaning(heading, _X_UNITS) or _WAVELENGTH.search(heading))


def is_counter(values: Floats) -> bool:
    """Whether the values are 0, 1, 2, ... or 1, 2, 3, ..."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def x_unit_named(text: str) -> XUnit | None:
    return _meaning(text, _X_UNITS)


def x_unit_of(x: Floats, heading: str) -> XUnit | None:
    """The unit that a heading states, or that the values leave no doubt about."""
    if unit := x_unit_named(heading):
        return unit
    if is_counter(x):
        return "pixel"
    # People also write "wavelength" above micrometres, ångströms and wavenumbers.
    if _WAVELENGTH.search(heading) and x.min() >= 100 and x.max() <= 3500:
        return "nm"
    return None


def y_kind_of(text: str) -> YKind | None:
    return _Y_LETTERS.get(text) or _meaning(text, _Y_KINDS)


def percent_of(kind: YKind | None, text: str) -> bool | None:
    """True where the text says percent. Silence proves nothing: vendors omit the sign."""
    stated = "%" in text or "percent" in text.lower()
    return True if stated and kind in ("transmittance", "reflectance") else None


def check_optical(description: str) -> None:
    if kind := _meaning(description, _NOT_OPTICAL):
        raise not_optical(kind)
