"""`poolfft run` on programs that know only FFTW."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
from command import EXECUTABLE, MPIEXEC, CommandTest

HOST = os.environ["POOLFFT_TEST_HOST"]
HABITS = os.environ["POOLFFT_TEST_HABITS"]
CRYSTAL = Path(__file__).resolve().parents[3] / "bench/applications/crystal.ctl"
LARGE = "48x48x48, double, real to complex"
# Elsewhere the rule leaves every plan to FFTW.
HAS_AVX2 = " avx2 " in Path("/proc/cpuinfo").read_text()
HAS_AVX512 = " avx512vl " in Path("/proc/cpuinfo").read_text()


class Run(CommandTest):
    def errors_of(self, *arguments, **options):
        result = self.poolfft("run", *arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def test_prints_nothing_unasked(self):
        self.succeed("run", "--", HOST)

    @unittest.skipUnless(HAS_AVX2, "needs AVX2")
    def test_report_tells_who_ran_each_plan_and_why(self):
        report = self.errors_of("--report", "--", HOST)
        self.assertIn("ran 1 of 2 plans, and 3 of 4 calls", report)
        self.assertRegex(report, LARGE + r" +1 +3 +0\.\d+  poolfft, 1 worker: faster")
        self.assertRegex(report, r"  8, double, real to complex +1 +1 +0\.\d+  FFTW: small")

    @unittest.skipUnless(HAS_AVX2, "needs AVX2")
    def test_fftw_keeps_more_plans_without_avx512(self):
        script = "import ctypes; ctypes.CDLL(None).fftw_plan_dft_3d(16, 32, 32, None, None, -1, 64)"
        report = self.errors_of("--report", "--", sys.executable, "-c", script)
        self.assertIn("1 worker: faster" if HAS_AVX512 else "FFTW: small without AVX-512", report)

    @unittest.skipUnless(HAS_AVX2, "needs AVX2")
    def test_a_large_prime_needs_many_lines(self):
        for lines, verdict in ((512, "1 worker: faster"), (16, "FFTW: few lines with a large prime factor")):
            script = f"import ctypes; ctypes.CDLL(None).fftw_plan_dft_2d({lines}, 2039, None, None, -1, 64)"
            self.assertIn(verdict, self.errors_of("--report", "--", sys.executable, "-c", script))

    def test_plans_can_be_all_or_none(self):
        self.assertIn("ran 2 of 2 plans", self.errors_of("--report", "--plans=all", "--", HOST))
        self.assertIn("ran 0 of 2 plans", self.errors_of("--report", "--plans=none", "--", HOST))

    def test_workers_follow_the_host_unless_given(self):
        for flags, threads, workers in (
            ([], 0, 1),
            ([], 2, 2),
            (["--workers=1"], 2, 1),
            (["--workers=2"], 0, 2),
        ):
            report = self.errors_of("--report", "--plans=all", *flags, "--", HOST, threads)
            self.assertRegex(report, f"{LARGE}.*poolfft, {workers} worker")

    def test_check_reports_rounding_errors(self):
        found = re.search(
            r"difference from FFTW in 4 calls was (\S+)", self.errors_of("--check", "--plans=all", "--", HOST)
        )
        self.assertTrue(0 < float(found[1]) < 2e-15, found[0])
        self.assertIn("nothing to check", self.errors_of("--check", "--plans=none", "--", HOST))

    def test_runtime_flags_reach_a_child_in_another_folder(self):
        flags = ["--plans=all", "--stats=stats.json", "--trace=trace.json"]
        self.succeed("run", *flags, "--", "sh", "-c", 'cd / && "$0" && true', HOST)
        self.assertEqual(len(json.loads((self.folder / "stats.json").read_text())["runs"]), 4)
        self.assertTrue(
            any(
                event["ph"] == "X"
                for event in json.loads((self.folder / "trace.json").read_text())["traceEvents"]
            )
        )

    def test_faults_are_retried_or_end_the_program(self):
        self.assertIn("injected", self.errors_of("--plans=all", "--inject=fail-task:rate=0.1", "--", HOST))
        result = self.poolfft("run", "--plans=all", "--inject=fail-task:rate=1", "--", HOST)
        self.assert_one_line(result, 1, "a transform failed")

    def test_sees_an_fftw_that_a_plugin_brings(self):
        script = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).transform(2))"
        report = self.errors_of(
            "--report", "--plans=all", "--", sys.executable, "-c", script, os.environ["POOLFFT_TEST_PLUGIN"]
        )
        self.assertRegex(report, f"{LARGE}.*poolfft, 2 workers")

    def test_a_host_may_trap_arithmetic_errors(self):
        self.succeed("run", "--plans=all", "--workers=2", "--", HABITS, "trap")

    def test_a_host_may_fork_while_its_threads_transform(self):
        for workers in 1, 2:
            self.succeed("run", "--plans=all", f"--workers={workers}", "--", HABITS, "fork")

    def test_threads_may_make_the_first_plans_at_once(self):
        self.succeed("run", "--plans=all", "--", HABITS, "planners")

    def test_plans_from_a_library_handle_stay_fftws(self):
        result = self.poolfft("run", "--plans=all", "--report", "--", HABITS, "handle")
        self.assert_one_line(result, 0, "made no FFTW call")

    def test_a_host_keeps_the_cpp_library_that_its_plugins_need(self):
        def library_of(program):
            result = self.poolfft("run", "--", "env", "LD_TRACE_LOADED_OBJECTS=1", program)
            return re.search(r"libstdc\+\+\.so\.6 => (\S+)", result.stdout.decode())[1]

        own = self.folder.resolve() / "environment/libstdc++.so.6"
        own.parent.mkdir()
        own.symlink_to(library_of(HOST))
        self.assertEqual(library_of(shutil.copy(HOST, own.parent)), str(own))

    def test_arguments_and_status_pass_unchanged(self):
        words = ["--", "--report", "[a,b]", "++", "", "run"]
        result = self.poolfft("run", "--", "sh", "-c", 'printf "<%s>" "$@"; exit 7', "sh", *words)
        self.assertEqual(result.stdout.decode(), "".join(f"<{word}>" for word in words))
        self.assert_one_line(result, 7, "'sh' made no FFTW call")

    def test_signals_pass_both_ways(self):
        self.assertEqual(self.poolfft("run", "--", "sh", "-c", "kill -USR1 $$").returncode, -signal.SIGUSR1)
        script = "trap 'exit 9' TERM; echo; while :; do sleep 0.05; done"
        process = self.start([EXECUTABLE, "run", "--", "sh", "-c", script])
        process.stdout.readline()
        process.terminate()
        self.assertEqual(self.finish(process).returncode, 9)

    def test_mistakes_get_one_line(self):
        self.assert_one_line(
            self.poolfft("run", "--", "no-such-program"), 127, "no-such-program", "No such file"
        )
        self.assert_one_line(self.poolfft("run", "--", self.folder), 126, "Permission denied")
        self.assert_one_line(self.poolfft("run"), 2, "expected -- and a program")
        self.assert_one_line(self.poolfft("run", HOST), 2, "-- PROGRAM")
        self.assert_one_line(self.poolfft("run", "--workers=many", "--", HOST), 2, "--workers is 'many'")
        self.assert_one_line(self.poolfft("run", "--plans=some", "--", HOST), 2, "faster, all, none")

    def test_bad_variables_warn_once_and_leave_plans_to_fftw(self):
        for variable in "POOLFFT_POLICY", "POOLFFT_FFTW_CHECK":
            result = self.poolfft("run", "--plans=all", "--", "env", f"{variable}=odd", HOST)
            self.assert_one_line(result, 0, f"{variable} is 'odd'", "FFTW runs")

    def test_another_mpi_gets_one_warning(self):
        result = self.poolfft("run", "--", os.environ["POOLFFT_TEST_OTHER_MPI"])
        self.assert_one_line(result, 0, "MPI (Another MPI 9) is not the one")


@unittest.skipUnless(shutil.which("mpb") and shutil.which("mpb-mpi") and HAS_AVX2, "needs MPB and AVX2")
class Mpb(CommandTest):
    def frequencies(self, *command):
        result = self.finish(
            self.start(
                [*command, "resolution=32", "tolerance=1e-2", CRYSTAL],
                env=os.environ | {"OMP_NUM_THREADS": "1"},
            )
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        line = re.findall(r"^freqs:, 1,.*", result.stdout.decode(), re.M)[0]
        return np.array(line.split(", ")[6:], float), result.stderr

    def check(self, launcher, program, plan):
        expected, _ = self.frequencies(*launcher, program)
        found, report = self.frequencies(*launcher, EXECUTABLE, "run", "--report", "--check", "--", program)
        self.assertEqual(len(expected), 4)
        np.testing.assert_allclose(found, expected, rtol=1e-5)
        self.assertRegex(report, rf"12 of 32x32x32, double, {plan} .*poolfft, 1 worker")
        self.assertLess(float(re.search(r"calls was (\S+)", report)[1]), 2e-15)

    def test_frequencies_stay_the_same(self):
        self.check([], "mpb", "forward, in place")
        programs = [shutil.which("mpb-mpi"), EXECUTABLE]
        needs = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
        if len(set(re.findall(r"libmpi(?:ch)?\.so\S* => \S+", needs))) > 1:
            self.skipTest("mpb-mpi has another MPI")
        self.check([*MPIEXEC, 2], "mpb-mpi", r"\w+, in place, transposed out, MPI")
