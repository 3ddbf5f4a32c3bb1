"""Noticing that the instrument is moving away from its model, before the answers go wrong."""

from collections import deque
from collections.abc import Iterable
from datetime import datetime

import numpy as np

from assayd.analysis.backgrounds import Background
from assayd.health import Reason, State
from assayd.models.model import Model
from assayd.preprocessing.resampling import Axis
from assayd.result import Result

# In training, 15% of left-out spectra lay above the model's `raised_novelty`. By chance, 18 of 30
# samples would do so once in 30 million windows; the margin is for lots that resemble each other.
WINDOW, ALARM_AT, CLEAR_AT = 30, 18, 12
BACKGROUND_DAYS, MOST_BACKGROUND_DRIFT = 30, 0.3


class NoveltyDrift:
    """Follows one model's results. A new model begins a new count."""

    def __init__(self) -> None:
        self._raised: deque[bool] = deque(maxlen=WINDOW)
        self._model = ""
        self._sample: tuple[str, str] | None = None
        self._drifting = False

    def add(self, results: Iterable[Result], model: Model) -> None:
        if model.identity.sha256 != self._model:
            self._raised.clear()
            self._model, self._drifting = model.identity.sha256, False
        for result in results:
            sound = result.verdict != "bad_measurement" and result.model.sha256 == self._model
            # The shots of one file say one thing, however many they are.
            sample = (result.sample_id, result.file_hash or "")
            if sound and not result.backlog and sample != self._sample:
                self._sample = sample
                self._raised.append((result.novelty or 0) > model.manifest.novelty.raised_novelty)
                self._drifting = sum(self._raised) >= (CLEAR_AT if self._drifting else ALARM_AT)

    def reasons(self, model: Model) -> list[Reason]:
        if not self._drifting or model.identity.sha256 != self._model:
            return []
        text = (
            "Most recent samples lie unusually far from the training spectra, so the instrument or "
            "the material has changed; measure a known sample, then service the instrument, or use "
            "`assayd transfer` or `assayd update`."
        )
        return [Reason(State.MAINTENANCE_REQUIRED, "drift", text)]


def background_drift(backgrounds: Iterable[Background], deployed_at: str | None) -> list[Reason]:
    """Compare the newest background with the oldest of the last month under this model."""
    lights = sorted(each for each in backgrounds if each.role == "background")
    if not lights or not deployed_at:
        return []
    since = max(
        lights[-1].stamp.time - BACKGROUND_DAYS * 86_400,
        datetime.fromisoformat(deployed_at).timestamp(),
    )
    if not (first := next((each for each in lights[:-1] if each.stamp.time >= since), None)):
        return []
    then, now = first.load(), lights[-1].load()
    change = Axis(then.x).resampling_from(now.x)(now.y) - then.y
    drift = float(np.sqrt(np.nansum(change**2) / (np.nansum(then.y**2) + 1e-30)))
    if drift > MOST_BACKGROUND_DRIFT:
        text = (
            f"The background has changed by {drift:.0%} since {first.stamp.file}; check the "
            "lamp and the optics, and after a new lamp use `assayd transfer`."
        )
        return [Reason(State.MAINTENANCE_REQUIRED, "background_drift", text)]
    return []
