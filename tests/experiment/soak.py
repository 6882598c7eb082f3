"""Seeded runs with random shapes, ranks and faults. None may hang, crash or give a wrong result.

A seed fixes what is run. Where a signal finds the other ranks varies, so a failing seed may need --times.
"""

import argparse
import shlex
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from soak_run import Run
from soak_scenario import cases, scenario_for

LAST_CALL = 3


class Failure(Exception):
    pass


class FalseAlarm(Failure):
    """A healthy rank was given up, as one may be on a machine so busy that it starves."""


def check_results(scenario, story):
    """Each rank has checked its box. The boxes must also add up to the grid."""
    if story.told("wrong"):
        raise Failure("a wrong result")
    for call, lost in {(event.call, event.ranks) for event in story.told("share")}:
        parts = {
            event.rank: event for event in story.told("share") if (event.call, event.ranks) == (call, lost)
        }
        if parts.keys() & set(lost):
            raise Failure("a lost rank got a result")
        points = sum(int(event.detail.split()[0]) for event in parts.values())
        if len(parts) == scenario.ranks - len(lost) and points != scenario.result_points:
            raise Failure("the boxes of a result do not add up to the grid")


def victims_of(scenario, story):
    return {event.rank for event in story.told("struck")} | set(scenario.doomed)


def verdict_on_errors(scenario, errors, victims):
    if len({(error.ranks, error.detail) for error in errors}) > 1:
        raise Failure("the survivors got different errors")
    if not errors[0].ranks:
        raise FalseAlarm("an error that names no rank")
    is_graph = "graph" in scenario.words
    if "no survivor has a copy" in errors[0].detail:
        if len(victims) == 1 if is_graph else "reload" in scenario.words and "multiply" not in scenario.words:
            raise Failure("a copy was missed that could not be gone")
        return "lacked a copy"
    if not is_graph and not scenario.resilient:
        return "named the lost"
    if is_graph or all(error.call > 0 for error in errors):
        raise Failure("a resilient run gave up")
    return "named ranks lost in planning"


def verdict_on(scenario, story):
    check_results(scenario, story)
    victims = victims_of(scenario, story)
    # The library ends the job rather than return while a frozen rank may still write to the caller's memory.
    if "could still write to the memory" in story.log:
        if scenario.resilient or "host" not in scenario.words:
            raise Failure("the job ended, although no other rank could reach the host's arrays")
        return "ended the job to protect memory"
    if story.hung:
        raise Failure("a hang")
    survivors = set(range(scenario.ranks)) - victims
    if not survivors <= {event.rank for event in story.told("done")}:
        raise Failure("a crash")
    if any(not set(event.ranks) <= victims for event in story.events):
        raise FalseAlarm("a healthy rank was named")
    errors = [event for event in story.told("error") if event.rank in survivors]
    finished = [event for event in story.told("finished") if event.rank in survivors]
    if len({event.ranks for event in finished}) > 1:
        raise Failure("the survivors finished without different ranks")
    # Those that have their results hear of a loss in their next call, and the last call has none.
    if errors and finished and (scenario.resilient or any(error.call != LAST_CALL for error in errors)):
        raise Failure("only some survivors got the error")
    if errors:
        return verdict_on_errors(scenario, errors, victims)
    return "recovered" if finished[0].ranks else "needed no recovery"


def try_scenario(scenario, options, expected=None):
    limit = 30 + 10 * scenario.settings["timeout"]
    with tempfile.TemporaryDirectory() as folder:
        story = Run(scenario, folder).play(options.mpiexec.split("|"), options.driver, limit)
    try:
        verdict = verdict_on(scenario, story)
        if expected not in (None, verdict):
            raise Failure(f"it {verdict}, and should have {expected}")
        return Counter([verdict, f"(struck {len(victims_of(scenario, story))} of the ranks)"])
    except Failure as failure:
        start = story.events[0].time if story.events else 0
        lines = [
            f"  {when - start:6.3f} rank {rank} {name} {call} {ranks} {detail}"
            for rank, name, call, ranks, detail, when in story.events
        ]
        failure.account = "\n".join([f"  {scenario}", *lines, story.log])
        raise


def run_seed(seed, options):
    try:
        try:
            return try_scenario(scenario_for(seed, options.timeout), options)
        except FalseAlarm as alarm:
            print(f"seed {seed}: {alarm}, so it runs again\n{alarm.account}\n", flush=True)
            again = try_scenario(scenario_for(seed, 5 * options.timeout), options)
            return again + Counter(["(run again with a longer timeout)"])
    except Failure as failure:
        again = [sys.executable, "-B", __file__, "--driver", options.driver, "--mpiexec", options.mpiexec]
        again += ["--timeout", str(options.timeout), "--seed", str(seed), "--runs", "1"]
        print(f"seed {seed}: {failure}\n{failure.account}\nTo repeat it: {shlex.join(again)}\n", flush=True)
        return Counter(["FAILED"])


def run_case(case, options):
    expected, scenario = case
    try:
        return try_scenario(scenario, options, expected)
    except Failure as failure:
        print(f"{failure}\n{failure.account}\n", flush=True)
        return Counter(["FAILED"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", required=True, help="the built soak_driver")
    parser.add_argument("--mpiexec", required=True, help="words joined with |, up to the number of ranks")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--cases", action="store_true", help="run the chosen cases instead of seeds")
    parser.add_argument("--times", type=int, default=1, help="how often to run each")
    parser.add_argument("--jobs", type=int, default=3, help="runs at once; they mostly wait")
    parser.add_argument("--timeout", type=float, default=0.5, help="the library's, in seconds")
    options = parser.parse_args()

    start = time.monotonic()
    run, runs = (
        (run_case, cases()) if options.cases else (run_seed, range(options.seed, options.seed + options.runs))
    )
    with ThreadPoolExecutor(options.jobs) as pool:
        tally = sum(pool.map(lambda each: run(each, options), list(runs) * options.times), Counter())
    for verdict, count in sorted(tally.items(), reverse=True):
        print(f"{count:5} {verdict}")
    print(f"in {time.monotonic() - start:.0f} s")
    return 1 if tally["FAILED"] or not tally else 0


if __name__ == "__main__":
    sys.exit(main())
