"""Linear and multi-phase rankings of a component, by Farkas' lemma: one linear problem, with no counterexamples.

An edge lowers the phases (f₁, ..., fₙ) if f₁ falls, each later fᵢ falls by more than -fᵢ₋₁, and fₙ is not negative.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import count
from math import lcm

from hflz_chc.certificate.flowcharts import Edge, tested_variables
from hflz_chc.certificate.termination import Ranking
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import (
    BOOL,
    INT,
    REAL,
    TRUE,
    Number,
    Term,
    and_,
    conjuncts,
    eq,
    from_linear,
    implies,
    le,
    linear,
    lt,
    neg,
    num,
    or_,
    scale,
    sub,
    subterms,
    var,
)

_SETTINGS = {"rlimit": 3_000_000, "arith.solver": 2}
_ONE, _ZERO = num(1), num(0, REAL)

_Sum = dict[Term, dict[Term, Number]]
"""For each base, or `_ONE`, its coefficient as a combination of unknowns."""


def find_ranking(edges: Mapping[int, Edge], phases: int) -> Ranking | None:
    """One that as many of the edges lower as it easily can, and none raises."""
    with suppress(Undecided):
        return _Problem(edges, phases).solve()
    return None


class _Problem:
    def __init__(self, edges: Mapping[int, Edge], phases: int) -> None:
        self._solver, self._numbers, self._phases = Solver(_SETTINGS), count(), range(phases)
        self._bases = [_ONE, *[each for each in tested_variables(edges.values()) if each.sort is INT]]
        changed = {_ONE, *[each for edge in edges.values() for each in edge.updates]}
        self._unknowns = {
            edge.source: [
                {
                    x: var(f"c{phase}!{x.name if x.op == 'var' else ''}!{edge.source if x in changed else 0}", REAL)
                    for x in self._bases
                }
                for phase in self._phases
            ]
            for edge in edges.values()
        }
        self._lowers = {position: var(f"lowers{position}", BOOL) for position in edges}
        for position, edge in edges.items():
            self._require(edge, self._lowers[position])

    def solve(self) -> Ranking | None:
        best, lowering = None, list[int]()
        while others := [flag for position, flag in self._lowers.items() if position not in lowering]:
            self._solver.add([or_(others), *[self._lowers[each] for each in lowering]])
            if not self._solver.satisfiable():
                break
            lowering = [position for position, flag in self._lowers.items() if self._solver.holds(flag)]
            best = Ranking(self._tuples(), lowering)
        return best

    def _tuples(self) -> dict[int, list[Term]]:
        values = {
            c: Fraction(self._solver.number(c))
            for rows in self._unknowns.values()
            for row in rows
            for c in row.values()
        }
        factor = lcm(*[each.denominator for each in values.values()])

        def term(row: Mapping[Term, Term]) -> Term:
            whole: dict[Term, Number] = {x: int(values[c] * factor) for x, c in row.items() if values[c]}
            constant = whole.pop(_ONE, 0)
            return from_linear(whole, constant, INT)

        return {place: list(map(term, rows)) for place, rows in self._unknowns.items()}

    def _require(self, edge: Edge, lowers: Term) -> None:
        facts, falls = list(_facts(edge)), TRUE
        before, after = self._unknowns[edge.source], self._unknowns[edge.target]
        for phase in self._phases:
            drop = [(1, c, x) for x, c in before[phase].items()]
            drop += [(-1, c, edge.updates.get(x, x)) for x, c in after[phase].items()]
            earlier = [(1, c, x) for x, c in before[phase - 1].items()] if phase else []
            is_last = phase == self._phases[-1]
            now = lowers if is_last else var(f"falls{next(self._numbers)}", BOOL)
            balance, slack = self._certified(facts, drop)
            stays = and_([balance, le(_ZERO, slack)])
            balance, slack = self._certified(facts, [*drop, *earlier]) if phase else (balance, slack)
            self._solver.add([or_([now, stays]), implies(now, and_([falls, balance, le(num(1, REAL), slack)]))])
            self._solver.add([] if phase else [stays])
            falls = now
        balance, slack = self._certified(facts, [(1, c, x) for x, c in before[-1].items()])
        self._solver.add([implies(lowers, and_([balance, le(_ZERO, slack)]))])

    def _certified(self, facts: list[Term], summands: list[tuple[int, Term, Term]]) -> tuple[Term, Term]:
        """If the first holds, the facts imply that the sum of factor × unknown × term is at least the second."""
        total: _Sum = defaultdict(lambda: defaultdict(int))
        conditions, parts = [], [(unknown, linear((factor, term))) for factor, unknown, term in summands]
        for fact in facts:
            multiplier = var(f"m{next(self._numbers)}", REAL)
            if fact.op == "<=":
                conditions.append(le(_ZERO, multiplier))
            parts.append((multiplier, linear((1, fact.args[0]), (-1, fact.args[1]))))
        for unknown, (coefficients, constant) in parts:
            for base, value in (*coefficients.items(), (_ONE, constant)):
                total[base][unknown] += value
        sums = {base: from_linear({c: v for c, v in row.items() if v}, 0, REAL) for base, row in total.items()}
        slack = sums.pop(_ONE)
        return and_([*conditions, *[eq(each, _ZERO) for each in sums.values()]]), slack


def _facts(edge: Edge) -> Iterator[Term]:
    """Linear ones, in which a product or a quotient counts as a variable."""
    literals = list(conjuncts(edge.guard))
    for part in subterms([edge.guard, *edge.updates.values()]):
        if part.op in ("div", "mod") and part.args[1].op == "const" and (divisor := part.args[1].data):
            rest = part if part.op == "mod" else sub(part.args[0], scale(divisor, part))
            literals += [le(num(0), rest), lt(rest, num(abs(divisor)))]
        elif part.op == "*" and part.sort is INT and part.args[0] is part.args[1]:
            literals += [le(part.args[0], part), le(neg(part.args[0]), part)]
    return (each for each in literals if each.op in ("=", "<=") and each.args[0].sort is INT)
