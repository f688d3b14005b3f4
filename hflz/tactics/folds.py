"""Which calls to fold, and how often to unfold each."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from math import lcm
from typing import Any

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.system import Equation, System, mentioned
from hflz.passes.fold import Case, cases, designable
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.graphs import reachable
from hflz_chc.terms import INT, Term

_MOST_PARTS = 6
_MOST_ATTEMPTS = 8
_FURTHER_FOLDS = 3

_Choices = dict[str, Any]
_Calls = Sequence[tuple[str, Formula]]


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


def _candidates(system: System, hosts: Sequence[Equation]) -> list[_Choices]:
    """The folds in the goal and in the `hosts`. Those that remove an ∃ come first, then those with more parts."""
    graph, names, leaders = system.calls(), system.unused_names(), designable(system)
    by_name = {each.name: each for each in system.equations}
    usable = {name for name in by_name if name in graph[name]}
    found: list[_Choices] = []
    for host, body in [("", system.goal), *[(each.name, each.body) for each in hosts]]:
        below = {name for name in usable.intersection(mentioned(body)) if host not in reachable(graph, [name])}
        for formula in reversed(f.subformulas(body)) if below else ():
            if isinstance(formula, f.Quantifier) and not formula.universal:
                for case in cases(formula, True, names):
                    found += _under_exists(case, [each for each in case.calls() if each[0] in below], by_name)
            elif isinstance(formula, f.Junction) and not formula.conjunctive:
                for case in cases(formula, False, names):
                    found += _disjunctions([each for each in case.calls() if each[0] in below], leaders, by_name)
    distinct = {repr(each): each for each in found}.values()
    return sorted(distinct, key=lambda each: ("hidden" not in each, -len(each["parts"])))


def _under_exists(case: Case, calls: _Calls, by_name: dict[str, Equation]) -> Iterator[_Choices]:
    """Hides each argument of a μ-call that is a variable of the ∃."""
    calls = [(name, call) for name, call in calls if not by_name[name].greatest and call.free & set(case.variables)]
    args = [arg for _, call in calls for arg in f.spine(call)[1]]
    hidden = [case.variables.index(arg) if arg in case.variables else None for arg in args]
    if len(calls) <= _MOST_PARTS and any(each is not None for each in hidden):
        yield {
            "parts": [name for name, _ in calls],
            "unfoldings": [1] * len(calls),
            "conjunctive": True,
            "hidden": hidden,
        }


def _disjunctions(calls: _Calls, leaders: set[str], by_name: dict[str, Equation]) -> Iterator[_Choices]:
    """A ν-call and a μ-call have to be among the parts, since the point is that the one ends the other."""
    if not 2 <= len(calls) <= _MOST_PARTS:
        return
    for size in range(len(calls), 1, -1):
        for group in combinations(calls, size):
            parts = [name for name, _ in group]
            leading = [i for i, name in enumerate(parts) if name in leaders]
            if leading and not all(by_name[name].greatest for name in parts) and _connected(group):
                strides = [_stride(by_name[name]) for name in parts]
                for unfoldings in [lcm(*strides) // each for each in strides], [1] * size:
                    yield {"parts": parts, "unfoldings": unfoldings, "greatest": True, "designated": leading[0]}


def _connected(calls: _Calls) -> bool:
    """Whether shared variables link all the calls."""
    edges = {
        i: [j for j, (_, other) in enumerate(calls) if call.free & other.free] for i, (_, call) in enumerate(calls)
    }
    return len(reachable(edges, [0])) == len(calls)


def _stride(equation: Equation) -> int:
    """The smallest constant by which a recursive call changes an argument."""
    changes = [
        terms.sub(arg, param)
        for call in f.subformulas(equation.body)
        if isinstance(call, f.App) and call.head is equation.ref
        for param, arg in zip(equation.params, call.args, strict=False)
        if isinstance(param, Term) and isinstance(arg, Term) and arg.sort is INT
    ]
    return min((abs(each.data) for each in changes if each.op == "const" and each.data), default=1)
