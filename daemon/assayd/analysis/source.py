"""From exported files to results, for the daemon and for `assayd classify` alike."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from blake3 import blake3
from msgspec.structs import asdict

from assayd.analysis.analyse import analyse, refusal
from assayd.analysis.backgrounds import Backgrounds
from assayd.analysis.conformity import conformity
from assayd.analysis.exports import Export
from assayd.analysis.measurement import Measurement, Target, UnusableError
from assayd.analysis.preparation import prepare
from assayd.arrays import Floats
from assayd.errors import FormatError
from assayd.models.model import Model
from assayd.result import Answer, Result, timestamp
from assayd.rules import FileRules, find_in
from assayd.spectrum import Spectrum


@dataclass(frozen=True, slots=True)
class Entry:
    """What gets one result: a spectrum of a file, or a file that has none."""

    id: str
    export: Export
    index: int
    spectrum: Spectrum | None
    trouble: str = ""  # why there is no spectrum


@dataclass(frozen=True)
class Source:
    """Where files come from. `assayd classify` has no station and no instrument."""

    rules: FileRules
    backgrounds: Backgrounds
    station: str | None = None
    instrument: str | None = None
    declarations: Mapping[str, str] = field(default_factory=dict)  # by sample id, in lower case
    expected: str | None = None  # declared for every sample

    def entries(self, export: Export, model: Model) -> list[Entry]:
        try:
            spectra = export.samples(model.manifest.signal.shots)
        except FormatError as error:
            # The time tells one failed export from the next under the same name.
            identity = self._id(export, 0, f"{export.file_hash} {export.modified}".encode())
            return [Entry(identity, export, 0, None, str(error))]
        return [
            Entry(self._id(export, index, spectrum.y.tobytes()), export, index, spectrum)
            for index, spectrum in spectra.items()
        ]

    def results(self, model: Model, entries: Sequence[Entry], now: float) -> list[Result]:
        measurements = [self._measurement(e.export, e.spectrum) for e in entries if e.spectrum]
        answers, at = iter(analyse(model, measurements, self.rules)), timestamp(now)
        return [
            self._result(
                entry, next(answers) if entry.spectrum else refusal(entry.trouble), model, at
            )
            for entry in entries
        ]

    def spectrum_of(self, model: Model, entries: Sequence[Entry], identity: str) -> Floats | None:
        """The values that the model was given for the entry with this id, if it got that far."""
        target = Target(model.axis, model.manifest.signal, model.typical)
        for entry in entries:
            if entry.id == identity and entry.spectrum:
                with suppress(UnusableError):
                    measurement = self._measurement(entry.export, entry.spectrum)
                    return prepare(measurement, target, self.rules).values
        return None

    def _measurement(self, export: Export, spectrum: Spectrum) -> Measurement:
        return Measurement(spectrum, self.backgrounds.paired_with(export.stamp(spectrum)))

    def _result(self, entry: Entry, answer: Answer, model: Model, classified_at: str) -> Result:
        export, title = entry.export, (entry.spectrum and entry.spectrum.sample_id) or ""
        # A table's name says nothing about any one of its rows.
        names = (title,) if export.is_table else (export.name, title)
        stem = export.name.rpartition(".")[0] or export.name
        sample_id = (
            _found(names, self.rules.sample_pattern)
            or title
            or (f"{stem} row {entry.index + 1}" if export.is_table else stem)
        )
        declared = (
            self.expected
            or self.declarations.get(sample_id.casefold())
            # An instrument's own title is often only a date, and the LIMS's id the file's name.
            or (None if export.is_table else self.declarations.get(stem.casefold()))
            or _found(
                (title, export.name) if export.is_table else names, self.rules.declared_pattern
            )
        )
        return Result(
            **asdict(answer),
            id=entry.id,
            station=self.station,
            instrument=self.instrument,
            file=export.file,
            file_hash=export.file_hash,
            index=entry.index,
            sample_id=sample_id,
            measured_at=timestamp(export.stamp(entry.spectrum).time),
            classified_at=classified_at,
            declared=declared,
            conformity=conformity(declared, answer.verdict, answer.label, model.manifest.classes),
            model=model.identity,
        )

    def _id(self, export: Export, index: int, values: bytes) -> str:
        """The same for the same measurement, whichever model classifies it and whenever."""
        digest = blake3(f"{self.station}\0{self.instrument}\0{export.file}\0{index}\0".encode())
        return digest.update(values).hexdigest(12)


def _found(names: Sequence[str], pattern: str | None) -> str | None:
    return pattern and next(filter(None, (find_in(name, pattern) for name in names)), None)
