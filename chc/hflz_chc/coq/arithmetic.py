"""Conjunctions of comparisons: Z3 finds the contradictions, and `lia` gets only cases that it cannot miss.

`lia` multiplies out, and reads each monomial as an unknown. It then refutes whatever has no rational solution, but may
fail where only integers are lacking. So a lemma is split at linear forms until each case has no rational solution.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from math import floor

from hflz_chc.coq.scopes import Fact, Scope, contradiction
from hflz_chc.coq.statements.errors import Untranslatable
from hflz_chc.coq.statements.shapes import Assumption
from hflz_chc.smt.solver import Solver
from hflz_chc.support.graphs import depth_first
from hflz_chc.support.linear import combined
from hflz_chc.terms import BOOL, INT, REAL, Number, Sort, Term, eq, from_linear, implies, le, mul, not_, num, var

Monomial = tuple[int, ...]
"""The numbers of its factors, in order."""
Polynomial = dict[Monomial, int]
Constraint = tuple[Polynomial, str]
"""How the polynomial compares with zero: `<=`, `=` or `<>`."""

_ONE: Polynomial = {(): 1}
_EFFORT = 20_000_000
_MOST_CASES, _MOST_MONOMIALS = 200, 2000
ARITHMETIC = ("+", "*", "const", "group")


def is_comparison(atom: Term) -> bool:
    return atom.op in ("=", "<=", "same", "below") and atom.args[0].sort is INT


def unknowns(terms: Iterable[Term]) -> list[Term]:
    """The largest parts that are no sums, products or numerals."""
    parts = depth_first(list(terms), lambda term: term.args if term.op in ARITHMETIC else ())
    return [each for each in parts if each.op not in ARITHMETIC]


def _sides(polynomial: Polynomial) -> list[Constraint]:
    """That it is below zero, and that it is above."""
    return [(combined((sign, polynomial), (1, _ONE)), "<=") for sign in (1, -1)]


def _unknown(monomial: Monomial, sort: Sort) -> Term:
    return var(f"m{monomial}", sort)


def formula(constraint: Constraint, sort: Sort) -> Term:
    polynomial, op = constraint
    total = from_linear(
        {_unknown(each, sort): k for each, k in polynomial.items() if each}, polynomial.get((), 0), sort
    )
    zero = num(0, sort)
    return le(total, zero) if op == "<=" else eq(total, zero) if op == "=" else not_(eq(total, zero))


class Arithmetic:
    def __init__(self) -> None:
        self._solver = Solver({"arith.solver": 2, "rlimit": _EFFORT})
        self._rational: Solver | None = None
        self._factors: list[Term] = []
        self._polynomials: dict[Term, Polynomial] = {}
        self._switches: dict[Assumption, Term] = {}
        self._values: dict[Monomial, int] = {(): 1}
        self._cases = 0

    def polynomial(self, term: Term) -> Polynomial:
        if term not in self._polynomials:
            parts = [self.polynomial(each) for each in term.args] if term.op in ARITHMETIC else []
            found: Polynomial
            if term.op == "const":
                found = {(): term.data} if term.data else {}
            elif term.op == "*":
                if len(parts[0]) * len(parts[1]) > _MOST_MONOMIALS:
                    raise Untranslatable("a product is too large to multiply out")
                rows = [(k, {tuple(sorted(a + b)): v for b, v in parts[1].items()}) for a, k in parts[0].items()]
                found = combined(*rows)
            elif parts:
                found = combined(*[(1, each) for each in parts])
            else:
                found = {(len(self._factors),): 1}
                self._factors.append(term)
            self._polynomials[term] = found
        return self._polynomials[term]

    def constraint(self, assumption: Assumption) -> Constraint:
        atom, holds = assumption
        difference = combined((1, self.polynomial(atom.args[0])), (-1, self.polynomial(atom.args[1])))
        if atom.op in ("=", "same"):
            return difference, "=" if holds else "<>"
        return difference if holds else combined((-1, difference), (1, _ONE)), "<="

    def convex_cases(self, assumption: Assumption) -> list[Constraint]:
        polynomial, op = self.constraint(assumption)
        return _sides(polynomial) if op == "<>" else [(polynomial, op)]

    def conflict(self, assumptions: Sequence[Assumption]) -> Fact | None:
        """Some of the comparisons that contradict each other. If there are none, `value` gives a solution."""
        for each in assumptions:
            if each not in self._switches:
                self._switches[each] = var(f"on{len(self._switches)}", BOOL)
                self._solver.add([implies(self._switches[each], formula(self.constraint(each), INT))])
        self._values = {(): 1}
        switches = [self._switches[each] for each in assumptions]
        if self._solver.satisfiable(switches):
            return None
        core = set(self._solver.core(switches))
        used = [each for each in assumptions if self._switches[each] in core]
        return Fact(tuple(used), lambda scope: self._proof(used, scope))

    def value(self, term: Term) -> int:
        polynomial = self.polynomial(term)
        for each in polynomial.keys() - self._values.keys():
            self._values[each] = self._solver.integer(_unknown(each, INT))
        return sum(factor * self._values[each] for each, factor in polynomial.items())

    def is_linear(self, atom: Term) -> bool:
        return all(len(monomial) < 2 for side in atom.args for monomial in self.polynomial(side))

    def defines(self, atom: Term, unknown: Term) -> bool:
        """Whether the unknown occurs, and in no product."""
        (own,) = self.polynomial(unknown)
        return [each for each in self.constraint((atom, True))[0] if own[0] in each] == [own]

    def wrong_products(self, atoms: Iterable[Term]) -> list[tuple[Term, Term]]:
        """The ways to write as two factors each monomial of the atoms whose value is not their product."""
        found = []
        for monomial in dict.fromkeys(each for atom in atoms for side in atom.args for each in self.polynomial(side)):
            for i in range(len(monomial) if len(monomial) > 1 else 0):
                first, *rest = [self._factors[each] for each in (monomial[i], *monomial[:i], *monomial[i + 1 :])]
                second = reduce(mul, rest)
                if self.value(first) * self.value(second) != self.value(mul(first, second)):
                    found.append((first, second))
        return found

    def _proof(self, assumptions: Sequence[Assumption], scope: Scope) -> str:
        parts = unknowns(side for atom, _ in assumptions for side in atom.args)
        holes = {each: f"v'{i}" for i, each in enumerate(parts)}
        statement = contradiction(scope.document, assumptions, holes)
        self._cases = 0
        named = {f"h'{i}": self.constraint(each) for i, each in enumerate(assumptions)}
        tactic = "cbv zeta; " if "let " in statement else ""
        tactic += f"intros {' '.join([*holes.values(), *named])}; {self._tactic(named, holes)}"
        return " ".join([scope.document.auxiliary(statement, tactic), *[scope.value(each) for each in parts]])

    def _tactic(self, hypotheses: dict[str, Constraint], holes: dict[Term, str]) -> str:
        """Refutes the hypotheses, which no integers satisfy."""
        self._cases += 1
        if self._cases > _MOST_CASES:
            raise Untranslatable("a fact about divisibility has too many cases")
        convex = {name: each for name, each in hypotheses.items() if each[1] != "<>"}
        others = {name: each[0] for name, each in hypotheses.items() if name not in convex}
        point = self._point(list(convex.values()), {each for part, _ in hypotheses.values() for each in part})
        if point is None:
            return f"clear {' '.join(others)}; lia" if others else "lia"

        def at(polynomial: Polynomial) -> Number:
            return sum(factor * point[each] for each, factor in polynomial.items())

        for name, polynomial in others.items():
            if not at(polynomial):
                cases = [self._tactic({**hypotheses, name: side}, holes) for side in _sides(polynomial)]
                if cases == ["lia", "lia"]:
                    return "lia"
                return f"apply Z.lt_gt_cases in {name}; destruct {name} as [{name} | {name}]; [{' | '.join(cases)}]"
        equations = [each for each, op in convex.values() if op == "="]
        tight = [each for each, op in convex.values() if op == "<=" and not at(each)]
        form = _fractional_form([*equations, *tight], point)
        name, bound = f"h'{len(hypotheses)}", floor(at(form))
        sides = [(combined((1, form), (-bound, _ONE)), "<="), (combined((-1, form), (bound + 1, _ONE)), "<=")]
        cases = [self._tactic({**hypotheses, name: side}, holes) for side in sides]
        text = " + ".join(" * ".join([f"({k})", *[holes[self._factors[i]] for i in each]]) for each, k in form.items())
        return f"destruct (Z_le_gt_dec ({text}) ({bound})) as [{name} | {name}]; [{' | '.join(cases)}]"

    def _point(self, constraints: Sequence[Constraint], monomials: set[Monomial]) -> dict[Monomial, Number] | None:
        """A rational solution."""
        solver = self._rational = self._rational or Solver({"arith.solver": 2})
        with solver.scope([formula(each, REAL) for each in constraints]):
            if not solver.satisfiable():
                return None
            return {(): 1} | {each: solver.number(_unknown(each, REAL)) for each in sorted(monomials) if each}


def _fractional_form(tight: Sequence[Polynomial], point: dict[Monomial, Number]) -> Polynomial:
    """A linear form with integer factors whose value at the point is no integer.

    Where it can, it takes one that the first of the `tight` constraints determine, so that a split at it excludes their
    whole face (Dillig, Dillig and Aiken's cuts from proofs). Euclid's algorithm changes the basis of the unknowns until
    each constraint has only one that the earlier constraints leave open.
    """
    basis: dict[Monomial, Polynomial] = {each: {each: 1} for each in point if each}
    rows = [{each: k for each, k in row.items() if each} for row in tight]
    fixed: dict[Monomial, None] = {}
    for row in rows:
        while (
            len(left := sorted((each for each, k in row.items() if k and each not in fixed), key=lambda x: abs(row[x])))
            > 1
        ):
            pivot, other = left[0], left[1]
            quotient = row[other] // row[pivot]
            basis[pivot] = combined((1, basis[pivot]), (quotient, basis[other]))
            for changed in rows:
                changed[other] = changed.get(other, 0) - quotient * changed.get(pivot, 0)
        fixed |= dict.fromkeys(left)
    forms = [basis[each] for each in (*fixed, *basis)]
    return next(form for form in forms if Fraction(sum(k * point[each] for each, k in form.items())).denominator > 1)
