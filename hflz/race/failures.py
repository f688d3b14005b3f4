"""Why a strategy or a check ended without a verdict, in one line."""

import os

from hflz_chc.evidence import Rejected, Undecided


def describe(error: Exception) -> str:
    if isinstance(error, Undecided):
        return str(error)
    if isinstance(error, Rejected):
        return f"its evidence was rejected: {error}"
    if isinstance(error, MemoryError) or "out of memory" in str(error):
        return "ran out of memory"
    trace = error.__traceback__
    while trace is not None and trace.tb_next is not None:
        trace = trace.tb_next
    place = f" at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else ""
    return f"internal error{place}: {type(error).__name__}: {error}"
