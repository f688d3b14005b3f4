"""The states of a model as Python values, to step through by hand."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from types import MappingProxyType
from typing import Any, NamedTuple

from hflz.api import Path
from hflz.frontend.options import option_texts
from hflz.support.inputs import read
from hflz.temporal.models.evaluation import Values, assignment
from hflz.temporal.models.model import Transition
from hflz.temporal.models.quantifiers import Z3_LOCK
from hflz.temporal.models.space import Space
from hflz.temporal.models.types import Type, Value
from hflz.temporal.syntax import suggestion
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.support.limits import unlimited
from hflz_chc.terms import Term
from hflz_systems.language import shapes
from hflz_systems.language.reader import read_model
from hflz_systems.language.scope import Table, positions
from hflz_systems.language.shapes import Shape


class NotEnabled(ValueError):
    """The state has no such step."""


class Action(NamedTuple):
    """An enabled action. An argument is `None` if it has too many values to list, and so is left to `step`."""

    name: str
    arguments: tuple[Any, ...] = ()

    def __repr__(self) -> str:
        shown = ", ".join("..." if each is None else str(each) for each in self.arguments)
        return f"{self.name}({shown})" if shown else self.name


class System:
    """A model that has been read. `parameters` has those with a value; the unknown ones are part of each state."""

    def __init__(self, path: Path, **options: object) -> None:
        with unlimited():
            document = read_model(read(path), option_texts(options))
        self.name, self._model, self._space = os.fspath(path), document.model, Space(document.model)
        self._places = {each: i for i, each in enumerate(self._model.state)}
        self._tables = document.tables
        self.variables = tuple(self._tables)
        self.actions = tuple(each.name for each in document.actions)
        self._arguments = {each.name: each.parameters for each in document.actions}
        self.parameters = MappingProxyType({name: _python(*each) for name, each in document.constants.items()})

    def __repr__(self) -> str:
        return f"<System {self.name}>"

    def initial_states(self, values: Mapping[str, Any] = {}, /, **more: Any) -> Iterator["State"]:
        """All that have the given values. They may be infinitely many."""
        given = self._cells({**values, **more})
        for solution in _solutions(terms.and_([self._model.initial, _are(given.items())]), self._model.state):
            yield State(self, solution)

    def initial(self, values: Mapping[str, Any] = {}, /, **more: Any) -> "State":
        """One of the `initial_states`."""
        if (state := next(self.initial_states(values, **more), None)) is None:
            raise ValueError("there is no such initial state")
        return state

    def state(self, values: Mapping[str, Any] = {}, /, **more: Any) -> "State":
        """The state with these values, whether or not a run reaches it. Each must be of its variable's type."""
        return self._state(self._cells({**values, **more}))

    def _given(self, transition: Transition) -> dict[str, tuple[Shape, list[Term]]]:
        """The type and the cells of each argument."""
        cells = iter([each.term for each in transition.arguments])
        own = self._arguments[transition.action]
        return {name: (shape, list(islice(cells, shapes.width(shape)))) for name, shape in own.items()}

    def _state(self, cells: Mapping[Term, Value]) -> "State":
        if missing := [each.name for each in self._model.state if each not in cells]:
            raise ValueError(f"there is no value for {', '.join(missing)}")
        values = tuple(cells[each] for each in self._model.state)
        known = assignment(self._model.state, values)
        for term, type, *_ in self._model.variables:
            if type.bounds and terms.substitute(type.admits(term), known) is not terms.TRUE:
                raise ValueError(f"{term.name} = {cells[term]} is outside {type.bounds[0]}..{type.bounds[1]}")
        return State(self, values)

    def _cells(self, values: Mapping[str, Any]) -> dict[Term, Value]:
        cells: dict[Term, Value] = {}
        for name, given in values.items():
            if name not in self._tables:
                raise ValueError(f"there is no variable `{name}`{suggestion(name, self.variables)}")
            table = self._tables[name]
            keys = _rows(table)
            is_record = (
                isinstance(table.type, shapes.RecordType)
                and isinstance(given, Mapping)
                and given.keys() == dict(table.type.fields).keys()
            )
            entries = (
                given if table.indices and isinstance(given, Mapping) and not is_record else dict.fromkeys(keys, given)
            )
            for key, value in entries.items():
                if key not in keys:
                    raise ValueError(f"`{name}` has no index {key!r}")
                shown = keys[key][0].name if isinstance(table.type, Type) else name
                cells |= zip(keys[key], _values(shown, table.type, value), strict=True)
        return cells


class State(Mapping[str, Any]):
    """An immutable, hashable mapping from variables to values.

    A value is a `bool`, an `int`, a `Fraction`, the name of a value of an enumeration, or for a table a mapping.
    That of a record is a mapping too, that of a set a `frozenset`, and that of a sequence a tuple.
    """

    __slots__ = ("_system", "_values")

    def __init__(self, system: System, values: Values) -> None:
        self._system, self._values = system, values

    @property
    def system(self) -> System:
        return self._system

    def __getitem__(self, name: str) -> Any:
        table = self._system._tables[name]
        places, rows = self._system._places, _rows(table).items()
        values = {key: _python(table.type, [self._values[places[each]] for each in row]) for key, row in rows}
        return MappingProxyType(values) if table.indices else values[()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._system.variables)

    def __len__(self) -> int:
        return len(self._system.variables)

    def __hash__(self) -> int:
        return hash(
            frozenset(
                (name, frozenset(each.items()) if isinstance(each, Mapping) else each) for name, each in self.items()
            )
        )

    def __repr__(self) -> str:
        return f"State({ {name: dict(each) if isinstance(each, Mapping) else each for name, each in self.items()} })"

    @property
    def enabled(self) -> tuple[Action, ...]:
        transitions = self._system._model.transitions[:-1]
        found = [
            each for each, flag in zip(transitions, self._system._space.enabled(self._values), strict=False) if flag
        ]
        arguments = [
            [
                _python(shape, [cell.data for cell in cells]) if all(cell.op == "const" for cell in cells) else None
                for shape, cells in self._system._given(each).values()
            ]
            for each in found
        ]
        return tuple(dict.fromkeys(Action(each.action, tuple(own)) for each, own in zip(found, arguments, strict=True)))

    def replace(self, values: Mapping[str, Any] = {}, /, **more: Any) -> "State":
        """A copy with other values. Of a table, only the cells that are given change."""
        system = self._system
        return system._state(
            dict(zip(system._model.state, self._values, strict=True)) | system._cells({**values, **more})
        )

    __or__ = replace

    def step(self, action: str | Action, /, *arguments: Any, **named: Any) -> "State":
        """One of the `successors`. Raises `NotEnabled` if there is none."""
        if (state := next(self.successors(action, *arguments, **named), None)) is None:
            given = ", ".join([*map(repr, arguments), *[f"{name}={value!r}" for name, value in named.items()]])
            raise NotEnabled(f"{action}{f'({given})' if given else ''} is not enabled in {self!r}")
        return state

    def successors(self, action: str | Action, /, *arguments: Any, **named: Any) -> Iterator["State"]:
        """The states after the action, one for each choice. Arguments that are left out or `None` are solved for.

        A keyword that is no argument names a variable, and says what value it is to have afterwards.
        """
        name, arguments = action if isinstance(action, Action) else (action, arguments)
        system, model = self._system, self._system._model
        if name not in system.actions:
            raise ValueError(f"there is no action `{name}`{suggestion(name, system.actions)}")
        now = assignment(model.state, self._values)
        for number, transition in enumerate(model.transitions):
            if transition.action != name:
                continue
            own = system._given(transition)
            if len(arguments) > len(own):
                raise ValueError(f"`{name}` takes {len(own)} arguments, not {len(arguments)}")
            given = dict(zip(own, arguments, strict=False)) | {key: value for key, value in named.items() if key in own}
            wanted = [
                pair
                for key, value in given.items()
                if value is not None
                for pair in zip(own[key][1], _values(key, own[key][0], value), strict=True)
            ]
            after = system._cells({key: value for key, value in named.items() if key not in own})
            wanted += [(transition.updates.get(cell, cell), value) for cell, value in after.items()]
            constraint = terms.substitute(terms.and_([transition.guard, _are(wanted)]), now)
            for choices in _solutions(constraint, [each.term for each in transition.choices]):
                if (step := system._space.step(self._values, number, choices)) is not None:
                    yield State(system, step.target)


def _python(shape: Shape, cells: Iterable[Value]) -> Any:
    return shapes.decoded(shape, iter(cells))


def _values(name: str, shape: Shape, given: object) -> list[Value]:
    try:
        return shapes.encoded(shape, given)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{name} has type {shape}, so it cannot be {given!r}") from None


def _rows(table: Table) -> dict[Any, Sequence[Term]]:
    """The cells for each index, or tuple of indices."""
    keys = [
        tuple(_python(type, [at.data]) for type, at in zip(table.indices, row, strict=True))
        for row in positions(table.indices)
    ]
    width = shapes.width(table.type)
    return {key[0] if len(key) == 1 else key: table.cells[i * width : (i + 1) * width] for i, key in enumerate(keys)}


def _are(pairs: Iterable[tuple[Term, Value]]) -> Term:
    return terms.and_([terms.eq(term, terms.constant(value, term.sort)) for term, value in pairs])


def _solutions(constraint: Term, variables: Sequence[Term]) -> Iterator[Values]:
    if constraint is terms.FALSE or not variables:
        if constraint is terms.TRUE:
            yield (())
        return
    from hflz_chc.smt.solver import solver_for

    facts = [constraint]
    while True:
        # The solver is made and freed under the lock, since the next solution may be asked for by another thread.
        with Z3_LOCK, unlimited():
            solver = solver_for(facts)
            try:
                values = [solver.value(each) for each in variables] if solver.satisfiable() else None
            finally:
                del solver
        if values is None:
            return
        if any(each.op != "const" for each in values):
            raise Undecided("the solver found only irrational values")
        yield tuple(each.data for each in values)
        facts.append(terms.not_(terms.all_equal(variables, values)))
