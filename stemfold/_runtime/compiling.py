"""How kernels are compiled: once, with a word to the user, and then cached on disk."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

from numba import njit, types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from stemfold._runtime.simd import intrinsic

_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

log = logging.getLogger(__name__)


def kernel[Function: Callable[..., Any]](function: Function, nogil: bool = True) -> Function:
    """Called from Python, and run without the interpreter's lock."""
    options: dict[str, Any] = {"nogil": nogil, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = njit(**options)(function)
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        _say("no folder can keep the compiled code: set NUMBA_CACHE_DIR to one that can")
    return cast(Function, dispatcher)


def brief_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is over too soon to be worth giving up the lock."""
    return kernel(function, nogil=False)


def stage[Function: Callable[..., Any]](function: Function) -> Function:
    """Called only by kernels, and compiled and cached with them. It may allocate."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(error_model="numpy", **options)(function)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiled into its callers. It allocates nothing, so it counts no references."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(error_model="numpy", fastmath={"contract"}, forceinline=True, **options)(function)


@intrinsic
def borrowed(_: Any, argument: Any) -> Any:
    """A function's argument, with arrays that count no references; its caller keeps them alive.

    Each call counts every array that it is passed, which is a tenth of a short RNA's time. No view
    of a borrowed array may be returned.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def uncounted(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder, value)
                array.meminfo = array.meminfo.type(None)
                return array._getvalue()
            if isinstance(kind, types.BaseTuple):
                kinds, values = cast(Any, kind), cgutils.unpack_tuple(builder, value)
                parts = map(uncounted, kinds, values, strict=True)
                return context.make_tuple(builder, kind, list(parts))
            return value

        return uncounted(argument, arguments[0])

    return argument(argument), generate


class _Cache(FunctionCache):
    """numba's own cache watches only the kernel's file, though helpers and constants of other
    files are compiled into it, and it fails for ever on a damaged entry. This one does neither."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        file = Path(function.__code__.co_filename)
        root = file.parents[function.__module__.count(".") + (file.stem == "__init__")]
        self._cache_file._source_stamp = _digest(file, root)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Compiled code needs only numba's memory manager. The base class would also import all that
        # the compiler knows, and SciPy, which is a third of a short job's time.
        rtsys.initialize(target_context)
        try:
            compiled = self._load_overload(sig, target_context)
        except Exception:  # a damaged pickle can raise anything
            self.flush()
            compiled = None
        if compiled is None:
            _say("compiling for this processor, which takes about a minute and is done once")
        return compiled


@cache
def _digest(file: Path, root: Path) -> bytes:
    """Of a module and of all under ``root`` that it imports from, directly or not."""
    used = [file]
    for each in used:
        used += [other for other in _read(each, root)[1] if other not in used]
    return hashlib.sha256(b"".join(_read(each, root)[0] for each in used)).digest()


@cache
def _read(file: Path, root: Path) -> tuple[bytes, list[Path]]:
    """A module's source, and the files that its ``from ... import`` lines name."""
    source, imported = file.read_bytes(), []
    for module, names in _IMPORT.findall(source.decode()):
        path = root.joinpath(*module.split("."))
        if path.is_dir():
            imported += [path / f"{name}.py" for name in re.findall(r"\w+", names)]
        else:
            imported.append(path.with_suffix(".py"))
    return source, [each for each in dict.fromkeys(imported) if each.is_file()]


@cache
def _say(message: str) -> None:
    log.warning(message)
