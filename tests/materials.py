"""Synthetic spectra with known classes, and the `assayd` program to try them on."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

ASSAYD = str(Path(sys.executable).with_name("assayd"))
AXIS = np.linspace(4000, 9000, 251)
PEAKS = {"basalt": 5000, "granite": 6200, "shale": 7400}
LAMP = 4000 * np.exp(-(((AXIS - 6000) / 3000) ** 2))


def band(centre, x=AXIS, width=250):
    return np.exp(-(((x - centre) / width) ** 2))


def spectrum(label, rng, x=AXIS, spread=0.3):
    """Absorbance. The default spread gives a sample that any sound model identifies."""
    heights = 0.1 * rng.normal(1, 0.1 * spread, len(PEAKS))
    heights[list(PEAKS).index(label)] += 0.2
    bands = sum(
        height * band(centre, x) for height, centre in zip(heights, PEAKS.values(), strict=True)
    )
    clean = (0.3 + (x - 4000) / 25_000 + bands) * rng.normal(1, 0.05 * spread)
    return clean + rng.normal(0, 5e-4 * spread, len(x))


def stranger(rng):
    return spectrum("basalt", rng) + 0.15 * band(8300)


def two_columns(y, x=AXIS):
    return "".join(f"{a:.4f},{b:.8g}\n" for a, b in zip(x, y, strict=True))


def labelled(per_class=20, seed=0, labels=tuple(PEAKS), x=AXIS):
    rng = np.random.default_rng(seed)
    return [(label, spectrum(label, rng, x, 1)) for _ in range(per_class) for label in labels]


def write_table(path, rows, x=AXIS, columns=("label",)):
    """Each row is its text cells, then its spectrum."""
    lines = [[*columns, *(f"{a:.4f}" for a in x)]]
    lines += [[*cells, *(f"{b:.8g}" for b in y)] for *cells, y in rows]
    path.write_text("".join(",".join(line) + "\n" for line in lines), encoding="utf-8")
    return path


def run(*words, status=0, **options):
    done = subprocess.run(
        [ASSAYD, *map(str, words)], capture_output=True, encoding="utf-8", check=False, **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*words, **options):
    return [json.loads(line) for line in run(*words, "--json", **options).stdout.splitlines()]


def train(path, *options, x=AXIS, **data):
    table = write_table(path.with_suffix(".csv"), labelled(x=x, **data), x)
    run("train", table, "--out", path, "--x-unit", "cm-1", "--y-kind", "absorbance", *options)
    return path
