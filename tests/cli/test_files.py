"""Bad input gets one line, and output appears whole or not at all."""

import io
import os
import pickle
import resource
import signal
import stat
import unittest

import numpy as np
from command import CommandTest, numpy_transform, random_array, with_fault


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def header_of(shape):
    return saved(
        {"descr": "<f8", "fortran_order": False, "shape": shape}, np.lib.format.write_array_header_1_0
    )


class BadInput(CommandTest):
    def test_each_bad_file_gets_its_line(self):
        good = saved(random_array((4, 4, 4)))
        for contents, cause, *flags in [
            (b"", "is empty"),
            (good[:40], "cut off inside its header"),
            (good[:-1], "promises 512 bytes for 4x4x4 of <f8, but it has 511"),
            (header_of((20000, 20000, 20000)), "58.2 TiB"),
            (header_of((2**40, 2**40, 2**40)), "more than any file can hold"),
            (saved(np.ones(3), np.savez), ".npz"),
            (pickle.dumps(np.ones(3)), "pickle"),
            (saved(np.array([1, None])), "pickled"),
            (good[:3], "cut off inside its header"),
            (saved(np.ones((2, 2, 2, 2))), "4D array of 2x2x2x2"),
            (good, "cannot name the axis 3", "--axes", "0,3"),
            (good, "axis 2 twice", "--axes", "2,-1"),
            (b"CDF\x01" + bytes(40), "netCDF-3"),
            (b"MATLAB 5.0 MAT-file" + bytes(200), "-v7.3"),
            (b"II*\0" + bytes(40), "TIFF"),
            (bytes(344) + b"n+1\0", "NIfTI"),
            (b"\xfd7zXZ\0", "xzcat"),
            (saved(np.float64(1)), "0D"),
            (saved(np.ones((3, 0, 2))), "empty array"),
            (saved(np.zeros(3, [("a", "f4"), ("b", "i2")])), "structured"),
            (saved(np.array(["text"])), "<U4"),
            (saved(np.zeros(3, "datetime64[s]")), "<M8[s]"),
            (b"1,2,3\n4,5,6\n", "needs --shape and --dtype"),
            (saved(np.ones(4, complex)), "complex", "--real"),
            (saved(np.ones((4, 1), complex)), "--nx", "--real", "--inverse"),
            (bytes(60), "has 60 bytes, but 4x4 of <f4 takes 64", "--shape", "4x4", "--dtype", "f4"),
            (bytes(68), "has 68 bytes", "--shape", "4x4", "--dtype", "f4"),
        ]:
            with self.subTest(cause):
                (self.folder / "bad").write_bytes(contents)
                self.assert_one_line(self.poolfft("transform", "bad", "out.npy", *flags), 2, "bad: ", cause)
                self.assertEqual(self.files(), ["bad"])

    def test_bad_paths(self):
        np.save(self.folder / "in.npy", np.ones(4))
        (self.folder / "folder").mkdir()
        (self.folder / "loop").symlink_to("loop")
        for source, destination, line in [
            ("absent.npy", "out.npy", "absent.npy: No such file"),
            ("two\nlines", "out.npy", "two\\x0alines: No such file"),
            ("folder", "out.npy", "folder: is a directory"),
            ("in.npy", "folder", "folder: Is a directory"),
            ("in.npy", "absent/out.npy", "absent/out.npy: cannot create"),
            ("in.npy", "loop", "loop: Too many levels"),
        ]:
            with self.subTest(line):
                self.assert_one_line(self.poolfft("transform", source, destination), 2, line)
        self.assertEqual(self.files(), ["folder", "in.npy", "loop"])

    def test_pipes_of_the_wrong_length(self):
        result = self.poolfft("transform", "-", "out.npy", piped=saved(np.ones(8))[:-8])
        self.assert_one_line(result, 2, "standard input: is cut off", "has 56 bytes")
        result = self.poolfft("transform", "-", "out.npy", "--shape", "8", "--dtype", "u1", piped=bytes(9))
        self.assert_one_line(result, 2, "standard input: has more than the 8 bytes")
        self.assertEqual(self.files(), [])

    def test_a_grid_beyond_the_memory_names_the_file(self):
        result = self.poolfft("transform", "-", "out.npy", piped=header_of((20000, 20000, 20000)))
        self.assert_one_line(result, 1, "standard input: ")


class Output(CommandTest):
    def setUp(self):
        super().setUp()
        self.array = random_array((16, 32, 32))
        np.save(self.folder / "data.npy", self.array)

    def assert_untouched(self):
        self.assertEqual(self.files(), ["data.npy"])
        np.testing.assert_array_equal(np.load(self.folder / "data.npy"), self.array)

    def test_may_be_the_input_and_keeps_its_permissions(self):
        (self.folder / "data.npy").chmod(0o640)
        self.succeed("transform", "data.npy", "data.npy")
        self.assert_holds("data.npy", numpy_transform(self.array))
        self.assertEqual(stat.S_IMODE((self.folder / "data.npy").stat().st_mode), 0o640)
        self.assertEqual(self.files(), ["data.npy"])

    def test_a_new_file_obeys_the_umask(self):
        self.succeed("transform", "data.npy", "out.npy", umask=0o002)
        self.assertEqual(stat.S_IMODE((self.folder / "out.npy").stat().st_mode), 0o664)

    def test_follows_links_even_to_a_new_file(self):
        (self.folder / "far").mkdir()
        (self.folder / "far/second").symlink_to("out.npy")
        (self.folder / "first").symlink_to("far/second")
        for real in (False, True):
            self.succeed("transform", "data.npy", "first", *["--real"] * real)
            self.assert_holds("far/out.npy", numpy_transform(self.array, real=real))
        self.assertTrue((self.folder / "first").is_symlink())

    @unittest.skipIf(os.geteuid() == 0, "root may write to any file")
    def test_a_read_only_file_is_not_replaced(self):
        (self.folder / "data.npy").chmod(0o444)
        self.assert_one_line(self.poolfft("transform", "data.npy", "data.npy"), 2, "Permission denied")
        self.assert_untouched()

    def test_a_full_disk_leaves_the_old_file(self):
        result = self.poolfft("transform", "data.npy", "data.npy", before=with_fault("full-disk"))
        self.assert_one_line(result, 1, "data.npy: ", "No space left")
        self.assert_untouched()

    def test_a_size_limit_leaves_the_old_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

        result = self.poolfft("transform", "data.npy", "data.npy", preexec_fn=limit)
        self.assert_one_line(result, 1, "data.npy: ", "File too large")
        self.assert_untouched()

    def test_a_signal_while_writing_leaves_nothing(self):
        result = self.poolfft("transform", "data.npy", "data.npy", before=with_fault("terminate"))
        self.assertEqual(result.returncode, -signal.SIGTERM)
        self.assert_untouched()

    def test_even_sigkill_leaves_nothing(self):
        try:
            os.close(os.open(self.folder, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            self.skipTest("this file system has no nameless files")
        result = self.poolfft("transform", "data.npy", "data.npy", before=with_fault("kill"))
        self.assertEqual(result.returncode, -signal.SIGKILL)
        self.assert_untouched()
