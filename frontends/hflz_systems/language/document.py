"""A model of known size, as the reader hands it over."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz.temporal.models.model import Model, Variable
from hflz.temporal.models.types import Plain, Type, Value
from hflz.temporal.properties import Property
from hflz.temporal.syntax import suggestion
from hflz_chc.support.source import InputError
from hflz_chc.terms import Term
from hflz_systems.language.conditions import Condition
from hflz_systems.language.scope import Table
from hflz_systems.language.shapes import Shape, written


class Claim(NamedTuple):
    """A spec or an assumption. `place` is `file:line:col`. A spec must hold for all values of its `unknowns`."""

    name: str
    formula: Property
    place: str
    unknowns: Sequence[Variable] = ()
    reads_guards: bool = False


class RangeCheck(NamedTuple):
    """The spec that an index stays in its range, wherever it is evaluated. `message` starts with its place.

    The `key` is the same at every size of the model.
    """

    key: str
    formula: Property
    message: str


class Declared(NamedTuple):
    """An action. With some choices its own guard holds where an update would leave its range: those are `escapes`."""

    name: str
    place: str
    transitions: Sequence[int]
    escapes: Sequence[tuple[Sequence[Term], Term]]
    parameters: Mapping[str, Shape]


class Document(NamedTuple):
    """The `hard` assumptions are part of the `model` already. `text` has neither comments nor layout."""

    model: Model
    specs: Sequence[Claim]
    hard: Sequence[Claim]
    soft: Sequence[Claim]
    actions: Sequence[Declared]
    tables: Mapping[str, Table]
    labels: Mapping[Property, str]
    text: str
    conditions: Sequence[Condition]
    checks: Mapping[str, RangeCheck]
    constants: Mapping[str, tuple[Shape, Sequence[Value]]]

    @property
    def values(self) -> dict[str, Plain]:
        """Those of the parameters that are constants."""
        return {
            name: shape.plain(cells[0]) if isinstance(shape, Type) else written(shape, cells)
            for name, (shape, cells) in self.constants.items()
        }


def listed(options: Mapping[str, str], name: str) -> list[str]:
    """The items of a repeated option. A comma separates them too, unless it stands in brackets."""
    lines = options.get(name, "").splitlines()
    return [item.strip() for line in lines for item in re.split(r",(?![^{(\[]*[})\]])", line) if item.strip()]


def chosen_specs(document: Document, options: Mapping[str, str], file: str) -> list[Claim]:
    """Those that the option `spec` names, or else all."""
    names, known = listed(options, "spec"), [each.name for each in document.specs]
    for name in names:
        if name not in known:
            raise InputError(f"there is no spec `{name}`{suggestion(name, known)}", file)
    return [each for each in document.specs if not names or each.name in names]
