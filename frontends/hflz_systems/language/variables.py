"""The declarations of types, parameters, variables and definitions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from hflz.syntax.lalr import Token
from hflz.temporal.models.model import Variable
from hflz.temporal.models.types import NUMBER, Type, Value, enumeration
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.terms import INT, Term
from hflz_systems.language import shapes
from hflz_systems.language.cells import whole
from hflz_systems.language.conditions import Conditions
from hflz_systems.language.expressions import TOP
from hflz_systems.language.families import at_indices
from hflz_systems.language.formulas import Formulas
from hflz_systems.language.scope import MOST_CELLS, Definition, Symbol, Table, Unsupported, speaks_of_step
from hflz_systems.language.shapes import SetType, Shape
from hflz_systems.language.type_reader import require_index
from hflz_systems.language.values import range_text

Setting = Callable[[Callable[[Node], list[Term]]], list[Term]]
"""Gives the tree of a value from outside the file to its reader, so that a mistake in it is placed there."""


class _Declared(NamedTuple):
    """There is a variable for each of the table's cells."""

    table: Table
    variables: list[Variable]


class Declarations:
    """`initial` is what they say of the first state. `tables` has all but the parameters with a value."""

    def __init__(
        self, formulas: Formulas, conditions: Conditions, settings: Mapping[str, Setting], freed: Collection[str] | None
    ) -> None:
        """`freed` is `None` if all parameters are."""
        self._formulas, self._scope, self._settings, self._freed = formulas, formulas.scope, settings, freed
        self._conditions = conditions
        self.initial: list[Term] = []
        self.typed: list[Term] = []
        self.parameters: list[str] = []
        self.constants: dict[str, tuple[Shape, list[Value]]] = {}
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

    def _type(self, node: Node) -> Shape:
        shape = self._formulas.type(node, TOP, declares=True)
        self._require_frozen(
            [x for each in shapes.types(shape) for x in each.bounds or ()], node, "the bounds of a type"
        )
        return shape

    def _require_frozen(self, values: list[Term], node: Node, what: str) -> None:
        if not self._scope.is_rigid(*values):
            raise mistake(node, f"{what} can depend only on parameters")

    def _index(self, node: Node) -> Type:
        message = "a table is indexed by an enumeration, bool or a range"
        if not isinstance(type := self._type(node), Type):
            raise mistake(node, message)
        require_index(type, self._scope, node, message)
        return type

    def _declared(self, name: Token, indices: tuple[Type, ...], shape: Shape, *, frozen: bool) -> _Declared:
        """An open index is written `@` in the name of an array."""
        scope = self._scope
        self._cells += prod(scope.size(each) or 1 for each in indices) * self._formulas.cells.width(shape)
        if self._cells > MOST_CELLS:
            raise mistake(name, f"the model has more than {MOST_CELLS} variables, counting each cell of a table")
        holes = [scope.hole(i, each) for i, each in enumerate(indices) if each in scope.open]
        variables, cells = [], []
        for row in product(*[["@"] if each in scope.open else map(each.show, each.domain or ()) for each in indices]):
            text = f"{name}[{', '.join(row)}]" if indices else str(name)
            group = whole(text, shape)
            for leaf in self._formulas.cells.leaves(shape, text):
                sort = leaf.type.sort
                for _ in (*holes, *leaf.holes):
                    sort = terms.array(INT, sort)
                variables.append(Variable(terms.var(leaf.name, sort), leaf.type, frozen, group))
                cells.append(at_indices(variables[-1].term, [*holes, *leaf.holes]))
        return _Declared(Table(indices, shape, cells, frozen), variables)

    def _add(self, name: Token, declared: _Declared) -> None:
        table, variables = declared
        self.tables[str(name)] = table
        self._scope.declare(name, table)
        self._scope.variables += variables
        self._scope.types.update({each.term: each.type for each in variables})
        self._require_range(name, declared, table.cells)
        cells, width = self._formulas.cells, self._formulas.cells.width(table.type)
        for i in range(0, len(table.cells), width):
            padding = terms.and_(cells.padding(table.type, iter(row := table.cells[i : i + width])))
            self.initial.append(self._scope.everywhere(row[0], padding))

    def _require_range(self, name: Token, declared: _Declared, values: Sequence[Term]) -> None:
        shape, pairs = declared.table.type, zip(declared.variables, values, strict=True)
        admitted = terms.and_([self._scope.everywhere(value, each.type.admits(value)) for each, value in pairs])
        self.typed.append(admitted)
        is_plain = not isinstance(shape, Type) or bool(shape.names) or admitted is terms.TRUE
        if is_plain or self._conditions.keeps(name.start, f"{name} lies in {range_text(declared.variables[0].type)}"):
            self.initial.append(admitted)

    def _values(self, node: Node, declared: _Declared) -> list[Term]:
        """One value for all indices, or a list with one for each."""
        (indices, shape, cells, frozen), variables = declared
        rows = len(cells) // self._formulas.cells.width(shape)
        is_list = node.kind == "set" and (not isinstance(shape, SetType) or any(x.kind == "set" for x in node.items))
        written = node.items if is_list else [node]
        if is_list and any(each in self._scope.open for each in indices):
            raise Unsupported(node.start, "a list of values takes a table of known size")
        if is_list and len(written) != rows:
            raise mistake(node, f"expected a value for each of {rows} cells, but found {len(written)}")
        found = [cell for each in written for cell in self._value(each, shape, variables)]
        if frozen:
            self._require_frozen(found, node, "the value of a parameter")
        elif speaks_of_step(*found):
            raise mistake(node, "an initial value cannot speak of the next state")
        return found * (len(cells) // len(found))

    def _value(self, node: Node, shape: Shape, variables: Sequence[Variable]) -> list[Term]:
        limits = list[Term]()
        found = self._formulas.cells.stored(self._formulas.datum(node, TOP.expecting(shape)), shape, node, limits)
        for value, variable in zip(found, variables, strict=False):
            if variable.type.admits(value) is terms.FALSE:
                what = "the length" if variable.name.startswith("len(") else "the value"
                raise mistake(node, f"{what} {value} is outside {range_text(variable.type)}")
        if terms.and_(limits) is terms.FALSE:
            raise mistake(node, "an element of this set is outside its range")
        self.initial += limits
        return found

    def _variable(self, name: Token, indices: tuple[Type, ...], type: Shape, value: Node | None) -> None:
        declared = self._declared(name, indices, type, frozen=False)
        if value is not None and self._conditions.keeps(value.start, f"{name} starts as {self._formulas.quote(value)}"):
            pairs = zip(declared.table.cells, self._values(value, declared), strict=True)
            self.initial.append(terms.and_([self._scope.everywhere(cell, terms.eq(cell, x)) for cell, x in pairs]))
        self._add(name, declared)

    def _parameter(self, name: Token, indices: tuple[Type, ...], type: Shape, default: Node | None) -> None:
        self.parameters.append(str(name))
        declared = self._declared(name, indices, type, frozen=True)
        values = None if default is None else self._values(default, declared)
        if name in self._settings:
            values = self._settings[name](lambda node: self._values(node, declared))
        elif self._freed is None or name in self._freed:
            values = None
        if values is None:
            self._add(name, declared)
        else:
            self._scope.declare(name, declared.table._replace(cells=values))
            self._require_range(name, declared, values)
            width = self._formulas.cells.width(type)
            for i in range(0, len(values), width):
                if all(each.op == "const" for each in values[i : i + width]):
                    first = declared.variables[i]
                    self.constants[(first.whole or first).name] = type, [each.data for each in values[i : i + width]]

    def _machine(self, name: Token, edges: list[Node]) -> None:
        """It starts in the state that it names first."""
        states = list(dict.fromkeys(state for edge in edges for state in edge.items[1:3]))
        type = enumeration([str(each) for each in states])
        for each in states:
            self._scope.declare(each, Symbol([type]))
        self._add(name, declared := self._declared(name, (), type, frozen=False))
        if self._conditions.keeps(name.start, f"{name} starts as {states[0]}"):
            self.initial.append(terms.eq(declared.table.cells[0], terms.num(0)))
