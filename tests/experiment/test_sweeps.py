"""Whole experiments. Most use launcher.py, which can misbehave, in place of mpirun."""

import csv
import json
import re
import signal
import sys
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from command import EXECUTABLE, MPIEXEC, RECOVERY_FLAGS, TIMEOUT_SECONDS, CommandTest, with_fault

LAUNCHER = [sys.executable, str(Path(__file__).resolve().with_name("launcher.py")), "{ranks}"]
PAIR = 'shape = "8x8x8"\nworkers = 1\npolicy = ["static", "z-first"]'


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class ExperimentTest(CommandTest):
    def write(self, sweep, launcher=LAUNCHER, **top):
        top = {"version": 1, "repeats": 1, "calls": 1, **top, **({"launcher": launcher} if launcher else {})}
        lines = [f"{key.replace('_', '-')} = {json.dumps(value)}" for key, value in top.items()]
        (self.folder / "e.toml").write_text("\n".join([*lines, "[[sweep]]", sweep]), encoding="utf-8")

    def rows(self, name):
        with open(self.folder / "e-results" / name, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def outcomes(self):
        return [row["outcomes"] for row in self.rows("summary.csv")]

    def launched_policies(self):
        return re.findall(r"--policy=(\S+)", (self.folder / "launched").read_text())

    def misbehave(self, launch, how):
        (self.folder / f"{how}-{launch}").touch()

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def hanging_process(self):
        self.wait_until((self.folder / "hanging").exists)
        return int((self.folder / "hanging").read_text())


class Reports(ExperimentTest):
    def test_a_slowdown_from_file_to_page(self):
        label = '=<script>alert("é")</script>'
        sweep = f"label = '{label}'\n" + 'shape = "64x64x64"\nworkers = 2\npolicy = ["z-first", "static"]\n'
        self.write(sweep + "slowdown = [1, 4]\nslowed = { worker = 1 }", launcher=None)
        result = self.poolfft("experiment", "e.toml", "--progress")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("launch 8 of 8", result.stderr)
        self.assertIn(b"e-results/report.html", result.stdout)

        cases = self.rows("summary.csv")
        self.assertEqual([(row["label"], row["outcomes"]) for row in cases], [("'" + label, "1 right")] * 4)
        seconds = [float(row["seconds"]) for row in cases]
        self.assertAlmostEqual(float(cases[2]["speedup"]) * seconds[2] / seconds[3], 1, 4)
        self.assertAlmostEqual(float(cases[2]["ideal_seconds"]) / min(seconds[:2]), 1.6, 4)
        for row in self.rows("samples.csv"):
            self.assertTrue(0 < float(row["error"]) < 1e-14 and float(row["last_task_seconds"]) > 0, row)

        page = (self.folder / "e-results/report.html").read_text(encoding="utf-8")
        self.assertIn("<h2>Idle time", page)
        self.assertNotRegex(page, r"<script|src=|href=|url\(|@import")
        for picture in re.findall(r"(?s)<svg.*?</svg>", page):
            ElementTree.fromstring(picture)
        texts = list(ElementTree.parse(self.folder / "e-results/timeline-2.svg").getroot().itertext())
        self.assertIn("Z tasks", texts)
        self.assertEqual(texts[texts.index("static") :].count("work"), 2)
        self.assertEqual([text for text in texts if text.endswith("%")][:2], ["50%", "50%"])

    def test_a_fault_that_never_fired_is_named(self):
        self.write('shape = "64x64x64"\nworkers = 1\ninject = "stall: for=1ms; kill:rank=0,after=500"')
        for _resumed in [False, True]:
            output = self.succeed("experiment", "e.toml").decode()
            page = (self.folder / "e-results/report.html").read_text(encoding="utf-8")
            for text in [output, page]:
                self.assertIn("1 right; a fault never fired", text)
                self.assertIn("kill:rank=0,after=500 never fired in 1 of the 1 launches", text)
            for name in ["summary.csv", "samples.csv"]:
                self.assertEqual(self.rows(name)[0]["unfired_faults"], "kill:rank=0,after=500")

    def test_every_type_is_checked(self):
        for flags in ["--type float32", "--type float64 --out-of-place", "--type complex64 --out-of-place"]:
            sample = json.loads(self.succeed("trial", "--shape", "6x5x7", *flags.split()))
            self.assertEqual(sample["outcome"], "right")
            self.assertEqual(sample["error"] < 1e-14, "float64" in flags)

    def test_a_wrong_result_fails_the_experiment_and_has_no_time(self):
        self.write('shape = "8x8x8"', launcher=[*with_fault("wrong-direction"), *LAUNCHER])
        result = self.poolfft("experiment", "e.toml")
        self.assertEqual(result.returncode, 1)
        self.assertIn("wrong: call 1 has a relative error", result.stderr)
        self.assertEqual(
            [(row["outcomes"], row["seconds"]) for row in self.rows("summary.csv")], [("2 wrong", "")]
        )


class Launches(ExperimentTest):
    def test_rounds_alternate_and_only_new_work_runs(self):
        self.write(PAIR)
        self.succeed("experiment", "e.toml")
        self.assertEqual(self.launched_policies(), ["static", "z-first", "z-first", "static"])
        self.write(PAIR.replace('"static"', '{ value = "static", label = "baseline" }'), repeats=2)
        with open(self.folder / "e-results/journal.jsonl", "a") as journal:
            journal.write('{"key": "cut sh')
        self.succeed("experiment", "e.toml")
        self.succeed("experiment", "e.toml")
        self.assertEqual(self.launched_policies()[4:], ["static", "z-first"])
        self.assertEqual(
            [row["policy_label"] for row in self.rows("samples.csv")], ["baseline"] * 2 + [""] * 2
        )
        self.succeed("experiment", "e.toml", "--fresh", "--repeats", 1)
        self.assertEqual((len(self.launched_policies()), self.outcomes()), (10, ["1 right"] * 2))

    def interrupt(self, signal_number):
        self.write(PAIR)
        self.misbehave(4, "hang")
        experiment = self.start([EXECUTABLE, "experiment", "e.toml"])
        self.addCleanup(experiment.kill)
        child = self.hanging_process()
        self.assert_one_line(self.poolfft("experiment", "e.toml"), 1, "another experiment")
        experiment.send_signal(signal_number)
        result = self.finish(experiment)
        self.wait_until(lambda: not is_running(child))
        return result

    def test_an_interruption_reports_what_there_is_and_resumes(self):
        self.assert_one_line(self.interrupt(signal.SIGTERM), 1, "interrupted with 1 to go")
        self.assertEqual(self.outcomes(), ["not run", "1 right"])
        self.succeed("experiment", "e.toml")
        self.assertEqual((len(self.launched_policies()), self.outcomes()), (5, ["1 right"] * 2))

    def test_even_sigkill_ends_the_launch_and_loses_no_other(self):
        self.interrupt(signal.SIGKILL)
        self.succeed("experiment", "e.toml")
        self.assertEqual((len(self.launched_policies()), self.outcomes()), (5, ["1 right"] * 2))

    def test_a_launch_over_the_limit_is_ended_and_runs_again_with_more_time(self):
        self.write('shape = "8x8x8"', time_limit=0.3)
        self.misbehave(1, "hang")
        self.misbehave(2, "hang")
        self.assertEqual(self.poolfft("experiment", "e.toml").returncode, 1)
        self.assertEqual(self.outcomes(), ["2 timed out"])
        self.write('shape = "8x8x8"')
        for path in self.folder.glob("hang-*"):
            path.unlink()
        self.succeed("experiment", "e.toml")
        self.assertEqual(self.outcomes(), ["1 right"])

    def test_a_launcher_that_lingers_after_the_result_is_ended(self):
        self.write('shape = "8x8x8"', time_limit=1000)
        self.misbehave(2, "linger")
        self.succeed("experiment", "e.toml")
        self.assertEqual(self.outcomes(), ["1 right"])
        self.assertFalse(is_running(self.hanging_process()))

    def test_a_crash_is_kept_with_its_log(self):
        self.write(PAIR)
        self.misbehave(3, "crash")
        self.assertEqual(self.poolfft("experiment", "e.toml").returncode, 1)
        self.assertEqual(self.outcomes(), ["1 right", "1 failed"])
        log = self.rows("summary.csv")[1]["message"].rpartition("see ")[2]
        self.assertEqual((self.folder / log).read_text(), "it crashed\n")

    def test_what_would_spoil_every_launch_stops_at_the_first(self):
        self.write(PAIR, launcher=["./absent", "{ranks}"])
        self.assert_one_line(self.poolfft("experiment", "e.toml"), 1, "did not start", "No such file")
        self.write(PAIR + "\nslowdown = 2\nslowed = { worker = 7 }")
        self.assert_one_line(self.poolfft("experiment", "e.toml"), 2, "refused", "worker")
        self.assertEqual(len(self.launched_policies()), 1)

    def test_a_foreign_journal_is_left_alone(self):
        self.write(PAIR)
        journal = self.folder / "journal.jsonl"
        journal.write_text("mine")
        self.assert_one_line(self.poolfft("experiment", "e.toml", "--output", "."), 2, "--fresh")
        self.assertEqual(journal.read_text(), "mine")


class Programs(ExperimentTest):
    def write_program(self, *words, rest="", **top):
        self.write(f"program = {json.dumps(words)}\n{rest}", **top)

    def test_a_program_gets_its_settings_and_is_reported_from_its_statistics(self):
        program = [EXECUTABLE, "trial", "--shape={shape}", "--warmup=0", "--calls=3"]
        rest = 'shape = "64x64x64"\nranks = 2\nworkers = 1\npolicy = "owner"\n'
        rest += "slowdown = 2\nslowed = { rank = 1 }"
        self.write_program(*program, rest=rest, launcher=[*MPIEXEC, "{ranks}"], warmup=1)
        self.succeed("experiment", "e.toml")
        (row,) = self.rows("summary.csv")
        self.assertEqual((row["outcomes"], row["unfired_faults"]), ("1 finished", ""))
        self.assertEqual(len(row["idle_seconds"].split()), 2)
        (kept,) = self.folder.glob("e-results/launches/*.statistics.json")
        self.assertEqual([run["policy"] for run in json.loads(kept.read_text())["runs"]], ["owner"] * 3)
        self.assertIn("rank 1/0", (self.folder / "e-results/timeline-1.svg").read_text())

    def test_a_program_that_fails_or_uses_no_poolfft(self):
        self.write_program("sh", "-c", '"$0" trial --shape=8x8x8 >/dev/null; exit 3', EXECUTABLE)
        self.assertEqual(self.poolfft("experiment", "e.toml").returncode, 1)
        self.assertEqual(self.outcomes(), ["2 failed"])
        self.assertIn("exit status 3", self.rows("summary.csv")[0]["message"])
        self.write_program("true")
        self.assert_one_line(self.poolfft("experiment", "e.toml"), 1, "did not start a poolfft runtime")


class Ranks(ExperimentTest):
    @unittest.skipUnless(RECOVERY_FLAGS, "this MPI ends a job with its first dead rank")
    def test_a_killed_rank_is_a_result(self):
        sweep = (
            'shape = "32x32x32"\nranks = 3\nworkers = 1\ngrain = 32\ntransport = "messages"\ntimeout = 1.5\n'
        )
        sweep += 'policy = "owner"\nresilient = [false, true]\ninject = "kill:rank=0,call=2,after=3"'
        self.write(sweep, launcher=[MPIEXEC[0], *RECOVERY_FLAGS, *MPIEXEC[1:], "{ranks}"])
        self.succeed("experiment", "e.toml")
        plain, resilient = self.rows("summary.csv")
        self.assertEqual((plain["outcomes"], resilient["outcomes"]), ("1 stopped", "1 recovered"))
        self.assertIn("rank 0", plain["message"])
        self.assertTrue(plain["seconds_to_error"] and resilient["seconds"] and not plain["seconds"])

    def test_a_kill_that_takes_the_whole_job_is_a_result(self):
        self.write('shape = "32x32x32"\nworkers = 1\ngrain = 32\ninject = "kill:rank=0,after=3"')
        self.succeed("experiment", "e.toml")
        self.assertEqual(self.outcomes(), ["1 stopped"])

    def test_it_refuses_to_run_under_a_launcher(self):
        self.assert_one_line(self.poolfft("experiment", "e.toml", ranks=2), 2, "without a launcher")
