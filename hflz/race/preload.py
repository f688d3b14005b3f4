"""Start-up work that is done once, in the process from which hosts are forked, and not again for each problem.

Each race reports the code that it needed, and the next one finds it loaded. No problem is read here.
"""

import sys
from collections.abc import Set
from contextlib import suppress
from importlib import import_module

from hflz.support.messages import Loaded

_tried: set[str] = set()


def loaded() -> Loaded:
    return Loaded(frozenset(name for name in list(sys.modules) if name.startswith("hflz")))


def preload(modules: Set[str]) -> None:
    """Call it from a process with one thread. Whatever fails here will fail again in the host, which reports it."""
    path = sys.path[:]
    forget_working_directory()
    try:
        for name in sorted(modules - _tried):
            _tried.add(name)
            with suppress(Exception):
                import_module(name)
        if "hflz_chc.smt.context" in sys.modules:
            prepare_solver()
    finally:
        sys.path[:] = path


def prepare_solver() -> None:
    """Each worker then gets a copy of Z3's context, which costs far less than making one."""
    from hflz_chc.smt.context import context

    context()


def forget_working_directory() -> None:
    """It is where the problems are, and they may be anybody's. Yet `python -c` and notebooks import from it."""
    sys.path[:] = filter(None, sys.path)
