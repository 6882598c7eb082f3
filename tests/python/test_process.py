"""The package as a guest in Python's process, and as an installation."""

import os
import re
import signal
import sys
import threading
from importlib import metadata
from pathlib import Path

import numpy as np
import poolfft
from checks import PackageTest, random_array

FOLDER = Path(poolfft.__file__).parent


class Process(PackageTest):
    def start_beside(self, work):
        """`work` can start only when this thread gives up the GIL by itself."""
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        gate = threading.Event()
        thread = threading.Thread(target=lambda: gate.wait() and work())
        thread.start()
        self.addCleanup(thread.join)
        gate.set()

    def test_other_threads_run_during_a_call(self):
        plan = poolfft.Plan(poolfft.Runtime(), (64, 64, 64))
        array, out = random_array(plan.shape), plan.make_output()
        seen = threading.Event()
        self.start_beside(seen.set)
        self.assertTrue(any(plan.forward(array, out) is out and seen.is_set() for _ in range(1000)))

    def test_ctrl_c_ends_a_call_early(self):
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, before)
        runtime = poolfft.Runtime(workers=1, grain=8, inject="slow:rank=0,factor=50")
        plan = poolfft.Plan(runtime, (128, 128, 128))
        array, out = random_array(plan.shape), plan.make_output()
        with self.assertRaises(KeyboardInterrupt):
            self.start_beside(lambda: os.kill(os.getpid(), signal.SIGINT))
            plan.forward(array, out)
        self.assertFalse(np.allclose(out, poolfft.fftn(array)))

    def test_it_needs_neither_mpi4py_nor_scipy(self):
        program = "import poolfft, sys; print(poolfft.fftn([1, 1]), {'mpi4py', 'scipy'} & set(sys.modules))"
        self.assertEqual(self.output_of(program), "[2.+0.j 0.+0.j] set()")

    def test_it_loads_no_mpi_without_a_communicator(self):
        program = "import poolfft; poolfft.fft([1, 1]); print('/libmpi' in open('/proc/self/maps').read())"
        self.assertEqual(self.output_of(program), "False")

    def test_the_interpreter_ends_while_daemon_threads_transform(self):
        program = """
import threading, numpy, poolfft
started = threading.Barrier(4)
def work(length):
    ones = numpy.ones((length,) * 3)
    poolfft.fftn(ones)
    started.wait()
    while True:
        poolfft.fftn(ones)
for length in (4, 32, 96):
    threading.Thread(target=work, args=[length], daemon=True).start()
started.wait()
print("done")"""
        for _ in range(3):
            self.assertEqual(self.output_of(program), "done")

    def test_a_forked_child_transforms_and_ends(self):
        program = """
import os, sys, warnings, numpy, poolfft
warnings.simplefilter("ignore", DeprecationWarning)
ones = numpy.ones((64, 64, 64))
poolfft.fftn(ones)
if os.fork() == 0:
    sys.exit(int(poolfft.fftn(ones)[0, 0, 0].real) // 64**2)
print(os.waitstatus_to_exitcode(os.wait()[1]))"""
        self.assertEqual(self.output_of(program), "64")

    def test_multiprocessing_uses_a_plan_of_the_parent(self):
        program = """
import multiprocessing, warnings, numpy, poolfft
warnings.simplefilter("ignore", DeprecationWarning)
plan = poolfft.Plan(poolfft.Runtime(workers=2), (64, 64, 64))
def mean(value):
    return int(plan.forward(numpy.full((64, 64, 64), value, complex))[0, 0, 0].real) // 64**3
mean(1)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(mean, range(4)))"""
        self.assertEqual(self.output_of(program), "[0, 1, 2, 3]")

    def test_the_interpreter_ends_with_a_graph_in_flight(self):
        program = """
import poolfft
runtime = poolfft.Runtime(workers=2)
plan = poolfft.Plan(runtime, (64, 64, 64))
field, graph = plan.make_input(), poolfft.Graph(runtime)
graph.convolve(plan, field, lambda tile, values: values, field)
future = runtime.submit(graph)
print("submitted")"""
        self.assertEqual(self.output_of(program), "submitted")


class Installation(PackageTest):
    def test_it_is_typed_and_versioned(self):
        self.assertTrue((FOLDER / "py.typed").exists() and (FOLDER / "_core.pyi").exists())
        self.assertEqual(poolfft.__version__, metadata.version("poolfft"))

    def test_it_loads_its_own_libraries(self):
        names = "libpoolfft|libstarpu" if os.environ["POOLFFT_STARPU"] != "system" else "libpoolfft"
        loaded = re.findall(rf"(/.*)/({names})[^/\n]*$", Path("/proc/self/maps").read_text(), re.MULTILINE)
        self.assertEqual({name for _, name in loaded}, set(names.split("|")))
        for folder, _ in loaded:
            self.assertTrue(Path(folder).is_relative_to(FOLDER.resolve()), folder)

    def test_device_modules_come_along(self):
        for kind in ("cuda", "opencl"):
            modules = list(FOLDER.glob(f"lib/poolfft/libpoolfft-{kind}-*.so"))
            self.assertEqual(len(modules), os.environ[f"POOLFFT_{kind.upper()}"] == "on")
        if os.environ["POOLFFT_OPENCL"] == "on":
            program = "import poolfft; print(poolfft.Runtime(devices='opencl').info()['devices'])"
            self.assertIn("opencl: ", self.output_of(program))
