"""`transform` on MRC and CCP4 maps."""

import itertools
import struct

import numpy as np
from command import CommandTest, numpy_transform, random_array

MODES = {0: "i1", 1: "i2", 2: "f4", 4: "c8", 6: "u2", 12: "f2"}


def map_of(stored, mode=2, order="<", axes=(1, 2, 3), extended=b"", stamp=b"MAP ", words=None):
    """`stored` has sections, rows and columns. `words` are further ones, by their numbers from 1."""
    words = {4: mode, 23: 1, 24: len(extended), **(words or {})}
    words = {**dict(zip((3, 2, 1), stored.shape)), **dict(zip((17, 18, 19), axes)), **words}
    header = bytearray(1024)
    for number, value in words.items():
        struct.pack_into(order + ("f" if isinstance(value, float) else "i"), header, 4 * (number - 1), value)
    header[208:212] = stamp
    return bytes(header) + extended + stored.astype(stored.dtype.newbyteorder(order)).tobytes()


class Maps(CommandTest):
    def check(self, contents, volume, name="in", axes=None, **options):
        (self.folder / name).write_bytes(contents)
        self.succeed("transform", name, "out.npy", *(["--axes", axes] if axes else []), **options)
        self.assert_holds("out.npy", numpy_transform(volume, axes=axes))

    def test_modes_in_both_byte_orders(self):
        for order in "<>":
            for mode, dtype in MODES.items():
                with self.subTest(mode=mode, order=order):
                    volume = random_array((3, 4, 5), dtype)
                    self.check(map_of(volume, mode, order), volume)
            pairs = random_array((3, 4, 5, 2), "i2")
            self.check(map_of(pairs, 3, order), pairs[..., 0] + 1j * pairs[..., 1])

    def test_any_axis_order_gives_z_y_x(self):
        volume = random_array((35, 4, 41), "f4")
        for axes in itertools.permutations((1, 2, 3)):
            with self.subTest(axes):
                contents = map_of(volume.transpose([3 - axis for axis in reversed(axes)]), axes=axes)
                self.check(contents, volume, ranks=3 if axes == (3, 1, 2) else None)

    def test_an_extended_header_in_a_file_and_a_pipe(self):
        volume = random_array((3, 4, 5), "f4")
        contents = map_of(volume.T, axes=(3, 2, 1), extended=b"X,Y,Z".ljust(83))
        self.check(contents, volume)
        self.succeed("transform", "-", "piped.npy", piped=contents)
        self.assert_holds("piped.npy", numpy_transform(volume))

    def test_an_old_map_is_known_by_its_name(self):
        volume = random_array((2, 3, 640), "i1")  # It starts as a pickle does.
        for order in "<>":
            self.check(map_of(volume, 0, order, axes=(0, 0, 0), stamp=bytes(4)), volume, "old.mrc")

    def test_unsigned_bytes(self):
        volume = random_array((3, 4, 5), "u1")
        imod = 1146047817
        self.check(map_of(volume, 0, words={39: imod, 40: 0}), volume)
        self.check(map_of(volume, 0, words={39: imod, 40: 1}), volume.view("i1"))
        self.check(map_of(volume, 0, words={20: 0.0, 21: 255.0}), volume)

    def test_an_image_and_a_stack_of_volumes(self):
        stack = random_array((6, 4, 5), "f4")
        self.check(map_of(stack[:1], words={23: 0}), stack[0])
        self.check(map_of(stack, words={23: 401, 10: 3}), stack.reshape(2, 3, 4, 5), axes="1,2,3")

    def test_each_bad_map_gets_its_line(self):
        volume = np.ones((3, 4, 5), "f4")
        for contents, cause in (
            (map_of(volume)[:600], "cut off inside its MRC header"),
            (map_of(volume)[:-1], "promises 240 bytes for 3x4x5"),
            (map_of(volume, words={24: 5000}), "cut off inside its header"),
            (map_of(volume, words={24: -4}), "damaged MRC header"),
            (map_of(volume, 101), "4-bit"),
            (map_of(volume, axes=(1, 1, 3)), "are 1, 1 and 3"),
            (map_of(volume, words={23: 401, 10: 0}), "no stack of volumes"),
            (map_of(volume[:0]), "empty array"),
            (b"\x1f\x8b" + bytes(20), "gzip"),
        ):
            with self.subTest(cause):
                (self.folder / "bad.map").write_bytes(contents)
                self.assert_one_line(self.poolfft("transform", "bad.map", "out.npy"), 2, "bad.map: ", cause)
