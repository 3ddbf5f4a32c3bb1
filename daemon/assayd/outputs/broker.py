"""One connection to the MQTT broker, from its start to its loss.

paho is driven from outside, with no thread of its own, and a client is never reconnected. So it
queues and resends nothing behind our back, and a publish goes to the socket at once.
"""

import os
import select
import socket
import ssl
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from assayd.config import MqttSettings
from assayd.errors import ConfigurationError, RefusedError

KEEPALIVE_SECONDS = 30
CONNECT_SECONDS = 5.0
MOST_IN_FLIGHT = 64
PROTOCOLS = {"5": MQTTProtocolVersion.MQTTv5, "3.1.1": MQTTProtocolVersion.MQTTv311}


class BrokerError(RefusedError):
    """The broker cannot be reached, or will not have us."""


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool = False
    qos: int = 1


class Connection:
    """Not safe for threads: all but `wait` must be called by one at a time."""

    def __init__(
        self, settings: MqttSettings, client_id: str = "", will: Message | None = None
    ) -> None:
        self.window = MOST_IN_FLIGHT  # of messages that may await their acknowledgement
        self.largest_packet = 2**28
        # Callbacks only append to these, since an exception in one would leave paho half done.
        self.acknowledged: list[tuple[int, ReasonCode]] = []
        self.received: list[Message] = []
        self.subscribed: list[list[ReasonCode]] = []  # the answer to each `subscribe`
        self._where = "{}:{}".format(*settings.address)
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            protocol=PROTOCOLS[settings.version],
            reconnect_on_failure=False,
        )
        client.max_inflight_messages = 0
        client.connect_timeout = CONNECT_SECONDS
        client.on_publish = lambda _c, _u, mid, code, _p: self.acknowledged.append((mid, code))
        client.on_subscribe = lambda _c, _u, _mid, codes, _p: self.subscribed.append(codes)
        client.on_message = self._on_message
        client.on_socket_open = _send_without_delay
        if will:
            client.will_set(will.topic, will.payload, will.qos, will.retain)
        if settings.username:
            client.username_pw_set(settings.username, read_password(settings))
        if settings.uses_tls:
            client.tls_set_context(tls_context(settings))
        try:
            self._connect(settings)
        except BaseException:
            self.drop()
            raise

    def publish(self, message: Message) -> int:
        return self._client.publish(message.topic, message.payload, message.qos, message.retain).mid

    def subscribe(self, *topics: str, qos: int = 1) -> None:
        self._client.subscribe([(topic, qos) for topic in topics])

    def wait(self, seconds: float) -> None:
        """Until there is something for `exchange` to do."""
        link: Any = self._client.socket()
        if link is None or (isinstance(link, ssl.SSLSocket) and link.pending()):
            return
        with suppress(OSError, ValueError):  # closed meanwhile, which `exchange` will report
            select.select([link], [link] if self._client.want_write() else [], [], seconds)

    def exchange(self) -> None:
        """Read what has come, write what is due, and keep the connection alive."""
        self._client.loop_read()
        self._client.loop_write()
        self._client.loop_misc()
        if self._client.socket() is None:
            raise BrokerError(
                f"The broker at {self._where} closed the connection; check that it runs, that "
                "[mqtt] has the right port, version and certificates, and that no other station "
                "has this name."
            )

    def close(self) -> None:
        """Leave cleanly, so that the broker sends no will."""
        self._client.disconnect()
        self.drop()

    def drop(self) -> None:
        if link := self._client.socket():
            link.close()

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        self.received.append(Message(message.topic, bytes(message.payload), message.retain))

    def _connect(self, settings: MqttSettings) -> None:
        answers: list[tuple[ReasonCode, Any]] = []
        self._client.on_connect = lambda _c, _u, _f, code, offered: answers.append((code, offered))
        try:
            self._client.connect(*settings.address, KEEPALIVE_SECONDS)
            deadline = time.monotonic() + CONNECT_SECONDS
            while not answers:
                if time.monotonic() > deadline:
                    raise TimeoutError("it does not answer")
                self.wait(0.1)
                self.exchange()
        except ssl.SSLError as error:
            raise BrokerError(
                f"TLS to the broker at {self._where} failed ({error}); check ca_file, and that "
                "host is a name in the broker's certificate."
            ) from error
        except (OSError, UnicodeError) as error:
            raise BrokerError(
                f"The broker at {self._where} cannot be reached ({error}); check that it runs, "
                "and the host and port in [mqtt]."
            ) from error
        except BrokerError:
            if not answers:
                raise
        code, offered = answers[0]
        if code.is_failure:
            raise BrokerError(
                f"The broker at {self._where} refused the connection ({code}); check username, "
                "password_file and version in [mqtt]."
            )
        self.window = min(self.window, getattr(offered, "ReceiveMaximum", self.window))
        self.largest_packet = getattr(offered, "MaximumPacketSize", self.largest_packet)


def read_password(settings: MqttSettings) -> str | None:
    """From `password_file`, or else from the systemd credential `mqtt-password`."""
    credential = Path(os.environ.get("CREDENTIALS_DIRECTORY", os.devnull), "mqtt-password")
    path = settings.password_file or (credential if credential.is_file() else None)
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\r\n") if path else None
    except (OSError, UnicodeDecodeError) as error:
        # The decoder's own message would quote a byte of the password.
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise ConfigurationError(
            f"The password file {path} cannot be read ({cause}); correct it or password_file."
        ) from None


def tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            # With no password given, OpenSSL would wait at the terminal for one.
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise ConfigurationError(
            f"The certificates cannot be loaded ({error}); ca_file, cert_file and key_file must "
            "name readable PEM files, and the key must have no password."
        ) from None
    return context


def _send_without_delay(_client: Client, _data: object, link: Any) -> None:
    # Otherwise the second of two messages waits 40 ms for the first one's TCP acknowledgement.
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
