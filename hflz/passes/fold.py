"""Fold/unfold: one new equation for a disjunction or conjunction of calls, the `parts`.

NotEven a =ν a ≠ 0 ∧ NotEven (a-2)    Odd b =μ b = 1 ∨ Odd (b-2)

NotEven n ∨ Odd (n+1)    becomes    N n (n+1)
N a b =ν (a ≠ 0 ∨ b = 1 ∨ Odd (b-2)) ∧ (b = 1 ∨ N (a-2) (b-2))

`N` implies the formula that it names, so the result implies the system. docs/internals/folding.md has the proof.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple, cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.reduction import substitute, unfold
from hflz.logic.system import Equation, System
from hflz.logic.tuning import tuning
from hflz.logic.types import PROP
from hflz.passes.one_point import definition_of
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import Names, Term

MOST_UNFOLDINGS = 8


class Case(NamedTuple):
    """`∃variables. ⋀literals` in a conjunctive fold, and `∀variables. ⋁literals` in a disjunctive one."""

    variables: tuple[Term, ...]
    literals: tuple[Formula, ...]

    def calls(self) -> list[tuple[str, Formula]]:
        heads = [(f.spine(each)[0], each) for each in self.literals if each.type is PROP]
        return [(head.name, each) for head, each in heads if isinstance(head, f.Ref)]


def fold(
    system: System,
    parts: Sequence[str],
    unfoldings: Sequence[int],
    conjunctive: bool = False,
    greatest: bool = False,
    designated: int = 0,
    hidden: Sequence[int | None] = (),
) -> System:
    """`hidden` is empty or has an entry for each argument of the parts. Those with one number share a variable of ∃."""
    if not isinstance(conjunctive, bool) or not isinstance(greatest, bool):
        raise Rejected("the kinds of a fold must be true or false")
    by_name = {each.name: each for each in system.equations}
    equations = [by_name[name] for name in parts]
    if system.is_modal or not all(isinstance(param, Term) for each in equations for param in each.params):
        raise Rejected("only predicates on data can be folded")
    if not parts or len(unfoldings) != len(parts) or not all(0 <= each <= MOST_UNFOLDINGS for each in unfoldings):
        raise Rejected(f"a fold needs some parts, and unfolds each at most {MOST_UNFOLDINGS} times")
    if hidden and not conjunctive:
        raise Rejected("only a conjunction can be folded together with an ∃")
    if greatest and conjunctive:
        raise Rejected("a conjunction can be folded only into a μ")
    if greatest and unfoldings[designated] < 1:
        raise Rejected("the designated disjunct of a ν-fold must be unfolded")
    if greatest and not (equations[designated].greatest and parts[designated] in system.self_recursive()):
        raise Rejected("the designated disjunct of a ν-fold must be a ν that is recursive through no other equation")

    folder = _Folder(system, equations, conjunctive, hidden)
    # What the parts depend on stays as it is, so they keep their meaning and the new equation is on no cycle with them.
    fixed = reachable(system.calls(), parts)
    others = [each if each.name in fixed else each._replace(body=folder.inside(each.body)) for each in system.equations]
    return System(folder.inside(system.goal), (*others, folder.definition(greatest, unfoldings)), system.lts)


def cases(formula: Formula, conjunctive: bool, names: Names) -> list[Case]:
    """An equivalent disjunction of cases if `conjunctive`, else a conjunction. What would be too large stays whole."""
    match formula:
        case f.Quantifier(universal, variable, body) if universal != conjunctive:
            fresh = names.variable(variable.name, variable.sort)
            inner = cases(substitute(body, {variable: fresh}), conjunctive, names)
            return [Case((fresh, *each.variables), each.literals) for each in inner]
        case f.Junction(kind, operands):
            split = [cases(each, conjunctive, names) for each in operands]
            if kind != conjunctive:
                return [case for each in split for case in each]
            if prod(map(len, split)) <= tuning().fold_cases:
                return [_joined(choice) for choice in product(*split)]
    return [Case((), (formula,))]


def _joined(choice: Sequence[Case]) -> Case:
    return Case(sum((each.variables for each in choice), ()), sum((each.literals for each in choice), ()))


class _Folder:
    def __init__(self, system: System, parts: list[Equation], conjunctive: bool, hidden: Sequence[int | None]) -> None:
        self._parts, self._conjunctive = parts, conjunctive
        self._names = system.unused_names()
        self._hidden: dict[int, Term] = {}
        self._slots: list[Term] = []
        """The arguments of the formula that gets a name, part after part."""
        params = cast(list[Term], [param for each in parts for param in each.params])
        for param, number in zip(params, hidden or [None] * len(params), strict=True):
            fresh = self._names.variable(param.name, param.sort)
            self._slots.append(fresh if number is None else self._hidden.setdefault(number, fresh))
        slots = iter(self._slots)
        self._patterns = [[next(slots) for _ in each.params] for each in parts]
        name = Names(each.name for each in system.equations).fresh("_".join(each.name for each in parts))
        self._new = Equation(name, False, tuple(s for s in self._slots if s not in self._hidden.values()), f.FALSE)
        self._done: dict[Formula, Formula] = {}

    def definition(self, greatest: bool, unfoldings: Sequence[int]) -> Equation:
        """Each position of a folded call is filled from the unfolding of its own part, which a ν relies on."""
        split = []
        for part, args, times in zip(self._parts, self._patterns, unfoldings, strict=True):
            formula = f.app(part.ref, args)
            for _ in range(times):
                formula = unfold(formula, {part.name: part.definition})
            split.append(cases(formula, self._conjunctive, self._names))
        if prod(map(len, split)) > tuning().fold_cases:
            raise Rejected("the unfolded parts have too many cases")
        bound, folded = Case(tuple(self._hidden.values()), ()), []
        for choice in product(*split):
            pools = [
                [call for name, call in case.calls() if name == part.name]
                for part, case in zip(self._parts, choice, strict=True)
            ]
            folded.append(self._folded(_joined([bound, *choice]), pools))
        return self._new._replace(greatest=greatest, body=f.junction(not self._conjunctive, folded))

    def inside(self, formula: Formula) -> Formula:
        """Fold the outermost places where the parts meet."""
        if formula not in self._done:
            found = [(each, self._pools(each)) for each in cases(formula, self._conjunctive, self._names)]
            if any(all(pools) for _, pools in found):
                result = f.junction(not self._conjunctive, [self._folded(each, pools) for each, pools in found])
            else:
                result = f.with_parts(formula, [self.inside(each) for each in f.parts(formula)])
            self._done[formula] = result
        return self._done[formula]

    def _pools(self, case: Case) -> list[list[Formula]]:
        """Deals the calls to the parts in turn. A hidden argument that no ∃ binds would make the fold useless."""
        names, pools = [each.name for each in self._parts], []
        for i, (name, pattern) in enumerate(zip(names, self._patterns, strict=True)):
            hidden = [j for j, slot in enumerate(pattern) if slot in self._hidden.values()]
            calls = [
                call
                for callee, call in case.calls()
                if callee == name and all(f.free_in(f.spine(call)[1][j]).intersection(case.variables) for j in hidden)
            ]
            pools.append(calls[names[:i].count(name) :: names.count(name)])
        return pools

    def _folded(self, case: Case, pools: list[list[Formula]]) -> Formula:
        """A formula that implies the case if the new equation implies what it names. Takes one call a pool at a time.

        With a hidden argument, `∃v. A t u ∧ rest` follows from `N t ∧ ∀h. ∃v. h = u ∧ rest`, if v is not in t.
        """
        groups = list(zip(*pools, strict=False))
        rest = [each for each in case.literals if not any(each in group for group in groups)]
        calls: list[Formula] = []
        answers: list[Term] = []
        for group in groups:
            fresh = {slot: self._names.variable("h", slot.sort) for slot in self._hidden.values()}
            args = list(zip(self._slots, [cast(Term, arg) for call in group for arg in f.spine(call)[1]], strict=True))
            calls.append(f.app(self._new.ref, [arg for slot, arg in args if slot not in fresh]))
            rest += [f.atom(terms.eq(fresh[slot], arg)) for slot, arg in args if slot in fresh]
            answers += fresh.values()
        if not self._conjunctive:
            return f.forall(case.variables, f.disj([*calls, *rest]))
        outer = [each for each in case.variables if any(each in call.free for call in calls)]
        inner = [each for each in case.variables if each not in outer]
        return f.exists(outer, f.conj([*calls, f.forall(answers, _exists(inner, f.conj(rest)))]))


def _exists(variables: Iterable[Term], body: Formula) -> Formula:
    """A variable that an equality defines is replaced. Any instance implies the ∃, whichever it is."""
    left = []
    for variable in variables:
        value = definition_of(variable, body)
        if value is None:
            left.append(variable)
        else:
            body = substitute(body, {variable: value})
    return f.exists([each for each in left if each in body.free], body)
