"""How hot loops are compiled: cached on disk, free of the GIL, and announced while the compiler runs."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.core import event
from numba.extending import intrinsic

from memory.progress import stage

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function`. Nothing checks its bounds, so its caller must; division by zero gives inf or NaN."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Compile a small helper into the kernels that call it, which spares them reference counting on its arrays."""
    return cast(Function, njit(inline="always", error_model="numpy")(function))


@intrinsic
def count_bits(context: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word, as one instruction. For use inside kernels."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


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
