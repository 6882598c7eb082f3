"""On 5 ranks: rank 1 dies before a resilient call, rank 4 in a batch, and rank 0 under a simulation.

The launcher's status says nothing once a rank is killed, so the survivors print their verdict.
"""

import os
import signal

import numpy as np
import poolfft
from mpi4py import MPI

GRID = np.random.default_rng(0).normal(size=(10, 6, 8))
FIRST_RANK = MPI.COMM_WORLD.rank


def part(array, box):
    return array[tuple(slice(start, start + length) for start, length in zip(*box))]


def die_if(condition):
    if condition:
        os.kill(os.getpid(), signal.SIGKILL)


# The first call is healthy, and the survivors make two to recover from the second.
runtime = poolfft.Runtime(MPI.COMM_WORLD, workers=1, policy="owner", inject="kill:rank=4,call=5")
plan = poolfft.Plan(runtime, GRID.shape, np.float64, resilient=True)
plan.reload = lambda box: part(GRID, box)
plan.forward(part(GRID, plan.input_box).copy())
assert plan.recovery() is None
die_if(FIRST_RANK == 1)
own = plan.forward(part(GRID, plan.input_box).copy())
np.testing.assert_allclose(own, part(np.fft.rfftn(GRID), plan.output_box), atol=1e-11)
lost, runtime, plan, sources, results = plan.recovery()
assert lost == (1,) and runtime.ranks == 4
np.testing.assert_allclose(results[0], part(np.fft.rfftn(GRID), plan.output_box), atol=1e-11)

plan.forward_batch([sources[0], 2 * sources[0]])
lost, runtime, plan, sources, results = plan.recovery()
assert lost == (3,)
np.testing.assert_allclose(results[1], part(np.fft.rfftn(2 * GRID), plan.output_box), atol=1e-11)


def set_up(state):
    global plan
    plan = poolfft.Plan(state.runtime, GRID.shape, np.float64)
    # In another order than the plan's own arrays.
    field = np.zeros(plan.input_box.shape, order="F")
    if not state.is_restoring:
        field[...] = part(GRID, plan.input_box)
    state.add("field", plan, "input", field)
    state.add_value("step", np.array(0))


try:
    poolfft.State(runtime, lambda state: state.add_value("step", 0 if FIRST_RANK == 2 else np.array(0)))
    raise AssertionError("a number was taken for a value")
except poolfft.ArgumentError as error:
    assert "NumPy array" in str(error)

state = poolfft.State(runtime, set_up)
assert not state.rebalance() and state.speeds == [1, 1, 1]
while state["step"] < 4:
    try:
        die_if(FIRST_RANK == 0 and state["step"] == 3)
        plan.backward(2 * plan.forward(state["field"]), state["field"])
        state["step"][...] += 1
        if state["step"] % 2 == 0:
            state.save()
    except poolfft.Error:
        assert state.recover() and state["step"] == 2
assert state.lost == (0,)
np.testing.assert_allclose(state["field"], part(16 * GRID, plan.input_box), atol=1e-11)
print(f"right on {state.runtime.comm.allreduce(1)} ranks", flush=True)
os._exit(0)  # MPI_Finalize may wait for the dead.
