"""What models trained on four folds of each real set say about the fifth, sound and spoiled.

python -m benchmarks.held_out [SET.csv...]

Prints the % of held-out spectra that are `bad_measurement` when sound and when spoiled in each way,
and the accuracy that `train` prints beside that on the held-out fold.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from assayd.analysis.analyse import analyse
from assayd.analysis.measurement import Measurement
from assayd.rules import FileRules
from assayd.spectrum import Spectrum
from assayd_train.dataset.dataset import read_dataset
from assayd_train.training import Settings, train_model

DATA = Path(__file__).resolve().parents[2] / "shared/data"


def spoiled(x, y, rng):
    """Each kind of fault, at a size that an operator would see in a plot."""
    span, points = np.ptp(y), len(y)
    place = np.arange(points) == rng.integers(5, points - 5)
    noise = max(10 * np.median(np.abs(np.diff(y, 2))), 0.02 * span)
    lag = rng.choice([-1, 1]) * max(3, points // 200)
    return {
        "sound": (x, y),
        "range": (x[: points * 9 // 10], y[: points * 9 // 10]),
        "resolution": (np.r_[x[:-1:6], x[-1]], np.r_[y[:-1:6], y[-1]]),
        "missing": (x, np.where(place, np.nan, y)),
        "saturation": (x, np.minimum(y, np.quantile(y, 0.9))),
        "signal": (x, y / 50),
        "noise": (x, y + rng.normal(0, noise, points)),
        "spike": (x, y + 0.5 * span * place),
        "shift": (x, np.interp(np.arange(points) + lag, np.arange(points), y)),
    }


def trained_on(frame):
    with TemporaryDirectory() as folder:
        frame.to_csv(table := Path(folder, "known.csv"), index=False)
        return train_model(read_dataset(table, FileRules()), Settings()).model


def one_set(path):
    frame = pd.read_csv(path, dtype={"label": str, "group": str})
    rng, rows = np.random.default_rng(0), []
    for fold, test in frame.groupby("fold"):
        model = trained_on(frame[frame["fold"] != fold])
        counts = np.sum([(c.right, c.spectra) for c in model.manifest.training.accuracy], axis=0)
        for label, y in zip(test["label"], test.iloc[:, 3:].to_numpy(float), strict=True):
            cases = spoiled(model.axis.x, y, rng)
            answers = analyse(model, [Measurement(Spectrum(*case)) for case in cases.values()])
            row = {
                kind: a.verdict == "bad_measurement" for kind, a in zip(cases, answers, strict=True)
            }
            row["shift unlabelled"] = answers[-1].label is None
            row["unknown"] = answers[0].verdict == "unknown"
            row["identified"] = answers[0].verdict == "identified"
            row["printed"], row["held out"] = counts[0] / counts[1], answers[0].best_match == label
            rows.append(row)
    return 100 * pd.DataFrame(rows).mean()


if __name__ == "__main__":
    # The further instruments of the transfer sets repeat the same samples.
    usual = [p for p in sorted(DATA.glob("*.csv")) if not p.stem.endswith(("mp5", "mp6", "inst2"))]
    table = pd.DataFrame({path.stem: one_set(path) for path in map(Path, sys.argv[1:] or usual)}).T
    table["gap"] = (table["printed"] - table["held out"]).abs()
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())
