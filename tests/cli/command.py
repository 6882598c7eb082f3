"""What the end-to-end tests share: running the command in a folder of its own, and NumPy's answers."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

EXECUTABLE = os.environ["POOLFFT_TEST_EXECUTABLE"]
# Ends just before the number of ranks.
MPIEXEC = os.environ["POOLFFT_TEST_MPIEXEC"].split("|")
# With these, a job outlives its first dead rank. Empty for an MPI that has no such mode.
RECOVERY_FLAGS = [flag for flag in os.environ.get("POOLFFT_TEST_RECOVERY_FLAGS", "").split("|") if flag]
TIMEOUT_SECONDS = 60


def with_fault(fault):
    """Goes before the executable, so that it suffers one of the faults in faults.cpp."""
    return ["env", "LD_PRELOAD=" + os.environ["POOLFFT_TEST_FAULTS"], "POOLFFT_TEST_FAULT=" + fault]


def random_array(shape, dtype="float64"):
    dtype = np.dtype(dtype)
    generator = np.random.default_rng(1)
    if dtype.kind == "b":
        return generator.random(shape) < 0.5
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return generator.integers(limits.min, limits.max, shape, dtype.newbyteorder("=")).astype(dtype)
    values = generator.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * generator.standard_normal(shape)
    return values.astype(dtype)


def numpy_transform(array, inverse=False, real=False, nx=None, norm=None, axes=None):
    """Computed in double, and rounded to the type that the command must give."""
    single = array.dtype.name in ("float16", "float32", "complex64")
    wide = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
    function = getattr(np.fft, ("i" if inverse else "") + ("r" if real else "") + "fftn")
    if norm == "none":
        norm = "forward" if inverse else "backward"
    axes = [int(axis) for axis in axes.split(",")] if axes else range(array.ndim)
    lengths = (*(array.shape[axis] for axis in axes[:-1]), nx) if nx else None
    result = function(wide, s=lengths, axes=axes, norm=norm)
    return result.astype(np.complex64 if result.dtype.kind == "c" else np.float32) if single else result


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def start(self, command, **options):
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            **options,
        }
        return subprocess.Popen([str(word) for word in command], cwd=self.folder, **options)

    def finish(self, process, piped=None):
        try:
            output, errors = process.communicate(piped, timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            process.terminate()  # Unlike SIGKILL, this lets mpirun end its ranks.
            process.communicate(timeout=TIMEOUT_SECONDS)
            raise
        return subprocess.CompletedProcess(process.args, process.returncode, output, (errors or b"").decode())

    def poolfft(self, *arguments, ranks=None, before=(), piped=None, **options):
        launcher = [*MPIEXEC, ranks] if ranks else []
        if piped is not None:
            options["stdin"] = subprocess.PIPE
        return self.finish(self.start([*launcher, *before, EXECUTABLE, *arguments], **options), piped)

    def succeed(self, *arguments, **options):
        result = self.poolfft(*arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        if not options.get("ranks"):
            self.assertEqual(result.stderr, "")
        return result.stdout

    def report(self, *arguments, **options):
        return json.loads(self.succeed(*arguments, "--json", **options))

    def assert_one_line(self, result, status, *phrases):
        """A launcher may add lines of its own."""
        self.assertEqual(result.returncode, status, result.stderr)
        lines = [line for line in result.stderr.splitlines() if not line.startswith("poolfft: injected")]
        if result.args[0] == MPIEXEC[0]:
            lines = [line for line in lines if line.startswith("poolfft: ")]
        self.assertEqual(len(lines), 1, result.stderr)
        for phrase in phrases:
            self.assertIn(phrase, lines[0])

    def assert_close(self, result, expected):
        self.assertEqual((result.shape, result.dtype), (expected.shape, expected.dtype))
        # The library's bound, and as much again for NumPy.
        bound = 4 * np.finfo(expected.dtype).eps * np.sqrt(max(1, np.log2(expected.size)))
        self.assertLessEqual(np.linalg.norm(result - expected), bound * np.linalg.norm(expected))

    def assert_holds(self, name, expected):
        self.assert_close(np.load(self.folder / name), expected)

    def check_transform(self, array, *extra_flags, ranks=None, version=None, **options):
        with open(self.folder / "in.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
        flags = [
            f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items() if value
        ]
        self.succeed("transform", "in.npy", "out.npy", *flags, *extra_flags, ranks=ranks)
        self.assert_holds("out.npy", numpy_transform(array, **options))
        self.assertEqual(self.files(), ["in.npy", "out.npy"])
