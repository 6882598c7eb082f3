"""The workers of this process, and the ranks that it computes with."""

from __future__ import annotations

import contextlib
import os
import pickle
import sys
import weakref
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast

from . import _core, _mpi
from ._errors import ArgumentError, Error

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class _Graph(Protocol[T_co]):
    """A `Graph`, which is built on this module."""

    def _submit(self, runtime: Runtime) -> T_co: ...


class Communicator(Protocol):
    """An mpi4py communicator."""

    def py2f(self) -> int: ...


def _handle_of(comm: Communicator) -> int:
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Comm):
        raise ArgumentError(f"comm is a {type(comm).__name__}, not an mpi4py communicator")
    _mpi.load_module_for(mpi)
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise ArgumentError("a runtime on a communicator works only between MPI_Init and MPI_Finalize")
    return int(comm.py2f())


def _library_options(options: dict[str, object]) -> _core.RuntimeOptions:
    result = _core.RuntimeOptions()
    names = [name for name in dir(result) if not name.startswith("_")]
    for name, value in options.items():
        if name not in names:
            raise ArgumentError(f"{name} is not an option of a runtime, which has {', '.join(names)}")
        is_text = isinstance(getattr(result, name), str) and isinstance(value, (int, os.PathLike))
        try:
            setattr(result, name, str(value) if is_text else value)
        except TypeError:
            raise ArgumentError(f"{name} cannot be {value!r}", "setting") from None
    return result


#: The futures of each runtime that somebody still holds.
_runs: weakref.WeakKeyDictionary[Runtime, weakref.WeakSet[Any]] = weakref.WeakKeyDictionary()


class Runtime:
    """One process, which needs no MPI, or the ranks of an mpi4py communicator. Collective.

    The options are those of C++'s `RuntimeOptions`, such as `workers=4` or `devices="all"`.
    """

    def __init__(self, comm: Communicator | None = None, **options: str | float | os.PathLike[str]) -> None:
        handle = None if comm is None else _handle_of(comm)
        #: The one that it was made from, or the survivors' after a recovery.
        self.comm = cast(Any, comm)
        self._is_alone = (
            self.comm is None or not self.comm or self.comm.Get_size() == 1 or self.comm.Is_inter()
        )
        # Only until the library can gather, which notices a lost rank.
        self._early_comm = None if self._is_alone else self.comm.Dup()
        try:
            checked = self._agree(lambda: _library_options(dict(options)))
        finally:
            if self._early_comm is not None:
                self._early_comm.Free()
            self._early_comm = None
        self._core = _core.Runtime(handle, checked)

    @classmethod
    def _of(cls, core: _core.Runtime) -> Runtime:
        """One that the library has made for survivors."""
        runtime = cls.__new__(cls)
        runtime.comm = sys.modules["mpi4py.MPI"].Intracomm.f2py(_core.fortran_communicator(core))
        runtime._is_alone, runtime._early_comm, runtime._core = core.ranks() == 1, None, core
        return runtime

    @property
    def rank(self) -> int:
        return self._core.rank()

    @property
    def ranks(self) -> int:
        return self._core.ranks()

    @property
    def workers(self) -> int:
        """CPU workers of this rank."""
        return self._core.workers()

    def info(self) -> dict[str, Any]:
        """What the runtime found and chose on this rank."""
        return self._core.info()

    def submit(self, graph: _Graph[T]) -> T:
        """Starts a `Graph`, and returns its `Future`. Collective."""
        future = graph._submit(self)
        _runs.setdefault(self, weakref.WeakSet()).add(future)
        return future

    def _finish_graphs(self) -> bool:
        """For Python's own reading of arrays that they may write. False if there was none."""
        runs = list(_runs.get(self, ()))
        for run in runs:
            with contextlib.suppress(Error):
                run._core.wait()
        return bool(runs)

    def _gather(self, own: T | Error) -> list[T]:
        """Each rank's value. Where some rank has an error instead, all raise the first."""
        if self._is_alone:
            if isinstance(own, Error):
                raise own
            return [own]
        if self._early_comm is not None:
            values = self._early_comm.allgather(own)
        else:
            values = [pickle.loads(part) for part in _core.all_gather(self._core, pickle.dumps(own))]
        for rank, value in enumerate(values):
            if isinstance(value, Error):
                raise type(value)(f"rank {rank}: {value}", value.kind, [rank])
        return list(values)

    def _agree(self, check: Callable[[], T]) -> T:
        """Runs a check that may fail on some ranks only, and leaves none of them waiting."""
        try:
            result = check()
        except Error as error:
            self._gather(error)
        else:
            self._gather(None)
        return result
