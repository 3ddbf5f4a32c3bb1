"""The charts, as the templates call them."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from assayd.arrays import Floats
from assayd_train.dataset.dataset import Dataset
from assayd_train.plots import draw_fitness
from assayd_train.report.answers import Answers, ConfidenceBand
from assayd_train.report.drawing import (
    BAND,
    BLUE,
    INK,
    LINE,
    PALE,
    QUIET,
    RED,
    WIDTH,
    chart,
    class_rows,
    short,
    spectral_axis,
    stretches,
)
from assayd_train.report.mixtures import Mixture
from assayd_train.report.regions import Regions
from assayd_train.training import Trained

MOST_COLUMNS = 4
BAND_STEPS = 400  # as many as a panel can show
MOST_OUTLIERS_DRAWN = 10  # of each class
MOST_DOTS, MOST_NOVELTY = 1500, 10
ROW = 0.22  # inches for each class


def columns(panels: int) -> int:
    """So many that the rows are about equally full."""
    return ceil(panels / ceil(panels / MOST_COLUMNS))


@chart
def spectra(figure: Figure, dataset: Dataset, outliers: Sequence[int], owns: Sequence[int]) -> None:
    """The classes in `owns`, side by side. Many look alike until the common mean is taken away."""
    figure.set_size_inches(WIDTH, 2.3)
    x, classes = dataset.axis, dataset.partition.classes
    is_dropped = np.isin(np.arange(len(classes)), outliers)
    count = columns(len(dataset.classes))
    panels = figure.subplots(2, count, sharex=True, sharey="row", squeeze=False)
    views = {
        dataset.signal.quantity.kind or "value": dataset.spectra,
        "less the mean\nof all spectra": dataset.spectra
        - dataset.spectra[~is_dropped].mean(axis=0),
    }
    for row, (name, values) in zip(panels, views.items(), strict=True):
        for axes, own in zip(row, owns, strict=False):
            members = classes == own
            _draw_class(axes, x, values[members & ~is_dropped], values[members & is_dropped])
        # One scale for all classes. An outlier may widen it, but not so far as to flatten the rest.
        reach = np.ptp(kept := values[~is_dropped]) / 2 or 1
        bottom, top = max(values.min(), kept.min() - reach), min(values.max(), kept.max() + reach)
        row[0].set(ylabel=name, ylim=(bottom - reach / 10, top + reach / 10))
    for (above, below), own in zip(panels.T, owns, strict=False):
        above.set_title(f"{short(dataset.classes[own])} ({np.sum(classes == own)})")
        below.xaxis.set_major_locator(MaxNLocator(12 // count))
        spectral_axis(below, dataset)
    for axes in panels[:, len(owns) :].flat:
        axes.set_axis_off()
    figure.align_ylabels()


def _draw_class(axes: Axes, x: Floats, kept: Floats, dropped: Floats) -> None:
    low, high = kept.min(axis=0), kept.max(axis=0)
    for at in stretches(x):
        starts = np.arange(0, len(at), ceil(len(at) / BAND_STEPS))
        ends = np.minimum.reduceat(low[at], starts), np.maximum.reduceat(high[at], starts)
        axes.fill_between(x[at][starts], *ends, color=BAND, linewidth=0)
        axes.plot(x[at], dropped[:MOST_OUTLIERS_DRAWN, at].T, color=RED, linewidth=0.5)
        axes.plot(x[at], kept[:, at].mean(axis=0), color=BLUE)


@chart
def calibration(figure: Figure, bands: Sequence[ConfidenceBand], minimum: float) -> None:
    figure.set_size_inches(2.6, 2.4)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=LINE)
    axes.axvline(minimum, color=QUIET, linestyle=":")
    for band in bands:
        axes.plot([band.stated] * 2, band.right.interval, color=BLUE)
        axes.plot(band.stated, band.right.value, "o", color=BLUE, markersize=4)
    axes.set(xlabel="stated confidence", ylabel="right", xlim=(0, 1.03), ylim=(-0.02, 1.03))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


@chart
def novelty(figure: Figure, answers: Answers, classes: tuple[str, ...]) -> None:
    figure.set_size_inches(WIDTH, 0.8 + ROW * len(classes))
    axes, rng = figure.subplots(), np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(np.isfinite(answers.novelty)))[:MOST_DOTS]
    far = answers.novelty[rows].clip(1 / MOST_NOVELTY, MOST_NOVELTY)
    place = answers.partition.classes[rows] + rng.uniform(-0.28, 0.28, len(rows))
    axes.plot(far[far <= 1], place[far <= 1], ".", color=BLUE, alpha=0.6, markeredgewidth=0)
    axes.plot(far[far > 1], place[far > 1], "x", color=RED, markersize=3.5)
    axes.axvline(1, color=INK)
    axes.set(xscale="log", xlabel="novelty: above 1, the result is unknown")
    axes.set_xlim(min(far.min(), 0.5) / 1.1, max(far.max(), 2) * 1.1)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    class_rows(axes, classes)


@chart
def regions(figure: Figure, found: Regions, dataset: Dataset) -> None:
    count = len(dataset.classes)
    figure.set_size_inches(WIDTH, 1.6 + ROW * count)
    above, below = figure.subplots(2, sharex=True, height_ratios=(1, ROW * count))
    for at in stretches(dataset.axis):
        above.plot(dataset.axis[at], dataset.spectra[:, at].mean(axis=0), color=QUIET)
    above.set_yticks([])
    above.set_ylabel("mean\nspectrum", rotation=0, ha="right", va="center")
    colours = LinearSegmentedColormap.from_list("share", ["white", BAND, BLUE, "#0c2f5a"])
    rows = np.arange(count + 1) - 0.5
    mesh = below.pcolormesh(
        found.edges, rows, found.shares, cmap=colours, vmin=0, edgecolor="white"
    )
    scale = figure.colorbar(mesh, ax=[above, below], pad=0.02, format=PercentFormatter(1, 0))
    scale.locator = MaxNLocator(4, steps=(1, 2, 5))
    scale.set_label("share of the lead")
    class_rows(below, dataset.classes)
    spectral_axis(below, dataset)


@chart
def mixture(figure: Figure, found: Mixture, trained: Trained) -> None:
    """The LRSC paper's two plots: the coefficients, class by class, and each class's residual."""
    kept = trained.dataset.without(trained.outliers)
    classes, count = kept.partition.classes, len(kept.classes)
    figure.set_size_inches(WIDTH, 0.6 + ROW * max(count, 7))
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
    for own in range(count):
        values = found.coefficients[classes == own]
        places = own + np.linspace(-0.4, 0.4, len(values))[values != 0]
        colour = BLUE if own == found.own else QUIET
        left.hlines(places, 0, values[values != 0], color=colour)
        left.plot(values[values != 0], places, ".", color=colour, markersize=3)
        bar = right.barh(own, found.residuals[own], 0.6, color=BLUE if own == found.own else PALE)
        right.bar_label(bar, fmt="{:.3f}", padding=2)
    left.axvline(0, color=QUIET, linewidth=0.6)
    left.set_xlabel("coefficient of each training spectrum")
    right.set(xlabel="residual: the least wins", xlim=(0, 1.3 * found.residuals.max()))
    right.xaxis.set_major_locator(MaxNLocator(3))
    right.tick_params(axis="y", length=0)
    class_rows(left, kept.classes)


@chart
def fitness(figure: Figure, values: Sequence[float]) -> None:
    figure.set_size_inches(WIDTH, 2)
    draw_fitness(figure.subplots(), values)
