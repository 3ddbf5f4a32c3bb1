"""Filling a template, and writing the page."""

import time
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from assayd import __version__
from assayd.analysis.measurement import describe_range
from assayd.cli.printing import plain
from assayd.errors import RefusedError
from assayd.result import timestamp
from assayd_train.dataset.dataset import Dataset
from assayd_train.report import charts


def write_page(template: str, path: Path, dataset: Dataset, **values: object) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        # A file's name may hold control characters, or bytes that are no UTF-8.
        finalize=lambda value: value if isinstance(value, Markup) else plain(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    hashes = {each.file: (each.file_hash or "").removeprefix("blake3:") for each in dataset.origins}
    # A lone file is named once, and not with each of its spectra.
    prefix = f"{dataset.origins[0].file} " if len(hashes) == 1 else ""
    environment.filters |= {
        "percent": "{:.1%}".format,
        "settings": _settings,
        "source": lambda source: source.removeprefix(prefix),
    }
    page = environment.get_template(template).render(
        **values,
        dataset=dataset,
        files=sorted(hashes.items()),
        span=lambda low, high: describe_range(low, high, dataset.signal.x_unit),
        charts=charts,
        version=__version__,
        written=timestamp(time.time())[:16].replace("T", " ") + " UTC",
    )
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise RefusedError(
            f"{path} cannot be written ({error.strerror}); give --report a place that can."
        ) from error


def _settings(parameters: dict[str, object]) -> str:
    return ", ".join(
        f"{name} {value}".removeprefix("setting ") for name, value in parameters.items()
    )
