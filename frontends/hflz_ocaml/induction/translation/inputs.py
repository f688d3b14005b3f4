"""Arguments and draws. Outside definitions each is a variable; inside, a draw comes from a supply that is passed on."""

from hflz_chc import terms
from hflz_chc.terms import BOOL, INT, Sort, Term, between, num
from hflz_ocaml.induction.translation.datatypes import field, has_constructor
from hflz_ocaml.induction.translation.outcomes import Ending, Outcome, after, branch, ended, returned
from hflz_ocaml.induction.translation.theory import Theory
from hflz_ocaml.induction.translation.values import Location, Store, Untranslatable, Value, as_term, as_tuple
from hflz_ocaml.ir import core, types
from hflz_ocaml.ir.types import CHAR, Type, has_cells
from hflz_ocaml.lowering.comparisons import may_be_cyclic

DRAWS = Location("draws")
ORDER = "order"
"""The primitive that chooses an order of evaluation, and the name of its variables."""

_SUPPLY = terms.datatype(
    "draws",
    (
        (
            "draws",
            (
                terms.Constructor("Spent", ()),
                terms.Constructor("Draw", (("drawn", INT), ("left", terms.member("draws")))),
            ),
        ),
    ),
)


def _contents(value: Value, store: Store) -> Value:
    if isinstance(value, Location):
        return _contents(store[value], store)
    return tuple([_contents(part, store) for part in value]) if isinstance(value, tuple) else value


class Inputs:
    """A run that fails makes finitely many draws, so the supply is a list, and a run that exhausts it stops.

    For `termination` it is a position in an unknown sequence. `depth` counts the definitions being translated.
    """

    def __init__(self, theory: Theory, termination: bool) -> None:
        self._theory, self._datatypes, self._termination = theory, theory.datatypes, termination
        self.depth = 0
        self.chosen: list[tuple[Type, Value]] = []
        """The variables that have been made, in their order, with their types in OCaml."""
        self._made: dict[Type, Location] = {}

    def supply(self) -> Store:
        """Begins a run."""
        self.chosen, self._theory.variables = [], terms.Names()
        return {DRAWS: self._theory.variables.variable("draws", INT if self._termination else _SUPPLY)}

    def choice(self, sort: Sort, store: Store, name: str) -> Outcome:
        if not self.depth:
            variable = self._theory.variables.variable(name, sort)
            if name != ORDER:
                self.chosen.append((types.BOOL if sort is BOOL else types.INT, variable))
            return returned(variable, store)
        supply = as_term(store[DRAWS])
        if self._termination:
            drawn = self._theory.unknown("draw", [supply], sort)
            return returned(drawn, {**store, DRAWS: terms.add([supply, num(1)])})
        drawn = terms.gt(field("Draw", 0, supply), num(0)) if sort is BOOL else field("Draw", 0, supply)
        rest = returned(drawn, {**store, DRAWS: field("Draw", 1, supply)})
        return branch(has_constructor("Spent", supply), ended(Ending.STOPS), rest)

    def number(self, low: Term, high: Term, store: Store, name: str) -> Outcome:
        def within(value: Value, store: Store) -> Outcome:
            if self.depth and terms.le(low, high) is terms.TRUE:
                return returned(terms.ite(between(low, as_term(value), high), as_term(value), low), store)
            return branch(between(low, as_term(value), high), returned(value, store), ended(Ending.STOPS))

        return returned(low, store) if low is high else after(self.choice(INT, store, name), within)

    def argument(self, node: core.Argument, store: Store, name: str) -> Outcome:
        if self.depth:
            raise Untranslatable("unknown data inside a recursion")
        # A failing run looks only so deep, and a finite value would do as well. An endless run needs the cycle.
        if self._termination and may_be_cyclic(node.type):
            raise Untranslatable("an argument that may be cyclic")
        facts: list[Term] = []
        changed = dict(store)
        value = self._any(node.type.resolved(), name, changed, facts, bool(node.variables))
        self.chosen.append((node.shape, _contents(value, changed)))
        return branch(terms.and_(facts), returned(value, changed), ended(Ending.STOPS))

    def _any(self, type: Type, name: str, store: dict[Location, Value], facts: list[Term], is_shared: bool) -> Value:
        is_changed = self._datatypes.is_changed(type)
        if is_changed:
            # Mutable values that may be one have one type. The mark stays in the store of this run.
            mark = self._made.setdefault(type, Location("made"))
            if is_shared or mark in store:
                raise Untranslatable("arguments that may share a mutable part")
            store[mark] = ()

        def located(contents: Value, own: str) -> Value:
            store[location := Location(own)] = contents
            return location

        if type.name == "*":
            return tuple([self._any(arg.resolved(), name, store, facts, is_shared) for arg in type.args])
        if type.declaration and type.declaration.is_record and type.members:
            ((record, parts),) = type.members.items()
            pairs = zip(record.fields, parts, strict=True)
            values = [(own, self._any(part.resolved(), own.name, store, facts, is_shared)) for own, part in pairs]
            return tuple([located(value, own.name) if is_changed and own.mutable else value for own, value in values])
        shape = self._datatypes.shape(Type(type.name, type.args) if has_cells(type) else type)
        value = self._datatypes.make(shape, lambda sort: self._theory.variables.variable(name, sort))
        if type is CHAR:
            facts.append(between(num(0), as_term(value), num(255)))
        if not has_cells(type):
            return value
        length, cells = as_tuple(value)
        facts.append(terms.ge(as_term(length), num(0)))
        return length, located(cells, name) if is_changed else cells
