"""Refuses the programs that change a value while OCaml's own machinery is looking at it.

What those do depends on the match compiler, or on how the real library stores its elements.
"""

from hflz_ocaml.encoding.actions import read_by
from hflz_ocaml.encoding.regions import Regions
from hflz_ocaml.ir.core import Expression, Get, Match, Primitive, unsupported, walk
from hflz_ocaml.ir.types import Type


def refuse_interference(program: Expression) -> None:
    watched: list[tuple[Expression, list[Type], str]] = []
    nodes = list(walk(program))
    read_at_once = {node.record for node in nodes if isinstance(node, Get)}
    for node in nodes:
        if isinstance(node, Primitive) and node.name == "read_only" and node not in read_at_once:
            raise unsupported(node.at, "a use of `Sys.interactive` other than `!Sys.interactive`")
        if isinstance(node, Primitive) and node.name == "unchanged_during":
            watched.append((node.args[1], [node.args[0].type.resolved()], "changing a queue while going through it"))
        elif isinstance(node, Match):
            cases = [*node.cases, *node.handlers]
            if tested := [region for case in cases for region in read_by(case.pattern)]:
                what = "a guard that changes what the patterns of its `match` read"
                watched += [(case.guard, tested, what) for case in cases if case.guard]
    if watched:
        regions = Regions(program)
        for part, read, what in watched:
            if any(access.writes and region in read for region, access in regions.effect(part).items()):
                raise unsupported(part.at, what)
