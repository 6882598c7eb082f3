"""fftn and its kin, against NumPy's."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import numpy as np
import poolfft
from checks import PackageTest, random_array, strided_copies

NAMES = ("fftn", "ifftn", "rfftn", "irfftn")


def input_for(name, shape, single=False):
    return random_array(shape, ("df" if name == "rfftn" else "DF")[single])


class Tensor:
    """What matters here of the array API."""

    def __init__(self, array):
        self.array = array
        self.__dlpack__ = array.__dlpack__

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __array_namespace__(self):
        return SimpleNamespace(from_dlpack=Tensor)


class ImmutableTensor(Tensor):
    """As JAX's arrays, it says so only when it is assigned to."""

    def __getitem__(self, index):
        return self.array[index]

    def __setitem__(self, index, value):
        raise TypeError("immutable")


class NegatedTensor(Tensor):
    """As PyTorch's, it exports its memory without the sign."""

    def is_conj(self):
        return False

    def is_neg(self):
        return True

    def resolve_conj(self):
        return self

    def resolve_neg(self):
        return Tensor(-self.array)

    def __array__(self, dtype=None, copy=None):
        raise RuntimeError("the negative bit is set")


class Functions(PackageTest):
    def check(self, name, array, **options):
        before = array.copy()
        result = getattr(poolfft, name)(array, **options)
        wide = array.astype(np.promote_types(array.dtype, np.float64))
        self.assert_close(result, getattr(np.fft, name)(wide, **options))
        np.testing.assert_array_equal(array, before)
        return result

    def test_random_shapes_axes_lengths_and_layouts(self):
        dice = np.random.default_rng(2)
        for _ in range(400):
            name = dice.choice(NAMES)
            shape = dice.integers(1, 9, dice.integers(1, 6)).tolist()
            axes = dice.choice(len(shape), dice.integers(1, len(shape) + 1), dice.random() < 0.1).tolist()
            options = {"axes": axes, "norm": (None, "backward", "ortho", "forward")[dice.integers(4)]}
            if dice.random() < 0.5 or (name == "irfftn" and shape[axes[-1]] == 1):
                options["s"] = dice.integers(1, 12, len(axes)).tolist()
            array = input_for(name, shape, dice.random() < 0.3)
            array = (array, *strided_copies(array))[dice.integers(5)]
            with self.subTest(name, shape=shape, strides=array.strides, **options):
                self.check(name, array, **options)

    def test_grids_large_enough_for_all_workers(self):
        for name in NAMES:
            self.check(name, input_for(name, (48, 64, 81)))

    def test_long_lines(self):
        for name, length, shape, axis, dtype in (
            ("fftn", 1 << 15, (32000, 2), 0, "d"),
            ("ifftn", 3**10, (3**10,), 0, "f"),
            ("fftn", 1 << 17, (2, 1 << 17), 1, "D"),
            ("ifftn", 10**5, (10**5, 2), 0, "F"),
            ("ifftn", 10**5, (1, 99000), 1, "D"),
        ):
            array = random_array(shape, dtype)
            for view in (array, np.flip(np.asfortranarray(array))):
                result = self.check(name, view, s=[length], axes=[axis], norm="forward")
            out = np.zeros_like(result)
            self.assert_close(getattr(poolfft, name)(view, [length], [axis], "forward", out), result)

    def test_s_alone_names_the_last_axes(self):
        array = random_array((4, 5, 6))
        self.assert_close(poolfft.fftn(array, (7, -1)), np.fft.fftn(array, (7, 6), (1, 2)))

    def test_types(self):
        for dtype, result in {"?": "D", "i2": "D", ">f8": "D", "f2": "F", "f4": "F", ">c8": "F"}.items():
            self.assertEqual(self.check("fftn", random_array((3, 4, 5), dtype)).dtype, result)
        self.assert_close(poolfft.rfftn([[1, 2], [3, 4]]), np.fft.rfftn([[1, 2], [3, 4]]))

    def test_arrays_that_no_plan_can_read(self):
        packed = np.zeros((4, 6), "u1,c16")["f1"]
        packed[...] = random_array((4, 6))
        for array in (packed, np.broadcast_to(random_array(6), (4, 6))):
            for name in ("fftn", "ifftn", "irfftn"):
                self.check(name, array)
        self.check("fftn", np.zeros((0, 4)), axes=[1])

    def test_an_empty_array_may_be_padded(self):
        for shape in ((0, 3, 3, 3), (3, 3, 3, 0)):
            empty, lengths, out = np.zeros(shape), (2, 3, 3, 2), np.ones((2, 3, 3, 2), complex)
            self.assert_close(poolfft.fftn(empty, lengths), np.zeros(lengths))
            self.assert_close(poolfft.fftn(empty, lengths, out=out), np.zeros(lengths))

    def test_out(self):
        for name in NAMES:
            array = input_for(name, (5, 6, 8))
            expected = getattr(np.fft, name)(array)
            blank = np.zeros_like(expected)
            for out in (
                blank,
                *strided_copies(blank),
                blank.astype(blank.dtype.char.lower() if name == "irfftn" else "F"),
            ):
                self.assertIs(getattr(poolfft, name)(array, out=out), out)
                self.assert_close(out, expected)

    def test_out_may_overlap_the_input(self):
        for view in (lambda a: a[:5], lambda a: a[1:], lambda a: a[:5].T):
            storage = random_array((6, 5, 5))
            expected = np.fft.fftn(storage[:5])
            self.assert_close(poolfft.fftn(storage[:5], out=view(storage)), expected)

    def test_overwrite_x(self):
        array = random_array((4, 5, 6))
        expected = np.fft.fftn(array)
        self.assertTrue(np.shares_memory(poolfft.fftn(array, overwrite_x=True), array))
        self.assert_close(array, expected)
        array.flags.writeable = False
        poolfft.fftn(array, overwrite_x=True)
        self.assert_close(array, expected)

    def test_strided_arrays_are_not_copied(self):
        for array in strided_copies(random_array((32, 32, 32))):
            out = strided_copies(array)[1]
            poolfft.fftn(array, out=out)
            tracemalloc.start()
            poolfft.fftn(array, out=out)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            self.assertLess(peak, array.nbytes // 8)

    def test_plans_are_kept(self):
        poolfft.clear_cache()
        with mock.patch("poolfft._core.Plan", wraps=poolfft._core.Plan) as constructor:
            for function in (poolfft.fftn, poolfft.ifftn, poolfft.fftn):
                function(random_array((4, 5, 6)))
        self.assertEqual(constructor.call_count, 1)

    def test_many_plans_are_kept_within_a_limit_on_their_bytes(self):
        def plans_made_for(lengths):
            with mock.patch("poolfft._core.Plan", wraps=poolfft._core.Plan) as constructor:
                for length in lengths:
                    self.assertAlmostEqual(poolfft.fft(np.ones(length))[0], length)
            return constructor.call_count

        poolfft.clear_cache()
        self.assertEqual(plans_made_for([*range(8, 108)] * 2), 100)
        with mock.patch("poolfft._cache.MOST_BYTES", poolfft._cache.plans.bytes // 10):
            self.assertEqual(plans_made_for([200]), 1)
            self.assertLessEqual(poolfft._cache.plans.bytes, poolfft._cache.MOST_BYTES)
            self.assertGreaterEqual(plans_made_for(range(8, 108)), 90)

    def test_untransformed_axes_take_few_calls(self):
        for shape, axes in (
            ((5000, 2, 2, 2), (1, 2, 3)),
            ((9, 4, 8, 3, 7, 2), (1, 3)),
            ((3, 32, 32, 32), (1, 2, 3)),
        ):
            for array in (random_array(shape, "d"), strided_copies(random_array(shape, "d"))[1]):
                poolfft.clear_cache()
                with mock.patch("poolfft._core.Sweep", wraps=poolfft._core.Sweep) as sweeps:
                    self.check("rfftn", array, axes=axes)
                calls = [np.prod([loop[1] for loop in call.args[3]]) for call in sweeps.call_args_list]
                self.assertLessEqual(sum(calls), 3)

    def test_an_untransformed_axis_beyond_the_limit_of_a_plan(self):
        poolfft.clear_cache()
        with mock.patch("poolfft._layout.LONGEST_AXIS", 10):
            for shape in ((23, 4), (20, 4, 11)):
                self.check("rfftn", random_array(shape, "d"), axes=[1])

    def test_arrays_of_other_libraries(self):
        array = random_array((4, 6))
        expected = np.fft.fftn(array)
        result = poolfft.fft2(Tensor(array.copy()), overwrite_x=True)
        self.assertIsInstance(result, Tensor)
        self.assert_close(result.array, expected)
        for function in (poolfft.fft2, poolfft.fftn):
            out = Tensor(np.zeros((6, 4), complex).T)
            self.assertIs(function(array, out=out), out)
            self.assert_close(out.array, expected)
        frozen = ImmutableTensor(array.copy())
        self.assertRaisesRegex(ValueError, "read-only", poolfft.fft2, array, out=frozen)
        plan = poolfft.Plan(poolfft.Runtime(), (1, 4, 6))
        self.assertRaisesRegex(
            ValueError, "read-only", plan.forward, array[None], ImmutableTensor(array[None])
        )
        self.assert_close(poolfft.fft2(frozen, overwrite_x=True).array, expected)
        np.testing.assert_array_equal(frozen.array, array)

    def test_numpys_functions_take_an_array_that_has_only_dlpack(self):
        array = random_array((4, 6))
        result = poolfft.fftn(Tensor(array))
        self.assertIsInstance(result, np.ndarray)
        self.assert_close(result, np.fft.fftn(array))

    def test_views_that_dlpack_does_not_describe(self):
        array = random_array((1, 4, 6))
        for function in (poolfft.fft2, poolfft.fftn):
            out = function(NegatedTensor(array), out=np.zeros_like(array))
            self.assert_close(out, -np.fft.fftn(array))
        plan = poolfft.Plan(poolfft.Runtime(), array.shape)
        self.assertRaisesRegex(ValueError, "negated view", plan.forward, NegatedTensor(array))
        self.assertRaisesRegex(ValueError, "negated view", plan.forward, array, NegatedTensor(out))
        self.assertRaisesRegex(ValueError, "negated view", poolfft.fft, array, out=NegatedTensor(out))

    def test_an_expanded_tensor_cannot_be_out(self):
        expanded = Tensor(np.lib.stride_tricks.as_strided(np.zeros(6, complex), (4, 6), (0, 16)))
        self.assertRaisesRegex(ValueError, "overlap", poolfft.fft, random_array((4, 6)), out=expanded)

    def test_memory_of_a_result_is_reused_only_after_its_last_view(self):
        poolfft.clear_cache()
        array = random_array((64, 64, 64))
        plane = poolfft.fftn(array)[0]
        address = plane.ctypes.data
        other = poolfft.ifftn(array)
        self.assert_close(plane, np.fft.fftn(array)[0])
        del plane
        self.assertEqual(poolfft.fftn(array).ctypes.data, address)
        self.assert_close(other, np.fft.ifftn(array))

    def test_threads_may_ask_for_the_same_plan(self):
        arrays = [random_array((32, 48, 40), seed=seed) for seed in range(12)]
        with ThreadPoolExecutor(4) as pool:
            for array, result in zip(arrays, pool.map(poolfft.fftn, arrays)):
                self.assert_close(result, np.fft.fftn(array))

    def test_refusals(self):
        array = random_array((4, 5, 1))
        for error, phrase, options in (
            (ValueError, "s has 1 values", {"s": [2], "axes": [0, 1]}),
            (ValueError, "0 points", {"s": [0]}),
            (IndexError, "out of bounds", {"axes": [3]}),
            (ValueError, "norm is 'unit'", {"norm": "unit"}),
            (ValueError, "workers is 0", {"workers": 0}),
            (ValueError, "out has the shape", {"out": array[:2]}),
            (ValueError, "read-only", {"out": np.broadcast_to(array, array.shape)}),
            (TypeError, "out holds float64", {"out": array.real}),
        ):
            with self.assertRaisesRegex(error, phrase):
                poolfft.fftn(array, **options)
        self.assertRaisesRegex(TypeError, "real numbers", poolfft.rfftn, array)
        self.assertRaisesRegex(TypeError, "double precision", poolfft.fftn, array.astype(np.clongdouble))
        self.assertRaisesRegex(ValueError, "0 points", poolfft.irfftn, array)
