"""What one run of the soak does, as a function of its seed."""

import random
import signal
from dataclasses import dataclass, field
from typing import NamedTuple, Optional


class Strike(NamedTuple):
    """See soak_strikes.hpp."""

    rank: int
    event: str
    count: int = 0
    microseconds: int = 0
    signal: int = signal.SIGKILL
    # The seconds after which a stopped rank goes on, if it ever does.
    wakes_after: Optional[float] = None

    @property
    def word(self):
        return f"strike={self.rank}:{int(self.signal)}:{self.event}:{self.count}:{self.microseconds}"


@dataclass
class Scenario:
    ranks: int
    shape: tuple[int, ...]
    words: list[str]
    settings: dict[str, object]
    faults: list[str] = field(default_factory=list)
    strikes: list[Strike] = field(default_factory=list)
    # The ranks that an injected fault takes away for good.
    doomed: tuple[int, ...] = ()

    @property
    def resilient(self):
        return self.settings["resilient"] == 1

    @property
    def result_points(self):
        nz, ny, nx = self.shape
        is_physical = {"backward", "convolve", "multiply", "graph"} & set(self.words)
        return nz * ny * (nx // 2 + 1 if "real" in self.words and not is_physical else nx)


def mild_faults(dice, ranks, workers):
    """Faults that every plan must survive."""
    faults = [
        f"slow:rank={dice.randrange(ranks)},factor={dice.choice([2, 4, 16])}",
        f"noise:rate=0.02,for=1ms,seed={dice.randrange(100)}",
        f"stall:rank={dice.randrange(ranks)},after={dice.randrange(8)},for=20ms",
        f"link:rank={dice.randrange(ranks)},bandwidth=200MB/s,latency=200us",
        f"fail-task:rate=0.05,seed={dice.randrange(100)}",
    ]
    if workers > 1:
        faults.append(f"lose-worker:rank={dice.randrange(ranks)},worker={dice.randrange(workers)},after=3")
    return dice.sample(faults, dice.randrange(3))


def strike_on(dice, rank, is_first, timeout):
    """The first comes while the ranks plan or call, and later ones also while they recover."""
    events = ["start", "call1", "call2", "call2", "call3"]
    event = dice.choice(events if is_first else [*events[2:4], "loss", "loss", "loss", "regroup"])
    count = dice.randrange(dice.choice({"start": [20, 80], "loss": [12, 60, 200]}.get(event, [1, 4, 12])))
    strike = Strike(rank, event, count, dice.choice([0, 0, dice.randrange(300), dice.randrange(3000)]))
    if dice.random() < 0.7:
        return strike
    wakes_after = dice.choice([None, timeout * dice.uniform(0.5, 6)])
    return strike._replace(signal=signal.SIGSTOP, wakes_after=wakes_after)


def scenario_for(seed, timeout):
    dice = random.Random(seed)
    # Any six seeds in a row have two graphs, and every other kind of call.
    kind = ["graph", "transform", "batch", "graph", "transform", dice.choice(["convolve", "multiply"])][
        seed % 6
    ]
    victims = dice.choice([1, 1, 2, 2, 3])
    ranks, workers = victims + dice.choice([1, 2, 2, 3]), dice.choice([1, 1, 1, 2])
    options = ["real", "in-place", "host", "pencils"] + ["backward"] * (kind in ("transform", "batch"))
    run = Scenario(
        ranks,
        shape=tuple(dice.choice([dice.randint(1, 16), dice.randint(12, 40), 16, 32]) for _ in range(3)),
        words=[kind, *(word for word in options if dice.random() < 0.4)],
        settings={
            "resilient": int(dice.random() < (0.5 if kind == "graph" else 0.8)),
            "workers": workers,
            "policy": dice.choice(["z-first", "z-first", "mixed", "owner", "static"]),
            "grain": dice.choice(["auto", "auto", 16, 64, "plane"]),
            "waves": dice.choice([0, 0, 0, 40]),
            "transport": dice.choice(["auto", "shared", "messages", "messages"]),
            "ranks_per_node": dice.choice([0, 0, 2]),
            "timeout": timeout,
            "join_timeout": 2 * timeout,
        },
        faults=mild_faults(dice, ranks, workers),
    )
    if run.resilient and kind not in ("graph", "batch") and dice.random() < 0.7:
        run.words.append("reload")
    for place, rank in enumerate(dice.sample(range(ranks), victims)):
        run.strikes.append(strike_on(dice, rank, place == 0, timeout))
    return run


def case(ranks, words, *strikes, doomed=(), **settings):
    """By default with no timeouts, so that only a death that is noticed at once lets it end."""
    defaults = {"resilient": 1, "workers": 1, "timeout": 0}
    return Scenario(
        ranks, (12, 10, 16), words.split(), defaults | settings, strikes=list(strikes), doomed=doomed
    )


def cases():
    """Pairs of a verdict and a scenario that must have it."""
    between, first_send = Strike(1, "call2"), Strike(1, "call2", 1)
    # After its copy has left, as its first task starts.
    in_a_task = {"inject": "kill:rank=1,call=2", "doomed": (1,), "policy": "owner"}
    frozen_node = {"inject": "stall:node=0,call=3,for=600s", "doomed": (0, 1), "policy": "owner"}
    return [
        ("recovered", case(4, "reload", Strike(2, "call2"), Strike(3, "call2", 0, 300))),
        ("recovered", case(4, "reload in-place", between, Strike(2, "regroup"))),
        ("recovered", case(5, "reload", between, Strike(0, "loss", 1), Strike(4, "loss", 30))),
        ("recovered", case(3, "batch in-place real", **in_a_task)),
        ("recovered", case(3, "convolve in-place", **in_a_task)),
        ("recovered", case(3, "multiply reload real", **in_a_task)),
        ("recovered", case(3, "graph host", Strike(0, "start", 5), resilient=0)),
        ("recovered", case(4, "graph real", Strike(0, "call4"), Strike(1, "regroup"), resilient=0)),
        # A whole node, which is larger than the other.
        ("recovered", case(3, "graph", Strike(0, "call3"), Strike(1, "call3"), ranks_per_node=2)),
        # Only one of its ranks is watched by a survivor, and no join_timeout finds the other.
        ("recovered", case(3, "graph", **frozen_node, ranks_per_node=2, timeout=2)),
        ("lacked a copy", case(4, "graph", Strike(0, "call3"), Strike(2, "call3"))),
        ("lacked a copy", case(3, "transform", between)),
        ("named the lost", case(3, "transform host", between, resilient=0)),
        ("named the lost", case(3, "transform", first_send, resilient=0, transport="messages")),
        ("named ranks lost in planning", case(3, "reload", Strike(2, "start", 3))),
    ]
