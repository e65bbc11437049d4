"""How hot loops are compiled: cached on disk, free of the GIL, and announced while the compiler runs."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils, event
from numba.extending import intrinsic

from memory.progress import stage
from memory.source import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function`. Nothing checks its bounds, so its caller must; division by zero gives inf or NaN."""
    # Numba checks only the kernel's own file, and would miss a changed helper or constant. It names its cache files
    # after the function, so this name ties them to the whole source.
    function.__qualname__ += f"_{source_digest()}"
    try:
        compiled = njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # no folder for a cache can be written, so each process compiles again
        return cast(Function, njit(nogil=True, error_model="numpy")(function))
    _remove_outdated_code(compiled.stats.cache_path)
    return cast(Function, compiled)


@cache
def _remove_outdated_code(folder: str) -> None:
    for path in Path(folder).glob("*.nb[ic]"):
        if source_digest() not in path.name:
            with suppress(OSError):
                path.unlink()


def inlined(function: Function) -> Function:
    """Compile a small helper into the kernels that call it, which saves them reference counting on its arrays."""
    return cast(Function, njit(inline="always", error_model="numpy")(function))


def _count_bits(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


count_bits = cast(Callable[[Any], Any], intrinsic(_count_bits))
"""The number of set bits in a 64-bit word, as one instruction. For use inside kernels."""


def _prefetch(context: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        item = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        address = builder.bitcast(item, cgutils.voidptr_t)
        options = [cgutils.int32_t(option) for option in (0, 2, 1)]  # for reading, into the middle cache, as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *options)])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), [address, *options])

    return types.void(array, types.int64), generate


prefetch = cast(Callable[[Any, int], None], intrinsic(_prefetch))
"""Start to fetch an item of a contiguous array, by its flat place, into the cache. For use inside kernels."""


class _CompilerNotice(event.Listener):
    """One stage for each outermost compilation."""

    def __init__(self) -> None:
        self._open = threading.local()

    def on_start(self, _: event.Event) -> None:
        stack = vars(self._open).setdefault("stack", [])
        stack.append(ExitStack())
        if len(stack) == 1:
            stack[0].enter_context(stage("Compiling for this machine (first run only)"))

    def on_end(self, _: event.Event) -> None:
        self._open.stack.pop().close()


event.register("numba:compile", _CompilerNotice())
