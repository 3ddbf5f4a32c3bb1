"""`bl`: the paper's broad network, at a given size."""

from dataclasses import replace

from numpy.random import Generator

from assayd.arrays import Floats
from assayd.preprocessing.steps import Snv
from assayd_train.methods.fit import Fit, Options
from assayd_train.network import broad
from assayd_train.network.layers import Dense, Rescale
from assayd_train.network.member import Member, Network
from assayd_train.network.nodes import Chain
from assayd_train.progress import Progress
from assayd_train.validation import Partition


def fit_bl(
    spectra: Floats, partition: Partition, options: Options, rng: Generator, progress: Progress
) -> Fit:
    inputs = broad.network_inputs(spectra)
    weights = broad.window_weights(inputs, options.windows, options.window_nodes, rng).T
    linear = Chain((), spectra).then(Snv(), Dense(weights[:-1], broad.CONSTANT * weights[-1]))
    features = linear.then(Rescale(*broad.unit_range(linear.values)))
    nodes = features.then(broad.enhancement(features.values, options.enhancement_nodes, rng))
    size = {"N1": options.windows, "N2": options.window_nodes, "N3": options.enhancement_nodes}
    return replace(_fit_output(nodes, partition), parameters=size)


def refit_bl(network: Network, spectra: Floats, partition: Partition, first: int) -> Fit:
    """The same nodes, with the output layer for these spectra."""
    fit = _fit_output(Chain((), spectra).then(*network.members[0].layers), partition)
    return replace(fit, left_out=fit.left_out[first:])


def _fit_output(nodes: Chain, partition: Partition) -> Fit:
    readout, left_out = broad.output_layer(nodes.values, partition)
    return Fit(Network((Member("broad network", nodes.layers, readout),)), left_out)
