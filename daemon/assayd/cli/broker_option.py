"""Naming a broker on the command line."""

from contextlib import suppress
from urllib.parse import urlsplit


def broker_address(text: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{text}")
        if parts.hostname and not parts.path:
            return parts.hostname, parts.port or 1883
    raise ValueError("write it as HOST or HOST:PORT")
