"""What all charts share: their look, the spectral axis, and their form on the page."""

import warnings
from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from io import BytesIO
from typing import Any, Concatenate, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from assayd.arrays import Floats, Integers
from assayd.cli.printing import plain
from assayd_train.dataset.dataset import Dataset

Given = ParamSpec("Given")

WIDTH = 7.2  # inches: the text's width on paper
INK, QUIET, LINE, BLUE, BAND, RED = "#18212c", "#5c6877", "#d5dae1", "#2570c9", "#bcd6f3", "#c21f30"
PALE = "#a9b3c0"
LONGEST_NAME = 22
GAP_STEPS = 20  # a step so many times the usual one is a range that was left out
AXIS_NAMES = {"cm-1": "wavenumber (cm-1)", "nm": "wavelength (nm)", "um": "wavelength (µm)"}
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label may hold dollar signs
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "font.size": 8,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 0.9,
    "legend.frameon": False,
    "text.color": INK,
    **dict.fromkeys(("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), QUIET),
}


def chart(draw: Callable[Concatenate[Figure, Given], None]) -> Callable[Given, str]:
    """Give `draw` a figure, and turn that into the address of an image that needs no file."""

    @wraps(draw)
    def drawn(*arguments: Given.args, **named: Given.kwargs) -> str:
        with mpl.rc_context(), warnings.catch_warnings():
            mpl.rcdefaults()  # a user's own matplotlibrc may ask for TeX
            mpl.rcParams.update(STYLE)
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            draw(figure := Figure(layout="constrained"), *arguments, **named)
            figure.savefig(image := BytesIO(), format="svg", metadata={"Date": None})
        return "data:image/svg+xml;base64," + b64encode(image.getvalue()).decode()

    return drawn


def short(label: str) -> str:
    """Cut in the middle, since long labels often differ only at the end."""
    text, half = plain(label), LONGEST_NAME // 2
    return text if len(text) <= LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def class_rows(axes: Axes, classes: tuple[str, ...]) -> None:
    axes.set_yticks(range(len(classes)), list(map(short, classes)), color=INK)
    axes.set_ylim(len(classes) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    for own in range(1, len(classes)):
        axes.axhline(own - 0.5, color=LINE, linewidth=0.5)


def spectral_axis(axes: Axes, dataset: Dataset) -> None:
    unit, ends = dataset.signal.x_unit, (dataset.axis.min(), dataset.axis.max())
    axes.set_xlabel(AXIS_NAMES.get(unit or "", unit or "axis (no unit stated)"))
    axes.set_xlim(ends[::-1] if unit == "cm-1" else ends)


def stretches(x: Floats) -> list[Integers]:
    """The points between gaps, so that no line crosses a range that was left out."""
    steps = np.abs(np.diff(x))
    return np.split(np.arange(len(x)), np.flatnonzero(steps > GAP_STEPS * np.median(steps)) + 1)
