"""The time and peak memory of every command and of the Python API, beside the nearest peer.

    make bench [ARGS="start classify train scale others api formats"]

All spectra are synthetic, but for the instrument files of `formats`. Times are of whole processes,
the least of a few runs, except under `api` and `formats`.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in the `assayd` program; the peers get every core

import subprocess
import sys
import time
import timeit
import zipfile
from collections import defaultdict
from contextlib import ExitStack, chdir, closing, suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import assayd
from assayd.formats import read_file
from benchmarks.synthetic import synthetic
from tests.materials import ASSAYD, two_columns
from tests.system.rig import MOSQUITTO, Broker, Station, wait_until

SHARED = Path(__file__).resolve().parents[2] / "shared"
SCRIPT = (sys.executable, Path(__file__).with_name("script.py"))
NIR, LIBS = 1557, 30267
USUAL = {NIR: 240, LIBS: 120}
# A child's peak memory starts at its parent's, so a small process stands between us and it.
MEASURE = (
    "import resource, subprocess, sys, time; began = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float = float("nan")


def run(*words, repeats=1):
    environment = {key: value for key, value in os.environ.items() if key != "OPENBLAS_NUM_THREADS"}
    costs = []
    for _ in range(repeats):
        command = [sys.executable, "-c", MEASURE, *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
        assert done.returncode == 0, done.stderr
        seconds, kilobytes = map(float, done.stdout.split())
        costs.append(Cost(seconds, kilobytes / 1000))
    return min(costs)


def call(job, repeats=5):
    return Cost(min(timeit.repeat(job, number=1, repeat=repeats)))


def show(what, ours, peer_name="", peer=None):
    line = f"{what:44}{ours.seconds:9.4f} s{ours.megabytes:7.0f} MB"
    if peer:
        line += f"   {peer_name:14}{peer.seconds:9.4f} s{peer.megabytes:7.0f} MB"
        line += f"   time {ours.seconds / peer.seconds:.2f} x"
    print(line.replace("nan MB", " " * 6), flush=True)


def axis(points):
    return np.linspace(4000, 10000, points)


def spectra_of(count, points):
    return synthetic(count, points, width=0.03 if points == NIR else 0.001)


@cache
def table(count, points, skipped=0, gain=1):
    spectra, classes = spectra_of(count + skipped, points)
    path, row = (
        Path(f"{count}x{points}+{skipped}x{gain}.csv"),
        "c%d,%d,%d" + ",%.6g" * points + "\n",
    )
    with path.open("w") as file:
        file.write("label,group,fold," + ",".join(f"{x:.4f}" for x in axis(points)) + "\n")
        for number in range(skipped, count + skipped):
            file.write(row % (classes[number], number, number // 5 % 5, *gain * spectra[number]))
    return path


@cache
def trained(count, points):
    model = Path(f"{count}x{points}.assay")
    return model, run(ASSAYD, "train", table(count, points), "--out", model)


@cache
def files(count, points):
    Path(folder := f"{count}x{points}").mkdir()
    texts = [two_columns(y, axis(points)) for y in spectra_of(min(count, 100), points)[0]]
    paths = [Path(folder, f"{number}.csv") for number in range(count)]
    for number, path in enumerate(paths):
        path.write_text(texts[number % len(texts)])
    return paths


def start():
    """The operator's commands, on a running station that has 10,000 results."""
    numpy = run(sys.executable, "-c", "import numpy", repeats=20)
    show("--help", run(ASSAYD, "--help", repeats=20), "import numpy", numpy)
    model = trained(USUAL[NIR], NIR)[0]
    with ExitStack() as stack:
        broker = Broker(MOSQUITTO, Path("broker").resolve())
        broker.start("max_queued_messages 0")
        stack.callback(broker.stop)
        station = stack.enter_context(closing(Station(Path("station").resolve(), model, broker)))
        station.start()
        for path in files(10_000, NIR):
            os.link(path, station.exports / path.name)
        wait_until(lambda: len(station.subscriber.messages) > 10_000)
        station.subscriber.client.unsubscribe("#")
        station.subscriber.messages.clear()
        time.sleep(2)
        config = ("--config", station.config)
        for words in (["status"], ["results"], ["results", "--csv"], ["check"], ["fleet"]):
            cost = run(ASSAYD, *words, *config, repeats=5)
            show(" ".join(words), cost, "import numpy", numpy)
        other = Path("other.assay")
        run(ASSAYD, "train", table(USUAL[NIR], NIR), "--out", other, "--seed", 1)
        show("deploy", run(ASSAYD, "deploy", other, "--yes", *config))
        show("rollback", run(ASSAYD, "rollback", *config))


def classify():
    for points, counts in ((NIR, (1, 1000, 10_000)), (LIBS, (1, 100, 1000))):
        model = trained(USUAL[points], points)[0]
        run(*SCRIPT, "train", table(USUAL[points], points), "script.pickle")
        for count in counts:
            paths, repeats = files(count, points), 5 if count == 1 else 2
            ours = run(ASSAYD, "classify", model, *paths, "--json", repeats=repeats)
            peer = run(*SCRIPT, "classify", "script.pickle", *paths, repeats=repeats)
            show(f"classify {count} files of {points}", ours, "script", peer)


def train():
    peers = SHARED / "bench/accuracy/peers.py"
    for points, count in USUAL.items():
        peer = run(sys.executable, "-B", peers, table(count, points)) if peers.exists() else None
        show(f"train {count} x {points}", trained(count, points)[1], "peers.py", peer)


def scale():
    sizes = [(count * times, points) for points, count in USUAL.items() for times in (1, 10)]
    for count, points in [*sizes, (5000, NIR), (20_000, NIR)]:
        path, cost = trained(count, points)
        show(f"train {count} x {points}", cost)
        model, y = assayd.load_model(path), spectra_of(1, points)[0]
        one = call(partial(assayd.classify_array, model, y), 200)
        arrays = sum(each.nbytes for each in model.arrays.values())
        with zipfile.ZipFile(path) as archive:
            serving = (arrays + archive.getinfo("model.onnx").file_size) / 1e6
        print(f"  serving part {serving:.1f} MB, {one.seconds * 1000:.2f} ms a spectrum")


def others():
    for points, usual in USUAL.items():
        for count in (usual, 10 * usual):
            model, size = trained(count, points)[0], f"{count} x {points}"
            new, pairs = table(10, points, count), table(15, points, count)
            show(f"inspect, a model of {size}", run(ASSAYD, "inspect", model, repeats=3))
            show(
                f"classify a table of {size}", run(ASSAYD, "classify", model, table(count, points))
            )
            show(f"update {size} by 10", run(ASSAYD, "update", model, new, "--out", "new.assay"))
            moving = (
                "--source",
                pairs,
                "--target",
                table(15, points, count, 1.05),
                "--out",
                "new.assay",
            )
            show(f"transfer {size}", run(ASSAYD, "transfer", model, *moving))
        data, size = table(usual, points), f"{usual} x {points}"
        show(f"evaluate {size}", run(ASSAYD, "evaluate", data))
        reporting = ("--out", "new.assay", "--report", "report.html")
        show(f"train --report {size}", run(ASSAYD, "train", data, *reporting))


def api():
    for points, usual in USUAL.items():
        path = trained(usual, points)[0]
        show(f"load_model, {points} points", call(partial(assayd.load_model, path)))
        model, paths = assayd.load_model(path), files(100, points)
        show("classify_files, 100", call(partial(assayd.classify_files, model, paths)))
        for count in (1, usual, 10 * usual):
            y = spectra_of(count, points)[0]
            show(f"classify_array, {count}", call(partial(assayd.classify_array, model, y)))


def formats():
    """For each format, the real file of middle size. benchmarks/formats.py has text's peers."""
    by_format = defaultdict(list)
    for path in sorted(SHARED.glob("formats/files/*/*"), key=lambda path: path.stat().st_size):
        with suppress(assayd.RefusedError):
            by_format[read_file(path).format].append(path)
    for name, paths in sorted(by_format.items()):
        path = paths[len(paths) // 2]
        what = f"{name}, {path.stat().st_size / 1000:.0f} kB"
        show(f"read_spectra {what}", call(partial(assayd.read_spectra, path), 20))
        show(f"inspect {what}", run(ASSAYD, "inspect", path, repeats=3))


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        for part in (start, classify, train, scale, others, api, formats):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
