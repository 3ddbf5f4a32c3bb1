"""The daemon's log, on standard error: JSON lines, or plain ones on a terminal."""

import sys
import threading
from contextlib import suppress
from typing import Any

import msgspec
import structlog


class _Stderr:
    def msg(self, line: str) -> None:
        with suppress(OSError, ValueError):  # a full disk or a closed pipe must not stop the work
            sys.stderr.write(line + "\n")

    info = warning = error = exception = msg


def _json(_logger: Any, _level: str, event: Any) -> str:
    # structlog's own renderer writes bare NaN.
    return msgspec.json.encode(event, enc_hook=str).decode()


def configure_logs() -> None:
    plain = structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"])
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            # As text: the structured traceback holds local variables, and so passwords.
            structlog.processors.format_exc_info,
            plain if sys.stderr.isatty() else _json,
        ],
        wrapper_class=structlog.make_filtering_bound_logger("info"),
        logger_factory=lambda *_: _Stderr(),
        cache_logger_on_first_use=True,
    )
    threading.excepthook = lambda failure: structlog.get_logger().error(
        "thread failed", exc_info=failure.exc_value
    )
