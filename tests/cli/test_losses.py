"""`transform` on a job that loses a rank."""

import unittest

import numpy as np
from command import (
    EXECUTABLE,
    MPIEXEC,
    RECOVERY_FLAGS,
    CommandTest,
    numpy_transform,
    random_array,
    with_fault,
)

# Far longer than the tests' own limit, so that only ending the frozen rank gets a job out.
FREEZE = "stall:rank={},after=1,for=600s"


@unittest.skipUnless(RECOVERY_FLAGS, "this MPI ends a job with its first dead rank")
class Losses(CommandTest):
    def transform(self, array, fault, *flags, ranks=3, launcher_flags=RECOVERY_FLAGS):
        np.save(self.folder / "data.npy", array)
        # With equal shares, the victim is sure to start the task at which the fault fires.
        flags = [*flags, "--policy=owner", "--workers=1", "--grain=16", "--timeout=1", f"--inject={fault}"]
        launcher = [MPIEXEC[0], *launcher_flags, *MPIEXEC[1:], ranks]
        result = self.finish(self.start([*launcher, EXECUTABLE, "transform", "data.npy", "data.npy", *flags]))
        self.assertEqual(self.files(), ["data.npy"])
        return result

    def test_the_first_rank_dies(self):
        array = random_array((20, 24, 18), "complex128")
        result = self.transform(array, "kill:rank=0,after=2", "--resilient")
        self.assert_one_line(result, 0, "warning: lost rank 0;")
        self.assert_holds("data.npy", numpy_transform(array))

    def test_the_first_rank_freezes(self):
        array = np.asfortranarray(random_array((20, 24, 18), "float32"))
        for launcher_flags in (RECOVERY_FLAGS, []):
            with self.subTest(launcher_flags):
                flags = ["--resilient", "--real"]
                result = self.transform(
                    array, FREEZE.format(0), *flags, ranks=2, launcher_flags=launcher_flags
                )
                self.assert_one_line(result, 0, "warning: lost rank 0;")
                self.assert_holds("data.npy", numpy_transform(array, real=True))

    def test_a_rank_wakes_after_it_was_given_up(self):
        array = random_array((20, 24, 6), "complex128")
        flags = ["--resilient", "--real", "--inverse", "--nx=19"]
        result = self.transform(array, "stall:rank=1,after=1,for=1150ms", *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("given up", result.stderr)
        self.assert_holds("data.npy", numpy_transform(array, real=True, inverse=True, nx=19))

    def test_without_resilience_the_error_is_printed_once_and_the_file_stays(self):
        array = random_array((20, 24, 18))
        # mpirun returns 0 in its recovery mode, whatever the ranks return.
        for fault, launcher_flags, status in [
            ("kill:rank=0,after=2", RECOVERY_FLAGS, 0),
            (FREEZE.format(0), [], 1),
        ]:
            with self.subTest(fault):
                result = self.transform(array, fault, "--transport=messages", launcher_flags=launcher_flags)
                self.assert_one_line(result, status, "poolfft: rank 0 ")
                np.testing.assert_array_equal(np.load(self.folder / "data.npy"), array)


@unittest.skipUnless(RECOVERY_FLAGS, "this MPI ends a job with its first dead rank")
class LossesAroundTheTransform(CommandTest):
    def transform(self, fault, *flags, timeout=1, launcher_flags=RECOVERY_FLAGS):
        """The first of three ranks has the fault."""
        self.array = random_array((6, 8, 8))
        np.save(self.folder / "data.npy", self.array)
        command = [
            EXECUTABLE,
            "transform",
            "data.npy",
            "data.npy",
            "--resilient",
            f"--timeout={timeout}",
            *flags,
        ]
        launcher = [MPIEXEC[0], *launcher_flags, *MPIEXEC[1:]]
        launch = [*launcher, 1, *with_fault(fault), *command, ":", MPIEXEC[-1], 2, *command]
        result = self.finish(self.start(launch))
        self.assertEqual(self.files(), ["data.npy"])
        return result

    def test_the_job_ends_with_one_error_and_the_file_stays(self):
        # With no timeout, a death must be noticed by itself.
        for fault, timeout, launcher_flags, status in [
            ("kill-planner", 0, RECOVERY_FLAGS, 0),
            ("kill-reader", 0, RECOVERY_FLAGS, 0),
            ("kill", 0, RECOVERY_FLAGS, 0),
            ("freeze", 1, [], 1),
        ]:
            with self.subTest(fault):
                result = self.transform(fault, timeout=timeout, launcher_flags=launcher_flags)
                self.assert_one_line(result, status, "rank 0 died")
                np.testing.assert_array_equal(np.load(self.folder / "data.npy"), self.array)

    def test_a_second_loss_while_the_survivors_write(self):
        result = self.transform("kill", "--policy=owner", "--inject=kill:rank=2")
        self.assert_one_line(result, 0, "rank 0 died", "read or wrote")

    def test_a_slow_disk_is_no_loss(self):
        self.assertNotIn("poolfft: ", self.transform("slow-disk").stderr)
        self.assert_holds("data.npy", numpy_transform(self.array))
