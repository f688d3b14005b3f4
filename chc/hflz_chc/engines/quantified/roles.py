"""Classify the integers of the clauses as indices, as values of cells, and as changing or constant."""

from collections.abc import Hashable, Iterator, Sequence
from math import gcd

from hflz_chc.clauses import Clause
from hflz_chc.evidence import parameters
from hflz_chc.support.graphs import Classes, components, reachable
from hflz_chc.terms import INT, Predicate, Term, from_linear, linear, rewrite, subterms

_INDEX, _CELL, _ADDRESS = "index", "cell", "address"


def without_writes(term: Term) -> Term:
    """Each array in it is replaced by one that it was made from."""

    def origin(part: Term) -> Term:
        if part.op == "ite" and part.sort.kind == "Array":
            return part.args[1 + (part.args[1].op == "const-array")]
        return part.args[0] if part.op == "store" else part

    return rewrite(term, origin) if term.args else term


def is_read(term: Term) -> bool:
    """Of a cell, and not of a row of an array of arrays."""
    return term.op == "select" and term.sort.kind != "Array"


def is_write(term: Term) -> bool:
    return term.op == "store" and term.args[2].sort.kind != "Array"


def _leaves(term: Term) -> Iterator[Term]:
    """The variables and reads that an integer is computed from."""
    if term.op in ("var", "select"):
        yield term
    elif term.size < 500:
        for arg in term.args[term.op == "ite" :]:
            yield from _leaves(arg)


def _compared(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, Term]]:
    """The variables that some test sets against another."""
    for clause in clauses:
        for part in subterms([clause.constraint, *clause.atoms]):
            if part.op in ("<=", "=") and part.args[0].sort is INT and not has_one_sign(part.args[0]):
                yield from [(clause, each) for each in linear((1, part.args[0]))[0]]


def _written(table: Term) -> list[Term]:
    """The values in the writes that lead to it."""
    tables = {table: None}
    for each in (pending := [table]):
        inner = each.args[:1] if each.op == "store" else each.args[1:] if each.op == "ite" else ()
        pending += [part for part in inner if part not in tables]
        tables.update(dict.fromkeys(inner))
    return [each.args[2] for each in tables if each.op == "store"]


def has_one_sign(total: Term) -> bool:
    return len({factor > 0 for factor in linear((1, total))[0].values()}) == 1


class Roles:
    """An `owner` is a predicate, for its parameters, or a clause, for its variables."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self._related, self._passed = Classes(), Classes()
        self.constants: dict[int, None] = {}
        """Those that cells hold or are compared with."""
        self.compares_cells = False
        self._moving: list[Hashable] = []
        self._flows: dict[Hashable, list[Hashable]] = {}
        self._indexing: list[Hashable] = []
        callers: dict[Predicate | None, list[Predicate | None]] = {}
        for clause in clauses:
            callers.setdefault(clause.target, []).extend([atom.predicate for atom in clause.body])
        self.groups = {each: number for number, group in enumerate(components(callers)) for each in group}
        for clause in clauses:
            self._read(clause)
        self._movers, self._indices = reachable(self._flows, self._moving), {*map(self._passed.find, self._indexing)}
        for clause in clauses:
            self._read_comparisons(clause)
        self._bases = self._find_bases(clauses)
        self.has_bases = bool(self._bases)
        self.has_links = any(map(self._follows_a_link, clauses))
        """Cells hold positions, as in a linked list."""
        self._written: dict[Hashable, dict[Term, None]] = {}
        for clause in clauses:
            for head in clause.atoms[len(clause.body) :]:
                for param, arg in zip(parameters(head.predicate), head.args, strict=True):
                    own = self._written.setdefault(self._passed.find((head.predicate, param)), {})
                    own.update(dict.fromkeys(_written(arg) if arg.sort.kind == "Array" else ()))

    def tags(self, owner: Hashable, table: Term) -> list[Term]:
        """The constants that are written to the array, if nothing else is. They are the types of nodes."""
        values = self._written.get(self._passed.find((owner, table)), {})
        return list(values) if all(each.op == "const" for each in values) else []

    def _follows_a_link(self, clause: Clause) -> bool:
        pairs = zip(parameters(clause.head.predicate), clause.head.args, strict=True) if clause.head else ()
        return any(is_read(arg) and self.is_used_as_index(clause.target, param) for param, arg in pairs)

    def _relate(self, clause: Clause, terms: Sequence[Term], *others: Hashable) -> None:
        leaves = [leaf for term in terms if term.sort is INT for leaf in _leaves(term)]
        self._related.join(*others, *[_CELL if leaf.op == "select" else (clause, leaf) for leaf in leaves])

    def _read(self, clause: Clause) -> None:
        for atom in clause.atoms:
            is_cyclic = atom is clause.head and self.is_recursive(clause)
            for param, arg in zip(parameters(atom.predicate), atom.args, strict=True):
                self._relate(clause, [arg], (atom.predicate, param))
                own, variables = (atom.predicate, param), [(clause, leaf) for leaf in _leaves(arg)]
                if arg.sort.kind == "Array" and (table := without_writes(arg)).op == "var":
                    self._passed.join(own, (clause, table))
                if arg.op == "var":
                    self._passed.join(own, (clause, arg))
                elif is_cyclic:
                    self._moving.append(own)
                for each in variables if atom is clause.head else ():
                    self._flows.setdefault(each, []).append(own)
                if atom is not clause.head and arg.op == "var":
                    self._flows.setdefault(own, []).append((clause, arg))
                if is_cyclic and arg.op == "var" and all(arg not in each.args for each in clause.body):
                    self._moving.append(own)
        for part in subterms([clause.constraint, *clause.atoms]):
            if part.op in ("<=", "=") and part.args[0].sort is INT:
                self._relate(clause, part.args)
            elif is_read(part) or is_write(part):
                self._relate(clause, part.args[1:2], _INDEX)
                self._relate(clause, part.args[2:], _CELL)
                self._indexing += [(clause, leaf) for leaf in _leaves(part.args[1])]
            elif part.op in ("select", "store"):
                self._relate(clause, part.args[1:2], _ADDRESS)

    def _read_comparisons(self, clause: Clause) -> None:
        for part in subterms([clause.constraint, *clause.atoms]):
            written = part.args[-1] if part.op in ("store", "const-array") else None
            if written and written.op == "const" and written.sort is INT:
                self.constants[written.data] = None
            elif part.op in ("<=", "=") and part.args[0].sort is INT:
                leaves = list(_leaves(part.args[0]))
                if any(leaf.op == "select" for leaf in leaves):
                    self.compares_cells |= part.op == "<=" and len(leaves) > 1
                    coefficients, _ = linear((1, part.args[0]))
                    if len(coefficients) == 1 and abs(sign := next(iter(coefficients.values()))) == 1:
                        self.constants[int(sign * part.args[1].data)] = None

    def _find_bases(self, clauses: Sequence[Clause]) -> set[Hashable]:
        """Compilers address each array from an offset of its own. There are none unless all arrays are used so."""
        bases: set[Hashable] = set()
        for clause in clauses:
            offsets: dict[Term, set[Term]] = {}
            for part in subterms([clause.constraint, *clause.atoms]):
                if is_read(part) or is_write(part):
                    coefficients, _ = linear((1, part.args[1]))
                    moving = {each for each in coefficients if each.op != "var" or self.moves(clause, each)}
                    if moving:
                        own = {each for each, factor in coefficients.items() if factor == 1} - moving
                        offsets.setdefault(without_writes(part.args[0]), own).intersection_update(own)
            if not all(offsets.values()):
                return set()
            bases.update(self._passed.find((clause, *each)) for each in offsets.values() if len(each) == 1)
        return set() if any(self._passed.find(each) in bases for each in _compared(clauses)) else bases

    def is_base(self, owner: Hashable, variable: Term) -> bool:
        return self._passed.find((owner, variable)) in self._bases

    def position(self, clause: Clause, index: Term) -> Term:
        """The number of the cell that is addressed: `i - 1` for `base + 4i - 4`."""
        coefficients, constant = linear((1, index))
        rest = {each: factor for each, factor in coefficients.items() if not self.is_base(clause, each)}
        if len(rest) == len(coefficients):
            return index
        stride = gcd(*map(int, rest.values())) or 1
        return from_linear({each: factor // stride for each, factor in rest.items()}, constant // stride, INT)

    def is_recursive(self, clause: Clause) -> bool:
        return any(self.groups.get(atom.predicate) == self.groups[clause.target] for atom in clause.body)

    def _has(self, role: str, owner: Hashable, variable: Term) -> bool:
        return variable.sort is INT and self._related.find((owner, variable)) == self._related.find(role)

    def is_index(self, owner: Hashable, variable: Term) -> bool:
        return self._has(_INDEX, owner, variable)

    def is_value(self, owner: Hashable, variable: Term) -> bool:
        return self._has(_CELL, owner, variable)

    def is_address(self, owner: Hashable, variable: Term) -> bool:
        return self._has(_ADDRESS, owner, variable)

    def moves(self, owner: Hashable, variable: Term) -> bool:
        return (owner, variable) in self._movers

    def is_used_as_index(self, owner: Hashable, variable: Term) -> bool:
        return self._passed.find((owner, variable)) in self._indices
