"""Propositions, predicates and their types as Coq text."""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

from hflz.coq.statements import values as v
from hflz.coq.statements.values import Data, Function, Prop, Symbol, Value
from hflz.logic.types import PredicateType, Type
from hflz_chc import terms
from hflz_chc.coq.statements.document import Document
from hflz_chc.coq.statements.printing import AND, APPLICATION, ATOM, BINDER, IFF, NOT, OR, RELATION, Text, within
from hflz_chc.terms import Sort

_LINE = 80
"""Junctions and implications that are longer get a line for each part."""

Taken = frozenset[str]
"""The binders in scope."""


def _lines(parts: Sequence[str], operator: str) -> str:
    joined = f" {operator} ".join(parts)
    return joined if len(joined) <= _LINE else f"\n{operator} ".join([indented(each).lstrip() for each in parts])


def indented(text: str) -> str:
    """A long text is left as it is, or deep nests would fill the file with spaces."""
    return "  " + (text.replace("\n", "\n  ") if len(text) < 50 * _LINE else text)


class Writer:
    def __init__(self, document: Document) -> None:
        self._document = document

    def type(self, type: Type, *, atomic: bool = False) -> str:
        if isinstance(type, Sort):
            return self._document.sort(type)
        text = " -> ".join([*[self.type(each, atomic=True) for each in type.params], "Prop"])
        return f"({text})" if atomic and type.params else text

    def shape(self, type: PredicateType) -> str:
        text = "on_nothing"
        for each in reversed(type.params):
            start = f"on_data {self.type(each)}" if isinstance(each, Sort) else f"on_predicate {self.shape(each)}"
            text = f"({start} {text})"
        return text

    def bind(self, binders: Sequence[tuple[str, Type]], taken: Taken) -> tuple[list[Value], Taken]:
        """A variable for each binder, and the new scope."""
        values = []
        for base, type in binders:
            self.type(type)
            values.append(variable(name := self._document.local(base, taken), type))
            taken |= {name}
        return values, taken

    def declared(self, variables: Sequence[Value]) -> str:
        """Such as `(x y : Z) (k : Z -> Prop)`."""
        groups = groupby(variables, lambda each: each.term.sort if isinstance(each, Data) else each.type)
        return " ".join(f"({' '.join(map(self.value, group))} : {self.type(type)})" for type, group in groups)

    def opened(self, function: Function, taken: Taken = frozenset()) -> tuple[list[Value], str, str]:
        """The parameters of a function, their declaration, and its body."""
        values, taken = self.bind(list(zip(names_of(function), function.type.params, strict=True)), taken)
        return values, self.declared(values), self._prop(v.applied(function, values), taken)[0]

    def prop(self, prop: Prop) -> str:
        return self._prop(prop, frozenset())[0]

    def value(self, value: Value, taken: Taken = frozenset()) -> str:
        """Atomic."""
        match value:
            case Data() | Symbol():
                return value.text
            case v.Partial(head, args):
                return f"({' '.join(self.value(each, taken) for each in (head, *args))})"
        if not value.type.params:
            return within(ATOM, self._prop(value.body(()), taken))
        _, declared, body = self.opened(value, taken)
        return f"(fun {declared} => {body})" if "\n" not in body else f"(fun {declared} =>\n{indented(body)})"

    def _prop(self, prop: Prop, taken: Taken) -> Text:
        match prop:
            case v.Fact():
                is_compound = any(each in prop.text for each in ("/\\", "\\/", "<->", "~"))
                return prop.text, ATOM if prop.text in ("True", "False") else IFF if is_compound else RELATION
            case v.Both(parts):
                return _lines([within(NOT, self._prop(each, taken)) for each in parts], "/\\"), AND
            case v.Either(parts):
                return _lines([within(NOT, self._prop(each, taken)) for each in parts], "\\/"), OR
            case v.Given(guard, body):
                return _lines([guard.text, self._prop(body, taken)[0]], "->"), BINDER
            case v.Every() | v.Some():
                return self._quantified(prop, taken)
            case v.Call(v.Lambda() as head, args):
                return self._let(head, args, taken)
            case v.Call(head, args):
                return " ".join(self.value(each, taken) for each in (head, *args)), APPLICATION if args else ATOM
        raise TypeError("a rule is no proposition of Coq")

    def _quantified(self, prop: v.Every | v.Some, taken: Taken) -> Text:
        """Quantifiers of one kind in a row share their keyword."""
        keyword, inner = "forall" if isinstance(prop, v.Every) else "exists", cast(Prop, prop)
        bound: list[Value] = []
        while isinstance(inner, v.Every | v.Some) and type(inner) is type(prop):
            values, taken = self.bind(inner.binders, taken)
            bound, inner = [*bound, *values], inner.at(v.data_among(values))
        body = self._prop(inner, taken)
        return (f"{keyword} {self.declared(bound)}, {body[0]}", BINDER) if bound else body

    def _let(self, head: v.Lambda, args: Sequence[Value], taken: Taken) -> Text:
        values, taken = self.bind(list(zip(names_of(head), head.type.params, strict=True)), taken)
        lets = [f"let {self.value(x)} := {self.value(arg, taken)} in\n" for x, arg in zip(values, args, strict=True)]
        return "".join(lets) + self._prop(head.body(values), taken)[0], BINDER


def variable(name: str, type: Type) -> Value:
    return Data(terms.var(name, type), name) if isinstance(type, Sort) else Symbol(name, type)


def names_of(function: Function) -> list[str]:
    """What to call its parameters."""
    match function:
        case v.Partial(head, args):
            return names_of(head)[len(args) :]
        case Symbol(_, _, definition) if definition is not None:
            return names_of(definition)
    given = function.names if isinstance(function, v.Lambda) else ()
    return [*given, *["x" if isinstance(each, Sort) else "k" for each in function.type.params[len(given) :]]]
