"""The hypotheses of a proof, and their parts that can be reached without a case analysis."""

from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from hflz.coq.arithmetic import Known
from hflz.coq.statements import values as v
from hflz.coq.statements.values import Call, Data, Every, Fact, Prop, Some, Symbol, Value, force
from hflz.coq.statements.writing import variable
from hflz.logic.types import Type
from hflz_chc import terms
from hflz_chc.coq.statements.document import Document
from hflz_chc.terms import Term

GUARD = "\1"
"""Stands in a proof for that of a guard."""

_PROBES = count()


class Hypothesis(NamedTuple):
    """Its next ∀ takes the variable at `position` in the trail. The `proof` still needs those of the `guards`."""

    proof: str
    prop: Prop
    position: int
    guards: tuple[Fact, ...] = ()

    @property
    def is_type(self) -> bool:
        return isinstance(self.prop, Every) and self.prop.subject is not None


class Relation(NamedTuple):
    """The `proof` shows that `lower` is below some symbol."""

    lower: Symbol
    proof: str


class Context(NamedTuple):
    """Hypothesis and goal mostly have their quantifiers in the same order, so those are matched by counting.

    The `trail` has the variables of the goal's ∀s, and `witnesses` those of the ∃s that were taken apart.
    """

    facts: tuple[Known, ...] = ()
    hypotheses: tuple[Hypothesis, ...] = ()
    relations: tuple[tuple[str, Relation], ...] = ()
    trail: tuple[Data, ...] = ()
    witnesses: tuple[Data, ...] = ()

    def focused(self) -> "Context":
        """With no hypotheses but types."""
        return self._replace(hypotheses=tuple([each for each in self.hypotheses if each.is_type]))

    def related(self, lower: Symbol, upper: Symbol, proof: str) -> "Context":
        return self._replace(relations=(*self.relations, (upper.text, Relation(lower, proof))))


def projections(proof: str, parts: Sequence[Prop]) -> Iterator[tuple[str, Prop]]:
    for each in parts[:-1]:
        yield f"(proj1 {proof})", each
        proof = f"(proj2 {proof})"
    yield proof, parts[-1]


def ends(
    document: Document, context: Context, typed: Collection[str] = (), args: Sequence[Data] = ()
) -> Iterator[Hypothesis]:
    """The facts, calls, disjunctions and ∃s behind conjunctions, guards and ∀s, the newest first.

    Only the types of the functions that are named in `typed` are opened, at the data `args`.
    """
    excluded = {terms.FALSE, *[terms.not_(each.fact.term) for each in context.facts]}
    pending = list(context.hypotheses)
    while pending:
        proof, prop, position, guards = pending.pop()
        match prop := force(prop):
            case v.Both(parts):
                pending += [Hypothesis(*each, position, guards) for each in projections(proof, parts)][::-1]
            case v.Given(guard, body):
                if guard.term not in excluded:
                    pending.append(Hypothesis(f"({proof} {GUARD})", body, position, (*guards, guard)))
            case Every() if not prop.is_counter:
                for values, step in _instances(document, prop, context.trail[position:], typed, args):
                    instance = f"({' '.join([proof, *[each.text for each in values]])})"
                    pending.append(Hypothesis(instance, prop.at(values), position + step, guards))
            case _:
                yield Hypothesis(proof, prop, position, guards)


def _instances(
    document: Document, prop: Every, trail: Sequence[Data], typed: Collection[str], args: Sequence[Data]
) -> Iterator[tuple[Sequence[Data], int]]:
    """Each with how much of the trail it takes."""
    if prop.subject is not None:
        if isinstance(prop.subject, Symbol) and prop.subject.text in typed:
            yield args, 0
    elif not is_used(prop):
        yield examples(document, prop), 0
    else:
        yield from [(each, 0) for each in prop.tries]
        if trail and trail[0].term.sort is prop.binders[0][1]:
            yield trail[:1], 1


def examples(document: Document, prop: Every | Some) -> list[Data]:
    """Any values for the variables. Nothing is known of them, but that does no harm."""
    return [Data(probe(sort).term, document.datatypes.example(sort)) for _, sort in prop.binders]


def probe(sort: terms.Sort) -> Data:
    """A variable for looking under a binder. It never gets into a proof."""
    name = f"?{next(_PROBES)}"
    return Data(terms.var(name, sort), name)


def is_used(prop: Every | Some) -> bool:
    """Whether the first variable still matters when all definitions are unfolded."""
    if prop.is_used is None:
        probes = [probe(sort) for _, sort in prop.binders]
        prop.is_used = _mentions(prop.at(probes), probes[0].term)
    return prop.is_used


def opened(function: v.Function) -> Prop:
    """Its body, for looking at."""
    return v.applied(function, [any_value(each) for each in function.type.params])


def any_value(type: Type) -> Value:
    return variable(f"?{next(_PROBES)}", type)


def _mentions(part: Prop | Value, wanted: Term) -> bool:
    match force(part) if isinstance(part, Call) else part:
        case Fact(term=term) | Data(term=term):
            return wanted in terms.free_variables(term)
        case v.Both(parts) | v.Either(parts):
            return constant(part) is None and any(_mentions(each, wanted) for each in parts)
        case v.Given(guard, body):
            return constant(part) is None and (_mentions(guard, wanted) or _mentions(body, wanted))
        case Every() | Some() as inner:
            return _mentions(inner.at([probe(sort) for _, sort in inner.binders]), wanted)
        case Call(_, args):
            return any(_mentions(each, wanted) for each in args)
        case v.Rule(_, _, premise):
            return _mentions(premise, wanted)
        case v.Symbol() | v.Lambda() | v.Partial() as function:
            return _mentions(opened(function), wanted) if not _is_sealed(function) else False
    raise AssertionError


def _is_sealed(function: v.Function) -> bool:
    return isinstance(function, Symbol) and function.definition is None


def constant(part: Prop | Value) -> bool | None:
    """The value of a proposition, where constants alone decide it."""
    match force(part) if isinstance(part, Call) else part:
        case Fact(term=term) if term.op == "const":
            return term is terms.TRUE
        case v.Both(parts) | v.Either(parts) as junction:
            decisive, found = isinstance(junction, v.Either), {constant(each) for each in parts}
            return decisive if decisive in found else None if None in found else not decisive
        case v.Given(guard, body):
            inner = guard.term is terms.FALSE or constant(body)
            return inner if inner or guard.term is terms.TRUE else None
        case v.Rule(_, _, premise):
            return constant(premise)
    return None
