"""Print terms in the language of models, as far as that goes."""

from collections.abc import Mapping

from hflz.temporal.models.types import NUMBER, Type
from hflz_chc.terms import Number, Sort, Term
from hflz_chc.terms.infix import AND, COMPARISON, MODEL_WORDS, NOT, OR, Form, Infix, Sides, separated


def expression(term: Term, types: Mapping[Term, Type] = {}) -> str:
    """A variable that has an enumeration among the `types` is compared with the names of its values."""
    return _Notation(types).text(term)


class _Notation(Infix):
    def __init__(self, types: Mapping[Term, Type]) -> None:
        super().__init__(MODEL_WORDS)
        self._types = types

    def form(self, term: Term) -> Form:
        if term.op in ("and", "or"):
            return AND if term.op == "and" else OR, separated(term.args, f" {term.op} ", NOT)
        return self.form(term.args[0]) if term.op == "to_real" else super().form(term)

    def numeral(self, value: Number, sort: Sort) -> str:
        return NUMBER.show(value)

    def inequality(self, coefficients: Mapping[Term, Number], op: str, bound: Number, sort: Sort) -> Form:
        sides = Sides.of(coefficients, op, bound, sort)
        if sides.left[0] and sides.right[0]:
            return self.compared(sides.strict())
        sides = sides if sides.left[0] else sides.mirrored()
        [(variable, factor), *others], value = sides.left[0].items(), int(sides.right[1])
        names = self._types[variable].names if variable in self._types and factor == 1 and not others else ()
        if 0 <= value < len(names):
            return COMPARISON, [(variable, COMPARISON), f" {sides.op} {names[value]}"]
        return self.compared(sides)
