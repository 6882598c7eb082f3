"""`transform` gives NumPy's answers."""

import io
import itertools
import os
import pty
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
from command import EXECUTABLE, CommandTest, numpy_transform, random_array

VOLUMES = Path(os.environ.get("POOLFFT_TEST_VOLUMES", ""))


class Values(CommandTest):
    def test_four_transforms_in_one_to_three_dimensions(self):
        for shape, inverse, real in itertools.product(
            [(4, 6, 7), (5, 8), (9,)], [False, True], [False, True]
        ):
            with self.subTest(shape=shape, inverse=inverse, real=real):
                dtype = "float64" if real and not inverse else "complex128"
                self.check_transform(random_array(shape, dtype), inverse=inverse, real=real)

    def test_norms(self):
        for norm, inverse in itertools.product(["backward", "ortho", "forward", "none"], [False, True]):
            with self.subTest(norm=norm, inverse=inverse):
                self.check_transform(
                    random_array((3, 4, 5), "float32"), norm=norm, inverse=inverse, real=inverse
                )

    def test_nx_crops_and_pads(self):
        for nx in (1, 4, 8, 9, 15):
            with self.subTest(nx=nx):
                self.check_transform(random_array((3, 4, 5), "complex128"), inverse=True, real=True, nx=nx)

    def test_axes_of_length_one(self):
        for shape in [(1,), (1, 1, 1), (5, 1, 1), (4, 1)]:
            with self.subTest(shape=shape):
                self.check_transform(random_array(shape), real=True)

    def test_further_axes_of_length_one_do_not_count(self):
        for shape in [(1, 2, 2, 2), (3, 1, 4, 1, 5), (3, 4, 5, 1), (1, 1, 1, 1)]:
            with self.subTest(shape=shape):
                self.check_transform(random_array(shape), real=True)
                self.check_transform(random_array(shape, "c8"), real=True, inverse=True, nx=shape[-1])

    @unittest.skipUnless(
        (VOLUMES / "emd_3001.npy").exists(), "POOLFFT_TEST_VOLUMES names no folder of volumes"
    )
    def test_real_volumes(self):
        for name, mode in [
            ("emd_3001", 13.7868032151 - 46.9736300305j),
            ("emd_3197", -28.316273288 - 15.422669024j),
        ]:
            with self.subTest(name):
                volume = np.load(VOLUMES / f"{name}.npy")
                self.check_transform(volume)
                self.check_transform(volume, real=True)
                self.assertAlmostEqual(np.load(self.folder / "out.npy")[1, 2, 3], mode, delta=1e-3)
                self.succeed(
                    "transform", "out.npy", "out.npy", "--real", "--inverse", "--nx", volume.shape[-1]
                )
                self.assert_holds("out.npy", volume)


class Axes(CommandTest):
    def test_random_axes_of_up_to_six(self):
        dice = np.random.default_rng(3)
        for _ in range(40):
            shape = dice.integers(1, 6, dice.integers(1, 7)).tolist()
            axes = dice.permutation(len(shape))[: dice.integers(1, 4)] - dice.integers(2) * len(shape)
            real, inverse, fortran = (bool(choice) for choice in dice.integers(2, size=3))
            options = {"axes": ",".join(map(str, axes)), "real": real, "inverse": inverse, "norm": "ortho"}
            options["nx"] = int(dice.integers(1, 12)) if real and inverse else None
            array = random_array(shape, "f4" if real and not inverse else "c16")
            with self.subTest(shape=shape, fortran=fortran, **options):
                self.check_transform(np.asfortranarray(array) if fortran else array, **options)

    def test_series_of_several_batches(self):
        self.check_transform(random_array((3, 41, 40, 41), "f4"), axes="1,2,3", real=True)
        self.check_transform(random_array((3, 41, 40, 9), "c8"), axes="1,2,3", real=True, inverse=True, nx=43)
        self.check_transform(random_array((3, 700, 4, 5, 6, 2)), axes="2,3,4")

    def test_series_on_ranks(self):
        self.check_transform(random_array((5, 7, 8, 9)), axes="1,2,3", real=True, ranks=3)
        self.check_transform(random_array((2, 2, 2, 3), "c8"), axes="0,1,2", ranks=3)
        self.check_transform(random_array((5, 7, 8)), axes="2,1", real=True, ranks=2)

    def test_a_raw_series_through_pipes(self):
        array = random_array((3, 1, 500, 4, 5, 6), "c16")
        flags = ["--shape", "3x1x500x4x5x6", "--dtype", "c16", "--axes", "-3,-2,-1", "--real", "--inverse"]
        output = self.succeed("transform", "-", "-", *flags, "--nx", 7, piped=array.tobytes())
        self.assert_close(np.load(io.BytesIO(output)), numpy_transform(array, True, True, 7, axes="3,4,5"))


class Formats(CommandTest):
    def test_dtypes_in_both_byte_orders(self):
        codes = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "g", "c8", "c16", "G"]
        for dtype in {np.dtype(order + code) for code in codes for order in "<>"}:
            with self.subTest(dtype.str):
                self.check_transform(
                    random_array((2, 3, 4), dtype), real=dtype.kind != "c" and dtype.isnative
                )

    def test_versions(self):
        for major in (1, 2, 3):
            with self.subTest(major):
                self.check_transform(random_array((2, 3, 4)), version=(major, 0))

    def test_fortran_order(self):
        self.check_transform(np.asfortranarray(random_array((5, 7), ">i2")))
        self.check_transform(np.asfortranarray(random_array((3, 4, 9), "c8")), inverse=True, real=True, nx=6)

    def test_arrays_of_several_chunks(self):
        self.check_transform(random_array((9, 130, 125)), real=True)
        self.check_transform(np.asfortranarray(random_array((60, 45, 70), ">c16")))
        self.check_transform(random_array((3, 70000), "c16"), inverse=True, real=True, nx=600)
        self.check_transform(random_array((160000,)))

    def test_raw_input(self):
        for shape, dtype in [((3, 4, 5), "float32"), ((6, 7), ">i2")]:
            with self.subTest(dtype):
                array = random_array(shape, dtype)
                array.tofile(self.folder / "in.raw")
                self.succeed(
                    "transform", "in.raw", "out.npy", "--shape", "x".join(map(str, shape)), "--dtype", dtype
                )
                self.assert_holds("out.npy", numpy_transform(array))

    def test_pipes(self):
        array = np.asfortranarray(random_array((60, 45, 70), "c16"))
        file = io.BytesIO()
        np.save(file, array)
        for source, destination in [("-", "-"), ("/dev/stdin", "/dev/stdout")]:
            with self.subTest(source):
                flags = ["--inverse", "--real", "--nx", 20]
                output = self.succeed("transform", source, destination, *flags, piped=file.getvalue())
                self.assert_close(np.load(io.BytesIO(output)), numpy_transform(array, True, True, 20))


class Messages(CommandTest):
    def test_non_finite_values_get_a_warning(self):
        np.save(self.folder / "in.npy", np.array([[1, np.nan], [-np.inf, 2]], "float32"))
        result = self.poolfft("transform", "in.npy", "out.npy")
        self.assert_one_line(result, 0, "warning: in.npy: NaN or infinity in 2 elements")
        self.assertEqual(np.load(self.folder / "out.npy").shape, (2, 2))

    def test_fill_replaces_them(self):
        np.save(self.folder / "in.npy", np.array([1, np.nan, -np.inf]))
        self.succeed("transform", "in.npy", "out.npy", "--fill", "-2")
        self.assert_holds("out.npy", np.fft.fft([1, -2, -2]))

    def test_an_output_named_as_another_format_gets_a_warning(self):
        np.save(self.folder / "in.npy", np.ones(4))
        for name in ("out.nc", "out.mat", "out.MRC", "out.npz"):
            self.assert_one_line(self.poolfft("transform", "in.npy", name), 0, f"warning: {name}", "as .npy")
            self.assert_holds(name, np.fft.fft(np.ones(4)))

    def test_progress_can_be_forced(self):
        np.save(self.folder / "in.npy", random_array((8, 8, 8)))
        shown = self.poolfft("transform", "in.npy", "out.npy", "--progress").stderr
        self.assertRegex(shown, r"reading 100%.*transforming.*writing 100% *\r +\r$")

    def test_a_long_run_shows_progress_on_a_terminal(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        command = [EXECUTABLE, "transform", "-", "out.npy", "--shape", "32x64x64", "--dtype", "f8"]
        process = self.start(command, stdin=subprocess.PIPE, stderr=terminal)
        os.close(terminal)
        # More than a pipe holds, so the command has begun to read when this returns.
        half = bytes(32 * 64 * 64 * 4)
        process.stdin.write(half)
        time.sleep(0.6)
        self.assertEqual(self.finish(process, half).returncode, 0)
        self.assertIn(b"reading 100%", os.read(screen, 4096))
