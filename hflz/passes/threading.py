"""The steps `product` and `sequence`, which pass a state or a continuation to every proposition."""

from typing import cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.reduction import beta, substitute
from hflz.logic.system import Equation, Lts, System
from hflz.logic.types import PROP, PredicateType, Type, predicate_type
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.terms import INT, Term


class _Threader:
    """Translates `o` to `extra → o`. Subclasses say what the connectives do with the extra argument."""

    def __init__(self, system: System, extra: Type, base: str) -> None:
        self._system, self._extra, self._base = system, extra, base
        self._names = system.unused_names()

    def run(self, initial: Argument) -> System:
        equations = []
        for each in self._system.equations:
            extra = self.fresh()
            params = (*map(self._variable, each.params), extra)
            equations.append(Equation(each.name, each.greatest, params, self.at(each.body, extra)))
        return System(self.at(self._system.goal, initial), tuple(equations))

    def fresh(self) -> Variable:
        return f.variable(self._names.fresh(self._base), self._extra)

    def at(self, formula: Formula, extra: Argument) -> Formula:
        """The translation of a proposition, applied to `extra`."""
        match formula:
            case f.Quantifier(universal, variable, body):
                if variable in f.free_in(extra):
                    renamed = self._names.variable(variable.name, variable.sort)
                    variable, body = renamed, substitute(body, {variable: renamed})
                return f.quantify(universal, [variable], self.at(body, extra))
            case f.Atom() | f.Junction() | f.Modal():
                return self.connective(formula, extra)
        return f.app(self._function(formula), [extra])

    def connective(self, formula: f.Atom | f.Junction | f.Modal, extra: Argument) -> Formula:
        raise NotImplementedError

    def _function(self, formula: Formula) -> Formula:
        match formula:
            case f.Var():
                return cast(Formula, self._variable(formula))
            case f.Ref(name):
                return f.ref(name, self._type(formula.type))
            case f.Lambda(params, body):
                return f.lam([self._variable(param) for param in params], self._function(body))
            case f.App(head, args):
                return f.app(self._function(head), [a if isinstance(a, Term) else self._function(a) for a in args])
        extra = self.fresh()
        return f.lam([extra], self.at(formula, extra))

    def _variable(self, variable: Variable) -> Variable:
        return variable if isinstance(variable, Term) else f.variable(variable.name, self._type(variable.type))

    def _type(self, type: PredicateType) -> PredicateType:
        return predicate_type(
            [*[self._type(p) if isinstance(p, PredicateType) else p for p in type.params], self._extra]
        )


def state_numbers(lts: Lts) -> dict[str, int]:
    names = [lts.initial, *[state for source, _, target in lts.transitions for state in (source, target)]]
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


class _Product(_Threader):
    """The extra argument is the number of a state."""

    def __init__(self, system: System) -> None:
        super().__init__(system, INT, "state")
        states = state_numbers(system.lts)
        self._successors: dict[str, dict[int, list[int]]] = {}
        for source, action, target in system.lts.transitions:
            self._successors.setdefault(action, {}).setdefault(states[source], []).append(states[target])

    def connective(self, formula: f.Atom | f.Junction | f.Modal, extra: Argument) -> Formula:
        if not isinstance(formula, f.Modal):
            return f.with_parts(formula, [self.at(part, extra) for part in f.parts(formula)])
        successors = self._successors.get(formula.action, {})
        here = {source: terms.eq(cast(Term, extra), terms.num(source)) for source in successors}
        state = self.fresh()
        body = f.lam([state], self.at(formula.body, state))
        shared = cast(Formula, f.variable(self._names.fresh("next"), body.type))
        cases = [
            f.guarded(
                here[source], f.junction(formula.universal, [f.app(shared, [terms.num(each)]) for each in targets])
            )
            for source, targets in successors.items()
        ]
        enabled = f.TRUE if formula.universal else f.atom(terms.or_(here.values()))
        return beta(f.lam([cast(Variable, shared)], f.conj([enabled, *cases])), [body])


class _Sequence(_Threader):
    """The extra argument is what must hold if the proposition fails: `A` at `k` means `A ∨ k`."""

    def connective(self, formula: f.Atom | f.Junction | f.Modal, extra: Argument) -> Formula:
        rest = cast(Formula, extra)
        match formula:
            case f.Atom():
                return f.disj([formula, rest])
            case f.Junction(False, operands):
                for operand in reversed(operands):
                    rest = self.at(operand, rest)
                return rest
            case f.Junction(True, operands):
                shared = self.fresh()
                return beta(f.lam([shared], f.conj([self.at(operand, shared) for operand in operands])), [rest])
        raise Rejected("a formula with modalities cannot be put in sequence")


def product(system: System) -> System:
    """Remove the modalities: a proposition becomes a predicate on the states of the transition system."""
    return _Product(system).run(terms.num(0))


def sequence(system: System) -> System:
    """Remove the disjunctions of calls, at the price of one more order: `A ∨ B` at `k` is `A (B k)`.

    A disjunct that never fails satisfies the whole, just as a ν-call that never returns does. So this is exact for ν.
    """
    if not all(each.greatest for each in system.equations):
        raise Rejected("only a system without μ can be put in sequence")
    return _Sequence(system, PROP, "otherwise").run(f.FALSE)
