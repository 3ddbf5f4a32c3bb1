"""Plain MQTT: each result at least once from the outbox, and the retained topics beside them."""

import sqlite3
import threading
import time
from collections import Counter
from contextlib import suppress

import msgspec
import structlog
from paho.mqtt.reasoncodes import ReasonCode

from assayd import __version__
from assayd.config import Config
from assayd.errors import RefusedError
from assayd.health import Health, Reason, State, Status
from assayd.outputs.broker import Connection, Message, read_password, tls_context
from assayd.outputs.output import Stored
from assayd.store import results as result_log
from assayd.store.database import Database
from assayd.store.outbox import Outbox, Unsent

TICK_SECONDS = 0.2  # acknowledgements are written, and `latest` is renewed, this often
RECONNECT_SECONDS = (0.2, 0.5, 1.0, 2.0, 5.0)
RETRY_DENIED_SECONDS = 10.0
GOODBYE_SECONDS = 3.0
# MQTT 3.1.1 cannot say that a message is too large: the broker just hangs up. So does paho when
# Mosquitto says it in an acknowledgement, where MQTT 5 has no such reason.
MOST_HANG_UPS = 3
PACKET_OVERHEAD = 16
NEVER_ACCEPTED = ("Payload format invalid", "Topic name invalid")

log = structlog.get_logger()


class MqttOutput:
    def __init__(self, config: Config, database: Database) -> None:
        read_password(config.mqtt)  # so that a wrong file is refused now, not at each attempt
        if config.mqtt.uses_tls:
            tls_context(config.mqtt)
        self._config, self._database, self._outbox = config, database, Outbox(database)
        self._root = f"{config.mqtt.topic_prefix}/{config.station}/"
        self._trouble: str | None = None
        self._closing = threading.Event()
        # One lock guards the connection and all below. Workers take it to send without a hand-over.
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._sent_up_to = 0
        self._in_flight: dict[int, Unsent | str] = {}  # by message id; a str is a retained topic
        self._delivered: list[tuple[int, int]] = []  # yet to be taken out of the outbox
        self._retained: dict[str, bytes] = {"status": self._status(online=True)}
        self._retained_due: set[str] = set()
        self._latest_due = set(config.instruments)
        self._denied: dict[str, tuple[str, float]] = {}  # by topic: why, and when to try again
        self._hang_ups: Counter[int] = Counter()
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        self._thread.start()

    def results_stored(self, stored: Stored) -> None:
        with self._lock:
            self._latest_due.add(stored.instrument)
            self._send()

    def health_changed(self, health: Health) -> None:
        with self._lock:
            self._retain(f"{health.instrument}/health", msgspec.json.encode(health))
            self._send()

    def reasons(self, instrument: str) -> list[Reason]:
        with self._lock:
            denied = [
                f"{self._root}{topic} ({why})"
                for topic, (why, _) in self._denied.items()
                if topic == "status" or topic.startswith(f"{instrument}/")
            ]
        reasons = []
        if trouble := self._trouble:
            reasons.append(Reason(State.FAILURE, "broker", f"{trouble} Results are kept."))
        if denied:
            text = f"The broker denies {', '.join(denied)}; allow it there. Results are kept."
            reasons.append(Reason(State.FAILURE, "denied", text))
        return reasons

    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(GOODBYE_SECONDS + 1)

    def _run(self) -> None:
        will = Message(self._root + "status", self._status(online=False, lost=True), retain=True)
        failures = 0
        while not self._closing.is_set():
            began, blamed = time.monotonic(), self._hang_ups.total()
            try:
                self._serve(Connection(self._config.mqtt, self._root.replace("/", "-")[:-1], will))
            except RefusedError as error:
                if str(error) != self._trouble:
                    log.warning("broker unavailable", reason=str(error))
                self._trouble = str(error)
                # A hang-up over one message is no outage, and all later ones wait behind it.
                if time.monotonic() - began > 10 or self._hang_ups.total() != blamed:
                    failures = 0
                self._closing.wait(RECONNECT_SECONDS[min(failures, len(RECONNECT_SECONDS) - 1)])
                failures += 1

    def _serve(self, connection: Connection) -> None:
        log.info("broker connected", host=self._config.mqtt.host)
        with self._lock:
            self._connection, self._trouble = connection, None
            self._denied.clear()
            self._retained_due = set(self._retained)  # a restarted broker may have lost them
        try:
            next_tick = 0.0
            while not self._closing.is_set():
                with self._lock:
                    self._exchange(connection)
                    if (now := time.monotonic()) >= next_tick:
                        next_tick = now + TICK_SECONDS
                        self._tick(now)
                    self._send()
                connection.wait(TICK_SECONDS)
            with self._lock:
                self._say_goodbye(connection)
        finally:
            with self._lock:
                connection.drop()
                self._connection = None
                self._blame_hang_up()
                self._in_flight.clear()
                self._tick(time.monotonic())

    def _say_goodbye(self, connection: Connection) -> None:
        def drain(deadline: float) -> None:
            self._send()
            while self._in_flight and time.monotonic() < deadline:
                connection.wait(0.05)
                self._exchange(connection)
                self._send()

        began = time.monotonic()
        drain(began + GOODBYE_SECONDS / 2)
        self._tick(began)
        # A clean disconnect sends no will.
        self._retain("status", self._status(online=False))
        drain(began + GOODBYE_SECONDS)
        if not self._in_flight:
            connection.close()
        self._in_flight.clear()

    def _exchange(self, connection: Connection) -> None:
        try:
            connection.exchange()
        finally:  # what was acknowledged before a loss still counts
            for message_id, code in connection.acknowledged:
                self._settle(self._in_flight.pop(message_id), code)
            connection.acknowledged.clear()

    def _settle(self, sent: Unsent | str, code: ReasonCode) -> None:
        topic = sent if isinstance(sent, str) else f"{sent.instrument}/{sent.topic}"
        if not code.is_failure:
            self._denied.pop(topic, None)
            if isinstance(sent, Unsent):
                self._delivered.append((sent.position, sent.request))
                self._hang_ups.pop(sent.position, None)
        elif isinstance(sent, Unsent) and str(code) in NEVER_ACCEPTED:
            self._set_aside(sent, str(code))
        else:
            self._denied[topic] = (str(code), time.monotonic() + RETRY_DENIED_SECONDS)
            if isinstance(sent, str):
                self._retained_due.add(topic)

    def _send(self) -> None:
        if not (connection := self._connection):
            return
        # After a hang-up messages go singly, which shows whether one of them is to blame.
        window = 1 if self._hang_ups else connection.window
        now = time.monotonic()
        barred = [topic for topic, (_, retry) in self._denied.items() if retry > now]
        for topic in sorted(self._retained_due.difference(barred)):
            if len(self._in_flight) < window:
                self._retained_due.remove(topic)
                message = Message(self._root + topic, self._retained[topic], retain=True)
                if _fits(message, connection):
                    self._in_flight[connection.publish(message)] = topic
        if (room := window - len(self._in_flight)) <= 0:
            return
        with suppress(sqlite3.Error):  # the workers report the store's trouble
            for unsent in self._outbox.after(self._sent_up_to, room, barred):
                self._sent_up_to = unsent.position
                message = Message(f"{self._root}{unsent.instrument}/{unsent.topic}", unsent.payload)
                if _fits(message, connection):
                    self._in_flight[connection.publish(message)] = unsent
                else:
                    self._set_aside(unsent, "larger than the broker accepts")

    def _tick(self, now: float) -> None:
        with suppress(sqlite3.Error):
            if self._delivered:
                self._outbox.remove(self._delivered)
                self._delivered.clear()
            if not self._in_flight:
                self._sent_up_to = 0  # finds what was denied, lost in flight or put back
            for instrument in list(self._latest_due):
                newest = result_log.latest(self._database, instrument)
                # A copy follows its result, so that it is known to be one the broker takes.
                if newest and self._outbox.holds(newest[0]):
                    continue
                self._latest_due.remove(instrument)
                if newest:
                    self._retain(f"{instrument}/latest", newest[1].encode())

    def _blame_hang_up(self) -> None:
        unsent = [each for each in self._in_flight.values() if isinstance(each, Unsent)]
        if unsent:
            self._hang_ups[unsent[0].position] += 1
            if self._hang_ups[unsent[0].position] > MOST_HANG_UPS:
                self._set_aside(unsent[0], "the broker hangs up each time that it is sent")

    def _set_aside(self, unsent: Unsent, why: str) -> None:
        log.error("result set aside", instrument=unsent.instrument, reason=why)
        self._hang_ups.pop(unsent.position, None)
        with suppress(sqlite3.Error):
            self._outbox.set_aside(unsent.position, why)

    def _retain(self, topic: str, payload: bytes) -> None:
        self._retained[topic] = payload
        self._retained_due.add(topic)

    def _status(self, *, online: bool, lost: bool = False) -> bytes:
        status = Status(
            online=online,
            station=self._config.station,
            version=__version__,
            instruments=tuple(self._config.instruments),
            reason=None if online else "connection lost" if lost else "stopped",
        )
        return msgspec.json.encode(status)


def _fits(message: Message, connection: Connection) -> bool:
    size = len(message.payload) + len(message.topic.encode()) + PACKET_OVERHEAD
    return size <= connection.largest_packet
