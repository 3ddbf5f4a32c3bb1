from tests.system.conftest import broker, station

__all__ = ["broker", "station"]
