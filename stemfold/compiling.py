"""How kernels are compiled: once, with a word to the user, and then cached on disk."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)


def kernel(function: Function, nogil: bool = True) -> Function:
    """Called from Python, and run without the interpreter's lock."""
    options: dict[str, Any] = {"nogil": nogil, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        _say("no folder can keep the compiled code: set NUMBA_CACHE_DIR to one that can")
        return cast(Function, njit(**options)(function))


def brief_kernel(function: Function) -> Function:
    """A kernel that is over too soon to be worth giving up the lock."""
    return kernel(function, nogil=False)


def helper(function: Function) -> Function:
    """Compiled into its callers. It allocates nothing, so it counts no references."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(error_model="numpy", fastmath={"contract"}, forceinline=True, **options)(function)


@cache
def _say(message: str) -> None:
    log.warning(message)


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("stemfold."):
            _say("compiling for this processor, which takes up to half a minute and is done once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
