"""Print terms as Coq text: as a `Prop` where a formula is wanted, and as a `bool` where a value is."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from hflz_chc.coq.statements import preamble
from hflz_chc.coq.statements.errors import Untranslatable
from hflz_chc.terms import BOOL, INT, QUANTIFIERS, Number, Sort, Term, free_variables, linear, subterms

if TYPE_CHECKING:
    from hflz_chc.coq.statements.document import Document

Text = tuple[str, int]
"""With the level of its outermost notation in Coq's grammar."""

ATOM, APPLICATION, PRODUCT, SUM, RELATION, NOT, AND, OR, IFF, BINDER = 0, 10, 40, 50, 70, 75, 80, 85, 95, 200

_LARGE = 1000
"""In a term of more nodes as a tree, a part that occurs twice is named by a `let`, unless it is `_SMALL`."""
_SMALL = 12


def within(level: int, text: Text) -> str:
    return text[0] if text[1] <= level else f"({text[0]})"


def _equality(sort: Sort, left: str, right: str, depth: int = 1) -> Text:
    """Of two applications. Arrays are equal if they agree everywhere."""
    if sort.kind != "Array":
        return f"{left} = {right}", RELATION
    index = f"i'{depth}"
    inner = _equality(sort.args[1], f"{left} {index}", f"{right} {index}", depth + 1)
    return f"forall {index} : Z, {inner[0]}", BINDER


def _summands(term: Term) -> tuple[list[tuple[Term, Number]], Number]:
    """The terms of a sum with their factors, in their order, and its constant."""
    parts = [linear((1, each)) for each in (term.args if term.op == "+" else (term,))]
    return [pair for factors, _ in parts for pair in factors.items()], sum(constant for _, constant in parts)


class Printer:
    """For the terms of one scope, and those of `shapes.py`. Its methods recurse: see NOTE(depth).

    `variables` may also name compound terms, which are then not taken apart where they stand as values.
    Explicit text gives the type of each equation, which Coq is slow to infer among hundreds of names.
    """

    def __init__(self, document: "Document", variables: Mapping[Term, str], *, is_explicit: bool = False) -> None:
        self._document, self._variables, self._is_explicit = document, variables, is_explicit
        self._done: dict[tuple[Term, bool], Text] = {}
        self._shared: set[Term] = set()
        self._lets: list[str] = []

    def prop(self, term: Term) -> str:
        return within(IFF, self._whole(term, True))

    def value(self, term: Term, is_bare: bool = False) -> str:
        return within(BINDER if is_bare else ATOM, self._whole(term, False))

    def _whole(self, term: Term, is_prop: bool) -> Text:
        if term.size > _LARGE:
            uses = Counter(arg for each in subterms([term], self._variables, QUANTIFIERS) for arg in each.args)
            self._shared = {each for each, times in uses.items() if times > 1 and each.size > _SMALL}
            self._shared -= self._variables.keys()
        text = self._text(term, is_prop)
        return ("".join([*self._lets, text[0]]), BINDER) if self._lets else text

    def _text(self, term: Term, is_prop: bool) -> Text:
        if (term, is_prop) not in self._done:
            text = self._prop(term) if is_prop else self._value(term)
            if term in self._shared:
                name = self._document.fresh(f"part{len(self._lets) + 1}")
                self._lets.append(f"let {name} := {text[0]} in\n  ")
                text = name, ATOM
            self._done[term, is_prop] = text
        return self._done[term, is_prop]

    def _p(self, level: int, term: Term) -> str:
        return within(level, self._text(term, True))

    def _v(self, level: int, term: Term) -> str:
        return within(level, self._text(term, False))

    def _prop(self, term: Term) -> Text:
        args = term.args
        match term.op:
            case "const":
                return str(term.data), ATOM
            case "not" if args[0].op == "=" and args[0].args[0].sort is INT and not self._is_explicit:
                return "{0} <> {2}".format(*self.comparison(args[0])), RELATION
            case "not":
                return f"~ {self._p(APPLICATION, args[0])}", NOT
            case "and":
                return " /\\ ".join([self._p(NOT, each) for each in args]), AND
            case "or":
                return " \\/ ".join([self._p(NOT, each) for each in args]), OR
            case "ite":
                test, then, otherwise = [self._p(APPLICATION, each) for each in args]
                return f"({test} /\\ {then}) \\/ (~ {test} /\\ {otherwise})", OR
            case "=" if args[0].sort is BOOL:
                return f"{self._p(RELATION, args[0])} <-> {self._p(RELATION, args[1])}", IFF
            case "=" | "<=" if args[0].sort is INT:
                left, op, right = self.comparison(term)
                return (
                    self._equation(INT, f"({left})", f"({right})")
                    if op == "=" and self._is_explicit
                    else (f"{left} {op} {right}", RELATION)
                )
            case "below":
                return f"{self._v(SUM, args[0])} <= {self._v(SUM, args[1])}", RELATION
            case "=" | "same":
                level = ATOM if self._is_explicit else APPLICATION
                return self._equation(args[0].sort, self._v(level, args[0]), self._v(level, args[1]))
            case "forall" | "exists":
                free = {each: self._variables[each] for each in free_variables(term)}
                bound = self._document.bind(term.data, free)
                body = Printer(self._document, free | bound, is_explicit=self._is_explicit)._whole(args[0], True)
                return f"{term.op} {self._document.binders(bound)}, {body[0]}", BINDER
            case "apply":
                return self._applied(self._document.symbols[term.predicate], args)
        return self._equation(BOOL, self._v(ATOM if self._is_explicit else APPLICATION, term), "true")

    def _equation(self, sort: Sort, left: str, right: str) -> Text:
        if self._is_explicit and sort.kind != "Array":
            return f"@eq {self._document.sort(sort)} {left} {right}", APPLICATION
        return _equality(sort, left, right)

    def _applied(self, function: str, args: tuple[Term, ...]) -> Text:
        return " ".join([function, *[self._v(ATOM, each) for each in args]]), APPLICATION if args else ATOM

    def comparison(self, term: Term) -> tuple[str, str, str]:
        """Each summand stands on the side where it is positive."""
        summands, _ = _summands(term.args[0])
        left = [(base, factor) for base, factor in summands if factor > 0]
        right = [(base, -factor) for base, factor in summands if factor < 0]
        op, bound = term.op, term.args[1].data
        if op == "<=" and bound == -1:
            op, bound = "<", 0
        if not left:
            return self._sum([], -bound)[0], op, self._sum(right, 0)[0]
        return self._sum(left, 0)[0], op, self._sum(right, bound)[0]

    def _sum(self, summands: list[tuple[Term, Number]], constant: Number) -> Text:
        parts = []
        for base, factor in summands:
            scaled = (f"{abs(factor)} * " if abs(factor) != 1 else "") + self._v(
                PRODUCT if factor == 1 else APPLICATION, base
            )
            parts.append((factor < 0, scaled))
        if constant or not parts:
            parts.append((constant < 0, str(abs(constant))))
        if parts[0][0]:
            parts.sort(key=lambda part: part[0])
        text = "".join([f" {'-' if is_negative else '+'} {each}" for is_negative, each in parts[1:]])
        return ("-" if parts[0][0] else "") + parts[0][1] + text, SUM

    def _value(self, term: Term) -> Text:
        args, document = term.args, self._document
        document.sort(term.sort)
        if term.op == "var" or term in self._variables:
            return self._variables[term], ATOM
        match term.op:
            case "group":
                return self._text(args[0], False)
            case "const":
                return str(term.data).lower(), SUM if term.data < 0 else ATOM
            case "not":
                return self._applied("negb", args)
            case "and" | "or":
                operator = " && " if term.op == "and" else " || "
                return f"({operator.join([self._v(APPLICATION, each) for each in args])})%bool", APPLICATION
            case "ite":
                test, then, otherwise = [self._v(IFF, each) for each in args]
                return f"if {test} then {then} else {otherwise}", BINDER
            case "=" | "<=" if args[0].sort is INT:
                return "{} {}? {}".format(*self.comparison(term)), RELATION
            case "=" if args[0].sort is BOOL:
                return self._applied("Bool.eqb", args)
            case "=" if args[0].sort.group:
                test = self._applied(document.datatypes.decider(args[0].sort), args)[0]
                return f"if {test} then true else false", BINDER
            case "*" if args[0].op != "const":
                return f"{self._v(APPLICATION, args[0])} * {self._v(APPLICATION, args[1])}", PRODUCT
            case "+" | "*":
                return self._sum(*_summands(term))
            case "div" | "mod" if args[1].op == "const" and args[1].data:
                text = f"{self._v(APPLICATION, args[0])} {'/' if term.op == 'div' else 'mod'} {abs(args[1].data)}"
                return (f"- ({text})", SUM) if term.op == "div" and args[1].data < 0 else (text, PRODUCT)
            case "div" | "mod":
                document.need(preamble.DIVISION)
                return self._applied(f"e{term.op}", args)
            case "select":
                return self._applied(self._v(APPLICATION, args[0]), args[1:])
            case "store" | "const-array":
                return self._applied("store" if term.op == "store" else "constant", args)
            case "construct" | "field" if document.datatypes.is_hidden(
                (term if term.op == "construct" else args[0]).sort
            ):
                raise Untranslatable("a value of an uninterpreted sort has no translation to Coq")
            case "construct":
                return self._applied(document.datatypes.constructor(term.sort, term.data), args)
            case "size":
                return f"Z.of_nat ({self._applied(document.datatypes.size(args[0].sort), args)[0]})", APPLICATION
            case "is":
                return self._applied(document.datatypes.tester(args[0].sort, term.data), args)
            case "field":
                return self._applied(document.datatypes.selector(args[0].sort, *term.data), args)
            case "call" if term.function in document.symbols:
                return self._applied(document.symbols[term.function], args)
        for each in args:
            document.sort(each.sort)
        what = f"the function {term.function.name}" if term.op == "call" else f"`{term.op}` inside a value"
        raise Untranslatable(f"{what} has no translation to Coq")
