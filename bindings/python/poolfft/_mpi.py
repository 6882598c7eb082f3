"""Matches the library's MPI module, which is its only part that calls MPI, with the MPI of mpi4py."""

from __future__ import annotations

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

from . import _core
from ._errors import Error

_MODULES = Path(__file__).parent / "lib" / "poolfft"
#: A portable wheel has a module for each ABI here. They name no MPI library, and call the one that is loaded.
_PORTABLE_MODULES = _MODULES / "mpi"
_ABI_NAMES = {"openmpi": "Open MPI 3 to 5", "mpich": "MPICH and its relatives, such as Intel MPI"}
_REMEDY = "build poolfft for that MPI, with its mpicxx on the PATH: pip install . in its sources"


def _abi_of(mpi: Any) -> str | None:
    """By the handle of MPI_COMM_WORLD, since a vendor's MPI may be built for more than one."""
    handle = ctypes.c_void_p if mpi._sizeof(mpi.Comm) == ctypes.sizeof(ctypes.c_void_p) else ctypes.c_int
    world = handle.from_address(mpi._addressof(mpi.COMM_WORLD)).value
    if handle is ctypes.c_int:
        return "mpich" if world == 0x44000000 else None
    symbol = getattr(ctypes.CDLL(mpi.__file__), "ompi_mpi_comm_world", None)
    is_open_mpi = symbol is not None and ctypes.cast(symbol, ctypes.c_void_p).value == world
    vendor, version = mpi.get_vendor()
    return "openmpi" if is_open_mpi and (vendor != "Open MPI" or 3 <= version[0] <= 5) else None


def _load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise Error(f"poolfft cannot use MPI: {error}; {_REMEDY}", "unavailable") from None


@functools.cache
def load_module_for(mpi: Any) -> None:
    """`mpi` is `mpi4py.MPI`. Raises where it uses an MPI that poolfft was not built for."""
    theirs = mpi.Get_library_version().strip("\0 \n")
    if _PORTABLE_MODULES.is_dir():
        modules = {path.stem: path for path in sorted(_PORTABLE_MODULES.glob("*.so"))}
        abi = _abi_of(mpi)
        if abi is not None and abi in modules:
            ctypes.CDLL(mpi.__file__, os.RTLD_GLOBAL)
            _load(modules[abi])  # The library then finds it by its soname.
            return
        ours = " and ".join(_ABI_NAMES[name] for name in modules)
    else:
        text = ctypes.create_string_buffer(1 << 16)
        module = _load(_MODULES / f"libpoolfft-mpi-{_core.version()}.so")
        module.MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
        ours = text.value.decode(errors="replace").strip()
        if ours == theirs:
            return
        ours = repr(ours[:60])
    raise Error(f"mpi4py uses {theirs[:60]!r}, but poolfft was built for {ours}; {_REMEDY}", "unavailable")
