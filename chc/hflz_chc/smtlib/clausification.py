"""Convert an assertion to equivalent Horn clauses, with no new predicate. See NOTE(depth).

    ∀x. (P x ∨ ∃y. Q x y) ⇒ (R x ∧ x > 0)      becomes      P x ⇒ R x        P x ∧ x ≤ 0 ⇒ false
                                                            Q x y ⇒ R x      Q x y ∧ x ≤ 0 ⇒ false

Only what holds a predicate is multiplied out: a constraint stays in one piece.

NOTE(opening): a quantifier that is universal for the whole assertion is opened, and its variables become variables of
the clauses. They are renamed unless no other opened or free variable has their name. A subformula that occurs twice
with one polarity is opened once: for a monotone f, and as no sort is empty, f(∀y. φ, ∀y. φ) is ∀y. f(φ, φ).
"""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from hflz_chc.clauses import Clause
from hflz_chc.terms import (
    BOOL,
    FALSE,
    QUANTIFIERS,
    TRUE,
    Names,
    Term,
    and_,
    free_variables,
    not_,
    or_,
    substitute,
)
from hflz_chc.terms.term import ATOMS, BINDERS
from hflz_chc.terms.traversal import subterms_with

MAX_CLAUSES = 10_000
"""How many clauses one disjunction of conjunctions may multiply out to."""

MAX_LITERALS = 2_000_000
"""How many atoms and constraints may be copied while one assertion is multiplied out."""


class NotHorn(Exception):
    """An assertion has no clauses, or too many. The message says why, and `atom` is where, if it is anywhere."""

    def __init__(self, message: str, atom: Term | None = None) -> None:
        super().__init__(message, atom)
        self.message, self.atom = message, atom


class _Sequent(NamedTuple):
    """`body ∧ constraints ⇒ some head`."""

    body: tuple[Term, ...] = ()
    constraints: tuple[Term, ...] = ()
    heads: tuple[Term, ...] = ()


_Signed = tuple[Term, bool]
"""A formula if the flag is set, else its negation."""


def clausify(premises: Sequence[Term], conclusion: Term) -> list[Clause]:
    """The clauses for `premises ⇒ conclusion` at all values of its variables. A clause is returned as it is."""
    return _Clausifier([*premises, conclusion]).clauses(premises, conclusion)


class _Clausifier:
    def __init__(self, roots: Sequence[Term]) -> None:
        for term in subterms_with(ATOMS, roots):
            for arg in () if _is_connective(term) else term.args:
                if arg.has & ATOMS:
                    atom = _atom_in(arg)
                    raise NotHorn(f"not a Horn clause: the predicate {atom.predicate.name} is used as a value", atom)
        self._has_binders = any(each.has & BINDERS for each in roots)
        self._names = Names([variable.name for variable in free_variables(*roots)] if self._has_binders else ())
        self._sequents: dict[_Signed, list[_Sequent]] = {}
        self._constraints: dict[_Signed, Term] = {}
        self._literals = 0

    def clauses(self, premises: Sequence[Term], conclusion: Term) -> list[Clause]:
        body = tuple([premise for premise in premises if premise.has & ATOMS])
        if all(atom.op == "apply" for atom in body) and (conclusion.op == "apply" or conclusion is FALSE):
            plain = [each for each in premises if not each.has & ATOMS]
            constraint = and_([self._constraint(each, True) for each in plain] if self._has_binders else plain)
            return [Clause(body, constraint, None if conclusion is FALSE else conclusion)]
        clauses = []
        for sequent in self._any([*[(premise, False) for premise in premises], (conclusion, True)]):
            constraint = and_(sequent.constraints)
            if constraint is FALSE:
                continue
            if len(sequent.heads) > 1:
                first, second = (head.predicate.name for head in sequent.heads[:2])
                cause = f"it concludes {first} or {second} (a predicate that is negated in a body is a conclusion too)"
                raise NotHorn(f"not a Horn clause: {cause}", sequent.heads[0])
            clauses.append(Clause(sequent.body, constraint, sequent.heads[0] if sequent.heads else None))
        return clauses

    def _of(self, term: Term, positive: bool) -> list[_Sequent]:
        """Sequents whose conjunction is the signed formula."""
        if (term, positive) not in self._sequents:
            self._sequents[term, positive] = self._expand(term, positive)
        return self._sequents[term, positive]

    def _expand(self, term: Term, positive: bool) -> list[_Sequent]:
        op, args = term.op, term.args
        if not term.has & ATOMS:
            violated = self._constraint(term, not positive)
            return [] if violated is FALSE else [_Sequent(constraints=() if violated is TRUE else (violated,))]
        if op == "apply":
            return [_Sequent(heads=(term,)) if positive else _Sequent(body=(term,))]
        if op == "not":
            return self._of(args[0], not positive)
        if op in ("and", "or"):
            plain = [arg for arg in args if not arg.has & ATOMS]
            if (op == "and") != positive:
                return self._any([(arg, positive) for arg in args])
            constraint = and_(plain) if op == "and" else or_(plain)
            parts = [*[arg for arg in args if arg.has & ATOMS], constraint]
            return self._all([self._of(part, positive) for part in parts])
        if op in QUANTIFIERS:
            if (op == "forall") != positive:
                atom = _atom_in(term)
                place = "an existential quantifier in a conclusion, or a universal one in a body"
                raise NotHorn(f"not a Horn clause: the predicate {atom.predicate.name} is under {place}", atom)
            return self._of(self._open(term), positive)
        # `a = b` is `ite a b ¬b`.
        otherwise = (args[2], positive) if op == "ite" else (args[1], not positive)
        return self._all([self._any([(args[0], False), (args[1], positive)]), self._any([(args[0], True), otherwise])])

    def _all(self, parts: Sequence[list[_Sequent]]) -> list[_Sequent]:
        sequents = [sequent for part in parts for sequent in part]
        self._spend(sequents)
        return list(dict.fromkeys(sequents))

    def _any(self, disjuncts: Sequence[_Signed]) -> list[_Sequent]:
        factors = [self._of(term, positive) for term, positive in disjuncts]
        sizes = [len(factor) for factor in factors]
        if prod(sizes) > max(MAX_CLAUSES, *sizes):
            raise _too_large(f"{MAX_CLAUSES:,} clauses")
        sequents: dict[_Sequent, None] = {}
        for choice in product(*factors):
            self._spend(choice)
            sequent = _Sequent(*[_union(column) for column in zip(*choice, strict=True)])
            if set(sequent.heads).isdisjoint(sequent.body):
                sequents[sequent] = None
        return list(sequents)

    def _spend(self, sequents: Iterable[_Sequent]) -> None:
        self._literals += sum([len(body) + len(constraints) + len(heads) for body, constraints, heads in sequents])
        if self._literals > MAX_LITERALS:
            raise _too_large(f"{MAX_LITERALS:,} literals")

    def _constraint(self, term: Term, positive: bool) -> Term:
        """A signed formula without predicates, for a body: there the existential quantifiers can be opened."""
        op = term.op
        if not term.has & BINDERS or op not in ("not", "and", "or", "exists" if positive else "forall"):
            return term if positive else not_(term)
        if (term, positive) not in self._constraints:
            if op in ("and", "or"):
                parts = [self._constraint(arg, positive) for arg in term.args]
                opened = and_(parts) if (op == "and") == positive else or_(parts)
            elif op == "not":
                opened = self._constraint(term.args[0], not positive)
            else:
                opened = self._constraint(self._open(term), positive)
            self._constraints[term, positive] = opened
        return self._constraints[term, positive]

    def _open(self, quantifier: Term) -> Term:
        """The body of a quantifier. See NOTE(opening)."""
        fresh = {variable: self._names.variable(variable.name, variable.sort) for variable in quantifier.data}
        if all(old is new for old, new in fresh.items()):
            return quantifier.args[0]
        return substitute(quantifier.args[0], fresh)


def _atom_in(term: Term) -> Term:
    while term.op != "apply":
        term = next(arg for arg in term.args if arg.has & ATOMS)
    return term


def _is_connective(term: Term) -> bool:
    return term.op in ("not", "and", "or", "=", "ite", *QUANTIFIERS) and term.args[-1].sort is BOOL


def _union(columns: Iterable[tuple[Term, ...]]) -> tuple[Term, ...]:
    return tuple(dict.fromkeys([term for column in columns for term in column]))


def _too_large(limit: str) -> NotHorn:
    return NotHorn(f"this assertion multiplies out to more than {limit}: give its disjunctions predicates of their own")
