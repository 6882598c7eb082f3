"""3D FFTs from one task pool.

`fft`, `rfftn`, `dctn` and the other transforms of `scipy.fft` are here by their names, and `scipy_backend`
puts them behind SciPy's. `Runtime` and `Plan` give control of the layout, and reach MPI ranks and GPUs.
"""

from . import _core, scipy_backend
from ._arrays import Box
from ._errors import ArgumentError, Error
from ._filters import Tile
from ._functions import fftn, ifftn, irfftn, rfftn
from ._graph import Future, Graph, Reduction
from ._jit import Compiled, jit
from ._packed import Sphere
from ._plan import Buffer, Domain, Plan, RealToRealPlan, Redistribution
from ._recovery import Recovery
from ._runtime import Runtime
from ._scipy_functions import (
    dct,
    dctn,
    dst,
    dstn,
    fft,
    fft2,
    hfft,
    hfft2,
    hfftn,
    idct,
    idctn,
    idst,
    idstn,
    ifft,
    ifft2,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    rfft,
    rfft2,
)
from ._state import State
from ._transform import clear_cache

__version__ = _core.version()

__all__ = [
    "ArgumentError",
    "Box",
    "Buffer",
    "Compiled",
    "Domain",
    "Error",
    "Future",
    "Graph",
    "Plan",
    "RealToRealPlan",
    "Recovery",
    "Redistribution",
    "Reduction",
    "Runtime",
    "Sphere",
    "State",
    "Tile",
    "clear_cache",
    "dct",
    "dctn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftn",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "jit",
    "rfft",
    "rfft2",
    "rfftn",
    "scipy_backend",
]
