"""Proofs by paths: `{"paths": [[...], ...]}` holds the choices of one run for each path through the program.

Take any run, and let the variables be its choices. It starts at the root of the tree of paths. If it has come to a
`Fork` and satisfies the fact of a child, it does what the traced run did until that child; and it satisfies an assumed
fact, since it makes that choice too. So it ends as a traced run does, or it satisfies the `gap` of the root.
"""

from collections.abc import Iterator

from hflz.frontend import Witness
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import Oracle
from hflz_chc.terms import FALSE, Term, and_, not_, or_
from hflz_ocaml.running.runs import Runner
from hflz_ocaml.running.symbolic import Path, Step

_MAX_WORK = 1_000_000


class Fork:
    """A point that runs reach by way of `step`. It is `closed` if they cannot go on in any way but its `children`."""

    __slots__ = ("children", "closed", "parent", "step")

    def __init__(self, parent: "Fork | None" = None, step: Step | None = None) -> None:
        self.parent, self.step, self.closed = parent, step, False
        self.children: dict[Term, Fork] = {}

    def add(self, path: Path) -> Iterator["Fork"]:
        """Yields the forks that are new."""
        fork = self
        for step in path.steps:
            if step.fact not in fork.children:
                fork.closed |= step.assumed or (bool(fork.children) and not_(step.fact) in fork.children)
                fork.children[step.fact] = Fork(fork, step)
                yield fork.children[step.fact]
            fork = fork.children[step.fact]
        fork.closed |= path.run.finished

    def untaken(self) -> Term:
        """When a run that has come here goes on in a new way."""
        return FALSE if self.closed else and_([not_(fact) for fact in self.children])

    def gap(self) -> Term:
        """When a run that has come here leaves the tree."""
        return or_([self.untaken(), *[and_([fact, child.gap()]) for fact, child in self.children.items()]])


def check_proof(runner: Runner, witness: Witness, oracle: Oracle) -> None:
    data = witness.data
    if not isinstance(data, dict) or data.keys() != {"paths"} or not isinstance(data["paths"], list):
        raise Rejected("a proof by paths consists of a list of paths")
    root = Fork()
    for values in data["paths"]:
        if not isinstance(values, list) or any(type(value) is not int for value in values):
            raise Rejected("a path is given by a list of integers")
        path = Path(runner, runner.interpreter, values, runner.full_fuel, _MAX_WORK)
        if not path.run.finished:
            raise Undecided("a path of the proof is too long for the interpreter")
        if runner.goes_wrong(path.run):
            raise Rejected("the program fails on a path of the proof")
        if path.run.is_partial:
            raise Rejected("paths do not cover all that may happen outside the program")
        if path.may_share:
            raise Rejected("paths do not cover an argument that is part of a top-level value")
        list(root.add(path))
    if oracle([root.gap()]):
        raise Rejected("the paths do not cover all inputs")
