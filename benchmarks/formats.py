"""Time the text readers beside NumPy and, if it is installed, pandas.

python benchmarks/formats.py [--large]
"""

import io
import sys
import timeit
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from assayd.formats import read_bytes

RNG = np.random.default_rng(0)


def omnic_csv(points: int) -> bytes:
    pairs = zip(np.linspace(4000, 10000, points), RNG.random(points), strict=True)
    text = "".join(f"{x:.6e},{y:.6e}\r\n" for x, y in pairs)
    return text.replace("e+", "e+0").replace("e-", "e-0").encode()


def wide_table(rows: int, points: int) -> bytes:
    header = "label," + ",".join(f"{x:.4f}" for x in np.linspace(200, 980, points)) + "\n"
    lines = ["coal," + ",".join(f"{y:.6g}" for y in RNG.random(points)) + "\n" for _ in range(12)]
    return header.encode() + "".join(lines).encode() * (rows // 12)


def milliseconds(read: Callable[[], object], size: int) -> float:
    repeat = min(200, max(1, 30_000_000 // size))
    return 1000 * min(timeit.repeat(read, number=1, repeat=repeat))


def report(title: str, data: bytes, *, is_wide: bool) -> None:
    readers: dict[str, Callable[[], object]] = {"assayd": lambda: read_bytes(data, title)}
    if not is_wide:
        readers["numpy"] = lambda: np.loadtxt(io.BytesIO(data), delimiter=",")
    with suppress(ImportError):
        import pandas

        read_csv = partial(pandas.read_csv, header=0 if is_wide else None)
        readers["pandas"] = lambda: read_csv(io.BytesIO(data))
    times = [f"{name} {milliseconds(read, len(data)):.2f} ms" for name, read in readers.items()]
    tracemalloc.start()
    values = sum(spectrum.y.nbytes for spectrum in read_bytes(data, title).spectra)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{title}: {', '.join(times)}; peak {peak / 1e6:.1f} MB for {values / 1e6:.1f} MB of y")


if __name__ == "__main__":
    for points in (1557, 30267):
        report(f"two columns, {points} rows", omnic_csv(points), is_wide=False)
    shapes = [(240, 1557), (2400, 1557), (120, 30267)] + [(1200, 30267)] * ("--large" in sys.argv)
    for rows, points in shapes:
        report(f"wide table, {rows} x {points}", wide_table(rows, points), is_wide=True)
