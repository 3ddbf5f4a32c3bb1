"""What an instrument's results say about the instrument itself."""

from collections import Counter, deque
from collections.abc import Sequence

import msgspec

from assayd.analysis.conformity import class_named
from assayd.health import LastResult, Reason, State
from assayd.models.model import Model
from assayd.result import Result, Verdict
from assayd.spectrum import Spectrum

BAD_IN_A_ROW = 3
RESOLUTION_TOLERANCE = 0.05


class Tally:
    """Written by the instrument's worker. The backlog counts, but says nothing about today."""

    def __init__(self, latest_payload: str | None) -> None:
        self.verdicts: Counter[Verdict] = Counter()
        self.last_result = (
            msgspec.json.decode(latest_payload, type=LastResult) if latest_payload else None
        )
        self._bad: deque[str | None] = deque(maxlen=BAD_IN_A_ROW)
        self._declared: str | None = None
        self._spectrum: Spectrum | None = None

    def add(self, results: Sequence[Result], last_live_spectrum: Spectrum | None) -> None:
        live = None
        for result in results:
            self.verdicts[result.verdict] += 1
            if not result.backlog:
                live = result
                self._bad.append(result.reason if result.verdict == "bad_measurement" else None)
        if live:
            self.last_result = msgspec.convert(live, LastResult, from_attributes=True)
            self._declared = live.declared
        self._spectrum = last_live_spectrum or self._spectrum

    def reasons(self, model: Model) -> list[Reason]:
        reasons = []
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
    if spectrum.serial and getattr(signal, "serials", 0) and spectrum.serial not in signal.serials:
        return (
            f"The files come from instrument {spectrum.serial}, but the model was trained on "
            f"{', '.join(signal.serials)}; move it over with `assayd transfer`."
        )
    own, trained = spectrum.resolution, getattr(signal, "resolution", 0)
    comparable = own and trained and spectrum.x_unit == signal.x_unit
    if comparable and abs((own or 0) / (trained or 1) - 1) > RESOLUTION_TOLERANCE:
        return (
            f"The files have a resolution of {own:g}, but the model was trained at {trained:g}; "
            "set that in the instrument's method."
        )
    return ""
