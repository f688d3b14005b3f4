"""Start-up work that is done once, in the process from which hosts are forked, and not again for each problem.

Each race reports the code that it needed, and the next one finds it loaded. No problem is read here.
"""

import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

_SAMPLE = "%HES S =v true."
_done: set[tuple[str, str]] = set()


def needs(language: str) -> list[tuple[str, str]]:
    """What this process has loaded, in terms that `preload` takes."""
    return [("language", language), *[("module", name) for name in list(sys.modules) if name.startswith("hflz")]]


def preload(wanted: Iterable[tuple[str, str]]) -> None:
    """Call it from a process with one thread. Whatever fails here will fail again in the host, which reports it."""
    path = sys.path[:]
    forget_working_directory()
    try:
        for kind, name in sorted(set(wanted) - _done):
            _done.add((kind, name))
            with suppress(Exception):
                _load_language(name) if kind == "language" else import_module(name)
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


def _load_language(name: str) -> None:
    """A reader builds its grammar before it can refuse the sample."""
    from hflz.frontend.loading import frontend_for
    from hflz_chc.support.source import Source

    sample = Source("", _SAMPLE)
    frontend_for(sample, name, None).load(sample, {})
