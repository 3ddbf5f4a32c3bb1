"""Sparkplug B's protobuf payload, as far as assayd uses it."""

import time
from collections.abc import Iterable
from enum import IntEnum
from typing import Any, NamedTuple

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessages

REBIRTH = "Node Control/Rebirth"
# Name, number and type of each field. Declared here, so that no generated code ties us to one
# version of protobuf. Fields that are left out are skipped in what we read.
FIELDS = {
    "Payload": [("timestamp", 1, "UINT64"), ("metrics", 2, "MESSAGE"), ("seq", 3, "UINT64")],
    "Metric": [
        ("name", 1, "BYTES"),
        ("timestamp", 3, "UINT64"),
        ("datatype", 4, "UINT32"),
        ("is_historical", 5, "BOOL"),
        ("is_null", 7, "BOOL"),
        ("long_value", 11, "UINT64"),
        ("double_value", 13, "DOUBLE"),
        ("boolean_value", 14, "BOOL"),
        ("string_value", 15, "STRING"),
    ],
}


class Kind(IntEnum):
    INT64 = 4
    DOUBLE = 10
    BOOLEAN = 11
    STRING = 12
    DATE_TIME = 13  # milliseconds since 1970


VALUE_FIELDS = {
    Kind.DOUBLE: "double_value",
    Kind.BOOLEAN: "boolean_value",
    Kind.STRING: "string_value",
}


class Metric(NamedTuple):
    name: str
    kind: Kind
    value: str | float | None


def _payload_class() -> Any:
    file = FileDescriptorProto(name="sparkplug_b.proto", syntax="proto2")
    for message, fields in FIELDS.items():
        declared = file.message_type.add(name=message)
        for name, number, kind in fields:
            field = declared.field.add(name=name, number=number)
            field.type = getattr(FieldDescriptorProto, f"TYPE_{kind}")
            if kind == "MESSAGE":
                field.label, field.type_name = FieldDescriptorProto.LABEL_REPEATED, "Metric"
    return GetMessages([file])["Payload"]


_Payload = _payload_class()


def now() -> int:
    return time.time_ns() // 1_000_000


def encode(
    metrics: Iterable[Metric], seq: int | None, at: int | None = None, *, historical: bool = False
) -> bytes:
    """`at` is when the values were taken, if not now."""
    payload = _Payload(timestamp=now(), seq=seq)
    for name, kind, value in metrics:
        field = VALUE_FIELDS.get(kind, "long_value")
        payload.metrics.add(
            name=name.encode(),
            timestamp=at or payload.timestamp,
            # Data may leave the type out, but then some hosts cannot decode it.
            datatype=kind,
            is_historical=historical or None,
            **({"is_null": True} if value is None else {field: value}),
        )
    return bytes(payload.SerializeToString())


def asks_for_rebirth(command: bytes) -> bool:
    try:
        metrics = _Payload.FromString(command).metrics
    except DecodeError:
        return False
    return any(metric.name == REBIRTH.encode() and metric.boolean_value for metric in metrics)
