"""The simplifications that come before every back end."""

from collections import Counter

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.system import Equation, System, mentioned
from hflz.passes.inline import outermost_only
from hflz.passes.quantifiers import quantified_body
from hflz.passes.steps import Reduced
from hflz_chc.support.graphs import components, reachable

_ROUNDS = 3
_LARGEST_INLINED = 1500
_MOST_CALLEES = 60
"""A body that calls more equations stays as it is: merging them takes quadratic time, and gives one huge query."""

_COPIES = {False: 60, True: 1500}
"""The nodes that inlining an equation may copy. One that takes functions gains precision from each copy."""


def simplify(reduced: Reduced, *, quantifiers: bool = True) -> Reduced:
    """Without `quantifiers`, recursion is left as it is, so that no new ∃ can appear."""
    reduced = reduced.then("tidy")
    if reduced.system.is_modal:
        reduced = reduced.then("product")
    for _ in range(_ROUNDS):
        before = reduced
        if names := [each.name for each in reduced.system.equations if quantifiers and _is_quantifier(each)]:
            reduced = reduced.then("quantify", names=names)
        if names := _worth_inlining(reduced.system):
            reduced = reduced.then("inline", names=names).then("tidy")
        if positions := _unused_parameters(reduced.system):
            reduced = reduced.then("drop", positions=positions).then("tidy")
        if reduced is before:
            break
    return reduced


def _is_quantifier(equation: Equation) -> bool:
    """A first-order ν-loop is left to the back ends, which need no help with it."""
    return (equation.ref.type.order > 1 or not equation.greatest) and quantified_body(equation) is not None


def _worth_inlining(system: System) -> list[str]:
    """Callees first. The entries of loops stay."""
    calls = system.calls()
    staying = outermost_only(system) | _loop_heads(calls, mentioned(system.goal))
    by_name = {each.name: each for each in system.equations}
    counts = {each.name: _mentions(each.body) for each in system.equations}
    uses = _mentions(system.goal)
    staying.update(name for callees in (uses, *counts.values()) if len(callees) > _MOST_CALLEES for name in callees)
    for count in counts.values():
        uses.update(count)
    sizes: dict[str, int] = {}
    for (name,) in components({name: callees for name, callees in calls.items() if name not in staying}):
        size = by_name[name].body.size + sum(times * sizes.get(callee, 0) for callee, times in counts[name].items())
        if size <= 5 or (
            size <= _LARGEST_INLINED and size * (uses[name] - 1) <= _COPIES[by_name[name].ref.type.order > 1]
        ):
            sizes[name] = size
    return list(sizes)


def _mentions(formula: Formula) -> Counter[str]:
    """How often each equation is mentioned, counting shared subformulas every time."""
    times = Counter([formula])
    for part in reversed(f.subformulas(formula)):
        for inner in f.parts(part):
            times[inner] += times[part]
    return Counter({part.name: count for part, count in times.items() if isinstance(part, f.Ref)})


def _loop_heads(calls: dict[str, list[str]], roots: list[str]) -> set[str]:
    """The targets of the back edges of a depth-first search."""
    heads: set[str] = set()
    is_open: dict[str, bool] = {}

    def visit(name: str) -> None:
        if name not in is_open:
            is_open[name] = True
            for callee in calls[name]:
                visit(callee)
            is_open[name] = False
        elif is_open[name]:
            heads.add(name)

    for root in (*roots, *calls):
        visit(root)
    return heads


def _unused_parameters(system: System) -> dict[str, list[int]]:
    """A parameter is unused if it only goes into arguments for unused parameters."""
    needs: dict[object, list[object]] = {None: []}
    for each in system.equations:
        stack: list[tuple[f.Argument, object]] = [(each.body, None)]
        while stack:
            part, owner = stack.pop()
            if isinstance(part, f.App) and owner is None:
                stack.append((part.head, None))
                stack += [
                    (arg, (part.head.name, i) if isinstance(part.head, f.Ref) else None)
                    for i, arg in enumerate(part.args)
                ]
            elif owner is None and isinstance(part, f.Junction | f.Quantifier | f.Lambda):
                stack += [(inner, None) for inner in f.parts(part)]
            else:
                free = f.free_in(part)
                needs.setdefault(owner, []).extend(
                    (each.name, i) for i, param in enumerate(each.params) if param in free
                )
    used = reachable(needs, [None])
    unused = {
        each.name: [i for i in range(len(each.params)) if (each.name, i) not in used] for each in system.equations
    }
    return {name: positions for name, positions in unused.items() if positions}
