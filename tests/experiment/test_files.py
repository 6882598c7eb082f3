"""Experiment files: what they expand to, and what their mistakes are answered with."""

import os
from pathlib import Path

from command import CommandTest

SWEEP = 'version = 1\n[[sweep]]\nshape = "8x8x8"\n'


class Files(CommandTest):
    def dry_run(self, text, *flags, **options):
        (self.folder / "e.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.poolfft("experiment", "e.toml", "--dry-run", *flags, **options)

    def commands(self, text, *flags, **options):
        result = self.dry_run(text, *flags, **options)
        self.assertEqual((result.returncode, result.stderr, self.files()), (0, "", ["e.toml"]))
        return result.stdout.decode().splitlines()

    def test_axes_multiply_and_sweeps_add(self):
        text = SWEEP + 'policy = ["static", "owner"]\nranks = [1, 2]\n[[sweep]]\nshape = "4x4x4"\n'
        text += 'in-place = false\nslowdown = 2.5\nslowed = { worker = 0 }\ninject = "fail-task:rate=0.1"\n'
        trial = "poolfft trial --warmup=1 --calls=5 --shape="
        self.assertEqual(
            self.commands(text),
            [
                f"{trial}8x8x8 --policy=static",
                f"{trial}8x8x8 --policy=owner",
                f"mpirun -n 2 {trial}8x8x8 --policy=static",
                f"mpirun -n 2 {trial}8x8x8 --policy=owner",
                f"{trial}4x4x4 --in-place=0 '--inject=fail-task:rate=0.1;slow:factor=2.5,worker=0'",
            ],
        )

    def test_a_program_gets_variables_and_placeholders(self):
        text = (
            SWEEP
            + 'program = ["my app", "-n={shape}/{ranks}"]\nranks = 2\nwave-buffers = 4\nresilient = true'
        )
        variables = "POOLFFT_WAVE_BUFFERS=4 POOLFFT_RESILIENT=1"
        self.assertEqual(
            self.commands(text), [f"mpirun -n 2 env {variables} 'my app' -n=8x8x8/2 # warmup = 1"]
        )

    def test_a_case_inherits_nothing_from_the_one_before(self):
        text = SWEEP + 'ranks = 2\ninject = "slow:rank=1,factor=2"\n[[sweep]]\nshape = "4x4x4"\n'
        self.assertEqual(len(self.commands(text)), 2)

    def test_dots_in_text_are_no_keys(self):
        dots = "." * 100
        text = f'# it\'s {dots}\ntitle = \'{dots}\\\'\ndescription = """\\"""{dots}\n{dots}""""\n'
        self.assertEqual(self.commands(text + SWEEP), self.commands(SWEEP))

    def test_the_launcher_flag_beats_the_file(self):
        text = 'launcher = ["my launcher", "--ntasks={ranks}"]\n' + SWEEP
        self.assertTrue(self.commands(text)[0].startswith("'my launcher' --ntasks=1 poolfft "))
        self.assertTrue(self.commands(text, "--launcher", "srun -n {ranks}")[0].startswith("srun -n 1 "))

    def test_a_file_from_windows_and_stray_variables_change_nothing(self):
        text = "\ufeff" + SWEEP.replace("\n", "\r\n")
        environment = {**os.environ, "POOLFFT_WAVE_BUFFERS": "many"}
        self.assertEqual(self.commands(text, env=environment), self.commands(SWEEP))

    def test_the_shipped_experiments_are_valid(self):
        paths = list((Path(__file__).resolve().parents[2] / "experiments").glob("*.toml"))
        self.assertGreater(len(paths), 5)
        for path in paths:
            with self.subTest(path.name):
                self.assertGreater(len(self.commands(path.read_text())), 1)

    def test_mistakes_name_their_line(self):
        many = list(range(1, 102))
        for text, line, cause in [
            ("", 1, "version = 1"),
            ("\nversion = 2\nnew-key = 1", 2, "has version 2"),
            ("version = 1", 1, "[[sweep]]"),
            ("version = 1\n[[sweep]]\nranks = 2", 2, "needs a shape"),
            ("repeats = 0\n" + SWEEP, 1, "repeats must be a whole number"),
            ("time-limit = nan\n" + SWEEP, 1, "time-limit must be a number"),
            ('launcher = "srun"\n' + SWEEP, 1, "{ranks}"),
            (SWEEP + "policy = static", 4, "Error while parsing"),
            (SWEEP + "polcy = 1", 4, "'polcy' does not belong in a sweep, which takes ranks, shape"),
            (SWEEP + "policy = []", 4, "empty list"),
            (SWEEP + 'policy = [\n"static",\n"fastest"]', 6, "z-first"),
            (SWEEP + 'grain = "fine"\npolicy = "static"', 4, "grain is 'fine'"),
            (SWEEP + "grain = [4, 4]", 4, "twice"),
            (SWEEP + 'grain = { label = "x" }', 4, "value = "),
            (SWEEP + 'ranks = [2, 1]\ninject = "slow:rank=1,factor=2"', 5, "rank"),
            (SWEEP + "slowdown = [1, 2]", 4, "slowed = "),
            (SWEEP + "slowdown = 0.5\nslowed = { rank = 0 }", 4, "from 1"),
            (SWEEP + f"ranks = {many}\ngrain = {many}", 5, "more than 10000 cases"),
            (SWEEP.replace("8x8x8", "8x8"), 3, "three positive lengths"),
            (SWEEP.replace('"8x8x8"', "[8, 8, 8]"), 3, "a shape is text"),
            (SWEEP + 'program = "app"', 3, "only through {shape}"),
            (SWEEP + 'program = "app {shape} {type}"', 4, "has no type"),
            (SWEEP + 'program = " "', 4, "program is empty"),
            (SWEEP + 'program = "A=1 app {shape}"', 4, "start with env"),
            (SWEEP + "a." * 200_000 + "a = 1", 4, "limit of 16 parts"),
            (SWEEP + "[" + '"=,".' * 200_000 + "a]", 4, "limit of 16 parts"),
            (SWEEP + 'a = ["""b"""", {' + "a." * 200_000 + "a = 1}]", 4, "limit of 16 parts"),
            (SWEEP.encode("utf-16"), 1, "UTF-8"),
        ]:
            with self.subTest(text[:200]):
                self.assert_one_line(self.dry_run(text), 2, f"poolfft: e.toml:{line}: ", cause)

    def test_bad_usage(self):
        self.assert_one_line(self.poolfft("experiment", "absent.toml"), 2, "absent.toml: No such file")
        self.assert_one_line(self.poolfft("experiment", "."), 2, "directory")
        self.assert_one_line(self.poolfft("--workers", 2, "experiment", "e.toml"), 2, "--workers", "sweep")
