"""Identifies materials by their FT-NIR or LIBS spectra. `assayd.api` holds the names below."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "Answer",
    "FileRules",
    "Model",
    "RefusedError",
    "Result",
    "Spectrum",
    "classify_array",
    "classify_files",
    "classify_spectra",
    "load_model",
    "read_spectra",
]

if TYPE_CHECKING:
    from assayd.api import (
        classify_array,
        classify_files,
        classify_spectra,
        load_model,
        read_spectra,
    )
    from assayd.errors import RefusedError
    from assayd.models.model import Model
    from assayd.result import Answer, Result
    from assayd.rules import FileRules
    from assayd.spectrum import Spectrum
else:

    def __getattr__(name: str) -> object:
        # On first use, so that commands which need no NumPy do not wait for it.
        if name in __all__:
            return getattr(import_module("assayd.api"), name)
        raise AttributeError(f"module 'assayd' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
