"""One life of the edge node, from the connection that carries its will to its death."""

import time
from collections.abc import Sequence

from assayd import __version__
from assayd.config import Config
from assayd.outputs.broker import BrokerError, Connection, Message
from assayd.outputs.sparkplug.device import Device
from assayd.outputs.sparkplug.host import PrimaryHost
from assayd.outputs.sparkplug.payload import REBIRTH, Kind, Metric, asks_for_rebirth, encode
from assayd.outputs.vitals import Vitals

NAMESPACE = "spBv1.0"
WRAP = 256  # of both seq and bdSeq
GOODBYE_SECONDS = 1.0


class Session:
    def __init__(
        self, config: Config, bd_seq: int, devices: Sequence[Device], vitals: Vitals
    ) -> None:
        assert config.sparkplug
        self._group, self._node = config.sparkplug.group, config.station
        self._devices, self._vitals = devices, vitals
        self._bd_seq = Metric("bdSeq", Kind.INT64, bd_seq)
        self._seq = 0
        self._is_born = self.has_lost_host = False
        self._host = PrimaryHost() if config.sparkplug.primary_host else None
        self._topics = [self._topic("NCMD")]
        if self._host:
            self._topics.append(f"{NAMESPACE}/STATE/{config.sparkplug.primary_host}")
        client_id = f"sparkplug/{self._group}/{self._node}".replace("/", "-")
        self._connection = Connection(config.mqtt, client_id, self._death())
        self._birth_is_due = True
        self._subscribe(self._topics)

    @property
    def awaits_host(self) -> bool:
        return self._host is not None and not self._host.is_online

    def listen(self, seconds: float) -> None:
        connection = self._connection
        connection.wait(seconds)
        connection.exchange()
        connection.acknowledged.clear()
        while connection.received:
            message = connection.received.pop(0)
            if message.topic == self._topics[0]:
                self._birth_is_due |= not message.retain and asks_for_rebirth(message.payload)
            elif self._host:
                self._host.hear(message.payload)
                self.has_lost_host |= self._is_born and self.awaits_host
        if connection.subscribed:
            if any(code.is_failure for code in connection.subscribed.pop()):
                raise BrokerError(f"The broker denies {' or '.join(self._topics)}; allow it there.")
            self._awaits_broker = False

    def speak(self) -> bool:
        """Send what is due, unless the broker has yet to read the last. Say whether any was."""
        if self._awaits_broker or self.awaits_host or self.has_lost_host:
            return False
        if self._is_born:
            for device in self._devices:
                device.note_received()
        has_spoken = self._birth_is_due
        if self._birth_is_due:
            self._give_birth()
        for device in self._devices:
            health = self._vitals.health(device.name)
            for news in device.news(health, in_touch=self._vitals.is_in_touch(device.name)):
                payload = encode(news.metrics, self._seq, news.at, historical=news.historical)
                self._publish(f"{self._topic(news.verb)}/{device.name}", payload)
                has_spoken = True
        if has_spoken:
            # QoS 0 has no acknowledgement, but a broker reads in order: its answer to this shows
            # that all before it arrived. So what a dead link swallows is replayed.
            self._subscribe(self._topics[:1])
        return has_spoken

    def die(self) -> None:
        """Send what is left, and then the death."""
        deadline = time.monotonic() + GOODBYE_SECONDS
        while (self._awaits_broker or self.speak()) and time.monotonic() < deadline:
            self.listen(0.05)
        if self._is_born:
            self._connection.publish(self._death())
            deadline = time.monotonic() + GOODBYE_SECONDS
            while not self._connection.acknowledged and time.monotonic() < deadline:
                self._connection.wait(0.05)
                self._connection.exchange()

    def close(self) -> None:
        """With no DISCONNECT, which under MQTT 5 would cancel the will. Sparkplug forbids that."""
        self._connection.drop()

    def _give_birth(self) -> None:
        self._seq, self._is_born, self._birth_is_due = 0, True, False
        metrics = [
            self._bd_seq,
            Metric(REBIRTH, Kind.BOOLEAN, False),
            Metric("Properties/Version", Kind.STRING, __version__),
        ]
        self._publish(self._topic("NBIRTH"), encode(metrics, self._seq))
        for device in self._devices:
            device.forget_birth()

    def _death(self) -> Message:
        return Message(self._topic("NDEATH"), encode([self._bd_seq], seq=None))

    def _publish(self, topic: str, payload: bytes) -> None:
        self._connection.publish(Message(topic, payload, qos=0))
        self._seq = (self._seq + 1) % WRAP

    def _subscribe(self, topics: list[str]) -> None:
        self._connection.subscribe(*topics)
        self._awaits_broker = True

    def _topic(self, verb: str) -> str:
        return f"{NAMESPACE}/{self._group}/{verb}/{self._node}"
