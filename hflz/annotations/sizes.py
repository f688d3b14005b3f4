"""An integer beside each function argument, from which a bound can be computed.

Count get =μ get (λx. x ≤ 0 ∨ Count (λk. k (x-1)))                called as    Count (λk. k n)
Count size get =μ get (λx. x ≤ 0 ∨ Count (x-1) (λk. k (x-1)))     called as    Count n (λk. k n)

The translation goes by type, so it also reaches the functions that a continuation receives.
"""

from collections.abc import Sequence
from typing import cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.system import System
from hflz.logic.types import PredicateType, Type, predicate_type
from hflz_chc import terms
from hflz_chc.terms import INT, Term


def add_sizes(system: System, types: Sequence[str]) -> System:
    """Every parameter of one of the `types`, as they are printed, gets its size just before it."""
    return _Sizer(system, types).run()


class _Sizer:
    def __init__(self, system: System, types: Sequence[str]) -> None:
        self._system, self._types, self._names = system, set(types), system.unused_names()
        self._sizes: dict[f.Var, Term] = {}

    def run(self) -> System:
        equations = tuple([each._replace(params=self._params(each.params)) for each in self._system.equations])
        return self._system._replace(equations=equations).map_bodies(self._rewrite)

    def _is_sized(self, type: Type) -> bool:
        return isinstance(type, PredicateType) and repr(type) in self._types

    def _type(self, type: PredicateType) -> PredicateType:
        params: list[Type] = []
        for each in type.params:
            if self._is_sized(each):
                params.append(INT)
            params.append(self._type(each) if isinstance(each, PredicateType) else each)
        return predicate_type(params)

    def _params(self, params: Sequence[Variable]) -> tuple[Variable, ...]:
        return cast(tuple[Variable, ...], tuple(self._arguments(params, {})))

    def _arguments(self, args: Sequence[Argument], new: dict[Formula, Formula]) -> list[Argument]:
        result: list[Argument] = []
        for arg in args:
            if isinstance(arg, Term):
                result.append(arg)
                continue
            if self._is_sized(arg.type):
                result.append(self._size(arg))
            result.append(f.variable(arg.name, self._type(arg.type)) if isinstance(arg, f.Var) else new[arg])
        return result

    def _rewrite(self, formula: Formula) -> Formula:
        new: dict[Formula, Formula] = {}
        for part in f.subformulas(formula):
            match part:
                case f.Var(name):
                    new[part] = cast(Formula, f.variable(name, self._type(part.type)))
                case f.Ref(name):
                    new[part] = f.ref(name, self._type(part.type))
                case f.Lambda(params, body):
                    new[part] = f.lam(self._params(params), new[body])
                case f.App(head, args):
                    new[part] = f.app(new[head], self._arguments(args, new))
                case _:
                    new[part] = f.with_parts(part, [new[inner] for inner in f.parts(part)])
        return new[formula]

    def _size(self, closure: Formula) -> Term:
        """The integer that it returns, if that is plain to see; else how much it captures, and one for each layer."""
        if isinstance(closure, f.Var):
            if closure not in self._sizes:
                self._sizes[closure] = self._names.variable(f"{closure.name}_size", INT)
            return self._sizes[closure]
        free = sorted(closure.free, key=lambda each: (each.name, repr(f.type_of(each))))
        numbers = [each for each in free if isinstance(each, Term) and each.sort is INT]
        inner = [self._size(each) for each in free if isinstance(each, f.Var) and self._is_sized(each.type)]
        returned = self._returned(closure)
        if returned is not None and set(terms.free_variables(returned)) <= {*numbers, *inner}:
            return returned
        if len(numbers) == 1 and not inner:
            return numbers[0]
        magnitudes = [terms.magnitude(each) for each in (*numbers, *inner)]
        return terms.add([terms.num(int(bool(inner))), *magnitudes])

    def _returned(self, closure: Formula) -> Term | None:
        """`t` for `λk. k t`. Each captured function that is called on the way is taken to return its size."""
        results: dict[Term, Term] = {}
        while isinstance(closure, f.Lambda) and isinstance(call := closure.body, f.App):
            rest = call.args[-1]
            if isinstance(rest, Term):
                return terms.substitute(rest, results) if rest.sort is INT else None
            if not (isinstance(call.head, f.Var) and self._is_sized(call.head.type) and isinstance(rest, f.Lambda)):
                break
            numbers = [each for each in rest.params if isinstance(each, Term) and each.sort is INT]
            results.update(dict.fromkeys(numbers, self._size(call.head)))
            closure = rest
        return None
