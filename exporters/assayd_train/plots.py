"""Figures of a training run."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from assayd.errors import RefusedError


def draw_fitness(axes: Axes, fitness: Sequence[float]) -> None:
    axes.plot(range(1, len(fitness) + 1), fitness, marker=".", drawstyle="steps-post")
    axes.set(title="The swarm's best fitness", xlabel="generation", ylabel="left-out accuracy")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(min(fitness) - 0.01, min(max(fitness) + 0.01, 1.002))
    axes.grid(alpha=0.3)


def plot_fitness(fitness: Sequence[float], path: Path) -> None:
    figure = Figure(figsize=(6, 3.6), dpi=150, layout="constrained")
    draw_fitness(figure.subplots(), fitness)
    try:
        figure.savefig(path)
    except OSError as error:
        raise RefusedError(
            f"The model is written, but {path} cannot be ({error.strerror}); `assayd inspect "
            "--json` gives the fitness as numbers."
        ) from error
