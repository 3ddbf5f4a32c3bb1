"""What every method hands back. Calibration, limits and export are the same for all."""

from dataclasses import dataclass

from assayd.arrays import Floats
from assayd_train.network.member import Network


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    # [spectra, classes]: each spectrum's scores from a model that never saw its group.
    left_out: Floats
