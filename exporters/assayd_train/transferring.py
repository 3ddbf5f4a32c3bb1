"""Moving a model to another instrument, from a few samples that were measured on both.

The stored training spectra are dealt into as many groups as there are pairs, and each group is
moved by one pair's difference. Training on those teaches the model what varies between the
instruments. Leaving them out group by group sets its limits for the new one.
"""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from assayd.analysis.measurement import Prepared, Target
from assayd.analysis.quality import QUALITY_CHECKS
from assayd.errors import RefusedError
from assayd.preprocessing.resampling import Axis
from assayd.rules import FileRules
from assayd_train.dataset.dataset import Dataset, measured
from assayd_train.dataset.form import instrument_of, prepared_for
from assayd_train.dataset.listing import Example
from assayd_train.export.training_part import Stored
from assayd_train.methods.fit import Options
from assayd_train.progress import Progress, silent
from assayd_train.strangers import with_stranger_trials
from assayd_train.training import Settings, Trained, train_model
from assayd_train.validation import Partition

LEAST_PAIRS = 5
SATURATION = [check.name for check in QUALITY_CHECKS].index("saturation")


def transfer_model(
    stored: Stored,
    pairs: tuple[Sequence[Example], Sequence[Example]],
    rules: FileRules,
    name: str,
    progress: Progress = silent,
) -> Trained:
    _require_pairs(*pairs)
    manifest = stored.manifest
    settings = Settings.of(manifest, name)
    if "N1" in (chosen := manifest.parameters):  # the size stands; a swarm need not fly again
        n1, n2, n3 = (int(chosen[key]) for key in ("N1", "N2", "N3"))
        options = Options(windows=n1, window_nodes=n2, enhancement_nodes=n3)
        settings = replace(settings, method="bl", options=options)
    moved = _moved(stored, *pairs, rules)
    trained = train_model(moved, replace(settings, screening="none"), progress)
    trained = with_stranger_trials(trained, settings, progress)
    return trained.with_record(
        screening=manifest.training.screening,
        transferred_from=manifest.training.transferred_from or stored.sha256,
        notes=(
            *trained.model.manifest.training.notes,
            f"These figures are for the training spectra as moved by {len(pairs[0])} pairs. "
            "Confirm them with known samples on the new instrument.",
        ),
    )


def _require_pairs(source: Sequence[Example], target: Sequence[Example]) -> None:
    if len(source) != len(target) or len(source) < LEAST_PAIRS:
        raise RefusedError(
            f"--source holds {len(source)} spectra and --target {len(target)}; give the same "
            f"samples in the same order, at least {LEAST_PAIRS} and better 15."
        )
    for before, after in zip(source, target, strict=True):
        if before.label and after.label and before.label != after.label:
            raise RefusedError(
                f"{before.source} is {before.label}, but its partner {after.source} is "
                f"{after.label}; give the same samples in the same order."
            )


def _moved(
    stored: Stored, source: Sequence[Example], target: Sequence[Example], rules: FileRules
) -> Dataset:
    old = stored.dataset.without(stored.outliers)
    form = Target(Axis(old.axis), old.signal, stored.typical)
    before, _ = measured(prepared_for(form, source, rules))
    after, target_quality = measured(prepared_for(form, target, rules))
    groups = np.empty(len(old.spectra), int)
    for turn, rows in enumerate(old.partition.members):
        groups[rows] = turn % len(before)
    spectra, quality = measured(
        [Prepared(y, y, []) for y in old.spectra + (after - before)[groups]]
    )
    # A flat top does not outlast the move, though the new instrument may show one.
    quality[:, SATURATION] = np.maximum(
        old.quality[:, SATURATION], target_quality[:, SATURATION].max()
    )
    return replace(
        old,
        signal=instrument_of(target, old.signal),
        spectra=spectra,
        quality=quality,
        partition=Partition(old.partition.classes, groups, len(old.classes)),
        origins=[
            msgspec.structs.replace(origin, group=f"transfer pair {pair + 1}")
            for origin, pair in zip(old.origins, groups.tolist(), strict=True)
        ],
    )
