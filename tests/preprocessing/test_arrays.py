import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.stats import zscore

from assayd.analysis.flaws import clipped_points
from assayd.preprocessing.continuum import continuum_width, without_continuum
from assayd.preprocessing.resampling import Axis
from assayd.preprocessing.shots import Shots
from assayd.preprocessing.steps import Bin, Derivative, Snv
from assayd.preprocessing.units import Quantity, convert_axis, convert_values
from assayd.spectrum import Spectrum

quick = settings(derandomize=True, max_examples=50, deadline=None, database=None)


@pytest.mark.parametrize(("window", "order"), [(3, 1), (11, 1), (21, 2), (41, 2)])
def test_derivative_is_scipys_savitzky_golay_away_from_the_ends(window, order):
    spectra = np.random.default_rng(0).normal(size=(3, 100))
    expected = savgol_filter(spectra, window, 2, deriv=order)[:, window // 2 : -(window // 2)]
    np.testing.assert_allclose(Derivative(window, order)(spectra), expected, atol=1e-12)


def test_snv_and_bin():
    spectra = np.array([[1.0, 3, 8, 2, 7]])
    np.testing.assert_allclose(Snv()(spectra), zscore(spectra, axis=1))
    np.testing.assert_allclose(Bin(2)(spectra), [[2, 5]])


@quick
@given(st.integers(0, 2**32), st.integers(30, 300), st.booleans(), st.booleans())
def test_resampling_is_exact_for_a_cubic_in_any_order(seed, points, shuffled, falling):
    rng = np.random.default_rng(seed)
    cubic = np.polynomial.Polynomial(rng.normal(size=4))
    x = np.linspace(-1.1, 1.1, points) + rng.uniform(-0.2, 0.2, points) / points
    x = rng.permutation(x) if shuffled else x
    wanted = np.linspace(-1, 1, 41)[:: -1 if falling else 1]
    resampling = Axis(wanted).resampling_from(x)
    assert resampling.shortfall == 0
    np.testing.assert_allclose(resampling(cubic(x)), cubic(wanted), atol=1e-9)


def test_resampling_measures_what_is_lacking_in_steps():
    axis = Axis(np.arange(100.0))
    assert axis.resampling_from(np.arange(3.0, 100)).shortfall == 3
    assert axis.resampling_from(np.r_[0:41, 50:100].astype(float)).spacing == 10


def test_missing_value_outside_the_models_range_does_no_harm():
    x = np.arange(20.0)
    y = np.where((x < 5) | (x > 14), np.nan, x)
    np.testing.assert_array_equal(Axis(x[5:15]).resampling_from(x)(y), x[5:15])


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [(4000, "cm-1", "nm", 2500), (2.5, "um", "cm-1", 4000), (1500, "nm", "um", 1.5)],
)
def test_axis_units(value, source, target, expected):
    assert convert_axis(np.array([value], float), source, target) == pytest.approx([expected])
    assert convert_axis(np.array([value], float), "pixel", target) is None


def test_quantities_are_converted_or_refused():
    absorbance, percent = Quantity("absorbance"), Quantity("transmittance", percent=True)
    assert convert_values(np.array([10.0, 1]), percent, absorbance) == pytest.approx([1, 2])
    assert convert_values(np.array([2.0]), absorbance, percent) == pytest.approx([1])
    assert convert_values(np.array([50.0]), percent, Quantity("transmittance")) == [0.5]
    assert convert_values(np.array([50.0]), percent, Quantity("reflectance")) is None
    assert convert_values(np.array([50.0]), Quantity("counts"), absorbance) is None


def test_continuum_goes_and_lines_stay():
    x = np.linspace(200, 980, 8000)
    lines = sum(900 / (1 + ((x - centre) / 0.1) ** 2) for centre in range(250, 950, 37))
    glow = 400 * np.exp(-(((x - 480) / 200) ** 2))
    left = without_continuum(lines + glow, continuum_width(len(x)))
    assert np.abs(left - lines).max() < 0.03 * glow.max()


def test_shots_are_chosen_and_averaged_without_misfires():
    x = np.arange(4.0)
    shots = [Spectrum(x, gain * x) for gain in (100, 2, 0.01, 4, 50)]
    assert list(Shots(2, 4).select(shots)) == [1, 2, 3]
    ((index, mean),) = Shots(2, 4, average=True).select(shots).items()
    assert (index, mean.y.tolist()) == (1, [0, 3, 6, 9])


def test_coarse_rounding_of_a_round_top_is_no_saturation():
    x = np.linspace(-1, 1, 2001)
    for height in np.linspace(0.5, 0.501, 11):
        assert clipped_points(np.round(height - 0.1 * x**2, 3)) == 0
    assert clipped_points(np.minimum(1 - x**2, 0.99)) > 150
