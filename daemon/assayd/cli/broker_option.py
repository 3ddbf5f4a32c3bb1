"""Naming a broker on the command line."""

from urllib.parse import urlsplit


def broker_address(text: str) -> tuple[str, int]:
    parts = urlsplit(f"//{text}")
    if not parts.hostname or parts.path:
        raise ValueError("write it as HOST or HOST:PORT")
    return parts.hostname, parts.port or 1883
