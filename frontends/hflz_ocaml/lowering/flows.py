"""The types of a monomorphic program, which also say where values can flow.

Each function, array and declared type is inferred as an object of its own, whose `members` are the types of its
fields, and objects are linked only by unification. So a value can get from one place to another only if their types
are one object. A type that is still a variable has no values.

This succeeds on any program, and relies on no type that a reader or an earlier phase has given it. Where values of
several kinds meet, their type is a variant `MIXED` with a constructor for each kind: see `wrapping.py`.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import assert_never

from hflz_chc.support.graphs import cycles, explored
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Argument, Binder, Construct, Expression, Pattern, Primitive
from hflz_ocaml.ir.inference import type_of
from hflz_ocaml.ir.predefined import MIXED, TAGS, UNKNOWN
from hflz_ocaml.ir.primitives import ON_NUMBERS, PRIMITIVES
from hflz_ocaml.ir.types import (
    BOOL,
    CHAR,
    INT,
    UNIT,
    Constructor,
    Field,
    Type,
    has_cells,
    is_mutable,
    parts_of,
    variables,
)
from hflz_ocaml.lowering.expansion import Expander, Expansion
from hflz_ocaml.lowering.slots import Kind, Shape, Slot, Solver, kind_of, shapes_within

_ARROW, _ARRAY, _NOTHING = Type("->", (UNIT, UNIT)), Type("array", (UNIT,)), Type("nothing")
_DEEPEST_SPELLED = 8


class Flows:
    """Sets the `type` of every node and variable. That of a node is the type of what it makes or takes apart itself.

    `mixed` has, for each node whose values are in a mixed slot, the type of that slot. `wanted` has the type at which
    the parent then uses such an expression. The `unfit` nodes have a mixed slot where their meaning allows none.
    """

    def __init__(self, program: Expression) -> None:
        self._solver = Solver()
        self._expander = Expander(self._solver)
        self._variables: dict[Binder, Slot] = {}
        self._nodes: list[tuple[Expression | Pattern, Shape | Slot, Slot]] = []
        self._wanted: list[tuple[Expression, Shape, Slot]] = []
        self._rigid: list[tuple[Expression, Slot]] = []
        self._shareable: list[Slot] = []
        self._compound: list[Shape] = []
        self._check(program, Slot())
        self._solver.settle()
        self._share()
        self._break_cycles()
        typed = _Types()
        for binder, slot in self._variables.items():
            binder.type = typed.of(slot)
        for node, own, _ in self._nodes:
            node.type = typed.of(own)
        self.mixed = {node: typed.of(slot) for node, _, slot in self._nodes if slot.is_mixed}
        self.wanted = {node: typed.of(shape) for node, shape, slot in self._wanted if slot.is_mixed}
        self.unfit = {node for node, slot in self._rigid if slot.is_mixed}

    def _shape(self, slot: Slot, model: Type) -> Shape:
        """That of the values in the slot that are of this kind, which is a real one there from now on."""
        if (shape := slot.resolved().shapes.get(kind_of(model))) is None:
            if model.declaration:
                shape = self._expander.declared(model.declaration)
            else:
                shape = Shape(model, [Slot() for _ in model.args]) if model.args else self._expander.scalar(model)
            if slot.source and model.declaration:  # Spares the next use of a variable another expansion.
                self._solver.add(slot.source, shape, real=False)
        self._solver.add(slot, shape)
        return shape.resolved()

    def _tuple(self, slot: Slot, size: int) -> Shape:
        self._compound.append(self._shape(slot, Type("*", [UNIT] * size) if size else UNIT))
        return self._compound[-1]

    def _declared(self, slot: Slot, constructor: Constructor) -> tuple[Shape, Sequence[Slot]]:
        declaration = constructor.declaration
        shape = self._shape(slot, declaration.of(*declaration.params))
        if declaration.is_record:
            self._compound.append(shape)
        return shape, self._expander.fields(shape, constructor)

    def _infer(self, node: Expression) -> Slot:
        self._check(node, slot := Slot())
        return slot

    def _operand(self, node: Expression, shape: Shape) -> None:
        self._solver.add(slot := self._infer(node), shape)
        self._wanted.append((node, shape, slot))

    def _check(self, node: Expression, slot: Slot) -> None:
        """The values of the node go to the slot."""
        own = self._source(node, slot)
        if isinstance(own, Shape):
            self._solver.add(slot, own)
        elif own is not slot:
            self._solver.flow(own, slot)
        self._nodes.append((node, own, slot))

    def _check_all(self, nodes: Sequence[Expression | None], slots: Sequence[Slot]) -> None:
        for node, slot in zip(nodes, slots, strict=True):
            assert node, "a copy has no `{... with ...}`"
            self._check(node, slot)

    def _source(self, node: Expression, slot: Slot) -> Shape | Slot:
        """What the node makes, or the slot in which it finds its values."""
        match node:
            case core.Use():
                return self._variables[node.binder]
            case core.Constant():
                return self._expander.scalar(type_of(node))
            case Primitive():
                return self._primitive(node)
            case core.Apply():
                rest = self._infer(node.function)
                self._wanted.append((node.function, self._shape(rest, _ARROW), rest))
                for argument in node.args:
                    param, rest = self._shape(rest, _ARROW).args
                    self._check(argument, param)
                return rest
            case core.Function():
                whole, rest = self._shape(slot, _ARROW), slot
                for pattern in node.params:
                    param, rest = self._shape(rest, _ARROW).args
                    self._pattern(pattern, param)
                self._check(node.body, rest)
                return whole
            case core.Tuple():
                self._check_all(node.items, (whole := self._tuple(slot, len(node.items))).args)
                return whole
            case Construct():
                whole, fields = self._declared(slot, node.constructor)
                self._check_all(node.items, fields)
                return whole
            case core.Get() | core.Set():
                whole, fields = self._declared(record := self._infer(node.record), node.constructor)
                self._wanted.append((node.record, whole, record))
                if isinstance(node, core.Get):
                    return fields[node.position]
                self._check(node.value, fields[node.position])
                return self._expander.scalar(UNIT)
            case Argument():
                return self._argument(node)
            case core.Sealed():
                self._check(node.value, slot)
            case core.If():
                self._operand(node.condition, self._expander.scalar(BOOL))
                self._check_all([node.then, node.otherwise], [slot, slot])
            case core.Let():
                slots = [Slot() for _ in node.definition.bindings]
                for (pattern, _), each in zip(node.definition.bindings, slots, strict=True):
                    self._pattern(pattern, each)
                self._check_all(traversal.children(node), [*slots, slot])
            case core.Match():
                self._cases(node.cases, self._infer(node.subject), slot)
                if node.handlers:
                    self._rigid.append((node, raised := Slot(self._expander.exceptions(), real=True)))
                    self._cases(node.handlers, raised, slot)
            case _:
                assert_never(node)
        return slot

    def _cases(self, cases: Sequence[core.Case], subject: Slot, result: Slot) -> None:
        for case in cases:
            self._pattern(case.pattern, subject)
            if case.guard:
                self._operand(case.guard, self._expander.scalar(BOOL))
            self._check(case.body, result)

    def _primitive(self, node: Primitive) -> Shape | Slot:
        """A type that occurs twice in its signature stands for one shape, unless that would join two regions."""
        expansion, given, known = Expansion(self._expander, real=True), dict[Type, Slot](), dict[Type, Shape | Slot]()
        parts = []
        for type in PRIMITIVES[node.name].types:
            if type not in known or has_cells(type):
                slot = expansion.slot(type, given)
                known[type] = slot.held()[0] if type.name else slot
                self._rigid += [(node, inner) for inner in expansion.made if inner is not slot]
                expansion.made.clear()
            parts.append(known[type])
        self._rigid += [(node, slot) for slot in given.values() if node.name in ON_NUMBERS]
        *operands, result = parts
        count = len(node.args) if node.name == "array_literal" else 1
        for arg, part in zip(node.args, operands * count, strict=True):
            if isinstance(part, Shape):
                self._operand(arg, part)
            else:
                self._check(arg, part)
        return result

    def _argument(self, node: Argument) -> Slot:
        own = Expansion(self._expander, real=True).slot(node.shape, {})
        self._shareable.append(own)
        for variable, original in zip(node.variables, node.variable_types, strict=True):
            given = {each: Slot(self._expander.scalar(INT)) for each in variables([original])}
            self._shareable.append(Expansion(self._expander, real=False).slot(original, given))
            self._check(variable, self._shareable[-1])
        return own

    def _pattern(self, pattern: Pattern, slot: Slot) -> None:
        own: Shape | Slot = slot
        items: Sequence[Slot] = ()
        match pattern:
            case core.Named():
                self._pattern(pattern.inner, slot)
                self._solver.merge(self._variables.setdefault(pattern.binder, slot), slot)
            case core.Constant() | core.Interval():
                own = self._shape(slot, type_of(pattern) if isinstance(pattern, core.Constant) else CHAR)
            case core.Constructed():
                own, items = self._declared(slot, pattern.constructor)
            case core.Cells():
                items = [(own := self._shape(slot, _ARRAY)).args[0]] * len(pattern.items)
            case core.Components():
                items = (own := self._tuple(slot, len(pattern.items))).args
            case core.Alternatives():
                items = [slot] * len(pattern.items)
        for item, inner in zip(getattr(pattern, "items", ()), items, strict=True):
            self._pattern(item, inner)
        self._nodes.append((pattern, own, slot))

    def _share(self) -> None:
        """Mutable parts of the arguments and of the top level may be the same value, if their types may be equal."""
        spellings: dict[Kind, dict[object, list[Shape]]] = {}
        for shape in shapes_within(self._shareable):
            if is_mutable(shape.model):
                spellings.setdefault(shape.kind, {}).setdefault(_spelled(shape, _DEEPEST_SPELLED), []).append(shape)
        for groups in spellings.values():
            for group in [[shape for each in groups.values() for shape in each]] if None in groups else groups.values():
                for one, other in pairwise(group):
                    self._solver.unify(one, other)

    def _break_cycles(self) -> None:
        """A tuple or a record that would contain itself is put into a variant, which may do so."""
        while True:
            slots = [slot for shape in {each.resolved(): None for each in self._compound} for slot in _inline(shape)]
            edges = explored(reversed(slots), lambda slot: _inline(held[0]) if len(held := slot.held()) == 1 else [])
            if not (circular := [(slot, slot.held()[0]) for group in cycles(edges) for slot in group]):
                return
            for slot, shape in circular:
                self._solver.add(slot, shape)
                self._solver.add(slot, self._expander.scalar(_NOTHING))


def _inline(shape: Shape) -> list[Slot]:
    """The components of a tuple, or the immutable fields of a record."""
    if not (declaration := shape.model.declaration) or not declaration.is_record:
        return [slot.resolved() for slot in shape.args if shape.model.name == "*"]
    pairs = [pair for record, slots in shape.members.items() for pair in zip(record.fields, slots, strict=True)]
    return [slot.resolved() for field, slot in pairs if not field.mutable]


def _spelled(shape: Shape, depth: int) -> object:
    """A key that equal types share, or `None` if the type is not known."""
    held = [arg.held() for arg in shape.args]
    args = [_spelled(each[0], depth - 1) if len(each) == 1 and depth else None for each in held]
    return None if None in args else (shape.kind, *args)


class _Types:
    """Makes one type for each shape, and for each slot that has several or none."""

    def __init__(self) -> None:
        self._types: dict[Shape | Slot, Type] = {}
        self._unfinished: list[tuple[Type, Shape | Slot]] = []
        self._wrappers: dict[Kind, Constructor] = {}

    def of(self, part: Shape | Slot) -> Type:
        found = self._begun(part)
        while self._unfinished:
            type, part = self._unfinished.pop()
            if isinstance(part, Slot):
                type.members = {self._wrapper(each.kind): [self._begun(each)] for each in part.held()}
                continue
            type.args = [self._begun(arg) for arg in part.args]
            if declaration := type.declaration:
                met = sorted(part.members, key=lambda each: each.tag) if declaration is TAGS else part.members
                type.members = {
                    each: [self._begun(slot) for slot in part.members.get(each) or [Slot() for _ in each.fields]]
                    for each in declaration.constructors or met
                }
        return found

    def _wrapper(self, kind: Kind) -> Constructor:
        return self._wrappers.setdefault(kind, Constructor(kind[0], MIXED, [Field(UNKNOWN)]))

    def _begun(self, part: Shape | Slot) -> Type:
        if (part := part.resolved()) in self._types:
            return self._types[part]
        if isinstance(part, Shape):
            is_scalar = not part.args and not part.model.declaration
            type = part.model if is_scalar else Type(part.model.name, declaration=part.model.declaration)
        elif len(held := part.held()) == 1:
            return self._types.setdefault(part, self._begun(held[0]))
        else:
            is_scalar, type = not held, MIXED.of() if held else Type()
        self._unfinished += [] if is_scalar else [(type, part)]
        self._types[part] = type
        return type


def within(roots: Sequence[Type], into_functions: bool = True) -> list[Type]:
    """The types and all their parts and members, resolved, in a fixed order."""
    found: dict[Type, None] = {}
    stack = list(roots)[::-1]
    while stack:
        type = stack.pop().resolved()
        if type not in found:
            found[type] = None
            stack += parts_of(type)[::-1] if into_functions or type.name != "->" else ()
    return list(found)
