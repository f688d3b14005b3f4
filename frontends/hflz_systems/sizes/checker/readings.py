"""The families of models that have all runs of a given model, so that a proof about one of them holds of it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from hflz.temporal.models.types import Type
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import InputError, Source
from hflz_systems.language import shapes
from hflz_systems.language.document import Document, listed
from hflz_systems.language.families import Family
from hflz_systems.language.reader import read_family
from hflz_systems.language.scope import Table
from hflz_systems.language.shapes import SetType
from hflz_systems.sizes.checker.safety import Safety, safety

_FEWEST = 4
"""With fewer processes, the model is itself a small instance."""


def problem_of(family: Family, spec: str) -> Safety:
    """Raises `Undecided` with the reason why there can be no proof."""
    if isinstance(demand := family.obstacle or family.demands.get(spec, "the spec cannot be read for every size"), str):
        raise Undecided(demand)
    return safety(family, demand)


def readings(source: Source, options: Mapping[str, str], document: Document) -> dict[str, Callable[[], Family]]:
    """For a model of fixed size: with the largest type of indices left open, and with what sizes it left unknown."""
    indices = {type: name for name, table in document.tables.items() for type in _indices(table)}
    if (largest := max(indices, key=lambda type: type.size or 0, default=None)) is None or (
        largest.size or 0
    ) < _FEWEST:
        return {}
    near = {bound.data + offset for bound in largest.bounds or () for offset in (0, 1)}
    names = [name for name, (shape, cells) in document.constants.items() if name.isidentifier() and cells[0] in near]

    def freed(name: str) -> Family:
        kept = [each for each in listed(options, "set") if each.partition("=")[0].strip() != name]
        free = "\n".join([*listed(options, "free"), name])
        return _opened(source, {**options, "set": "\n".join(kept), "free": free}, ())

    found: dict[str, Callable[[], Family]] = {f"any {x}": partial(freed, x) for x in names if not largest.names}
    return found | {f"the indices of {indices[largest]}": partial(_opened, source, options, [largest])}


def _indices(table: Table) -> list[Type]:
    return [*table.indices, *(shapes.scalars(table.type.element) or () if isinstance(table.type, SetType) else ())]


def _opened(source: Source, options: Mapping[str, str], types: Sequence[Type]) -> Family:
    try:
        family = read_family(source, options, types)
    except InputError as error:
        raise Undecided(error.message) from None
    if not family.open:
        raise Undecided("the parameter sizes no table")
    return family
