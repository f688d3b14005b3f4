"""Formulas and terms as text. See NOTE(depth).

The writer infers types as it goes, as a reader of its text will, and annotates the binders that would come out wrong.
"""

from collections.abc import Iterable, Mapping, Sequence

from hflz.logic.formulas import App, Argument, Atom, Junction, Lambda, Modal, Quantifier, Ref, Var, Variable, type_of
from hflz.logic.types import PredicateType, Type
from hflz.syntax.annotations import write_type
from hflz.syntax.names import spell
from hflz.syntax.operators import as_builtin, as_division
from hflz.syntax.sharing import worth_naming
from hflz.syntax.unification import Cell, arrow, known, resolve, truth, unify
from hflz_chc import terms
from hflz_chc.terms import BOOL, INT, REAL, Names, Number, Sort, Term
from hflz_chc.terms.infix import (
    AND,
    APPLICATION,
    BINDER,
    FORMULA_WORDS,
    NOT,
    OR,
    PRIMARY,
    PRODUCT,
    Form,
    Infix,
    Piece,
    Sides,
    binary,
)


def _only_integers(type: Type) -> bool:
    if isinstance(type, PredicateType):
        return False not in [_only_integers(param) for param in set(type.params)]
    return type is INT


class Writer(Infix):
    """`extended` says whether the text needs more than plain %HES, apart from its names and annotations.

    A variable that is among the `shown` is written as that text.
    """

    def __init__(
        self, names: Names, aliases: Mapping[Sort, str], words: Mapping[str, str] = {}, shown: Mapping[Term, str] = {}
    ) -> None:
        super().__init__({**FORMULA_WORDS, **words})
        self.names, self.aliases, self._shown = names, aliases, shown
        self.extended = False
        self._pieces: list[str] = []
        self._binders: list[tuple[int, Type, Cell]] = []
        self._cells: dict[Argument, Cell] = {}
        self._named: dict[Argument, tuple[str, Cell]] = {}

    def emit(self, text: str) -> None:
        self._pieces.append(text)

    def finish(self) -> str:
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
                self.emit(self._shown.get(node) or spell(node.name))
                return self._cell(node)
            case Term():
                close, type = self._term(node, context), known(node.sort)
            case Atom(term):
                self._write(term, context)
            case Var(name) | Ref(name):
                self.emit(spell(name))
                return self._cell(node)
            case Junction(conjunctive, operands):
                level, word = (AND, self.words["and"]) if conjunctive else (OR, self.words["or"])
                close = self._open(level, context)
                for cell in self._join(operands, f" {word} ", level):
                    unify(cell, truth())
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

    def _term(self, term: Term, context: int) -> str:
        """Write a term that is not a variable, up to its closing parenthesis."""
        if term.op in terms.QUANTIFIERS:
            self.extended = True
            self.emit("{∀" if term.op == "forall" else "{∃")
            self._binding(term.data, ". ", term.args[0], True)
            return "}"
        level, pieces = self.form(term)
        close = self._open(level, context)
        for piece in pieces:
            if isinstance(piece, str):
                self.emit(piece)
            else:
                unify(self._write(*piece), known(piece[0].sort))
        return close

    def form(self, term: Term) -> Form:
        if term.op == "not" and term.args[0] in self._named:
            return NOT, ["not ", (term.args[0], PRIMARY)]
        if division := as_division(term):
            symbol, left, right = division
            return binary(left, self.words.get(symbol, symbol), right, PRODUCT)
        self.extended |= term.op == "ite"
        return super().form(term)

    def other(self, term: Term) -> Form:
        self.extended = True
        name, indices = as_builtin(term)
        pieces: list[Piece] = [spell(term.data.name) if term.op in ("apply", "call") else f"@{name}"]
        for index in indices:
            if isinstance(index, Sort):
                pieces.append(f" {write_type(index, self.aliases, True)}")
            else:
                pieces.append(f" {spell(index) if isinstance(index, str) else index}")
        for arg in term.args:
            pieces += [" ", (arg, PRIMARY)]
        return APPLICATION, pieces

    def comparison(self, left: Term, op: str, right: Term) -> Form:
        self.extended |= left.sort not in (INT, REAL) and (left.sort, op) != (BOOL, "=")
        return super().comparison(left, op, right)

    def inequality(self, coefficients: Mapping[Term, Number], op: str, bound: Number, sort: Sort) -> Form:
        """The first monomial is on the left."""
        sides = Sides.of(coefficients, op, bound, sort).strict()
        return self.compared(sides if next(iter(coefficients)) in sides.left[0] else sides.mirrored())

    def numeral(self, value: Number, sort: Sort) -> str:
        if sort is INT:
            return str(value)
        self.extended = True
        return f"{value.numerator}.0" if value.denominator == 1 else f"{value.numerator}.0 / {value.denominator}.0"
