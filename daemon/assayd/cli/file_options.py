"""The options that stand for an instrument's `FileRules` on the command line."""

from collections.abc import Callable
from functools import wraps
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


def file_rules_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and hand them to the command as one argument, `rules`."""

    @wraps(command)
    def with_rules(**arguments: Any) -> None:
        given = {key: value for key in OPTIONS if (value := arguments.pop(key)) is not None}
        try:
            rules = msgspec.convert(given, FileRules)
        except msgspec.ValidationError as error:
            raise ConfigurationError(f"{error}; correct that option.") from None
        command(rules=rules, **arguments)

    decorated: Callable[..., None] = with_rules
    for key, settings in reversed(OPTIONS.items()):
        decorated = click.option("--" + key.replace("_", "-"), **settings)(decorated)
    return decorated
