"""Propositions and predicates as Coq sees them. A binder is a Python function, so nothing is ever substituted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hflz.logic.types import PredicateType, predicate_type
from hflz_chc.terms import Sort, Term


class _Written:
    """`term` is in normal form. `text` is not, since it has to stay what Coq gets by reduction alone."""

    def __init__(self, term: Term, text: str | Callable[[], str]) -> None:
        self.term, self._text = term, text

    @cached_property
    def text(self) -> str:
        return self._text if isinstance(self._text, str) else self._text()


class Data(_Written):
    """Its text is atomic."""


class Fact(_Written):
    """A proposition about data alone."""

    source: tuple[Term, Mapping[Term, Data]] | None = None
    """The term whose text it has, and what stands for the variables of that."""


@dataclass(eq=False)
class Symbol:
    """A variable or a constant of Coq. Proofs look into it only if it has its `definition`."""

    text: str
    type: PredicateType
    definition: "Function | None" = None

    def sealed(self) -> "Symbol":
        return Symbol(self.text, self.type)


@dataclass(eq=False)
class Lambda:
    """`body` takes all the arguments of the type, which may be none. `names` are for the first few."""

    type: PredicateType
    body: Callable[[Sequence["Value"]], "Prop"]
    names: Sequence[str] = ()


@dataclass(eq=False)
class Partial:
    head: "Function"
    args: Sequence["Value"]

    @property
    def type(self) -> PredicateType:
        return predicate_type(self.head.type.params[len(self.args) :])


Function = Symbol | Lambda | Partial
Value = Data | Function


@dataclass(eq=False)
class Call:
    """With a lambda for its head, this is a `let`."""

    head: Symbol | Lambda
    args: Sequence[Value]

    @cached_property
    def forced(self) -> "Prop":
        function = self.head.definition if isinstance(self.head, Symbol) else self.head
        return self if function is None else force(applied(function, self.args))


@dataclass(eq=False)
class Both:
    """Of two or more parts, nested to the right."""

    parts: Sequence["Prop"]


@dataclass(eq=False)
class Either:
    parts: Sequence["Prop"]


@dataclass(eq=False)
class Given:
    guard: Fact
    body: "Prop"


class _Quantified:
    def __init__(self, binders: Sequence[tuple[str, Sort]], body: Callable[[Sequence[Data]], "Prop"]) -> None:
        self.binders, self._body = binders, body
        self._instances: dict[tuple[Data, ...], Prop] = {}
        self.tries: Sequence[Sequence[Data]] = ()
        """Values that a proof should try."""
        self.is_used: bool | None = None

    def at(self, values: Sequence[Data]) -> "Prop":
        if (key := tuple(values)) not in self._instances:
            self._instances[key] = self._body(values)
        return self._instances[key]


class Every(_Quantified):
    subject: Function | None = None
    """The function of which this states the type. The binders, of which there may be none, are its data arguments."""

    is_counter = False
    """The body is guarded by bounds on the variables, and large values meet them."""


class Some(_Quantified):
    is_ghost = False
    """The variables are arguments of a call in the body, or are defined by those."""


@dataclass(eq=False)
class Rule:
    """A goal that follows from the `premise`. The `script` leaves a goal for each pair in `below`, and then that."""

    script: Callable[[], str]
    below: Sequence[tuple[Function, Function]]
    premise: "Prop"


Prop = Fact | Both | Either | Given | Every | Some | Call | Rule


def applied(function: Value, args: Sequence[Value]) -> Prop:
    """To all its arguments."""
    match function:
        case Partial(head, earlier):
            return applied(head, [*earlier, *args])
        case Lambda(_, body):
            return body(args)
        case Symbol():
            return Call(function, args)
    raise TypeError("data is applied")


def force(prop: Prop) -> Prop:
    """Unfolds definitions, until a connective or a call of something sealed is outermost."""
    return prop.forced if isinstance(prop, Call) else prop


def both(parts: Sequence[Prop]) -> Prop:
    return Both(parts) if len(parts) > 1 else parts[0]


def either(parts: Sequence[Prop]) -> Prop:
    return Either(parts) if len(parts) > 1 else parts[0]


def ghosts(binders: Sequence[tuple[str, Sort]], body: Callable[[Sequence[Data]], Prop]) -> Prop:
    if not binders:
        return body(())
    found = Some(binders, body)
    found.is_ghost = True
    return found


def data_among(values: Sequence[Value]) -> list[Data]:
    return [each for each in values if isinstance(each, Data)]
