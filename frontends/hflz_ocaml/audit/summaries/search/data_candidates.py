"""Candidates for the invariants of records and constructors, over what their declared types offer."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import TypeGuard

from hflz_ocaml.audit.summaries.conditions.bigarrays import is_vector
from hflz_ocaml.audit.summaries.conditions.claims import ANY, LENGTH, Claim, Feature, features_of, paths_of, trend
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.summaries.conditions.symbols import range_of, revealed
from hflz_ocaml.audit.summaries.conditions.values import CELLS, Slot, component
from hflz_ocaml.audit.summaries.search import templates
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Definition
from hflz_ocaml.ir.maps import MAP
from hflz_ocaml.ir.predefined import LIST
from hflz_ocaml.ir.types import BOOL, Constructor, Declaration, Type, arrows, constituents, is_mutable

_DEEPEST, _MOST_FEATURES, _MOST_FLAGS, _MOST_CONSTANTS = 5, (9, 14), (3, 5), (4, 10)
_UNHELPFUL = ("stamp", "added")
"""Counters in the model of the library."""


class _Features:
    def __init__(self, survey: Survey, owned: Collection[Slot], is_rich: bool) -> None:
        self._survey, self._owned, self._is_rich = survey, owned, is_rich
        self.numbers: list[Feature] = []
        self.flags: list[Feature] = []

    def of_fields(self, constructor: Constructor, types: Sequence[Type], path: Feature, is_own: bool) -> None:
        for slot, field, type in zip(self._survey.slots_of(constructor), constructor.fields, types, strict=True):
            is_counter = constructor.declaration.at is None and field.name in _UNHELPFUL
            if (is_own or not slot.is_mutable) and not is_counter:
                self.of_type(
                    type, (*path, f"{'in' if slot.is_mutable else '.'} {slot.name}"), is_own and slot in self._owned
                )

    def of_type(self, type: Type, path: Feature, is_own: bool) -> None:
        type = revealed(type)
        declaration, goes_on = type.declaration, len(path) < _DEEPEST
        if range_of(type):
            (self.flags if type.name == BOOL.name else self.numbers).append(path)
        elif is_vector(type):
            self.numbers.append((*path, LENGTH))
        elif declaration in (LIST, MAP) or (not declaration and type.name in ("string", "bytes", "array")):
            self.numbers.append((*path, LENGTH))
            if goes_on and declaration is LIST:
                self.of_type(type.args[0], (*path, ANY), False)
            elif goes_on and declaration is MAP and self._is_rich:
                self.of_type(Type("*", type.args), (*path, ANY), False)
            elif is_own and type.name == "array":
                self.of_type(type.args[0], (*path, f"in {CELLS.name}", ANY), False)
        elif not declaration and type.name == "*":
            for position, item in enumerate(type.args):
                self.of_type(item, (*path, f". {component(position).name}"), False)
        elif declaration and declaration.is_record and goes_on:
            if is_own and declaration.constructors[0] in self._survey.private and not self._is_rich:
                return  # It has an invariant of its own.
            self.of_fields(
                declaration.constructors[0], declaration.constructors[0].field_types(type.args), path, is_own
            )
        elif declaration and len(path) <= 2 and 1 < len(declaration.constructors) <= 4:
            for each in declaration.constructors:
                self._survey.slots_of(each)
                if each.tag > 0 or len(declaration.constructors) > 2:
                    self.flags.append((*path, f"is {self._survey.names[each]}"))
                if each not in self._survey.private:
                    self.of_fields(each, each.field_types(type.args), path, False)


def is_of_trees(survey: Survey, group: str) -> bool:
    return any(map(_is_recursive, survey.groups[group]))


def _is_recursive(constructor: Constructor) -> bool:
    """Of a node of an immutable tree. The functions on those call each other so much that inlining them takes long."""
    parts = constituents([field.type for field in constructor.fields])
    return any(part.declaration is constructor.declaration for part in parts) and not any(map(is_mutable, parts))


def data_claims(
    survey: Survey, constructor: Constructor, owned: Collection[Slot], units: Sequence[Definition], is_rich: bool
) -> list[Claim]:
    """The `units` make and change its values."""
    found = _Features(survey, owned, is_rich)
    found.of_fields(constructor, [field.type for field in constructor.fields], ("self",), True)
    units = [*units, *([survey.initialisers[constructor]] if constructor in survey.initialisers else [])]
    return _claims(survey, found, units, is_rich)


def abstract_claims(survey: Survey, declaration: Declaration, units: Sequence[Definition]) -> list[Claim]:
    """The `units` make its values."""
    found = _Features(survey, (), False)
    found.of_type(declaration.of(*declaration.params), ("value",), False)
    return _claims(survey, found, units, False)


def result_claims(survey: Survey, function: core.Function) -> list[Claim]:
    """Of a top-level one. Each speaks of its result."""
    type, count = survey.type_of(function), len(survey.callees.shape(function)[0])
    steps, found = arrows(type, count) if type else [], _Features(survey, (), False)
    if len(steps) == count:
        found.of_type(steps[-1].args[1], ("r",), False)
    if not found.numbers and not found.flags:
        return []
    for position, step in enumerate(steps):
        found.of_type(step.args[0], (f"a{position}",), False)
    claims = _claims(survey, found, [survey.top_functions[function]], False)
    return [claim for claim in claims if any(path[0] == "r" for path in paths_of(features_of([claim])))]


def _claims(survey: Survey, found: _Features, units: Sequence[Definition], is_rich: bool) -> list[Claim]:
    numbers, flags = sorted(found.numbers, key=len)[: _MOST_FEATURES[is_rich]], found.flags[: _MOST_FLAGS[is_rich]]
    own = [each for unit in units for _, value in unit.bindings for each in _own_literals(value)]
    counts = Counter([each for each in own if 1 < abs(each) < 1 << 40])
    constants = [each + shift for each, _ in counts.most_common(_MOST_CONSTANTS[is_rich]) for shift in (0, -1)]
    claims = templates.for_data(numbers, flags, constants, is_rich)
    # A table of numbers has the range of its literals, or of a byte.
    ends = [min(own, default=0), max(own, default=0), 255]
    claims += [claim for each in numbers if ANY in each for claim in templates.around(((each, 1),), ends)]
    if any(_multiplies(node) for unit in units for _, value in unit.bindings for node in traversal.walk(value)):
        claims += templates.with_products(numbers)
    return templates.where_defined(claims, survey)


def field_claims(survey: Survey, group: str) -> dict[str, list[Claim]]:
    """By the name of the field. A counter is left to the invariant of its record."""
    units = survey.touching(survey.groups[group])
    nodes = [node for unit in units for _, value in unit.bindings for node in traversal.walk(value)]
    counters = {survey.slots_of(each.constructor)[each.position] for each in nodes if _counts(each)}
    found = {slot.name: _alone(survey, slot) for slot in survey.refinable(group) if slot not in counters}
    return {name: claims for name, claims in found.items() if claims}


def _counts(node: core.Expression) -> TypeGuard[core.Set]:
    value = node.value if isinstance(node, core.Set) else None
    return isinstance(value, core.Primitive) and value.name in ("+", "-") and isinstance(value.args[0], core.Get)


def _alone(survey: Survey, slot: Slot) -> list[Claim]:
    """Of a number or a length: its sign, or that it is not 0."""
    assert slot.constructor
    found = _Features(survey, (), False)
    found.of_type(slot.constructor.fields[slot.position].type, ("new",), False)
    numbers = [each for each in found.numbers if each[1:] in ((), (LENGTH,))]
    claims = [claim for each in numbers for claim in templates.around(((each, 1),))]
    return claims + [((((each, 1),), -1), (((each, -1),), -1)) for each in numbers if not each[1:]]


def trend_claims(slot: Slot) -> list[Claim]:
    """Buffers grow and counters count up, so that an index stays valid while a callback runs."""
    if not slot.is_mutable or not slot.constructor:
        return []
    type = revealed(slot.constructor.fields[slot.position].type)
    if type.declaration or type.name not in ("int", "array", "bytes", "string"):
        return []
    return [trend(type.name != "int", direction) for direction in (1, -1)]


def _own_literals(root: core.Expression) -> list[int]:
    """The nodes of a library function all have one place."""
    places = Counter([node.at for node in traversal.walk(root)])
    return [int(each.value) for each in traversal.literals(root) if isinstance(each.value, int) and places[each.at] < 5]


def _multiplies(node: core.Expression) -> bool:
    return (
        isinstance(node, core.Primitive)
        and node.name == "*"
        and not any(isinstance(each, core.Constant) for each in node.args)
    )
