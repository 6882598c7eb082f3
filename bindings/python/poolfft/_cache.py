"""The plans of `fftn` and its kin. Each is lent to one thread at a time."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import NamedTuple

from . import _core
from ._runtime import Runtime

_MOST_PLANS = 16
#: The newest plan stays, however much it has.
_MOST_WORKSPACE_BYTES = 1 << 30


class Key(NamedTuple):
    workers: int
    element_type: int
    shape: tuple[int, ...]
    #: The library's plan options, by name.
    options: tuple[tuple[str, object], ...]


class PlanCache:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._runtimes: dict[int, Runtime] = {}
        self._idle: list[tuple[Key, _core.Plan, int]] = []
        os.register_at_fork(after_in_child=self._after_fork)

    @contextlib.contextmanager
    def lend(self, key: Key) -> Iterator[_core.Plan]:
        with self._lock:
            place = next((place for place, entry in enumerate(self._idle) if entry[0] == key), None)
            entry = self._make(key) if place is None else self._idle.pop(place)
        try:
            yield entry[1]
        finally:
            with self._lock:
                self._idle.insert(0, entry)
                del self._idle[_MOST_PLANS:]
                while len(self._idle) > 1 and sum(entry[2] for entry in self._idle) > _MOST_WORKSPACE_BYTES:
                    self._idle.pop()

    def clear(self) -> None:
        with self._lock:
            self._idle.clear()
            self._runtimes.clear()

    def _make(self, key: Key) -> tuple[Key, _core.Plan, int]:
        workers = key.workers
        if workers not in self._runtimes:
            self._runtimes[workers] = Runtime(workers=workers)
        plan = _core.Plan(self._runtimes[workers]._core, 0, key.element_type, key.shape, **dict(key.options))
        return key, plan, plan.workspace_bytes()

    def _after_fork(self) -> None:
        """Another thread may have held the lock."""
        self._lock = threading.RLock()


plans = PlanCache()
