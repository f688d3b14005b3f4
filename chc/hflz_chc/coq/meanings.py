"""Axiomatise each operator, by facts about one term that Coq proves with a fixed tactic."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from hflz_chc.coq.arithmetic import unknowns
from hflz_chc.coq.scopes import Fact, Scope, instance
from hflz_chc.coq.statements.document import Document
from hflz_chc.coq.statements.printing import Printer
from hflz_chc.coq.statements.shapes import Assumption, below, element, grouped, same, selected, size, with_args
from hflz_chc.terms import BOOL, INT, QUANTIFIERS, Term, add, neg, num, scale
from hflz_chc.terms.arithmetic import is_partial
from hflz_chc.terms.folds import contained
from hflz_chc.terms.term import node

_ZERO = num(0)
_BY_SIGN = (
    "unfold ediv, emod in *; destruct (Z.eqb_spec v'1 0); [lia |]; destruct (Z.ltb_spec 0 v'1); "
    "Z.div_mod_to_equations; lia"
)


def parts(term: Term) -> list[Term]:
    """The terms that matter wherever this one does. The `meaning` of a term brings in any others."""
    if term.op in (*QUANTIFIERS, "apply", "ite", "store", "const-array") or (term.op, term.sort) == ("group", BOOL):
        return []
    return [each for arg in term.args for each in (unknowns([arg]) if arg.sort is INT else [grouped(arg)])]


def meaning(term: Term, document: Document) -> Iterator[Fact]:
    """For an atom, or for one of its `parts` at any depth."""
    args = term.args
    if term.op == "group":
        yield from _truth(args[0], document)
    elif term.op == "same" and args[0].sort is BOOL:
        for first in True, False:
            for second in True, False:
                yield instance(partial(_agreement, first, second), args, "destruct v'0, v'1; congruence")
    elif term.op == "ite" and term.sort.kind != "Array":
        yield from _choice(term, lambda each: each, [])
    elif term.op in ("div", "mod"):
        yield from _division(term)
    elif term.op == "select":
        yield from _read(args[0], args[1])
    elif term.op == "construct":
        yield from _built(term)
    elif term.op in ("is", "field"):
        yield from _cases(args[0])
    elif term.op == "size":
        yield instance(lambda value: [(below(_ZERO, size(value)), False)], args, "lia")
    if term.sort.group and not term.sort.is_opaque and term.sort not in contained(term.sort):
        yield from _cases(term)


def _agreement(first: bool, second: bool, left: Term, right: Term) -> list[Assumption]:
    return [(grouped(left), first), (grouped(right), second), (same(left, right), first != second)]


def _truth(test: Term, document: Document) -> Iterator[Fact]:
    """A `bool` is `true` just if the formula that it computes holds."""
    if test.op == "const":
        yield instance(lambda: [(grouped(test), not test.data)], [], "congruence")
        return
    sort = test.args[0].sort
    if sort.group:
        tactic = f"destruct ({document.datatypes.decider(sort)} v'0 v'1); congruence"
    else:
        tactic = "destruct v'0; intuition congruence" if test.op == "ite" else "lia"
    for sign in True, False:
        if sort is INT:
            yield Fact(((grouped(test), sign), (test, not sign)), partial(_compared, test, sign))
        else:
            yield instance(partial(_computes, test, sign), test.args, tactic)


def _computes(test: Term, sign: bool, *args: Term) -> list[Assumption]:
    return [(grouped(with_args(test, args)), sign), (with_args(test, [grouped(each) for each in args]), not sign)]


def _compared(test: Term, sign: bool, scope: Scope) -> str:
    scope.formula(test)
    left, op, right = Printer(scope.document, scope.values).comparison(test)
    computed, stated = f"(v'0 {op}? v'1) = true", f"v'0 {op} v'1"
    premises = f"{computed} -> ~ {stated}" if sign else f"~ {computed} -> {stated}"
    name = scope.document.auxiliary(f"forall v'0 v'1 : Z, {premises} -> False", "intros; lia")
    return f"{name} ({left}) ({right})"


def _choice(term: Term, observed: Callable[..., Term], extra: Sequence[Term]) -> Iterator[Fact]:
    def shape(sign: bool, test: Term, then: Term, otherwise: Term, *more: Term) -> list[Assumption]:
        whole = observed(with_args(term, [test, then, otherwise]), *more)
        return [(grouped(test), sign), (same(whole, observed(then if sign else otherwise, *more)), False)]

    for sign in True, False:
        yield instance(partial(shape, sign), [*term.args, *extra], "apply h'1; destruct v'0; intros; congruence")


def _division(term: Term) -> Iterator[Fact]:
    def shape(number: int, left: Term, right: Term = term.args[1]) -> list[Assumption]:
        quotient, rest = node("div", INT, (left, right)), node("mod", INT, (left, right))
        if right.op == "const" and right.data:
            facts = same(left, add([scale(right.data, quotient), rest])), below(_ZERO, rest)
            return [((*facts, below(rest, num(abs(right.data) - 1)))[number], False)]
        return [
            [(same(right, _ZERO), False), (same(left, add([product(right, quotient), rest])), False)],
            [(same(right, _ZERO), False), (below(_ZERO, rest), False)],
            [(below(right, _ZERO), False), (below(right, rest), True)],
            [(below(_ZERO, right), False), (below(neg(grouped(right)), rest), True)],
        ][number]

    if is_partial(term):
        yield from (instance(partial(shape, number), term.args, _BY_SIGN) for number in range(4))
    else:
        yield from (instance(partial(shape, n), term.args[:1], "Z.div_mod_to_equations; lia") for n in range(3))


def product(left: Term, right: Term) -> Term:
    return node("*", INT, (grouped(left), grouped(right)))


def _read(array: Term, index: Term) -> Iterator[Fact]:
    def at(table: Term, place: Term) -> Term:
        return node("select", table.sort.args[1], (table, place))

    def written(is_hit: bool, old: Term, place: Term, value: Term, index: Term) -> list[Assumption]:
        found = same(at(with_args(array, [old, place, value]), index), value if is_hit else element(old, index))
        return [(same(index, place), is_hit), (found, False)]

    if array.op == "ite":
        yield from _choice(array, at, [index])
    elif array.op == "const-array":
        yield _evident(lambda value, index: (same(at(with_args(array, [value]), index), value), True), array, index)
    elif array.op == "store":
        tactic = "apply h'1; unfold store; destruct (Z.eqb_spec v'3 v'1); intros; congruence"
        yield from (instance(partial(written, is_hit), [*array.args, index], tactic) for is_hit in (True, False))


def _evident(claim: Callable[..., Assumption], term: Term, *extra: Term) -> Fact:
    """What follows by computation, whatever the term's arguments are."""

    def shape(*args: Term) -> list[Assumption]:
        formula, holds = claim(*args)
        return [(formula, not holds)]

    return instance(shape, [*term.args, *extra], "first [ apply h'0; intros; reflexivity | discriminate h'0 ]")


def _tested(name: str, term: Term) -> Term:
    return node("is", BOOL, (term,), name)


def _built(term: Term) -> Iterator[Fact]:
    def test(name: str, *args: Term) -> Assumption:
        return _tested(name, with_args(term, args)), name == term.data

    def field(position: int, *args: Term) -> Assumption:
        return same(selected(term.sort, term.data, with_args(term, args))[position], args[position]), True

    yield from (_evident(partial(test, name), term) for name, _ in term.sort.constructors)
    yield from (_evident(partial(field, position), term) for position in range(len(term.args)))


def _cases(term: Term) -> Iterator[Fact]:
    def rebuilt(name: str, value: Term) -> list[Assumption]:
        built = node("construct", value.sort, tuple(selected(value.sort, name, value)), name)
        return [(_tested(name, value), True), (same(value, built), False)]

    if term.op != "construct":
        names = [name for name, _ in term.sort.constructors]
        yield instance(lambda value: [(_tested(name, value), False) for name in names], [term], "destruct v'0; auto")
        tactic = "destruct v'0; first [ discriminate h'0 | apply h'1; reflexivity ]"
        yield from (instance(partial(rebuilt, name), [term], tactic) for name in names)


def growth(term: Term, document: Document) -> Iterator[Fact]:
    """A constructor's value is larger than each of its fields, and so is none of its own parts."""

    def shape(position: int, *args: Term) -> list[Assumption]:
        return [(below(size(with_args(term, args)), size(args[position])), True)]

    for position, each in enumerate(term.args):
        if each.sort.group and not each.sort.is_opaque:
            total = document.datatypes.total([(f"v'{i}", arg.sort) for i, arg in enumerate(term.args)])
            part = f"{document.datatypes.size(each.sort)} v'{position}"
            document.datatypes.size(term.sort)
            tactic = f"change (Z.of_nat ({total}) <= Z.of_nat ({part})) in h'0; lia"
            yield instance(partial(shape, position), term.args, tactic)


def congruence(first: Term, second: Term) -> Fact:
    """For two applications of one operator. An array among the arguments is the same term in both, as is a divisor
    that is a numeral."""
    width = 1 if first.op in ("div", "mod") and not is_partial(first) else len(first.args)
    differing = [i for i in range(width) if first.args[i] is not second.args[i]]

    def shape(*args: Term) -> list[Assumption]:
        left, others = [*args[:width], *first.args[width:]], dict(zip(differing, args[width:], strict=True))
        whole = same(with_args(first, left), with_args(first, [others.get(i, each) for i, each in enumerate(left)]))
        return [(whole, False), *[(same(left[i], others[i]), True) for i in differing]]

    args = [*first.args[:width], *[second.args[i] for i in differing]]
    return instance(shape, args, "apply h'0; subst; intros; reflexivity")
