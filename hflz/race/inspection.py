"""`info` and `convert`: what can be said of a problem without solving it."""

from collections.abc import Mapping

from hflz.certificate.first_order import first_order_clauses, is_first_order
from hflz.frontend import Frontend, Goal, Goals, View
from hflz.frontend.loading import check_options, frontend_for, load
from hflz.frontend.scripts import clauses_of
from hflz.logic import formulas as f
from hflz.logic.dual import dual as dual_of
from hflz.logic.system import System
from hflz.passes.quantifiers import existentials
from hflz.passes.steps import Reduced
from hflz.syntax.printer import print_system
from hflz.tactics.approximate import has_least
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc.smtlib.printer import print_clauses
from hflz_chc.support.source import InputError, Source

_LEAST = "it has a least fixpoint"
_ONLY_IMPLIES = "/* If this formula is valid, the goal holds. If it is not, the goal may hold all the same. */\n"


def _goal(frontend: Frontend, source: Source, options: Mapping[str, str]) -> Goal:
    loaded = load(frontend, source, options)
    return loaded.whole() if isinstance(loaded, Goals) else loaded


def most_exact(goal: Goal) -> View:
    exact = next((view for view in goal.views() if view.exact), None)
    return exact or [view for view in goal.views() if view.proves][-1]


def facts(source: Source, format: str | None, options: Mapping[str, str]) -> dict[str, str | int]:
    frontend = frontend_for(source, format, None)
    check_options(frontend, source, options)
    own, goal = frontend.survey(source, options) if frontend.survey else ({}, _goal(frontend, source, options))
    if goal is None or not goal.views():
        return {"format": frontend.name, **(goal.info() if goal else {}), **own}
    system = most_exact(goal).system
    least = sum(not each.greatest for each in system.equations)
    quantifiers = {"∀" if part.universal else "∃" for part in system.subformulas() if isinstance(part, f.Quantifier)}
    found: dict[str, str | int] = {
        "format": frontend.name,
        **goal.info(),
        **own,
        "equations": len(system.equations),
        "greatest fixpoints": len(system.equations) - least,
        "least fixpoints": least,
        "order": system.order,
        "alternation depth": system.alternation_depth,
        "quantifiers": " ".join(sorted(quantifiers)) or "none",
        "size": system.goal.size + sum(each.body.size for each in system.equations),
    }
    if system.is_modal:
        states = {system.lts.initial, *[state for each in system.lts.transitions for state in (each[0], each[2])]}
        found |= {"states": len(states), "transitions": len(system.lts.transitions)}
    return found


def convert(source: Source, format: str | None, options: Mapping[str, str], to: str, dual: bool) -> str:
    """Clauses are satisfiable exactly if the formula is valid. What cannot be converted exactly is refused."""
    goal = _goal(frontend_for(source, format, None), source, options)
    if to == "smt2" and not dual and (clauses := clauses_of(goal)) is not None:
        return print_clauses(clauses)
    if not goal.views():
        raise InputError("a conjecture about functions cannot be converted to a formula or to clauses", source.name)
    view = most_exact(goal)
    if not view.exact and (dual or to != "hes"):
        raise InputError("no exact formula is known; `--to hes` prints one that implies the goal", source.name)
    if to == "hes":
        return ("" if view.exact else _ONLY_IMPLIES) + print_system(dual_of(view.system) if dual else view.system)
    reduced = (Reduced.of(view).then("dual") if dual else Reduced.of(view)).then("tidy")
    if written := _obstacle(reduced.system):
        reduced = simplify(reduced)
    if _obstacle(reduced.system) and not has_least(reduced.system):
        reduced = specialised(reduced)
    if obstacle := _obstacle(reduced.system):
        if goal.verdicts[0] == "terminating":
            obstacle = "it is about endless runs, and clauses only about finite ones; try `--to hes`"
        elif written == _LEAST:
            obstacle = written  # Simplifying may have turned that into a quantifier.
        raise InputError(f"the {'dual' if dual else 'formula'} has no equivalent Horn clauses: {obstacle}", source.name)
    return print_clauses(first_order_clauses(reduced.system))


def _obstacle(system: System) -> str | None:
    if has_least(system):
        return _LEAST
    if existentials(system):
        return "it has an existential quantifier"
    if system.is_modal or not is_first_order(system):
        return "it stays higher-order after simplification"
    return None
