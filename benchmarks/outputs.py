"""What the page, Sparkplug and metrics add to the latency of plain MQTT.

Two stations take turns on the same synthetic spectra: one with plain MQTT alone, and one with every
output on, its page open in Chromium and its metrics scraped. The one that waits is frozen, with
its browser, so that it takes no processor time from the other.

    python -m benchmarks.outputs [--points 1557] [--pause 0.02] [--rounds 10]
"""

import argparse
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from tests import materials
from tests.system.chromium import chromium
from tests.system.rig import HOST, MOSQUITTO, Broker, Station, fetch, free_port

TARGET = 1.25
ROUND_SECONDS = 2.0
WARM_UP_FILES = 3  # after each thaw


class Contender:
    def __init__(self, station: Station, processes: list[psutil.Process]) -> None:
        self.station, self.processes = station, processes
        self.latencies: list[float] = []
        self._arrivals: SimpleQueue[float] = SimpleQueue()
        self._files = 0
        station.subscriber.client.message_callback_add(
            f"assayd/{station.folder.name}/nir1/result",
            lambda *_: self._arrivals.put(time.perf_counter()),
        )

    def play(self, texts: list[str], pause: float) -> None:
        for _ in range(WARM_UP_FILES):
            self._latency(texts, pause)
        end = time.monotonic() + ROUND_SECONDS
        while time.monotonic() < end:
            self.latencies.append(self._latency(texts, pause))

    def _latency(self, texts: list[str], pause: float) -> float:
        """From a whole file's arrival in the folder to its result's at a subscriber."""
        self._files += 1
        draft = self.station.folder / "draft"
        draft.write_text(texts[self._files % len(texts)])
        time.sleep(pause * self.station.rng.uniform(0.5, 1.5))  # out of step with any timer
        began = time.perf_counter()
        draft.rename(self.station.exports / f"{self._files}.csv")
        return self._arrivals.get(timeout=30) - began


@contextmanager
def frozen(processes: list[psutil.Process]) -> Iterator[None]:
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def start(stack: ExitStack, folder: Path, model: Path, broker: Broker, more: str) -> Station:
    station = stack.enter_context(closing(Station(folder, model, broker)))
    station.configure(name=folder.name, more=more)
    return station.start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=1557)
    parser.add_argument("--pause", type=float, default=0.02, help="seconds between files")
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    x, rng = np.linspace(4000, 9000, options.points), np.random.default_rng(0)
    texts = [materials.two_columns(materials.spectrum(n, rng, x), x) for n in materials.PEAKS]
    page_port, metrics_port = free_port(), free_port()
    sections = (
        f'[sparkplug]\ngroup = "plant"\n[page]\nport = {page_port}\n'
        f"[metrics]\nport = {metrics_port}"
    )
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        model = materials.train(folder / "rocks.assay", x=x)
        broker = Broker(MOSQUITTO, folder / "broker")
        broker.start("set_tcp_nodelay true")
        stack.callback(broker.stop)
        stations = {
            name: start(stack, folder / name, model, broker, more)
            for name, more in (("plain", ""), ("all", sections))
        }
        for name, station in stations.items():
            # Or this process would be slower to see a result of the station that says more.
            station.subscriber.client.unsubscribe("#")
            station.subscriber.client.subscribe(f"assayd/{name}/nir1/result", 1)
        before = set(psutil.Process().children(recursive=True))
        page = stack.enter_context(chromium()).new_page()
        page.goto(f"http://{HOST}:{page_port}/")
        browser = set(psutil.Process().children(recursive=True)) - before
        plain = Contender(stations["plain"], [psutil.Process(stations["plain"].process.pid)])
        full = Contender(stations["all"], [psutil.Process(stations["all"].process.pid), *browser])
        for _ in range(options.rounds):
            with frozen(full.processes):
                plain.play(texts, options.pause)
            with frozen(plain.processes):
                scrape = threading.Timer(ROUND_SECONDS / 2, fetch, (metrics_port, "/metrics"))
                scrape.start()
                full.play(texts, options.pause)
                scrape.join()
        assert page.locator("h1").inner_text() in materials.PEAKS, "the page was not live"
        sys.exit(0 if report(plain, full) <= TARGET else 1)


def report(plain: Contender, full: Contender) -> float:
    figures = []
    print(f"{'':12}{'files':>7}{'p50 ms':>9}{'p90 ms':>9}{'p99 ms':>9}{'RSS MB':>9}")
    for name, each in (("plain MQTT", plain), ("all outputs", full)):
        percentiles = np.percentile(each.latencies, [50, 90, 99]) * 1000
        figures.append(np.append(percentiles, each.processes[0].memory_info().rss / 1e6))
        print(f"{name:12}{len(each.latencies):7}", *(f"{n:8.2f}" for n in figures[-1]))
    ratios = figures[1] / figures[0]
    print(f"{'ratio':19}", *(f"{n:8.2f}" for n in ratios))
    print(f"Median latency is {ratios[0]:.2f} times that of plain MQTT; the target is {TARGET}.")
    return float(ratios[0])


if __name__ == "__main__":
    main()
