"""The speed of the papers' methods, each beside a plain version or a peer, on synthetic spectra.

python -m benchmarks.methods [swarm] [bl] [lasso] [update]
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in the `assayd` program

import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from assayd.arrays import Floats
from assayd.models.homotopy import Stop, solve_lasso
from assayd_train.fan_out import WORKERS
from assayd_train.methods.bl import fit_bl
from assayd_train.methods.fit import Options
from assayd_train.methods.pso_bl import Search
from assayd_train.methods.swarm import Size, fly
from assayd_train.network.broad import network_inputs
from assayd_train.progress import silent
from assayd_train.validation import Partition
from benchmarks.synthetic import CLASSES, synthetic
from tests import materials
from tests.train import plain

PLAIN_SAMPLE = 5


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def plain_seconds(spectra: Floats, partition: Partition, size: Size) -> float:
    signs, rng = 2 * partition.targets - 1, np.random.default_rng(0)
    return seconds(lambda: plain.broad_learning(spectra, signs, spectra[:24], size, rng))


def swarm() -> None:
    spectra, classes = synthetic(237, 1557)
    partition, rng = Partition(classes, np.arange(237), CLASSES), np.random.default_rng(0)
    search, judged = Search(network_inputs(spectra), partition, 0, Options.draws), list[Size]()

    def fitness(sizes: list[Size]) -> list[float]:
        judged.extend(sizes)
        return search.fitness(sizes)

    fast = seconds(lambda: list(fly(fitness, Options.particles, Options.generations, rng)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"swarm: {fast:.0f} s on {WORKERS} cores, {peak:.2f} GB, {len(judged)} sizes", flush=True)
    # The middle of each fifth by number of nodes, which sets the plain version's time.
    judged.sort(key=lambda size: size[0] * size[1] + size[2])
    sample = [judged[int((at + 0.5) * len(judged) / PLAIN_SAMPLE)] for at in range(PLAIN_SAMPLE)]
    each = np.mean([plain_seconds(spectra, partition, size) for size in sample])
    slow = each * len(judged) * Options.draws / WORKERS
    print(f"  plain: {each:.1f} s a fit at {sample}, so {slow / 3600:.1f} h: {slow / fast:.0f} x")


def bl() -> None:
    spectra, classes = synthetic(237, 1557)
    partition, rng = Partition(classes, np.arange(237), CLASSES), np.random.default_rng(0)
    options = Options(windows=25, window_nodes=25, enhancement_nodes=5000)
    fast = seconds(lambda: fit_bl(spectra, partition, options, rng, silent), 3)
    slow = plain_seconds(spectra, partition, (25, 25, 5000))
    print(f"bl (25, 25, 5000): {fast:.2f} s, plain {slow:.2f} s: {slow / fast:.1f} x")


def lasso() -> None:
    from sklearn.linear_model import lars_path, lars_path_gram, lasso_path

    spectra, _ = synthetic(130, 4193, width=0.001)
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True)
    atoms, samples, penalty = spectra[:100], spectra[100:], 0.001
    # scikit-learn divides the misfit by the number of points, which this scale undoes.
    gram, scale = atoms @ atoms.T, np.sqrt(atoms.shape[1])
    columns, scaled_gram = np.asfortranarray(scale * atoms.T), scale**2 * gram
    lars = {"method": "lasso", "return_path": False}
    solvers: dict[str, Callable[[Floats], Floats]] = {
        "assayd": lambda y: solve_lasso(gram, atoms @ y, [Stop(penalty, 0)])[0],
        "lars_path_gram": lambda y: lars_path_gram(
            atoms @ y, gram, n_samples=1, alpha_min=penalty, **lars
        )[2],
        "lars_path": lambda y: lars_path(columns, scale * y, alpha_min=penalty, **lars)[2],
        "coordinate descent": lambda y: lasso_path(
            columns, scale * y, alphas=[penalty], precompute=scaled_gram, tol=1e-10,
            Xy=scale**2 * (atoms @ y), max_iter=10**6, check_input=False,
        )[1][:, 0],
    }  # fmt: skip
    ours, fast = np.array(list(map(solvers["assayd"], samples))), 0.0
    for name, solve in solvers.items():
        with warnings.catch_warnings(action="ignore"):
            gap = np.abs(np.array(list(map(solve, samples))) - ours).max()
            took = np.mean([seconds(partial(solve, y), 3) for y in samples])
        fast = fast or float(took)
        print(f"lasso, {name}: {took * 1e3:.2f} ms, differs by {gap:.0e}: {took / fast:.1f} x")


def update() -> None:
    spectra, classes = synthetic(1010, 1557)
    rows = [(f"class {own}", y) for own, y in zip(classes, spectra, strict=True)]
    with tempfile.TemporaryDirectory() as name:
        old, new, both = (
            materials.write_table(Path(name, f"{len(part)}.csv"), part, np.arange(1557.0))
            for part in (rows[:1000], rows[1000:], rows)
        )
        model, out = Path(name, "old.assay"), Path(name, "new.assay")
        for method in ("auto", "bl", "lrsc"):
            materials.run("train", old, "--out", model, "--method", method)
            slow = seconds(partial(materials.run, "train", both, "--out", out, "--method", method))
            fast = seconds(partial(materials.run, "update", model, new, "--out", out))
            print(f"update, {method}: {fast:.1f} s, anew {slow:.1f} s: {slow / fast:.1f} x")


if __name__ == "__main__":
    for job in (swarm, bl, lasso, update):
        if job.__name__ in sys.argv[1:] or not sys.argv[1:]:
            job()
