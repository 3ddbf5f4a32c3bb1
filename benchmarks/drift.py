"""Does health warn of drift before the answers go wrong, and stay quiet without it?

    python -m benchmarks.drift

Each fold of the tablets is measured over and over in a new order. In a drifting stream the spectra
pass in a straight line from the first instrument's to the second's.
"""

import numpy as np
import pandas as pd
from msgspec.structs import asdict

import assayd
from assayd.station.drift import NoveltyDrift
from benchmarks.held_out import DATA, trained_on

SAMPLES, STEADY_SAMPLES, SEEDS = 600, 5000, 5
MOVES = np.linspace(0, 1, 21)


def first_warning(model, spectra):
    """The place in the stream at which health turns, if it does."""
    drift = NoveltyDrift()
    for place, answer in enumerate(assayd.classify_array(model, spectra)):
        named = dict.fromkeys(
            ("id", "file", "sample_id", "measured_at", "classified_at"), str(place)
        )
        unnamed = dict.fromkeys(("station", "instrument", "file_hash"))
        result = assayd.Result(**asdict(answer), **named, **unnamed, index=0, model=model.identity)
        drift.add([result], model)
        if drift.reasons(model):
            return place
    return None


def error(model, spectra, labels):
    return np.mean([a.best_match for a in assayd.classify_array(model, spectra)] != labels)


def main():
    first, second = (pd.read_csv(DATA / f"transfer_tablets_inst{n}.csv") for n in (1, 2))
    errors, warnings, false_warnings = [], [], 0
    for fold, test in first.groupby("fold"):
        model, labels = trained_on(first[first["fold"] != fold]), test["label"].to_numpy()
        before, after = (each.iloc[test.index, 3:].to_numpy(float) for each in (first, second))
        errors.append([error(model, before + move * (after - before), labels) for move in MOVES])
        for rng in map(np.random.default_rng, range(SEEDS)):
            rows = np.concatenate(
                [rng.permutation(len(test)) for _ in range(STEADY_SAMPLES // 100)]
            )
            false_warnings += first_warning(model, before[rows[:STEADY_SAMPLES]]) is not None
            rows, moves = rows[:SAMPLES], np.linspace(0, 1, SAMPLES)[:, None]
            place = first_warning(model, before[rows] + moves * (after - before)[rows])
            warnings.append(np.inf if place is None else place / SAMPLES)
    errors = np.mean(errors, axis=0)
    print(
        "Error by move:", ", ".join(f"{m:.0%} {e:.1%}" for m, e in zip(MOVES, errors, strict=True))
    )
    print(
        f"It has doubled at {min(MOVES[errors >= 2 * errors[0]], default=np.inf):.0%} of the move."
    )
    print(f"Health turns at {np.median(warnings):.0%}, and at {max(warnings):.0%} at the latest.")
    print(f"It turns in {false_warnings} of {len(warnings)} steady streams of {STEADY_SAMPLES}.")


if __name__ == "__main__":
    main()
