"""The formula before the step `specialise`, read so that each call and each use of a closure names its copy.

A closure that was moved into a copy gets an intersection type, with one member for each of its *uses* there. A use
holds if its *residual* does: what the step has made of it. An equation is a closure whose uses are its copies.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from typing import NamedTuple, cast

from hflz.coq.canonical import canonical
from hflz.coq.prover import Prover
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import FALSE, Reader, Scope, data
from hflz.coq.statements.values import Data, Function, Lambda, Prop, Symbol, Value, applied
from hflz.coq.wrappers import Move
from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.reduction import beta, is_shared, substitute
from hflz.logic.types import PredicateType
from hflz.passes.specialise import closures_of_copies
from hflz_chc.terms import Term

Slots = tuple[Argument | None, ...]
"""The arguments of a use, where `None` is any."""


class Use(NamedTuple):
    """Its slots are over the variables of its closure and its own. `name` is that of its constructor.

    The use of an equation has one or more `copies`, which differ only in the names of variables.
    """

    name: str
    slots: Slots
    variables: tuple[Variable, ...]
    copies: tuple[str, ...] = ()


@dataclass(eq=False)
class Closure:
    """`name` is that of the least predicate that has its type, which takes the `variables` first."""

    name: str
    formula: Formula
    variables: tuple[Variable, ...]
    uses: dict[Slots, Use] = field(default_factory=dict)


@dataclass(eq=False)
class Least(Symbol):
    """That predicate, at some `values` for its variables."""

    closure: Closure = field(kw_only=True)
    values: Sequence[Value] = field(kw_only=True)


class Traced(NamedTuple):
    """Of a function of the earlier formula: what the step sees in its place, and how the step applies it.

    `call` takes the arguments that the step sees too, and then the others. `above` proves it above its `Least`.
    """

    syntax: Callable[[], Formula]
    call: Callable[[Sequence[Value], Sequence[Value]], Prop]
    above: str = ""


class Copies(Reader):
    """Reads what the step sees, and calls the claims about the copies in place of the equations."""

    def __init__(self, prover: Prover, move: Move, claims: Mapping[str, Function]) -> None:
        super().__init__(prover.document, claims)
        self._wanted = move.step["positions"]
        self.originals = {
            each.name: Closure(self.document.fresh(f"{each.name}_claim"), each.ref, ())
            for each in move.before.equations
        }
        self._captured: dict[str, list[int]] = {}
        params = {each.name: each.params for each in move.after.equations}
        for copy, (name, moved) in closures_of_copies(move.before, self._wanted, move.step["limit"]).items():
            closure = self.originals[name]
            slots, originals, variables = canonical(
                [*map(dict(moved).get, range(len(closure.formula.type.params)))], "y"
            )
            self._captured[copy] = [originals.index(each) for each in params[copy][: len(originals)]]
            use = closure.uses.get(slots) or Use(self.document.fresh(f"by_{copy}"), slots, variables)
            closure.uses[slots] = use._replace(copies=(*use.copies, copy))

    def use_for(self, head: f.Ref, args: Sequence[Argument]) -> tuple[Use | None, Sequence[Variable]]:
        """With what stands for the variables of the use."""
        moved = {i: x for i, x in enumerate(args) if i in self._wanted.get(head.name, ()) and not isinstance(x, Term)}
        if all(isinstance(each, f.Var) for each in moved.values()):
            moved = {}
        slots, originals, _ = canonical([*map(moved.get, range(len(head.type.params)))], "y")
        return self.originals[head.name].uses.get(slots), originals

    def arguments_of(self, copy: str, use: Use, own: Sequence[Value], args: Sequence[Value]) -> list[Value]:
        rest = [each for each, slot in zip(args, use.slots, strict=True) if slot is None]
        return [*[own[i] for i in self._captured[copy]], *rest]

    def called(self, use: Use, own: Sequence[Value], args: Sequence[Value]) -> Prop:
        return v.either([applied(self.equations[x], self.arguments_of(x, use, own, args)) for x in use.copies])

    def function(self, formula: Formula, scope: Scope | None = None) -> Function:
        if not isinstance(f.spine(formula)[0], f.Ref):
            return super().function(formula, scope)
        return Lambda(formula.type, partial(self._copy, formula, scope or {}))

    def call(self, formula: Formula, scope: Scope) -> Prop:
        return (
            self._copy(formula, scope, ()) if isinstance(f.spine(formula)[0], f.Ref) else super().call(formula, scope)
        )

    def _copy(self, formula: Formula, scope: Scope, extra: Sequence[Value]) -> Prop:
        head, args = f.spine(formula)
        use, own = self.use_for(cast(f.Ref, head), args)
        if use is None:
            return FALSE
        return self.called(use, [scope[each] for each in own], [*self.arguments(args, scope), *extra])


class Tracer(Reader):
    def __init__(self, prover: Prover, copies: Copies) -> None:
        super().__init__(prover.document, {})
        self._prover, self.copies = prover, copies
        self.closures: dict[Formula, Closure] = {}
        self.traced: dict[Value, Traced] = {}
        self._frame: dict[Variable, Callable[[], Function]] = {}
        """What the function variables that the step sees stand for. Its data variables are those of Coq."""
        self._numbers = count()

    def syntax(self, value: Value) -> Argument:
        if isinstance(value, Data):
            return value.term
        if value in self.traced:
            return self.traced[value].syntax()
        assert isinstance(value, Symbol)
        return self.standing_for((self._prover.middles or {}).get(value.text, value))

    def standing_for(self, symbol: Symbol) -> Formula:
        variable = f.variable(symbol.text, symbol.type)
        self._frame[variable] = lambda: symbol
        return cast(Formula, variable)

    def values(self, variables: Sequence[Variable]) -> list[Value]:
        return [data(self.document, each) if isinstance(each, Term) else self._frame[each]() for each in variables]

    def residual(self, formula: Formula) -> Function:
        free = list(formula.free)
        return self.copies.function(formula, dict(zip(free, self.values(free), strict=True)))

    def least(self, formula: Formula, scope: Scope | None = None) -> Function:
        """The least predicate with the type of a closure. A variable is its own."""
        (form,), originals, variables = canonical([formula], "v")
        values = self.values(originals) if scope is None else [scope[each] for each in originals]
        if isinstance(form, f.Var):
            return cast(Function, values[0])
        form = cast(Formula, form)
        if form not in self.closures:
            self.closures[form] = Closure(self.document.fresh(f"closure_{len(self.closures) + 1}"), form, variables)
        return self.at(self.closures[form], values)

    def at(self, closure: Closure, values: Sequence[Value]) -> Least:
        text = " ".join([closure.name, *map(self._prover.writer.value, values)])
        return Least(f"({text})" if values else text, closure.formula.type, closure=closure, values=values)

    def _made(self, type: PredicateType, traced: Traced) -> Function:
        function = Lambda(type, partial(traced.call, ()))
        self.traced[function] = traced
        return function

    def moved(self, symbol: Symbol, formula: Formula, above: str) -> Function:
        """A parameter for which the step has put a closure, or another variable."""
        if isinstance(formula, f.Var):
            return self._made(symbol.type, Traced(lambda: formula, lambda x, y: applied(symbol, [*x, *y]), above))
        return self._made(symbol.type, Traced(lambda: formula, partial(self._use, formula, above), above))

    def _opaque(self, value: Value) -> Value:
        """The same value, where the step sees a variable."""
        if isinstance(value, Data) or isinstance(formula := cast(Formula, self.syntax(value)), f.Var):
            return value
        variable = f.variable(f"let {next(self._numbers)}", value.type)
        self._frame[variable] = cache(lambda: self.residual(formula))
        return self._made(value.type, Traced(lambda: cast(Formula, variable), lambda x, y: applied(value, [*x, *y])))

    def _seen(self, formula: Formula, scope: Scope) -> Formula:
        return substitute(formula, {each: self.syntax(scope[each]) for each in formula.free})

    def function(self, formula: Formula, scope: Scope | None = None) -> Function:
        scope = scope or {}
        if isinstance(formula, f.Var):
            return cast(Function, scope[formula])
        return self._made(
            formula.type, Traced(cache(lambda: self._seen(formula, scope)), partial(self._applied, formula, scope))
        )

    def call(self, formula: Formula, scope: Scope) -> Prop:
        return self._applied(formula, scope, (), ())

    def _applied(self, formula: Formula, scope: Scope, seen: Sequence[Value], extra: Sequence[Value]) -> Prop:
        match formula:
            case f.App(head, args):
                return self._applied(head, scope, [*self.arguments(args, scope), *seen], extra)
            case f.Var():
                function = scope[formula]
                return (
                    self.traced[function].call(seen, extra)
                    if function in self.traced
                    else applied(function, [*seen, *extra])
                )
            case f.Ref():
                return self._copy(formula, seen, extra)
            case f.Lambda(params, body):
                whole, bound = cache(lambda: self._seen(formula, scope)), dict(scope)
                for i, (param, arg) in enumerate(zip(params, [*seen, *extra], strict=False)):
                    bound[param] = arg if i < len(seen) and not self._stays(arg, whole, i) else self._opaque(arg)
                return self._applied(body, bound, seen[len(params) :], extra[max(len(params) - len(seen), 0) :])
        return self.prop(formula, scope)

    def _stays(self, arg: Value, function: Callable[[], Formula], position: int) -> bool:
        if arg not in self.traced:
            return False
        whole = function()
        return isinstance(whole, f.Lambda) and is_shared(whole.params[position], self.syntax(arg), whole.body)

    def _copy(self, head: f.Ref, seen: Sequence[Value], extra: Sequence[Value]) -> Prop:
        written = [self.syntax(each) for each in seen]
        use, originals = self.copies.use_for(head, written)
        if use is None:
            return FALSE
        own, args = self.values(originals), [*seen, *extra]
        pairs = [(self.least(cast(Formula, written[i])), cast(Function, args[i])) for i, x in enumerate(use.slots) if x]
        premise = self.copies.called(use, own, args)
        return self.constructed(use, (), own, args, pairs, premise)

    def constructed(
        self,
        use: Use,
        outer: Sequence[Value],
        own: Sequence[Value],
        args: Sequence[Value],
        pairs: Sequence[tuple[Function, Function]],
        premise: Prop,
    ) -> v.Rule:
        selves = [(each, each) for each in own if not isinstance(each, Data)]

        def script() -> str:
            given = [x for x, slot in zip(args, use.slots, strict=True) if not isinstance(slot, Term)]
            words = [
                *map(self._prover.writer.value, (*outer, *own)),
                *[x.text if isinstance(x, Data) else "_" for x in given],
            ]
            return f"refine ({' '.join([use.name, *words, *['_'] * (len(selves) + len(pairs) + 1)])})."

        return v.Rule(script, [*selves, *pairs], premise)

    def _use(self, formula: Formula, above: str, seen: Sequence[Value], extra: Sequence[Value]) -> Prop:
        least, written = cast(Least, self.least(formula)), [self.syntax(each) for each in seen]
        closure = least.closure
        fixed = dict(zip(canonical([formula], "v").originals, closure.variables, strict=True))
        slots, originals, variables = canonical([*written, *[None] * len(extra)], "y", fixed)
        if slots not in closure.uses:
            closure.uses[slots] = Use(
                self.document.fresh(f"{closure.name}_use_{len(closure.uses) + 1}"), slots, variables
            )
        own = self.values(originals)
        scope = dict(zip((*closure.variables, *variables), (*least.values, *own), strict=True))
        lowers = [
            data(self.document, x, scope) if isinstance(x, Term) else self.least(cast(Formula, y))
            for x, y in zip(slots, written, strict=False)
        ]
        rest = [x if isinstance(x, Data) else self.residual(cast(Formula, self.syntax(x))) for x in extra]
        pairs = list(zip([*lowers, *rest], [*seen, *extra], strict=True))

        def script() -> str:
            arithmetic, words = self._prover.arithmetic, []
            for lower, upper in pairs:
                if isinstance(lower, Data) and isinstance(upper, Data):
                    words += [
                        lower.text,
                        upper.text,
                        cast(str, arithmetic.proof((), arithmetic.equality(lower, upper))),
                    ]
                else:
                    words += [self._prover.writer.value(lower), "_ _"]
            return f"refine ({' '.join([above, *words])} _)."

        premise = applied(self.residual_of(closure, slots, scope), rest)
        selves = [(each, each) for each in lowers if not isinstance(each, Data)]
        inner = self.constructed(closure.uses[slots], least.values, own, [*lowers, *rest], selves, premise)
        return v.Rule(script, [(x, y) for x, y in pairs if not isinstance(x, Data) and not isinstance(y, Data)], inner)

    def residual_of(self, closure: Closure, slots: Slots, scope: Scope) -> Function:
        return self.copies.function(beta(closure.formula, [each for each in slots if each is not None]), scope)
