"""The one way from a measurement to a verdict. The daemon, `classify` and the self-test take it."""

from collections.abc import Sequence
from math import isfinite

import numpy as np

from assayd.analysis.diagnosis import axis_shift, differing_regions
from assayd.analysis.measurement import Measurement, Prepared, Target, UnusableError, describe_range
from assayd.analysis.preparation import prepare
from assayd.analysis.quality import BATCH_VALUES, Batch, check_quality
from assayd.arrays import Floats
from assayd.models.manifest import Manifest
from assayd.models.model import Model
from assayd.models.novelty import GROSS
from assayd.result import Answer, Check, Regions
from assayd.rules import FileRules
from assayd.spectrum import Spectrum

UNKNOWN = (
    "This is unlike the materials that the model was trained on{where}; check that it is the right "
    "sample, and have it analysed another way."
)
SHIFTED = (
    "The wavelength axis is shifted by about {} points; calibrate the instrument's axis, then "
    "measure again."
)
NOT_COMPUTABLE = "The model gives no number for these values; measure or export the sample again."


def analyse(
    model: Model, measurements: Sequence[Measurement], rules: FileRules | None = None
) -> list[Answer]:
    """One answer per measurement, in order."""
    target = Target(model.axis, model.manifest.signal, model.typical)
    rules = rules or FileRules()
    size = max(1, BATCH_VALUES // len(model.axis.x))
    answers: dict[int, Answer] = {}
    for start in range(0, len(measurements), size):
        ready: dict[int, Prepared] = {}
        for index, measurement in enumerate(measurements[start : start + size], start):
            try:
                ready[index] = prepare(measurement, target, rules)
            except UnusableError as error:
                answers[index] = refusal(str(error), error.check)
        if ready:
            answers.update(zip(ready, _judge(model, Batch(list(ready.values()))), strict=True))
    return [answers[index] for index in range(len(measurements))]


def analyse_prepared(model: Model, spectra: Floats) -> list[Answer]:
    """For `spectra: [spectra, points]` that are corrected already, and on the model's own axis."""
    rows = (Spectrum(model.axis.x, y.astype(float, copy=False)) for y in spectra)
    return analyse(model, [Measurement(row, final=True) for row in rows])


def refusal(reason: str, *checks: Check) -> Answer:
    """The answer when nothing could be classified."""
    return Answer(verdict="bad_measurement", reason=reason, checks=checks)


def _judge(model: Model, batch: Batch) -> list[Answer]:
    manifest = model.manifest
    with np.errstate(all="ignore"):  # what is not finite is refused below
        scored = model.scorer(batch.spectra)
        best = scored.probabilities.argmax(axis=1)
        measured = model.distances(batch.spectra, scored.scores, best)
    distances = {name: values.tolist() for name, values in measured.items()}
    flaws = check_quality(batch, manifest.quality_limits)
    answers = []
    for row, (prepared, own) in enumerate(zip(batch.prepared, best.tolist(), strict=True)):
        distance_checks, ratios = [], []
        for name, limits in manifest.novelty.limits.items():
            distance, limit = distances[name][row], limits[own]
            distance_checks.append(Check(name, distance, limit, distance <= limit))
            if name not in GROSS or distance > limit:
                ratios.append(distance / limit)
        shares = scored.probabilities[row].tolist()
        if not isfinite(sum(shares) + sum(ratios)):  # NaN passes through a graph in silence
            answers.append(refusal(flaws[row] or NOT_COMPUTABLE))
            continue
        novelty = max(ratios)
        spoiled = flaws[row] or _check_shift(model, prepared, novelty)
        is_stranger = not spoiled and novelty > 1
        regions = differing_regions(model, prepared.values, own) if is_stranger else ()
        answer = decide(manifest, shares, novelty, spoiled, regions)
        answer.checks = (*prepared.checks, *distance_checks)
        answer.backgrounds = tuple(prepared.backgrounds)
        if scored.coefficients is not None:
            residuals = (1 - scored.scores[row]).tolist()
            answer.residuals = dict(zip(manifest.classes, residuals, strict=True))
            answer.explained_by = model.contributions(scored.coefficients[row])
        answers.append(answer)
    return answers


def _check_shift(model: Model, prepared: Prepared, novelty: float) -> str | None:
    """A spectrum that is as near as most has no shift that matters, and is spared the search."""
    if novelty <= min(model.manifest.novelty.raised_novelty, 1):
        return None
    shift = abs(axis_shift(model, prepared.values))
    prepared.checks.append(Check("shift", shift, 0, shift == 0))
    return SHIFTED.format(shift) if shift else None


def decide(
    manifest: Manifest,
    shares: list[float],
    novelty: float,
    spoiled: str | None = None,
    regions: Regions = (),
) -> Answer:
    """A spoiled measurement comes first, then a stranger, then doubt between classes."""
    probabilities = dict(zip(manifest.classes, shares, strict=True))
    best, *others = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    answer = Answer(
        verdict="identified",
        best_match=best,
        confidence=probabilities[best],
        probabilities=probabilities,
        novelty=novelty,
    )
    if spoiled:
        answer.verdict, answer.reason = "bad_measurement", spoiled
    elif novelty > 1:
        where = ", ".join(describe_range(*each, manifest.signal.x_unit) for each in regions)
        answer.regions = regions
        answer.verdict, answer.reason = (
            "unknown",
            UNKNOWN.format(where=where and f", most of all at {where}"),
        )
    elif probabilities[best] < manifest.min_confidence:
        answer.verdict = "ambiguous"
        answer.reason = (
            f"This could be {best} ({probabilities[best]:.1%}) or {others[0]} "
            f"({probabilities[others[0]]:.1%}), and a label needs {manifest.min_confidence:.1%}; "
            "measure it again, or have it analysed another way."
        )
    else:
        answer.label = best
    return answer
