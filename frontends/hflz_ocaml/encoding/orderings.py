"""Establish which laws the ordering of a map, or the equality of a hash table, obeys.

The function is run on two abstract keys, of which it can learn only how their corresponding parts compare. It is a
total order if its results are those of a lexicographic one:

    let compare (t1, id1) (t2, id2) = if t1 <> t2 then Int.compare t1 t2 else id2 - id1
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from hflz_ocaml.encoding.actions import raised
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Binder, Expression, Pattern
from hflz_ocaml.ir.maps import BINDING, Laws
from hflz_ocaml.ir.primitives import CHOICES, ORDERINGS, PRIMITIVES, SIGNS
from hflz_ocaml.ir.types import INT, Type, is_mutable
from hflz_ocaml.lowering.comparisons import compares_boxes, has_other_layout, may_meet_cycle
from hflz_ocaml.lowering.flows import within

_MOST_STEPS = 20_000


class Ordering(NamedTuple):
    """Calling one that `is_harmless` only returns. `direction` is 1 for that of the integers, -1 for its reverse."""

    laws: Laws
    is_harmless: bool = False
    direction: int = 0


class _Part(NamedTuple):
    """A part of the first key or of the second, which is not taken further apart. `place` tells it from the others."""

    side: int
    place: int
    type: Type


class _Signed(NamedTuple):
    """An integer of which only the sign is known."""

    sign: int


class _Closure(NamedTuple):
    params: Sequence[Pattern]
    body: Expression
    scope: Mapping[Binder, Any]


class _Unknown(Exception):
    """The function does something else."""


class _Undecided(Exception):
    def __init__(self, place: int) -> None:
        self.place = place


_Outcomes = dict[int, int]
_Path = tuple[_Outcomes, int]
"""How the parts that were looked at compare, and the sign of the result then. An equality gives 0 for true."""


@lru_cache(maxsize=2)
def orderings(program: Expression) -> "Orderings":
    return Orderings(program)


class Orderings:
    def __init__(self, program: Expression) -> None:
        self._definitions: dict[Binder, Expression] = {}
        self._found: dict[tuple[Expression, Type], Ordering] = {}
        self._recursive: set[Binder] = set()
        self._asked: dict[Type, list[Expression]] = {}
        for node in traversal.walk(program):
            if isinstance(node, core.Let):
                self._recursive.update(node.definition.binders if node.definition.recursive else ())
                for pattern, value in node.definition.bindings:
                    self._define(pattern, value)
            elif isinstance(node, core.Match) and len(node.cases) == 1 and not node.handlers:
                self._define(node.cases[0].pattern, node.subject)
            elif isinstance(node, core.Primitive) and node.name == "map_laws":
                self._asked.setdefault(node.args[1].type.resolved(), []).append(node.args[0])

    def _define(self, pattern: Pattern, value: Expression) -> None:
        if binder := core.plain_variable(pattern):
            self._definitions[binder] = value
        elif isinstance(pattern, core.Components) and isinstance(value, core.Tuple):
            for inner, item in zip(pattern.items, value.items, strict=True):
                self._define(inner, item)

    def _resolved(self, node: Expression) -> Expression:
        while True:
            if isinstance(node, core.Use) and node.binder in self._definitions:
                node = self._definitions[node.binder]
            elif isinstance(node, core.Match) and len(node.cases) == 1 and not node.handlers:
                node = node.cases[0].body
            else:
                return node

    def of(self, function: Expression, map: Type) -> Ordering:
        """The model of a hash table relies on all its operations having the same laws."""
        own = self._judged(function, map := map.resolved())
        return own._replace(laws=min([own.laws, *[self._judged(each, map).laws for each in self._asked.get(map, ())]]))

    def _judged(self, function: Expression, map: Type) -> Ordering:
        if (question := (self._resolved(function), (map.members or {})[BINDING][1].resolved())) not in self._found:
            self._found[question] = self._judge(*question)
        return self._found[question]

    def _judge(self, function: Expression, key: Type) -> Ordering:
        if any(map(_may_act, within([key]))):
            return Ordering(Laws.NONE)
        if not isinstance(function, core.Primitive) or function.name != "map_hashed_by":
            found = self._lexicographic(function, key)
            return found or Ordering(Laws.REPEATABLE if self._is_repeatable(function) else Laws.NONE)
        # A table calls its equality with the keys in either order. Its hash need not respect a coarser equality.
        hash, found = function.args[0], self._lexicographic(function.args[1], key, is_equality=True)
        if not found or not self._is_repeatable(hash):
            return Ordering(Laws.NONE)
        is_harmless = all(_only_returns(node) for node in self._reached(hash))
        return Ordering(Laws.STRUCTURAL if found.laws is Laws.STRUCTURAL else Laws.REPEATABLE, is_harmless)

    def _reached(self, root: Expression) -> Iterator[Expression]:
        """Its nodes, and those of the functions that it names. A use is among them only if it names an unknown one."""
        pending, seen = [root], set[Binder]()
        while pending:
            nodes = list(traversal.walk(pending.pop()))
            seen.update([part.binder for part in traversal.all_patterns(nodes) if isinstance(part, core.Named)])
            for node in nodes:
                if not isinstance(node, core.Use):
                    yield node
                elif node.binder in self._recursive and node.binder in seen:
                    yield core.Primitive(node.at, "assert false")  # It may not return.
                elif node.binder not in seen and any(map(_may_act, within([node.type]))):
                    seen.add(node.binder)
                    if (definition := self._definitions.get(node.binder)) is None or node.type.resolved().name != "->":
                        yield node
                    else:
                        pending.append(definition)

    def _is_repeatable(self, function: Expression) -> bool:
        for node in self._reached(function):
            if isinstance(node, core.Use) or is_mutable(node.type.resolved()) or _tells_equals_apart(node):
                return False
            if isinstance(node, core.Primitive) and not PRIMITIVES[node.name].pure:
                only_fails = PRIMITIVES[node.name].raises or node.name in ("raise", "fits")
                if node.name in CHOICES or not only_fails:
                    return False
        return True

    def _lexicographic(self, function: Expression, key: Type, is_equality: bool = False) -> Ordering | None:
        parts: list[Type] = []
        keys = [_abstract(key, 0, parts), _abstract(key, 1, [])]
        run, paths, pending = _Run(self._definitions, self._recursive), list[_Path](), [_Outcomes()]
        while pending:
            run.outcomes = pending.pop()
            try:
                result = run.apply(run.value(function, {}), keys)
                paths.append((run.outcomes, int(not _truth(result)) if is_equality else _sign(result)))
            except _Undecided as undecided:
                pending += [{**run.outcomes, undecided.place: outcome} for outcome in (-1, 0, 1)]
            except _Unknown:
                return None
        directions = _directions(paths, abs if is_equality else int)
        if directions is None:
            return None
        is_structural = len(directions) == len(parts) and not any(map(_has_floats, parts))
        direction = directions[0] if is_structural and key is INT and not is_equality else 0
        return Ordering(Laws.STRUCTURAL if is_structural else Laws.ORDER, True, direction)


def _may_act(type: Type) -> bool:
    """A stand-in for a type of the library may hide functions and state."""
    return has_other_layout(type) or is_mutable(type)


def _tells_equals_apart(node: Expression) -> bool:
    """A formula has one value for the copies of a block, for both zeros, and for all NaNs."""
    if not isinstance(node, core.Primitive) or node.name in (*ORDERINGS, "hash"):
        return False
    return compares_boxes(node) or any(_has_floats(arg.type) for arg in node.args)


def _only_returns(node: Expression) -> bool:
    if isinstance(node, core.Primitive) and (not PRIMITIVES[node.name].pure or may_meet_cycle(node)):
        return False
    return not raised(node)


def _has_floats(type: Type) -> bool:
    return any(part.name == "float" for part in within([type]))


def _directions(paths: Sequence[_Path], seen_as: Callable[[int], int]) -> dict[int, int] | None:
    """For each part that counts, whether it ascends or descends; if one after another decides the result."""
    found: dict[int, int] = {}
    while any(result for _, result in paths):
        for place, direction in [(place, each) for place in paths[0][0] if place not in found for each in (1, -1)]:
            if all(
                place in known and (not known[place] or seen_as(known[place] * direction) == result)
                for known, result in paths
            ):
                found[place], paths = direction, [path for path in paths if not path[0][place]]
                break
        else:
            return None
    return found


def _abstract(type: Type, side: int, parts: list[Type]) -> Any:
    """A list for a tuple or a record. `parts` gets the types of the other parts."""
    type = type.resolved()
    if type.declaration and type.declaration.is_record and type.members:
        return [_abstract(each, side, parts) for fields in type.members.values() for each in fields]
    if type.name == "*":
        return [_abstract(each, side, parts) for each in type.args]
    parts.append(type)
    return _Part(side, len(parts) - 1, type)


def _truth(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _Unknown
    return value


def _sign(value: Any) -> int:
    if not isinstance(value, _Signed) and type(value) is not int:
        raise _Unknown
    return value.sign if isinstance(value, _Signed) else (value > 0) - (value < 0)


class _Run:
    """Runs code that only takes keys apart, compares and branches."""

    def __init__(self, definitions: Mapping[Binder, Expression], recursive: set[Binder]) -> None:
        self.outcomes: _Outcomes = {}
        self._definitions, self._recursive, self._steps = definitions, recursive, 0

    def value(self, node: Expression, scope: Mapping[Binder, Any]) -> Any:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _Unknown
        match node:
            case core.Constant() if type(node.value) in (int, bool):
                return node.value
            case core.Use() if node.binder in scope:
                return scope[node.binder]
            case core.Use() if node.binder in self._definitions and node.binder not in self._recursive:
                return self.value(self._definitions[node.binder], {})
            case core.Function():
                return _Closure(node.params, node.body, scope)
            case core.Tuple():
                return [self.value(item, scope) for item in node.items]
            case core.Get() if isinstance(record := self.value(node.record, scope), list):
                return record[node.position]
            case core.Apply():
                return self.apply(self.value(node.function, scope), [self.value(arg, scope) for arg in node.args])
            case core.If():
                return self.value(node.then if _truth(self.value(node.condition, scope)) else node.otherwise, scope)
            case core.Primitive():
                return self._primitive(node.name, [self.value(arg, scope) for arg in node.args])
            case core.Let() if not node.definition.recursive:
                ((pattern, value),) = node.definition.bindings
                return self._select(self.value(value, scope), [core.Case(pattern, node.body)], scope)
            case core.Match():
                return self._select(self.value(node.subject, scope), node.cases, scope)
        raise _Unknown

    def apply(self, function: Any, args: Sequence[Any]) -> Any:
        for arg in args:
            if not isinstance(function, _Closure) or not self._matches(
                function.params[0], arg, scope := dict(function.scope)
            ):
                raise _Unknown
            rest = function.params[1:]
            function = _Closure(rest, function.body, scope) if rest else self.value(function.body, scope)
        return function

    def _select(self, subject: Any, cases: Sequence[core.Case], outer: Mapping[Binder, Any]) -> Any:
        for case in cases:
            scope = dict(outer)
            if self._matches(case.pattern, subject, scope) and (
                not case.guard or _truth(self.value(case.guard, scope))
            ):
                return self.value(case.body, scope)
        raise _Unknown

    def _matches(self, pattern: Pattern, value: Any, scope: dict[Binder, Any]) -> bool:
        match pattern:
            case core.Wildcard():
                return True
            case core.Named():
                scope[pattern.binder] = value
                return self._matches(pattern.inner, value, scope)
            case core.Constant() if type(pattern.value) in (int, bool):
                return not self._compare(value, pattern.value, is_total=False)
            case core.Components() | core.Constructed() if isinstance(value, list):
                return all(self._matches(item, part, scope) for item, part in zip(pattern.items, value, strict=True))
        raise _Unknown

    def _primitive(self, name: str, args: Sequence[Any]) -> Any:
        if name in ORDERINGS:
            return self._compare(args[0], args[1], name.startswith("compares")) in SIGNS[name]
        if name == "-":
            return _Signed(self._compare(args[0], args[1], is_total=False))
        if name == "char_code":
            return args[0]
        raise _Unknown

    def _compare(self, left: Any, right: Any, is_total: bool) -> int:
        """Only the order of `compare` `is_total` on floats."""
        if isinstance(left, list) and isinstance(right, list):
            outcomes = (self._compare(one, other, is_total) for one, other in zip(left, right, strict=True))
            return next(filter(None, outcomes), 0)
        if isinstance(left, _Part) and isinstance(right, _Part):
            if left.place != right.place or left.side == right.side or (not is_total and _has_floats(left.type)):
                raise _Unknown
            if left.place not in self.outcomes:
                raise _Undecided(left.place)
            return self.outcomes[left.place] * (right.side - left.side)
        if isinstance(left, int) and isinstance(right, int):
            return _sign(int(left) - int(right))
        if type(right) is int and right == 0:
            return _sign(left)
        if type(left) is int and left == 0:
            return -_sign(right)
        raise _Unknown
