"""The ways of preprocessing a spectrum among which the methods choose."""

from collections.abc import Iterable

from assayd.preprocessing.steps import Derivative, Snv, Step, UnitPower

VIEWS: dict[str, tuple[Step, ...]] = {
    "raw": (),
    "snv": (Snv(),),
    "slope-11": (Derivative(11, 1),),
    "slope-21": (Derivative(21, 1),),
    "unit-slope-21": (Derivative(21, 1), UnitPower()),
    "curvature-11": (Derivative(11, 2),),
    "snv-slope-7": (Snv(), Derivative(7, 1)),
    "snv-curvature-21": (Snv(), Derivative(21, 2)),
    "snv-curvature-41": (Snv(), Derivative(41, 2)),
}


def margin(view: str) -> int:
    """How many points the view loses at each end."""
    return sum(step.window // 2 for step in VIEWS[view] if isinstance(step, Derivative))


def fitting(views: Iterable[str], points: int) -> list[str]:
    """Those whose window is at most half of the spectrum."""
    return [view for view in views if 4 * margin(view) + 2 <= points]
