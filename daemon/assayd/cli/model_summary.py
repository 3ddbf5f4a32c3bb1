"""What `train` and `inspect` say about a model."""

from collections.abc import Iterator

import click
from msgspec.structs import asdict

from assayd.analysis.measurement import describe_range
from assayd.cli.printing import plain, print_table
from assayd.models.archive import TRAINING
from assayd.models.manifest import ClassAccuracy, Manifest, SparseRepresentation, StrangerTrial
from assayd.models.model import Model
from assayd.preprocessing.shots import Shots
from assayd.preprocessing.units import UNCORRECTED

FEW_GROUPS = 5
MIXED_SCALES = 24 * 30  # the limits' own margins, times a spread of 30 among the spectra


def model_facts(model: Model) -> dict[str, object]:
    facts = asdict(model.manifest)
    del facts["self_test"]
    total = _total(model.manifest)
    return facts | {
        "sha256": model.identity.sha256,
        "axis": {"points": len(model.axis.x), "first": model.axis.x[0], "last": model.axis.x[-1]},
        "left_out_accuracy": total.right / total.spectra if _classifies(model.manifest) else None,
        "has_training_data": _has_training_data(model.manifest),
        "cautions": list(cautions(model.manifest)),
    }


def print_model(model: Model) -> None:
    manifest, x = model.manifest, model.axis.x
    signal = manifest.signal
    holds = signal.quantity.kind or "not stated"
    facts = {
        "model": f"{manifest.name}, version {manifest.version}, method {manifest.method}",
        "parameters": ", ".join(f"{key} {value}" for key, value in manifest.parameters.items()),
        "sha256": model.identity.sha256,
        "updated from": manifest.training.parent,
        "transferred from": manifest.training.transferred_from,
        "instrument": ", ".join(signal.serials),
        "resolution": signal.resolution,
        "axis": f"{len(x)} points, {describe_range(x[0], x[-1], signal.x_unit)}",
        "values": f"{holds}{' in percent' * signal.quantity.percent}",
        "background correction": signal.correction + ", continuum" * bool(signal.continuum_points),
        "shots": _shots(signal.shots),
        "minimum confidence": f"{manifest.min_confidence:g}",
        "false alarms": f"{manifest.novelty.false_alarm_rate:.1%} of new, sound samples",
        "screening": manifest.training.screening,
        "training spectra": "inside the file" if _has_training_data(manifest) else "left out",
    }
    print_table((), (fact for fact in facts.items() if fact[1]))
    if dropped := manifest.training.dropped:
        click.echo("\nDropped from training:")
        rows = [(each.source, each.label, each.reason) for each in dropped]
        print_table(("spectrum", "class", "reason"), rows)
    if suspects := manifest.training.suspects:
        click.echo("\nProbably mislabelled, and kept:")
        rows = [(e.source, e.label, f"{e.looks_like} ({e.confidence:.1%})") for e in suspects]
        print_table(("spectrum", "class", "looks like"), rows)
    click.echo()
    trials = {trial.label: trial for trial in manifest.training.strangers}
    print_table(
        ("class", "spectra", "groups", "left-out accuracy", "if never trained, would pass"),
        (
            (
                each.label,
                each.spectra,
                each.groups,
                f"{each.right / each.spectra:.1%}" if _classifies(manifest) else None,
                _passing(trials.get(each.label)),
            )
            for each in (*manifest.training.accuracy, _total(manifest))
        ),
    )
    click.echo()
    for caution in cautions(manifest):
        click.echo(plain(caution))


def _passing(trial: StrangerTrial | None) -> str | None:
    if trial is None:
        return None
    return f"{trial.passed / trial.spectra:.0%} as {trial.passed_as}" if trial.passed else "never"


def _shots(shots: Shots) -> str:
    span = f"{shots.first} to {shots.last or 'the last'}{', averaged' * shots.average}"
    return "" if shots == Shots() else span


def _classifies(manifest: Manifest) -> bool:
    return len(manifest.classes) > 1


def _has_training_data(manifest: Manifest) -> bool:
    return any(name.startswith(TRAINING) for name in manifest.files)


def _total(manifest: Manifest) -> ClassAccuracy:
    counts = [(each.spectra, each.groups, each.right) for each in manifest.training.accuracy]
    spectra, groups, right = map(sum, zip(*counts, strict=True))
    return ClassAccuracy("all", spectra, groups, right, ungrouped=False)


def cautions(manifest: Manifest) -> Iterator[str]:
    training, rate = manifest.training, manifest.novelty.false_alarm_rate
    ungrouped = [each.label for each in training.accuracy if each.ungrouped]
    if len(ungrouped) == len(manifest.classes):
        yield (
            "No groups were given, so replicates of one sample, unless they were found here, "
            "would flatter these figures. Mark them with a `group` column, a subfolder per sample "
            "or --group-pattern."
        )
    elif ungrouped:
        yield (
            f"The spectra of {', '.join(ungrouped)} are not divided into groups, so they were left "
            "out one by one: replicates would flatter their figures. Measure more samples of them."
        )
    elif all(each.groups == each.spectra for each in training.accuracy):
        yield (
            "Every spectrum is a group of its own. If some are replicates of one sample, they "
            "flatter these figures; give them one group."
        )
    else:
        yield "Each group was left out whole, so replicates do not flatter these figures."
    if few := [each.label for each in training.accuracy if each.groups < FEW_GROUPS]:
        yield (
            f"There are fewer than {FEW_GROUPS} samples of {', '.join(few)}, so new ones may be "
            "called unknown or get another class's label; measure more of them."
        )
    # The two limits follow the weakest and the strongest training spectra.
    limits, is_raw = manifest.quality_limits, manifest.signal.quantity.kind in UNCORRECTED
    if limits["scale"] > MIXED_SCALES * limits["signal"] and not is_raw:
        yield (
            "The training spectra differ greatly in scale. Check that all hold one quantity, or "
            "the model tells the exports apart and not the materials."
        )
    if count := training.unmarked_replicates:
        yield f"{count} spectra are so alike that they were taken for replicates, and grouped."
    if any(trial.passes_often for trial in training.strangers):
        yield (
            "Leaving each class out shows that a material as close as those can get a wrong label; "
            "train on every material that may turn up."
        )
    if training.tuned:
        yield (
            "The parameters were chosen on these same left-out answers, which flatters them a "
            "little; `assayd evaluate` tests on samples that had no part in the choice."
        )
    yield from training.notes
    if isinstance(manifest.scorer, SparseRepresentation) and not _has_training_data(manifest):
        yield "An lrsc model still holds its training spectra, preprocessed, and their names."
    if manifest.signal.x_unit is None:
        yield "The files do not state their axis unit; give --x-unit, so that others are converted."
    if manifest.signal.quantity.kind is None:
        yield "The files do not state their quantity; give --y-kind, so that others are converted."
    if training.duplicates:
        yield f"{training.duplicates} spectra exactly repeat another, and were left out with it."
    if rate * ((groups := _total(manifest).groups) + 1) < 1:
        yield f"With {groups} groups, a false-alarm rate of {rate:.1%} is an extrapolation."
