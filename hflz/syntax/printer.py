"""Systems as text in hflz's own dialect, which is plain %HES whenever that is enough."""

from collections.abc import Mapping

from hflz.logic.formulas import ref, type_of
from hflz.logic.system import Lts, System
from hflz.logic.types import PROP, PredicateType
from hflz.syntax.annotations import TYPE_WORDS, write_datatypes
from hflz.syntax.names import spell, with_distinct_params
from hflz.syntax.renaming import Inventory, conventional, unambiguous
from hflz.syntax.writer import Writer
from hflz_chc.support.graphs import breadth_first
from hflz_chc.support.limits import unlimited
from hflz_chc.terms import Names, Sort, Term, datatype_groups, subterms


def print_system(system: System, keep_names: bool = False) -> str:
    """Text that reads back as `system`, except that some names may change.

    A name changes if it would be ambiguous; or, unless `keep_names`, if only names stand in the way of plain %HES.
    The transition system is left out if no modality occurs.
    """
    with unlimited():
        system = system._replace(equations=tuple(map(with_distinct_params, system.equations)))
        inventory = Inventory.of(system)
        clear = unambiguous(system, inventory)
        if clear is not system:
            inventory = Inventory.of(clear)
        text, extended = _print(clear, inventory)
        plain = clear if keep_names or extended else conventional(clear, inventory)
        return text if plain is clear else _print(plain, Inventory.of(plain))[0]


def print_term(term: Term, words: Mapping[str, str] = {}, shown: Mapping[Term, str] = {}) -> str:
    """With other `words` for some operators, and with the variables that are `shown` as those texts."""
    with unlimited():
        writer = Writer(Names(part.name for part in subterms([term]) if part.op == "var"), {}, words, shown)
        writer.block(term)
        return writer.finish()


def _print(system: System, inventory: Inventory) -> tuple[str, bool]:
    """The text, and whether it needs an extension of %HES."""
    groups = datatype_groups(_sorts(inventory))
    type_names = Names(TYPE_WORDS)
    aliases = {sort: type_names.fresh(sort.name) for group in groups for sort in group}
    names = inventory.names()
    writer = Writer(names, aliases)
    writer.emit("%HES\n")
    writer.equation(ref(names.fresh("Main"), PROP), "=v", (), system.goal)
    for each in system.equations:
        writer.equation(each.ref, "=v" if each.greatest else "=μ", each.params, each.body)
    for group in groups:
        writer.emit(write_datatypes(group, aliases) + "\n")
    if system.is_modal:
        writer.emit(_print_lts(system.lts))
    return writer.finish(), writer.extended


def _sorts(inventory: Inventory) -> list[Sort]:
    types = [*map(type_of, inventory.variables), *map(type_of, inventory.terms)]
    inner = breadth_first(types, lambda type: type.params if isinstance(type, PredicateType) else ())
    return [type for type in inner if isinstance(type, Sort)]


def _print_lts(lts: Lts) -> str:
    lines = [f"{spell(source)} {spell(action)} -> {spell(target)}.\n" for source, action, target in lts.transitions]
    return "".join([f"%LTS\ninitial state: {spell(lts.initial)}\ntransitions:\n", *lines])
