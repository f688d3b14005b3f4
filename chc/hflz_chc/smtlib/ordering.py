"""Puts neighbouring `declare-datatypes` in an order in which they can be read.

Some of CHC-COMP's files from Solidity use a datatype in one such command and declare it in a later one.
"""

from collections.abc import Iterable, Iterator, Sequence

from hflz_chc.smtlib.expressions import Expression
from hflz_chc.support.graphs import components

Numbered = tuple[Expression, int]
"""A command and its line."""


def in_readable_order(commands: Iterable[Numbered]) -> Iterator[Numbered]:
    run: list[Numbered] = []
    for each in commands:
        if _is_plain_declaration(each[0]):
            run.append(each)
            continue
        if run:
            yield from _sorted(run)
            run = []
        yield each
    yield from _sorted(run)


def _is_plain_declaration(command: Expression) -> bool:
    """In the syntax of SMT-LIB 2.6, and without parameters."""
    if command.head != "declare-datatypes" or len(command.items) != 3:
        return False
    heads, bodies = command.items[1].items, command.items[2].items
    return len(heads) == len(bodies) and all(each.items for each in heads) and all(b.head != "par" for b in bodies)


def _sorted(run: Sequence[Numbered]) -> Iterator[Numbered]:
    """Commands that need each other become one."""
    owners = {head.head: i for i, (command, _) in reversed(list(enumerate(run))) for head in command.items[1].items}
    needs = {i: [owners[name] for name in _field_sorts(each[0]) if name in owners] for i, each in enumerate(run)}
    for component in components(needs):
        members = [run[i][0] for i in sorted(component)]
        first, line = run[min(component)]
        lists = [
            Expression("(", first.items[at].offset, [item for each in members for item in each.items[at].items])
            for at in (1, 2)
        ]
        yield (Expression("(", first.offset, [first.items[0], *lists]) if len(members) > 1 else first), line


def _field_sorts(command: Expression) -> list[str]:
    constructors = [constructor for body in command.items[2].items for constructor in body.items]
    parts = [sort for constructor in constructors for field in constructor.items for sort in field.items[1:]]
    for part in parts:
        parts += part.items
    return [part.text for part in parts]
