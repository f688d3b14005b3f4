"""From a derivation of the clause engines to a refuting run.

The clauses come from a simplified formula, but steps and translations keep the name of a quantified variable, up to a
suffix. So a derivation tells which values each ∀ takes, and a concrete run tries them out.
"""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count

from hflz.backends.backend import Refutation
from hflz.backends.clausal import typable_shape
from hflz.backends.unfolding.runs import follow
from hflz.certificate.first_order import first_order_clauses, is_first_order
from hflz.certificate.refinement import typing_clauses
from hflz.frontend import View
from hflz.logic import formulas as f
from hflz.logic.reduction import substitute
from hflz.logic.system import System
from hflz.passes.bound import relax
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import ROUND, Derivation, Inference, Undecided
from hflz_chc.terms import BOOL, INT, Term

_MOST_ROUNDS = 20_000
_SUFFIX = re.compile(r"_\d+$")

_Instance = tuple[Clause, Mapping[Term, Term]]


def refute(system: System, seed: int) -> Refutation:
    """Acceleration goes first, since it finds the deepest derivations, and soon gives up if it does not apply."""
    # Clauses cannot say μ, and a finite refutation is the same for μ and ν.
    system = _with_distinct_names(relax(system))
    reduced = specialised(simplify(Reduced.of(View("formula", system, proves=True, refutes=True))))
    with suppress(Undecided):
        return _by_loops(system, reduced, seed)
    clauses = typing_clauses(typable_shape(reduced).system, summaries=False)
    return follow_typing(system, clauses, _derivation(clauses, "spacer", seed), seed)


def _by_loops(system: System, reduced: Reduced, seed: int) -> Refutation:
    if not is_first_order(reduced.system):
        # Without the caller's context, a function that calls itself once has linear clauses.
        clauses = typing_clauses(typable_shape(reduced).system, summaries=True)
        return follow_typing(system, clauses, _derivation(clauses, "accelerate", seed), seed)
    # These clauses say where a call fails, so their derivation runs from the failure back to the goal.
    clauses = first_order_clauses(reduced.system)
    derivation = _derivation(clauses, "accelerate", seed)
    instances = list(_instances(system, clauses, derivation))[::-1]
    chosen = [pair for clause, values in instances for pair in _chosen(clause.head, values)]
    return follow(system, _by_variable(system, chosen), _length(derivation), seed)


def follow_typing(system: System, clauses: ClauseSet, derivation: Derivation, seed: int) -> Refutation:
    """A body in an equation starts with the call that is being checked. All clauses for one call repeat its choices."""
    names = {each.name for each in system.equations}
    chosen: dict[tuple[Term | None, Term, Term], None] = {}
    for clause, values in _instances(system, clauses, derivation):
        own = next((atom for atom in clause.body[:1] if _stem(atom.predicate.name, names)), None)
        call = own and terms.substitute(own, values)
        chosen.update({(call, variable, value): None for variable, value in _chosen(own, values)})
    found = _by_variable(system, [(variable, value) for _, variable, value in chosen])
    return follow(system, found, _length(derivation), seed)


def _with_distinct_names(system: System) -> System:
    """No two quantifiers, and no parameter, share a stem. Moves do not mention variables, so they stay the same."""
    numbers = count()

    def rename(formula: f.Formula) -> f.Formula:
        formula = f.with_parts(formula, [rename(part) for part in f.parts(formula)])
        if not isinstance(formula, f.Quantifier):
            return formula
        fresh = terms.var(f"choice!{next(numbers)}", formula.variable.sort)
        return f.quantify(formula.universal, [fresh], substitute(formula.body, {formula.variable: fresh}))

    return system.map_bodies(rename)


def _derivation(clauses: ClauseSet, engine: str, seed: int) -> Derivation:
    evidence = solving.solve(clauses, engine, Session(seed))
    if not isinstance(evidence, Derivation):
        raise Undecided("the clauses have a model, so there is no derivation to follow")
    return evidence


def _length(derivation: Derivation) -> int:
    """As a tree, with every round of its loops."""
    sizes: list[int] = []
    for each in derivation.inferences:
        if isinstance(each, Inference):
            sizes.append(1 + sum(sizes[premise] for premise in each.premises))
        else:
            sizes.append(sizes[each.premise] + each.rounds * len(each.body))
    return sizes[-1]


def _instances(system: System, clauses: ClauseSet, derivation: Derivation) -> Iterator[_Instance]:
    """The rounds of a loop are spelled out only where they make a choice."""
    bound = _quantified(system)
    for each in derivation.inferences:
        if isinstance(each, Inference):
            yield clauses.clauses[each.clause], each.values
            continue
        body = [(clauses.clauses[inference.clause], inference.values) for inference in each.body]
        choosing = [
            (clause, values)
            for clause, values in body
            if any(_stem(variable.name, bound) for variable, _ in _chosen(clause.head, values))
        ]
        for number in range(min(each.rounds, _MOST_ROUNDS)):
            for clause, values in choosing:
                ground = terms.substitute_all(list(values.values()), {ROUND: terms.num(number)})
                yield clause, dict(zip(values, ground, strict=True))


def _chosen(call: Term | None, values: Mapping[Term, Term]) -> list[tuple[Term, Term]]:
    """The values of the variables that are not parameters of `call`."""
    return [pair for pair in values.items() if call is None or pair[0] not in call.args]


def _quantified(system: System) -> set[str]:
    return {part.variable.name for part in system.subformulas() if isinstance(part, f.Quantifier)}


def _stem(name: str, known: Container[str]) -> str | None:
    """The known name from which `name` was made, if there is one."""
    while name not in known and _SUFFIX.search(name):
        name = _SUFFIX.sub("", name)
    return name if name in known else None


def _by_variable(system: System, chosen: Sequence[tuple[Term, Term]]) -> dict[Term, list[int]]:
    bound = _quantified(system)
    found: dict[Term, list[int]] = {}
    for variable, value in chosen:
        if (name := _stem(variable.name, bound)) and value.op == "const" and value.sort in (INT, BOOL):
            found.setdefault(terms.var(name, variable.sort), []).append(value.data)
    return found
