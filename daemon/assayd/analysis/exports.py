"""From the bytes of exported files to results."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from blake3 import blake3
from msgspec.structs import asdict

from assayd.analysis.analyse import analyse, refusal
from assayd.analysis.backgrounds import Background, Backgrounds, Stamp, mean_spectrum
from assayd.analysis.preparation import Measurement, Target, UnusableError, prepare
from assayd.arrays import Floats
from assayd.errors import FormatError
from assayd.formats import read_bytes
from assayd.models.model import Model
from assayd.result import Result, timestamp
from assayd.rules import FileRules, Role
from assayd.spectrum import Contents, Spectrum


@dataclass(frozen=True, slots=True)
class Export:
    """One file, as it was read."""

    file: str  # with / between folders
    modified: float
    file_hash: str | None
    contents: Contents | str  # or why it has none

    def stamp(self, spectrum: Spectrum | None) -> Stamp:
        own = spectrum and spectrum.measured_at
        return Stamp(own.timestamp() if own else self.modified, self.file)

    def role(self, rules: FileRules) -> Role | None:
        """What this file is for, unless it holds samples."""
        if isinstance(self.contents, str):
            return None
        if all(spectrum.is_background for spectrum in self.contents.spectra):
            return rules.role_by_name(self.file) or "background"
        # A table of samples, or a finished spectrum, is no background whatever its name.
        first = self.contents.spectra[0]
        if "label" in first.meta or first.y_kind == "absorbance":
            return None
        return rules.role_by_name(self.file)

    def as_background(self, role: Role) -> Background:
        if isinstance(self.contents, str):
            raise FormatError(self.contents)
        spectrum = mean_spectrum(self.contents)
        return Background(self.stamp(spectrum), role, lambda: spectrum)


@dataclass(frozen=True, slots=True)
class Entry:
    """What gets one result: a spectrum of a file, or a file that has none."""

    id: str
    export: Export
    index: int
    spectrum: Spectrum | None


@dataclass(frozen=True)
class Source:
    """Where files come from. `assayd classify` has no station and no instrument."""

    rules: FileRules
    backgrounds: Backgrounds
    station: str | None = None
    instrument: str | None = None

    def entries(self, export: Export, known: Container[str] = ()) -> Iterator[Entry]:
        """The file's entries, less those whose ids are `known`."""
        if isinstance(export.contents, str):
            # The time tells one failed export from the next under the same name.
            identity = self._id(export, 0, f"{export.file_hash} {export.modified}".encode())
            yield Entry(identity, export, 0, None)
            return
        for index, spectrum in enumerate(export.contents.spectra):
            identity = self._id(export, index, spectrum.y.tobytes())
            if identity not in known and not spectrum.is_background:
                yield Entry(identity, export, index, spectrum)

    def results(self, model: Model, entries: Sequence[Entry], now: float) -> list[Result]:
        stamps = [entry.export.stamp(entry.spectrum) for entry in entries]
        measurements = [
            Measurement(entry.spectrum, self.backgrounds.paired_with(stamp))
            for entry, stamp in zip(entries, stamps, strict=True)
            if entry.spectrum
        ]
        answers, classified_at = iter(analyse(model, measurements, self.rules)), timestamp(now)
        return [
            Result(
                **asdict(next(answers) if entry.spectrum else refusal(str(entry.export.contents))),
                id=entry.id,
                station=self.station,
                instrument=self.instrument,
                file=entry.export.file,
                file_hash=entry.export.file_hash,
                index=entry.index,
                sample_id=_sample_id(entry),
                measured_at=timestamp(stamp.time),
                classified_at=classified_at,
                model=model.identity,
            )
            for entry, stamp in zip(entries, stamps, strict=True)
        ]

    def spectrum_of(self, model: Model, entries: Sequence[Entry], identity: str) -> Floats | None:
        """The values that the model was given for the entry with this id, if it got that far."""
        target = Target(model.axis, model.manifest.signal, model.typical)
        for entry in entries:
            if entry.id == identity and entry.spectrum:
                paired = self.backgrounds.paired_with(entry.export.stamp(entry.spectrum))
                with suppress(UnusableError):
                    return prepare(Measurement(entry.spectrum, paired), target, self.rules).values
        return None

    def _id(self, export: Export, index: int, values: bytes) -> str:
        """The same for the same measurement, whichever model classifies it and whenever."""
        digest = blake3(f"{self.station}\0{self.instrument}\0{export.file}\0{index}\0".encode())
        return digest.update(values).hexdigest(12)


def hash_of(data: bytes) -> str:
    return f"blake3:{blake3(data).hexdigest()}"


def parse_export(file: str, data: bytes, modified: float) -> Export:
    try:
        return Export(file, modified, hash_of(data), read_bytes(data, file))
    except FormatError as error:
        return Export(file, modified, hash_of(data), str(error))


def _sample_id(entry: Entry) -> str:
    if entry.spectrum and entry.spectrum.sample_id:
        return entry.spectrum.sample_id
    stem, contents = PurePosixPath(entry.export.file).stem, entry.export.contents
    is_row = not isinstance(contents, str) and contents.is_table
    return f"{stem} row {entry.index + 1}" if is_row else stem
