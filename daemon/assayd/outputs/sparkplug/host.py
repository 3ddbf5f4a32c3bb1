"""The primary host, as its STATE messages describe it."""

from contextlib import suppress

import msgspec


class _State(msgspec.Struct):
    online: bool
    timestamp: int


class PrimaryHost:
    def __init__(self) -> None:
        self.is_online = False
        self._timestamp = 0

    def hear(self, payload: bytes) -> None:
        with suppress(ValueError, RecursionError):
            state = msgspec.json.decode(payload, type=_State)
            # The will of its earlier connection may come late. That of the present one has the
            # timestamp of its birth, so an equal one counts.
            if state.timestamp >= self._timestamp:
                self.is_online, self._timestamp = state.online, state.timestamp
