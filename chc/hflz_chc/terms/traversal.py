"""Walking and rewriting terms. Each shared node is visited once, and only nested quantifiers recurse."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from weakref import WeakKeyDictionary

from hflz_chc.terms import arithmetic, connectives, theories
from hflz_chc.terms.sorts import INT, REAL, Sort
from hflz_chc.terms.term import VARIABLES, Term, boolean, node, var

QUANTIFIERS = ("forall", "exists")

_COMPARISONS = ("<=", "<")
_BUILDERS: dict[str, Callable[..., Term]] = {
    "not": connectives.not_,
    "ite": connectives.ite,
    "=": connectives.eq,
    "*": arithmetic.mul,
    "div": arithmetic.div,
    "mod": arithmetic.mod,
    "/": arithmetic.real_div,
    "to_real": arithmetic.to_real,
    "to_int": arithmetic.to_int,
    "select": theories.select,
}
_FLAT_BUILDERS: dict[str, Callable[[Sequence[Term]], Term]] = {
    "and": connectives.and_,
    "or": connectives.or_,
    "+": arithmetic.add,
}


_FREE: WeakKeyDictionary[Term, list[Term]] = WeakKeyDictionary()
"""The free variables of each quantifier, which substitution asks for at every level of a nest."""


def rebuild(term: Term, args: Sequence[Term]) -> Term:
    """`term` with other arguments of the same sorts, simplified."""
    op, args = term.op, tuple(args)
    if args == term.args:
        return term
    if op in _COMPARISONS:
        return arithmetic.compare(op, args[0], args[1])
    if op in _BUILDERS:
        return _BUILDERS[op](*args)
    if op in _FLAT_BUILDERS:
        return _FLAT_BUILDERS[op](args)
    if op == "is":
        return theories.is_(term.data, args[0])
    if op == "field":
        return theories.field(term.data[0], term.data[1], args[0])
    if op in QUANTIFIERS:
        return connectives.quantifier(op, term.data, args[0])
    if op == "bv":
        return theories.folded(node(op, term.sort, args, term.data))
    return node(op, term.sort, args, term.data)


def subterms(roots: Iterable[Term], skip: Container[Term] = (), opaque: Container[str] = ()) -> list[Term]:
    """Each distinct subterm after its arguments, leaving out `skip` and not looking inside `opaque` operators."""
    done: dict[Term, None] = {}
    path: list[Term] = []
    stack = [iter(roots)]
    while stack:
        for term in stack[-1]:
            if term not in done and term not in skip:
                if term.args and term.op not in opaque:
                    path.append(term)
                    stack.append(iter(term.args))
                    break
                done[term] = None
        else:
            stack.pop()
            if path:
                done[path.pop()] = None
    return list(done)


def comparisons(roots: Iterable[Term]) -> list[Term]:
    """The subterms that compare numbers."""
    return [each for each in subterms(roots) if each.op in ("=", *_COMPARISONS) and each.args[0].sort in (INT, REAL)]


def subterms_with(kinds: int, roots: Iterable[Term]) -> list[Term]:
    """Those of the `subterms` that have one of these kinds."""
    done: dict[Term, None] = {}
    path: list[Term] = []
    stack = [iter(roots)]
    while stack:
        for term in stack[-1]:
            if term.has & kinds and term not in done:
                path.append(term)
                stack.append(iter(term.args))
                break
        else:
            stack.pop()
            if path:
                done[path.pop()] = None
    return list(done)


def free_variables(*terms: Term) -> list[Term]:
    """In order of first occurrence."""
    return _free_variables(terms)


def _free_variables(terms: Sequence[Term]) -> list[Term]:
    found: dict[Term, None] = {}
    seen: set[Term] = set()
    stack = list(terms[::-1])
    while stack:
        term = stack.pop()
        if term.op == "var":
            found[term] = None
        elif term.has & VARIABLES and term not in seen:
            seen.add(term)
            if term.op not in QUANTIFIERS:
                stack += term.args[::-1]
                continue
            if term not in _FREE:
                bound = set(term.data)
                _FREE[term] = [inner for inner in _free_variables(term.args) if inner not in bound]
            found.update(dict.fromkeys(_FREE[term]))
    return list(found)


def substitute(term: Term, mapping: Mapping[Term, Term]) -> Term:
    """Replace free variables, all at once and without capture. On constants this evaluates the term."""
    if not term.args:
        return mapping.get(term, term)
    return arithmetic.evaluated(term, mapping) or substitute_all([term], mapping)[0]


def substitute_all(terms: Sequence[Term], mapping: Mapping[Term, Term]) -> list[Term]:
    new: dict[Term, Term] = {}
    image: list[Term] = []
    rest = iter(terms)
    above: list[tuple[Term, list[Term], Iterator[Term]]] = []
    while True:
        for term in rest:
            if not term.args:
                image.append(mapping.get(term, term))
            elif term in new:
                image.append(new[term])
            elif term.op in QUANTIFIERS:
                new[term] = _substitute_under(term, mapping)
                image.append(new[term])
            else:
                above.append((term, image, rest))
                image, rest = [], iter(term.args)
                break
        else:
            if not above:
                return image
            args, (term, image, rest) = image, above.pop()
            new[term] = term = rebuild(term, args)
            image.append(term)


def _substitute_under(term: Term, mapping: Mapping[Term, Term]) -> Term:
    inner = {free: mapping.get(free, free) for free in free_variables(term)}
    names = Names(variable.name for variable in free_variables(*inner.values()))
    bound = [names.variable(variable.name, variable.sort) for variable in term.data]
    inner.update(zip(term.data, bound, strict=True))
    return connectives.quantifier(term.op, bound, substitute(term.args[0], inner))


def rewrite(term: Term, rule: Callable[[Term], Term]) -> Term:
    """Apply `rule` to every node from the leaves up. It must not introduce variables that a quantifier binds."""
    new: dict[Term, Term] = {}
    for part in subterms([term]):
        new[part] = rule(rebuild(part, [new[arg] for arg in part.args]))
    return new[term]


def with_constructor(term: Term, subject: Term, name: str) -> Term:
    """`term` where `subject` is known to have this constructor."""
    known = {theories.is_(each.name, subject): boolean(each.name == name) for each in subject.sort.constructors}
    return rewrite(term, lambda part: known.get(part, part))


class Names:
    """A supply of names that differ from each other and from those `taken`: `x`, `x_1`, `x_2`, ..."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = dict.fromkeys(taken, 0)

    def fresh(self, base: str) -> str:
        name = base
        while name in self._taken:
            self._taken[base] += 1
            name = f"{base}_{self._taken[base]}"
        self._taken[name] = 0
        return name

    def variable(self, base: str, sort: Sort) -> Term:
        return var(self.fresh(base), sort)
