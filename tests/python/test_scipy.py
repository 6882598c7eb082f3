"""SciPy's functions, called directly and through the back end."""

import itertools

import numpy as np
import poolfft
import scipy.fft
from checks import PackageTest, random_array, strided_copies

FOURIER = [i + r + "fft" + n for i, r, n in itertools.product(("", "i"), ("", "r", "h"), ("", "2", "n"))]
TRIGONOMETRIC = [i + t + n for i, t, n in itertools.product(("", "i"), ("dct", "dst"), ("", "n"))]


def random_call(name, dice):
    """An array of any type and layout, and arguments for it."""
    shape = dice.integers(2, 8, dice.integers(2, 6)).tolist()
    takes_complex = not name.startswith(("rfft", "ihfft"))
    dtype = dice.choice(["d", "d", "f", "i2", ">f8", *["D", "D", "F"] * takes_complex])
    array = random_array(shape, dtype)
    axes = (dice.permutation(len(shape))[: dice.integers(1, len(shape) + 1)] - len(shape)).tolist()
    lengths = dice.integers(2, 11, len(axes)).tolist() if dice.random() < 0.5 else None
    options = (
        {"s": lengths, "axes": axes} if name[-1] in "2n" else {"n": lengths and lengths[0], "axis": axes[0]}
    )
    options["norm"] = (None, "backward", "ortho", "forward")[dice.integers(4)]
    if name in TRIGONOMETRIC:
        options["type"] = int(dice.integers(1, 5))
        options["orthogonalize"] = None if array.dtype.kind == "c" else (None, False, True)[dice.integers(3)]
    return (array, *strided_copies(array))[dice.integers(5)], options


class Functions(PackageTest):
    def test_random_calls(self):
        dice = np.random.default_rng(4)
        for name in (FOURIER + TRIGONOMETRIC) * 20:
            array, options = random_call(name, dice)
            with self.subTest(name, shape=array.shape, strides=array.strides, dtype=array.dtype, **options):
                before = array.copy()
                function, expected = getattr(poolfft, name), getattr(scipy.fft, name)(array, **options)
                out = (np.zeros_like(expected), *strided_copies(0 * expected))[dice.integers(5)]
                self.assertIs(function(array, out=out, **options), out)
                with scipy.fft.set_backend(poolfft.scipy_backend, only=True):
                    results = [out, getattr(scipy.fft, name)(array, **options), function(array, **options)]
                np.testing.assert_array_equal(array, before)
                results.append(function(array, overwrite_x=True, **options))
                if (before.shape, before.dtype) == (expected.shape, expected.dtype):
                    results.append(function(before, out=before, **options))
                for result in results:
                    self.assertEqual(result.dtype, expected.dtype)
                    self.assert_close(result, expected)

    def test_arguments_by_position(self):
        array = random_array((5, 6, 7), "d")
        for name in FOURIER + TRIGONOMETRIC:
            rest = ((4, 9), (0, 2)) if name[-1] in "2n" else (8, 1)
            rest = (*rest, "forward", False, -1) if name in FOURIER else (3, *rest, "ortho", False, 1)
            for arguments in ((array,), (array, *rest)):
                expected = getattr(scipy.fft, name)(*arguments)
                with scipy.fft.set_backend(poolfft.scipy_backend, only=True):
                    self.assert_close(getattr(scipy.fft, name)(*arguments), expected)
                if name not in ("fftn", "ifftn", "rfftn", "irfftn"):
                    self.assert_close(getattr(poolfft, name)(*arguments), expected)

    def test_orthogonalize_applies_to_both_parts_of_complex_numbers(self):
        array = random_array(6)
        real, imag = (scipy.fft.dct(part, orthogonalize=True) for part in (array.real, array.imag))
        self.assert_close(poolfft.dct(array, orthogonalize=True), real + 1j * imag)

    def test_refusals(self):
        line = np.ones(4)
        poolfft.fft(line, 4)
        for error, phrase, call in (
            (TypeError, "integer", lambda: poolfft.fft(line, 4.0)),
            (TypeError, "single integers", lambda: poolfft.fft(line, [4])),
            (ValueError, "-1 points", lambda: poolfft.fft(line, -1)),
            (ValueError, "unique", lambda: poolfft.fft2(line, axes=(0, 0))),
            (ValueError, "type is 5", lambda: poolfft.dct(line, 5)),
            (ValueError, "at least 2 points", lambda: poolfft.dct(line[:1], 1)),
            (ValueError, "norm is", lambda: poolfft.dst(line, norm=["ortho"])),
            (TypeError, "ihfft transforms real", lambda: poolfft.ihfft(1j * line)),
            (NotImplementedError, "precomputed", lambda: poolfft.fft(line, plan="mine")),
        ):
            self.assertRaisesRegex(error, phrase, call)


class Backend(PackageTest):
    def test_it_declines_the_rest(self):
        array = random_array((5, 6), "d")
        for call in (
            lambda: scipy.fft.fht(array, 0.1, 0),
            lambda: scipy.fft.fftn(array.astype(np.longdouble)),
            lambda: scipy.fft.dct(1j * array, orthogonalize=True),
        ):
            expected = call()
            with scipy.fft.set_backend(poolfft.scipy_backend, only=True):
                self.assertRaises(NotImplementedError, call)
            with scipy.fft.set_backend(poolfft.scipy_backend):
                np.testing.assert_allclose(call(), expected, atol=1e-14)

    def test_an_array_that_it_declines_is_intact(self):
        too_long = 2**24 + 2
        spectrum, line = np.full(3, 1j), np.zeros(too_long, np.float32)
        line[0] = 1
        with scipy.fft.set_backend(poolfft.scipy_backend, only=True):
            self.assertRaises(NotImplementedError, scipy.fft.hfft, spectrum, too_long, overwrite_x=True)
            self.assertRaises(NotImplementedError, scipy.fft.idct, line, norm="ortho", overwrite_x=True)
        self.assertEqual((spectrum[0], line[0]), (1j, 1))

    def test_scipy_reports_bad_arguments(self):
        with scipy.fft.set_backend(poolfft.scipy_backend):
            self.assertRaisesRegex(ValueError, "^all axes", scipy.fft.fftn, np.ones((2, 2)), axes=(0, 0))
            self.assertRaisesRegex(ValueError, "invalid number", scipy.fft.fft, np.ones(4), -1)
            self.assertRaisesRegex(ValueError, "Invalid norm", scipy.fft.fft, np.ones(4), norm="none")

    def test_the_global_one_leaves_nothing_broken(self):
        program = """
import numpy as np, poolfft, scipy.fft as fft
class Series:
    def __array__(self, dtype=None, copy=None):
        return np.ones(2)
class Later:
    __ua_domain__ = "numpy.scipy.fft"
    __ua_function__ = lambda *call: "later"
fft.set_global_backend(poolfft.scipy_backend)
wide = np.ones(2, np.longdouble)
print(fft.dct(np.ones(4)).round() + 0, fft.fft(Series()), fft.fft(wide).dtype.char, fft.fht(wide, 1, 0).shape)
try:
    fft.fft(wide, 0)
except ValueError as error:
    print(error)
fft.register_backend(Later)
print(fft.fft(wide))"""
        expected = "[8. 0. 0. 0.] [2.+0.j 0.+0.j] G (2,)\ninvalid number of data points (0) specified\nlater"
        self.assertEqual(self.output_of(program), expected)
