"""The engines by name, each with the preprocessing that suits it."""

from functools import lru_cache, partial

from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.accelerate import accelerate
from hflz_chc.engines.bmc import bmc
from hflz_chc.engines.cells import cells
from hflz_chc.engines.engine import Engine, Session
from hflz_chc.engines.folds import folds
from hflz_chc.engines.guess import guess
from hflz_chc.engines.ice.learning import ice, ice_lemmas
from hflz_chc.engines.kind import kind
from hflz_chc.engines.spacer import GLOBAL, OLD_CORES, REVERSED, informed_spacer, spacer
from hflz_chc.engines.split import split
from hflz_chc.engines.trl import trl
from hflz_chc.evidence import ClauseEvidence, Model
from hflz_chc.passes.inline import Inlining
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.passes.reduction import Reduction

_PLAIN = Inlining(copies=2000, join=False)
_JOINED = Inlining(copies=5000, join=True)

ENGINES: dict[str, tuple[Engine, Inlining | None]] = {
    "spacer": (partial(spacer, settings={}), _PLAIN),
    "spacer-global": (partial(spacer, settings=GLOBAL), _PLAIN),
    "spacer-iuc": (partial(spacer, settings=OLD_CORES), _PLAIN),
    "spacer-reversed": (partial(spacer, settings=REVERSED), _PLAIN),
    "spacer-uninlined": (partial(spacer, settings={}), None),
    "spacer-informed": (informed_spacer, _PLAIN),
    "guess": (guess, _PLAIN),
    "split": (split, _PLAIN),
    "folds": (folds, _PLAIN),
    "cells": (cells, _PLAIN),
    "ice": (ice, _PLAIN),
    "ice-lemmas": (ice_lemmas, _PLAIN),
    "bmc": (bmc, _JOINED),
    "accelerate": (accelerate, _PLAIN),
    "kind": (kind, _PLAIN),  # type: ignore[dict-item]
    "trl": (trl, _PLAIN),  # type: ignore[dict-item]
    "trl-wide": (partial(trl, wide=True), _PLAIN),  # type: ignore[dict-item]
}

_preprocess = lru_cache(maxsize=4)(preprocess)


def prepare(problem: ClauseSet, engine: str) -> Reduction:
    """The result is remembered, so workers that are forked afterwards share the work."""
    return _preprocess(problem, ENGINES[engine][1])


def solve(problem: ClauseSet, engine: str, session: Session) -> ClauseEvidence:
    """Evidence about `problem` as it is given, not yet checked."""
    reduction = prepare(problem, engine)
    return reduction.back(ENGINES[engine][0](reduction.problem, session) if reduction.clauses else Model({}))
