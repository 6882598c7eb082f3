"""Functions of graphs, trips through space, packed spectra, planes and batch axes, in one process."""

import ctypes

import numba
import numpy as np
import poolfft
import scipy.signal
from checks import PackageTest, random_array, strided_copies

SHAPE = (12, 10, 16)


class Solvers(PackageTest):
    def setUp(self):
        self.runtime = poolfft.Runtime(workers=2, grain=16)
        self.plan = poolfft.Plan(self.runtime, SHAPE, float)
        self.array = random_array(SHAPE, "d")
        self.spectrum = np.fft.rfftn(self.array)
        self.graph = poolfft.Graph(self.runtime)

    def run_graph(self):
        self.runtime.submit(self.graph).wait()

    def test_modes_are_those_of_resample(self):
        def resampled(array, shape):
            for axis, length in enumerate(shape):
                array = scipy.signal.resample(array, length, axis=axis)
            return array

        small = (8, 6, 10)
        for dtype, forward in (("d", np.fft.rfftn), ("D", np.fft.fftn)):
            plan = poolfft.Plan(self.runtime, SHAPE, dtype, modes=small, norm="forward", split_nyquist=True)
            large, coarse = random_array(SHAPE, dtype), random_array(small, dtype)
            self.assert_close(plan.forward(large), forward(resampled(large, small), norm="forward"))
            self.assert_close(plan.backward(forward(coarse, norm="forward")), resampled(coarse, SHAPE))

    def test_apply_and_reduce_in_any_layout(self):
        for source, result in zip(strided_copies(self.array), strided_copies(np.zeros(SHAPE, "f"))):
            self.graph = poolfft.Graph(self.runtime)
            domain = self.plan.input_domain
            largest = self.graph.reduce(
                "max", domain, lambda tile, u: (u.max(), -u.min()), reads=[source], values=2
            )
            self.graph.wait_for(largest)
            self.graph.apply(
                domain, lambda tile, u, v, by=largest: u / by.value(1), reads=[source], writes=[result]
            )
            self.run_graph()
            self.assertEqual(largest.value(), self.array.max())
            self.assert_close(result, self.array / -self.array.min())

    def test_several_fields_through_space(self):
        other = random_array(SHAPE, "d", 2)
        spectra = self.spectrum, np.fft.rfftn(other)
        result = self.plan.through_space(
            spectra, lambda tile, u, v, w: u * v + w, self.plan.make_output(), reads=[other]
        )
        self.assert_close(result, np.fft.rfftn(self.array * other + other))
        first, second = self.plan.convolve((self.array, other), lambda tile, u, v: (v, u))
        self.assert_close(first, other)
        self.assert_close(second, self.array)

    def test_each_submit_reads_the_kernel_whatever_its_type(self):
        plan = poolfft.Plan(self.runtime, SHAPE, "f")
        kernel, result = np.ones(plan.spectrum_shape), plan.make_input()
        self.graph.convolve(plan, self.array.astype("f"), kernel, result)
        self.run_graph()
        kernel *= 2
        self.run_graph()
        self.assert_close(result, 2 * self.array)

        def double(tile, values):
            values *= 2

        with self.assertRaisesRegex(poolfft.ArgumentError, "writes the factors"):
            self.graph.apply(plan.output_domain, double, writes=[kernel])
        other = poolfft.Graph(self.runtime)
        other.apply(plan.output_domain, double, writes=[kernel])
        in_flight = self.runtime.submit(other)
        self.run_graph()
        in_flight.wait()
        self.assert_close(result, 4 * self.array)

    def test_planes_with_a_batch_axis(self):
        plan = poolfft.Plan(poolfft.Runtime(), SHAPE[1:], float, batch=SHAPE[0])
        self.assertEqual((plan.make_output().shape, plan.input_box), ((12, 10, 9), ((0, 0), (10, 16))))
        for array in (self.array, self.array[:5], *strided_copies(self.array)):
            self.assert_close(plan.forward(array), np.fft.rfft2(array))
        ky, kx = plan.wavenumbers()
        result = plan.convolve(self.array, lambda tile, u: u * (tile.batch_index + tile.ky**2 + tile.kx))
        factors = np.arange(12)[:, None, None] + ky**2 + kx
        self.assert_close(result, np.fft.irfft2(np.fft.rfft2(self.array) * factors))

    def test_listed_modes_keep_their_order(self):
        modes = np.array([[3, -2, 5], [0, 0, 0], [11, -2, 5]])
        plan = poolfft.Plan(self.runtime, SHAPE, float, mode_list=modes)
        packed = plan.forward(np.asfortranarray(self.array))
        self.assert_close(packed, self.spectrum[tuple(modes.T)])
        self.graph.apply(plan.output_domain, lambda tile, u: tile.kz + 1j * tile.ky, writes=[packed])
        self.run_graph()
        self.assertEqual(list(packed), [3 - 2j, 0, -1 - 2j])
        with self.assertRaisesRegex(poolfft.ArgumentError, "a row of 3 integers"):
            poolfft.Plan(self.runtime, SHAPE, mode_list=[[0.5, 0, 0]])

    def test_numba_compiles_functions(self):
        def weigh(tile, source, result):
            result[:] = source * (tile.kz + tile.ky * tile.kx)
            if source[0, 0, 0] == 42:
                raise ValueError
            return np.sum(source.real)

        result = self.plan.make_output()
        total = self.graph.reduce(
            "sum", self.plan.output_domain, poolfft.jit(weigh), reads=[self.spectrum], writes=[result]
        )
        self.run_graph()
        kz, ky, kx = self.plan.wavenumbers()
        self.assert_close(result, self.spectrum * (kz + ky * kx))
        self.assertAlmostEqual(total.value(), self.spectrum.real.sum())
        self.spectrum[...] = 42
        self.assertRaisesRegex(poolfft.Error, "returned 1", self.run_graph)
        with self.assertRaisesRegex(poolfft.ArgumentError, "in place"):
            self.plan.through_space(self.spectrum, poolfft.jit(lambda tile, u: u))

    def test_c_functions_get_their_tile_and_context(self):
        @numba.cfunc(numba.types.intc(numba.types.voidptr, numba.types.voidptr))
        def rows_of_tile(tile, context):
            return numba.carray(tile, 6, np.int64)[5] + numba.carray(context, 1, np.int64)[0]

        failing = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda tile, context: 7)
        for function, code in ((poolfft.Compiled(rows_of_tile, np.array([100])), 116), (failing, 7)):
            with self.assertRaisesRegex(poolfft.Error, f"returned {code}"):
                self.plan.through_space(self.spectrum, function)

    def test_mistakes_are_named(self):
        domain = self.plan.input_domain
        for text, call in {
            "needs an array": lambda: self.graph.apply(domain, print),
            "not a list of arrays": lambda: self.graph.apply(domain, print, reads=self.array),
            "equal strides": lambda: self.graph.apply(domain, print, reads=list(strided_copies(self.array))),
            "combine is": lambda: self.graph.reduce("mean", domain, print, reads=[self.array]),
            "only for its own reductions": lambda: self.graph.wait_for(poolfft.Reduction()),
            "only convolve takes factors": lambda: self.plan.through_space(self.spectrum, self.array),
        }.items():
            self.assertRaisesRegex(poolfft.ArgumentError, text, call)
        self.graph.apply(domain, lambda tile, u: u.fill(0), reads=[self.array])
        self.assertRaisesRegex(poolfft.Error, "read-only", self.run_graph)
