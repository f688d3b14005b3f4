"""Paths through the unfolding of the real formula, and whether they refute it."""

from typing import cast

from hflz.backends.backend import Refutation
from hflz.certificate.abstraction.outline import Block, Call, Outline, Parameter, Site
from hflz.certificate.refutation import Move
from hflz_chc import terms
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import Term

_EFFORT = 2_000_000


class Frame:
    """One entry into a block. `parent` is the frame in which the block was written, and `caller` made the `call`."""

    def __init__(
        self, block: Block, parent: "Frame | None" = None, caller: "Frame | None" = None, call: Call | None = None
    ) -> None:
        self.block, self.parent, self._caller, self._call = block, parent, caller, call
        self.chain: tuple[Frame, ...] = (*parent.chain, self) if parent else (self,)

    def called(self, site: Site, outline: Outline) -> "Frame":
        call = cast(Call, site.call)
        match call.callee:
            case Parameter(depth, position):
                owner = self.chain[depth]
                return Frame(cast(Call, owner._call).arguments[position], owner._caller, self, call)
            case Block() as body:
                return Frame(body, self, self, call)
            case name:
                return Frame(outline.equations[name], None, self, call)


Path = list[tuple[Frame, Site]]
"""From the goal on, each frame and the site at which it is left. The last site has no call."""


def refutation(path: Path) -> Refutation | None:
    """None if no values lead along the path. Raises `Undecided` if Z3 cannot tell."""
    environments: dict[Frame | None, dict[Term, Term]] = {None: {}}
    solver = Solver({"rlimit": _EFFORT})
    moves: list[Move | Term] = []
    passed: list[Term] = []
    for frame, site in path:
        own = frame.block.own
        env = {**environments[frame.parent], **dict(zip(own, passed[len(passed) - len(own) :], strict=True))}
        environments[frame] = env
        for turn in site.place.route:
            if isinstance(turn, Term):
                env[turn] = terms.var(f"x{len(moves)}", turn.sort)
            moves.append(env[turn] if isinstance(turn, Term) else turn)
        solver.add(terms.substitute_all(site.place.guards, env))
        if site.call is not None:
            passed = terms.substitute_all(site.call.data, env)
            moves += [site.call.callee] if isinstance(site.call.callee, str) else []
    return Refutation.of(moves, solver.value) if solver.satisfiable() else None
