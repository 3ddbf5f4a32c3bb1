"""A small read-only HTTP server, for the page and the metrics."""

import os
import socket
import sqlite3
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import parse_qsl, urlsplit

import msgspec
import structlog

from assayd.config import ListenerSettings
from assayd.errors import RefusedError

MOST_CONNECTIONS = 32
PATIENCE_SECONDS = 10.0
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

log = structlog.get_logger()


class Reply(NamedTuple):
    body: bytes
    content_type: str
    status: HTTPStatus = HTTPStatus.OK


Route: TypeAlias = Callable[[Mapping[str, str]], Reply]  # takes the query's parameters


def json_reply(value: object, status: HTTPStatus = HTTPStatus.OK) -> Reply:
    return Reply(msgspec.json.encode(value), "application/json", status)


def refusal(status: HTTPStatus, text: str) -> Reply:
    return Reply(text.encode(), "text/plain; charset=utf-8", status)


class Listener(ThreadingTCPServer):
    """One request to a connection, on a thread that shares nothing with those that make results."""

    allow_reuse_address = os.name == "posix"  # on Windows it would let two programs share a port
    daemon_threads, block_on_close = True, False
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, section: str, settings: ListenerSettings, routes: dict[str, Route]) -> None:
        self._section, self._routes = section, routes
        own = socket.gethostname()
        names = ("localhost", own, f"{own}.local", settings.host, *settings.host_names)
        self._names = {name.lower() for name in names}
        self._links: dict[socket.socket, None] = {}  # oldest first
        self.address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            super().__init__((settings.host, settings.port), _Request)
        except (OSError, TypeError, ValueError) as error:  # the last two for a garbled host
            raise RefusedError(
                f"[{section}] cannot listen on {settings.host}:{settings.port} ({error}); give it "
                "a free port, and as host an address of this machine."
            ) from None
        self.thread = threading.Thread(
            target=self.serve_forever, args=[0.25], name=section, daemon=True
        )
        self.thread.start()
        log.info("listening", output=section, host=settings.host, port=settings.port)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        _hang_up(list(self._links))

    def answer(self, host: str, target: str) -> Reply:
        try:
            name, parts = urlsplit(f"//{host}").hostname or "", urlsplit(target)
        except ValueError:
            return refusal(HTTPStatus.BAD_REQUEST, "That is no address.")
        if not self._is_own(name):
            text = f"Use the station's IP address, or add this name to {self._section}.host_names."
            return refusal(HTTPStatus.MISDIRECTED_REQUEST, text)
        if not (route := self._routes.get(parts.path)):
            return refusal(HTTPStatus.NOT_FOUND, f"Here is only: {' '.join(self._routes)}")
        try:
            return route(dict(parse_qsl(parts.query)))
        except sqlite3.Error as error:
            return refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"The store cannot be read ({error}).")

    def process_request(self, request: Any, client_address: Any) -> None:
        # The oldest goes, not the newest: stuck clients must not lock out those that work.
        self._links[request] = None
        _hang_up(list(self._links)[:-MOST_CONNECTIONS])
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._links.pop(request, None)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a client that left is no news
            log.exception("request failed", output=self._section)

    def _is_own(self, name: str) -> bool:
        """A web site can point a name of its own at this machine, and then read what it serves."""
        with suppress(ValueError):
            return bool(ip_address(name))
        return name.rstrip(".") in self._names


class _Request(BaseHTTPRequestHandler):
    """Every method but GET and HEAD is refused by the base class."""

    server: Listener
    timeout = PATIENCE_SECONDS
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        reply = self.server.answer(self.headers.get("Host", ""), self.path)
        self.send_response_only(reply.status)
        own = {"Content-Type": reply.content_type, "Content-Length": str(len(reply.body))}
        for name, value in (HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(reply.body)

    def do_HEAD(self) -> None:
        self.do_GET()

    def log_message(self, *_: Any) -> None:
        """An open page asks twice a second, which would drown the log."""


def _hang_up(links: list[socket.socket]) -> None:
    for link in links:
        with suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)
