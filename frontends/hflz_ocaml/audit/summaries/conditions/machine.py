"""The state of a symbolic evaluation, and the steps on it: branching, raising, writing, and forgetting."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.terms import FALSE, TRUE, Term, and_, ge, implies, linear, not_, num, or_, scale, sub
from hflz_ocaml.audit.summaries.conditions.arithmetic import Arithmetic
from hflz_ocaml.audit.summaries.conditions.heaps import Effects, Heap, Layer, Reader, Written, bases, layers_since
from hflz_ocaml.audit.summaries.conditions.states import (
    Ends,
    Opened,
    Outcome,
    Path,
    Point,
    Raise,
    State,
    merged,
    united,
)
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.summaries.conditions.symbols import Symbols
from hflz_ocaml.audit.summaries.conditions.values import (
    NEVER,
    Block,
    Choice,
    Closure,
    Environment,
    Object,
    Owner,
    Slot,
    Thing,
    Unknown,
    Value,
    parts_of,
)
from hflz_ocaml.audit.summaries.conditions.views import Views
from hflz_ocaml.audit.verdicts.sites import Caller, Site, exception_name
from hflz_ocaml.ir.core import Expression, Function
from hflz_ocaml.ir.types import Constructor, Declaration

DATA, KEPT, FIELD = "data", "kept", "field"
"""The predicate `data C` is the invariant of a constructor, and `kept C` the part of it that loops keep too.

For a field, `data F` relates an `old` value to any `new` one, and `field F` holds of each `new` one at all times.
"""


class Setting(NamedTuple):
    """`level` says how much is inlined. With `wraps`, all arithmetic has 63 bits.

    The `guarded` constructors have invariants, which for the `stateful` ones hold only where a client may run. They are
    assumed, and proved as well if the evaluation `establishes` them. A closure of one of the functions that are
    `followed` is evaluated where it is lost. The `monotone` fields, or their lengths, move in one direction only.
    The `refined` ones have an invariant of their own, and so have the `abstract` types, which come with their names.
    Each of the `probes` is tried as the callee of a call. A call that `is_fresh` meets no closure of the program's that
    is older than itself, except as a callback. It follows those that mention one of the `late` places. An unknown
    function can fail only at the `stored` ones, unless this evaluation has made it. The results of the `summarised`
    functions have a predicate. That of the one that is `returning` is to be proved.
    """

    level: int
    guarded: Collection[Constructor] = ()
    stateful: Collection[Constructor] = ()
    owned: frozenset[Slot] = frozenset()
    establishes: bool = False
    followed: frozenset[Function] = frozenset()
    wraps: bool = False
    monotone: frozenset[Slot] = frozenset()
    refined: frozenset[Slot] = frozenset()
    abstract: tuple[tuple[str, Declaration], ...] = ()
    probes: frozenset[tuple[Function, Caller]] = frozenset()
    is_fresh: bool = False
    late: int = 0
    stored: int = -1
    summarised: frozenset[Function] = frozenset()
    returning: Function | None = None


class Log:
    """What an evaluation has noted. `reached` has the failures where they arise, and `fatal` those past all handlers.

    `limits` has the paths on which a size is too large for the machine, by place, and `unread` those that end
    at code which was not read. `probed` has the failures that arise in probes, and `handed` those of the
    closures that unknown code gets.
    """

    def __init__(self) -> None:
        self.assumed: list[Point] = []
        self.required: list[Point] = []
        self.reached: list[tuple[Term, Site]] = []
        self.probed: list[tuple[Term, Site]] = []
        self.fatal: list[tuple[Term, Container[Site]]] = []
        self.handed: list[tuple[Term, Container[Site]]] = []
        self.limits: list[tuple[Term, int]] = []
        self.unread: list[Term] = []

    def extend(self, other: "Log") -> None:
        self.assumed += other.assumed
        self.required += other.required
        self.reached += other.reached
        self.probed += other.probed
        self.fatal += other.fatal
        self.handed += other.handed
        self.limits += other.limits
        self.unread += other.unread


class Machine:
    """`changes` lists the effects so far. The `disowned` slots hold a value to which there is another way."""

    def __init__(self, survey: Survey, setting: Setting) -> None:
        self.survey, self.setting, self.symbols = survey, setting, Symbols()
        self.views = Views(self.symbols, setting.owned, setting.wraps)
        self.reader, self.arithmetic = Reader(self.symbols, self.views), Arithmetic(self.symbols, setting.wraps)
        self.log, self.raised, self.handlers = Log(), list[Raise](), 0
        self.tries = 0
        """The handlers between here and the client, or the unknown code that has called a closure."""
        self.changes: list[tuple[Thing, Slot] | Effects] = []
        self.objects: list[Object] = []
        self.losses: list[Object] = []
        self.disowned: set[Slot] = set()
        self.loop_start, self.runs_unknown_values = -NEVER, False
        self.epoch = 0
        """It grows whenever a key of a table may have changed."""
        self._inspected: dict[tuple[Thing, Constructor | Slot, Heap | None], Path] = {}
        self.state = self.start()

    def evaluate(self, node: Expression, env: Environment) -> Value:
        raise NotImplementedError

    def lose_closure(self, closure: Closure) -> None:
        raise NotImplementedError

    def run_stored(self) -> None:
        """Any of the functions that unknown data may hold."""
        raise NotImplementedError

    def start(self) -> State:
        """Any state in which a client may run."""
        layer = Layer(self.symbols.tick(), None, Effects(everything=True), TRUE)
        layer.closed, layer.is_boundary = self.setting.stateful, True
        return State(Path(), layer, {})

    # Paths

    def assume(self, condition: Term) -> None:
        path, heap, opened = self.state
        if (condition := path.decided(condition)) is FALSE:
            raise Ends
        self.state = State(path.then(condition), heap, opened)

    def know(self, about: Term, fact: Term) -> None:
        """A fact that OCaml ensures in each run that gets here."""
        path = self.state.path.term
        self.symbols.note_later(about, lambda: [implies(path, fact)])

    def attempt(self, state: State, condition: Term, action: Callable[[], Value]) -> list[Outcome]:
        """For a condition that is not false."""
        self.state = State(state.path.then(condition), state.heap, state.opened)
        try:
            value = action()
        except Ends:
            return []
        return [Outcome(self.state, value)]

    def join(self, outcomes: Sequence[Outcome]) -> Value:
        self.state, value = merged(outcomes, self.views, self.symbols)
        return value

    def branch(self, condition: Term, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        state = self.state
        if (condition := state.path.decided(condition)).op == "const":
            return then() if condition is TRUE else otherwise()
        return self.join(self.attempt(state, condition, then) + self.attempt(state, not_(condition), otherwise))

    def throw(self, value: Value, sites: Sequence[Site], condition: Term = TRUE) -> None:
        """The caller goes on only where the condition is false."""
        path, heap, opened = self.state
        if (condition := path.decided(condition)) is not FALSE:
            path = path.then(condition)
            self.raised.append(Raise(State(path, heap, opened), value, sites))
            self.log.reached += [(path.term, site) for site in sites]

    def check(self, condition: Term, at: int, exception: Constructor, fields: Sequence[Value] = ()) -> None:
        if condition is not TRUE:
            value = Block(exception, fields or [self.symbols.unknown() for _ in exception.fields])
            self.throw(value, [Site(at, exception_name(exception))], not_(condition))
            self.assume(condition)

    def may_raise(self, sites: Container[Site]) -> None:
        """Any exception, or none."""
        path, heap, opened = self.state
        raises = self.symbols.flag() if self.handlers else TRUE
        self.raised.append(Raise(State(path.then(raises), heap, opened), self.symbols.unknown(), sites))
        self.assume(not_(raises) if self.handlers else TRUE)

    def fail(self, site: Site) -> None:
        self.log.fatal.append((self.state.path.term, [site]))
        self.log.reached.append((self.state.path.term, site))

    # The heap

    def allocate(self, constructor: Constructor | None, fields: Sequence[Value], slots: Sequence[Slot]) -> Object:
        now = self.symbols.tick()
        made = self.symbols.things[str(now)] = Object(str(now), now, constructor, fields)
        made.origin = self.state.heap.origin
        self.objects.append(made)
        for slot, value in zip(slots, fields, strict=True):
            self._hold(made, slot, value)
        return made

    def read(self, value: Value, slot: Slot) -> Value:
        if slot.constructor in self.setting.guarded and slot.constructor:
            self.inspect(value, slot.constructor)
        if slot in self.setting.monotone and isinstance(value, Unknown):
            self._recall(value, slot)
        if slot.is_mutable and self.setting.owned:
            self._inspect_owners(value)
        found = self.reader.read(self.state.heap, value, slot)
        if isinstance(value, Object) and value.direction and not isinstance(found, Term):
            moved = sub(now := self.views.integer(found), self.views.integer(value.fields[0]))
            for base in linear((1, now))[0]:
                self.know(base, ge(scale(value.direction, moved), num(0)))
        if slot in self.setting.refined:
            self.log.assumed.append(Point(f"{FIELD} {slot.name}", self.state.path.term, {"new": found}, {}))
        return found

    def refine(self, slot: Slot, value: Value) -> None:
        """The value is about to be put there."""
        if self.setting.establishes and slot in self.setting.refined:
            self.require(f"{FIELD} {slot.name}", {"new": value}, {})
            self.assume(self.symbols.flag())

    def write(self, target: Value, slot: Slot, value: Value) -> None:
        self.refine(slot, value)
        old = self.read(target, slot) if isinstance(target, Choice) or self.setting.stateful else value
        for thing, condition in self.views.leaves(target).items():
            if isinstance(thing, Unknown) or (isinstance(thing, Object) and thing.constructor is slot.constructor):
                self._hold(thing, slot, value)
                path, heap, opened = self.state
                if self.setting.establishes and slot.constructor in self.setting.guarded:
                    values = {"old": self.reader.read(heap, thing, slot), "new": value}
                    self.log.required.append(Point(f"{DATA} {slot.name}", and_([path.term, condition]), values, {}))
                if condition is not TRUE:
                    old = self.reader.read(heap, thing, slot)
                    self.views.aliases.update(() if thing in self.views.samples(target) else [condition])
                heap = Written(self.symbols.tick(), heap, thing, slot, self.views.merged(condition, value, old))
                self.state = State(path, heap, united(opened, dict.fromkeys(self.openers(thing, slot), condition)))
                self.changes.append((thing, slot))

    def openers(self, thing: Thing, slot: Slot) -> list[tuple[Thing, Constructor]]:
        """The records whose invariants depend on this place."""
        found = self.openers(*thing.owner) if thing.owner else []
        if slot.constructor and slot.constructor in self.setting.stateful:
            found.append((thing, slot.constructor))
        return found

    def _hold(self, thing: Thing, slot: Slot, value: Value) -> None:
        if slot in self.setting.owned:
            for leaf in self.views.leaves(value):
                self._adopt(Owner(thing, slot), leaf)
        elif isinstance(thing, Object) and thing.lost == NEVER:
            thing.stored.append(value)
        else:
            self.lose(value)

    def _adopt(self, owner: Owner, value: Value) -> None:
        if isinstance(value, Object) and value.lost == NEVER and value.born > self.loop_start:
            self.lose(value)
            value.owner = owner
        elif not isinstance(value, Unknown | Object) or value.owner != owner:
            self.disowned.add(owner.slot)
            self.lose(value)

    def lose(self, value: Value, follows: bool = True) -> None:
        """From now on an unknown value may be this one or any part of it. Closures are lost only if it `follows`."""
        seen, stack = set[Value](), [value]
        while stack:
            if isinstance(value := stack.pop(), Term) or value in seen:
                continue
            seen.add(value)
            if isinstance(value, Unknown | Object) and value.owner:
                self.disowned.add(value.owner.slot)
            elif isinstance(value, Object) and value.lost == NEVER:
                value.lost = self.symbols.tick()
                self.losses.append(value)
                for each in value.stored:
                    self.lose(each)
            elif isinstance(value, Closure) and follows:
                self.lose_closure(value)
            else:
                stack += parts_of(value)

    # Invariants of data

    def predicate(self, constructor: Constructor, is_whole: bool = True) -> str:
        return f"{DATA if is_whole or self.setting.establishes else KEPT} {self.survey.names[constructor]}"

    def inspect(self, value: Value, constructor: Constructor) -> None:
        """It was made with this constructor, so it met the invariant when such records were last closed."""
        path, heap, _ = self.state
        layers: Sequence[Layer | None] = bases(heap, constructor) if constructor in self.setting.stateful else [None]
        for leaf, condition in self.views.leaves(value).items():
            for layer in layers if isinstance(leaf, Unknown | Object) else ():
                assert isinstance(leaf, Unknown | Object)
                if isinstance(leaf, Object) and not (layer and leaf.born < layer.born) and not leaf.is_global:
                    continue
                if (earlier := self._inspected.get((leaf, constructor, layer))) and path.follows(earlier):
                    continue
                self._inspected[leaf, constructor, layer] = path.then(condition)
                guard = and_([condition, layer.reached if layer else TRUE, path.term])
                name = self.predicate(constructor, not layer or layer.is_boundary)
                self.log.assumed.append(Point(name, guard, {"self": leaf}, {"in": layer or heap}))

    def _recall(self, record: Unknown, slot: Slot) -> None:
        """Whatever unknown code has written to this field, it has kept to its direction."""
        path, read = self.state.path, self.reader.read
        for layer in layers_since(self.state.heap, record.born):
            earlier = self._inspected.get((record, slot, layer))
            if layer.previous and layer.effects.cover(record, slot, layer) and not (earlier and path.follows(earlier)):
                self._inspected[record, slot, layer] = path
                values = {"old": read(layer.previous, record, slot), "new": read(layer, record, slot)}
                self.log.assumed.append(Point(f"{DATA} {slot.name}", and_([layer.reached, path.term]), values, {}))

    def forget_inspections(self) -> None:
        self._inspected = {}

    def _inspect_owners(self, value: Value) -> None:
        if isinstance(value, Unknown | Object) and (owner := value.owner) and owner.slot.constructor:
            self.inspect(owner.record, owner.slot.constructor)
            self._inspect_owners(owner.record)

    def require(self, predicate: str, values: Mapping[str, Value], heaps: Mapping[str, Heap]) -> None:
        """The caller gives the path a new flag, or ends it. See NOTE(paths)."""
        self.log.required.append(Point(predicate, self.state.path.term, values, heaps))

    def made(self, value: Value, constructor: Constructor) -> None:
        if self.setting.establishes and constructor in self.setting.guarded:
            self.require(self.predicate(constructor), {"self": value}, {"in": self.state.heap})
            self.assume(self.symbols.flag())

    def close(self, constructors: Collection[Constructor], is_boundary: bool = False) -> None:
        """Require the invariants of the open records among these. At a boundary they were established before."""
        path, heap, opened = self.state
        for (thing, constructor), condition in opened.items() if self.setting.establishes or not is_boundary else ():
            if constructor in constructors:
                name = self.predicate(constructor, is_boundary)
                self.log.required.append(Point(name, and_([path.term, condition]), {"self": thing}, {"in": heap}))
        self.state = State(path, heap, {key: each for key, each in opened.items() if key[1] not in constructors})

    def leave(self, outcomes: Iterable[Outcome | Raise]) -> None:
        """A client gets these results or exceptions."""
        paths: dict[tuple[Heap, Thing, Constructor], list[Term]] = {}
        for outcome in outcomes:
            self.state = outcome.state
            self.lose(outcome.value)
            for key, condition in outcome.state.opened.items() if self.setting.establishes else ():
                paths.setdefault((outcome.state.heap, *key), []).append(and_([outcome.state.path.term, condition]))
        for (heap, thing, constructor), terms in paths.items():
            if isinstance(thing, Unknown) or thing.lost != NEVER:
                self.log.required.append(Point(self.predicate(constructor), or_(terms), {"self": thing}, {"in": heap}))

    def forget(self, effects: Effects, closed: Collection[Constructor], is_boundary: bool = False) -> Layer:
        """Go on after these effects. The caller has closed the records."""
        self.release(effects)
        self.inspect_targets(effects)
        path, heap, opened = self.state
        reached = self.symbols.flag()
        layer = Layer(self.symbols.tick(), heap, effects, reached)
        layer.closed, layer.is_boundary = closed, is_boundary
        written = {key: TRUE for place in effects.exact for key in self.openers(*place) if key[1] not in closed}
        self.state = State(path.then(reached), layer, united(opened, written))
        self.changes.append(effects)
        self.epoch += 1
        return layer

    def inspect_targets(self, effects: Effects) -> None:
        """A loop may leave a record as it was, before any code has looked at it."""
        for thing, constructor in [key for place in effects.exact for key in self.openers(*place)]:
            if isinstance(thing, Unknown) and thing.surely_exists():
                self.inspect(thing, constructor)

    def release(self, effects: Effects) -> None:
        """What these places hold is about to become unknown."""
        for thing, slot in effects.exact:
            if slot not in self.setting.owned:
                self.lose(self.reader.read(self.state.heap, thing, slot))

    def spoil(self, constructors: Iterable[Constructor]) -> None:
        """Some of these records may be broken, and it is not known which."""
        broken: Opened = {
            (self.symbols.unknown(), each): TRUE for each in self.setting.stateful if each in constructors
        }
        self.state = self.state._replace(opened={**self.state.opened, **broken})

    def let_client_run(self) -> None:
        self.close(self.setting.stateful, is_boundary=True)
        self.forget(Effects(everything=True), self.setting.stateful, is_boundary=True)
