"""The command under mpirun."""

import os
import re
import shlex

import numpy as np
from command import EXECUTABLE, MPIEXEC, CommandTest, random_array, with_fault


class Info(CommandTest):
    def test_each_rank_has_a_row(self):
        table = self.succeed("info", "--workers", 1, ranks=3).decode()
        self.assertEqual(re.findall(r"workers of rank (\d) +1 \(CPU \d+\)", table), ["0", "1", "2"])


class Transform(CommandTest):
    def test_uneven_slabs(self):
        self.check_transform(random_array((25, 43, 73), "float32"), real=True, ranks=2)

    def test_fortran_order_over_messages(self):
        array = np.asfortranarray(random_array((1000, 4, 5), ">c16"))
        self.check_transform(array, "--transport", "messages", ranks=3)

    def test_pencils_with_cropping(self):
        array = random_array((4, 7, 6), "complex128")
        self.check_transform(array, "--process-grid", "1x3", inverse=True, real=True, nx=7, ranks=3)

    def test_ranks_with_nothing(self):
        self.check_transform(random_array((10,), "int16"), ranks=3)

    def test_one_warning_counts_all_ranks(self):
        np.save(self.folder / "in.npy", np.full((4, 2, 2), np.nan))
        self.assert_one_line(self.poolfft("transform", "in.npy", "in.npy", ranks=2), 0, "16 elements")


class Failures(CommandTest):
    TRANSFORM = (EXECUTABLE, "transform", "data.npy", "data.npy")

    def setUp(self):
        super().setUp()
        self.array = random_array((4, 4, 4))
        np.save(self.folder / "data.npy", self.array)

    def run_with_second_rank(self, second, before=()):
        # srun takes a second program only on another node.
        commands = (shlex.join([*before, *own]) for own in (self.TRANSFORM, second))
        script = 'if [ "${{PMIX_RANK:-$PMI_RANK}}" = 0 ]; then exec {}; else exec {}; fi'.format(*commands)
        command = [*MPIEXEC, 2, "sh", "-c", script]
        result = self.finish(self.start(command))
        self.assertEqual(self.files(), ["data.npy"])
        np.testing.assert_array_equal(np.load(self.folder / "data.npy"), self.array)
        return result

    def test_a_file_that_one_rank_lacks(self):
        show_status = ["sh", "-c", '"$@"; echo status $?', "sh"]
        result = self.run_with_second_rank([EXECUTABLE, "transform", "absent.npy", "data.npy"], show_status)
        self.assert_one_line(result, 0, "absent.npy: No such file", "rank 1")
        self.assertEqual(result.stdout.splitlines(), [b"status 2"] * 2)

    def test_a_disk_that_is_full_for_one_rank(self):
        result = self.run_with_second_rank([*with_fault("full-disk"), *self.TRANSFORM])
        self.assert_one_line(result, 1, "data.npy: ", "No space left", "rank 1")

    def test_a_signal_to_one_rank(self):
        self.assertNotEqual(
            self.run_with_second_rank([*with_fault("terminate"), *self.TRANSFORM]).returncode, 0
        )

    def test_a_pipe_is_refused_without_waiting_for_it(self):
        os.mkfifo(self.folder / "pipe")
        self.assert_one_line(self.poolfft("transform", "pipe", "out.npy", ranks=2), 2, "pipe: several ranks")


class OtherCommands(CommandTest):
    def test_the_demo_prints_once(self):
        self.assertEqual(self.succeed(ranks=2).count(b"0.250000000000"), 1)

    def test_bench_beside_the_distributed_peers(self):
        flags = "--shape 8x6x10 --rounds 1 --transport messages --versus-policy static"
        contenders = self.report("bench", *flags.split(), ranks=2)["results"][0]["contenders"]
        built = os.environ["POOLFFT_TEST_PEERS"].split("|")
        peers = [peer for peer in ("fftw-mpi", "heffte") if peer in built]
        self.assertEqual([one["name"] for one in contenders], ["poolfft", "poolfft-static", *peers, "sweeps"])
        self.assertGreater(contenders[0]["bytes_sent"], 0)
        self.assertEqual(contenders[1]["tasks_moved"], 0)

    def test_bench_beside_the_floor_between_nodes(self):
        # The first has uneven slabs, and several pieces for each peer.
        for flags in [
            "--shape 100x101x120",
            "--shape 7x5x9 --real --free-output --inject slow:rank=1,factor=2",
        ]:
            report = self.report("bench", *flags.split(), "--rounds=1", "--peers=exchange", ranks=3)
            names = [one["name"] for one in report["results"][0]["contenders"]]
            self.assertEqual(names, ["poolfft", "exchange"])

    def test_bench_with_a_transposed_real_spectrum_under_load(self):
        flags = "--shape 8x6x9 --rounds 1 --real --free-output --arrays host --load rank=1 --suggested-boxes"
        self.assertIn(b"suggested boxes", self.succeed("bench", *flags.split(), ranks=2))
