"""OCaml's structural comparison. It is exact except on the contents of containers and strings, which it guesses."""

from collections.abc import Sequence

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.encoding.heap import Variables
from hflz_ocaml.encoding.layout import Layout
from hflz_ocaml.encoding.symbolic import Value, as_term, as_tuple, is_number, positive
from hflz_ocaml.encoding.variants import Chain, Flat, Tree, size
from hflz_ocaml.ir.maps import MAP
from hflz_ocaml.ir.primitives import IDENTITIES, TOTAL
from hflz_ocaml.ir.types import FLOAT, STRING, Type, has_cells, is_mutable
from hflz_ocaml.lowering.comparisons import has_other_layout, is_unordered, may_be_cyclic
from hflz_ocaml.lowering.flows import within

_Outcome = tuple[Term, Term]
"""Whether two parts are equal, and whether the first is less."""


def compare(layout: Layout, operator: str, type: Type, left: Value, right: Value) -> Term:
    """Where the order is `partial` because of NaNs, `a <= b` is not the negation of `b < a`."""
    partial = operator not in TOTAL and FLOAT in within([type], into_functions=False)
    operator = {"compares_equal": "=", "compares_less": "<"}.get(operator, operator)
    or_equal = partial and operator in ("<=", ">=")
    if operator in (">", ">=" if or_equal else "<="):
        left, right = right, left
    if operator in IDENTITIES and is_mutable(type.resolved()):
        result = layout.region(type).same(left, right)
    elif operator in ("=", "<>", *IDENTITIES):
        result = terms.and_([equal for equal, _ in _outcomes(layout, partial, [type], [left], [right])])
    else:
        result = terms.boolean(or_equal)
        for equal, less in reversed(_outcomes(layout, partial, [type], [left], [right])):
            result = terms.or_([less, terms.and_([equal, result])])
    return result if or_equal or operator in ("=", "==", "<", ">") else terms.not_(result)


def _outcomes(
    layout: Layout, partial: bool, types: Sequence[Type], lefts: Sequence[Value], rights: Sequence[Value]
) -> list[_Outcome]:
    """The first that is not equal decides."""
    triples = zip(types, lefts, rights, strict=False)
    return [each for type, left, right in triples for each in _parts(layout, partial, type.resolved(), left, right)]


def _parts(layout: Layout, partial: bool, type: Type, left: Value, right: Value) -> list[_Outcome]:
    if isinstance(left, Term):
        other = as_term(right)
        less = terms.lt(left, other) if left.sort is terms.INT else terms.and_([terms.not_(left), other])
        is_ordered = is_number(left) if partial and type is FLOAT else terms.TRUE
        return [(terms.and_([is_ordered, terms.eq(left, other)]), terms.and_([is_ordered, less]))]
    form = layout.form(type) if layout.is_variant(type) else None
    if has_other_layout(type) or (is_unordered(type) and isinstance(form, Chain)):
        return [_guessed(layout, terms.TRUE, terms.FALSE)]
    if isinstance(form, Flat):
        left, right = _without_twins(layout, form, left), _without_twins(layout, form, right)
        found = _parts(layout, partial, type, form.tag(left), form.tag(right))
        if is_unordered(type):
            found = [_guessed(layout, terms.FALSE, found[0][0])]
        for constructor, types in form.carrying.items():
            here = terms.and_([form.test(left, constructor), form.test(right, constructor)])
            if here is not terms.FALSE:
                inner = _outcomes(
                    layout, partial, types, form.fields(left, constructor), form.fields(right, constructor)
                )
                # The first field of a local exception is compared by identity.
                inner += [_guessed(layout, terms.TRUE, terms.FALSE)] if constructor.local else []
                found += [(terms.implies(here, equal), terms.and_([here, less])) for equal, less in inner]
        return found
    if isinstance(form, Tree):
        has_maps = any(part.declaration is MAP for part in within([type]))
        if has_maps or any(each.original is not each for each in form.members):
            return [_guessed(layout, terms.TRUE, terms.FALSE)]
        return [_guessed(layout, *_trees(form, type, left, right))]
    if form or type is STRING or has_cells(type):
        return [_sequences(layout, partial, type, left, right)]
    if not is_mutable(type):
        return _outcomes(layout, partial, layout.inline_parts(type), as_tuple(left), as_tuple(right))
    region = layout.region(type)
    if not isinstance(region, Variables) or may_be_cyclic(type):
        return [_guessed(layout, terms.TRUE, terms.FALSE)]
    ((record, types),) = (type.members or {}).items()
    lefts, rights = [
        [region.read(value, i) if field.mutable else as_tuple(value)[i] for i, field in enumerate(record.fields)]
        for value in (left, right)
    ]
    return _outcomes(layout, partial, types, lefts, rights)


def _without_twins(layout: Layout, form: Flat, value: Value) -> Value:
    """The exception of a failed read equals its original."""
    for twin in form.twins:
        if twin.original in form.members:
            original = form.construct(twin.original, form.fields(value, twin))
            value = layout.builder.either(form.test(value, twin), original, value)
    return value


def _trees(form: Tree, type: Type, left: Value, right: Value) -> tuple[Term, Term]:
    tests = {each: (form.test(left, each), form.test(right, each)) for each in form.members}
    constant = terms.or_([terms.and_(both) for each, both in tests.items() if not each.fields])
    alike = terms.or_([terms.and_(both) for each, both in tests.items() if each.fields])
    if any(map(has_other_layout, within([type], into_functions=False))):
        return alike, constant
    return terms.and_([alike, terms.eq(size(left), size(right))]), constant


def _sequences(layout: Layout, partial: bool, type: Type, left: Value, right: Value) -> _Outcome:
    if left is right and not is_mutable(type) and not (partial and FLOAT in within([type])):
        return terms.TRUE, terms.FALSE
    alike, (some, other) = terms.eq(size(left), size(right)), (positive(size(left)), positive(size(right)))
    certain = terms.and_([terms.not_(some), terms.not_(other)])
    if type is STRING:
        certain = terms.or_([certain, terms.and_([alike, terms.eq(*[as_term(as_tuple(s)[1]) for s in (left, right)])])])
    equal, less = _guessed(layout, terms.and_([alike, some, other, terms.boolean(type is not STRING)]), certain)
    return equal, terms.and_([other, terms.or_([terms.not_(some), less])])


def _guessed(layout: Layout, possibly: Term, certainly: Term) -> _Outcome:
    equal = terms.or_([certainly, terms.and_([possibly, layout.builder.guess(terms.BOOL)])])
    return equal, terms.and_([terms.not_(equal), layout.builder.guess(terms.BOOL)])
