"""upstream.py [PYTEST OPTIONS]: runs the installed SciPy's and NumPy's own FFT tests on poolfft, and counts.

It needs pytest and hypothesis. SciPy's tests call its public functions and its private pocketfft layer, so
both are sent to the back end. NumPy's functions are replaced by poolfft's. A test reaches poolfft if that
computes something for it. The exit status is 1 if a test fails, or has SciPy compute what poolfft should.
"""

import collections
import inspect
import sys

import numpy as np
import poolfft
import pytest
import scipy.fft
import scipy.fft._pocketfft as pocketfft

SUITES = {"SciPy": "scipy.fft", "NumPy": "numpy.fft"}
NAMES = [name for name in poolfft.__all__ if hasattr(scipy.fft, name)]
#: These ask for pocketfft's own rounding, or for equal bits in any layout. They may fail while every result
#: is within poolfft's bound.
LAST_BITS = {"test_definition", "test_fft_inplace_out", "test_fft_with_order", "test_multiprocess"}
#: What has computed for the test that is running.
computed = set()


def is_wide(array):
    return np.asarray(array).dtype.char in "gG"


def record(result, reference):
    computed.add("poolfft")
    if Counter.may_differ():
        expected = reference()
        bound = 4 * np.finfo(result.dtype).eps * np.sqrt(max(1, np.log2(result.size)))
        if not np.linalg.norm(result - expected) <= bound * np.linalg.norm(expected):
            computed.add("beyond the bound")


def through_backend(original, public):
    def function(x, *args, **kwargs):
        before = np.array(x) if Counter.may_differ() else None
        result = poolfft.scipy_backend.__ua_function__(public, (x, *args), kwargs)
        if result is not NotImplemented:
            record(result, lambda: original(before, *args, **kwargs))
            return result
        result = original(x, *args, **kwargs)
        computed.add("long double" if is_wide(x) else "declined")
        return result

    function.__name__ = public.__name__
    return function


def instead_of_numpy(original):
    """NumPy's 2D functions are its n-dimensional ones with other defaults, which SciPy's are not quite."""
    signature = inspect.signature(original)
    ours = getattr(poolfft, original.__name__.replace("2", "n"))

    def function(*args, **kwargs):
        # SciPy's tests take NumPy for their reference.
        if Counter.suite() != "NumPy":
            return original(*args, **kwargs)
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        array, *arguments = bound.args[:4]
        if is_wide(array):
            computed.add("long double")
            return original(*args, **kwargs)
        before = np.array(array)
        result = ours(array, *arguments, out=bound.arguments.get("out"))
        record(result, lambda: original(before, *arguments))
        return result

    function.__name__ = original.__name__
    return function


class Counter:
    item = None

    def __init__(self):
        self.counts = {suite: collections.Counter() for suite in SUITES}
        self.faults = []

    @classmethod
    def suite(cls):
        return cls.item and ("SciPy" if cls.item.module.__name__.startswith("scipy") else "NumPy")

    @classmethod
    def may_differ(cls):
        return cls.item is not None and cls.item.originalname in LAST_BITS

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        Counter.item = item
        computed.clear()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item):
        report = (yield).get_result()
        if report.when != "call" and report.passed:
            return
        if report.skipped:
            verdict = "skipped, or expected to fail"
        elif report.failed and self.may_differ() and computed == {"poolfft"}:
            verdict = "reach poolfft and differ in the last bits"
        elif report.failed and "DID NOT WARN" in report.longreprtext and computed == {"poolfft"}:
            verdict = "reach poolfft and expect a DeprecationWarning"
        elif report.failed:
            verdict = "FAILED"
        elif "declined" in computed:
            verdict = "DECLINED by poolfft"
        elif "poolfft" in computed:
            verdict = "reach poolfft and pass"
        else:
            verdict = "use only long doubles" if computed else "transform nothing, and pass"
        self.counts[self.suite()][verdict] += 1
        if verdict[0].isupper():
            self.faults.append(f"{verdict}: {item.module.__name__} {item.name}")


def main(options):
    for name in NAMES:
        for module in (pocketfft, pocketfft.basic, pocketfft.realtransforms):
            if name in vars(module):
                setattr(module, name, through_backend(getattr(module, name), getattr(scipy.fft, name)))
        if hasattr(np.fft, name):
            setattr(np.fft, name, instead_of_numpy(getattr(np.fft, name)))
    counter = Counter()
    status = pytest.main(["-q", "-p", "no:cacheprovider", "--pyargs", *SUITES.values(), *options], [counter])
    print(*counter.faults, sep="\n")
    for suite, counts in counter.counts.items():
        print(f"{suite} {sys.modules[suite.lower()].__version__}: {counts.total()} tests")
        for verdict, count in counts.most_common():
            print(f"{count:8} {verdict}")
    return 1 if counter.faults or status not in (0, 1) else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
