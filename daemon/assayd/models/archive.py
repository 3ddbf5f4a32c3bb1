"""Reading a `.assay` file: a zip archive of a manifest, a graph and arrays. Never a pickle."""

import hashlib
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np

from assayd.arrays import Floats
from assayd.errors import ModelError
from assayd.models.manifest import FORMAT, Manifest

MANIFEST = "manifest.json"
GRAPH = "model.onnx"
TRAINING = "training/"  # what lies under this is for later training, and is never served
MOST_MANIFEST_BYTES = 16 * 2**20
MOST_SERVING_BYTES = 256 * 2**20
MOST_TRAINING_BYTES = 8 * 2**30


class _Format(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Archive:
    """A model file's manifest, and those of its files that were asked for and found intact."""

    manifest: Manifest
    files: Mapping[str, bytes]
    sha256: str

    def arrays(self) -> dict[str, Floats]:
        return {
            name.removesuffix(".npy"): np.load(BytesIO(content), allow_pickle=False)
            for name, content in self.files.items()
            if name.endswith(".npy")
        }


def is_archive(path: Path) -> bool:
    """Whether this is meant to be a model file, sound or not."""
    if path.suffix.lower() == ".assay":
        return True
    try:
        with ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (OSError, BadZipFile):
        return False


def read_archive(path: Path, *, training: bool = False) -> Archive:
    with refusing_damage(path), path.open("rb") as file, ZipFile(file) as archive:
        manifest = _manifest(path, archive)
        serving = [name for name in manifest.files if not name.startswith(TRAINING)]
        names = list(manifest.files) if training else serving
        _require_size(archive, serving, MOST_SERVING_BYTES)
        _require_size(archive, names, MOST_TRAINING_BYTES)
        files = {name: _read(archive, name) for name in names}
        for name, content in files.items():
            if hashlib.sha256(content).hexdigest() != manifest.files[name]:
                raise ValueError(f"{name} does not match its hash")
        file.seek(0)
        return Archive(manifest, files, hashlib.file_digest(file, "sha256").hexdigest())


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Turn whatever a damaged model file makes a library raise into a message for its user."""
    try:
        yield
    except OSError as error:
        raise ModelError(
            f"The model {path} cannot be read ({error.strerror or error}); check the path, "
            "or make a model with `assayd train`."
        ) from error
    except (BadZipFile, zlib.error, EOFError, LookupError, ValueError, RuntimeError) as error:
        cause = str(error).strip('"').rstrip(".")
        raise ModelError(
            f"{path} is not a whole model file ({cause}); copy the .assay file that "
            "`assayd train` wrote again."
        ) from error


def _manifest(path: Path, archive: ZipFile) -> Manifest:
    _require_size(archive, [MANIFEST], MOST_MANIFEST_BYTES)
    text = _read(archive, MANIFEST)
    if (found := msgspec.json.decode(text, type=_Format).format) > FORMAT:
        raise ModelError(
            f"{path} comes from a newer assayd (format {found}, where this one reads up to "
            f"{FORMAT}); upgrade assayd on this machine."
        )
    return msgspec.json.decode(text, type=Manifest)


def _read(archive: ZipFile, name: str) -> bytes:
    # With a size given, no more is unpacked than the archive declared.
    with archive.open(name) as file:
        return file.read(archive.getinfo(name).file_size)


def _require_size(archive: ZipFile, names: list[str], most: int) -> None:
    if sum(archive.getinfo(name).file_size for name in names) > most:
        raise ValueError(f"it unpacks to more than the limit of {most // 2**20} MB")
