"""A station's configuration file."""

import re
import tomllib
from collections.abc import Mapping
from datetime import date, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta, Struct

from assayd.errors import ConfigurationError
from assayd.rules import FileRules

Port: TypeAlias = Annotated[int, Meta(ge=1, le=65535)]
Positive: TypeAlias = Annotated[float, Meta(gt=0, le=1e6)]


def _require_topic_level(key: str, name: str) -> None:
    # Other signs are wildcards or separators in a topic, or mean something to a broker.
    if not re.fullmatch(r"\w[\w .-]{0,63}", name):
        raise ValueError(
            f'{key} "{name}" becomes part of an MQTT topic, so it takes up to 64 letters, digits, '
            "spaces and the signs _ . -"
        )


class MqttSettings(Struct, frozen=True, kw_only=True):
    host: Annotated[str, Meta(min_length=1)]
    port: Port | None = None  # 1883, or 8883 with TLS
    version: Literal["5", "3.1.1"] = "5"
    topic_prefix: str = "assayd"
    username: Annotated[str, Meta(max_length=10_000)] | None = None
    password_file: Path | None = None
    tls: bool | None = None  # on when a certificate is named
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None

    def __post_init__(self) -> None:
        if "/" in self.host or self.host.count(":") == 1:
            raise ValueError("host takes a name or an address alone, with no mqtt:// and no port")
        for level in self.topic_prefix.split("/"):
            _require_topic_level("The topic_prefix level", level)
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("certificates are named, but tls is false")

    @property
    def uses_tls(self) -> bool:
        return bool(self.tls or self.ca_file or self.cert_file)

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.uses_tls else 1883)


class SparkplugSettings(Struct, frozen=True, kw_only=True):
    """On the broker of [mqtt]. The station is the edge node, and each instrument a device."""

    group: str
    primary_host: str | None = None

    def __post_init__(self) -> None:
        _require_topic_level("group", self.group)
        if self.group == "STATE":
            raise ValueError('the group "STATE" is reserved for Sparkplug hosts')
        if self.primary_host is not None:
            _require_topic_level("primary_host", self.primary_host)


class ListenerSettings(Struct, frozen=True, kw_only=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Port
    host_names: tuple[str, ...] = ()  # by which it may be called, beside this machine's own


class PageSettings(ListenerSettings, frozen=True, kw_only=True):
    port: Port = 8750
    stale_minutes: Positive = 30.0  # after which the last verdict loses its colour


class MetricsSettings(ListenerSettings, frozen=True, kw_only=True):
    port: Port = 8751


class InstrumentSettings(FileRules, frozen=True, kw_only=True):
    watch: Path
    model: Path
    min_confidence: Annotated[float, Meta(ge=0, le=1)] | None = None  # in place of the model's
    settle_seconds: Positive = 2.0
    # At the first start, files older than this get no result: "now", a date, or a date and time.
    start_from: Any = None
    ignore_pattern: str | None = None
    background: Path | None = None  # one fixed file, in place of pairing
    dark: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start_from not in (None, "now") and not isinstance(self.start_from, date):
            raise ValueError('start_from takes "now", or a date without quotes such as 2027-01-31')

    def first_start_cutoff(self) -> float:
        if self.start_from is None or self.start_from == "now":
            return float("inf" if self.start_from else "-inf")
        return datetime.fromisoformat(self.start_from.isoformat()).timestamp()


class Config(Struct, frozen=True, kw_only=True):
    station: str
    state_dir: Path
    keep_days: Positive = 365.0
    mqtt: MqttSettings
    sparkplug: SparkplugSettings | None = None
    page: PageSettings | None = None
    metrics: MetricsSettings | None = None
    instruments: Annotated[dict[str, InstrumentSettings], Meta(min_length=1)]

    def __post_init__(self) -> None:
        _require_topic_level("station", self.station)
        for name, instrument in self.instruments.items():
            _require_topic_level("The instrument's name", name)
            if self.state_dir.is_relative_to(instrument.watch):
                raise ValueError(f"state_dir lies in the folder of {name}, which is never written")

    def instrument_named(self, name: str | None) -> str:
        """The instrument that a command means. With only one, it needs no naming."""
        if name is None and len(self.instruments) == 1:
            return next(iter(self.instruments))
        if name is None or name not in self.instruments:
            raise ConfigurationError(f"Give --instrument one of: {', '.join(self.instruments)}.")
        return name


def load_config(path: Path) -> Config:
    def as_path(_: type, value: object) -> Path:
        if not isinstance(value, str) or not value or not value.isprintable():
            raise ValueError("Expected a path (write a Windows path in 'single quotes')")
        # Not resolved: that would touch a share, which may hang.
        return path.absolute().parent / value

    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _refuse_unknown_keys(table, Config, "")
        return msgspec.convert(table, Config, dec_hook=as_path)
    except OSError as error:
        raise ConfigurationError(
            f"The configuration {path} cannot be read ({error.strerror}); name it with --config, "
            "or write one with `assayd init`."
        ) from None
    except UnicodeDecodeError:
        raise ConfigurationError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigurationError(
            f"{path} is not valid TOML: {error}; correct that line (text needs quotes, and a "
            "Windows path needs 'single quotes')."
        ) from None
    except ValueError as error:
        cause = str(error).replace(" - at `$.", " in `").replace("[...]", ".NAME")
        cause = cause.replace("Object missing required field", "Missing key")
        raise ConfigurationError(f"{path}: {cause}; correct the file.") from None


def _refuse_unknown_keys(table: object, kind: Any, section: str) -> None:
    """msgspec can refuse these too, but would not say which key was meant."""
    if not isinstance(table, Mapping):
        return
    if get_origin(kind) is dict:
        for name, value in table.items():
            _refuse_unknown_keys(value, get_args(kind)[1], f"{section}.{name}")
    for struct in (kind, *get_args(kind)[:1]):  # the second is for an optional section
        if isinstance(struct, type) and issubclass(struct, Struct):
            known = get_type_hints(struct)
            for key, value in table.items():
                if key not in known:
                    raise ValueError(_unknown(key, section.lstrip("."), list(known)))
                _refuse_unknown_keys(value, known[key], f"{section}.{key}")


def _unknown(key: str, section: str, known: list[str]) -> str:
    close = get_close_matches(key.lower(), known, n=1)
    hint = f'did you mean "{close[0]}"?' if close else f"known are {', '.join(known)}"
    return f'unknown key "{key}"{f" in [{section}]" if section else ""} ({hint})'
