"""Error and strangers on the real sets, with each training part cut to about 50 spectra.

    python -m benchmarks.small_sets [error] [strangers]

It runs the checks in ../shared/bench/accuracy, and their peers, on the same cut parts.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from tests.materials import ASSAYD

CHECKS = Path(__file__).resolve().parents[2] / "shared/bench/accuracy"
sys.path.insert(0, str(CHECKS))
sys.dont_write_bytecode = True

import peers  # noqa: E402
import score  # noqa: E402
import strangers  # noqa: E402
import tables  # noqa: E402

SPECTRA = 50
LEAST_GROUPS = 3  # of each class, or the peers could not validate


def cut(table, train, seed):
    """Whole groups, drawn at random, with each class keeping its share."""
    rng, kept = np.random.default_rng(seed), np.zeros_like(train)
    for label in np.unique(table.labels[train]):
        own = train & (table.labels == label)
        for count, group in enumerate(rng.permutation(np.unique(table.groups[own]))):
            if count < LEAST_GROUPS or (kept & own).sum() < SPECTRA * own.sum() / train.sum():
                kept |= own & (table.groups == group)
    return kept


def wrong_answers(table, train, test):
    codes, views = (
        np.unique(table.labels, return_inverse=True)[1],
        peers.preprocessings(table.spectra),
    )
    known, unseen = ([view[rows] for view in views] for rows in (train, test))
    tuned = {
        method.__name__: peers.tuned(method, known, codes[train], table.groups[train], unseen)
        for method in (peers.pls_da, peers.svm, peers.pca_lda)
    }
    tuned["best_by_cv"] = min(tuned.values(), key=lambda pick: pick[0])
    guesses = {name: guess for name, (_, guess) in tuned.items()}
    forest = peers.RandomForestClassifier(300, random_state=0).fit(known[2], codes[train])
    guesses["random_forest"] = forest.predict(unseen[2])
    ours = score.train_and_classify(ASSAYD, "auto", table, train, test)[0]
    wrong = pd.DataFrame({name: guess != codes[test] for name, guess in guesses.items()})
    wrong["assayd"] = ours["best_match"] != ours["truth"]
    wrong["identified_wrong"] = wrong["assayd"] & (ours["verdict"] == "identified")
    return wrong


def error():
    rows = {}
    for name in pd.read_csv(CHECKS / "baselines.csv")["set"]:
        table = tables.load(tables.DATA / f"{name}.csv")
        rows[name] = (
            100
            * pd.concat(
                wrong_answers(table, cut(table, train, fold), test)
                for fold, (train, test) in enumerate(table.splits())
            ).mean()
        )
    mean = printed(rows)
    print(f"Mean error over the best peer's: {mean['assayd'] / mean[score.PEERS].min():.2f}")


def unseen_classes():
    rows = {}
    for table in map(tables.load, sorted(tables.DATA.glob("*.csv"))):
        if trials := [
            strangers.score(ASSAYD, table, cut(table, train, trial), test)
            for trial, (train, test) in enumerate(strangers.trials(table))
        ]:
            rows[table.name] = pd.DataFrame(trials).mean()
    printed(rows)


def printed(rows):
    frame = pd.DataFrame(rows).T
    frame.loc["mean"] = frame.mean()
    print(frame.round(2).to_string())
    return frame.loc["mean"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' worst settings do not converge
    for word, part in (("error", error), ("strangers", unseen_classes)):
        if word in sys.argv[1:] or not sys.argv[1:]:
            part()
