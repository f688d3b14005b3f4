"""Takes `count`, `sum`, `min` and `max` over processes out of a query, and puts facts about them in their place."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.queries.instantiation import instantiated
from hflz_chc.terms import Term
from hflz_chc.terms.term import CALLS
from hflz_systems.language.families import Family, at_indices, bound_variables, free_variables, indexed

_X = terms.var("#x")
_ZERO, _ONE = terms.num(0), terms.num(1)


def without_aggregates(family: Family, facts: Sequence[Term]) -> list[Term]:
    """These facts are satisfiable if the given ones are."""
    whole = terms.and_(facts)
    if not whole.has & CALLS:
        return [whole]
    removal = _Removal(family, whole := _closed(terms.rewrite(whole, _spelled_out)))
    return [terms.rewrite(whole, removal.removed), *removal.facts, *removal.about_rests(), *removal.about_sums()]


def singled_out(whole: Term) -> list[Term]:
    """The terms without a bound name that an equation compares a bound name with."""
    bound, found = bound_variables(whole), []
    for fact in [each for each in terms.subterms([whole]) if each.op == "=" and not each.has & CALLS]:
        parts, constant = (
            terms.linear((1, fact.args[0]), (-1, fact.args[1])) if fact.args[0].sort is terms.INT else ({}, 0)
        )
        variable = next((each for each in parts if each in bound), None)
        if variable is not None and abs(factor := parts.pop(variable)) == 1:
            found.append(terms.scale(-factor, terms.from_linear(parts, constant, terms.INT)))
    return [each for each in dict.fromkeys(found) if bound.isdisjoint(terms.free_variables(each))]


def _closed(whole: Term) -> Term:
    """An aggregate that depends on quantified names becomes a table, which is defined where the query needs it."""
    bound, tables = bound_variables(whole), dict[Term, tuple[list[Term], Term]]()

    def tabled(part: Term) -> Term:
        names = (
            [x for x in terms.free_variables(part) if x in bound & free_variables(part)] if part.op == "call" else []
        )
        if not names or any(each.sort is not terms.INT for each in names):
            return part
        sort = part.sort
        for _ in names:
            sort = terms.array(terms.INT, sort)
        tables[table := terms.var(f"#table{len(tables)}", sort)] = names, part
        return at_indices(table, names)

    whole = terms.rewrite(whole, tabled)
    if not tables:
        return whole
    facts = [whole, instances := instantiated(whole)]
    for cell in terms.subterms([instances], opaque=("call", *terms.QUANTIFIERS)):
        table, indices = indexed(cell)
        if (
            table in tables
            and len(indices) == len(tables[table][0])
            and bound.isdisjoint(terms.free_variables(*indices))
        ):
            names, value = tables[table]
            facts.append(terms.eq(cell, terms.substitute(value, dict(zip(names, indices, strict=True)))))
    return terms.and_(facts)


def _is_count(term: Term) -> bool:
    return term.op == "call" and term.function.name == "count"


def _at_least(least: int, variable: Term, condition: Term) -> Term:
    """For 1 and 2. The new names are the old one's, so nothing else binds them."""
    copies = [terms.var(f"{variable.name} {i}") for i in range(least)]
    facts = [terms.substitute(condition, {variable: each}) for each in copies]
    return terms.quantifier("exists", copies, terms.and_([*facts, *map(terms.lt, copies, copies[1:])]))


def _some(*conditions: Term) -> Term:
    return terms.quantifier("exists", [_X], terms.and_(conditions))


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
    """A count or a sum is split into the processes that the query singles out, and a *rest*, which few steps change."""

    def __init__(self, family: Family, whole: Term) -> None:
        self._family, self._bound = family, bound_variables(whole)
        self.facts: list[Term] = []
        self._rests: dict[Term, Term] = {}
        """For a condition on `_X`, the number of its values that meet it."""
        self._sums: dict[tuple[Term, Term], Term] = {}
        """For a condition on `_X` and a value, the sum of the value where the condition holds."""
        cells = [x.args for x in terms.subterms([whole]) if x.op == "=" and x.args[0].op == "select"]
        self._constants = list(dict.fromkeys([value for _, value in cells if value.op == "const"]))
        self._everyone: dict[Term, None] = {}
        indices = [x.args[1] for x in terms.subterms([whole]) if x.op == "select" and x.args[1] in family.types]
        self._named = list(dict.fromkeys([*singled_out(whole), *[x for x in indices if x not in self._bound]]))

    def removed(self, term: Term) -> Term:
        if term.op != "call":
            return term
        if not self._bound.isdisjoint(free_variables(term)):
            raise Undecided(f"a `{term.function.name}` over all processes depends on a quantified name")
        variable, condition, value = term.args
        if term.function.name in ("count", "sum"):
            type = self._family.types[variable]
            assert type.bounds
            size = terms.add([terms.sub(type.bounds[1], type.bounds[0]), _ONE])
            self.facts.append(terms.eq(self._count(type.admits(_X)), size))
            self._everyone[self._unnamed(type.admits(_X))] = None
            condition, value = terms.substitute_all([condition, value], {variable: _X})
            return self._count(condition) if _is_count(term) else self._sum(condition, value)
        best = terms.var(f"#best{len(self.facts)}", term.sort)
        within = terms.le(value, best) if term.function.name == "max" else terms.ge(value, best)
        self.facts += [
            terms.quantifier("forall", [variable], terms.implies(condition, within)),
            terms.quantifier("exists", [variable], terms.and_([condition, terms.eq(value, best)])),
        ]
        return best

    def _elsewhere(self, term: Term) -> Term:
        """The same, where `_X` is none of those singled out."""
        same = [terms.eq(_X, each) for each in self._named]
        return terms.rewrite(term, lambda part: terms.FALSE if part in same else part)

    def _unnamed(self, condition: Term) -> Term:
        return terms.and_([self._elsewhere(condition), *[terms.not_(terms.eq(_X, each)) for each in self._named]])

    def _total(self, rest: Term, condition: Term, value: Term) -> Term:
        parts = [rest]
        for i, each in enumerate(self._named):
            test, own = terms.substitute_all([condition, value], {_X: each})
            is_new = [terms.not_(terms.eq(each, other)) for other in self._named[:i]]
            parts.append(terms.ite(terms.and_([test, *is_new]), own, terms.num(0, value.sort)))
        return terms.add(parts)

    def _count(self, condition: Term) -> Term:
        rest = self._rests.setdefault(self._unnamed(condition), terms.var(f"#rest{len(self._rests)}"))
        return self._total(rest, condition, _ONE)

    def _sum(self, condition: Term, value: Term) -> Term:
        self._count(condition)
        key, rest = (self._unnamed(condition), self._elsewhere(value)), terms.var(f"#sum{len(self._sums)}", value.sort)
        return self._total(self._sums.setdefault(key, rest), condition, value)

    def about_sums(self) -> Iterator[Term]:
        """A sum is above that of other values only if one of its own is above the other."""
        for (condition, value), total in self._sums.items():
            count = self._rests[condition] if value.sort is terms.INT else terms.to_real(self._rests[condition])
            constants = [terms.num(0, value.sort), *[each for each in self._constants if each.sort is value.sort]]
            others = {each: terms.mul(each, count) for each in constants}
            others |= {x: y for (test, x), y in self._sums.items() if test is condition and x.sort is value.sort}
            for other, known in others.items():
                yield terms.or_([terms.le(total, known), _some(condition, terms.gt(value, other))])
                yield terms.or_([terms.ge(total, known), _some(condition, terms.lt(value, other))])

    def about_rests(self) -> Iterator[Term]:
        """Each holds of any finite sets."""
        own = {condition: rest for condition, rest in self._rests.items() if condition not in self._everyone}
        for condition, rest in self._rests.items():
            yield terms.ge(rest, _ZERO)
            yield terms.or_([terms.ge(rest, _ONE), terms.not_(_some(condition))])
        for condition, rest in own.items():
            yield terms.or_([terms.le(rest, _ZERO), _some(condition)])
            yield terms.or_([terms.gt(rest, _ONE), terms.not_(_at_least(2, _X, condition))])
        for (first, many), (second, few) in permutations(own.items(), 2):
            yield terms.or_([terms.le(many, few), _some(first, terms.not_(second))])
        for everyone, total in [(each, self._rests[each]) for each in self._everyone]:
            for condition, rest in own.items():
                yield terms.or_([terms.le(rest, total), _some(condition, terms.not_(everyone))])
                yield terms.or_([terms.ge(rest, total), _some(everyone, terms.not_(condition))])
                yield terms.or_(
                    [
                        terms.lt(rest, total),
                        _some(condition, terms.not_(everyone)),
                        terms.not_(_some(everyone, terms.not_(condition))),
                    ]
                )
            for (first, one), (second, other) in combinations(own.items(), 2):
                overlap = terms.ite(everyone, terms.and_([first, second]), terms.or_([first, second]))
                yield terms.or_([terms.le(terms.add([one, other]), total), _some(overlap)])
