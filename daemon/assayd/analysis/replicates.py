"""Gathering the results of one sample, and combining them into one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from statistics import fmean, median_high

from blake3 import blake3

from assayd.analysis.analyse import decide, refusal
from assayd.analysis.conformity import conformity
from assayd.models.model import Model
from assayd.result import Result, timestamp
from assayd.rules import FileRules
from assayd.sample import SampleResult


@dataclass(eq=False)
class Sample:
    """The replicates so far: each is the results of one file, or of one row of a table."""

    replicates: list[list[Result]] = field(default_factory=list)
    last_added: float = 0.0  # on the caller's clock

    @property
    def results(self) -> list[Result]:
        return [result for replicate in self.replicates for result in replicate]


class Gatherer:
    def __init__(
        self, rules: FileRules, still_open: Iterable[Sample] = (), *, lone_files: bool = False
    ) -> None:
        """With `lone_files`, a file that has no replicates is a sample too."""
        self._rules, self._lone_files = rules, lone_files
        self.open = list(still_open)

    def add(self, results: Sequence[Result], table_rows: set[str], now: float) -> list[Sample]:
        """Take results in their order, and return the samples that they complete.

        `table_rows` holds the ids of those that are rows of a table, and not shots of one file.
        """

        def replicate_of(result: Result) -> tuple[str, ...]:
            return (result.id,) if result.id in table_rows else (result.file, result.sample_id)

        complete = []
        for _, members in groupby(results, replicate_of):
            replicate = list(members)
            if self._rules.sample_pattern:
                sample = self._sample_for(replicate[0])
                sample.replicates.append(replicate)
                sample.last_added = now
                if len(sample.replicates) == self._rules.replicates:
                    self.open.remove(sample)
                    complete.append(sample)
            elif len(replicate) > 1 or self._lone_files:
                complete.append(Sample([replicate]))
        return complete

    def close_idle(self, now: float) -> list[Sample]:
        idle = [
            each for each in self.open if now - each.last_added >= self._rules.replicate_seconds
        ]
        self.open = [each for each in self.open if each not in idle]
        return idle

    def _sample_for(self, result: Result) -> Sample:
        # By the times of measurement, so that a retest stays apart when files come all at once.
        def is_near(other: Result) -> bool:
            gap = datetime.fromisoformat(result.measured_at) - datetime.fromisoformat(
                other.measured_at
            )
            return abs(gap.total_seconds()) <= self._rules.replicate_seconds

        for sample in self.open:
            if sample.replicates[0][0].sample_id == result.sample_id and any(
                is_near(replicate[-1]) for replicate in sample.replicates
            ):
                return sample
        self.open.append(Sample())
        return self.open[-1]


def combine(sample: Sample, model: Model, rules: FileRules, now: float) -> SampleResult:
    """The mean of the sound replicates' probabilities, and the middle one of their novelties."""
    results, classes = sample.results, model.manifest.classes
    # A model with other classes may have served until the middle of the sample.
    sound = [
        each
        for each in results
        if each.verdict != "bad_measurement" and tuple(each.probabilities) == classes
    ]
    if sound:
        shares = [fmean(each.probabilities[name] for each in sound) for name in classes]
        answer = decide(model.manifest, shares, median_high(each.novelty or 0 for each in sound))
    else:
        cause = results[-1].reason or "The model changed meanwhile; measure the sample again."
        answer = refusal(f"No replicate is usable. {cause}")
    disagreeing = [
        each.id
        for each in sound
        if each.verdict == "unknown" or each.best_match != answer.best_match
    ]
    if answer.verdict == "unknown":
        disagreeing = [each.id for each in sound if each.verdict != "unknown"]
    if answer.verdict == "ambiguous" and disagreeing:
        answer.reason = f"{len(disagreeing)} of {len(sound)} replicates disagree. {answer.reason}"
    declared = list(dict.fromkeys(each.declared for each in results if each.declared))
    conformities = {conformity(each, answer.verdict, answer.label, classes) for each in declared}
    first, used = results[0], {each.id for each in sound}
    return SampleResult(
        id=blake3(" ".join(["sample", *sorted(each.id for each in results)]).encode()).hexdigest(
            12
        ),
        epoch=results[-1].epoch,
        backlog=all(each.backlog for each in results),
        station=first.station,
        instrument=first.instrument,
        sample_id=first.sample_id,
        measured_at=min(each.measured_at for each in results),
        classified_at=timestamp(now),
        verdict=answer.verdict,
        label=answer.label,
        best_match=answer.best_match,
        confidence=answer.confidence,
        probabilities=answer.probabilities,
        novelty=answer.novelty,
        reason=answer.reason,
        declared=next(iter(declared), None),
        conformity="inconclusive" if len(conformities) > 1 else next(iter(conformities), None),
        results=[each.id for each in results],
        left_out=[each.id for each in results if each.id not in used],
        disagreeing=disagreeing,
        agreement=1 - len(disagreeing) / len(sound) if sound else None,
        complete=len(sample.replicates) >= (rules.replicates or 1),
        model=model.identity,
    )
