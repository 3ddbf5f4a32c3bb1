import pytest

from tests.system.rig import Broker, Station


@pytest.fixture
def broker(mosquitto, tmp_path):
    broker = Broker(mosquitto, tmp_path / "broker")
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture
def station(broker, model_file, tmp_path):
    """Configured, and not yet started."""
    station = Station(tmp_path / "lab1", model_file, broker)
    yield station
    station.close()
