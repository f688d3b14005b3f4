"""Arrays that are only accessed at constant addresses, or near one that never changes, as a variable for each cell.

    P(m, p) ⇒ P(store(m, p + 4, m[p] + 1), p)    becomes    P(x, y, p) ⇒ P(x, x + 1, p)

Arrays that flow into each other form a region, and have the same cells. An equation of arrays then compares only
those cells, and a predicate may be used at several addresses. So evidence about the cells can fail on the arrays.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import islice

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import ClauseEvidence, Derivation, Inference, Model, Undecided, parameters, successors
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.passes.recoding import Recoding, any_value
from hflz_chc.support.graphs import Classes
from hflz_chc.terms import (
    INT,
    QUANTIFIERS,
    Names,
    Predicate,
    Sort,
    Term,
    add,
    all_equal,
    apply,
    const_array,
    free_variables,
    ite,
    linear,
    num,
    quantifier,
    rebuild,
    select,
    store,
    substitute,
    subterms,
    var,
)

_MOST_CELLS = 32


def _is_array(term: Term) -> bool:
    return term.sort.kind == "Array"


class _Region:
    def __init__(self) -> None:
        self.offsets: list[int] = []
        self.has_base: bool | None = None
        self.filling: Term | None = None
        """What the other cells hold, if the clauses say."""
        self.base = num(0)
        """In the derivation that is being translated."""


class _Layout:
    """The regions. An array or an address is named by its predicate and position, or by its clause and term."""

    def __init__(self, problem: ClauseSet) -> None:
        self._arrays, self._addresses = Classes(), Classes()
        self._regions: dict[Hashable, _Region] = {}
        self.offsets: dict[tuple[Clause, Term], int] = {}
        """Of each index from the base of its region."""
        self.bases: dict[Clause, dict[_Region, Term]] = {each: {} for each in problem.clauses}
        solved = {each: self._read(each) for each in problem.clauses}
        for clause, (_, indices) in solved.items():
            for access, index in indices.items():
                self._add_access(clause, access, index)
            for part in subterms([clause.constraint, *clause.atoms]):
                if part.op == "const-array" and part.args[0].op == "const":
                    self.region(clause, part).filling = part.args[0]
        for clause, (atoms, _) in solved.items():
            self._require_fixed_bases(clause, atoms)

    def region(self, owner: Clause | Predicate, table: Term | int) -> _Region:
        return self._regions.setdefault(self._arrays.find((owner, table)), _Region())

    def base(self, predicate: Predicate, region: _Region) -> int | None:
        """The position of the argument that holds it."""
        wanted = self._addresses.find(region)
        return next((i for i in range(len(predicate.sorts)) if self._addresses.find((predicate, i)) == wanted), None)

    def _read(self, clause: Clause) -> tuple[list[Term], dict[Term, Term]]:
        """The atoms, and the index of each access, once the equalities are solved."""
        parts = subterms([clause.constraint, *clause.atoms])
        for part in parts:
            if part.op in QUANTIFIERS or part.sort.group or (_is_array(part) and part.sort.args[0] is not INT):
                raise Undecided("the clauses have more than arrays with numbers for indices")
            if part.op == "select" and _is_array(part):
                raise Undecided("the clauses have arrays of arrays")
            if part.op == "apply":
                for position, arg in enumerate(part.args):
                    self._arrays.join((part.predicate, position), *([(clause, arg)] if _is_array(arg) else []))
            else:
                self._arrays.join(*[(clause, each) for each in (part, *part.args) if _is_array(each)])
        accesses = [part for part in parts if part.op in ("select", "store")]
        asked = [*[arg for atom in clause.atoms for arg in atom.args], *[each.args[1] for each in accesses]]
        head = apply(Predicate("asked", tuple(each.sort for each in asked)), asked)
        answers = iter(solve_equalities(clause._replace(head=head)).atoms[-1].args)
        atoms = [apply(each.predicate, islice(answers, len(each.args))) for each in clause.atoms]
        for atom in atoms:
            for position, arg in enumerate(atom.args):
                self._addresses.join((atom.predicate, position), (clause, arg))
        return atoms, dict(zip(accesses, answers, strict=True))

    def _add_access(self, clause: Clause, access: Term, index: Term) -> None:
        region, (coefficients, constant) = self.region(clause, access.args[0]), linear((1, index))
        is_plain = len(coefficients) <= 1 and all(base.op == "var" and each == 1 for base, each in coefficients.items())
        if not is_plain or region.has_base == (not coefficients) or len(region.offsets) > _MOST_CELLS:
            raise Undecided("an address is computed")
        region.has_base, self.offsets[clause, access.args[1]] = bool(coefficients), int(constant)
        if constant not in region.offsets:
            region.offsets.append(int(constant))
        for base in coefficients:
            self._addresses.join(region, (clause, base))
            self._settle(clause, region, base)

    def _settle(self, clause: Clause, region: _Region, base: Term) -> None:
        if base.op != "var" or self.bases[clause].setdefault(region, base) is not base:
            raise Undecided("an address changes")

    def _require_fixed_bases(self, clause: Clause, atoms: Sequence[Term]) -> None:
        for region in [each for each in self._regions.values() if each.has_base]:
            for atom in atoms:
                if (position := self.base(atom.predicate, region)) is not None:
                    self._settle(clause, region, atom.args[position])
        for head in atoms[len(clause.body) :]:
            regions = [self.region(head.predicate, i) for i, arg in enumerate(head.args) if _is_array(arg)]
            if any(each in self.bases[clause] and self.base(head.predicate, each) is None for each in regions):
                raise Undecided("an address is forgotten")


class Cells(Recoding):
    """Raises `Undecided` unless every array has such cells."""

    def __init__(self, original: ClauseSet) -> None:
        self._layout = _Layout(original)
        self._flat = {each: self._predicate(each) for each in original.predicates}
        self._cells: dict[Clause, dict[Term, Sequence[Term]]] = {}
        self.original = original
        self.problem = ClauseSet(tuple(self._flat.values()), tuple(map(self._clause, original.clauses)))

    def _owners(self, predicate: Predicate) -> Iterator[tuple[int, int | None]]:
        """For each new argument, the position of the old one, and the offset if it is a cell."""
        for position, sort in enumerate(predicate.sorts):
            offsets = self._layout.region(predicate, position).offsets if sort.kind == "Array" else [None]
            yield from [(position, each) for each in offsets]

    def _predicate(self, old: Predicate) -> Predicate:
        sorts = [old.sorts[i] if offset is None else old.sorts[i].args[1] for i, offset in self._owners(old)]
        return Predicate(old.name, tuple(sorts))

    def _clause(self, clause: Clause) -> Clause:
        cells, names = self._cells.setdefault(clause, {}), Names(each.name for each in clause.variables())
        for part in subterms([clause.constraint, *clause.atoms], skip=cells):
            cells[part] = self._translated(clause, part, [cells[each] for each in part.args], names)
        constraint, *atoms = [cells[each][0] for each in (clause.constraint, *clause.atoms)]
        return Clause(tuple(atoms[: len(clause.body)]), constraint, clause.head and atoms[-1])

    def _translated(self, clause: Clause, term: Term, args: Sequence[Sequence[Term]], names: Names) -> Sequence[Term]:
        if term.op == "apply":
            return [apply(self._flat[term.predicate], [each for arg in args for each in arg])]
        if (table := next(filter(_is_array, (term, *term.args)), None)) is None:
            return [rebuild(term, [each[0] for each in args])]
        offsets = self._layout.region(clause, table).offsets
        if term.op in ("select", "store"):
            at = offsets.index(self._layout.offsets[clause, term.args[1]])
            return [args[0][at]] if term.op == "select" else [*args[0][:at], *args[2], *args[0][at + 1 :]]
        if term.op == "var":
            return [names.variable(term.name, term.sort.args[1]) for _ in offsets]
        if term.op == "ite":
            return [ite(args[0][0], then, otherwise) for then, otherwise in zip(*args[1:], strict=True)]
        return [all_equal(*args)] if term.op == "=" else [*args[0]] * len(offsets)

    def back(self, evidence: ClauseEvidence) -> ClauseEvidence:
        """A model that calls functions needs a new proof."""
        for step in evidence.inferences if isinstance(evidence, Derivation) else ():
            if isinstance(step, Inference):
                for region, base in self._layout.bases[self.original.clauses[step.clause]].items():
                    region.base = step.values.get(base, region.base)
        found = super().back(evidence)
        if isinstance(evidence, Model) and isinstance(found, Model) and evidence.theory:
            from hflz_chc.engines.functions.proving import proved

            return proved(self.original, found.definitions, evidence.theory.functions)
        return found

    def _value(self, clause: Clause, variable: Term, values: Mapping[Term, Term]) -> Term:
        cells = [values.get(each) or any_value(each.sort) for each in self._cells[clause][variable]]
        if _is_array(variable):
            return _table(variable.sort, self._layout.region(clause, variable), iter(cells))
        bases = [region.base for region, base in self._layout.bases[clause].items() if base is variable]
        return [*bases, *cells][0]

    def _arguments(self, original: Predicate, args: Sequence[Term]) -> tuple[Term, ...]:
        cells = iter(args)
        return tuple(
            _table(sort, self._layout.region(original, i), cells) if sort.kind == "Array" else next(cells)
            for i, sort in enumerate(original.sorts)
        )

    def _positions(self, original: Predicate, positions: Sequence[int]) -> Sequence[int]:
        owners = [position for position, _ in self._owners(original)]
        bases = [self._layout.base(original, self._layout.region(original, owners[i])) for i in positions]
        return sorted({*[owners[i] for i in positions], *[each for each in bases if each is not None]})

    def _formula(self, predicate: Predicate, body: Term) -> Term:
        """Where the predicate does not know the base, it holds of any."""
        original, meanings, unknown = self._predicates[predicate.name], {}, dict[_Region, Term]()
        for names in parameters, successors:
            old = names(original)
            for new, (position, offset) in zip(names(predicate), self._owners(original), strict=True):
                region, base = self._layout.region(original, position), num(0)
                if offset is not None and region.has_base:
                    at = self._layout.base(original, region)
                    base = unknown.setdefault(region, var(f"base{len(unknown)}")) if at is None else old[at]
                meanings[new] = old[position] if offset is None else select(old[position], add([base, num(offset)]))
        body = substitute(body, meanings)
        return quantifier("forall", [each for each in unknown.values() if each in free_variables(body)], body)


def _table(sort: Sort, region: _Region, cells: Iterator[Term]) -> Term:
    table = const_array(sort, region.filling or any_value(sort.args[1]))
    for offset in region.offsets:
        table = store(table, add([region.base, num(offset)]), next(cells))
    return table
