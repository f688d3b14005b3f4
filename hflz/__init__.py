"""A certifying validity checker for HFL(Z): OCaml programs, system models, Horn clauses and fixpoint formulas."""

import sys

from hflz.version import VERSION as __version__

# `python -m` puts the working directory first, where any file beside a problem could stand in for a library.
if sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)] == "hflz" and not sys.flags.safe_path:
    del sys.path[0]

__all__ = ["InputError", "Result", "__version__", "audit", "check", "example", "export", "parse", "solve", "verify"]

# The API is imported on first use, so that the command is ready for Ctrl-C before anything slow happens.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from hflz.api import audit, check, example, export, parse, solve, verify
    from hflz.race.request import Result
    from hflz_chc.support.source import InputError
else:

    def __getattr__(name):
        if name not in (*__all__, "api"):
            raise AttributeError(f"module 'hflz' has no attribute '{name}'")
        import hflz.api

        return hflz.api if name == "api" else getattr(hflz.api, name)

    def __dir__():
        return sorted({*globals(), *__all__})
