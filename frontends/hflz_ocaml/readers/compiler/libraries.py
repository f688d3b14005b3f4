"""Select the definitions of installed libraries that are reached, or that may change what is reached.

The latter may be in any unit that is linked. A library's other start-up code is taken to end normally.
"""

from collections.abc import Callable, Mapping, Sequence

from hflz_chc.support.graphs import reachable
from hflz_ocaml.ir.core import (
    Apply,
    Binder,
    Construct,
    Definition,
    Expression,
    ForeignCode,
    Function,
    Opaque,
    Primitive,
    Wildcard,
    curried,
)
from hflz_ocaml.ir.purity import may_work, works
from hflz_ocaml.ir.traversal import named, walk
from hflz_ocaml.readers.compiler.blocks import Block
from hflz_ocaml.readers.compiler.environment import Unit, World
from hflz_ocaml.readers.compiler.finding import Linking
from hflz_ocaml.readers.compiler.ordering import acts, dependencies

_Found = dict[Unit, list[Definition]]


def with_effects(
    blocks: Mapping[Unit, Block], world: World, linking: Callable[[], Linking]
) -> tuple[_Found, set[Binder]]:
    """The units that are not installed have been read. `blocks` grows as further units are loaded.

    Also returns the variables, other than functions, that may hold state of an installed library.
    """
    settled: set[Unit] = set()
    while True:
        found = {unit: block.definitions() for unit, block in list(blocks.items())}
        needs = dependencies([definition for definitions in found.values() for definition in definitions])
        in_unread = {binder for code in world.unread.values() for binder in code.hidden or ()}
        in_classes = [each for each in needs if not in_unread.isdisjoint(each.binders)]
        for each in filter(_has_unread_code, needs) if in_classes else ():  # It may make an object of any class.
            needs[each] += in_classes
        roots = [each for unit, own in found.items() if unit.is_own for each in own]
        kept = reached = reachable(needs, roots + in_classes if world.for_clients else roots)
        installed = {each: unit for unit, own in found.items() if not unit.is_own for each in own}
        while state := {each for each in installed if each in kept and _may_hold_state(each, needs)}:
            acting = [each for each in installed if each not in kept and acts(each)]
            if not (changing := [each for each in acting if not state.isdisjoint(reachable(needs, [each]))]):
                break
            kept = reachable(needs, [*kept, *changing])
        using = {installed[each] for each in installed if state and each in kept}
        users = linking().users_of({installed[each].name for each in state}) if state else ()
        for name in users:
            world.unit(name)
        waiting = [unit for unit in blocks if unit in using or (not unit.is_own and unit.name in users)]
        if settled.issuperset(waiting):
            break
        for unit in [each for each in waiting if each not in settled]:
            settled.add(unit)
            blocks[unit].settle()
    found = {unit: [each for each in own if each in kept] for unit, own in found.items()}
    if state:
        certain = linking().certain({unit.name for unit, own in found.items() if not reached.isdisjoint(own)})
        _mark_doubts(found, state, certain, linking())
    return found, _holders(state, needs)


def _mark_doubts(found: _Found, state: set[Definition], certain: set[str], linking: Linking) -> None:
    """An opaque step stands for start-up code that may or may not run, or that cannot be read."""
    read = {unit.name for unit in found}
    for unit, own in found.items():
        if unit.name not in certain and (first := next(filter(acts, own), None)):
            inside = {binder for each in own for binder in each.binders}
            outside = [x for each in own for _, value in each.bindings for x in named(value) if x not in inside]
            what = f"the start-up code of `{unit.name}`, which may or may not be linked,"
            own.insert(0, _step(first.bindings[0][1].at, what, outside))
        if held := [binder for each in own if each in state for binder in each.binders]:
            for name in [each for each in linking.users_of([unit.name]) if each not in read][:1]:
                own.append(_step(held[0].at, f"the start-up code of `{name}`, whose typed tree was not found,", held))


def _step(at: int, what: str, hidden: Sequence[Binder]) -> Definition:
    node = Opaque(at, what)
    node.hidden = list(dict.fromkeys(hidden))
    return Definition([(Wildcard(at), node)])


def _has_unread_code(definition: Definition) -> bool:
    nodes = (node for _, value in definition.bindings for node in walk(value))
    return any(isinstance(node, Opaque) and node.hidden is not None for node in nodes)


def _holders(state: set[Definition], needs: Mapping[Definition, Sequence[Definition]]) -> set[Binder]:
    users: dict[Definition, list[Definition]] = {each: [] for each in needs}
    for definition, needed in needs.items():
        for each in needed:
            users[each].append(definition)
    found = [each for each in reachable(users, state) if not all(isinstance(x, Function) for _, x in each.bindings)]
    return {binder for each in found for binder in each.binders}


def _may_hold_state(definition: Definition, needs: Mapping[Definition, Sequence[Definition]]) -> bool:
    if not any(works(value) and not _is_foreign(value) for _, value in definition.bindings):
        return False
    return any(
        _allocates(part)
        for each in reachable(needs, [definition])
        for _, value in each.bindings
        for part in walk(value)
    )


def _is_foreign(value: Expression) -> bool:
    """Nothing can look at what foreign code makes: its definition stops every run, or else each of its uses does."""
    count = 0
    while isinstance(value, Apply):
        count, value = count + len(value.args), value.function
    if isinstance(value, Function) and count >= len(curried(value)[0]):
        return _is_foreign(curried(value)[1])
    return isinstance(value, ForeignCode)


def _allocates(node: Expression) -> bool:
    """Whether it may make something mutable."""
    if isinstance(node, Primitive):
        return node.name == "opaque" or node.name.endswith(("_make", "_literal", "_create", "_of_string"))
    return isinstance(node, Construct) and may_work(node)
