"""The terms of a conjecture as OCaml expressions."""

from collections.abc import Iterator, Mapping, Sequence

from hflz_chc import terms
from hflz_chc.terms import INT, Function, Names, Sort, Term, infix, not_
from hflz_chc.terms.infix import (
    APPLICATION,
    BINDER,
    COMPARISON,
    OCAML_WORDS,
    OR,
    PRIMARY,
    SUM,
    Form,
    Infix,
    binary,
    separated,
)
from hflz_ocaml.induction.translation.datatypes import Datatypes, Variant, parts_with_names
from hflz_ocaml.induction.translation.values import Value, as_tuple, filled
from hflz_ocaml.ir.predefined import CONS, NIL
from hflz_ocaml.ir.types import Type, show

_KEYWORDS = "and as do done else end for fun if in let mod new of or rec then to try type val when while with"


class Printer(Infix):
    """A function with one of the `spellings` is written in that way, and any other by its entry in `names`."""

    def __init__(self, datatypes: Datatypes, spellings: Mapping[Function, str], names: Mapping[Function, str]) -> None:
        super().__init__(OCAML_WORDS)
        self._datatypes, self._spellings, self._functions = datatypes, spellings, names
        self._taken = Names()

    def parameters(self, variables: Sequence[Term], body: Term) -> tuple[str, Term]:
        """Begins a definition. Returns its parameters, and the body in their names."""
        self._taken = Names([*self._functions.values(), *[each.split()[0] for each in self._spellings.values()]])
        new = {each: self._variable(each.name, each.sort) for each in variables}
        typed = [f"({each.name} : {self._type(each.sort)})" if each.sort.group else each.name for each in new.values()]
        return " ".join(typed) or "()", terms.substitute(body, new)

    def _variable(self, name: str, sort: Sort) -> Term:
        letters = "".join([each for each in name if each.isalpha() or each == "_"]).strip("_").lower()
        if letters in _KEYWORDS.split() or not letters.isascii():
            letters = ""
        return self._taken.variable(letters or ("l" if sort.name.endswith("list") else "x"), sort)

    def _type(self, sort: Sort) -> str:
        return show(self._datatypes.types[sort])[0] if sort in self._datatypes.types else sort.name

    def assertion(self, formula: Term) -> str:
        """`if` for the premises, and `assert` for the rest."""
        if formula.op != "or":
            return f"assert ({self.text(formula)})"
        ordered = sorted(formula.args, key=lambda each: (each.op != "not", _most_nested_calls(each)))
        premise = terms.and_([not_(each) for each in ordered[:-1]])
        return f"if {self.text(premise, OR)} then assert ({self.text(ordered[-1])})"

    def form(self, term: Term) -> Form:
        args = term.args
        if (subject := _tested_first(term)) is not None and _has_field_of(subject, term):
            return BINDER, [self._match(subject, term)]
        match term.op:
            case "not" if args[0].op == "is" and not self._variant(args[0]).types:
                return self._test(args[0], "<>")
            case "is":
                return (BINDER, [self._match(args[0], term)]) if self._variant(term).types else self._test(term, "=")
            case "field":
                return self._field(term)
            case "ite" if division := _truncated(term):
                return self.form(division)
            case "ite":
                return BINDER, ["if ", (args[0], OR), " then ", (args[1], OR), " else ", (args[2], BINDER)]
            case "construct":
                return self._construct(term)
            case "select":
                return PRIMARY, [(args[0], PRIMARY), ".(", (args[1], BINDER), ")"]
        return super().form(term)

    def other(self, term: Term) -> Form:
        if term.op == "call" and (spelling := self._spellings.get(term.function)):
            level, inner = (COMPARISON, APPLICATION) if spelling.startswith("{0} ") else (APPLICATION, PRIMARY)
            return level, [spelling.format(*[self.text(arg, inner) for arg in term.args])]
        name = self._functions[term.function] if term.op == "call" else term.op.replace("-", "_")
        return APPLICATION, [f"{name} ", *(separated(term.args, " ", PRIMARY) or ["()"])]

    def comparison(self, left: Term, op: str, right: Term) -> Form:
        if left.sort is not INT and left.size < right.size:
            left, right = right, left
        return super().comparison(left, op, right)

    def _test(self, term: Term, word: str) -> Form:
        """For a constructor without fields."""
        return binary(term.args[0], word, terms.construct(term.args[0].sort, term.data, []), COMPARISON)

    def _variant(self, term: Term) -> Variant:
        """That which the term makes, tests or takes apart."""
        name = term.data[0] if term.op == "field" else term.data
        sort = term.sort if term.op == "construct" else term.args[0].sort
        return next(
            (each for each in self._datatypes.variants.get(sort, ()) if each.name == name), _unknown(name, sort)
        )

    def _construct(self, term: Term) -> Form:
        variant = self._variant(term)
        if term.sort not in self._datatypes.variants:
            return APPLICATION, [" ".join([term.data, *[self.text(arg, PRIMARY) for arg in term.args]])]
        fields = as_tuple(filled(self._datatypes.fields_of(variant), iter(term.args)))
        if variant.constructor is CONS:
            head, tail = (
                self._value(fields[0], variant.types[0], SUM),
                self._value(fields[1], variant.types[1], infix.CONS),
            )
            return (PRIMARY, [f"[{head}]"]) if tail == "[]" else (infix.CONS, [f"{head} :: {tail}"])
        name = "[]" if variant.constructor is NIL else variant.constructor.prefix + variant.constructor.name
        items = [self._value(*pair, OR if fields[1:] else PRIMARY) for pair in zip(fields, variant.types, strict=True)]
        if not items:
            return PRIMARY, [name]
        return APPLICATION, [f"{name} ({', '.join(items)})" if items[1:] else f"{name} {items[0]}"]

    def _value(self, value: Value, type: Type, context: int) -> str:
        if isinstance(value, Term):
            return self.text(value, context)
        parts = parts_with_names(type) or [("", Type())] * len(as_tuple(value))
        items = [self._value(item, part, OR) for item, (_, part) in zip(as_tuple(value), parts, strict=True)]
        if parts and parts[0][0]:
            return "{ " + "; ".join([f"{name} = {item}" for (name, _), item in zip(parts, items, strict=True)]) + " }"
        return f"({', '.join(items)})" if type.resolved().name else "_"

    def _field(self, term: Term) -> Form:
        (subject,), (name, position) = term.args, term.data
        fields = subject.sort.constructor(name).fields
        if self._variant(term).constructor is CONS and len(fields) == 2:
            return APPLICATION, [("List.hd ", "List.tl ")[position], (subject, PRIMARY)]
        parts = [terms.var("x" if i == position else "_", sort) for i, (_, sort) in enumerate(fields)]
        pattern = self.text(terms.construct(subject.sort, name, parts))
        return BINDER, ["match ", (subject, BINDER), f" with {pattern} -> x | _ -> assert false"]

    def _match(self, subject: Term, term: Term) -> str:
        cases = list(self._cases(subject, term))
        *earlier, (pattern, last) = cases
        written = [f"{own} -> {self.text(body, OR)}" for own, body in earlier if body is not last]
        final = "_" if len(written) < len(earlier) else pattern
        return f"match {self.text(subject)} with {' | '.join([*written, f'{final} -> {self.text(last)}'])}"

    def _cases(self, subject: Term, term: Term) -> Iterator[tuple[str, Term]]:
        for name, fields in subject.sort.constructors:
            body, known = terms.with_constructor(term, subject, name), dict[Term, Term]()
            used, parts = set(terms.subterms([body])), []
            for position, (_, sort) in enumerate(fields):
                own = terms.field(name, position, subject)
                base = "rest" if sort is subject.sort and sort.name.endswith("list") else ("t" if sort.group else "")
                parts.append(self._variable(base, sort) if own in used else terms.var("_", sort))
                known[own] = parts[-1]
            renamed = terms.rewrite(body, lambda part, known=known: known.get(part, part))  # type: ignore[misc]
            yield self.text(terms.construct(subject.sort, name, parts)), renamed


def _unknown(name: str, sort: Sort) -> Variant:
    """For a sort that is none of the program's."""
    return Variant(name, NIL, [Type() for _ in sort.constructor(name).fields])


def _tested_first(term: Term) -> Term | None:
    while term.op in ("ite", "and", "or", "not"):
        term = term.args[0]
    return term.args[0] if term.op == "is" else None


def _has_field_of(subject: Term, term: Term) -> bool:
    return any(part.op == "field" and part.args[0] is subject for part in terms.subterms([term]))


def _truncated(term: Term) -> Term | None:
    """The `div` or `mod` of which this is the form that rounds as OCaml does."""
    first = term.args[1]
    build = {"div": terms.truncated_div, "mod": terms.truncated_mod}.get(first.op)
    return first if build and build(*first.args) is term else None


def _most_nested_calls(term: Term) -> int:
    return (term.op == "call") + max([_most_nested_calls(arg) for arg in term.args], default=0)
