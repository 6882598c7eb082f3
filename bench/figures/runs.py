"""Runs of `poolfft bench` and of other programs, alone or on ranks."""

import dataclasses
import json
import math
import os
import pathlib
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
LONGEST_SECONDS = 3600


@dataclasses.dataclass(frozen=True)
class Launch:
    """How a program starts, and the flags that `bench` then gets."""

    command: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


def _two_ranks(btl: str) -> tuple[str, ...]:
    loopback = "--mca btl_tcp_if_include lo --mca oob_tcp_if_include lo"
    return tuple(f"mpirun --allow-run-as-root -n 2 --bind-to core {loopback} --mca btl self,{btl}".split())


ALONE = Launch()
NODE = Launch(_two_ranks("vader"))
MESSAGES = Launch((*_two_ranks("vader"), "-x", "POOLFFT_TRANSPORT=messages"))
TCP = Launch(_two_ranks("tcp"), ("--transport", "messages", "--arrays", "host"))


@dataclasses.dataclass(frozen=True)
class Timing:
    """One contender on one grid. Its ratio is its time over poolfft's, with a 95% confidence interval."""

    seconds: float
    ratio: float
    interval: tuple[float, float]


@dataclasses.dataclass(frozen=True)
class Result:
    """The contenders whose results were right, by name."""

    shape: tuple[int, ...]
    timings: dict[str, Timing]

    def best(self, *prefixes: str) -> Timing | None:
        chosen = (timing for name, timing in self.timings.items() if name.startswith(prefixes))
        return min(chosen, key=lambda timing: timing.ratio, default=None)

    def gigaflops(self, timing: Timing) -> float:
        """By the usual 5 N log2 N of a complex transform."""
        points = math.prod(self.shape)
        return 5 * points * math.log2(points) / timing.seconds / 1e9


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    print(*command, file=sys.stderr)
    return subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=LONGEST_SECONDS
    )


def output_of(launch: Launch, *command: str) -> str:
    run = _run([*launch.command, *command])
    if run.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{run.stderr}")
    return run.stdout


def present(launch: Launch, *peers: str) -> list[str]:
    """Those of the optional peers that this build and machine have."""
    trial = [*launch.command, str(BUILD / "poolfft"), "bench", "--shape", "8x8x8", "--rounds", "1", "--json"]
    return [peer for peer in peers if f'"{peer}"' in _run([*trial, "--peers", peer]).stdout]


def _result_of(record: dict[str, Any]) -> Result:
    timings = {
        one["name"]: Timing(one["seconds"]["median"], one["ratio"]["median"], tuple(one["ratio"]["interval"]))
        for one in record["contenders"]
        if one["correct"]
    }
    return Result(tuple(record["shape"]), timings)


def bench(launch: Launch, shapes: Sequence[str], peers: Sequence[str], flags: str = "") -> list[Result]:
    wisdom = os.environ.get("FFTW_WISDOM", str(BUILD / "fftw.wisdom"))
    command = [*launch.command, str(BUILD / "poolfft"), "bench", *launch.flags, *flags.split()]
    run = _run(
        [*command, "--json", "--rounds", "6", "--fftw-wisdom", wisdom, "--peers", *peers, "--shape", *shapes]
    )
    if not run.stdout:
        sys.exit(f"poolfft bench failed:\n{run.stderr}")
    records = json.loads(run.stdout)["results"]
    wrong = [{one["name"] for one in record["contenders"] if not one["correct"]} for record in records]
    for shape, names in zip(shapes, wrong):
        if any(not name.startswith("onemkl") for name in names):
            sys.exit(f"wrong results at {shape}: {', '.join(names)}")
    results = [_result_of(record) for record in records]
    # Its code for Intel's processors is the faster, but on others it is wrong at some sizes.
    again = [index for index, names in enumerate(wrong) if names]
    if again and "--onemkl-code" not in flags:
        onemkl = [peer for peer in peers if peer.startswith("onemkl")]
        others = bench(launch, [shapes[index] for index in again], onemkl, f"{flags} --onemkl-code own")
        for index, other in zip(again, others):
            results[index] = Result(other.shape, other.timings | results[index].timings)
    return results
