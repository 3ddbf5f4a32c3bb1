"""The JSON Schemas of the MQTT payloads, made from the types that are sent."""

from typing import Any

import msgspec

from assayd.health import Health, Status
from assayd.result import Result
from assayd.sample import SampleResult

# By the last level of the topic.
PAYLOADS = {"result": Result, "sample": SampleResult, "health": Health, "status": Status}
DIALECT = "https://json-schema.org/draft/2020-12/schema"


def schema_of(topic: str) -> dict[str, Any]:
    schema = msgspec.json.schema(PAYLOADS[topic])
    definitions = schema["$defs"]
    for definition in definitions.values():
        if fields := definition.get("properties"):
            # A default says what may be left out when reading. In what is sent, nothing is.
            definition["required"] = list(fields)
            for field in fields.values():
                field.pop("default", None)
    return {"$schema": DIALECT, **definitions.pop(PAYLOADS[topic].__name__), "$defs": definitions}
