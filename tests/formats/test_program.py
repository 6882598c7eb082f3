"""The program reads the frozen samples whole, still writes all that they hold, and refuses newer files."""

import csv
import json
import shutil
from pathlib import Path

from command import CommandTest

SAMPLES = Path(__file__).resolve().with_name("version-1")
NEWER = "has version 2, which needs a newer poolfft"
FAULTS = "fail-task:rate=0.3,seed=1;stall:rank=1,for=1ms,after=1"
TRIAL = ["trial", "--shape=4x4x4", "--warmup=0", "--calls=1", "--workers=1", "--grain=plane"]
STAGES = {"Z", "Y", "X", "YX"}


def fields(value, path=""):
    """The path and the JSON type of everything in a value. Stages stand for each other."""
    if isinstance(value, dict):
        path += f"({value.get('cat', value['name'])})" if "ph" in value else ""
        parts = [(f"{path}.{'STAGE' if key in STAGES else key}", item) for key, item in value.items()]
    elif isinstance(value, list):
        parts = [(path + "[]", item) for item in value]
    else:
        return {(path, "number" if type(value) in (int, float) else type(value).__name__)}
    return set().union(*(fields(item, name) for name, item in parts))


def read_json(path):
    if path.suffix == ".jsonl":
        heading, *launches = map(json.loads, path.read_text().splitlines())
        return {**heading, "launches": launches}
    return json.loads(path.read_text())


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class FormatTest(CommandTest):
    def assert_has_fields_of(self, name, written):
        sample = read_json(SAMPLES / name)
        self.assertEqual((written["format"], written["version"]), (sample["format"], sample["version"]))
        self.assertEqual(fields(sample) - fields(written), set())


class Runs(FormatTest):
    def test_statistics_and_traces(self):
        files = ["--stats=statistics.json", "--trace=trace.json"]
        self.succeed(*TRIAL, *files, "--transport=messages", "--inject", FAULTS, ranks=2)
        for name in ["statistics.json", "trace.json"]:
            self.assert_has_fields_of(name, read_json(self.folder / name))

    def test_a_trial(self):
        self.assert_has_fields_of("trial.json", json.loads(self.succeed(*TRIAL)))

    def test_two_formats_never_mix_in_one_file(self):
        (self.folder / "both.json").touch()
        (self.folder / "link.json").hardlink_to(self.folder / "both.json")
        result = self.poolfft(*TRIAL, "--stats=both.json", "--trace=link.json")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("is being written in another format", result.stdout.decode() + result.stderr)
        self.assertEqual(read_json(self.folder / "both.json")["runs"], [])


class Experiments(FormatTest):
    def setUp(self):
        super().setUp()
        self.journal = self.folder / "journal.jsonl"
        self.command = ["experiment", SAMPLES / "experiment.toml", "--output", "."]

    def test_every_key_is_read(self):
        commands = self.succeed("experiment", SAMPLES / "every-key.toml", "--dry-run").decode()
        self.assertEqual(commands, (SAMPLES / "every-key.txt").read_text())

    def test_a_journal_gives_its_results_again_and_needs_no_launch(self):
        shutil.copy(SAMPLES / "journal.jsonl", self.journal)
        self.succeed(*self.command)
        self.assertEqual(self.journal.read_text(), (SAMPLES / "journal.jsonl").read_text())
        for name in ["summary.csv", "samples.csv"]:
            for sample, row in zip(read_csv(SAMPLES / name), read_csv(self.folder / name), strict=True):
                self.assertEqual({column: row.get(column) for column in sample}, sample)
        self.assertIn("stall:for=1ms", (self.folder / "timeline-1.svg").read_text())
        self.assertIn("holds all its launches", (self.folder / "report.html").read_text())

    def test_a_new_journal_has_every_field(self):
        self.succeed(*self.command)
        self.assert_has_fields_of("journal.jsonl", read_json(self.journal))

    def test_a_newer_journal_is_refused_and_left_whole(self):
        newer = '{"version": 2, "format": "poolfft-journal"}\n{"key": "cut sh'
        self.journal.write_text(newer)
        self.assert_one_line(self.poolfft(*self.command), 2, "journal.jsonl: " + NEWER)
        self.assertEqual(self.journal.read_text(), newer)

    def test_a_newer_experiment_is_refused_before_its_keys(self):
        text = (SAMPLES / "experiment.toml").read_text().replace("version = 1", "version = 2\nseeds = 3")
        (self.folder / "e.toml").write_text(text)
        self.assert_one_line(self.poolfft("experiment", "e.toml"), 2, "e.toml:2: " + NEWER)
        self.assertEqual(self.files(), ["e.toml"])

    def test_a_machine_is_no_experiment(self):
        result = self.poolfft("experiment", SAMPLES / "machine.toml")
        self.assert_one_line(result, 2, 'format = "poolfft-experiment"')
