"""`assayd schema`."""

from pathlib import Path

import click
import msgspec

from assayd.errors import RefusedError
from assayd.outputs.schemas import PAYLOADS, schema_of


@click.command()
@click.argument("topic", type=click.Choice(list(PAYLOADS)), required=False)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write TOPIC.json into this folder; without a TOPIC, all of them.",
)
def schema(topic: str | None, out: Path | None) -> None:
    """Print the JSON Schema of the payload on an MQTT topic. `latest` carries a result."""
    if not topic and not out:
        raise click.UsageError(f"Name one of {', '.join(PAYLOADS)}, or give --out FOLDER.")
    for name in [topic] if topic else PAYLOADS:
        text = msgspec.json.format(msgspec.json.encode(schema_of(name)))
        if not out:
            click.echo(text)
            continue
        try:
            out.mkdir(parents=True, exist_ok=True)
            (out / f"{name}.json").write_bytes(text + b"\n")
        except OSError as error:
            raise RefusedError(
                f"{out} cannot be written ({error.strerror}); name another with --out."
            ) from None
