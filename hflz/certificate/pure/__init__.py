"""Winning strategies for pure formulas, and their checker. docs/internals/pure.md describes them."""

from hflz.certificate.pure.program import is_pure
from hflz.certificate.pure.strategy import check_pure

__all__ = ["check_pure", "is_pure"]
