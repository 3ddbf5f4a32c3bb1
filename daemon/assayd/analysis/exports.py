"""One exported file, as it was read."""

from dataclasses import dataclass

from blake3 import blake3

from assayd.analysis.backgrounds import Background, Stamp
from assayd.errors import FormatError
from assayd.formats import read_bytes
from assayd.preprocessing.shots import Shots, mean_spectrum
from assayd.rules import FileRules, Role
from assayd.spectrum import Contents, Spectrum


@dataclass(frozen=True, slots=True)
class Export:
    file: str  # with / between folders
    modified: float
    file_hash: str | None
    contents: Contents | str  # or why it has none

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def is_table(self) -> bool:
        return not isinstance(self.contents, str) and self.contents.is_table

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
        spectrum = mean_spectrum(self._readable().spectra)
        return Background(self.stamp(spectrum), role, lambda: spectrum)

    def samples(self, shots: Shots) -> dict[int, Spectrum]:
        """The spectra to classify, by their index in the file. Raises FormatError if none."""
        contents = self._readable()
        if found := (Shots() if contents.is_table else shots).select(contents.spectra):
            return found
        raise FormatError(
            f"{self.file} holds {len(contents.spectra)} shots, and the model uses those from "
            f"number {shots.first} on; measure again with more shots."
        )

    def _readable(self) -> Contents:
        if isinstance(self.contents, str):
            raise FormatError(self.contents)
        return self.contents


def hash_of(data: bytes) -> str:
    return f"blake3:{blake3(data).hexdigest()}"


def parse_export(file: str, data: bytes, modified: float, file_hash: str) -> Export:
    try:
        return Export(file, modified, file_hash, read_bytes(data, file))
    except FormatError as error:
        return Export(file, modified, file_hash, str(error))
