"""The primitives on maps, sets and hash tables. Each is its size, a bag of bindings, and what searches have found."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import reduce

from hflz_chc.terms import TRUE, Term, add, and_, between, boolean, eq, gt, implies, ite, le, num, or_, plus
from hflz_ocaml.audit.summaries.conditions.arithmetic import ZERO
from hflz_ocaml.audit.summaries.conditions.machine import Setting
from hflz_ocaml.audit.summaries.conditions.operations import Operations
from hflz_ocaml.audit.summaries.conditions.survey import Summary, Survey, is_lawful
from hflz_ocaml.audit.summaries.conditions.values import (
    UNIT,
    Bag,
    Block,
    Choice,
    Closure,
    Text,
    Unknown,
    Value,
    component,
)
from hflz_ocaml.audit.summaries.conditions.views import LENGTHS, Member
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.maps import Laws
from hflz_ocaml.ir.predefined import NONE, SOME
from hflz_ocaml.ir.types import Declaration

_PURE = ("compares_equal", "compares_less", "hash", "-", "char_code", "=")


class Maps(Operations):
    """A run calls an ordering in these primitives, and in a proof the model stands in for those calls."""

    def __init__(self, survey: Survey, setting: Setting) -> None:
        super().__init__(survey, setting)
        self._additions = Counter[object]()
        """How many steps of the `epoch` have only added this key to a table, which is taken to be no part of it."""

    def note_assignment(self, node: core.Set, value: Value) -> None:
        """The `past` and the `stamp` of a table change only together with what is `visible`."""
        name = node.constructor.fields[node.position].name if node.constructor.declaration.at is None else ""
        self.epoch += name not in ("past", "stamp")
        if name == "visible" and isinstance(value, Bag) and value.key is not None:
            self._additions[self._identity(value.key)] += 1

    def on_map(self, node: Primitive, args: Sequence[Value]) -> Value:
        size, name = self.views.length, node.name.removeprefix("map_")
        match name:
            case "empty":
                return Bag(ZERO, ())
            case "size" | "cardinal":
                return size(args[0])
            case "hashed_by":
                if not isinstance(equality := args[1], Closure):
                    return equality
                marked = equality.with_args(equality.args)
                marked.parts["hash"] = args[0]
                return marked
            case "laws":
                return num(Laws.STRUCTURAL if self._has_laws(args[0]) else Laws.NONE)
            case "is_harmless":
                return boolean(self._is_harmless(args[0], node.at))
            case "find" | "has":
                found, binding = self._search(args[0], args[1], args[2])
                return found if name == "has" else self._result(found, binding)
            case "first" | "last":
                return self._result(found := gt(size(args[1]), ZERO), self._some(args[1], found))
            case "nth" | "nth_from_root":
                return self._some(args[1], TRUE)
            case "any":
                return self._ever(args[0])
            case "add" | "insert":
                return self._added(args[0], args[1], args[2], args[3])
            case "remove":
                found = self._search(args[0], args[1], args[2])[0]
                return Bag(self.symbols.named(ite(found, plus(size(args[2]), -1), size(args[2]))), (), args[2:])
            case "pile":
                return Bag(plus(size(args[3]), 1), [Block(None, args[1:3])], args[3:])
            case "among":
                return Bag(self.number(args[1]), (), args[:1])
            case "image":
                return Bag(size(args[0]), (), args[1:])
            case "part" | "filtered":
                return Bag(size(args[1]), (), args[1:])
            case "union":
                self.assume(between(size(args[1]), total := self.symbols.fresh(LENGTHS), add(map(size, args[1:]))))
                return Bag(total, (), args[1:])
            case "inter" | "diff":
                self.assume(le(total := self.symbols.fresh(LENGTHS), size(args[1])))
                return Bag(total, (), args[1:])
        assert node.name == "some_if"
        return self.views.merged(self.views.truth(args[0]), Block(SOME, args[1:]), Block(NONE, ()))

    def summary_of(self, closure: Closure) -> Summary:
        """With the other functions of its `let rec`, and without those that it has captured."""
        values = [value for _, value in closure.group.bindings] if closure.group else [closure.function]
        return reduce(Summary.join, [self.survey.summary(each) for each in values if isinstance(each, core.Function)])

    def _has_laws(self, ordering: Value) -> bool:
        """Only the library's own orderings and those of a functor's argument are known to be lawful."""
        if not isinstance(ordering, Closure) or ordering.args:
            return ordering is UNIT
        for node in traversal.walk(ordering.function):
            is_own = node.at != ordering.function.at  # All nodes of a library function have the place of its use.
            if is_own or (isinstance(node, Primitive) and node.name not in _PURE and not is_lawful(node)):
                return False
        return not any(each in self.survey.unit_of for each in self.survey.callees.free(ordering.function)) and all(
            map(self._has_laws, _companions(ordering))
        )

    def _is_harmless(self, ordering: Value, at: int) -> bool:
        if not isinstance(ordering, Closure) or ordering.args:
            return ordering is UNIT
        # The comparison of functions is a site only where the keys may hold one, and then the exception is this.
        if any(site.exception == "Invalid_argument" for site in self.survey.sites_at.get(at, ())):
            return False
        summary = self.summary_of(ordering)
        has_effects = summary.writes or summary.is_foreign or summary.is_indirect
        can_fail = not self._has_laws(ordering) and summary.can_fail
        return not has_effects and not can_fail and all(self._is_harmless(each, at) for each in _companions(ordering))

    def _result(self, found: Term, binding: Value) -> Value:
        return Block(None, [found, self.views.field(binding, component(0)), self.views.field(binding, component(1))])

    def _some(self, container: Value, condition: Term) -> Value:
        """A binding, which exists if the condition holds."""
        exists, binding = self.views.any_member(container, self.symbols.tick())
        self.assume(implies(condition, exists))
        return binding

    def listed(self, key: Value, pairs: Value) -> Member:
        """Whether an association list has the key, and its first value for that."""
        # A list shares its members with its tails, so the question names the list.
        question = pairs, self._identity(key), self._epoch_for(key) if _is_constant(key) else self.epoch
        exists, pair = self.views.any_member(pairs, question)
        known = {} if isinstance(pairs, Term) or pairs is UNIT else pairs.parts
        return and_([known.setdefault(question, self.symbols.flag()), exists]), self.views.field(pair, component(1))

    def _ever(self, container: Value) -> Value:
        """What a pile has ever had is more than its invariants speak of."""
        self.lose(container)
        return self.symbols.unknown()

    def _added(self, ordering: Value, key: Value, value: Value, container: Value) -> Value:
        found, old = self._search(ordering, key, container)[0], self.views.length(container)
        made = Bag(self.symbols.named(ite(found, old, plus(old, 1))), [Block(None, [key, value])], [container])
        if self._has_laws(ordering) and _equals_itself(key, ordering):
            made.key, made.parts["epoch"] = key, self._epoch_for(key)
        return made

    def _epoch_for(self, key: Value) -> int:
        """A key with state may change between two searches."""
        return 0 if self._stays(key) else self.epoch - self._additions[self._identity(key)]

    def _stays(self, key: Value) -> bool:
        is_text = isinstance(key, Text) or (isinstance(key, Unknown) and key.type and key.type.name == "string")
        if isinstance(key, Block) and self.survey.shares_strings:
            return _is_constant(key, self.survey.supplied) and all(map(self._stays, key.fields))
        return _is_constant(key, self.survey.supplied) and not (is_text and self.survey.shares_strings)

    def _search(self, ordering: Value, key: Value, container: Value) -> Member:
        if self._has_laws(ordering) and (_equals_itself(key, ordering) or not _is_constant(key, self.survey.supplied)):
            return self._found(key, container)
        found = and_([self.symbols.flag(), gt(self.views.length(container), ZERO)])
        return found, self._some(container, found)

    def _found(self, key: Value, container: Value) -> Member:
        if isinstance(container, Term) or container is UNIT:
            return self.symbols.flag(), self.symbols.unknown()
        if (question := (self._identity(key), self._epoch_for(key))) not in container.parts:
            container.parts[question] = self._new_search(key, container, question)
        result: Member = container.parts[question]
        return result

    def _identity(self, key: Value) -> object:
        if isinstance(key, Block):
            return key.constructor, *map(self._identity, key.fields)
        return key.literal if isinstance(key, Text) and key.literal is not None else key

    def _new_search(self, key: Value, container: Value, question: object) -> Member:
        views = self.views
        if isinstance(container, Choice):
            return views.either(
                container.condition, self._found(key, container.then), self._found(key, container.otherwise)
            )
        if isinstance(container, Unknown):
            found, binding = views.member(container, question, self.symbols.tick())
            self.symbols.note(found, implies(found, gt(views.length(container), ZERO)))
            for exists, other in container.members.values():
                if other.parts.get(component(0)) is key and self._stays(key):
                    self.symbols.note(found, implies(exists, found))
            return found, binding
        if isinstance(container, Bag) and container.key is not None:
            is_same = self._identity(key) == self._identity(container.key)
            if is_same and container.parts["epoch"] == self._epoch_for(key):
                return TRUE, container.items[0]
            is_new = self.symbols.flag()
            if isinstance(key, Term) and isinstance(container.key, Term):
                is_new = or_([is_new, eq(key, container.key)])
            return views.either(is_new, (TRUE, container.items[0]), self._found(key, container.sources[0]))
        exists, binding = views.any_member(container, question)
        return and_([self.symbols.flag(), exists]), binding


def _companions(ordering: Closure) -> list[Value]:
    """What it has captured, and the hash of a table's equality."""
    return [*ordering.captured.values(), ordering.parts.get("hash", UNIT)]


def _equals_itself(key: Value, ordering: Value) -> bool:
    """Under `=`, a NaN does not."""
    nodes = traversal.walk(ordering.function) if isinstance(ordering, Closure) else ()
    return _is_constant(key) or not any(isinstance(node, Primitive) and node.name == "=" for node in nodes)


def _is_constant(key: Value, supplied: Container[Declaration | None] = ()) -> bool:
    """Whether it has no state, or else is of a type that a functor's argument supplies."""
    if isinstance(key, Block):
        return all(_is_constant(each, supplied) for each in key.fields)
    if isinstance(key, Unknown):
        return key.is_integer or bool(key.type and (key.type.name == "string" or key.type.declaration in supplied))
    return isinstance(key, Term) or (isinstance(key, Text) and key.literal is not None)
