"""Tables and plots for docs/performance.md."""

import importlib
from collections.abc import Iterable, Mapping, Sequence

from runs import ROOT, Result, Timing


def grid(result: Result) -> str:
    lengths = [length for length in result.shape if length > 1]
    if len(set(lengths)) == 1:
        return f"{lengths[0]:,}" + {1: "", 2: "²", 3: "³"}[len(lengths)]
    return "×".join(map(str, lengths))


def own_time(result: Result) -> str:
    seconds = result.timings["poolfft"].seconds
    value, unit = (1e6 * seconds, "µs") if seconds < 0.9995e-3 else (1e3 * seconds, "ms")
    return f"{value:.3g} {unit}" if value < 999 else f"{value:.0f} {unit}"


def figure(speed: float) -> str:
    """Bold where the peer wins."""
    return f"**{speed:.2f}**" if speed < 0.995 else f"{speed:.2f}"


def ratio(timing: Timing | None) -> str:
    return "–" if timing is None else figure(timing.ratio)


def with_interval(timing: Timing | None) -> str:
    if timing is None:
        return "–"
    return f"{ratio(timing)} ({timing.interval[0]:.2f} to {timing.interval[1]:.2f})"


def over_floor(floor: Timing | None) -> str:
    return "–" if floor is None else f"{1 / floor.ratio:.2f}"


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


def plot(
    name: str, title: str, labels: tuple[str, str], curves: Mapping[str, Sequence[tuple[float, float]]]
) -> str:
    """Writes docs/NAME.svg, and returns its link."""
    importlib.import_module("matplotlib").rcParams.update({"svg.fonttype": "none", "svg.hashsalt": name})
    canvas = importlib.import_module("matplotlib.figure").Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = canvas.subplots()
    for (label, points), marker in zip(curves.items(), "os^Dv"):
        if points:
            axes.plot(*zip(*points), marker=marker, markersize=4, label=label)
    places = {x for points in curves.values() for x, _ in points}
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    if len(places) < 9:
        axes.set_xticks(sorted(places))
    axes.set(title=title, xlabel=labels[0], ylabel=labels[1], ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend()
    canvas.savefig(ROOT / "docs" / f"{name}.svg", metadata={"Date": None, "Creator": None})
    return f"![{title}]({name}.svg)"


def speed_plot(name: str, title: str, results: Sequence[Result], prefixes: Mapping[str, str]) -> str:
    cubes = [result for result in results if len(set(result.shape)) == 1]
    curves = {
        label: [(one.shape[0], one.gigaflops(timing)) for one in cubes if (timing := one.best(prefix))]
        for label, prefix in prefixes.items()
    }
    return plot(name, title, ("Points along each axis", "Gflop/s, as 5 N log₂ N"), curves)
