"""The daemon with a full folder, and over a long run. Spectra are synthetic.

python -m benchmarks.endurance [crowded] [soak]
"""

import json
import shutil
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from tests import materials
from tests.system.rig import MOSQUITTO, Broker, Station, wait_until

CROWD, SOAK, ROUND = 100_000, 200_000, 10_000
IDLE_SECONDS = 60
BROKER = ("max_queued_messages 0", "set_tcp_nodelay true")


class Driver:
    """Feeds one station, and keeps only the names and times of its results."""

    def __init__(self, station):
        self.station, self.written, self.answered = station, 0, set()
        self._arrivals = SimpleQueue()
        spectra = (materials.spectrum(label, station.rng) for label in materials.PEAKS)
        self._texts = list(map(materials.two_columns, spectra))
        topic = f"assayd/{station.folder.name}/nir1/result"
        station.subscriber.client.message_callback_add(topic, self._on_result)
        station.subscriber.client.unsubscribe("#")
        station.subscriber.client.subscribe(f"assayd/{station.folder.name}/#", 1)
        station.configure(name=station.folder.name)

    def _on_result(self, _client, _data, message):
        self._arrivals.put(time.perf_counter())
        self.answered.add(json.loads(message.payload)["file"])

    def write(self, count):
        for _ in range(count):
            self.written += 1
            (self.station.exports / f"{self.written}.csv").write_text(self._texts[self.written % 3])

    def settle(self):
        wait_until(lambda: len(self.answered) == self.written, "a result per file", 300)
        self._arrivals = SimpleQueue()

    def latency(self):
        time.sleep(0.01)
        draft, self.written = self.station.folder / "draft", self.written + 1
        draft.write_text(self._texts[0])
        began = time.perf_counter()
        draft.rename(self.station.exports / f"{self.written}.csv")
        return self._arrivals.get(timeout=30) - began

    def restart_seconds(self):
        self.station.stop()
        began = time.perf_counter()
        self.station.start()
        return time.perf_counter() - began

    @property
    def process(self):
        return psutil.Process(self.station.process.pid)


def crowded(driver_for):
    drivers = {"empty": driver_for("empty"), "crowded": driver_for("crowded")}
    for _ in range(CROWD // ROUND):
        drivers["crowded"].write(ROUND)
        drivers["crowded"].settle()
    starts = {name: min(each.restart_seconds() for _ in range(3)) for name, each in drivers.items()}
    time.sleep(5)
    before = {name: sum(each.process.cpu_times()[:2]) for name, each in drivers.items()}
    time.sleep(IDLE_SECONDS)
    used = {
        name: sum(each.process.cpu_times()[:2]) - before[name] for name, each in drivers.items()
    }
    latencies = np.median(
        [[each.latency() for each in drivers.values()] for _ in range(500)], axis=0
    )
    for name, latency in zip(drivers, latencies, strict=True):
        print(
            f"{name}: online in {starts[name]:.2f} s, idle at {used[name] / IDLE_SECONDS:.2%} of a "
            f"core, median latency {latency * 1000:.2f} ms"
        )


def soak(driver_for):
    """In each round the model is swapped and the broker restarted while files arrive."""
    driver = driver_for("soak")
    station = driver.station
    models = [materials.train(station.folder / f"{seed}.assay", seed=seed) for seed in (1, 2)]
    for turn in range(SOAK // ROUND):
        driver.write(ROUND // 2)
        shutil.copyfile(models[turn % 2], station.model)
        station.broker.restart(*BROKER)
        driver.write(ROUND // 2)
        driver.settle()
        for path in station.exports.iterdir():
            path.unlink()
        time.sleep(2)
        process = driver.process
        print(
            f"{driver.written} files: {process.memory_info().rss / 1e6:.1f} MB, "
            f"{process.num_threads()} threads, {process.num_fds()} open files",
            flush=True,
        )


def main(part):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        model = materials.train(folder / "rocks.assay")
        broker = Broker(MOSQUITTO, folder / "broker")
        broker.start(*BROKER)
        stack.callback(broker.stop)

        def driver_for(name):
            driver = Driver(stack.enter_context(closing(Station(folder / name, model, broker))))
            driver.station.start()
            return driver

        part(driver_for)


if __name__ == "__main__":
    for part in (crowded, soak):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            main(part)
