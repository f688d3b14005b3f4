"""Takes the quantifiers out of a query, since a solver may never end on one that has them and is satisfiable."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from hflz_chc import terms
from hflz_chc.terms import BOOL, QUANTIFIERS, Term
from hflz_chc.terms.term import BINDERS

_ROUNDS = 3
_MOST_INSTANCES = 1500
"""Of one quantifier."""


def grounded(facts: Sequence[Term], hints: Sequence[Term]) -> Iterator[list[Term]]:
    """Ever longer lists of facts, each of which is satisfiable if the given ones are.

    Each `exists` gets a witness. Each `forall` is taken at the witnesses and the indices, and later at the `hints` too.
    """
    grounding = _Grounding()
    grounding.add(terms.and_(facts))
    for turn in range(_ROUNDS):
        if grounding.instantiate(hints if turn else ()) or not turn:
            yield list(grounding.facts)


class _Grounding:
    """A flag stands for each quantifier that is inside no other. Each fact is true if the flags have their values."""

    def __init__(self) -> None:
        self.facts: list[Term] = []
        self._flags: dict[Term, Term] = {}
        self._opened: set[tuple[Term, bool]] = set()
        self._universals: list[tuple[Sequence[Term], Term, set[tuple[Term, ...]]]] = []
        self._witnesses: list[Term] = []

    def add(self, fact: Term) -> None:
        self.facts.append(self._flagged(fact, (True,), {}))

    def _flagged(self, term: Term, signs: tuple[bool, ...], done: dict[tuple[Term, tuple[bool, ...]], Term]) -> Term:
        """`signs` has the truth values of the term that can help to make the fact true."""
        if not term.has & BINDERS:
            return term
        if (term, signs) not in done:
            if term.op in QUANTIFIERS:
                done[term, signs] = self._flags.setdefault(term, terms.var(f"#flag{len(self._flags)}", BOOL))
                for sign in signs:
                    self._open(term, sign)
            else:
                inner = {"and": signs, "or": signs, "not": tuple([not x for x in signs])}.get(term.op, (True, False))
                done[term, signs] = terms.rebuild(term, [self._flagged(each, inner, done) for each in term.args])
        return done[term, signs]

    def _open(self, quantifier: Term, sign: bool) -> None:
        if (quantifier, sign) in self._opened:
            return
        self._opened.add((quantifier, sign))
        flag, body = self._flags[quantifier], quantifier.args[0]
        fact = terms.implies(flag, body) if sign else terms.implies(body, flag)
        if (quantifier.op == "forall") == sign:
            self._universals.append((quantifier.data, fact, set()))
            return
        own = {x: terms.var(f"#witness{i}", x.sort) for i, x in enumerate(quantifier.data, len(self._witnesses))}
        self._witnesses += own.values()
        self.add(terms.substitute(fact, own))

    def instantiate(self, hints: Sequence[Term]) -> bool:
        """Whether there is a new fact."""
        indices = [each.args[1] for each in terms.subterms(self.facts) if each.op == "select"]
        pool, before = (
            list(dict.fromkeys([*indices, *self._witnesses, *hints, terms.FALSE, terms.TRUE])),
            len(self.facts),
        )
        for variables, fact, used in self._universals:
            options = [[each for each in pool if each.sort is variable.sort] for variable in variables]
            for values in islice(product(*options), _MOST_INSTANCES):
                if values not in used and len(self.facts) < 10 * _MOST_INSTANCES:
                    used.add(values)
                    self.add(terms.substitute(fact, dict(zip(variables, values, strict=True))))
        return len(self.facts) > before
