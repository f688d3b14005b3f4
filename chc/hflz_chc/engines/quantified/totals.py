"""Sums and counts over the first cells of an array, for each loop of the clauses that accumulates one.

    total(a, n, p) = if n ≤ 0 then 0 else total(a, n - 1, p) + weight(a[n - 1], p)

Any other range is a difference of two. One lemma, by induction on `n`, says what a write does to a total.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hflz_chc.clauses import Clause
from hflz_chc.engines.quantified.array_values import Value, with_tables
from hflz_chc.engines.quantified.roles import Roles, is_read
from hflz_chc.evidence import parameters
from hflz_chc.evidence.proofs import Admission, Lemma, Substitution
from hflz_chc.terms import (
    INT,
    Function,
    Sort,
    Term,
    add,
    and_,
    array,
    call,
    conjuncts,
    eq,
    free_variables,
    implies,
    ite,
    le,
    linear,
    lt,
    num,
    rebuild,
    rewrite,
    scale,
    select,
    store,
    sub,
    substitute,
    subterms,
    var,
)
from hflz_chc.terms.conjectures import Definition

_END, _PARAMETER, _PLACE = var("n"), var("p"), var("i")
_ZERO, _ONE = num(0), num(1)
_MOST = 3


class Total(NamedTuple):
    """The `weight` is over the `cell` and perhaps one parameter."""

    function: Function
    cell: Term
    weight: Term

    @property
    def has_parameter(self) -> bool:
        return _PARAMETER in free_variables(self.weight)

    @property
    def _array(self) -> Term:
        return var("a", self.function.sorts[0])

    def weighing(self, cell: Term, parameter: Term) -> Term:
        return substitute(self.weight, {self.cell: cell, _PARAMETER: parameter})

    def compiled(self) -> Callable[[Value, int], int]:
        run = with_tables([self.weight], [self.cell, _PARAMETER])
        return lambda cell, parameter: int(run(cell, parameter)[0])

    def definition(self) -> tuple[Definition, Admission]:
        last = sub(_END, _ONE)
        rest = call(self.function, [self._array, last, _PARAMETER])
        body = ite(le(_END, _ZERO), _ZERO, add([rest, self.weighing(select(self._array, last), _PARAMETER)]))
        return Definition(self.function, (self._array, _END, _PARAMETER), body), Admission((_END,))

    def change(self, write: Term, end: Term, parameter: Term) -> Term:
        """What a `store` adds to the total."""
        old, place, cell = write.args
        gain = sub(self.weighing(cell, parameter), self.weighing(select(old, place), parameter))
        return ite(and_([le(_ZERO, place), lt(place, end)]), gain, _ZERO)

    def lemma(self) -> Lemma:
        write = store(self._array, _PLACE, self.cell)
        after, before = [call(self.function, [each, _END, _PARAMETER]) for each in (write, self._array)]
        formula = eq(after, add([before, self.change(write, _END, _PARAMETER)]))
        return Lemma(formula, (after, before), measure=(_END,), hypotheses=({_END: sub(_END, _ONE)},))

    def instance(self, term: Term) -> Substitution:
        """Of the lemma, for a call on a `store`."""
        write, end, parameter = term.args
        return dict(zip([self._array, _PLACE, self.cell, _END, _PARAMETER], [*write.args, end, parameter], strict=True))


def mine_totals(clauses: Sequence[Clause], roles: Roles, of_counters: bool) -> list[Total]:
    """Without `of_counters`, a variable that is used as an index accumulates nothing."""
    steps: dict[object, dict[Term, None]] = {}
    for clause in filter(roles.is_recursive, clauses):
        assert clause.head is not None
        for param, arg in zip(parameters(clause.head.predicate), clause.head.args, strict=True):
            if arg.sort is INT and (of_counters or not roles.is_used_as_index(clause.target, param)):
                for cell, weight in _steps(clause, arg, roles):
                    steps.setdefault((clause.target, param, cell), {})[weight] = None
    weights = {_normal(add(each)): key[2] for key, each in steps.items() if isinstance(key, tuple)}
    found = [(cell, weight) for weight, cell in weights.items() if cell in free_variables(weight)][:_MOST]
    return [Total(_function(number, cell.sort), cell, weight) for number, (cell, weight) in enumerate(found, 1)]


def _function(number: int, cell: Sort) -> Function:
    return Function(f"total!{number}", (array(INT, cell), INT, INT), INT)


def _normal(weight: Term) -> Term:
    coefficients, constant = linear((1, weight))
    is_negated = not constant and list(coefficients.values()) == [-1]
    return scale(-1, weight) if is_negated else weight


def _steps(clause: Clause, arg: Term, roles: Roles) -> Iterator[tuple[Term, Term]]:
    """If the argument is an earlier value plus what one cell decides: a variable for the cell, and its weight."""
    earlier = {each for atom in clause.body for each in atom.args}
    for old in [each for each in free_variables(arg) if each in earlier and each.sort is INT]:
        gain = _gain(arg, old)
        if gain is None or gain is _ZERO:
            continue
        tests = conjuncts(clause.constraint)
        reads = [part for part in subterms([gain]) if is_read(part)] or [p for p in subterms(tests) if is_read(p)]
        if len(reads) != 1:
            continue
        cell = var("cell!", reads[0].sort)
        gain, *tests = [rewrite(each, lambda part: cell if part is reads[0] else part) for each in (gain, *tests)]  # noqa: B023
        steady = {each for each in earlier if each.op == "var" and each.sort is INT and not roles.moves(clause, each)}
        others = {each for each in steady if not roles.is_index(clause, each) or roles.is_value(clause, each)}
        tests = [each for each in tests if {cell, *others}.issuperset(free_variables(each))]
        weight = ite(and_(_relevant(tests, cell)), gain, _ZERO)
        if len(free := [each for each in free_variables(weight) if each is not cell]) < 2 and steady.issuperset(free):
            yield cell, substitute(weight, dict.fromkeys(free, _PARAMETER))


def _relevant(tests: Sequence[Term], cell: Term) -> Sequence[Term]:
    return tests if any(cell in free_variables(each) for each in tests) else ()


def _gain(new: Term, old: Term) -> Term | None:
    if new.op == "ite" and old not in free_variables(new.args[0]):
        then, otherwise = [_gain(each, old) for each in new.args[1:]]
        return then and otherwise and ite(new.args[0], then, otherwise)
    gain = sub(new, old)
    return None if old in free_variables(gain) else gain


class Expansion:
    """Rewrites totals over writes, down to a function of integers for each array that is no write.

    Then no function takes an array, and Z3's models can be read.
    """

    def __init__(self, totals: Sequence[Total]) -> None:
        self._totals = {each.function: each for each in totals}
        self._functions: dict[tuple[Function, Term], Function] = {}

    def expanded(self, term: Term, uses: "Uses") -> Term:
        return rewrite(term, lambda part: self._call(part, uses) if part.data in self._totals else part)

    def _call(self, term: Term, uses: "Uses", unfolds: bool = True) -> Term:
        total, (table, end, parameter) = self._totals[term.function], term.args

        def on(other: Term) -> Term:
            return self._call(rebuild(term, [other, end, parameter]), uses, unfolds)

        table = _row(table)
        if table.op == "ite":
            return ite(table.args[0], on(table.args[1]), on(table.args[2]))
        term = rebuild(term, [table, end, parameter])
        if table.op == "store":
            uses.writes[term] = None
            return add([on(table.args[0]), total.change(table, end, parameter)])
        base, address = (table.args[0], table.args[1:]) if table.op == "select" else (table, ())
        name = f"{term.function.name}!{len(self._functions)}"
        function = self._functions.setdefault((term.function, base), Function(name, (INT,) * (2 + len(address)), INT))
        plain = call(function, [*address, end, parameter])
        if unfolds and term not in uses.unfolded:
            last = sub(end, _ONE)
            rest = self._call(before := rebuild(term, [table, last, parameter]), uses, unfolds=False)
            step = add([rest, total.weighing(select(table, last), parameter)])
            uses.unfolded[term] = eq(plain, ite(le(end, _ZERO), _ZERO, step))
            uses.starts[before] = implies(le(last, _ZERO), eq(rest, _ZERO))
        return plain


class Uses:
    """The calls to which the lemma was applied, and those that were unfolded, each with what that gives."""

    def __init__(self) -> None:
        self.writes: dict[Term, None] = {}
        self.unfolded: dict[Term, Term] = {}
        self.starts: dict[Term, Term] = {}

    def facts(self) -> list[Term]:
        return [*self.unfolded.values(), *self.starts.values()]


def _row(table: Term) -> Term:
    """A row of an array of arrays, with the writes to the outer one brought inside."""
    outer = table.args[0] if table.op == "select" else table
    if outer is table or outer.op not in ("store", "ite"):
        return table
    if outer.op == "ite":
        return ite(outer.args[0], *[select(each, table.args[1]) for each in outer.args[1:]])
    return ite(eq(outer.args[1], table.args[1]), outer.args[2], select(outer.args[0], table.args[1]))
