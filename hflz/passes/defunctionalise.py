"""Closures as data: each function type becomes a datatype, with a constructor for each closure of that type.

Iter f =ν f 0 ∧ Iter (λy. f (y+1))
becomes   Iter f =ν Apply f 0 ∧ Iter (C f)   and   Apply c y =ν (∀f. c = C f ⇒ Apply f (y+1)) ∧ ...

Constructors are distinct and injective, so unfolding `Apply` on the value of a closure is exactly the β-reduction of
that closure. Both systems thus have the same infinite unfolding, which decides their value if every fixpoint is ν.
"""

from collections.abc import Mapping, Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.reduction import substitute_term
from hflz.logic.system import Equation, System
from hflz.logic.types import PredicateType, Type, predicate_type
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.terms import Constructor, Names, Sort, Term


def defunctionalise(system: System) -> System:
    """The result is first-order."""
    if not all(each.greatest for each in system.equations):
        raise Rejected("only in a system without μ can closures become data")
    return _Conversion(system).run()


def _captured(closure: Formula) -> list[Variable]:
    return sorted(closure.free, key=lambda each: (each.name, str(f.type_of(each))))


class _Conversion:
    def __init__(self, system: System) -> None:
        self._system, self._variables = system, Names()
        parts = system.subformulas()
        types = [each.ref.type for each in system.equations] + [part.type for part in parts]
        self._closures: dict[PredicateType, dict[Formula, str]] = {}
        while types:
            new = [p for p in types.pop().params if isinstance(p, PredicateType) and p not in self._closures]
            self._closures.update({each: {} for each in new})
            types += new
        names = Names(each.name for each in system.equations)
        self._labels = {type: f"closure.{i}" for i, type in enumerate(self._closures)}
        self._appliers = {type: names.fresh("Apply") for type in self._closures}
        for part in parts:
            for arg in part.args if isinstance(part, f.App) else ():
                if not isinstance(arg, Term | f.Var):
                    known = self._closures[arg.type]
                    known.setdefault(arg, f"{self._labels[arg.type]}.{len(known)}")
        self._group = tuple((label, self._constructors(type)) for type, label in self._labels.items())

    def _constructors(self, type: PredicateType) -> tuple[Constructor, ...]:
        """The first is never built. It is there because a datatype must have a finite value."""
        constructors = [Constructor(f"{self._labels[type]}.none", ())]
        for closure, name in self._closures[type].items():
            fields = [f.type_of(each) for each in _captured(closure)]
            sorts = [each if isinstance(each, Sort) else terms.member(self._labels[each]) for each in fields]
            constructors.append(Constructor(name, tuple((f"{name}.{i}", sort) for i, sort in enumerate(sorts))))
        return tuple(constructors)

    def _sort(self, type: Type) -> Sort:
        return type if isinstance(type, Sort) else terms.datatype(self._labels[type], self._group)

    def _fresh(self, variables: Sequence[Variable]) -> list[Term]:
        return [self._variables.variable(each.name, self._sort(f.type_of(each))) for each in variables]

    def run(self) -> System:
        equations = []
        for each in self._system.equations:
            params = self._fresh(each.params)
            equations.append(Equation(each.name, True, tuple(params), self._convert(each.definition, {}, params)))
        for type, closures in self._closures.items():
            code, *params = self._fresh([f.variable("a", each) for each in (type, *type.params)])
            cases = []
            for closure in closures:
                env = dict(zip(_captured(closure), self._fresh(_captured(closure)), strict=True))
                case = f.guarded(terms.eq(code, self._value(closure, env)), self._convert(closure, env, params))
                cases.append(f.forall(list(env.values()), case))
            equations.append(Equation(self._appliers[type], True, (code, *params), f.conj(cases)))
        return System(self._convert(self._system.goal, {}, []), tuple(equations), self._system.lts)

    def _value(self, argument: Argument, env: Mapping[Variable, Term]) -> Term:
        if isinstance(argument, Term):
            return substitute_term(argument, env)
        if isinstance(argument, f.Var):
            return env[argument]
        name = self._closures[argument.type][argument]
        return terms.construct(self._sort(argument.type), name, [env[each] for each in _captured(argument)])

    def _convert(self, formula: Formula, env: Mapping[Variable, Term], args: Sequence[Term]) -> Formula:
        """The proposition that `formula` is when applied to `args`. Every bound variable gets a fresh name."""
        match formula:
            case f.Atom(term):
                return f.atom(substitute_term(term, env))
            case f.Var():
                return _call(self._appliers[formula.type], [env[formula], *args])
            case f.Ref(name):
                return _call(name, args)
            case f.App(head, written):
                return self._convert(head, env, [*[self._value(each, env) for each in written], *args])
            case f.Lambda(params, body):
                return self._convert(body, {**env, **dict(zip(params, args, strict=False))}, args[len(params) :])
            case f.Quantifier(universal, variable, body):
                fresh = self._fresh([variable])
                return f.quantify(universal, fresh, self._convert(body, {**env, variable: fresh[0]}, []))
        return f.with_parts(formula, [self._convert(part, env, []) for part in f.parts(formula)])


def _call(name: str, args: Sequence[Term]) -> Formula:
    return f.app(f.ref(name, predicate_type(arg.sort for arg in args)), args)
