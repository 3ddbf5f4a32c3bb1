from types import SimpleNamespace

import numpy as np

from assayd.models.manifest import Signal
from assayd.outputs.page.plot import MOST_COLUMNS, plot_of


def test_one_channel_line_survives_and_the_band_is_that_of_the_class():
    x = np.linspace(200, 900, 30_267)
    bands = np.ones((2, 2, len(x))) * np.array([[[0], [0]], [[10], [1]]])
    model = SimpleNamespace(
        axis=SimpleNamespace(x=x),
        arrays={"class_bands": bands},
        manifest=SimpleNamespace(classes=("a", "b"), signal=Signal()),
    )
    spectrum = np.zeros_like(x)
    spectrum[12_345] = 7
    plot = plot_of(model, spectrum, "b")
    assert len(plot.x) <= MOST_COLUMNS
    assert max(plot.spectrum[1]) == 7
    assert abs(plot.x[np.argmax(plot.spectrum[1])] - x[12_345]) < 1
    assert [set(edge) for edge in plot.band] == [{8}, {12}]
