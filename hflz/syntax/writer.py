"""Formulas and terms as text. See NOTE(depth).

The writer infers types as it goes, as a reader of its text will, and annotates the binders that would come out wrong.
"""

from collections.abc import Iterable, Mapping, Sequence

from hflz.logic.formulas import App, Argument, Atom, Junction, Lambda, Modal, Quantifier, Ref, Var, Variable, type_of
from hflz.logic.types import PredicateType, Type
from hflz.syntax.annotations import write_type
from hflz.syntax.names import spell
from hflz.syntax.operators import (
    AND,
    APPLICATION,
    BINDER,
    COMPARISON,
    IFF,
    MINUS,
    NOT,
    OR,
    PRIMARY,
    PRODUCT,
    SUM,
    as_builtin,
    as_division,
)
from hflz.syntax.sharing import worth_naming
from hflz.syntax.unification import Cell, arrow, known, resolve, truth, unify
from hflz_chc import terms
from hflz_chc.terms import BOOL, INT, REAL, Names, Number, Sort, Term

_FLIPPED = {"<=": ">=", "<": ">", "=": "=", "!=": "!="}


def _only_integers(type: Type) -> bool:
    if isinstance(type, PredicateType):
        return False not in [_only_integers(param) for param in set(type.params)]
    return type is INT


class Writer:
    """`extended` says whether the text needs more than plain %HES, apart from its names and annotations."""

    def __init__(self, names: Names, aliases: Mapping[Sort, str]) -> None:
        self.names, self.aliases = names, aliases
        self.extended = False
        self._pieces: list[str] = []
        self._binders: list[tuple[int, Type, Cell]] = []
        self._cells: dict[Argument, Cell] = {}
        self._named: dict[Argument, tuple[str, Cell]] = {}

    def emit(self, text: str) -> None:
        self._pieces.append(text)

    def text(self) -> str:
        """Call this once, at the end."""
        for position, type, cell in self._binders:
            if not _only_integers(type) or resolve(cell, {}) is not type:
                unify(cell, known(type), exactly=True)
                self._pieces[position] = f"({self._pieces[position]} : {write_type(type, self.aliases)})"
        return "".join(self._pieces)

    def equation(self, name: Ref, sign: str, params: Sequence[Variable], body: Argument) -> None:
        self.emit(spell(name.name) + (" " if params else ""))
        unify(self._cell(name), self._binding(params, f" {sign} ", body, False))
        self.emit(".\n")

    def block(self, root: Argument) -> Cell:
        """Write `root` after a `let` for each part that it repeats too often."""
        outer, self._named = self._named, {}
        for part in worth_naming(root):
            name, self.extended = self.names.fresh("t"), True
            self.emit(f"let {name} = ")
            self._named[part] = name, self._write(part, BINDER)
            self.emit(" in\n  ")
        type = self._write(root, BINDER)
        self._named = outer
        return type

    def _cell(self, name: Argument) -> Cell:
        return self._cells.setdefault(name, Cell())

    def _binding(self, variables: Sequence[Variable], separator: str, body: Argument, quantified: bool) -> Cell:
        outer = [(each, self._cell(each)) for each in variables]
        cells = []
        for i, each in enumerate(variables):
            type = type_of(each)
            self.extended |= not _only_integers(type)
            cells.append(known(type) if quantified or not _only_integers(type) else Cell())
            self._cells[each] = cells[-1]
            self.emit(" " if i else "")
            self._binders.append((len(self._pieces), type, cells[-1]))
            self.emit(spell(each.name))
        self.emit(separator)
        result = self.block(body)
        self._cells.update(outer)
        return arrow(cells, result)

    def _open(self, level: int, context: int) -> str:
        """Open a parenthesis if one is needed, and return what closes it."""
        self.emit("(" if level < context else "")
        return ")" if level < context else ""

    def _join(self, operands: Iterable[Argument], separator: str, context: int) -> list[Cell]:
        cells: list[Cell] = []
        for operand in operands:
            self.emit(separator if cells else "")
            cells.append(self._write(operand, context))
        return cells

    def _write(self, node: Argument, context: int) -> Cell:
        """Write `node` where operators looser than `context` need parentheses. Returns what a reader knows of it."""
        if node in self._named:
            name, type = self._named[node]
            self.emit(name)
            return type
        close, type = "", truth()
        match node:
            case Term() if node.op == "var":
                self.emit(spell(node.name))
                return self._cell(node)
            case Term():
                close, type = self._term(node, context), known(node.sort)
            case Atom(term):
                self._write(term, context)
            case Var(name) | Ref(name):
                self.emit(spell(name))
                return self._cell(node)
            case Junction(conjunctive, operands):
                close = self._junction(conjunctive, operands, context)
            case Modal(universal, action, body):
                self.extended = True
                self.emit(f"[{spell(action)}]" if universal else f"<{spell(action)}>")
                unify(self._write(body, PRIMARY), type)
            case Quantifier(universal, bound, body):
                close = self._open(BINDER, context)
                self.emit("∀" if universal else "∃")
                unify(self._binding([bound], ". ", body, True).parts[1], type)
            case Lambda(params, body):
                close = self._open(BINDER, context)
                self.emit("\\")
                type = self._binding(params, ". ", body, False)
            case App(head, args):
                close = self._open(APPLICATION, context)
                function, *given = self._join([head, *args], " ", PRIMARY)
                type = Cell()
                unify(function, arrow(given, type))
        self.emit(close)
        return type

    def _junction(self, conjunctive: bool, operands: Sequence[Argument], context: int) -> str:
        level = AND if conjunctive else OR
        close = self._open(level, context)
        for cell in self._join(operands, " /\\ " if conjunctive else " \\/ ", level):
            unify(cell, truth())
        return close

    def _operand(self, term: Term, context: int) -> None:
        unify(self._write(term, context), known(term.sort))

    def _infix(self, left: Term, symbol: str, right: Term, level: int, context: int) -> str:
        close = self._open(level, context)
        self._operand(left, level + (level != PRODUCT))
        self.emit(f" {symbol} ")
        self._operand(right, level + 1)
        return close

    def _term(self, term: Term, context: int) -> str:
        """Write a term that is not a variable, up to its closing parenthesis."""
        op, args = term.op, term.args
        if op == "const" and term.sort is BOOL:
            self.emit("true" if term.data else "false")
            return ""
        if term.sort in (INT, REAL) and (op in ("const", "+") or (op == "*" and args[0].op == "const")):
            coefficients, constant = terms.linear((1, term))
            self._sum(coefficients, constant, term.sort, context)
            return ""
        if op in ("and", "or"):
            return self._junction(op == "and", args, context)
        if op in ("=", "<=", "<"):
            return self._comparison(op, args[0], args[1], context)
        if op == "not" and args[0].op == "=" and args[0] not in self._named:
            return self._comparison("!=", args[0].args[0], args[0].args[1], context)
        if op == "not":
            close = self._open(NOT, context)
            self.emit("not ")
            self._operand(args[0], PRIMARY)
            return close
        if op == "*":
            return self._infix(args[0], "*", args[1], PRODUCT, context)
        if division := as_division(term):
            return self._infix(division[1], division[0], division[2], PRODUCT, context)
        return self._extension(term, context)

    def _extension(self, term: Term, context: int) -> str:
        self.extended = True
        if term.op in terms.QUANTIFIERS:
            self.emit("{∀" if term.op == "forall" else "{∃")
            self._binding(term.data, ". ", term.args[0], True)
            return "}"
        if term.op == "ite":
            close = self._open(BINDER, context)
            for word, arg in zip(["if ", " then ", " else "], term.args, strict=True):
                self.emit(word)
                self._operand(arg, BINDER)
            return close
        close = self._open(APPLICATION, context)
        name, indices = as_builtin(term)
        self.emit(spell(term.data.name) if term.op in ("apply", "call") else f"@{name}")
        for index in indices:
            if isinstance(index, Sort):
                self.emit(f" {write_type(index, self.aliases, True)}")
            else:
                self.emit(f" {spell(index) if isinstance(index, str) else index}")
        for arg in term.args:
            self.emit(" ")
            self._operand(arg, PRIMARY)
        return close

    def _comparison(self, op: str, left: Term, right: Term, context: int) -> str:
        sort = left.sort
        if sort is BOOL and op == "=":
            return self._infix(left, "<=>", right, IFF, context)
        if sort not in (INT, REAL):
            self.extended = True
            return self._infix(left, op, right, COMPARISON, context)
        coefficients, bound = terms.linear((1, left))[0], right.data
        if op == "<=" and sort is INT and bound == -1:
            op, bound = "<", 0
        if next(iter(coefficients.values())) < 0:
            op, coefficients, bound = _FLIPPED[op], {base: -value for base, value in coefficients.items()}, -bound
        close = self._open(COMPARISON, context)
        self._sum({base: value for base, value in coefficients.items() if value > 0}, 0, sort, SUM)
        self.emit(f" {op} ")
        self._sum({base: -value for base, value in coefficients.items() if value < 0}, bound, sort, SUM)
        return close

    def _sum(self, coefficients: Mapping[Term, Number], constant: Number, sort: Sort, context: int) -> None:
        summands: list[tuple[Term | None, Number]] = list(coefficients.items())
        if constant or not summands:
            summands.append((None, constant))
        summands.sort(key=lambda summand: summand[1] < 0)
        base, factor = summands[0]
        if len(summands) > 1:
            level = SUM
        elif factor.denominator != 1 or (base is not None and abs(factor) != 1):
            level = PRODUCT
        else:
            level = MINUS if factor < 0 else PRIMARY
        close = self._open(level, context)
        for i, (base, factor) in enumerate(summands):
            self.emit((" - " if factor < 0 else " + ") if i else ("-" if factor < 0 else ""))
            if base is None or abs(factor) != 1:
                self.emit(self._numeral(max(factor, -factor), sort) + (" * " if base is not None else ""))
            if base is not None:
                alone = abs(factor) == 1 and (i > 0 or factor > 0)
                self._operand(base, PRODUCT if alone else APPLICATION)
        self.emit(close)

    def _numeral(self, value: Number, sort: Sort) -> str:
        if sort is INT:
            return str(value)
        self.extended = True
        return f"{value.numerator}.0" + (f" / {value.denominator}.0" if value.denominator != 1 else "")
