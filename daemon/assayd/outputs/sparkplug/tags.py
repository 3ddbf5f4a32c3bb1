"""The metrics of a device: the tags that a SCADA host shows for an instrument."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from assayd.health import Health
from assayd.outputs.sparkplug.payload import Kind, Metric

LONGEST_TEXT = 500  # so that no one result makes a message that the broker refuses
# By the field of the JSON payload. `best_match` becomes the tag `Result/Best Match`.
SHARED = {
    "id": Kind.STRING,
    "seq": Kind.INT64,
    "backlog": Kind.BOOLEAN,
    "sample_id": Kind.STRING,
    "measured_at": Kind.DATE_TIME,
    "classified_at": Kind.DATE_TIME,
    "verdict": Kind.STRING,
    "label": Kind.STRING,
    "best_match": Kind.STRING,
    "confidence": Kind.DOUBLE,
    "novelty": Kind.DOUBLE,
    "reason": Kind.STRING,
    "declared": Kind.STRING,
    "conformity": Kind.STRING,
}
BY_TOPIC = {
    "result": SHARED | {"file": Kind.STRING},
    "sample": SHARED | {"agreement": Kind.DOUBLE, "complete": Kind.BOOLEAN},
}


def result_tags(topic: str, payload: Mapping[str, Any]) -> list[Metric]:
    """Always all of them, nulls too, so that no label lingers beside a later verdict."""
    return [
        _tag(f"{topic}/{field}".replace("_", " ").title(), kind, payload.get(field))
        for field, kind in BY_TOPIC[topic].items()
    ]


def health_tags(health: Health) -> list[Metric]:
    model = health.model
    return [
        _tag("Health/State", Kind.INT64, int(health.state)),
        _tag("Health/State Name", Kind.STRING, health.state_name),
        _tag("Health/Reasons", Kind.STRING, " ".join(reason.text for reason in health.reasons)),
        _tag("Health/Files Waiting", Kind.INT64, health.counts.waiting),
        _tag("Health/Results Unsent", Kind.INT64, health.counts.unsent),
        _tag("Model/Name", Kind.STRING, model and model.name),
        _tag("Model/Version", Kind.STRING, model and model.version),
        _tag("Model/SHA256", Kind.STRING, model and model.sha256),
    ]


def milliseconds(timestamp: str) -> int:
    # Sparkplug has no time before 1970, which a file from a PC with a flat battery may have.
    return max(round(datetime.fromisoformat(timestamp).timestamp() * 1000), 0)


def _tag(name: str, kind: Kind, value: Any) -> Metric:
    if isinstance(value, str):
        value = milliseconds(value) if kind is Kind.DATE_TIME else value[:LONGEST_TEXT]
    return Metric(name, kind, value)
