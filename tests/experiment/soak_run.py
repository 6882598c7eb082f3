"""Launches one run of the soak, wakes the ranks that are due, and collects what its ranks tell."""

import contextlib
import os
import select
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Event(NamedTuple):
    rank: int
    name: str
    call: int
    # Of a result: those lost so far. Of an error: those that it names.
    ranks: tuple[int, ...]
    detail: str
    time: float


@dataclass
class Story:
    events: list[Event] = field(default_factory=list)
    dead: set[int] = field(default_factory=set)
    hung: bool = False
    log: str = ""

    def told(self, name, rank=None):
        return [event for event in self.events if event.name == name and rank in (None, event.rank)]


def state_of(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


class Run:
    def __init__(self, scenario, folder):
        self.scenario = scenario
        self.folder = Path(folder)
        self.story = Story()
        self.processes = {}
        self.unread = b""
        self.stopped_at = {}
        self.has_begun = False
        os.mkfifo(self.folder / "pipe")
        self.pipe = os.open(self.folder / "pipe", os.O_RDWR | os.O_NONBLOCK)

    def listen(self, seconds):
        if select.select([self.pipe], [], [], max(0, seconds))[0]:
            *lines, self.unread = (self.unread + os.read(self.pipe, 1 << 20)).split(b"\n")
            for line in lines:
                rank, name, call, rest = line.decode().split("|", 3)
                ranks, _, detail = rest.rpartition("|")
                named = tuple(map(int, ranks.split()))
                self.story.events.append(Event(int(rank), name, int(call), named, detail, time.monotonic()))
                if name == "process":
                    self.processes[int(rank)] = int(detail)
        self.story.dead |= {rank for rank, process in self.processes.items() if state_of(process) == "Z"}

    def send(self, rank, signal_number):
        # A dead rank's number may be another process's by now.
        if rank not in self.story.dead:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.processes[rank], signal_number)

    def begin_if_due(self):
        if not self.has_begun and len(self.story.told("started")) == self.scenario.ranks:
            self.has_begun = True
            for rank in self.processes:
                self.send(rank, signal.SIGUSR1)

    def is_stopped(self, rank):
        return rank in self.processes and state_of(self.processes[rank]) == "T"

    def wake_if_due(self):
        for strike in self.scenario.strikes:
            if strike.wakes_after is not None and self.is_stopped(strike.rank):
                since = self.stopped_at.setdefault(strike.rank, time.monotonic())
                if time.monotonic() > since + strike.wakes_after:
                    self.send(strike.rank, signal.SIGCONT)

    def awaited(self):
        ranks = set(range(self.scenario.ranks)) - self.story.dead - set(self.scenario.doomed)
        ranks -= {event.rank for event in self.story.told("done")}
        for_ever = {strike.rank for strike in self.scenario.strikes if strike.wakes_after is None}
        return ranks - set(filter(self.is_stopped, for_ever))

    def watch(self, launcher, limit):
        deadline = time.monotonic() + limit
        while self.awaited() and launcher.poll() is None and time.monotonic() < deadline:
            self.listen(0.05)
            self.begin_if_due()
            self.wake_if_due()
        self.listen(0)
        self.story.hung = bool(self.awaited()) and launcher.poll() is None

    def end(self, launcher):
        for rank in self.processes:
            self.send(rank, signal.SIGKILL)
        for last_resort in (launcher.terminate, launcher.kill):
            try:
                launcher.wait(3)
            except subprocess.TimeoutExpired:
                last_resort()
        launcher.wait()
        os.close(self.pipe)

    def play(self, mpiexec, driver, limit):
        scenario = self.scenario
        settings = {"inject": ";".join(scenario.faults), **scenario.settings}
        environment = {**os.environ, **{f"POOLFFT_{name.upper()}": str(settings[name]) for name in settings}}
        # Launchers that start together would race for one session folder.
        environment["TMPDIR"] = str(self.folder)
        command = [*mpiexec, scenario.ranks, driver, self.folder / "pipe", *scenario.shape, *scenario.words]
        command += [strike.word for strike in scenario.strikes]
        with open(self.folder / "log", "wb") as log:
            launcher = subprocess.Popen(
                list(map(str, command)), env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            self.watch(launcher, limit)
            self.story.log = (self.folder / "log").read_text(errors="replace")
        finally:
            self.end(launcher)
        return self.story
