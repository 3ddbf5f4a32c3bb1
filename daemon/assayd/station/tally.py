"""What an instrument's results say about the instrument itself."""

from collections import Counter, deque
from collections.abc import Sequence

import msgspec

from assayd.analysis.conformity import class_named
from assayd.health import LastResult, Reason, State
from assayd.models.model import Model
from assayd.result import Result, Verdict
from assayd.rules import FileRules, find_in
from assayd.spectrum import Spectrum
from assayd.station.drift import NoveltyDrift

BAD_IN_A_ROW = 3
RESOLUTION_TOLERANCE = 0.05


class Tally:
    """Written by the instrument's worker. The backlog counts, but says nothing about today."""

    def __init__(self, rules: FileRules, earlier: Sequence[Result], model: Model) -> None:
        """The `earlier` results are from before this start, and bring back what they said."""
        self.verdicts: Counter[Verdict] = Counter()
        self.last_result: LastResult | None = None
        self._rules = rules
        self._bad: deque[str | None] = deque(maxlen=BAD_IN_A_ROW)
        self._declared: str | None = None
        self._spectrum: Spectrum | None = None
        self._failed_checks: dict[str, Result] = {}  # by declared class
        self._drift = NoveltyDrift()
        self.add(earlier, None, model)
        self.verdicts.clear()

    def add(self, results: Sequence[Result], last_live: Spectrum | None, model: Model) -> None:
        live = None
        for result in results:
            self.verdicts[result.verdict] += 1
            if not result.backlog:
                live = result
                self._bad.append(result.reason if result.verdict == "bad_measurement" else None)
                if result.declared and self._is_check_sample(result):
                    self._note_check_sample(result, result.declared.casefold())
        if live:
            self.last_result = msgspec.convert(live, LastResult, from_attributes=True)
            self._declared = live.declared
        self._spectrum = last_live or self._spectrum
        self._drift.add(results, model)

    def _is_check_sample(self, result: Result) -> bool:
        pattern, names = self._rules.check_sample_pattern, (result.file, result.sample_id)
        return any(find_in(name.rpartition("/")[2], pattern) for name in names)

    def _note_check_sample(self, result: Result, declared: str) -> None:
        if result.conformity == "contradicted":
            self._failed_checks[declared] = result
        elif result.conformity == "confirmed":
            self._failed_checks.pop(declared, None)

    def reasons(self, model: Model) -> list[Reason]:
        reasons = self._drift.reasons(model)
        for failed in list(self._failed_checks.values()):
            text = (
                f"The check sample {failed.file} is {failed.declared}, but came out as "
                f"{failed.label or failed.verdict}; measure it again, and if that repeats, service "
                "the instrument."
            )
            reasons.append(Reason(State.MAINTENANCE_REQUIRED, "check_sample", text))
        if len(bad := list(self._bad)) == BAD_IN_A_ROW and all(bad):
            text = f"The last {BAD_IN_A_ROW} measurements were bad. {bad[-1]}"
            reasons.append(Reason(State.OUT_OF_SPECIFICATION, "bad_measurements", text))
        if (declared := self._declared) and not class_named(declared, model.manifest.classes):
            text = (
                f'The last sample was declared as "{declared}", which the model does not know; '
                f"declare one of {', '.join(model.manifest.classes)}, or train a model that has it."
            )
            reasons.append(Reason(State.MAINTENANCE_REQUIRED, "declared_class", text))
        if (spectrum := self._spectrum) and (text := _other_instrument(spectrum, model)):
            reasons.append(Reason(State.OUT_OF_SPECIFICATION, "other_instrument", text))
        return reasons


def _other_instrument(spectrum: Spectrum, model: Model) -> str:
    signal = model.manifest.signal
    if spectrum.serial and signal.serials and spectrum.serial not in signal.serials:
        return (
            f"The files come from instrument {spectrum.serial}, but the model was trained on "
            f"{', '.join(signal.serials)}; move it over with `assayd transfer`."
        )
    own, trained = spectrum.resolution, signal.resolution
    comparable = own and trained and spectrum.x_unit == signal.x_unit
    if comparable and abs((own or 0) / (trained or 1) - 1) > RESOLUTION_TOLERANCE:
        return (
            f"The files have a resolution of {own:g}, but the model was trained at {trained:g}; "
            "set that in the instrument's method."
        )
    return ""
