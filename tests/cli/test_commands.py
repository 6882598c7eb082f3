"""The demo, `info`, `plan` and `bench` in one process."""

import os

from command import CommandTest, with_fault


class Program(CommandTest):
    def test_demo(self):
        self.assertIn(b"0.250000000000", self.succeed())

    def test_version_and_help(self):
        self.assertRegex(self.succeed("--version"), rb"^poolfft \d+\.\d+\.\d+\n$")
        self.assertIn(b"transform", self.succeed("--help"))
        self.assertIn(b"--inverse", self.succeed("transform", "--help"))

    def test_bad_usage_and_settings(self):
        self.assert_one_line(self.poolfft("--frobnicate"), 2, "--frobnicate", "--help")
        self.assert_one_line(self.poolfft("info", "--workers", "many"), 2, "many")
        self.assert_one_line(self.poolfft("plan", "--shape", "4x4x4", "--grain", "fine"), 2, "fine")

    def test_output_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            self.assert_one_line(self.poolfft("--version", stdout=full), 1, "standard output: No space")

    def test_a_file_without_room_is_a_failure_and_a_bad_path_is_bad_usage(self):
        for command, flag in [("bench", "--stats"), ("bench", "--trace"), ("tune", "--wisdom")]:
            with self.subTest(flag):
                words = [command, "--shape=8x8x8", "--workers=1", "--devices=cpu", flag]
                self.assert_one_line(
                    self.poolfft(*words, "no-room", before=with_fault("no-room")), 1, "No space"
                )
                self.assert_one_line(self.poolfft(*words, "absent/file"), 2, "No such file")

    def test_plans_too_large_to_show_are_refused_with_the_limit(self):
        huge = ["plan", "--shape=1000000x1000000x1000", "--grain=line"]
        self.assertEqual(self.report(*huge)["tasks"], 10**12 + 2 * 10**9)
        self.assert_one_line(self.poolfft(*huge, "--ranks=2"), 2, "waves", "limit")
        self.assert_one_line(self.poolfft(*huge, "--ranks=1000000"), 2, "262144")
        self.assert_one_line(
            self.poolfft("plan", "--shape=4096x4096x4096", "--grain=line", "--dot=g"), 2, "limit"
        )
        self.assertEqual(self.files(), [])


class Info(CommandTest):
    def test_table(self):
        self.assertRegex(self.succeed("info").decode(), r"(?s)workers .*SIMD target .*poolfft ")

    def test_devices(self):
        self.assertEqual(self.report("info", "--devices", "cpu")["devices"], [])
        result = self.poolfft("info", "--devices", "cpu,opencl")
        if result.returncode == 1:
            self.skipTest(result.stderr)
        device = self.report("info", "--devices", "cpu,opencl")["devices"][0]
        self.assertEqual(device["kind"], "opencl")
        self.assertGreater(device["memory_bytes"], 0)
        self.assertIn(device["name"], result.stdout.decode())

    def test_a_flag_beats_a_variable(self):
        environment = {**os.environ, "POOLFFT_POLICY": "owner"}
        self.assertEqual(self.report("info", env=environment)["policy"], "owner")
        info = self.report("--policy", "static", "info", "--workers", 1, env=environment)
        self.assertEqual((info["policy"], info["workers"]), ("static", 1))
        self.assertIn(info["simd_target"], info["simd_targets"])


class Plan(CommandTest):
    LINES = ("plan", "--shape", "4x4x4", "--grain", "line", "--fusion", "unfused")

    def test_counts_line_tasks(self):
        stages = self.report(*self.LINES)["stages"]
        self.assertEqual(
            [(stage["name"], stage["tasks"]) for stage in stages], [("Z", 16), ("Y", 16), ("X", 16)]
        )
        self.assertRegex(self.succeed(*self.LINES), rb"total +48\n")

    def test_draws_the_graph(self):
        graph = self.succeed(*self.LINES, "--dot")
        self.assertTrue(graph.startswith(b"digraph"))
        self.assertIn(b"total", self.succeed(*self.LINES, "--dot", "graph.dot"))
        self.assertEqual((self.folder / "graph.dot").read_bytes(), graph)

    def test_sizes_beyond_32_bits_are_exact(self):
        plan = self.report("plan", "--shape", "2048x1024x1024", "--real", "--precision", "single")
        self.assertEqual((plan["input_bytes"], plan["output_bytes"]), (2**33, 2**21 * 513 * 8))

    def test_one_rank_of_thousands(self):
        arguments = ("plan", "--shape", "8192x8192x8192", "--ranks", 8192, "--rank", 4000, "--in-place")
        plan = self.report(*arguments)
        self.assertEqual(plan["input_bytes"], 8192**2 * 16)
        self.assertGreater(plan["messages"], 0)
        self.assertGreaterEqual(plan["bytes_sent"] / plan["messages"], 64 * 1024)
        self.assertRegex(self.succeed(*arguments), rb"rank 4000 of 8192(?s:.*)messages +\d+")

    def test_an_axis_beyond_the_limit(self):
        self.assert_one_line(self.poolfft("plan", "--shape", f"1x1x{2**24 + 1}"), 2, str(2**24 + 1))


class Bench(CommandTest):
    SMALL = ("bench", "--shape", "6x4x5", "--rounds", 1)

    def require_fftw(self):
        if "fftw" not in os.environ["POOLFFT_TEST_PEERS"].split("|"):
            self.skipTest("this build has no threaded FFTW")

    def test_reports_each_shape_and_peer(self):
        self.require_fftw()
        results = self.report("bench", "--shape", "8x8x8", "1x3x7", "--rounds", 6)["results"]
        self.assertEqual([result["shape"] for result in results], [[8, 8, 8], [1, 3, 7]])
        self.assertEqual(
            [contender["name"] for contender in results[0]["contenders"]], ["poolfft", "fftw", "sweeps"]
        )
        self.assertEqual(results[0]["array_bytes"], 8**3 * 16)
        ours, fftw, _ = results[0]["contenders"]
        ratios = sorted(theirs / our for theirs, our in zip(fftw["samples"], ours["samples"]))
        self.assertEqual(
            fftw["ratio"], {"median": (ratios[2] + ratios[3]) / 2, "interval": [ratios[0], ratios[5]]}
        )

    def test_each_kind_of_problem_is_right(self):
        for flags in [
            "--out-of-place --precision single --arrays host",
            "--real --versus-policy static --load threads=1",
            "--real --in-place --precision single --suggested-boxes",
        ]:
            with self.subTest(flags):
                self.assertRegex(self.succeed(*self.SMALL, *flags.split()), rb"\n  poolfft +[\d.]+ [um]?s ")

    def test_a_wrong_result_is_a_failure(self):
        self.require_fftw()
        result = self.poolfft(*self.SMALL, before=with_fault("idle-fftw"))
        self.assert_one_line(result, 1, "fftw gave a wrong result for 6x4x5")
        self.assertIn(b"WRONG", result.stdout)

    def test_wisdom_of_both_precisions_is_kept(self):
        self.require_fftw()
        for precision in ("double", "single", "double"):
            self.succeed(*self.SMALL, "--precision", precision, "--fftw-wisdom", "wisdom")
        wisdom = (self.folder / "wisdom").read_text()
        self.assertEqual((wisdom.count(" fftw_wisdom "), wisdom.count(" fftwf_wisdom ")), (1, 1))

    def test_another_file_is_not_overwritten_with_wisdom(self):
        self.require_fftw()
        (self.folder / "notes").write_text("mine\n")
        self.assert_one_line(self.poolfft(*self.SMALL, "--fftw-wisdom", "notes"), 2, "notes: ")
        self.assertEqual((self.folder / "notes").read_text(), "mine\n")

    def test_impossible_requests(self):
        self.assert_one_line(self.poolfft("bench", "--peers", "mkl"), 2, "mkl", "sweeps")
        self.assert_one_line(self.poolfft("bench", "--peers", "fftw-mpi"), 2, "mpirun")
        self.assert_one_line(self.poolfft("bench", "--load", "rank=1"), 2, "no rank 1")
        self.assert_one_line(self.poolfft("bench", "--load", "worker=100000"), 2, "no worker 100000")
