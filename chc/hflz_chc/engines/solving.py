"""The engines by name, each with the preprocessing that suits it."""

from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import ClauseEvidence, Model
from hflz_chc.passes.inline import Inlining
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.passes.reduction import Reduction

_PLAIN = Inlining(copies=2000, join=False)
_JOINED = Inlining(copies=5000, join=True)


class _Entry(NamedTuple):
    """A function in a module of `engines`, which is imported only by a worker that runs it.

    Engines exchange invariants only if they have the same `inlining`.
    """

    module: str
    function: str
    inlining: Inlining | None = _PLAIN
    is_preprocessed: bool = True
    """The passes drop arguments, and then a function is no longer one."""


ENGINES = {
    "spacer": _Entry("spacer", "spacer"),
    "spacer-global": _Entry("spacer", "global_spacer"),
    "spacer-reversed": _Entry("spacer", "reversed_spacer"),
    "spacer-uninlined": _Entry("spacer", "spacer", None),
    "spacer-informed": _Entry("spacer", "informed_spacer"),
    "parts": _Entry("spacer.parts", "parts", None),
    "guess": _Entry("guessing.guess", "guess"),
    "alternate": _Entry("spacer.turns", "alternate"),
    "split": _Entry("explore.split", "split"),
    "explore": _Entry("explore.split", "explore_split"),
    "execute": _Entry("execute.search", "execute"),
    "folds": _Entry("folds", "folds"),
    "induction": _Entry("functions.proving", "induction", is_preprocessed=False),
    "testing": _Entry("functions.refuting", "testing", is_preprocessed=False),
    "automata": _Entry("automata.search", "automata", is_preprocessed=False),
    "quantified": _Entry("quantified.search", "quantified", is_preprocessed=False),
    "ice": _Entry("ice.learning", "ice"),
    "bmc": _Entry("bounded.bmc", "bmc", _JOINED),
    "accelerate": _Entry("acceleration.accelerate", "accelerate"),
    "accelerate-calls": _Entry("acceleration.spines", "accelerate_calls", is_preprocessed=False),
    "kind": _Entry("bounded.kind", "kind"),
    "backward": _Entry("explore.split", "backward_split"),
    "backward-whole": _Entry("explore.split", "backward_whole", None),
    "trl": _Entry("acceleration.trl", "trl"),
}

_preprocess = lru_cache(maxsize=4)(preprocess)


def prepare(problem: ClauseSet, engine: str, as_integers: bool = False) -> Reduction:
    """The result is remembered, so workers that are forked afterwards share the work."""
    entry = ENGINES[engine]
    if as_integers:
        from hflz_chc.passes.words import recoded

        return recoded(problem, entry.inlining)
    return _preprocess(problem, entry.inlining) if entry.is_preprocessed else Reduction(problem)


def share(problem: ClauseSet, engine: str, as_integers: bool = False) -> None:
    """Prepare what several engines need. The rest is left to the one worker, where it delays no other."""
    if ENGINES[engine].inlining is _PLAIN:
        prepare(problem, engine, as_integers)


def solve(
    problem: ClauseSet,
    engine: str,
    session: Session,
    as_integers: bool = False,
    found: Callable[[], None] = lambda: None,
) -> ClauseEvidence:
    """Evidence about `problem` as it is given, not yet checked. With `as_integers`, the engine sees no bit-vectors.

    `found` is called once the engine has answered.
    """
    reduction = prepare(problem, engine, as_integers)
    if as_integers:
        from hflz_chc.passes.words import word_values

        session = session._replace(words=word_values(problem))
    session.record(problem)
    session.record(reduction.problem)
    if not reduction.clauses:
        return reduction.back(Model({}))
    entry = ENGINES[engine]
    run = getattr(import_module(f"hflz_chc.engines.{entry.module}"), entry.function)
    if not entry.is_preprocessed:
        evidence: ClauseEvidence = run(problem, session)
        return evidence
    answer = run(reduction.problem, session)
    found()
    return reduction.back(answer)
