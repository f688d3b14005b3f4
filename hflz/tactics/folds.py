"""Choose which calls to fold, and how often to unfold each."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from math import lcm
from typing import Any

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.system import Equation, System, mentioned
from hflz.passes.fold import Case, cases
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import INT, Term

_MOST_PARTS = 6
_MOST_ATTEMPTS = 8
_FURTHER_FOLDS = 3

_Choices = dict[str, Any]
_Calls = Sequence[tuple[Equation, Formula]]
_Ranked = tuple[int, _Choices]
"""0 for a fold that removes an ∃, 1 for one whose parts move in step, and 2 for any other."""


def folds(reduced: Reduced) -> Iterator[Reduced]:
    """Each starts with another fold, and goes on with the most promising ones that are left in the goal."""
    for choices in _candidates(reduced.system, reduced.system.equations)[:_MOST_ATTEMPTS]:
        with suppress(Rejected):
            result = reduced.then("fold", **choices).then("tidy")
            with suppress(Rejected):
                for _ in range(_FURTHER_FOLDS):
                    for further in _candidates(result.system, ())[:1]:
                        result = result.then("fold", **further).then("tidy")
            yield simplify(result, quantifiers=False)


def relations(system: System) -> set[str]:
    """The equations that are defined by counting: each calls itself, and adds a constant to some argument.

    Any other is more likely a part of a program, on which folding only takes time from the other strategies.
    """
    alone = system.self_recursive()
    return {each.name for each in system.equations if each.name in alone and any(_changes(each))}


def _candidates(system: System, hosts: Sequence[Equation]) -> list[_Choices]:
    """The folds in the goal and in the `hosts`, best first."""
    graph, names = system.calls(), system.unused_names()
    by_name = {each.name: each for each in system.equations}
    usable = relations(system)
    found: list[_Ranked] = []
    for host, body in [("", system.goal), *[(each.name, each.body) for each in hosts]]:
        below = {name for name in usable.intersection(mentioned(body)) if host not in reachable(graph, [name])}
        for formula in reversed(f.subformulas(body)) if below else ():
            if isinstance(formula, f.Quantifier) and not formula.universal:
                for case in cases(formula, True, names):
                    found += _under_exists(
                        case, [(by_name[name], call) for name, call in case.calls() if name in below]
                    )
            elif isinstance(formula, f.Junction) and not formula.conjunctive:
                for case in cases(formula, False, names):
                    found += _disjunctions([(by_name[name], call) for name, call in case.calls() if name in below])
    found.sort(key=lambda each: (each[0], -len(each[1]["parts"])))
    return list({repr(choices): choices for _, choices in found}.values())


def _under_exists(case: Case, calls: _Calls) -> Iterator[_Ranked]:
    """Hides each argument of a μ-call that is a variable of the ∃."""
    calls = [(callee, call) for callee, call in calls if not callee.greatest and call.free & set(case.variables)]
    args = [arg for _, call in calls for arg in f.spine(call)[1]]
    hidden = [case.variables.index(arg) if arg in case.variables else None for arg in args]
    if len(calls) <= _MOST_PARTS and any(each is not None for each in hidden):
        parts = [callee.name for callee, _ in calls]
        yield 0, {"parts": parts, "unfoldings": [1] * len(parts), "conjunctive": True, "hidden": hidden}


def _disjunctions(calls: _Calls) -> Iterator[_Ranked]:
    """A ν-call is among the parts, and a μ-call is near: the point is that the one ends the other."""
    if len(calls) > _MOST_PARTS or all(callee.greatest for callee, _ in calls):
        return
    for group in [group for size in range(2, len(calls) + 1) for group in combinations(calls, size)]:
        parts = [callee.name for callee, _ in group]
        leading = [i for i, (callee, _) in enumerate(group) if callee.greatest]
        if leading and _connected(group):
            strides = [min([abs(each) for each in _changes(callee) if each], default=1) for callee, _ in group]
            for unfoldings in [lcm(*strides) // each for each in strides], [1] * len(parts):
                choices = {"parts": parts, "unfoldings": unfoldings, "greatest": True, "designated": leading[0]}
                yield 1 if _in_step(group, unfoldings) else 2, choices


def _connected(calls: _Calls) -> bool:
    """Whether shared variables link all the calls."""
    free = [call.free for _, call in calls]
    edges = {i: [j for j, other in enumerate(free) if own & other] for i, own in enumerate(free)}
    return len(reachable(edges, [0])) == len(calls)


def _in_step(calls: _Calls, unfoldings: Sequence[int]) -> bool:
    """Whether the arguments over the same variables change alike in all the calls."""
    seen: dict[frozenset[f.Variable], int | None] = {}
    for (callee, call), times in zip(calls, unfoldings, strict=True):
        for arg, change in zip(f.spine(call)[1], _changes(callee), strict=True):
            total = None if change is None else change * times
            if f.free_in(arg) and seen.setdefault(f.free_in(arg), total) != total:
                return False
    return True


def _changes(equation: Equation) -> list[int | None]:
    """What the first recursive call adds to each parameter, if that is a constant."""
    calls = [each for each in f.subformulas(equation.body) if isinstance(each, f.App) and each.head is equation.ref]
    changes: list[int | None] = [None] * len(equation.params)
    for i, (param, arg) in enumerate(zip(equation.params, calls[0].args if calls else (), strict=False)):
        if isinstance(param, Term) and isinstance(arg, Term) and arg.sort is INT:
            change = terms.sub(arg, param)
            changes[i] = change.data if change.op == "const" else None
    return changes
