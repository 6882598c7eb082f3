"""`poolfft simulate`. Simulated times repeat exactly, so tests may assert on them."""

import json
import os
import unittest

from command import CommandTest

HAS_SIMULATOR = os.environ["POOLFFT_TEST_SIMULATOR"] == "1"

MACHINE = """
version = 1
name = "test"
nodes = 64
[cpu]
cores = {cores}
peak = "{peak}"
memory_rate = "{memory_rate}"
cache = "6 MB"
[network]
kind = "fat-tree"
link_rate = "{link_rate}"
"""
# Only its links take time.
SLOW_LINKS = {"peak": "100 TF/s", "memory_rate": "100 TB/s", "link_rate": "100 MB/s"}


def cube(n):
    return f"--shape={n}x{n}x{n}"


def total(run, field):
    return sum(rank[field] for rank in run["ranks"])


@unittest.skipIf(HAS_SIMULATOR, "built with SimGrid")
class WithoutSimGrid(CommandTest):
    def test_says_what_is_missing(self):
        result = self.poolfft("simulate", "--machine=hopper", cube(64), "--ranks=2")
        self.assert_one_line(result, 1, "libsimgrid-dev")


@unittest.skipUnless(HAS_SIMULATOR, "built without SimGrid")
class Simulate(CommandTest):
    def machine(self, cores=1, peak="8 GF/s", memory_rate="8 GB/s", link_rate="10 GB/s"):
        text = MACHINE.format(cores=cores, peak=peak, memory_rate=memory_rate, link_rate=link_rate)
        (self.folder / "machine.toml").write_text(text)
        return "--machine=machine.toml"

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def runs(self, *arguments):
        self.succeed("simulate", *arguments, "--stats=stats.json")
        return self.read("stats.json")["runs"]

    def test_runs_the_tasks_and_sends_the_bytes_of_the_real_plan(self):
        for flags in (["--process-grid=2x3"], ["--real", "--inverse", "--in-place"], ["--ranks-per-node=2"]):
            with self.subTest(flags):
                common = [cube(96), "--ranks=6", "--workers=1", *flags]
                (run,) = self.runs("--machine=hopper", "--policy=owner", *common)
                plan = self.report("plan", *common)
                first = run["ranks"][0]
                self.assertEqual(first["bytes_sent"], plan["bytes_sent"])
                tasks = sum(stage["tasks"] for stage in plan["stages"])
                self.assertEqual(sum(first["workers"][0]["tasks"].values()), tasks)

    def test_a_link_takes_its_bytes_over_its_rate(self):
        injected = [{**SLOW_LINKS, "link_rate": "100 GB/s"}, "--inject=link:bandwidth=100MB/s"]
        for rates, *flags in ([SLOW_LINKS], injected):
            with self.subTest(flags):
                (run,) = self.runs(self.machine(**rates), cube(256), "--ranks=2", "--policy=static", *flags)
                self.assertAlmostEqual(run["seconds"] * 100e6 / run["ranks"][0]["bytes_sent"], 1, delta=0.03)

    def test_flows_share_links(self):
        seconds = {}
        for network in ("fat-tree", "torus"):
            flags = [cube(256), "--ranks=8", "--policy=static", "--network=" + network]
            (run,) = self.runs(self.machine(**SLOW_LINKS), *flags)
            seconds[network] = run["seconds"] * 100e6 / run["ranks"][0]["bytes_sent"]
        # A node has one link in a tree, and several in a torus.
        self.assertTrue(1 <= seconds["fat-tree"] < 1.5, seconds)
        self.assertLess(seconds["torus"], 1)

    def test_work_leaves_a_slow_node_early_and_stays_on_healthy_ones(self):
        flags = [cube(512), "--process-grid=4x4", "--ranks=16", "--policies", "static", "z-first"]
        static, dynamic, slow_static, slow_dynamic = self.runs(self.machine(), *flags, "--slow-nodes", 0, 5)
        self.assertLess(dynamic["seconds"], 1.03 * static["seconds"])
        self.assertLess(dynamic["tasks_moved"], 0.01 * dynamic["tasks"])
        self.assertLess(total(dynamic, "control_messages_sent"), total(dynamic, "messages_sent"))
        self.assertGreater(slow_static["seconds"], 3 * static["seconds"])
        # 15.25 nodes do the work of 16, and copy what moves.
        self.assertLess(slow_dynamic["seconds"], 1.1 * static["seconds"] * 16 / 15.25)
        self.assertLess(slow_dynamic["bytes_sent"], 1.12 * static["bytes_sent"])
        self.assertEqual(slow_dynamic["tasks"], static["tasks"])
        self.assertLess(total(slow_dynamic, "control_bytes_sent"), 0.01 * slow_dynamic["bytes_sent"])

    def test_slow_nodes_bind_little_of_a_stage_of_few_waves(self):
        flags = [self.machine(), cube(256), "--process-grid=4x4", "--ranks=16", "--waves=4"]
        healthy, slow = self.runs(*flags, "--slow-nodes=0,10")
        # 14.5 nodes do the work of 16.
        self.assertLess(slow["seconds"], 1.15 * healthy["seconds"] * 16 / 14.5)

    def test_the_workers_of_a_large_rank_share_its_copies(self):
        machine = self.machine(cores=32, peak="256 GF/s", memory_rate="256 GB/s", link_rate="100 GB/s")
        (run,) = self.runs(machine, cube(512), "--ranks=4")
        for rank in run["ranks"]:
            packed = [worker["bytes_packed"] for worker in rank["workers"]]
            self.assertGreater(sum(packed), 0.9 * rank["bytes_sent"])
            self.assertLess(max(packed), sum(packed) / 16)

    def test_the_calling_thread_of_a_slow_rank_stays_free_for_messages(self):
        (run,) = self.runs(self.machine(cores=4), cube(512), "--ranks=8", "--slow-nodes", 10)
        busy = [[worker["busy_seconds"] for worker in rank["workers"]] for rank in run["ranks"]]
        self.assertLess(busy[0][0], 0.1 * busy[0][1])
        self.assertGreater(busy[1][0], 0.3 * busy[1][1])

    def test_the_calling_thread_works_where_it_is_the_only_fast_worker(self):
        slow = ";".join(f"slow:rank=0,worker={worker},factor=20" for worker in (1, 2, 3))
        (run,) = self.runs(self.machine(cores=4), cube(256), "--ranks=4", "--inject=" + slow)
        tasks = [sum(worker["tasks"].values()) for worker in run["ranks"][0]["workers"]]
        self.assertGreater(tasks[0], sum(tasks[1:]))

    def test_injected_faults_strike(self):
        flags = [self.machine(cores=2), cube(128), "--ranks=4"]
        (healthy,) = self.runs(*flags)
        (stalled,) = self.runs(*flags, "--inject=stall:rank=1,for=5s")
        self.assertAlmostEqual(stalled["seconds"], 5, delta=2 * healthy["seconds"])
        (failing,) = self.runs(*flags, "--inject=fail-task:rate=0.1;lose-worker:rank=2,worker=1")
        self.assertGreater(total(failing, "tasks_retried"), 1)
        self.assertEqual(failing["tasks"], healthy["tasks"])
        self.assertTrue(failing["ranks"][2]["workers"][1]["retired"])
        self.assert_one_line(self.poolfft("simulate", *flags, "--inject=fail-task:rate=1"), 1, "kept failing")

    def test_gpus_run_the_tasks(self):
        (run,) = self.runs("--machine=keeneland", cube(256), "--ranks=4")
        for rank in run["ranks"]:
            busy = [(worker["device"], worker["busy_seconds"] > 0) for worker in rank["workers"]]
            self.assertEqual(busy, [("cpu", False)] + 3 * [("cuda", True)])

    def device_row(self, ranks, *flags):
        """The time, the work bound and the link bound."""
        grid = ["--machine=h100-cluster", cube(1024), "--arrays=device", "--calls=2"]
        row = self.succeed("simulate", *grid, f"--ranks={ranks}", *flags).splitlines()[-1]
        return [float(word) for word in row.split()[2:7:2]]

    def test_arrays_on_the_gpus_of_a_node(self):
        seconds, sweeps, link = self.device_row(4)
        array_bytes = 1024**3 * 16 / 4
        self.assertAlmostEqual(sweeps, 5 * 2 * array_bytes / 3.35e9, places=2)
        self.assertAlmostEqual(link, 2 * 3 / 4 * array_bytes / 450e6, places=2)
        self.assertTrue(link < seconds < 1.5 * link, seconds)

    def test_arrays_on_the_gpus_of_many_nodes(self):
        seconds, _, link = self.device_row(64)
        self.assertTrue(link < seconds < 1.7 * link, seconds)
        self.assertGreater(self.device_row(64, "--gpu-aware-mpi=off")[0], seconds)

    def test_the_model_agrees_on_arrays_on_gpus(self):
        for nodes in (1, 16):
            flags = ["--machine=h100-cluster", cube(1024), "--arrays=device", f"--nodes={nodes}"]
            text = self.succeed("model", *flags)
            modelled = float(text.rsplit(b"modelled time", 1)[1].split()[0])
            self.assertAlmostEqual(modelled / self.device_row(4 * nodes)[0], 1, delta=0.25)

    def test_outputs_agree_repeat_and_say_that_they_are_simulated(self):
        flags = ["simulate", "--machine=hopper", cube(128), "--ranks=5", "--calls=2", "--policy=mixed"]
        files = ["--stats=stats.json", "--trace=trace.json", "--report=report"]
        self.assertEqual(self.succeed(*flags, *files), self.succeed(*flags))
        statistics, trace = self.read("stats.json"), self.read("trace.json")
        self.assertTrue(all(part["simulated"] for part in (statistics, trace, *statistics["runs"])))
        calls = [event["args"]["call"] for event in trace["traceEvents"] if event.get("cat") == "task"]
        self.assertEqual([calls.count(1), calls.count(2)], [run["tasks"] for run in statistics["runs"]])
        for name in ("report.html", "summary.csv", "samples.csv", "timeline-1.svg"):
            self.assertIn("simulated", (self.folder / "report" / name).read_text(), name)

    def test_bad_input_is_refused(self):
        for phrase, *flags in (
            ("cannot be simulated", "--inject=kill:rank=1"),
            ("cannot be simulated", "--policy=lws"),
            ("cannot be simulated", "--resilient"),
            ("the nodes are 0 to 3", "--inject=slow:node=4,factor=2"),
            ("has no GPU", "--devices=cuda"),
            ("has no GPU", "--arrays=device"),
            ("has 6 cores", "--workers=4", "--ranks-per-node=2"),
            ("from 0 to 100", "--slow-nodes=nan"),
            ("one case", "--trace=trace.json", "--slow-nodes", 0, 1),
            ("does not hold", "--process-grid=2x3"),
        ):
            with self.subTest(flags):
                result = self.poolfft("simulate", "--machine=hopper", cube(64), "--ranks=4", *flags)
                self.assert_one_line(result, 2, phrase)
