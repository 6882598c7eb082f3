"""versus_scipy.py [WORD]: times many kinds of call against SciPy's, or only those whose names have the word.

A ratio is SciPy's time over poolfft's, on equal workers: the median of rounds that take one sample of each.
"""

import contextlib
import statistics
import sys
import time

import numpy as np
import poolfft
import scipy.fft

ROUNDS = 7
SECONDS_OF_A_SAMPLE = 0.004


def cases():
    """Each is a function's name, the shapes that it takes in turn, their type, and its arguments."""
    for name, dtype in (
        ("fft", "D"),
        ("fft", "d"),
        ("rfft", "f"),
        ("irfft", "D"),
        ("hfft", "D"),
        ("dct", "d"),
    ):
        for length in (8, 256, 1009, 4096, 1 << 18):
            yield name, [(length,)], dtype, {}
        yield name, [(length,) for length in range(8, 108)], dtype, {}
    yield "fft", [(8,)], "l", {"n": 12}
    yield "ifft", [(8,)], "D", {"n": 12}
    yield "dct", [(8,)], "d", {"type": 1, "norm": "ortho"}
    yield "dctn", [(8, 8)], "d", {"type": 3, "norm": "ortho"}
    yield "fftn", [(4 + n % 5, 4 + n // 5 % 5, 4 + n // 25) for n in range(100)], "D", {}
    yield "fft2", [(64, 64)], "D", {}
    yield "rfft", [(1 << 20, 2)], "d", {}
    for shape, axes in (
        ((50000, 2, 2, 2), (1, 2, 3)),
        ((2, 2, 2, 50000), (0, 1, 2)),
        ((20000, 8, 2), (1,)),
        ((20, 8, 20, 8, 20), (1, 3)),
        ((200, 8, 8, 8), (1, 2, 3)),
        ((4,) * 8, (1, 3, 5)),
    ):
        for name, dtype in (("fftn", "D"), ("rfftn", "d"), ("dctn", "d")):
            yield name, [shape], dtype, {"axes": axes}
    for length in (32, 48, 64, 128):
        for name, dtype in (
            ("fftn", "D"),
            ("fftn", "d"),
            ("rfftn", "d"),
            ("irfftn", "D"),
            ("hfftn", "D"),
            ("dctn", "d"),
        ):
            for workers in (1, -1):
                yield name, [(length,) * 3], dtype, {"workers": workers}


def seconds_of(function, arrays, options, repeats, backend):
    with scipy.fft.set_backend(backend, only=True) if backend else contextlib.nullcontext():
        start = time.perf_counter()
        for _ in range(repeats):
            for array in arrays:
                function(array, **options)
        return (time.perf_counter() - start) / (repeats * len(arrays))


def main(word=""):
    print(f"{'':64}{'SciPy, µs':>10}{'direct':>8}{'back end':>10}")
    for name, shapes, dtype, options in cases():
        title = f"{name} {np.dtype(dtype)} {shapes[0] if len(shapes) == 1 else '100 shapes'} {options or ''}"
        if word not in title:
            continue
        arrays = [np.random.default_rng(1).standard_normal(shape).astype(dtype) for shape in shapes]
        options = {"workers": 1, **options}
        theirs = getattr(scipy.fft, name)
        contenders = (theirs, None), (getattr(poolfft, name), None), (theirs, poolfft.scipy_backend)

        def sample(repeats, arrays=arrays, options=options, contenders=contenders):
            return [seconds_of(call, arrays, options, repeats, backend) for call, backend in contenders]

        sample(1)
        repeats = 1 + int(SECONDS_OF_A_SAMPLE / (max(sample(1)) * len(arrays)))
        rounds = [sample(repeats) for _ in range(ROUNDS)]
        ratios = [statistics.median(times[0] / times[place] for times in rounds) for place in (1, 2)]
        seconds = statistics.median(times[0] for times in rounds)
        print(f"{title:64}{seconds * 1e6:10.1f}{ratios[0]:8.2f}{ratios[1]:10.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) <= 2 else sys.exit(__doc__)
