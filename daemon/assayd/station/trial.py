"""Trying a model on an instrument's latest spectra before it goes into service."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from assayd.analysis.exports import Export
from assayd.analysis.measurement import MOST_SHORTFALL, MOST_SPACING, describe_range
from assayd.config import Config, InstrumentSettings
from assayd.errors import ModelError
from assayd.loading import load_model
from assayd.models.archive import refusing_damage
from assayd.models.model import Model
from assayd.preprocessing.units import convert_axis
from assayd.reading import read_export
from assayd.result import Result
from assayd.station.sources import LiveSource
from assayd.store.database import Database
from assayd.store.deployments import Deployments
from assayd.store.results import Selection, payloads

TRIAL_SPECTRA = 20


@dataclass(frozen=True)
class Trial:
    model: Model
    draft: Path  # the private copy that was tried
    answers: list[tuple[Result, Result]]  # by the serving model, and by this one


def as_configured(model: Model, settings: InstrumentSettings) -> Model:
    model.overrule_min_confidence(settings.min_confidence)
    return model


@contextmanager
def tried(
    path: Path, serving: Model | None, config: Config, instrument: str, database: Database
) -> Iterator[Trial]:
    """Raises ModelError unless the file is a sound model that suits the instrument."""
    with refusing_damage(path):
        path.stat()
    with Deployments(database, instrument).draft_of(path) as draft:
        try:
            model = as_configured(load_model(draft), config.instruments[instrument])
        except ModelError as error:
            raise ModelError(str(error).replace(str(draft), str(path))) from error
        answers: list[tuple[Result, Result]] = []
        if serving:
            source = LiveSource(config, instrument, database).current()
            for export in _latest_exports(
                config.instruments[instrument].watch, database, instrument
            ):
                # Models may differ in which shots they use, and so in their number of answers.
                old, new = (
                    source.results(each, source.entries(export, each)[-TRIAL_SPECTRA:], time.time())
                    for each in (serving, model)
                )
                answers = [*answers, *zip(old, new, strict=False)][-TRIAL_SPECTRA:]
            if misfit := _misfit(model, serving, answers):
                raise ModelError(f"{path} does not suit {instrument}: {misfit}")
        yield Trial(model, draft, answers)


def _latest_exports(folder: Path, database: Database, instrument: str) -> Iterator[Export]:
    """The files of the latest results, as far as they are still there and readable."""
    latest = payloads(database, Selection(instrument=instrument), TRIAL_SPECTRA)
    hashes = {each["file"]: each["file_hash"] for each in map(msgspec.json.decode, latest)}
    # A file with no hash was never read to its end, and may be one that crashes the daemon.
    for file in filter(hashes.get, hashes):
        with suppress(Exception):  # a fault in a reader has been reported in the file's result
            if not isinstance((export := read_export(folder / file, file)).contents, str):
                yield export


def _misfit(model: Model, serving: Model, answers: list[tuple[Result, Result]]) -> str | None:
    if any(new.verdict != "bad_measurement" for _, new in answers):
        return None
    if spoiled := [new for old, new in answers if old.verdict != "bad_measurement"]:
        return f'it would answer the latest spectra with "{spoiled[-1].reason}"'
    # With no sound spectrum to try, the serving model stands for the instrument.
    unit, serving_unit = model.manifest.signal.x_unit, serving.manifest.signal.x_unit
    if (x := convert_axis(serving.axis.x, serving_unit, unit)) is not None:
        resampling = model.axis.resampling_from(x)
        if resampling.shortfall <= MOST_SHORTFALL and resampling.spacing <= MOST_SPACING:
            return None
    return (
        f"it needs {len(model.axis.x)} points from "
        f"{describe_range(model.axis.low, model.axis.high, unit)}, and the model in service has "
        f"{len(serving.axis.x)} from "
        f"{describe_range(serving.axis.low, serving.axis.high, serving_unit)}; if the instrument "
        "has changed, measure one sample and deploy it again."
    )
