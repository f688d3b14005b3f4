"""OCaml's equality and order on data."""

from collections.abc import Callable, Sequence

from hflz_chc import terms
from hflz_chc.terms import BOOL, FALSE, INT, TRUE, Term, and_, ite, not_, or_
from hflz_ocaml.induction.translation.datatypes import has_constructor, through_choices
from hflz_ocaml.induction.translation.theory import Origin, Theory
from hflz_ocaml.induction.translation.values import Location, Untranslatable, Value, as_term, as_tuple, leaves
from hflz_ocaml.ir import core
from hflz_ocaml.ir.maps import MAP
from hflz_ocaml.ir.predefined import EXCEPTIONS
from hflz_ocaml.ir.primitives import EQUALITIES, IDENTITIES, SIGNS
from hflz_ocaml.ir.types import FLOAT, STRING, Type, has_cells, is_mutable
from hflz_ocaml.lowering.comparisons import compares_boxes, has_other_layout, is_shallow, is_unordered, may_meet_cycle
from hflz_ocaml.lowering.flows import within

_ON_INTEGERS: dict[tuple[int, ...], Callable[[Term, Term], Term]] = {
    (): lambda left, right: FALSE,
    (0,): terms.eq,
    (-1, 1): lambda left, right: not_(terms.eq(left, right)),
    (-1,): terms.lt,
    (-1, 0): terms.le,
    (1,): terms.gt,
    (0, 1): terms.ge,
    (-1, 0, 1): lambda left, right: TRUE,
}


class Comparer:
    """`orders_strings` says that strings were ordered by their numbers, which is right only with few literals."""

    def __init__(self, theory: Theory) -> None:
        self._theory, self._datatypes = theory, theory.datatypes
        self.orders_strings = False

    def compare(self, node: core.Primitive, left: Value, right: Value) -> Term:
        type, signs = node.args[0].type.resolved(), SIGNS[node.name]
        is_equality = node.name in (*EQUALITIES, *IDENTITIES)
        if node.name in IDENTITIES and is_mutable(type):
            if has_cells(type):
                raise Untranslatable("physical equality of arrays")
            is_same = _locations(left) == _locations(right)
            return terms.boolean(is_same == (0 in signs))
        if compares_boxes(node):
            raise Untranslatable("physical equality of immutable data")
        if type is FLOAT:
            return self._theory.unknown("float_test", [as_term(left), as_term(right)], BOOL, node.name)
        if may_meet_cycle(node):
            raise Untranslatable("a comparison of data that may be cyclic")
        parts = [type] if is_equality and is_shallow(node) else within([type])
        if not all(map(self._is_transparent, parts)):
            raise Untranslatable("a comparison of data that holds floats, functions, exceptions or containers")
        if not is_equality and any(map(is_unordered, parts)):
            raise Untranslatable("the order of extensions")
        self.orders_strings |= not is_equality and STRING in parts
        lefts, rights = leaves(left), leaves(right)
        if [each.sort for each in lefts] != [each.sort for each in rights]:
            raise Untranslatable("a value of several types")
        if [each.sort for each in lefts] == [INT]:
            return _compare_integers(signs, lefts[0], rights[0])
        if is_equality:
            equal = and_([_equal(one, other) for one, other in zip(lefts, rights, strict=True)])
            return equal if 0 in signs else not_(equal)
        less = self._less(rights, lefts) if node.name in (">", "<=") else self._less(lefts, rights)
        return not_(less) if 0 in signs else less

    def _is_transparent(self, type: Type) -> bool:
        """Whether OCaml sees of it just what its terms have."""
        is_hidden = type is FLOAT or has_cells(type) or has_other_layout(type) or type.declaration in (MAP, EXCEPTIONS)
        is_hidden |= any(each.local for each in type.members or ())
        return not is_hidden and not self._datatypes.is_changed(type)

    def _less(self, lefts: Sequence[Term], rights: Sequence[Term]) -> Term:
        result = FALSE
        for left, right in reversed(list(zip(lefts, rights, strict=True))):
            less = self._term_less(left, right)
            result = less if result is FALSE else ite(terms.eq(left, right), result, less)
        return result

    def _term_less(self, left: Term, right: Term) -> Term:
        if left.sort is INT or left.sort is BOOL:
            return terms.lt(left, right) if left.sort is INT else and_([not_(left), right])
        return self._theory.defined(Origin("less", spelling="{0} < {1}"), [left, right], BOOL, self._datatype_less)

    def _datatype_less(self, params: Sequence[Term]) -> Term:
        left, right = params
        variants = sorted(self._datatypes.variants[left.sort], key=lambda each: each.constructor.tag)
        result = FALSE
        for position, variant in reversed(list(enumerate(variants))):
            fields = [leaves(self._datatypes.fields(each, variant)) for each in params]
            is_later = or_([has_constructor(each.name, right) for each in variants[position + 1 :]])
            own = ite(has_constructor(variant.name, right), self._less(fields[0], fields[1]), is_later)
            result = own if variant is variants[-1] else ite(has_constructor(variant.name, left), own, result)
        return result


def _locations(record: Value) -> list[Location]:
    """They are its identity. Two names for one record may have different terms for its other fields."""
    return [field for field in as_tuple(record) if isinstance(field, Location)]


def _equal(left: Term, right: Term) -> Term:
    if left.op == right.op == "construct" and left.data == right.data:
        return and_([_equal(one, other) for one, other in zip(left.args, right.args, strict=True)])
    if right.op == "construct":
        left, right = right, left
    if left.op == "construct" and not left.args:
        return has_constructor(left.data, right)
    if left.op == "construct" and right.op == "ite":
        return through_choices(right, lambda part: (terms.eq if part is right else _equal)(left, part)) or FALSE
    return terms.eq(left, right)


def _compare_integers(signs: tuple[int, ...], left: Term, right: Term) -> Term:
    """`compare a b < 0` becomes `a < b`."""
    if right.op == "const" and (operands := _compared(left)):
        signs = tuple([sign for sign in (-1, 0, 1) if (sign > right.data) - (sign < right.data) in signs])
        left, right = operands
    return _ON_INTEGERS[signs](left, right)


def _compared(term: Term) -> tuple[Term, Term] | None:
    """The integers of which this is the result of `compare`."""
    if term.op == "ite" and term.args[2].op == "ite" and (equal := term.args[2].args[0]).op == "=":
        rest = ite(equal, terms.num(0), terms.num(1))
        for left, right in equal.args, equal.args[::-1]:
            if left.sort is INT and term is ite(terms.lt(left, right), terms.num(-1), rest):
                return left, right
    return None
