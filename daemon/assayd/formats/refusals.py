"""How a reader says no, without having to know the file's name."""

from collections.abc import Iterator
from contextlib import contextmanager

from assayd.errors import FormatError


class UnreadableError(Exception):
    """The message continues a sentence that starts with the file's name."""


def damaged(detail: str) -> UnreadableError:
    return UnreadableError(f"is incomplete or damaged ({detail}). Export it again.")


def not_optical(kind: str) -> UnreadableError:
    return UnreadableError(
        f"holds {kind}, not an optical spectrum. "
        "Export a spectrum over wavenumber or wavelength instead."
    )


def quoted(text: str, length: int = 40) -> str:
    """Show a piece of a file in a message: short, and free of control characters."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text.strip()[:length])
    return f'"{shown}..."' if len(text.strip()) > length else f'"{shown}"'


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn a refusal, or a failure to open the file, into a FormatError that names it."""
    try:
        yield
    except UnreadableError as error:
        raise FormatError(f"{name} {error}") from error
    except OSError as error:
        raise FormatError(
            f"{error.filename or name} cannot be read: {error.strerror or error}. "
            "Check the path and its permissions."
        ) from error
