"""The declarations of types, parameters, variables and definitions."""

from collections.abc import Callable, Collection, Mapping
from math import prod

from lark import Token

from hflz.temporal.models.model import Variable
from hflz.temporal.models.types import NUMBER, Type, enumeration
from hflz.temporal.syntax import Node, mistake, offset
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_systems.display import expression
from hflz_systems.language.conditions import Conditions
from hflz_systems.language.expressions import TOP
from hflz_systems.language.formulas import Formulas
from hflz_systems.language.scope import MOST_CELLS, Definition, Symbol, Table, positions

Setting = Callable[[Callable[[Node], list[Term]]], list[Term]]
"""Gives the tree of a value from outside the file to its reader, so that a mistake in it is placed there."""


class Declarations:
    """`initial` is what they say of the first state. `fixed` has the parameters with a value; `tables`, the rest."""

    def __init__(
        self, formulas: Formulas, conditions: Conditions, settings: Mapping[str, Setting], freed: Collection[str] | None
    ) -> None:
        """`freed` is `None` if all parameters are."""
        self._formulas, self._scope, self._settings, self._freed = formulas, formulas.scope, settings, freed
        self._conditions = conditions
        self.initial: list[Term] = []
        self.parameters: list[str] = []
        self.fixed: dict[Variable, Term] = {}
        self.tables: dict[str, Table] = {}
        self._cells = 0

    def read(self, node: Node) -> None:
        if node.kind not in ("alias", "definition", "machine", "variable", "stock"):
            return
        word, name, *rest = node.items
        if word == "type":
            self._scope.declare(name, self._type(rest[-1]))
        elif word == "def":
            self._scope.declare(name, Definition(rest[0], rest[-1]))
        elif word == "machine":
            self._machine(name, rest[0].items)
        else:
            type = NUMBER if word == "stock" else self._type(rest[0])
            for each, *written in [slot.items for slot in name.items]:
                indices = tuple(map(self._index, written))
                (self._parameter if word == "param" else self._variable)(each, indices, type, rest[-1])

    def _type(self, node: Node) -> Type:
        type = self._formulas.type(node, TOP, declares=True)
        self._require_frozen(list(type.bounds or ()), node, "the bounds of a type")
        return type

    def _require_frozen(self, values: list[Term], node: Node, what: str) -> None:
        if not set(terms.free_variables(*values)) <= {each.term for each in self._scope.variables if each.frozen}:
            raise mistake(node, f"{what} can depend only on parameters")

    def _index(self, node: Node) -> Type:
        type = self._type(node)
        if type.size is None:
            raise mistake(node, "a table is indexed by an enumeration, bool, or a range with known bounds")
        return type

    def _cells_of(self, name: Token, indices: tuple[Type, ...], type: Type, *, frozen: bool) -> list[Variable]:
        self._cells += prod(each.size or 1 for each in indices)
        if self._cells > MOST_CELLS:
            raise mistake(name, f"the model has more than {MOST_CELLS} variables, counting each cell of a table")
        shown = [
            ", ".join(each.show(at.data) for each, at in zip(indices, row, strict=True)) for row in positions(indices)
        ]
        return [Variable(terms.var(f"{name}[{at}]" if indices else str(name), type.sort), type, frozen) for at in shown]

    def _add(self, name: Token, indices: tuple[Type, ...], cells: list[Variable]) -> None:
        table = self.tables[str(name)] = Table(indices, cells[0].type, [each.term for each in cells], cells[0].frozen)
        self._scope.declare(name, table)
        self._scope.variables += cells
        self._scope.types.update({each.term: each.type for each in cells})
        self._require_range(name, cells[0].type, [each.term for each in cells])

    def _require_range(self, name: Token, type: Type, values: list[Term]) -> None:
        admitted = terms.and_([type.admits(each) for each in values])
        is_plain = bool(type.names) or admitted is terms.TRUE
        if is_plain or self._conditions.keeps(offset(name), f"{name} lies in {_range(type)}"):
            self.initial.append(admitted)

    def _values(self, node: Node, cells: list[Variable]) -> list[Term]:
        """One value for all cells, or a list with one for each."""
        written = node.items if node.kind == "set" else [node]
        if node.kind == "set" and len(written) != len(cells):
            raise mistake(node, f"expected a value for each of {len(cells)} cells, but found {len(written)}")
        type = cells[0].type
        found = [self._formulas.term(each, TOP, type) for each in written]
        for each, value in zip(written, found, strict=True):
            if type.bounds and type.admits(value) is terms.FALSE:
                raise mistake(each, f"the value {value} is outside {_range(type)}")
        if cells[0].frozen:
            self._require_frozen(found, node, "the value of a parameter")
        elif not set(terms.free_variables(*found)) <= {each.term for each in self._scope.variables}:
            raise mistake(node, "an initial value cannot speak of the next state")
        return found * (len(cells) // len(found))

    def _variable(self, name: Token, indices: tuple[Type, ...], type: Type, value: Node | None) -> None:
        cells = self._cells_of(name, indices, type, frozen=False)
        if value is not None and self._conditions.keeps(
            offset(value), f"{name} starts as {self._formulas.quote(value)}"
        ):
            self.initial.append(terms.all_equal([each.term for each in cells], self._values(value, cells)))
        self._add(name, indices, cells)

    def _parameter(self, name: Token, indices: tuple[Type, ...], type: Type, default: Node | None) -> None:
        self.parameters.append(str(name))
        cells = self._cells_of(name, indices, type, frozen=True)
        values = None if default is None else self._values(default, cells)
        if name in self._settings:
            values = self._settings[name](lambda node: self._values(node, cells))
        elif self._freed is None or name in self._freed:
            values = None
        if values is None:
            self._add(name, indices, cells)
        else:
            self._scope.declare(name, Table(indices, type, values, is_parameter=True))
            self._require_range(name, type, values)
            self.fixed.update(zip(cells, values, strict=True))

    def _machine(self, name: Token, edges: list[Node]) -> None:
        """It starts in the state that it names first."""
        states = list(dict.fromkeys(state for edge in edges for state in edge.items[1:3]))
        type = enumeration([str(each) for each in states])
        for each in states:
            self._scope.declare(each, Symbol([type]))
        cells = self._cells_of(name, (), type, frozen=False)
        self._add(name, (), cells)
        if self._conditions.keeps(offset(name), f"{name} starts as {states[0]}"):
            self.initial.append(terms.eq(cells[0].term, terms.num(0)))


def _range(type: Type) -> str:
    return "..".join(map(expression, type.bounds or ()))
