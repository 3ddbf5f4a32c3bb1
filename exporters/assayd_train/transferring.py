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
from assayd.models.model import Model
from assayd.rules import FileRules
from assayd_train.dataset.dataset import Dataset, measured
from assayd_train.dataset.form import instrument_of, prepared_for
from assayd_train.dataset.listing import Example
from assayd_train.export.training_part import Stored
from assayd_train.methods.fit import Options
from assayd_train.methods.lrsc import NOISE_FLOOR
from assayd_train.pairs import require_partners, require_sound_pairs
from assayd_train.progress import Progress, silent
from assayd_train.strangers import with_stranger_trials
from assayd_train.training import Settings, Trained, train_model
from assayd_train.validation import Partition

SATURATION = [check.name for check in QUALITY_CHECKS].index("saturation")


def transfer_model(
    model: Model,
    stored: Stored,
    pairs: tuple[Sequence[Example], Sequence[Example]],
    rules: FileRules,
    name: str,
    progress: Progress = silent,
) -> Trained:
    require_partners(*pairs)
    manifest = stored.manifest
    settings = Settings.of(manifest, name)
    if "N1" in manifest.parameters:  # the size stands; a swarm need not fly again
        settings = replace(settings, method="bl", options=Options().sized_as(manifest.parameters))
    elif NOISE_FLOOR in manifest.parameters:
        settings = replace(settings, options=Options(noise_floor=True))
    moved = _moved(model, stored, *pairs, rules)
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


def _moved(
    model: Model,
    stored: Stored,
    source: Sequence[Example],
    target: Sequence[Example],
    rules: FileRules,
) -> Dataset:
    old = stored.dataset.without(stored.outliers)
    form = Target(model.axis, old.signal, model.typical)
    before, _ = measured(prepared_for(form, source, rules))
    after, target_quality = measured(prepared_for(form, target, rules))
    names = [f"{one.source} and {other.source}" for one, other in zip(source, target, strict=True)]
    require_sound_pairs(model, before, after, names)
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
