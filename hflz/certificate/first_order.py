"""A first-order ν-formula as Horn clauses that are satisfiable exactly if it is valid.

Each equation becomes the predicate "it fails here", and the goal becomes the query:

X x =ν x ≥ 0 ∧ X (x+1)    becomes    x < 0 ⇒ X(x)    and    X(x+1) ⇒ X(x)
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.reduction import fresh_parameters, substitute_term
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Names, Predicate, Sort, Term

if TYPE_CHECKING:
    from hflz_chc.certificate.flowcharts import Flowchart


class _Local(NamedTuple):
    """A predicate for a subformula, with the terms that its first arguments always take."""

    predicate: Predicate
    captured: list[Term]


_Env = dict[Variable, Term | _Local]
_Way = tuple[tuple[Term, ...], tuple[Term, ...]]
"""One way to fail: atoms and constraints."""


def is_first_order(system: System) -> bool:
    """Equations and `let`-bound functions take only data, and nothing else is a function."""
    functions: list[Argument] = [each.ref for each in system.equations]
    for part in system.subformulas():
        if isinstance(part, f.App):
            if isinstance(part.head, f.Lambda) and len(part.head.params) != len(part.args):
                return False
            functions += part.args if isinstance(part.head, f.Lambda) else [part.head]
    return all(isinstance(each, Term) or all(isinstance(p, Sort) for p in each.type.params) for each in functions)


def first_order_clauses(system: System) -> ClauseSet:
    if not all(each.greatest for each in system.equations) or not is_first_order(system):
        raise Undecided("the formula is not first-order and ν-only")
    return _Translation(system).run()


def calls_of(system: System) -> ClauseSet:
    """Linear clauses, whatever the kinds of the equations. The arguments of each head are distinct variables."""
    if not is_first_order(system):
        raise Undecided("the formula is not first-order")
    if not (clauses := _Translation(system).run()).is_linear:
        raise Undecided("the formula has a disjunction of calls")
    return clauses


def flowchart_of(system: System) -> "Flowchart":
    """For a formula with only μ and no disjunction of calls. That is valid exactly if no run is endless.

    Each clause is read backwards, as a step from a call to one that it needs, or to the trap if it fails outright.
    """
    from hflz_chc.certificate.flowcharts import flowchart

    if any(nest.greatest for nest in system.nests()):
        raise Undecided("the formula is not μ-only")
    clauses = calls_of(system)
    steps = [Clause((head,) if head else (), test, body[0] if body else None) for body, test, head in clauses.clauses]
    return flowchart(ClauseSet.of(steps))


class _Translation:
    def __init__(self, system: System) -> None:
        self._system = system
        self._predicate_names = Names(each.name for each in system.equations)
        self._names = Names()
        self._clauses: list[Clause] = []

    def run(self) -> ClauseSet:
        for each in self._system.equations:
            self._names = Names()
            params = self._fresh(each.params)
            self._emit(self._failures(each.body, dict(zip(each.params, params, strict=True))), _call(each.name, params))
        self._names = Names()
        self._emit(self._failures(self._system.goal, {}), None)
        return ClauseSet.of(self._clauses)

    def _fresh(self, params: Sequence[Variable]) -> list[Term]:
        return [self._names.variable(each.name, cast(Term, each).sort) for each in params]

    def _emit(self, ways: list[_Way], head: Term | None) -> None:
        self._clauses += [Clause(atoms, terms.and_(constraints), head) for atoms, constraints in ways]

    def _failures(self, formula: Formula, env: _Env, args: Sequence[Term | _Local] = ()) -> list[_Way]:
        """The ways in which `formula`, applied to `args`, can fail."""
        match formula:
            case f.Atom(term):
                return [((), (terms.not_(substitute_term(term, env)),))]
            case f.Junction(True, operands):
                return [way for operand in operands for way in self._failures(operand, env)]
            case f.Junction(False, operands):
                return self._all_fail(operands, env)
            case f.Quantifier(True, variable, body):
                return self._failures(body, {**env, variable: self._fresh([variable])[0]})
            case f.App(head, written):
                values = [substitute_term(x, env) if isinstance(x, Term) else self._local(x, env) for x in written]
                return self._failures(head, env, [*values, *args])
            case f.Lambda(params, body):
                count = len(params)
                return self._failures(body, {**env, **dict(zip(params, args[:count], strict=True))}, args[count:])
            case f.Ref(name):
                return [((_call(name, cast(Sequence[Term], args)),), ())]
            case f.Var():
                predicate, captured = cast(_Local, env[formula])
                return [((terms.apply(predicate, [*captured, *cast(Sequence[Term], args)]),), ())]
        raise Undecided("the formula has an ∃ or a modality")

    def _all_fail(self, operands: Sequence[Formula], env: _Env) -> list[_Way]:
        """Multiplies out one operand that can fail in several ways, and names any other such."""
        ways: list[_Way] = [((), ())]
        for operand in operands:
            more = self._failures(operand, env)
            if len(ways) > 1 and len(more) > 1:
                captured = _captured(operand, env)
                named = _call(self._predicate_names.fresh("part"), captured)
                self._emit(more, named)
                more = [((named,), ())]
            ways = [(atoms + others, known + further) for atoms, known in ways for others, further in more]
        return ways

    def _local(self, function: Formula, env: _Env) -> _Local:
        captured, fresh = _captured(function, env), self._fresh(fresh_parameters(function))
        head = _call(self._predicate_names.fresh("part"), [*captured, *fresh])
        self._emit(self._failures(function, env, fresh), head)
        return _Local(head.predicate, captured)


def _call(name: str, args: Sequence[Term]) -> Term:
    return terms.apply(Predicate(name, tuple(arg.sort for arg in args)), args)


def _captured(formula: Formula, env: _Env) -> list[Term]:
    values = [env[variable] for variable in formula.free]
    used = [term for value in values for term in ([value] if isinstance(value, Term) else value.captured)]
    return sorted(terms.free_variables(*used), key=lambda variable: variable.name)
