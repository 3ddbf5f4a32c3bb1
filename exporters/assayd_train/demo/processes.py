"""The real programs that the demo runs: a broker, `assayd train` and `assayd run`."""

import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iotcore import Broker

from assayd.errors import RefusedError

LOOPBACK = "127.0.0.1"
ASSAYD = (sys.executable, "-m", "assayd")
# Left to itself the broker listens on every address, speaks MQTT 3.1.1 and takes only 20 kB.
BROKER_CONFIG = """\
id = 0

[router]
max_connections = 100
max_outgoing_packet_count = 200
max_segment_size = 1048576
max_segment_count = 10

[v5.demo]
name = "demo"
listen = "{host}:{port}"
next_connection_delay_ms = 1

[v5.demo.connections]
connection_timeout_ms = 60000
max_payload_size = 1048576
max_inflight_count = 100
dynamic_filters = true
"""


def free_port(preferred: int = 0) -> int:
    try:
        probe = socket.create_server((LOOPBACK, preferred))
    except OSError:
        probe = socket.create_server((LOOPBACK, 0))
    with probe:
        return int(probe.getsockname()[1])


@contextmanager
def embedded_broker(folder: Path) -> Iterator[tuple[str, int]]:
    port, config = free_port(), folder / "broker.toml"
    config.write_text(BROKER_CONFIG.format(host=LOOPBACK, port=port), encoding="utf-8")
    broker = Broker(config_path=str(config))
    # Its process inherits this, and so outlasts a Ctrl-C until the daemon has said goodbye.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        broker.start()
    finally:
        signal.signal(signal.SIGINT, handler)
    try:
        yield LOOPBACK, port
    finally:
        broker.stop()


def run_assayd(folder: Path, *words: str) -> None:
    if subprocess.run([*ASSAYD, *words], cwd=folder, check=False).returncode:
        raise RefusedError(f"`assayd {words[0]}` failed, as it says above.")


@contextmanager
def running_daemon(config: Path) -> Iterator["subprocess.Popen[bytes]"]:
    with config.with_suffix(".log").open("wb") as log:
        daemon = subprocess.Popen([*ASSAYD, "run", "--config", config], stderr=log)
    try:
        yield daemon
    finally:
        daemon.terminate()
        daemon.wait()
