"""The outputs that a configuration asks for."""

from assayd.config import Config
from assayd.outputs.mqtt import MqttOutput
from assayd.outputs.output import Output
from assayd.store.database import Database


def open_outputs(config: Config, database: Database) -> list[Output]:
    return [MqttOutput(config, database)]
