"""The `assayd` program."""

import os
import sys
from pkgutil import resolve_name

import click

from assayd import __version__
from assayd.errors import RefusedError

# Named here and imported on use, so that no command pays for another's libraries.
COMMANDS = {
    "demo": ("assayd_train.cli.demo", "See the whole system work, with a simulated instrument."),
    "train": ("assayd_train.cli.train", "Train a model on labelled spectra."),
    "evaluate": ("assayd_train.cli.evaluate", "Compare methods on held-out samples."),
    "update": ("assayd_train.cli.update", "Add samples or a new class to a model."),
    "transfer": ("assayd_train.cli.transfer", "Move a model to another instrument."),
    "inspect": ("assayd.cli.inspect", "Show what an instrument file or a model file holds."),
    "classify": ("assayd.cli.classify", "Classify files as the daemon would."),
    "init": ("assayd.cli.init", "Write a station's configuration."),
    "check": ("assayd.cli.check", "Try the folders, the models and the broker without starting."),
    "run": ("assayd.cli.run", "Watch the export folders and publish results over MQTT."),
    "status": ("assayd.cli.status", "Show this station's health."),
    "results": ("assayd.cli.results", "Show, export or resend stored results."),
    "fleet": ("assayd.cli.fleet", "Show every station that the broker knows."),
    "schema": ("assayd.cli.schema", "Print the JSON Schema of an MQTT payload."),
    "deploy": ("assayd.cli.deploy", "Put a model into service."),
    "rollback": ("assayd.cli.rollback", "Put the previous model back into service."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = resolve_name(f"{COMMANDS[cmd_name][0]}:{cmd_name}")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="assayd")
def assayd() -> None:
    """Identify materials by their FT-NIR or LIBS spectra."""


def main() -> None:
    # Work is spread over threads by us. A pool inside NumPy would only spin and take memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        assayd(prog_name="assayd")
    except RefusedError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_status)
