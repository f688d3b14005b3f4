"""What a back end is. A package adds one under the entry point group `hflz.backends`."""

from collections.abc import Callable
from typing import NamedTuple

from hflz.certificate.checker import Evidence
from hflz.passes.steps import Reduced
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided


class Insufficient(Undecided):
    """The back end is done with this formula, and found nothing that carries over. A weaker one may still work."""


class Backend(NamedTuple):
    """`solve(formula, engine, session)` gets a simplified ν-formula without ∃, and may take further steps.

    It returns evidence, which the checker then judges, or raises `Undecided`. The first engine is the default.
    """

    name: str
    solve: Callable[[Reduced, str, Session], Evidence]
    engines: tuple[str, ...] = ("",)
