"""A step of examples/cahn_hilliard.py at 128^3 beside mpi4py-fft, in turns. Run it under mpirun."""

import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import poolfft
from mpi4py import MPI

N, KAPPA, DT, ROUNDS = 128, 1.0, 0.1, 15
Way = tuple[Callable[[], object], Callable[[], Any]]
start = np.random.default_rng(1).uniform(-0.5, 0.5, (N, N, N))


def cube(tile: object, c: Any) -> None:
    c *= c * c - 1


def advance(tile: object, potential: Any, gain: Any, damping: Any, c: Any) -> None:
    c *= damping
    c -= gain * potential


def cube_in_loops(tile: object, c: Any) -> None:
    for z in range(c.shape[0]):
        for y in range(c.shape[1]):
            for x in range(c.shape[2]):
                c[z, y, x] *= c[z, y, x] * c[z, y, x] - 1


def advance_in_loops(tile: object, potential: Any, gain: Any, damping: Any, c: Any) -> None:
    for z in range(c.shape[0]):
        for y in range(c.shape[1]):
            for x in range(c.shape[2]):
                c[z, y, x] = damping[z, y, x] * c[z, y, x] - gain[z, y, x] * potential[z, y, x]


def factors(kz: Any, ky: Any, kx: Any) -> tuple[Any, Any]:
    k2 = (2 * np.pi / N) ** 2 * (kz**2 + ky**2 + kx**2)
    damping = 1 / (1 + DT * KAPPA * k2**2)
    return DT * k2 * damping, damping


def with_poolfft(in_space: Any, in_spectrum: Any) -> Way:
    runtime = poolfft.Runtime(MPI.COMM_WORLD)
    plan = poolfft.Plan(runtime, (N, N, N), float, free_output=True)
    c, potential = plan.forward(start[plan.input_box.slices], plan.make_output()), plan.make_output()
    graph = poolfft.Graph(runtime)
    graph.through_space(plan, c, in_space, potential, movable=True)
    graph.apply(plan.output_domain, in_spectrum, reads=[potential, *factors(*plan.wavenumbers())], writes=[c])
    return lambda: runtime.submit(graph).wait(), lambda: plan.backward(c)


def with_peer() -> Way:
    peer = importlib.import_module("mpi4py_fft")
    plan = peer.PFFT(
        MPI.COMM_WORLD, (N, N, N), dtype=float, grid=(-1,), collapse=True, planner_effort="FFTW_MEASURE"
    )
    c = plan.forward(start[plan.local_slice(False)]).copy()
    k = np.fft.fftfreq(N, 1 / N)
    gain, damping = factors(*np.ix_(*(k[own] for own in plan.local_slice(True))))

    def step() -> None:
        cube(None, plan.backward(c))
        advance(None, plan.forward(), gain, damping, c)

    return step, lambda: plan.backward(c)


ways = {
    "mpi4py-fft": with_peer(),
    "NumPy functions": with_poolfft(cube, advance),
    "Numba": with_poolfft(poolfft.jit(cube_in_loops), poolfft.jit(advance_in_loops)),
}
seconds: dict[str, list[float]] = {name: [] for name in ways}
for turn in range(ROUNDS + 1):
    for name in list(ways)[:: (-1) ** turn]:
        MPI.COMM_WORLD.Barrier()
        began = time.perf_counter()
        ways[name][0]()
        MPI.COMM_WORLD.Barrier()
        seconds[name].append(time.perf_counter() - began)
for name, (_, result) in ways.items():
    np.testing.assert_allclose(result(), ways["mpi4py-fft"][1](), rtol=0, atol=1e-12)
    ratios = np.divide(seconds["mpi4py-fft"], seconds[name])[1:]
    if MPI.COMM_WORLD.rank == 0:
        print(f"{name:16} {1e3 * np.median(seconds[name]):8.2f} ms  {np.median(ratios):.2f} times as fast")
