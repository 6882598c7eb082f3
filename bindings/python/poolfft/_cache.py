"""The plans of `fftn` and its kin, within a limit on their bytes."""

from __future__ import annotations

import os
import threading
import weakref
from collections import deque
from typing import NamedTuple

from . import _core
from ._runtime import Runtime

#: The newest plan stays, however much it has.
MOST_BYTES = 1 << 30
#: A plan reports only its workspace. These are generous bounds for its graphs and tables.
_BYTES_OF_A_PLAN = 512 << 10
_BYTES_OF_A_POINT_IN_A_LINE = 128


class Key(NamedTuple):
    workers: int
    purpose: int
    element_type: int
    shape: tuple[int, ...]
    #: The library's plan options, by name.
    options: tuple[tuple[str, object], ...]


class Shelf:
    """The plans of one key. A thread takes one from `idle` or has one made, and puts it back there."""

    def __init__(self, key: Key, line_points: int) -> None:
        self.key = key
        self.line_points = line_points
        self.idle: list[_core.Plan] = []
        self.bytes = 0
        self.was_used = False

    def empty(self) -> None:
        """Plans that are out go back to the old list, and end with it."""
        self.idle, self.bytes = [], 0


class PlanCache:
    """A call that finds its plan takes no lock. It only marks the shelf, which gives that a second chance."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._runtimes: dict[int, Runtime] = {}
        self._shelves: weakref.WeakValueDictionary[Key, Shelf] = weakref.WeakValueDictionary()
        self._filled: deque[Shelf] = deque()
        self.bytes = 0
        os.register_at_fork(after_in_child=self._after_fork)

    def shelf_for(self, key: Key, line_points: int) -> Shelf:
        """`line_points` is the sum of the lengths that it transforms."""
        with self._lock:
            return self._shelves.setdefault(key, Shelf(key, line_points))

    def make(self, shelf: Shelf) -> tuple[_core.Plan, list[_core.Plan]]:
        """A plan, and the list that it belongs in."""
        workers, purpose, element_type, shape, options = shelf.key
        with self._lock:
            if workers not in self._runtimes:
                self._runtimes[workers] = Runtime(workers=workers)
            plan = _core.Plan(self._runtimes[workers]._core, purpose, element_type, shape, **dict(options))
            size = plan.workspace_bytes() + _BYTES_OF_A_PLAN + _BYTES_OF_A_POINT_IN_A_LINE * shelf.line_points
            self._evict_to(MOST_BYTES - size)
            if shelf.bytes == 0:
                self._filled.append(shelf)
            shelf.bytes += size
            self.bytes += size
            return plan, shelf.idle

    def clear(self) -> None:
        with self._lock:
            self._evict_to(0)
            self._runtimes.clear()

    def _evict_to(self, most_bytes: int) -> None:
        chances = len(self._filled)
        while self._filled and self.bytes > most_bytes:
            shelf = self._filled.popleft()
            if shelf.was_used and chances > 0:
                shelf.was_used, chances = False, chances - 1
                self._filled.append(shelf)
            else:
                self.bytes -= shelf.bytes
                shelf.empty()

    def _after_fork(self) -> None:
        """Another thread may have held the lock."""
        self._lock = threading.RLock()


plans = PlanCache()
