"""A certifying validity checker for HFL(Z): OCaml programs, system models, Horn clauses and fixpoint formulas."""

from hflz.api import check, example, parse, solve, verify
from hflz.race.request import Result
from hflz.version import VERSION as __version__
from hflz_chc.source import InputError

__all__ = ["InputError", "Result", "__version__", "check", "example", "parse", "solve", "verify"]
