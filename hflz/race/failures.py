"""Why a strategy or a check ended without a verdict, in one line."""

import os

from hflz_chc.evidence import Rejected, Undecided

_ROOM_FOR_A_LIBRARY = 64 << 20


def describe(error: Exception) -> str:
    if isinstance(error, Undecided):
        return str(error)
    if isinstance(error, Rejected):
        return f"its evidence was rejected: {error}"
    if isinstance(error, MemoryError):
        error.__traceback__ = error.__context__ = None  # Their frames hold the memory that the message needs.
    if isinstance(error, MemoryError) or "out of memory" in str(error) or _is_short_of_memory():
        return "ran out of memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, RecursionError):
        return "the problem is nested too deeply"
    trace = error.__traceback__
    while trace is not None and trace.tb_next is not None:
        trace = trace.tb_next
    place = f" at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else ""
    return f"internal error{place}: {type(error).__name__}: {error}"


def _is_short_of_memory() -> bool:
    """A library that does not fit fails in words of its own, such as "not found"."""
    try:
        bytes(_ROOM_FOR_A_LIBRARY)
    except MemoryError:
        return True
    return False
