"""Carries a proof back over the step `specialise`. The types of `closures` become inductive predicates."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, cast

from hflz.coq.canonical import canonical
from hflz.coq.closures import Closure, Copies, Least, Tracer, Use
from hflz.coq.hypotheses import Context, Hypothesis, any_value, opened, probe
from hflz.coq.prover import Prover, Script, after, blocks, cases_named, every
from hflz.coq.stages import Claim, Later, Proof, formula_of, prove_goal, sealed_proof
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import data
from hflz.coq.statements.systems import define
from hflz.coq.statements.values import Data, Function, Prop, Symbol, Value, applied, force
from hflz.coq.wrappers import Move
from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.reduction import substitute
from hflz.logic.types import PredicateType, Type
from hflz_chc.coq.statements.document import Untranslatable
from hflz_chc.terms import Term

_MOST_USES = 3000


class _Case(NamedTuple):
    """A use with values for its `own` variables and its `args`. `leasts` are below the closures among those."""

    use: Use
    own: Sequence[Value]
    args: Sequence[Value]
    leasts: Sequence[Function | None]
    residual: Prop


def carry_back_specialised(prover: Prover, move: Move, later: Later) -> Proof:
    prover.middles = {}
    try:
        return _Stage(prover, move, later).run()
    finally:
        prover.middles = prover.special = None


def _size(type: Type) -> int:
    return 1 + sum(map(_size, type.params)) if isinstance(type, PredicateType) else 1


class _Stage:
    def __init__(self, prover: Prover, move: Move, later: Later) -> None:
        self._prover, self._move, self._later = prover, move, later
        self._copies = Copies(prover, move, later.proof.symbols)
        self._tracer = Tracer(prover, self._copies)
        self._monotone: dict[Closure, str] = {}
        prover.special = self._below

    def run(self) -> Proof:
        prover, tracer, system = self._prover, self._tracer, self._move.before
        leasts = {name: tracer.at(each, ()) for name, each in self._copies.originals.items()}
        bodies = {each.name: tracer.function(each.definition) for each in system.equations}
        known = -1
        while known < (known := sum(len(each.uses) for each in tracer.closures.values())):
            if known > _MOST_USES:
                raise Untranslatable("the closures of the formula have too many uses")
            self._explore(tracer.prop(system.goal, {}))
            for name, each in leasts.items():
                self._explore_pair(each, bodies[name])
        closures = sorted(tracer.closures.values(), key=lambda each: _size(each.formula.type))
        for closure in (*closures, *self._copies.originals.values()):
            self._declare(closure)
        plain, claims = formula_of(prover.document, system), {}
        symbols = {name: each.sealed() for name, each in leasts.items()}
        for name, each in leasts.items():
            prover.relate(each, each, self._monotone[each.closure])
            step = define(prover.document, prover.document.fresh(f"{name}_step"), plain.body(name, symbols)).sealed()
            find = partial(self._by_cases, each, partial(self._traced, bodies[name]), Context(), unfolds=True)
            closed = prover.lemma(f"{each.text}_closed", prover.claim(each, step), find)
            claims[name] = Claim(symbols[name], self._monotone[each.closure], step, closed)
        goal = prove_goal(prover, tracer.prop(system.goal, {}), plain.goal(symbols), self._later)
        return sealed_proof(prover, claims, goal)

    def _case(self, least: Least, use: Use, fresh: Callable[[str, Type], Value]) -> _Case:
        closure, document = least.closure, self._prover.document
        own = [fresh("y", f.type_of(each)) for each in use.variables]
        scope = dict(zip((*closure.variables, *use.variables), (*least.values, *own), strict=True))
        args = [
            data(document, slot, scope) if isinstance(slot, Term) else fresh("a", type)
            for slot, type in zip(use.slots, closure.formula.type.params, strict=True)
        ]
        leasts = [None if x is None or isinstance(x, Term) else self._tracer.least(x, scope) for x in use.slots]
        if use.copies:
            residual = self._copies.called(use, own, args)
        else:
            rest = [each for each, slot in zip(args, use.slots, strict=True) if slot is None]
            residual = applied(self._tracer.residual_of(closure, use.slots, scope), rest)
        return _Case(use, own, args, leasts, residual)

    def _traced(self, function: Function, case: _Case, args: Sequence[Value], above: Sequence[str]) -> Prop:
        """A function of the earlier formula at a use. `above` proves each of the `args` above its least predicate."""
        tracer, given = self._tracer, list(args)
        _, originals, variables = canonical([tracer.syntax(function)], "v")
        known: dict[Variable, Argument] = dict(zip(variables, originals, strict=True))
        for variable, value in zip(case.use.variables, case.own, strict=True):
            known[variable] = value.term if isinstance(value, Data) else tracer.standing_for(cast(Symbol, value))
        for i, (slot, least) in enumerate(zip(case.use.slots, case.leasts, strict=True)):
            if least is not None:
                given[i] = tracer.moved(cast(Symbol, args[i]), substitute(cast(Formula, slot), known), above[i])
        seen = len(given) if case.use.copies else sum(each is not None for each in case.use.slots)
        return tracer.traced[function].call(given[:seen], given[seen:])

    def _explore(self, prop: Prop) -> None:
        """Reading a use of a closure makes it known."""
        match prop := force(prop):
            case v.Both(parts) | v.Either(parts):
                for each in parts:
                    self._explore(each)
            case v.Given(_, body):
                self._explore(body)
            case v.Every() | v.Some():
                self._explore(prop.at([probe(sort) for _, sort in prop.binders]))
            case v.Call(_, args):
                for arg in args:
                    if arg in self._tracer.traced:
                        self._explore(opened(cast(Function, arg)))
            case v.Rule(_, below, premise):
                for lower, upper in below:
                    self._explore_pair(lower, upper)
                self._explore(premise)

    def _explore_pair(self, lower: Function, upper: Function) -> None:
        if upper not in self._tracer.traced:
            return
        if not isinstance(lower, Least):
            self._explore(opened(upper))
        elif not self._tracer.traced[upper].above:
            for use in list(lower.closure.uses.values()):
                case = self._case(lower, use, lambda _, type: any_value(type))
                self._explore(self._traced(upper, case, case.args, ["?"] * len(case.args)))

    def _declare(self, closure: Closure) -> None:
        prover, writer = self._prover, self._prover.writer
        values = [prover.arithmetic.variable("v", f.type_of(each)) for each in closure.variables]
        least = self._tracer.at(closure, values)
        lines = []
        for use in closure.uses.values():
            case = self._case(least, use, prover.arithmetic.variable)
            bound = [
                *case.own,
                *[x for x, slot in zip(case.args, use.slots, strict=True) if not isinstance(slot, Term)],
            ]
            pairs = [(x, x) for x in case.own if not isinstance(x, Data)]
            pairs += [(x, cast(Function, y)) for x, y in zip(case.leasts, case.args, strict=True) if x]
            parts = [*[prover.claim(*pair) for pair in pairs], f"({writer.prop(case.residual)})"]
            parts.append(writer.prop(applied(least, case.args)))
            lines.append(f"\n| {use.name} {writer.declared(bound)} : {' -> '.join(parts)}")
        prover.document.add(
            f"Inductive {closure.name} {writer.declared(values)} : {writer.type(least.type)} :={''.join(lines)}."
        )
        context, premises = Context(), []
        for each in values:
            if isinstance(each, Symbol):
                premises.append((prover.arithmetic.name("M"), prover.claim(each, each)))
                context = context.related(each, each, premises[-1][0])
        binders = " ".join([writer.declared(values), *[f"({name} : {claim})" for name, claim in premises]]).strip()
        names = " ".join([*map(writer.value, values), *[name for name, _ in premises]])

        def find() -> Script:
            script = self._by_cases(least, partial(self._again, least), context)
            return after(f"intros {names}.", script) if names else script

        claim = (f"forall {binders}, " if binders else "") + prover.claim(least, least)
        self._monotone[closure] = prover.lemma(f"{closure.name}_monotone", claim, find)

    def _again(self, least: Least, case: _Case, args: Sequence[Value], _: Sequence[str]) -> Prop:
        """The same use, at larger arguments."""
        fresh = iter(
            [*case.own, *[x for x, slot in zip(args, case.use.slots, strict=True) if not isinstance(slot, Term)]]
        )
        larger = self._case(least, case.use, lambda *_: next(fresh))
        pairs = [(x, cast(Function, y)) for x, y in zip(larger.leasts, args, strict=True) if x]
        return self._tracer.constructed(case.use, least.values, case.own, args, pairs, larger.residual)

    def _below(self, lower: Function, upper: Function, context: Context) -> Script:
        if not isinstance(lower, Least):
            return None
        prover, traced = self._prover, self._tracer.traced.get(upper)
        if traced is not None:
            return (
                f"exact {traced.above}."
                if traced.above
                else self._by_cases(lower, partial(self._traced, upper), context) or ""
            )
        functions = [each for each in lower.values if not isinstance(each, Data)]
        scripts = every(prover.below(each, each, context) for each in functions)
        words = [self._monotone[lower.closure], *map(prover.writer.value, lower.values), *["_"] * len(functions)]
        return "" if scripts is None else blocks(f"refine ({' '.join(words)}).", scripts)

    def _by_cases(
        self,
        least: Least,
        goal: Callable[[_Case, Sequence[Value], Sequence[str]], Prop],
        context: Context,
        unfolds: bool = False,
    ) -> Script:
        """Shows that something is above a least predicate, use by use. If it `unfolds`, so do the copies."""
        prover, arithmetic = self._prover, self._prover.arithmetic
        uppers = [arithmetic.variable("a", each) for each in least.type.params]
        steps = [arithmetic.name("M") for _ in uppers]
        opening = [
            f"{x.text} ? <-" if isinstance(x, Data) else f"? {prover.writer.value(x)} {m}"
            for x, m in zip(uppers, steps, strict=True)
        ]
        name, patterns, scripts = arithmetic.name("H"), [], []
        for use in least.closure.uses.values():
            case, inner = (
                self._case(least, use, arithmetic.variable),
                context.focused()._replace(trail=(), witnesses=()),
            )
            words = [x for x, slot in zip(case.args, use.slots, strict=True) if not isinstance(slot, Term)]
            pattern, above = [*map(prover.writer.value, (*case.own, *words))], []
            for each in case.own:
                if isinstance(each, Symbol):
                    pattern.append(arithmetic.name("M"))
                    inner = inner.related(each, each, pattern[-1])
            for lower, arg, upper, step in zip(case.leasts, case.args, uppers, steps, strict=True):
                if lower is not None:
                    pattern.append(arithmetic.name("M"))
                    step = f"(below_trans {prover.writer.shape(lower.type)} _ _ _ {pattern[-1]} {step})"
                    inner = inner.related(cast(Symbol, lower), cast(Symbol, upper), step)
                elif isinstance(arg, Symbol):
                    inner = prover.paired(inner, arg, cast(Symbol, upper), step)
                above.append(step)
            wanted = goal(
                case, [x if isinstance(x, Data) else y for x, y in zip(case.args, uppers, strict=True)], above
            )
            known = [self._unfolded(x, case, name, uppers, inner) for x in use.copies if unfolds] or [
                Hypothesis(name, case.residual, 0)
            ]
            scripts += [prover.assume(each, inner, partial(prover.prove, wanted)) for each in known]
            patterns.append(" ".join([*pattern, cases_named(name, len(known))]))
            if None in scripts:
                return None
        return blocks(
            f"intros {' '.join([*opening, name])}. destruct {name} as [{' | '.join(patterns)}].",
            cast(list[str], scripts),
        )

    def _unfolded(self, copy: str, case: _Case, proof: str, uppers: Sequence[Value], context: Context) -> Hypothesis:
        middles = self._prover.middles or {}
        lowers = self._copies.arguments_of(copy, case.use, case.own, case.args)
        raised = [
            middles.get(y.text, x) if isinstance(y, Symbol) else x for x, y in zip(case.args, uppers, strict=True)
        ]
        args = self._copies.arguments_of(copy, case.use, case.own, raised)
        words = self._prover.arguments_between(lowers, args, context)
        body = self._later.formula.body(copy, self._later.proof.symbols)
        return Hypothesis(
            f"({' '.join([self._later.proof.claims[copy].closed, *words, proof])})", applied(body, args), 0
        )
