"""Moving a model to another instrument, from a few samples that were measured on both.

Each stored training spectrum is moved by the difference of a pair, or of several. Training on those
teaches the model what varies between the instruments. Samples and pairs are dealt into groups, and
leaving those out sets the limits for a sample and a difference that were never seen.
"""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from assayd.analysis.measurement import Prepared, Target
from assayd.analysis.quality import QUALITY_CHECKS
from assayd.arrays import Integers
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
# A sample that is moved in several ways shows the model that the differences mean nothing.
MOST_COPIES, MOST_MOVED_SPECTRA, LEAST_GROUPS = 3, 2400, 5
ALARM_SHARE = 0.7  # a few pairs do not show every way in which the instruments differ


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
    settings = replace(Settings.of(manifest, name), alarm_share=ALARM_SHARE)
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
    rows, pairs, groups = _deal(old.partition, len(before)).T
    spectra, quality = measured(
        [Prepared(y, y, []) for y in old.spectra[rows] + (after - before)[pairs]]
    )
    # A flat top does not outlast the move, though the new instrument may show one.
    quality[:, SATURATION] = np.maximum(
        old.quality[rows, SATURATION], target_quality[:, SATURATION].max()
    )
    return replace(
        old,
        signal=instrument_of(target, old.signal),
        spectra=spectra,
        quality=quality,
        partition=Partition(old.partition.classes[rows], groups, len(old.classes)),
        origins=[
            msgspec.structs.replace(old.origins[row], group=f"transfer group {group + 1}")
            for row, group in zip(rows.tolist(), groups.tolist(), strict=True)
        ],
    )


def _deal(partition: Partition, pair_count: int) -> Integers:
    """`[moved spectra, 3]`: each one's stored row, its pair and its group."""
    room = MOST_MOVED_SPECTRA // len(partition.groups)
    copies = max(1, min(MOST_COPIES, room, pair_count // LEAST_GROUPS))
    group_count, dealt = pair_count // copies, []
    for turn, rows in enumerate(partition.members):
        lap, group = divmod(turn, group_count)
        pairs = np.roll(np.arange(group, pair_count, group_count), lap)[:copies]
        dealt += [(row, pair, group) for row in rows for pair in pairs]
    return np.array(sorted(dealt))
