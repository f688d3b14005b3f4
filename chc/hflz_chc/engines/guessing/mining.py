"""The conditions that the clauses test, restated over each predicate's parameters."""

from collections.abc import Iterable, Iterator

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import parameters
from hflz_chc.terms import (
    BOOL,
    INT,
    QUANTIFIERS,
    Predicate,
    Term,
    add,
    eq,
    free_variables,
    le,
    linear,
    mul,
    not_,
    num,
    sub,
    substitute,
    substitute_all,
    subterms,
)
from hflz_chc.terms.arithmetic import order

_ROUNDS = 3
_LARGEST = 40
_MOST = 60


def mine(problem: ClauseSet, rounds: int = _ROUNDS) -> dict[Predicate, list[Term]]:
    """For each predicate: its own clauses' conditions first, then those that reach it from its neighbours."""
    found: dict[Predicate, dict[Term, None]] = {each: {} for each in problem.predicates}
    views = [[(atom, _inverse(atom)) for atom in clause.atoms] for clause in problem.clauses]
    for clause, atoms in zip(problem.clauses, views, strict=True):
        tests = conditions(clause)
        for atom, inverse in atoms:
            _restate(tests, inverse, found[atom.predicate])
    for atom in dict.fromkeys(atom for clause in problem.clauses for atom in clause.body):
        _restate(_patterns(atom), _itself(atom), found[atom.predicate])
    for clause, atoms in zip(problem.clauses, views, strict=True):
        if clause.head is not None:
            _restate(
                _quotients(clause.head), dict(atoms)[clause.head] | _itself(clause.head), found[clause.head.predicate]
            )
    links = {(source, atom): inverse for atoms in views for source, _ in atoms for atom, inverse in atoms}
    sent = dict.fromkeys(links, 0)
    for _ in range(rounds):
        for (source, atom), inverse in links.items():
            if source.predicate != atom.predicate and len(found[atom.predicate]) < _MOST:
                news = list(found[source.predicate])[sent[source, atom] :]
                sent[source, atom] += len(news)
                renamed = substitute_all(news, dict(zip(parameters(source.predicate), source.args, strict=True)))
                _restate(renamed, inverse, found[atom.predicate])
    return {predicate: list(tests) for predicate, tests in found.items()}


def _patterns(atom: Term) -> Iterator[Term]:
    """The tests that a body atom makes by having a constant, or one variable twice, among its arguments."""
    first: dict[Term, Term] = {}
    for param, arg in zip(parameters(atom.predicate), atom.args, strict=True):
        if arg.sort is not BOOL:
            yield eq(param, arg if arg.op == "const" else first.setdefault(arg, param))


def _itself(atom: Term) -> dict[Term, Term]:
    return {each: each for each in parameters(atom.predicate)}


def _quotients(head: Term) -> Iterator[Term]:
    """An argument `a / c` gives no test, but its bounds in terms of `a` are what later clauses rely on."""
    for param, arg in zip(parameters(head.predicate), head.args, strict=True):
        quotient = arg.args[1] if arg.op == "ite" else arg
        if quotient.op == "div" and quotient.args[1].op == "const" and quotient.args[1].data > 0:
            dividend, divisor = quotient.args
            yield le(mul(divisor, param), dividend)
            yield le(dividend, sub(mul(divisor, add([param, num(1)])), num(1)))


def conditions(clause: Clause) -> list[Term]:
    """The Boolean subterms that are not built from other Booleans."""
    return [
        part
        for part in subterms([clause.constraint, *clause.atoms], opaque=QUANTIFIERS)
        if part.sort is BOOL
        and part.op not in ("const", "apply", *QUANTIFIERS)
        and all(arg.sort is not BOOL for arg in part.args)
    ]


def _inverse(atom: Term) -> dict[Term, Term]:
    """The clause's variables in terms of the parameters, where an argument is a variable or one plus a constant."""
    pairs = list(zip(parameters(atom.predicate), atom.args, strict=True))
    inverse = {arg: param for param, arg in reversed(pairs) if arg.op == "var"}
    for param, arg in pairs:
        coefficients, constant = linear((1, arg)) if arg.sort is INT else ({}, 0)
        for base, factor in coefficients.items():
            if len(coefficients) == 1 and base.op == "var" and abs(factor) == 1:
                inverse.setdefault(base, mul(num(factor), sub(param, num(constant))))
    return inverse


def _restate(tests: Iterable[Term], inverse: dict[Term, Term], found: dict[Term, None]) -> None:
    for test in tests:
        if len(found) < _MOST and test.size <= _LARGEST and all(each in inverse for each in free_variables(test)):
            restated = substitute(test, inverse)
            if restated.op != "const" and all(part.op != "ite" for part in subterms([restated])):
                found[_positive(restated)] = None


def _positive(test: Term) -> Term:
    """One representative for a condition and its negation."""
    if test.op in ("<=", "<"):
        coefficients, _ = linear((1, test.args[0]))
        return test if coefficients[min(coefficients, key=order)] > 0 else not_(test)
    return test.args[0] if test.op == "not" else test
