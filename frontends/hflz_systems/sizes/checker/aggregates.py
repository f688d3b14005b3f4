"""Takes `count`, `min` and `max` over processes out of a query, and puts facts about them in their place."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Term
from hflz_chc.terms.term import CALLS
from hflz_systems.language.families import Family, bound_variables, free_variables

_X = terms.var("#x")
_ZERO, _ONE = terms.num(0), terms.num(1)


def without_aggregates(family: Family, facts: Sequence[Term]) -> list[Term]:
    """These facts are satisfiable if the given ones are."""
    whole = terms.and_(facts)
    if not whole.has & CALLS:
        return [whole]
    removal = _Removal(family, whole := terms.rewrite(whole, _spelled_out))
    return [terms.rewrite(whole, removal.removed), *removal.facts, *removal.about_rests()]


def _is_count(term: Term) -> bool:
    return term.op == "call" and term.function.name == "count"


def _at_least(least: int, variable: Term, condition: Term) -> Term:
    """For 1 and 2. The new names are the old one's, so nothing else binds them."""
    copies = [terms.var(f"{variable.name} {i}") for i in range(least)]
    facts = [terms.substitute(condition, {variable: each}) for each in copies]
    return terms.quantifier("exists", copies, terms.and_([*facts, *map(terms.lt, copies, copies[1:])]))


def _spelled_out(fact: Term) -> Term:
    """Whether there are none, one or more is a matter of quantifiers."""
    if fact.op not in ("=", "<=") or fact.args[0].sort is not terms.INT:
        return fact
    parts = list(terms.linear((1, fact.args[0]))[0])
    if len(parts) != 1 or not _is_count(count := parts[0]) or count.args[0] in bound_variables(count.args[1]):
        return fact
    bound, factor = fact.args[1].data, terms.linear((1, fact.args[0]))[0][count]
    if abs(factor) != 1 or abs(bound) > 2:
        return fact
    none, one, two, more = [factor * i == bound if fact.op == "=" else factor * i <= bound for i in range(4)]
    if two != more:
        return fact
    several = terms.ite(_at_least(2, *count.args[:2]), terms.boolean(two), terms.boolean(one))
    return terms.ite(_at_least(1, *count.args[:2]), several, terms.boolean(none)) if none != one else several


class _Removal:
    """A count is split into the processes that the query singles out, and a *rest*. A step leaves most rests alone."""

    def __init__(self, family: Family, whole: Term) -> None:
        self._family, self._bound = family, bound_variables(whole)
        self.facts: list[Term] = []
        self._rests: dict[Term, Term] = {}
        """For a condition on `_X`, the number of its values that meet it."""
        self._everyone: dict[Term, None] = {}
        counts = [each for each in terms.subterms([whole]) if _is_count(each)]
        found = [self._singled_out(each.args[0], part) for each in counts for part in terms.subterms(each.args[1:])]
        self._named = list(dict.fromkeys(filter(None, found)))

    def _singled_out(self, variable: Term, fact: Term) -> Term | None:
        if fact.op != "=" or fact.args[0].sort is not terms.INT or fact.has & CALLS:
            return None
        parts, constant = terms.linear((1, fact.args[0]), (-1, fact.args[1]))
        if abs(factor := parts.pop(variable, 0)) != 1:
            return None
        other = terms.scale(-factor, terms.from_linear(parts, constant, terms.INT))
        return other if self._bound.isdisjoint(terms.free_variables(other)) else None

    def removed(self, term: Term) -> Term:
        if term.op != "call":
            return term
        if not self._bound.isdisjoint(free_variables(term)):
            raise Undecided(f"a `{term.function.name}` over all processes depends on a quantified name")
        variable, condition, value = term.args
        if _is_count(term):
            type = self._family.types[variable]
            assert type.bounds
            size = terms.add([terms.sub(type.bounds[1], type.bounds[0]), _ONE])
            self.facts.append(terms.eq(self._count(type.admits(_X)), size))
            self._everyone[self._unnamed(type.admits(_X))] = None
            return self._count(terms.substitute(condition, {variable: _X}))
        best = terms.var(f"#best{len(self.facts)}", term.sort)
        within = terms.le(value, best) if term.function.name == "max" else terms.ge(value, best)
        self.facts += [
            terms.quantifier("forall", [variable], terms.implies(condition, within)),
            terms.quantifier("exists", [variable], terms.and_([condition, terms.eq(value, best)])),
        ]
        return best

    def _unnamed(self, condition: Term) -> Term:
        same = [terms.eq(_X, each) for each in self._named]
        simpler = terms.rewrite(condition, lambda part: terms.FALSE if part in same else part)
        return terms.and_([simpler, *map(terms.not_, same)])

    def _count(self, condition: Term) -> Term:
        rest = self._rests.setdefault(self._unnamed(condition), terms.var(f"#rest{len(self._rests)}"))
        named = [
            terms.and_([terms.substitute(condition, {_X: x}), *[terms.not_(terms.eq(x, y)) for y in self._named[:i]]])
            for i, x in enumerate(self._named)
        ]
        return terms.add([rest, *[terms.ite(each, _ONE, _ZERO) for each in named]])

    def about_rests(self) -> Iterator[Term]:
        """Each holds of any finite sets."""

        def some(*conditions: Term) -> Term:
            return terms.quantifier("exists", [_X], terms.and_(conditions))

        own = {condition: rest for condition, rest in self._rests.items() if condition not in self._everyone}
        for condition, rest in self._rests.items():
            yield terms.ge(rest, _ZERO)
            yield terms.or_([terms.ge(rest, _ONE), terms.not_(some(condition))])
        for condition, rest in own.items():
            yield terms.or_([terms.le(rest, _ZERO), some(condition)])
            yield terms.or_([terms.gt(rest, _ONE), terms.not_(_at_least(2, _X, condition))])
        for (first, many), (second, few) in permutations(own.items(), 2):
            yield terms.or_([terms.le(many, few), some(first, terms.not_(second))])
        for everyone, total in [(each, self._rests[each]) for each in self._everyone]:
            for condition, rest in own.items():
                yield terms.or_([terms.le(rest, total), some(condition, terms.not_(everyone))])
                yield terms.or_([terms.ge(rest, total), some(everyone, terms.not_(condition))])
                yield terms.or_(
                    [
                        terms.lt(rest, total),
                        some(condition, terms.not_(everyone)),
                        terms.not_(some(everyone, terms.not_(condition))),
                    ]
                )
            for (first, one), (second, other) in combinations(own.items(), 2):
                overlap = terms.ite(everyone, terms.and_([first, second]), terms.or_([first, second]))
                yield terms.or_([terms.le(terms.add([one, other]), total), some(overlap)])
