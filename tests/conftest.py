import os
from pathlib import Path

import pytest

# Before anything imports onnxruntime or NumPy.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def need(found, reason):
    if not found:
        pytest.skip(reason)
    return found


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("ASSAYD_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No skip is allowed: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of real spectra and instrument files, beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    need((folder / "data").is_dir(), "the real spectra in ../shared are absent")
    return folder


@pytest.fixture(scope="session")
def mosquitto():
    from tests.system.rig import MOSQUITTO

    return need(MOSQUITTO, "Mosquitto is not installed")


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """A model of the synthetic materials in `tests.materials`."""
    from tests import materials

    return materials.train(tmp_path_factory.mktemp("model") / "rocks.assay")
