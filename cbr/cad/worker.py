"""The worker's side of `workers`: it answers requests until its input closes."""

import faulthandler
import json
import os
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from memory.errors import CastbookError, InputError, LimitError, MissingExtraError

LARGE_MODEL = 20 * 2**20
"""Bytes. After such a model the worker is replaced, since it would hold on to the memory."""
Reader = Callable[[bytes, dict[str, Any]], dict[str, Any]]


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Open CASCADE prints its remarks on standard output

    def tell(answer: dict[str, Any]) -> None:
        answers.write(json.dumps(answer) + "\n")

    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        content = sys.stdin.buffer.read(request["bytes"])
        try:
            read = _reader(request["format"])
            tell({"deadline": time.time() + request["seconds"]})
            answer = _within_limits(partial(read, content, request), request["seconds"], request["gigabytes"])
            tell(answer | {"spent": len(content) > LARGE_MODEL})
        except CastbookError as error:
            tell({"error": error.code, "message": error.message, "spent": isinstance(error, LimitError)})


@cache
def _reader(format: str) -> Reader:
    from cbr.cad.analysis import analyse
    from cbr.cad.surface import compile_kernels

    try:
        if format == "step":
            from cbr.cad.step import read_step
        else:
            from cbr.cad.stl import read_stl
    except ImportError as error:
        raise MissingExtraError(explain_missing(error)) from None
    compile_kernels()

    def read(content: bytes, request: dict[str, Any]) -> dict[str, Any]:
        solid = read_step(content) if format == "step" else read_stl(content, request["scale"])
        return analyse(solid, request["pull"], request["front"])

    return read


def explain_missing(error: ImportError) -> str:
    if "libGL" in str(error):
        return (
            "reading STEP files needs the system library libGL, which is missing: "
            "`apt install libgl1` on Debian or Ubuntu, `dnf install mesa-libGL` on Fedora"
        )
    return f"reading CAD files needs the extra `cad`: pip install 'castbook[cad]' ({error})"


def _within_limits(work: Callable[[], dict[str, Any]], seconds: float, gigabytes: float) -> dict[str, Any]:
    if sys.platform == "linux":
        import resource

        most, ceiling = int(gigabytes * 2**30), resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (most if ceiling < 0 else min(most, ceiling), ceiling))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # This watchdog needs no interpreter lock, so it ends a loop in C++ too, and even if the caller has gone.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return work()
    except CastbookError:
        raise
    except Exception as error:
        if isinstance(error, MemoryError) or "OutOfMemory" in type(error).__name__:
            raise LimitError(f"needs over the limit of {gigabytes:g} GB to read; simplify the model") from None
        raise InputError(f"is damaged: its geometry cannot be read ({type(error).__name__})") from None
    finally:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
