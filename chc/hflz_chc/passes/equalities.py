"""Remove the variables that a clause's equalities define.

P(x) ∧ y = x + 1 ∧ b ∧ (b ⇒ y < 9) ⇒ Q(y)    becomes    P(x) ∧ x < 8 ⇒ Q(x + 1)
"""

from collections.abc import Collection, Iterator

from hflz_chc.clauses import Clause
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import (
    BOOL,
    FALSE,
    INT,
    QUANTIFIERS,
    REAL,
    TRUE,
    Term,
    and_,
    bv,
    conjuncts,
    eq,
    free_variables,
    from_linear,
    linear,
    neg,
    not_,
    rebuild,
    substitute,
)
from hflz_chc.terms.arithmetic import equated

_ROUNDS = 12
_DEEPEST = 2


def solve_equalities(clause: Clause, keep: Collection[Term] = ()) -> Clause:
    """An equivalent clause. Body atoms keep variables or constants as arguments wherever they have them."""
    for _ in range(_ROUNDS):
        parts = _split(conjuncts(clause.constraint))
        clause = Clause(tuple(dict.fromkeys(clause.body)), and_(parts), clause.head)
        if clause.constraint is FALSE:
            break
        inputs = {arg for atom in clause.body for arg in atom.args}
        definitions: dict[Term, Term] = {}
        uses: dict[Term, list[Term]] = {}
        used: set[Term] = set()
        rest = dict.fromkeys(parts)
        for part in list(rest):
            for variable, value in solutions(part):
                if variable in definitions or variable in keep:
                    continue
                if variable in inputs and value.op != "const" and not (value.op == "var" and value in inputs):
                    continue
                needed = free_variables(value)
                if variable not in needed and (variable not in used or variable not in reachable(uses, needed)):
                    used.update(needed)
                    definitions[variable], uses[variable] = value, needed
                    del rest[part]
                    break
        if not definitions:
            break
        done: dict[Term, Term] = {}
        clause = clause._replace(constraint=and_(rest))
        clause = clause.substitute({variable: _resolve(variable, definitions, done) for variable in definitions})
    return clause


def _split(parts: list[Term]) -> list[Term]:
    """Take equal constructors apart, and join opposite bounds into an equality."""
    result: list[Term] = []
    bounds = {part.args[0]: part for part in parts if part.op == "<="}
    tight: set[Term] = set()
    for total, bound in bounds.items():
        if _starts_negative(total) and (opposite := bounds.get(neg(total))):
            if (room := bound.args[1].data + opposite.args[1].data) < 0:
                return [FALSE]
            tight.update(() if room else (bound, opposite))
    stack = parts[::-1]
    while stack:
        part = stack.pop()
        if part.op == "=" and part.args[0].op == part.args[1].op == "construct":
            stack += map(eq, part.args[0].args, part.args[1].args)
        else:
            result.append(eq(*part.args) if part in tight else part)
    return result


def _starts_negative(total: Term) -> bool:
    first = total.args[0] if total.op == "+" else total
    return first.op == "*" and first.args[0].op == "const" and bool(first.args[0].data < 0)


def solutions(part: Term) -> Iterator[tuple[Term, Term]]:
    """The ways to read `part` as variable = value."""
    negated = part.op == "not"
    core = part.args[0] if negated else part
    if core.op == "var":
        yield core, FALSE if negated else TRUE
    elif core.op != "=" or (negated and core.args[0].sort is not BOOL):
        return
    elif (sides := equated(core)) and sides[0].op == sides[1].op == "var":
        yield from (sides, sides[::-1])
    elif (sort := core.args[0].sort) in (INT, REAL):
        coefficients, constant = linear((1, core.args[0]), (-1, core.args[1]))
        for base, coefficient in coefficients.items():
            if base.op == "var" and abs(coefficient) == 1:
                rest = {other: -coefficient * value for other, value in coefficients.items() if other is not base}
                yield base, from_linear(rest, -coefficient * constant, sort)
    elif sort.width:
        for side, value in core.args, core.args[::-1]:
            yield from _isolated(side, value, _DEEPEST)
    else:
        for variable, value in core.args, core.args[::-1]:
            if variable.op == "var":
                yield variable, not_(value) if negated else value


def _isolated(side: Term, value: Term, depth: int) -> Iterator[tuple[Term, Term]]:
    """Solves an equation of words for the variables in the sums of one side. Wrap-around loses nothing."""
    if side.op == "var":
        yield side, value
    elif side.op == "bv" and depth and side.data[0] in ("bvadd", "bvsub"):
        (left, right), is_sum = side.args, side.data[0] == "bvadd"
        yield from _isolated(left, bv("bvsub" if is_sum else "bvadd", (), [value, right]), depth - 1)
        yield from _isolated(right, bv("bvsub", (), [value, left] if is_sum else [left, value]), depth - 1)


def _resolve(term: Term, definitions: dict[Term, Term], done: dict[Term, Term]) -> Term:
    if term not in done:
        if term in definitions:
            done[term] = _resolve(definitions[term], definitions, done)
        elif term.op in QUANTIFIERS:
            done[term] = substitute(term, {free: _resolve(free, definitions, done) for free in free_variables(term)})
        else:
            done[term] = rebuild(term, [_resolve(arg, definitions, done) for arg in term.args])
    return done[term]
