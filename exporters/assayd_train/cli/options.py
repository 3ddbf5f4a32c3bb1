"""The options that the training commands share."""

import re
from collections.abc import Callable, Collection
from dataclasses import fields
from functools import wraps
from math import isnan
from pathlib import Path
from typing import Any

import click

from assayd.errors import ConfigurationError
from assayd.preprocessing.shots import Shots
from assayd.rules import checked_pattern
from assayd_train.dataset.selection import Range, Selection
from assayd_train.methods.fit import Options
from assayd_train.methods.registry import METHODS
from assayd_train.methods.swarm import HIGHEST
from assayd_train.methods.views import VIEWS

COUNT = click.IntRange(min=1)
N1, N2, N3 = (click.IntRange(1, most) for most in HIGHEST.tolist())
SEARCHED = "By default, chosen by validation."


class Fraction(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isnan(number := super().convert(value, param, ctx)):  # it passes every comparison
            self.fail(f"{value} is not a number.", param, ctx)
        return number


# For each field of `Options`: its flags, its type and its help.
METHOD_OPTIONS: dict[str, tuple[tuple[str, ...], Any, str]] = {
    "windows": (("--n1", "--windows"), N1, "bl: windows of feature nodes."),
    "window_nodes": (("--n2", "--window-nodes"), N2, "bl: feature nodes in each window."),
    "enhancement_nodes": (("--n3", "--enhancement-nodes"), N3, "bl: enhancement nodes."),
    "particles": (("--particles",), COUNT, "pso-bl: the size of the swarm."),
    "generations": (("--generations",), COUNT, "pso-bl: how long it flies."),
    "draws": (("--draws",), COUNT, "pso-bl: random networks behind each fitness."),
    "penalty": (("--lambda",), Fraction(1e-8, 1, max_open=True), f"lrsc: sparsity. {SEARCHED}"),
    "tolerance": (("--tolerance",), Fraction(0, 1), f"lrsc: T, where 0 is exact. {SEARCHED}"),
    "view": (("--view",), click.Choice(list(VIEWS)), f"lrsc: preprocessing. {SEARCHED}"),
    "noise_floor": (("--noise-floor",), bool, "lrsc: drop LIBS channels that hold only noise."),
}


def method_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and hand them to the command as one argument, `options`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        options = Options(**{name: arguments.pop(name) for name in METHOD_OPTIONS})
        command(options=options, **arguments)

    decorated: Callable[..., None] = with_options
    for each in reversed(fields(Options)):
        flags, kind, text = METHOD_OPTIONS[each.name]
        settings = {"is_flag": True} if kind is bool else {"type": kind, "default": each.default}
        decorated = click.option(*flags, each.name, help=text, **settings)(decorated)
    return decorated


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and hand them to the command as one argument, `selection`."""

    @click.option("--range", "keep", **RANGES, help="Use only this part of the axis; repeatable.")
    @click.option("--exclude", **RANGES, help="Leave this part of the axis out; repeatable.")
    @click.option("--shots", type=_shots, metavar="FIRST:[LAST]", help="Of each file, from 1.")
    @click.option("--average-shots", is_flag=True, help="Classify each file's mean shot.")
    @click.option(
        "--remove-continuum/--keep-continuum",
        default=None,
        help="Of a LIBS plasma. By default it is removed where a dark is subtracted.",
    )
    @wraps(command)
    def with_selection(**arguments: Any) -> None:
        first, last = arguments.pop("shots") or (1, None)
        shots = Shots(first, last, arguments.pop("average_shots"))
        given = {name: arguments.pop(name) for name in ("keep", "exclude", "remove_continuum")}
        command(selection=Selection(shots=shots, **given), **arguments)

    return with_selection


def _range(text: str) -> Range:
    if not (found := re.fullmatch(r"(-?\d+\.?\d*)\s*[:-]\s*(-?\d+\.?\d*)", text.strip())):
        raise ValueError("write it as LOW:HIGH, such as 5000:5400")
    low, high = sorted(map(float, found.groups()))
    return low, high


def _shots(text: str) -> tuple[int, int | None]:
    found = re.fullmatch(r"([1-9]\d*)[:-](\d*)", text.strip())
    if not found or (found[2] and int(found[2]) < int(found[1])):
        raise ValueError("write it as FIRST:LAST or FIRST:, such as 3:10")
    return int(found[1]), int(found[2]) if found[2] else None


RANGES: dict[str, Any] = {"type": _range, "metavar": "LOW:HIGH", "multiple": True}


def report_option(subject: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--report",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE.html",
        help=f"Also write a page that documents the {subject}.",
    )


def require_options_of(methods: Collection[str]) -> None:
    """An option that no chosen method reads must not be passed over in silence."""
    context = click.get_current_context()
    for name, method in METHODS.items():
        for option in () if name in methods else method.options:
            if context.get_parameter_source(option) != click.core.ParameterSource.DEFAULT:
                raise ConfigurationError(
                    f"{METHOD_OPTIONS[option][0][0]} belongs to --method {name}; choose that "
                    "method, or leave the option out."
                )


def require_place_for(out: Path, data: Path | None, flag: str = "--out") -> None:
    if not out.parent.is_dir():
        raise ConfigurationError(
            f"The folder {out.parent} does not exist; make it, or change {flag}."
        )
    if data and out.exists() and data.exists() and out.samefile(data):
        raise ConfigurationError(f"{flag} would overwrite {data}; name a new file.")


out_option = click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The model file."
)
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
group_pattern_option = click.option(
    "--group-pattern",
    type=checked_pattern,
    metavar="REGEX",
    help="Finds the sample in a file's name, so that its replicates are left out together.",
)
no_training_data_option = click.option(
    "--no-training-data", is_flag=True, help="Keep the spectra out of the model file."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at this address."
)
