"""Libraries that only some commands need."""

from importlib.util import find_spec

from assayd.errors import RefusedError

EXTRAS = {"train": ("sklearn", "joblib", "matplotlib", "jinja2"), "dask": ("distributed", "joblib")}


def require_extra(extra: str, job: str) -> None:
    if not all(map(find_spec, EXTRAS[extra])):
        raise RefusedError(
            f"{job} needs libraries that are not installed; run `pip install 'assayd[{extra}]'`."
        )
