"""Integer measures of datatype values, defined by structural recursion. Only models mention them."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from hflz_chc.terms.arithmetic import add, ge, num
from hflz_chc.terms.connectives import ite
from hflz_chc.terms.sorts import INT, Sort
from hflz_chc.terms.term import Term, node
from hflz_chc.terms.theories import by_constructor, field, is_


class Fold(NamedTuple):
    """One of five kinds, most about a `constructor` and its field at `position`.

    `count`: how often the constructor occurs. `sum`: the total of the field over those occurrences. `depth`: how often
    the field can be followed. `last`: the field in the innermost of a chain of the constructor. `height`: as of a tree.
    """

    kind: str
    constructor: str = ""
    position: int = 0

    def name(self, sort: Sort) -> str:
        return f"{self.kind}!{self.constructor}!{self.position}!{sort.name}"

    @property
    def is_natural(self) -> bool:
        return self.kind in ("count", "depth", "height")


def fold(measure: Fold, term: Term) -> Term:
    """`measure` is one of the `folds_of` the term's sort."""
    return node("fold", INT, (term,), measure)


def contained(sort: Sort) -> list[Sort]:
    """The datatypes in the fields of `sort`, and in theirs. `sort` itself is among them if it is recursive."""
    found: list[Sort] = []
    stack = [sort]
    while stack:
        for constructor in stack.pop().constructors:
            new = list(dict.fromkeys(each for _, each in constructor.fields if each.group and each not in found))
            found += new
            stack += new
    return found


def folds_of(sort: Sort) -> Iterator[Fold]:
    for inner in dict.fromkeys([sort, *contained(sort)]):
        for name, fields in inner.constructors:
            yield Fold("count", name)
            yield from (Fold("sum", name, i) for i, (_, each) in enumerate(fields) if each is INT)
    for name, fields in sort.constructors:
        if sort in [each for _, each in fields]:
            yield from (Fold("depth", name, i) for i, (_, each) in enumerate(fields) if each is sort)
            yield from (Fold("last", name, i) for i, (_, each) in enumerate(fields) if each is INT)
    yield Fold("height")


def _case(measure: Fold, constructor: str, term: Term) -> Term:
    """The definition of the fold, for a `term` that `constructor` built."""
    sort = term.sort
    fields = [field(constructor, i, term) for i in range(len(sort.constructor(constructor).fields))]
    children = [each for each in fields if each.sort is sort]
    own = constructor == measure.constructor
    match measure.kind:
        case "count" | "sum":
            here = [num(1)] if measure.kind == "count" else fields[measure.position : measure.position + 1]
            below = [fold(measure, each) for each in fields if each.sort.group and measure in folds_of(each.sort)]
            return add([num(0), *[each for each in here if own and each.sort is INT], *below])
        case "depth" if own:
            return add([num(1), fold(measure, fields[measure.position])])
        case "last" if own:
            return ite(is_(constructor, children[0]), fold(measure, children[0]), fields[measure.position])
        case "height" if children:
            heights = [fold(measure, each) for each in children]
            return add([num(1), reduce(lambda left, right: ite(ge(left, right), left, right), heights)])
    return num(0)


def fold_definition(measure: Fold, term: Term) -> Term:
    """One unfolding of the fold."""
    names = [name for name, _ in term.sort.constructors if term.op != "construct" or name == term.data]
    return by_constructor(term, [(name, _case(measure, name, term)) for name in names])
