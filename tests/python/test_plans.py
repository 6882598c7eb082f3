"""Runtimes, plans and graphs in one process."""

import gc
import pickle

import numpy as np
import poolfft
import scipy.fft
from checks import PackageTest, random_array, strided_copies

SHAPE = (12, 10, 16)


class Foreign:
    """An array of another library, which offers only DLPack."""

    def __init__(self, array, device=1):
        self.array, self.device, self.streams = array, device, []

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, stream=None, **options):
        self.streams.append(stream)
        return self.array.__dlpack__(**options)


class OldForeign(Foreign):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class Plans(PackageTest):
    def setUp(self):
        self.runtime = poolfft.Runtime(workers=2, grain=16)
        self.plan = poolfft.Plan(self.runtime, SHAPE)
        self.array = random_array(SHAPE)
        self.spectrum = np.fft.fftn(self.array)

    def test_every_type_in_every_layout(self):
        for dtype in "fdFD":
            plan = poolfft.Plan(self.runtime, SHAPE, dtype, norm="ortho")
            array = random_array(SHAPE, dtype)
            function = np.fft.rfftn if dtype in "fd" else np.fft.fftn
            expected = function(array.astype(np.promote_types(dtype, "d")), norm="ortho")
            for source in (array, *strided_copies(array)):
                for out in (None, *strided_copies(plan.make_output())):
                    spectrum = plan.forward(source, out)
                    self.assert_close(spectrum, expected)
                    self.assert_close(plan.backward(spectrum, source), array)

    def test_in_place(self):
        plan = poolfft.Plan(self.runtime, SHAPE, float, real_axis=0)
        field, spectrum = plan.make_buffer()
        field[...] = self.array.real
        plan.forward(field, spectrum, norm="forward")
        self.assertTrue(np.shares_memory(field, spectrum))
        self.assert_close(spectrum, np.fft.rfftn(self.array.real, axes=(2, 1, 0), norm="forward"))

    def test_arrays_have_the_plans_strides_and_outlive_it(self):
        field = poolfft.Plan(poolfft.Runtime(), SHAPE, input_strides=(1, -12, 120)).make_input()
        gc.collect()
        self.assertEqual(field.strides, (16, -192, 1920))
        field += self.array
        self.assert_close(self.plan.forward(field), self.spectrum)

    def test_kinds_padding_and_modes(self):
        real = self.array.real
        plan = poolfft.RealToRealPlan(self.runtime, SHAPE, float, kinds=("dct2", "none", "dst1"))
        self.assert_close(plan.forward(real), scipy.fft.dst(scipy.fft.dct(real, 2, axis=0), 1))
        plan = poolfft.Plan(self.runtime, SHAPE, padded_shape=(24, 0, 0), modes=(0, 4, 0))
        self.assert_close(
            plan.forward(self.array), np.fft.fftn(self.array, (24, 10, 16), (0, 1, 2))[:, [0, 1, -2, -1]]
        )
        self.assertEqual(plan.wavenumbers()[1].ravel().tolist(), [0, 1, -2, -1])
        np.testing.assert_array_equal(poolfft.Redistribution(self.runtime, SHAPE, float).forward(real), real)

    def test_batches(self):
        fields = np.moveaxis(random_array((*SHAPE, 3)), -1, 0)
        spectra = self.plan.forward_batch(fields)
        self.assert_close(np.array(spectra), np.fft.fftn(fields, axes=(1, 2, 3)))
        back = np.zeros_like(fields)
        self.plan.backward_batch(spectra, back)
        self.assert_close(back, fields)

    def test_convolution_with_factors(self):
        for dtype, factors in (("D", "D"), ("D", "d"), ("F", "F"), ("F", "d")):
            kernel = random_array((12, 1, 16), factors, seed=3)
            source = strided_copies(self.array.astype(dtype))[1]
            result = poolfft.Plan(self.runtime, SHAPE, dtype).convolve(source, kernel)
            self.assert_close(result, np.fft.ifftn(self.spectrum * kernel))

    def test_convolution_with_factors_that_dlpack_places_on_a_gpu(self):
        class OnGpu:
            """The library asks CUDA where the memory lies, so this is only DLPack's side of it."""

            def __init__(self, array):
                self.array = array

            def __dlpack_device__(self):
                return 2, 0

            def __dlpack__(self, stream=None):
                return self.array.__dlpack__()

        plan = poolfft.Plan(self.runtime, SHAPE)
        source = np.fft.ifftn(self.spectrum)
        for kernel in (random_array((12, 1, 32), seed=3)[..., ::2], random_array((16,), np.float64, seed=3)):
            result = plan.convolve(np.ascontiguousarray(source), OnGpu(kernel))
            self.assert_close(result, np.fft.ifftn(self.spectrum * kernel))
        for kernel in (np.ones(16, np.float32), np.ones(15), np.ones((1, 1, 1, 16))):
            self.assertRaisesRegex(ValueError, "on a GPU, does not fit", plan.convolve, result, OnGpu(kernel))

    def test_convolution_with_a_function(self):
        plan = poolfft.Plan(self.runtime, SHAPE, float)
        field = self.array.real.copy()
        kz = np.fft.fftfreq(12, 1 / 12)[:, None, None]
        expected = np.fft.irfftn(np.fft.rfftn(field) * (kz**2 + np.arange(9)))
        self.assert_close(
            plan.convolve(field, lambda tile, values: values * (tile.kz**2 + tile.kx)), expected
        )

        def in_place(tile, values):
            values *= tile.kz**2 + tile.kx

        self.assert_close(plan.convolve(field, in_place, field), expected)

    def test_a_function_that_raises_is_the_cause(self):
        with self.assertRaisesRegex(poolfft.Error, "ZeroDivisionError") as caught:
            self.plan.convolve(self.array, lambda tile, values: 1 / 0)
        self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)
        self.assert_close(self.plan.forward(self.array), self.spectrum)

    def test_graphs(self):
        graph = poolfft.Graph(self.runtime)
        spectrum, result = strided_copies(self.plan.make_output())[0], self.plan.make_input()
        graph.forward(self.plan, self.array.copy(), spectrum)
        graph.backward(self.plan, spectrum, result)
        graph.convolve(self.plan, result, lambda tile, values: 2 * values, result)
        self.runtime.submit(graph).wait()
        self.assert_close(result, 2 * self.array)
        self.assertGreater(graph.statistics()["tasks"], 2)

        result[...] = 0
        future = self.runtime.submit(graph)
        while not future.test():
            pass
        self.assert_close(result, 2 * self.array)

        result[...] = 0
        self.runtime.submit(graph)  # A dropped future waits.
        self.assert_close(result, 2 * self.array)

    def test_statistics_are_of_the_last_call(self):
        self.plan.forward(np.asfortranarray(self.array))
        statistics = self.plan.statistics()
        self.assertGreater(statistics["tasks"], 2)
        self.assertEqual(len(statistics["ranks"][0]["workers"]), self.runtime.workers)

    def test_dlpack(self):
        for kind in (Foreign, OldForeign):
            out = strided_copies(self.plan.make_output())[2]
            self.plan.forward(kind(np.asfortranarray(self.array)), kind(out))
            self.assert_close(out, self.spectrum)
        self.array.flags.writeable = False
        self.assert_close(self.plan.forward(Foreign(self.array)), self.spectrum)
        self.assertRaisesRegex(ValueError, "read-only", self.plan.forward, out, Foreign(self.array))

    def test_arrays_that_claim_a_device_are_told_the_stream(self):
        array = Foreign(self.array, device=2)
        self.plan.forward(array, array)
        self.plan.backward(array, array, stream=64)
        self.assertEqual(array.streams, [1, 1, 64, 64])
        self.assertRaisesRegex(ValueError, "needs out", self.plan.forward, array)
        self.assertRaisesRegex(ValueError, "device type 10", self.plan.forward, Foreign(self.array, 10))

    def test_refusals(self):
        plan, array, storage = self.plan, self.array, random_array((13, 10, 16))
        for phrase, call in (
            ("has the shape", lambda: plan.forward(array[1:])),
            ("holds float64", lambda: plan.forward(array.real)),
            ("holds complex64", lambda: plan.forward(Foreign(array.astype("F")))),
            ("is a list", lambda: plan.forward([1])),
            ("broadcast", lambda: plan.forward(np.broadcast_to(array[0], SHAPE))),
            ("misaligned", lambda: plan.forward(np.zeros(SHAPE, "u1,c16")["f1"])),
            ("overlap", lambda: plan.forward(storage[1:], storage[:-1])),
            ("equal strides", lambda: plan.forward_batch(strided_copies(array))),
            ("2 destinations", lambda: plan.forward_batch([array], [array, array])),
            ("kernel does not fit", lambda: plan.convolve(array, np.ones(3))),
            ("its own runtime", lambda: poolfft.Graph(poolfft.Runtime()).forward(plan, array, array)),
            ("3 integers", lambda: poolfft.Plan(self.runtime, (4,))),
            ("at least 1 point", lambda: poolfft.Plan(self.runtime, (4, 0, 4))),
            ("dtype is", lambda: poolfft.Plan(self.runtime, SHAPE, int)),
            ("a kind is 'dct'", lambda: poolfft.Plan(self.runtime, SHAPE, kinds=["dct"] * 3)),
            ("waves", lambda: poolfft.Plan(self.runtime, SHAPE, waves=-1)),
            ("tuning_seconds must be", lambda: poolfft.Plan(self.runtime, SHAPE, tuning_seconds=-1)),
            ("tolerance is -1", lambda: poolfft.Plan(self.runtime, SHAPE, tolerance=-1)),
            ("must be a number", lambda: poolfft.Plan(self.runtime, SHAPE, tuning_seconds="long")),
            ("option waves is '-1'", lambda: poolfft.Runtime(waves=-1, block=8, synchronous_sends=True)),
            ("not an option", lambda: poolfft.Runtime(threads=2)),
            ("workers cannot be", lambda: poolfft.Runtime(workers="many")),
            ("not an mpi4py", lambda: poolfft.Runtime(2)),
            ("nonsense", lambda: poolfft.Runtime(transport="nonsense")),
        ):
            self.assertRaisesRegex(poolfft.ArgumentError, phrase, call)
        with self.assertRaises(poolfft.Error) as caught:
            poolfft.Plan(self.runtime, (1, 1, 2**25))
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).kind, "limit")
