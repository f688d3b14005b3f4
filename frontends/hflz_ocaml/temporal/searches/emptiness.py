"""Looks for a run that the assumptions of a proof leave. A proof about no run at all would be empty."""

from itertools import chain

from hflz.temporal.monitors import FINAL
from hflz_ocaml.ir import core
from hflz_ocaml.running.runs import Run, Runner
from hflz_ocaml.running.searches.generation import Generator
from hflz_ocaml.temporal.watching import Watcher

_FUEL, _RANDOM_RUNS = 30_000, 200


def always_cut(runner: Runner, watcher: Watcher) -> int | None:
    """If each run of a search of fixed length ends at a failure that is assumed away, the place of the latest."""
    generator, cuts = Generator(runner, 0), []
    plain = [runner.following([value] * _RANDOM_RUNS) for value in (0, 1)]
    for choose in chain(plain, (generator.chooser() for _ in range(_RANDOM_RUNS))):
        run = Run(runner.interpreter, choose, _FUEL)
        if not run.finished or (watcher.events and watcher.events[-1][0] in FINAL):
            return None
        if not isinstance(node := runner.interpreter.node, core.Unmet):
            cuts.append((run.cost, node.at))
    return max(cuts)[1] if cuts else None
