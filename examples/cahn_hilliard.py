"""Spinodal decomposition, dc/dt = ∇²(c³ - c - κ∇²c), in a periodic box. Run it with or without mpirun.

A semi-implicit step is one graph, in which c never exists as a whole grid.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import poolfft
from mpi4py import MPI
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
KAPPA, DT = 1.0, 0.1


def chemical_potential(tile: poolfft.Tile, c: Array) -> None:
    c *= c * c - 1


def advance(tile: poolfft.Tile, potential: Array, gain: Array, damping: Array, c: Array) -> None:
    c[:] = damping * c - gain * potential


def power(tile: poolfft.Tile, weight: Array, c: Array) -> float:
    return float(np.sum(weight * (c.real * c.real + c.imag * c.imag)))


def with_numpy(c: Array, steps: int) -> Array:
    """The same on one whole grid."""
    k = 2 * np.pi * np.fft.fftfreq(len(c))
    k2 = k[:, None, None] ** 2 + k[:, None] ** 2 + k**2
    for _ in range(steps):
        c = np.fft.ifftn((np.fft.fftn(c) - DT * k2 * np.fft.fftn(c**3 - c)) / (1 + DT * KAPPA * k2**2)).real
    return c


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=64, help="points along each axis, one length unit apart")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument(
        "--numba", action="store_true", help="compile the functions, so that no worker needs the GIL"
    )
    arguments = parser.parse_args()
    n, steps = arguments.n, arguments.steps
    prepared: Callable[[Callable[..., object]], Any] = (
        poolfft.jit if arguments.numba else lambda function: function
    )

    runtime = poolfft.Runtime(MPI.COMM_WORLD)
    plan = poolfft.Plan(runtime, (n, n, n), np.float64, norm="forward", free_output=True)
    start = np.random.default_rng(1).uniform(-0.5, 0.5, (n, n, n))
    c, potential = plan.forward(start[plan.input_box.slices], plan.make_output()), plan.make_output()
    kz, ky, kx = plan.wavenumbers()
    k2 = (2 * np.pi / n) ** 2 * (kz**2 + ky**2 + kx**2)
    damping = 1 / (1 + DT * KAPPA * k2**2)

    step = poolfft.Graph(runtime)
    step.through_space(plan, c, prepared(chemical_potential), potential, movable=True)
    step.apply(
        plan.output_domain, prepared(advance), reads=[potential, DT * k2 * damping, damping], writes=[c]
    )
    measure = poolfft.Graph(runtime)
    # Most modes of a half spectrum stand for two.
    weight = np.where(2 * kx % n == 0, 1.0, 2.0) * np.ones_like(k2)
    mean_square = measure.reduce("sum", plan.output_domain, prepared(power), reads=[weight, c])

    step.prepare()
    began = time.perf_counter()
    for _ in range(steps):
        runtime.submit(step).wait()
    seconds = time.perf_counter() - began
    runtime.submit(measure).wait()
    if runtime.rank == 0:
        print(f"mean square {mean_square.value():.12f}, {1e3 * seconds / max(steps, 1):.2f} ms a step")

    expected = with_numpy(start, steps)
    np.testing.assert_allclose(plan.backward(c), expected[plan.input_box.slices], rtol=0, atol=1e-12)
    np.testing.assert_allclose(mean_square.value(), np.mean(expected**2), rtol=1e-12)


if __name__ == "__main__":
    main()
