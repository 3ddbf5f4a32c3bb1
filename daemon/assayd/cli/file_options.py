"""The options that stand for an instrument's `FileRules` on the command line."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from assayd.errors import ConfigurationError
from assayd.rules import FileRules, Pairing
from assayd.spectrum import XUnit, YKind

OPTIONS: dict[str, dict[str, Any]] = {
    "x_unit": {"type": click.Choice(get_args(XUnit)), "help": "For files that do not say."},
    "y_kind": {"type": click.Choice(get_args(YKind)), "help": "For files that do not say."},
    "background_pattern": {"metavar": "REGEX", "help": "Tells background files by their name."},
    "dark_pattern": {"metavar": "REGEX", "help": "Tells dark files by their name."},
    "background_pairing": {
        "type": click.Choice(get_args(Pairing)),
        "help": "The newest background before a sample (default), or the one in its folder.",
    },
    "background_max_age_minutes": {"type": float, "help": "Refuse older backgrounds."},
}
SAMPLE_OPTIONS: dict[str, dict[str, Any]] = {
    "sample_pattern": {"metavar": "REGEX", "help": "Finds the sample's id in a file's name."},
    "replicates": {"type": int, "help": "Files per sample."},
    "replicate_seconds": {"type": float, "help": "After a longer pause, a file is a retest."},
    "declared_pattern": {
        "metavar": "REGEX",
        "help": "Finds the declared class in a name or title.",
    },
    "declared_table": {"type": click.Path(path_type=Path), "help": "Columns: sample_id, label."},
}


def file_rules_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and hand them to the command as one argument, `rules`."""

    @wraps(command)
    def with_rules(**arguments: Any) -> None:
        keys = arguments.keys() & FileRules.__struct_fields__
        given = {key: value for key in keys if (value := arguments.pop(key)) is not None}
        try:
            rules = msgspec.convert(given, FileRules)
        except msgspec.ValidationError as error:
            raise ConfigurationError(f"{error}; correct that option.") from None
        command(rules=rules, **arguments)

    return _with_options(with_rules, OPTIONS)


def sample_options(command: Callable[..., None]) -> Callable[..., None]:
    """Further rules, which training has no use for. Put this above `file_rules_options`."""
    return _with_options(command, SAMPLE_OPTIONS)


def _with_options(
    command: Callable[..., None], options: dict[str, dict[str, Any]]
) -> Callable[..., None]:
    for key, settings in reversed(options.items()):
        command = click.option("--" + key.replace("_", "-"), **settings)(command)
    return command
