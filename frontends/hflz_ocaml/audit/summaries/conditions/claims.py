"""The language of invariants, and their meaning at a point of an evaluation.

An invariant is a list of *claims*. A claim is a disjunction of *atoms*, and an atom says that a weighted sum of
*features* is at most a bound. A feature is `("*", f, g)`, `("%", f, k)`, or a root and then steps:

| Step | Leads to |
|---|---|
| `length` | The length of a text, an array, a list or a map |
| `is C` | 1 if the constructor is `C`, and else 0 |
| `. F` | An immutable field, or a component of a tuple |
| `in F`, `out F`, `old F` | A mutable field, or the `cells` of an array, in the heap of that name |
| `any` | Each element of a list, a map or the cells of an array |

A root is one of the point's values, the name of a value that is older than the loop, or `ordinary`, which is 1 in a
call without huge numbers. A feature that goes through the field of another constructor than the value's is 0.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hflz_chc.evidence import Rejected
from hflz_chc.terms import BOOL, TRUE, Term, add, and_, ite, le, num, or_, scale
from hflz_ocaml.audit.summaries.conditions.machine import Machine
from hflz_ocaml.audit.summaries.conditions.states import Point
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.summaries.conditions.values import ALWAYS, Slot, Value, component
from hflz_ocaml.ir.predefined import CONS
from hflz_ocaml.ir.types import Constructor

Feature = tuple[Any, ...]
Form = tuple[tuple[Feature, int], ...]
Atom = tuple[Form, int]
Claim = tuple[Atom, ...]
Instance = tuple[Term, dict[Feature, Term]]
"""A condition under which the features have these values."""

ANY, LENGTH, ORDINARY = "any", "length", "ordinary"


def frozen(data: Any) -> Any:
    """JSON's lists as tuples."""
    return tuple([frozen(each) for each in data]) if isinstance(data, list | tuple) else data


def features_of(claims: Iterable[Claim]) -> list[Feature]:
    return list(dict.fromkeys([feature for claim in claims for form, _ in claim for feature, _ in form]))


def paths_of(features: Iterable[Feature]) -> list[Feature]:
    """Those that are no products or residues."""
    found: list[Feature] = []
    for each in features:
        found += paths_of(each[1:]) if each[0] == "*" else paths_of(each[1:2]) if each[0] == "%" else [each]
    return found


def chain_of(features: Iterable[Feature]) -> Feature | None:
    """The longest path to an `any`, or None unless each of the others is a part of it."""
    ends = {path[: i + 1] for path in paths_of(features) for i, step in enumerate(path) if step == ANY}
    longest = max(ends, key=len, default=())
    return longest if all(longest[: len(each)] == each for each in ends) else None


def formula(claims: Iterable[Claim], values: Mapping[Feature, Term]) -> Term:
    return and_([or_([le(_sum(form, values), num(bound)) for form, bound in claim]) for claim in claims])


def _sum(form: Form, values: Mapping[Feature, Term]) -> Term:
    return add([num(0), *[scale(int(factor), values[feature]) for feature, factor in form]])


def trend(of_length: bool, direction: int) -> Claim:
    """That a field, or its length, never goes down, or with a negative `direction` never up. This is transitive."""
    steps = (LENGTH,) if of_length else ()
    return ((((("old", *steps), direction), (("new", *steps), -direction)), 0),)


TRENDS = [trend(of_length, direction) for of_length in (False, True) for direction in (1, -1)]


def slot_of(step: str, survey: Survey) -> Slot | None:
    """For a step to a field."""
    kind, _, name = step.partition(" ")
    if kind not in (".", "in", "out", "old"):
        return None
    slot = component(int(name)) if name.isdigit() else survey.slots.get(name)
    if not slot or slot.is_mutable == (kind == ".") or slot.constructor is CONS:
        raise Rejected(f"`{step}` is no step")
    return slot


def variants(path: Feature, survey: Survey) -> list[tuple[Feature, Constructor]]:
    """The values on the way that must have a certain constructor. `self` has that of its predicate."""
    steps = [(path[:i], slot_of(path[i], survey)) for i in range(1, len(path)) if path[:i] != ("self",)]
    owners = [(prefix, slot.constructor) for prefix, slot in steps if slot and slot.constructor]
    return [(prefix, each) for prefix, each in owners if not each.declaration.is_record]


def is_stable(path: Feature, owned: frozenset[Slot], survey: Survey) -> bool:
    """Whether a path from a record can change only by a write to that or to what it owns."""
    is_own = True
    for position, step in enumerate(path[1:]):
        slot = slot_of(step, survey)
        if slot and slot.is_mutable and not (is_own and step.startswith("in ")):
            return False
        is_own = slot in owned and (is_own or not position)
    return bool(path[0] == "self")


class Meanings:
    """Roots may be the `older` values, which are those that the evaluation itself has made."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._views = machine, machine.views
        self.is_ordinary = machine.symbols.variable(ORDINARY, ALWAYS, BOOL)
        self.older: dict[str, Value] = {**machine.symbols.variables, **machine.symbols.things}

    def birth(self, name: str) -> int:
        value: Any = self.older[name]
        return self._machine.symbols.birth(value) if isinstance(value, Term) else int(value.born)

    def instances(self, point: Point, features: Sequence[Feature], is_assumed: bool) -> list[Instance]:
        """What is required is shown of an arbitrary element. What is assumed is used for each that has been seen."""
        if (chain := chain_of(features)) is None:
            raise Rejected("a claim ranges over two containers")
        cases: list[tuple[Term, dict[Feature, Value]]] = [(TRUE, {})]
        for end in [i + 1 for i, step in enumerate(chain) if step == ANY]:
            before, cases = cases, []
            for guard, known in before:
                container = self.value(point, chain[: end - 1], known)
                members = (
                    self._views.members(container)
                    if is_assumed
                    else [self._views.any_member(container, ("depth", end))]
                )
                cases += [(and_([guard, exists]), {**known, chain[:end]: member}) for exists, member in members]
        return [(guard, {each: self._number(point, each, known) for each in features}) for guard, known in cases]

    def _number(self, point: Point, feature: Feature, known: dict[Feature, Value]) -> Term:
        arithmetic = self._machine.arithmetic
        if feature[0] == "*":
            return arithmetic.product(self._number(point, feature[1], known), self._number(point, feature[2], known))
        if feature[0] == "%":
            return arithmetic.residue(self._number(point, feature[1], known), max(int(feature[2]), 1))
        number, survey = self._views.integer(self.value(point, feature, known)), self._machine.survey
        tests = [self._views.has(self.value(point, path, known), each) for path, each in variants(feature, survey)]
        return ite(and_(tests), number, num(0))

    def value(self, point: Point, path: Feature, known: dict[Feature, Value]) -> Value:
        if path not in known:
            known[path] = (
                self._step(point, self.value(point, path[:-1], known), path[-1])
                if path[1:]
                else self._root(point, path[0])
            )
        return known[path]

    def _root(self, point: Point, name: str) -> Value:
        if name in point.values:
            return point.values[name]
        start = point.predicate.partition(" ")[2]
        if name not in self.older or not start.lstrip("-").isdigit() or self.birth(name) >= int(start):
            raise Rejected(f"`{name}` is not in the scope of `{point.predicate}`")
        return self.older[name]

    def _step(self, point: Point, value: Value, step: str) -> Value:
        survey, (kind, _, name) = self._machine.survey, step.partition(" ")
        if step == LENGTH:
            return self._views.length(value)
        if kind == "is" and name in survey.constructors:
            return self._views.has(value, survey.constructors[name])
        if (slot := slot_of(step, survey)) and not slot.is_mutable:
            return self._views.field(value, slot)
        if not slot or kind not in point.heaps:
            raise Rejected(f"`{step}` is no step")
        return self._machine.reader.read(point.heaps[kind], value, slot)
