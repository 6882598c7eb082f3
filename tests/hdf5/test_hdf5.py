"""`transform` on HDF5 files that h5py writes and reads."""

import os
import resource
import signal

import h5py
import numpy as np
from command import EXECUTABLE, CommandTest, numpy_transform, random_array, with_fault

SHAPE = (9, 14, 11)


class Hdf5Test(CommandTest):
    def open(self, name, mode="r", **options):
        return h5py.File(self.folder / name, mode, **options)

    def save(self, name, **datasets):
        with self.open(name, "w") as file:
            file.update(datasets)

    def load(self, name, path):
        with self.open(name) as file:
            return file[path][...]


class Reading(Hdf5Test):
    def check(self, stored, expected=None, ranks=None, flags=(), **storage):
        with self.open("in.h5", "w") as file:
            file.create_dataset("run/field", data=stored, **storage)
        self.succeed("transform", "in.h5", "out.npy", *flags, ranks=ranks)
        self.assert_holds("out.npy", numpy_transform(stored if expected is None else expected))

    def test_types(self):
        for dtype in ("?", "i1", ">i2", "u4", "u8", "f2", ">f4", "f8", "g", "c8", ">c16"):
            with self.subTest(dtype):
                self.check(random_array(SHAPE, dtype))

    def test_other_names_for_complex_parts(self):
        array = random_array(SHAPE, "c16")
        stored = np.zeros(SHAPE, [("Imag", "f8"), ("Real", "f8")])
        stored["Real"], stored["Imag"] = array.real, array.imag
        self.check(stored, array)

    def test_lines_and_planes(self):
        self.check(random_array(37), chunks=(5,))
        self.check(random_array((6, 37)), chunks=(4, 5))

    def test_chunks_and_filters(self):
        array = np.round(random_array((40, 70, 90)))
        self.check(array, chunks=(7, 9, 16), compression="gzip", shuffle=True, fletcher32=True)
        self.check(array, chunks=(33, 70, 64), compression="lzf")
        self.check(array, chunks=(64, 1, 2), maxshape=(None, 70, 90))

    def test_ranks_whose_boxes_cut_chunks(self):
        array = random_array(SHAPE, "c8")
        self.check(array, ranks=4, flags=["--decomposition", "pencils"], chunks=(4, 4, 4), compression="gzip")

    def test_a_chunked_series(self):
        array = random_array((5, 1, 30, 40, 31), "f4")
        with self.open("in.h5", "w") as file:
            file.create_dataset("u", data=array, chunks=(2, 1, 7, 9, 16), compression="lzf")
        self.succeed("transform", "in.h5", "out.h5", "--axes", "2,3,4", "--real", ranks=2)
        self.assert_close(self.load("out.h5", "data"), numpy_transform(array, real=True, axes="2,3,4"))

    def test_spectrum_of_another_length(self):
        array = random_array(SHAPE, "c16")
        self.save("in.h5", spectrum=array)
        for nx in (7, 31):
            self.succeed("transform", "in.h5", "out.h5", "--real", "--inverse", "--nx", nx)
            self.assert_close(self.load("out.h5", "data"), numpy_transform(array, True, True, nx))

    def test_ways_to_name_a_dataset(self):
        array = random_array(SHAPE)
        self.save("two:fields.HDF5", a=array, b=2 * array)
        self.save("plain", b=2 * array)
        for path in ("two:fields.HDF5:/b", "two:fields.HDF5:b", "plain", "plain:/b"):
            self.succeed("transform", path, "out.npy")
            self.assert_holds("out.npy", numpy_transform(2 * array))

    def test_each_bad_input_gets_its_line(self):
        with self.open("in.h5", "w") as file:
            file.update({"group/a": np.ones(4), "text": ["a"], "one": 1.0, "deep": np.ones((2,) * 4)})
            file.update({"none": h5py.Empty("f4"), "records": np.zeros(3, "f4,i4")})
            packed = file.create_dataset("packed", (4,), "f8", compression=32099, allow_unknown_filter=True)
            packed.id.write_direct_chunk((0,), bytes(9))
            for name in ("gzip", "lzf"):
                file.create_dataset(name, (4,), "f8", compression=name).id.write_direct_chunk(
                    (0,), b"\xff" * 9
                )
        self.save("empty.h5")
        (self.folder / "text.h5").write_text("1,2,3")
        (self.folder / "cut.h5").write_bytes((self.folder / "in.h5").read_bytes()[:2000])
        os.mkfifo(self.folder / "pipe.h5")
        before = self.files()
        for path, *phrases in (
            ("in.h5", "9 datasets: /deep, /group/a, "),
            ("in.h5:/missing", "has no dataset /missing", "/group/a"),
            ("in.h5:/group", "has no dataset /group"),
            ("in.h5:/text", "in.h5:/text: holds text"),
            ("in.h5:/records", "holds records"),
            ("in.h5:/one", "0D"),
            ("in.h5:/deep", "4D"),
            ("in.h5:/none", "empty array"),
            ("in.h5:/packed", "filter 32099"),
            ("in.h5:/gzip", "cannot be read"),
            ("in.h5:/lzf", "cannot be read"),
            ("empty.h5", "has no dataset"),
            ("text.h5", "is not an HDF5 file"),
            ("cut.h5", "truncated"),
            ("pipe.h5", "pipe"),
            ("absent.h5:/a", "absent.h5: No such file"),
        ):
            with self.subTest(path):
                self.assert_one_line(self.poolfft("transform", path, "out.h5"), 2, *phrases)
                self.assertEqual(self.files(), before)

    def test_only_such_files_load_the_library(self):
        self.save("in.h5", a=np.ones(4))
        np.save(self.folder / "in.npy", np.ones(4))
        for path in ("in.h5", "in.npy"):
            loaded = self.poolfft("transform", path, "out.npy", before=["env", "LD_DEBUG=files"]).stderr
            self.assertEqual("libhdf5" in loaded, path == "in.h5")


class Conventions(Hdf5Test):
    """Attributes as netCDF and MATLAB write them."""

    def store(self, stored, **attributes):
        with self.open("in.nc", "w") as file:
            file.create_dataset("u", data=stored).attrs.update(attributes)

    def check(self, path, expected, *flags):
        self.succeed("transform", path, "out.npy", *flags)
        self.assert_holds("out.npy", numpy_transform(np.asarray(expected)))

    def refuse(self, path, *phrases):
        self.assert_one_line(self.poolfft("transform", path, "out.npy"), 2, *phrases)

    def test_packed_and_unsigned_values(self):
        wrapped = np.array([40000, 1], "u2")
        for stored, attributes, expected in (
            (np.int16([1, 1]), {"scale_factor": 0.5, "add_offset": np.float32([10])}, [10.5, 10.5]),
            (np.float32([1, 2]), {"add_offset": 3}, np.float32([4, 5])),
            (np.int16([2, 4]), {"scale_factor": "0.25", "valid_range": [0.5, 1.0]}, [0.5, 1]),
            (wrapped.view("i2"), {"_Unsigned": "true"}, wrapped),
            (wrapped.view("i2").astype(">i2"), {"_Unsigned": np.bytes_("True"), "scale_factor": 2}, [8e4, 2]),
            (wrapped, {"_Unsigned": "false"}, wrapped.view("i2")),
            (np.int16([1, 2]), {"_FillValue": -9999, "missing_value": "none"}, [1, 2]),
        ):
            with self.subTest(attributes):
                self.store(stored, **attributes)
                self.check("in.nc", expected)
        self.store(np.int16([1, 2]), scale_factor=[1, 2])
        self.refuse("in.nc:u", "scale_factor is not one")

    def test_missing_values(self):
        for stored, attributes in (
            (np.int16([1, -9999]), {"_FillValue": np.int16(-9999)}),
            (np.int16([2, -9999]), {"missing_value": [7, -9999], "scale_factor": 0.5}),
            (np.float32([1, 1e20]), {"missing_value": 1e20}),
            (np.int16([1, -1]), {"_FillValue": np.int16(-1), "_Unsigned": "true"}),
            (np.int16([1, 101]), {"valid_range": np.int16([0, 100])}),
            (np.float64([1, -1]), {"valid_min": 0.0}),
        ):
            with self.subTest(attributes):
                self.store(stored, **attributes)
                result = self.poolfft("transform", "in.nc", "out.npy")
                self.assert_one_line(result, 0, "warning: in.nc:/u: a missing value", "in 1 element")
                self.assertTrue(np.isnan(np.load(self.folder / "out.npy")).all())
                self.check("in.nc", np.array([1, 5], stored.dtype), "--fill", 5)

    def test_netcdf_coordinates_and_unwritten_values(self):
        with self.open("in.nc", "w") as file:
            file.attrs["_NCProperties"] = np.bytes_("version=2")
            file.create_dataset("time", data=[0, 1]).make_scale("time")
            file.create_dataset("x", (2,), "f4").make_scale(
                "This is a netCDF dimension but not a netCDF variable."
            )
            file.create_dataset("u", (2, 2), "f4", fillvalue=9.969209968386869e36)[0] = 3
        self.check("in.nc", np.float32([[3, 3], [0, 0]]), "--fill", 0)
        self.check("in.nc:time", [0, 1])
        self.refuse("in.nc:x", "is a netCDF dimension")

    def test_netcdf_default_marks_in_a_variable_that_is_not_prefilled(self):
        marks = {
            "i2": -32767,
            "u2": 65535,
            "i4": 1 - 2**31,
            "u4": 2**32 - 1,
            "i8": 2 - 2**63,
            "u8": 2**64 - 2,
        }
        for dtype, mark in {**marks, "f4": 9.969209968386869e36, "f8": 9.969209968386869e36}.items():
            with self.subTest(dtype):
                self.store(np.array([1, mark], dtype), _Netcdf4Dimid=0)
                self.check("in.nc", np.array([1, 5], dtype), "--fill", 5)
        for stored, attributes in ((np.uint8([1, 255]), {"_Netcdf4Dimid": 0}), (np.uint16([1, 65535]), {})):
            self.store(stored, **attributes)
            self.check("in.nc", stored)

    def test_variables_that_only_describe_another(self):
        with self.open("in.nc", "w") as file:
            group = file.create_group("run")
            group.update(crs=0, height=2.0, lat=np.ones(2), time=[0, 1], time_bnds=np.ones((2, 2)), u=[3, 4])
            group["time"].make_scale("time")
            group["time"].attrs["bounds"] = "time_bnds"
            group["u"].attrs.update(coordinates="height  /run/lat", grid_mapping="crs")
        self.check("in.nc", [3, 4])
        self.check("in.nc:/run/lat", np.ones(2))

    def test_matlab_files(self):
        def save(**variables):
            with self.open("in.mat", "w", userblock_size=512) as file:
                file["#refs#/a"] = np.zeros(2, "u8")
                for name, (stored, kind, attributes) in variables.items():
                    variable = file.create_dataset(name, data=stored)
                    variable.attrs.update(MATLAB_class=np.bytes_(kind), **attributes)
            with open(self.folder / "in.mat", "r+b") as file:
                file.write(b"MATLAB 7.3 MAT-file")

        pairs = random_array((3, 4, 5, 2), "i2")
        save(a=(pairs.view([("real", "i2"), ("imag", "i2")])[..., 0], "int16", {}))
        self.check("in.mat", pairs[..., 0] + 1j * pairs[..., 1])
        save(
            empty=(np.uint64([0, 3]), "double", {"MATLAB_empty": 1}),
            text=(np.uint16([[104], [105]]), "char", {}),
        )
        self.refuse("in.mat", "2 datasets: /empty, /text")
        self.refuse("in.mat:empty", "empty array")
        self.refuse("in.mat:/text", "MATLAB char")
        with self.open("sparse.mat", "w") as file:
            file.update({"s/data": [1.0], "s/ir": [0], "s/jc": [0, 1]})
            file["s"].attrs["MATLAB_sparse"] = 3
        for path in ("sparse.mat", "sparse.mat:s", "sparse.mat:s/data"):
            self.refuse(path, "sparse MATLAB")

    def test_virtual_datasets(self):
        def join(name, *sources):
            layout = h5py.VirtualLayout((len(sources), 4), "f8")
            for place, source in enumerate(sources):
                layout[place] = h5py.VirtualSource(source, "u", (4,))
            with self.open(name, "w") as file:
                file.create_virtual_dataset("u", layout)

        (self.folder / "run").mkdir()
        self.save("run/a.h5", u=np.ones(4))
        self.save("run/b.h5", u=np.arange(4.0))
        join("run/all.h5", "a.h5", "/moved/b.h5")
        self.check("run/all.h5", [np.ones(4), np.arange(4)])
        self.save("run/b.h5", other=np.ones(4))
        self.refuse("run/all.h5", "its source /moved/b.h5:u cannot be opened")
        (self.folder / "run/a.h5").unlink()
        self.refuse("run/all.h5", "its source a.h5:u", "No such file")

    def test_a_virtual_dataset_whose_source_is_too_short(self):
        layout = h5py.VirtualLayout((2, 2), "f8")
        for row in range(2):
            layout[row] = h5py.VirtualSource("a.h5", "u", (4,))[2 * row : 2 * row + 2]
        with self.open("all.h5", "w") as file:
            file.create_virtual_dataset("u", layout)
        self.save("a.h5", u=np.arange(4.0))
        self.check("all.h5", [[0, 1], [2, 3]])
        self.save("a.h5", u=np.arange(3.0))
        self.refuse("all.h5", "its source a.h5:u is smaller")

    def test_a_virtual_dataset_that_grows_with_its_source(self):
        layout = h5py.VirtualLayout((2,), "f8", (None,))
        rest = slice(h5py.h5s.UNLIMITED)
        layout[rest] = h5py.VirtualSource("a.h5", "u", (2,), maxshape=(None,))[rest]
        with self.open("all.h5", "w") as file:
            file.create_virtual_dataset("u", layout)
        with self.open("a.h5", "w") as file:
            file.create_dataset("u", data=np.arange(3.0), maxshape=(None,))
        self.check("all.h5", np.arange(3))

    def test_external_raw_files(self):
        np.arange(5.0).tofile(self.folder / "u.raw")
        with self.open("in.h5", "w") as file:
            file.create_dataset("u", (4,), "f8", external=[("u.raw", 8, h5py.h5f.UNLIMITED)])
        self.check("in.h5", np.arange(1, 5))
        os.truncate(self.folder / "u.raw", 39)
        self.refuse("in.h5", "u.raw: that file is cut off")
        (self.folder / "u.raw").unlink()
        self.refuse("in.h5", "u.raw: No such file")

    def test_links(self):
        self.save("data.h5", u=np.ones(4))
        self.save("in.h5", run=h5py.ExternalLink("data.h5", "/u"))
        self.check("in.h5", np.ones(4))
        (self.folder / "data.h5").unlink()
        for path in ("in.h5", "in.h5:/run", "in.h5:/run/deeper"):
            self.refuse(path, "in.h5:/run: is a broken link to data.h5:/u")

    def test_a_dataset_in_another_file_counts_as_one(self):
        self.save("data.h5", u=np.ones(4))
        self.save("in.h5", u=h5py.ExternalLink("data.h5", "/u"), x=np.arange(4), y=h5py.SoftLink("/x"))
        self.refuse("in.h5", "2 datasets: /u, /x")
        with self.open("in.h5", "r+") as file:
            file["x"].make_scale()
        self.check("in.h5", np.ones(4))

    def test_other_formats_under_its_names(self):
        self.save("new.h5", u=np.ones(4))
        contents = (self.folder / "new.h5").read_bytes()
        (self.folder / "new.h5").write_bytes(
            contents[:8] + b"\x09" + contents[9:]
        )  # The superblock's version.
        self.refuse("new.h5", "newer than the installed")
        (self.folder / "old.nc").write_bytes(b"CDF\x02" + bytes(40))
        self.refuse("old.nc:/u", "netCDF-3")
        (self.folder / "old.hdf").write_bytes(b"\x0e\x03\x13\x01" + bytes(40))
        self.refuse("old.hdf", "HDF4")

    def test_groups_are_searched_only_so_deep(self):
        path = "/g" * 100 + "/u"
        self.save("in.h5", **{path: np.ones(4)})
        self.refuse("in.h5", "more than 64 deep")
        self.check(f"in.h5:{path}", np.ones(4))


class Writing(Hdf5Test):
    def setUp(self):
        super().setUp()
        self.array = random_array(SHAPE, "f4")
        with self.open("run.h5", "w", userblock_size=512) as file:
            file.create_dataset("fields/u", data=self.array, compression="gzip").attrs["unit"] = "m/s"
            file["old"] = np.arange(3)
        self.contents = (self.folder / "run.h5").read_bytes()

    def assert_untouched(self):
        self.assertEqual((self.folder / "run.h5").read_bytes(), self.contents)
        self.assertEqual([name for name in self.files() if name.endswith(".part")], [])

    def test_other_datasets_stay(self):
        for path, ranks in (("/spectra/new/u", None), ("/old", 3)):
            self.succeed("transform", "run.h5:/fields/u", f"run.h5:{path}", "--real", ranks=ranks)
            self.assert_close(self.load("run.h5", path), numpy_transform(self.array, real=True))
        with self.open("run.h5") as file:
            np.testing.assert_array_equal(file["fields/u"], self.array)
            np.testing.assert_array_equal(file["spectra/new/u"].shape, (9, 14, 6))
            self.assertEqual(file["fields/u"].attrs["unit"], "m/s")
        self.assertEqual(self.files(), ["run.h5"])

    def test_the_only_dataset_is_replaced(self):
        self.save("one.h5", field=self.array[0])
        self.succeed("transform", "one.h5", "one.h5")
        self.assert_close(self.load("one.h5", "field"), numpy_transform(self.array[0]))

    def test_each_bad_output_gets_its_line(self):
        self.save("other.h5", a=np.ones(2))
        with self.open("run.h5", "r+") as file:
            file["outside"] = h5py.ExternalLink("other.h5", "/")
        self.contents = (self.folder / "run.h5").read_bytes()
        (self.folder / "text.h5").write_text("notes")
        (self.folder / "folder.h5").mkdir()
        for path, phrase in (
            ("run.h5", "2 datasets: /fields/u, /old"),
            ("run.h5:/fields", "is not a dataset"),
            ("run.h5:/old/u", "/old is not a group"),
            ("run.h5:/outside/a", "another file"),
            ("text.h5", "is not an HDF5 file"),
            ("folder.h5", "not a regular file"),
        ):
            with self.subTest(path):
                self.assert_one_line(self.poolfft("transform", "run.h5:/fields/u", path), 2, phrase)
                self.assert_untouched()
        self.assertEqual((self.folder / "text.h5").read_text(), "notes")
        np.testing.assert_array_equal(self.load("other.h5", "a"), np.ones(2))

    def test_a_failed_write_keeps_the_file(self):
        def limit_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)

        np.save(self.folder / "in.npy", np.ones((64, 64, 32)))
        command = ("transform", "in.npy", "run.h5:/old")
        self.assert_one_line(self.poolfft(*command, before=with_fault("full-disk")), 1, "No space")
        self.assert_untouched()
        self.assert_one_line(self.poolfft(*command, preexec_fn=limit_size), 1, "too large")
        self.assert_untouched()
        self.assertEqual(self.poolfft(*command, before=with_fault("terminate")).returncode, -signal.SIGTERM)
        self.assert_untouched()

    def test_a_file_that_is_open_for_writing_is_refused(self):
        np.save(self.folder / "in.npy", self.array)
        with self.open("run.h5", "r+"):
            self.assert_one_line(self.poolfft("transform", "in.npy", "run.h5:/new"), 2, "lock")

    def test_another_programs_change_is_not_lost(self):
        # The command reads its input only after it has copied the file, and this is more than a pipe holds.
        array = np.ones(1 << 18)
        reading_end, writing_end = os.pipe()
        command = ["transform", "-", "run.h5:/new", "--shape", array.size, "--dtype", "f8"]
        process = self.start([EXECUTABLE, *command], stdin=reading_end)
        os.close(reading_end)
        with open(writing_end, "wb") as pipe:
            pipe.write(array[1:].tobytes())
            with self.open("run.h5", "r+") as file:
                file["theirs"] = np.ones(1000)
            pipe.write(array[:1].tobytes())
        self.assert_one_line(self.finish(process), 1, "has changed")
        self.assertEqual(self.load("run.h5", "theirs").size, 1000)
