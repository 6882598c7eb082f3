"""Measures the figures of docs/performance.md on this machine, and rewrites them there with their plots."""

import argparse
import re
import statistics
import sys
from collections.abc import Callable

from pages import figure, grid, over_floor, own_time, plot, ratio, speed_plot, table, with_interval
from runs import ALONE, BUILD, MESSAGES, NODE, ROOT, TCP, Launch, Result, bench, output_of, present

TYPES = ["", "--precision single", "--real", "--real --precision single"]
RANK_PEERS = {"FFTW-MPI": "fftw-mpi", "heFFTe": "heffte"}


def cubes(*lengths: int) -> list[str]:
    return [f"{n}x{n}x{n}" for n in lengths]


def by_type(shapes: list[str], peers: list[str]) -> list[tuple[Result, ...]]:
    return list(zip(*(bench(ALONE, shapes, peers, flags) for flags in TYPES)))


def ratios(results: tuple[Result, ...], *prefixes: str) -> str:
    return ", ".join(ratio(result.best(*prefixes)) for result in results)


def mean(grids: list[tuple[Result, ...]], *prefixes: str) -> str:
    found = [timing.ratio for results in grids for one in results if (timing := one.best(*prefixes))]
    return f"{statistics.geometric_mean(found):.2f}" if found else "–"


def one_process() -> list[str]:
    onemkl = present(ALONE, "onemkl", "onemkl-serial")
    smooth = [n for n in range(8, 65) if 210**6 % n == 0]
    small = by_type(cubes(*smooth), ["fftw", "fftw-serial", *onemkl])
    peers = ["fftw", "sweeps", *onemkl[:1], *present(ALONE, "ducc")]
    large = by_type([*cubes(96, 128, 200, 256), "192x250x240", "1024x256x64"], peers)
    large += [(result,) for result in bench(ALONE, cubes(384, 512), peers)]
    names = {"FFTW": "fftw", "oneMKL": "onemkl", "ducc": "ducc"}

    def rows(grids: list[tuple[Result, ...]], prefixes: list[str]) -> list[list[str]]:
        each = [[grid(of[0]), own_time(of[0]), *(ratios(of, one) for one in prefixes)] for of in grids]
        return [*each, ["Geometric mean", "", *(mean(grids, one) for one in prefixes)]]

    floors = [*(over_floor(results[0].best("sweeps")) for results in large), ""]
    doubles = [results[0] for results in small + large]
    return [
        speed_plot("one-process", "One process, complex doubles", doubles, {"poolfft": "poolfft"} | names),
        table(
            ["Grid", "poolfft", *names, "poolfft over the floor"],
            ([*row, floor] for row, floor in zip(rows(large, list(names.values())), floors)),
        ),
        table(["Small grid", "poolfft", "FFTW", "oneMKL"], rows(small, ["fftw", "onemkl"])),
        f"Against the better of the two in each small case, the mean is {mean(small, 'fftw', 'onemkl')}.",
    ]


def layouts() -> list[str]:
    cases = [
        ("Large primes", "131x131x131 262x64x64 64x257x64 32x32x1009", ""),
        ("One line", "1x1x65536 1x1x1048576 1x1x4194304", ""),
        ("2D", "1x256x256 1x1024x1024 1x2048x2048", ""),
        ("12 interleaved fields", "64x64x64", "--fields 12 --interleaved"),
        ("9 interleaved real fields", "64x64x64", "--fields 9 --interleaved --real"),
        ("Contiguous lines, on one thread", "1x14400x120", "--workers 1 --kinds none,none,periodic"),
        ("Strided lines, on one thread", "1x60x60", "--workers 1 --kinds none,periodic,none"),
        ("The same at stride 3,600", "60x1x60", "--workers 1 --kinds periodic,none,none --strides 3600,60,1"),
        ("50,000 grids", "4x4x4", "--fields 50000"),
        ("Cosines", "128x128x128", "--kinds dct2"),
        ("Sines", "128x128x128", "--kinds dst2"),
        ("With only AVX2", "128x128x128 256x256x256", "--simd AVX2"),
    ]
    rows = []
    for name, shapes, flags in cases:
        for result in bench(ALONE, shapes.split(), ["fftw"], flags):
            cells = [name, grid(result), own_time(result), with_interval(result.best("fftw"))]
            rows.append([*cells, f"`{flags}`" if flags else ""])
    return [table(["Case", "Grid", "poolfft", "FFTW", "Flags"], rows)]


def rank_peers() -> list[str]:
    return ["fftw-mpi", *present(NODE, "heffte")]


def on_ranks(name: str, title: str, launch: Launch, shapes: list[str], settings: dict[str, str]) -> list[str]:
    peers = rank_peers() + (["exchange"] if launch is TCP else [])
    measured = {setting: bench(launch, shapes, peers, flags) for setting, flags in settings.items()}
    rows = [
        [setting, grid(one), own_time(one), *(with_interval(one.best(peer)) for peer in RANK_PEERS.values())]
        + ([over_floor(one.best("exchange"))] if launch is TCP else [])
        for setting, results in measured.items()
        for one in results
    ]
    floor = ["poolfft over the floor"] if launch is TCP else []
    return [
        speed_plot(name, title, next(iter(measured.values())), {"poolfft": "poolfft"} | RANK_PEERS),
        table(["Case", "Grid", "poolfft", *RANK_PEERS, *floor], rows),
    ]


def inside_a_node() -> list[str]:
    settings = {
        "The library's arrays": "",
        "Your own arrays": "--arrays host",
        "Your own, real": "--arrays host --real --free-output",
    }
    title = "Two ranks of one node, in the library's arrays"
    return on_ranks("inside-a-node", title, NODE, cubes(32, 64, 128, 256), settings)


def between_nodes() -> list[str]:
    settings = {"Complex": "", "Real": "--real --free-output"}
    shapes = cubes(24, 32, 48, 64, 96, 128, 256)
    return on_ranks("between-nodes", "Two ranks over loopback TCP", TCP, shapes, settings)


def slowdown() -> list[str]:
    peers, loads = rank_peers(), [0, 1, 3]
    names = {"Equal shares": "poolfft-static"} | RANK_PEERS

    def under_load(launch: Launch) -> list[Result]:
        flags = [f"--load rank=1,threads={threads}" if threads else "" for threads in loads]
        return [bench(launch, cubes(192), peers, f"--versus-policy static {load}")[0] for load in flags]

    measured = {"One node": under_load(NODE), "TCP": under_load(TCP)}
    curves = {
        label: [
            (threads + 1, 1e3 * one.timings[name].seconds)
            for threads, one in zip(loads, measured["One node"])
            if name in one.timings
        ]
        for label, name in ({"poolfft": "poolfft"} | names).items()
    }
    rows = [
        [setting, str(threads), own_time(one), *(with_interval(one.best(name)) for name in names.values())]
        for setting, results in measured.items()
        for threads, one in zip(loads, results)
    ]
    labels = ("Threads that share rank 1's core", "Time of a call (ms)")
    return [
        plot("slowdown", "One of two ranks slowed, at 192³", labels, curves),
        table(["Ranks on", "Busy threads", "poolfft", *names], rows),
    ]


def solvers() -> list[str]:
    def printed(output: str, way: str) -> str:
        found = re.search(rf"^{way} +[\d.]+ ms +([\d.]+)", output, re.MULTILINE)
        if found is None:
            sys.exit(f"no figure for {way} in:\n{output}")
        return figure(float(found[1]))

    def workload(launch: Launch, name: str, length: int) -> str:
        peer = "fftw" if launch is ALONE else "fftw-mpi"
        return ratio(bench(launch, cubes(length), [peer], f"--workload {name}")[0].best(peer))

    def program(name: str, way: str, *arguments: str) -> list[str]:
        path = BUILD / "bench" / "solvers" / f"solver_{name}"
        if not path.exists():
            return ["–"] * len(launches)
        return [printed(output_of(launch, str(path), *arguments), way) for launch in launches]

    launches = [ALONE, NODE, MESSAGES]
    phase_field = output_of(NODE, sys.executable, str(ROOT / "bench" / "solvers" / "phase_field.py"))
    rows = [
        ["A convolution at 256³", "FFTW", workload(ALONE, "convolution", 256), "", ""],
        ["A Taylor-Green step at 128³", "FFTW", workload(ALONE, "taylor-green", 128), "", ""],
        ["A channel's Poisson solve at 128×192×256", "FFTW with transposes", *program("channel", "FFTW")],
        *([f"V·ψ for 64 bands at {n}³", "SpFFT", *program("bands", "SpFFT", str(n))] for n in (48, 72)),
        *(
            [f"A Cahn-Hilliard step at 128³, with {way}", "mpi4py-fft", "", printed(phase_field, way), ""]
            for way in ("Numba", "NumPy functions")
        ),
    ]
    return [table(["Work", "Peer", "One process", "Two ranks", "Two ranks by messages"], rows)]


def applications() -> list[str]:
    inputs = {
        "mpb": "12 interleaved fields of 64³",
        "mpb-mpi": "The same, transposed, on 2 ranks",
        "mpb-mpi-loaded": "The same at 48³, with 3 busy threads on rank 1's core",
        "octave": "128³",
        "gpaw": "35³",
        "lammps": "14,400 lines of 120",
    }
    output = output_of(ALONE, str(ROOT / "bench" / "applications" / "measure"), "--pairs", "3", *inputs)
    rows = []
    for name, speed, pairs in re.findall(r"^(\S+) .* ([\d.]+) times as fast \(pairs: (.*)\)", output, re.M):
        each = sorted(pairs.split(), key=float)
        rows.append([f"`{name}`", inputs[name], speed, f"{each[0]} to {each[-1]}"])
    return [table(["Program", "Its transforms", "Times as fast", "Range"], rows)]


SECTIONS: dict[str, Callable[[], list[str]]] = {
    section.__name__.replace("_", "-"): section
    for section in (one_process, layouts, inside_a_node, between_nodes, slowdown, solvers, applications)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if not (BUILD / "poolfft").exists():
        parser.error("build poolfft first, with scripts/run")
    page = ROOT / "docs" / "performance.md"
    for name in names:
        figures = "\n\n".join(SECTIONS[name]())
        start, end = f"<!-- measured: {name} -->", "<!-- end -->"
        before, rest = page.read_text("utf-8").split(start)
        page.write_text(f"{before}{start}\n{figures}\n{end}{rest.split(end, 1)[1]}", "utf-8")


if __name__ == "__main__":
    main()
