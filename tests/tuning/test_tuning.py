"""`poolfft tune` and `poolfft model`."""

from command import CommandTest

TINY = ["--shape", "4x6x20", "--workers", "1", "--devices", "cpu"]


class Tune(CommandTest):
    def test_shows_its_trials_and_keeps_wisdom_that_plans_use(self):
        result = self.poolfft("tune", *TINY, "--seconds", "1000", "--wisdom", "w", "--progress")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("4x6x20: tuning", result.stderr)
        for phrase in ("modelled", "measured", "unfused", "fftw", "Kept in w."):
            self.assertIn(phrase, result.stdout.decode())
        self.assertEqual(self.files(), ["w"])

        wisdom = self.folder / "w"
        wisdom.write_text(wisdom.read_text().replace("codelet=auto", "codelet=fftw"))
        self.assertNotIn(b"simd", self.succeed("plan", *TINY, "--wisdom", "w"))
        self.assertIn(b"simd", self.succeed("plan", *TINY, "--wisdom", "w", "--codelet", "auto"))

    def test_compares_on_two_ranks(self):
        flags = ["--seconds", "0", "--transport", "messages", "--block", "8", "--exhaustive", "--rounds", "2"]
        (result,) = self.report("tune", *TINY, *flags, ranks=2)["results"]
        names = [contender["name"] for contender in result["comparison"]]
        self.assertEqual(names, ["default", "tuned", "no overlap", "exhaustive"])
        self.assertEqual([len(contender["measured_seconds"]) for contender in result["comparison"]], [2] * 4)
        self.assertEqual(result["choice"]["block"], "given")
        self.assertGreaterEqual(result["combinations"], 4)

    def test_refuses_wisdom_that_it_could_not_keep(self):
        self.assert_one_line(self.poolfft("tune", *TINY, "--wisdom", "."), 2, "not a plain file")


class Model(CommandTest):
    def test_says_why_the_cpu_machine_wins(self):
        text = self.succeed("model", "--shape", "21000x21000x21000", "--machine", "cpu-2020,gpu-2020")
        for phrase in ("modelled time", "CPU machine projected for 2020 finishes first", "network term"):
            self.assertIn(phrase, text.decode())

    def test_measures_a_limited_link_and_saves_the_machine(self):
        link = ["--transport", "messages", "--inject", "link:bandwidth=200MB/s"]
        report = self.report("model", *TINY, *link, "--measure", "--save", "m.toml", ranks=2)
        (measured,) = report["machines"]
        self.assertEqual((measured["rates"], measured["nodes"]), ("measured", 2))
        # Load can only slow a link down, and at most half of its time is put down to latency.
        self.assertTrue(0 < measured["link_rate"] <= 2 * 200e6)
        self.assertGreater(report["grids"][0]["measured_seconds"], 0)

        (saved,) = self.report("model", "--machine", "m.toml", "--nodes", "64")["machines"]
        self.assertAlmostEqual(saved["memory_rate"] / measured["memory_rate"], 1, delta=0.01)
        self.assertEqual((saved["rates"], saved["nodes"]), ("described", 64))

    def test_refuses_bad_input(self):
        (self.folder / "m.toml").write_text("version = 1\nnodes = 0\n")
        self.assert_one_line(self.poolfft("model", "--machine", "m.toml"), 2, "m.toml:2: nodes")
        self.assert_one_line(self.poolfft("model", "--machine", "hopper", "--on", "gpu"), 2, "no [gpu]")
        self.assert_one_line(self.poolfft("model", "--measure", "--nodes", "4"), 2, "--measure")
