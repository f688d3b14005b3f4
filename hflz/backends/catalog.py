"""The back ends by name. The larger ones are imported only by a worker that runs them."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from hflz.backends import chc, refinement, unfolding
from hflz.backends.backend import Backend, Refutation
from hflz.certificate.checker import Evidence, about_formula
from hflz.certificate.pure import is_pure
from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz.support.plugins import registered
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided


def _unfolding(reduced: Reduced, engine: str, session: Session) -> Evidence:
    if engine == "derivation":
        with suppress(Undecided):
            # A loop in a derivation is far smaller evidence than its unfolding.
            return chc.CHC.solve(reduced.then("relax"), "accelerate", session)
    return about_formula(reduced, "unfolding", {"moves": refuter(engine)(reduced.system, session.seed).moves})


def refuter(engine: str) -> Callable[[System, int], Refutation]:
    """That of an engine of `unfolding`."""
    if engine == "runs":
        from hflz.backends.unfolding import runs

        return runs.refute
    return chc.refute_by_derivation if engine == "derivation" else unfolding.refute


def _pure(reduced: Reduced, engine: str, session: Session) -> Evidence:
    from hflz.backends.pure import decide

    if not is_pure(reduced.system):
        raise Undecided("the formula has data, so it is not pure")
    valid, strategy = decide(reduced.system, engine)
    return about_formula(reduced if valid else reduced.then("dual"), "pure", {"strategy": strategy})


def _abstraction(reduced: Reduced, engine: str, session: Session) -> Evidence:
    from hflz.backends.abstraction import solve

    return solve(reduced, engine, session)


def _refute_by_abstraction(system: System, seed: int) -> Refutation:
    from hflz.backends.abstraction import refute

    return refute(system, seed)


def _arithmetic(reduced: Reduced, engine: str, session: Session) -> Evidence:
    from hflz.backends.arithmetic import solve

    return solve(reduced, engine, session)


def _flowchart(reduced: Reduced, engine: str, session: Session) -> Evidence:
    from hflz.backends.flowchart import solve

    return solve(reduced, engine, session)


def _diagram(reduced: Reduced, engine: str, session: Session) -> Evidence:
    from hflz.backends.models.formulas import solve

    return solve(reduced)


def _states(reduced: Reduced, engine: str, session: Session) -> Evidence:
    from hflz.backends.models.calls import solve

    return solve(reduced)


BUILT_IN = {
    each.name: each
    for each in (
        chc.CHC,
        refinement.REFINEMENT,
        Backend("abstraction", _abstraction, ("guards", "specialised", "plain"), refute=_refute_by_abstraction),
        Backend("unfolding", _unfolding, ("symbolic", "runs", "derivation"), takes_any=True, refute=unfolding.refute),
        Backend("arithmetic", _arithmetic, ("exact", "regions"), takes_any=True),
        Backend("flowchart", _flowchart, ("ranking", "lasso"), takes_any=True),
        Backend("diagram", _diagram, takes_any=True),
        Backend("states", _states, takes_any=True),
        Backend("pure", _pure, ("formula", "dual", "game"), takes_any=True),
    )
}


@cache
def plug_ins() -> dict[str, Backend]:
    return {backend.name: backend for backend in registered("hflz.backends")}


def named(name: str) -> Backend:
    return BUILT_IN.get(name) or plug_ins()[name]
