"""A back end for `scipy.fft`: `with scipy.fft.set_backend(poolfft.scipy_backend): ...`, or the global one.

It takes the Fourier, cosine and sine transforms of up to double precision, and leaves the rest to SciPy.
"""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import Error
from ._foreign import is_foreign
from ._problem import FUNCTIONS
from ._transform import transform

__ua_domain__ = "numpy.scipy.fft"


def _line(
    name: str,
    x: Any,
    n: Any = None,
    axis: Any = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    *,
    plan: Any = None,
) -> Any:
    return transform(name, x, n, axis, norm, overwrite_x, _workers(workers), plan)


def _plane(name: str, x: Any, s: Any = None, axes: Any = (-2, -1), *rest: Any, **options: Any) -> Any:
    return _grid(name, x, s, axes, *rest, **options)


def _grid(
    name: str,
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    *,
    plan: Any = None,
) -> Any:
    return transform(name, x, s, axes, norm, overwrite_x, _workers(workers), plan)


def _trigonometric_line(
    name: str, x: Any, type: Any = 2, n: Any = None, axis: Any = -1, *rest: Any, **options: Any
) -> Any:
    return _trigonometric_grid(name, x, type, n, axis, *rest, **options)


def _trigonometric_grid(
    name: str,
    x: Any,
    type: Any = 2,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> Any:
    # SciPy ignores it for complex numbers, and a back end must not change results.
    if orthogonalize is not None and bool(orthogonalize) != (norm == "ortho") and np.iscomplexobj(x):
        return NotImplemented
    return transform(name, x, s, axes, norm, overwrite_x, _workers(workers), None, None, type, orthogonalize)


def _workers(given: Any) -> Any:
    return sys.modules["scipy.fft"].get_workers() if given is None else given


def _signature_of(name: str) -> Callable[..., Any]:
    is_line = FUNCTIONS[name].style == "line"
    if "fft" not in name:
        return _trigonometric_line if is_line else _trigonometric_grid
    return _line if is_line else _plane if name.endswith("2") else _grid


_SIGNATURES = {name: _signature_of(name) for name in FUNCTIONS}


class _LastResort(threading.local):
    """A global back end takes the place of SciPy's own, so what it declines would fail.

    This registered one is asked after it. It acts only on a call that poolfft has declined, and offers that
    to all others before SciPy's. Registering SciPy's instead would hide those that are registered later.
    """

    __ua_domain__ = __ua_domain__
    is_wanted = False

    def __ua_function__(
        self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if not self.is_wanted:
            return NotImplemented
        self.is_wanted = False
        fft = sys.modules["scipy.fft"]
        try:
            with fft.skip_backend(sys.modules[__name__]):
                return method(*args, **kwargs)
        except NotImplementedError as error:
            if type(error).__name__ != "BackendNotImplementedError":
                raise
        with fft.set_backend("scipy", only=True):
            return method(*args, **kwargs)


@functools.cache
def _last_resort() -> _LastResort:
    backend = _LastResort()
    sys.modules["scipy.fft"].register_backend(backend)
    return backend


def __ua_function__(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = method.__name__
    signature = _SIGNATURES.get(name)
    x = args[0] if args else kwargs.get("x")
    result = NotImplemented
    # What becomes of the arrays of other libraries depends on SciPy's settings.
    if signature and (x.__class__ is np.ndarray or not is_foreign(x)):
        try:
            result = signature(name, *args, **kwargs)
        except Error as error:
            if error.kind not in ("argument", "limit"):
                raise
        except (TypeError, ValueError, NotImplementedError):
            pass  # SciPy can do it, or has its own words for what is wrong.
    if result is NotImplemented:
        _last_resort().is_wanted = True
    return result
