"""Small synthetic training sets, and `assayd` called within this process."""

import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, StringIO, TextIOWrapper
from unittest.mock import patch

import numpy as np

from assayd.cli.main import main
from assayd_train.validation import Partition
from tests import materials

SMALL_SWARM = ("--particles", 3, "--generations", 2, "--draws", 1)


def rocks(per_class=12, seed=0, noise=0.0):
    """Spectra, and a partition into groups of one to three spectra of a class."""
    rows = materials.labelled(per_class, seed)
    classes = np.array([list(materials.PEAKS).index(label) for label, _ in rows])
    spectra = np.array([y for _, y in rows])
    spectra += np.random.default_rng(seed).normal(0, noise, spectra.shape)
    turns = np.arange(len(rows)) // 3
    groups = 3 * (turns // 6 * 3 + np.array([0, 1, 1, 2, 2, 2])[turns % 6]) + classes
    return spectra, Partition(classes, groups, 3)


def call(*words, status=0):
    """Standard output and standard error, without the cost of a new process."""
    out, err, code = TextIOWrapper(BytesIO(), "utf-8"), StringIO(), None
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        patch.object(sys, "argv", ["assayd", *map(str, words)]),
    ):
        try:
            main()
        except SystemExit as end:
            code = end.code
    assert code == status, err.getvalue()
    out.seek(0)
    return out.read(), err.getvalue()


def call_json(*words):
    return [json.loads(line) for line in call(*words, "--json")[0].splitlines()]


def refusal(*words, status=1):
    """The one sentence, with a cause and a way out, with which the call fails."""
    out, err = call(*words, status=status)
    *_, sentence = err.splitlines()
    assert not out
    assert sentence.startswith("Error: ")
    assert sentence.endswith(".")
    assert "; " in sentence
    assert ". " not in sentence
    return sentence
