"""Print terms in infix notation, for formulas, OCaml and models. See NOTE(depth).

A language is a table of words, and a subclass of `Infix` for what only it has.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hflz_chc.terms.arithmetic import Linear, Number, linear
from hflz_chc.terms.sorts import BOOL, INT, REAL, Sort
from hflz_chc.terms.term import Term

BINDER, ARROW, IFF, IMPLIES, OR, AND, NOT, COMPARISON, CONS, SUM, PRODUCT, MINUS, APPLICATION, PRIMARY = range(14)
"""How tightly an expression binds."""

Words = Mapping[str, str]
"""The word for each operator. `iff` is `=` on Booleans. A division whose word ends in `(` is written as a call."""

FORMULA_WORDS = {"and": "/\\", "or": "\\/", "!=": "!=", "iff": "<=>", "%": "%"}
OCAML_WORDS = {"and": "&&", "or": "||", "!=": "<>", "div": "/", "mod": "mod"}
MODEL_WORDS = {"and": "and", "or": "or", "!=": "!=", "div": "div", "mod": "mod", "/": "/"}

Piece = str | tuple[Term, int]
"""Text, or an operand and the loosest level that it may have without parentheses."""

Form = tuple[int, list[Piece]]
"""The level of a node, and how it is written."""


class Sides(NamedTuple):
    """A comparison of numbers whose coefficients are all positive."""

    left: Linear
    op: str
    right: Linear
    sort: Sort

    @classmethod
    def of(cls, coefficients: Mapping[Term, Number], op: str, bound: Number, sort: Sort) -> "Sides":
        left = {base: value for base, value in coefficients.items() if value > 0}
        return cls((left, 0), op, ({base: -value for base, value in coefficients.items() if value < 0}, bound), sort)

    def strict(self) -> "Sides":
        """`x < y` for `x <= y - 1`."""
        if self.op == "<=" and self.sort is INT and self.right[1] == -1:
            return self._replace(op="<", right=(self.right[0], 0))
        return self

    def mirrored(self) -> "Sides":
        """`y >= x - 2` for `x <= y + 2`."""
        return Sides((self.right[0], 0), self.op.replace("<", ">"), (self.left[0], -self.right[1]), self.sort)

    def with_constant_left(self) -> "Sides":
        """`x + 2 <= y` for `x <= y - 2`."""
        return self._replace(left=(self.left[0], -self.right[1]), right=(self.right[0], 0))


class Infix:
    def __init__(self, words: Words) -> None:
        self.words = words

    def text(self, term: Term, context: int = BINDER) -> str:
        return self.written(self.form(term), context)

    def written(self, form: Form, context: int = BINDER) -> str:
        text = "".join([each if isinstance(each, str) else self.text(*each) for each in form[1]])
        return f"({text})" if form[0] < context else text

    def form(self, term: Term) -> Form:
        op, args = term.op, term.args
        if op == "var":
            return PRIMARY, [term.name]
        if op == "const" and term.sort is BOOL:
            return PRIMARY, ["true" if term.data else "false"]
        if term.sort in (INT, REAL) and (op in ("const", "+") or (op == "*" and args[0].op == "const")):
            return self.sum(linear((1, term)), term.sort)
        if op in ("and", "or"):
            level = AND if op == "and" else OR
            return level, separated(args, f" {self.words[op]} ", level)
        if op in ("=", "<=", "<"):
            return self.comparison(args[0], op, args[1])
        if op == "not" and args[0].op == "=":
            return self.comparison(args[0].args[0], "!=", args[0].args[1])
        if op == "not":
            return NOT, ["not ", (args[0], PRIMARY)]
        if op == "ite":
            return BINDER, ["if ", (args[0], BINDER), " then ", (args[1], BINDER), " else ", (args[2], BINDER)]
        if op != "*" and op not in self.words:
            return self.other(term)
        word = self.words.get(op, op)
        return _call(word, args) if word.endswith("(") else binary(args[0], word, args[1], PRODUCT)

    def other(self, term: Term) -> Form:
        """A node that the language has no word for."""
        return _call(f"{term.op}(", term.args)

    def numeral(self, value: Number, sort: Sort) -> str:
        """Of a value that is not negative."""
        return str(value)

    def comparison(self, left: Term, op: str, right: Term) -> Form:
        if left.sort in (INT, REAL):
            return self.inequality(linear((1, left))[0], op, right.data, left.sort)
        if left.sort is BOOL and op == "=" and "iff" in self.words:
            return binary(left, self.words["iff"], right, IFF)
        return binary(left, self.words.get(op, op), right, COMPARISON)

    def inequality(self, coefficients: Mapping[Term, Number], op: str, bound: Number, sort: Sort) -> Form:
        """Or an equation. A constant is added rather than subtracted."""
        sides = Sides.of(coefficients, op, bound, sort).strict()
        return self.compared(sides.with_constant_left() if sides.right[0] and sides.right[1] < 0 else sides)

    def compared(self, sides: Sides) -> Form:
        left, right = self.sum(sides.left, sides.sort)[1], self.sum(sides.right, sides.sort)[1]
        return COMPARISON, [*left, f" {self.words.get(sides.op, sides.op)} ", *right]

    def sum(self, total: Linear, sort: Sort) -> Form:
        """What is subtracted comes last."""
        summands: list[tuple[Term | None, Number]] = list(total[0].items())
        if total[1] or not summands:
            summands.append((None, total[1]))
        summands.sort(key=lambda summand: summand[1] < 0)
        pieces: list[Piece] = []
        for i, (base, factor) in enumerate(summands):
            if factor < 0:
                pieces.append(" - " if i else "-")
            elif i:
                pieces.append(" + ")
            if base is None:
                pieces.append(self.numeral(max(factor, -factor), sort))
            elif abs(factor) != 1:
                pieces += [f"{self.numeral(max(factor, -factor), sort)} * ", (base, APPLICATION)]
            else:
                pieces.append((base, PRODUCT if i or factor > 0 else APPLICATION))
        if len(summands) > 1:
            return SUM, pieces
        if factor.denominator != 1 or (base is not None and abs(factor) != 1):
            return PRODUCT, pieces
        return MINUS if factor < 0 else PRIMARY, pieces


def binary(left: Term, word: str, right: Term, level: int) -> Form:
    """Only products group to the left."""
    return level, [(left, level if level == PRODUCT else level + 1), f" {word} ", (right, level + 1)]


def separated(operands: Iterable[Term], separator: str, context: int) -> list[Piece]:
    pieces: list[Piece] = []
    for operand in operands:
        pieces += [separator, (operand, context)]
    return pieces[1:]


def _call(opening: str, args: Iterable[Term]) -> Form:
    return PRIMARY, [opening, *separated(args, ", ", BINDER), ")"]
