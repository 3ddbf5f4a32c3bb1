"""The outputs that a configuration asks for."""

from contextlib import ExitStack, closing
from pkgutil import resolve_name

from assayd.config import Config
from assayd.outputs.output import Output
from assayd.store.database import Database

# By section of the configuration, and imported on use, so that one that is off costs nothing.
# Those that need a port open first: if it is taken, the broker has not yet been told "online".
OUTPUTS = {
    "page": "assayd.outputs.page.output:PageOutput",
    "metrics": "assayd.outputs.metrics:MetricsOutput",
    "sparkplug": "assayd.outputs.sparkplug.output:SparkplugOutput",
    "mqtt": "assayd.outputs.mqtt:MqttOutput",
}


def open_outputs(config: Config, database: Database) -> list[Output]:
    """All or none. Plain MQTT heads the list, so that it hears of a result first."""
    with ExitStack() as opened:
        outputs = [
            opened.enter_context(closing(resolve_name(name)(config, database)))
            for section, name in OUTPUTS.items()
            if getattr(config, section)
        ]
        opened.pop_all()
    return outputs[::-1]
