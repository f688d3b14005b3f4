"""The searches for a claim of LTL. Each imports what it needs, since a worker runs only one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf

from hflz.backends.models.exploring import explore
from hflz.certificate.models import runs
from hflz.certificate.models.claims import Data, LinearClaim
from hflz.certificate.models.runs import Run
from hflz.frontend import Witness
from hflz.temporal import properties as p
from hflz.temporal.models.space import Move, State
from hflz_chc import terms
from hflz_chc.clauses import fixed_variables
from hflz_chc.evidence import Undecided

FEW_RUNGS, FEW_STEPS = 1, 4
_SECONDS_FOR_THE_SHORTEST = 0.5
_MOST_POLICIES, _STEPS_AGAINST_A_POLICY, _RUNGS_FOR_A_POLICY = 12, 8, 3
_LONGEST_MADE_SMALL = 60


def by_states(claim: LinearClaim, seed: int) -> Witness:
    found = explore(claim.product)
    return _small(claim, found) if isinstance(found, Run) else Witness(found, holds=True)


def by_traces(claim: LinearClaim, seed: int, longest: int | None = None, seconds: float = inf) -> Witness:
    """Gives up after runs of the `longest` length. No query starts after so many `seconds` of CPU time."""
    from hflz.backends.models.unrolling import Runs

    found, tried = Runs(claim.product, seed), set[object]()
    for run in found.by_depth(longest, seconds):
        if run is not None:
            return Witness(runs.encode(claim.model, run))
        if longest is None and found.depth > FEW_STEPS and (data := _by_policy(claim, found.drifts, tried, seed)):
            return Witness(data)
    raise Undecided(f"no run has {found.depth} steps")


class _Broken(Undecided):
    """No invariant proves the claim, as these moves show."""

    def __init__(self, start: State, moves: Sequence[Move]) -> None:
        super().__init__("no invariant can show this")
        self.start, self.moves = start, moves


def by_lemmas(claim: LinearClaim, seed: int, engine: str = "backward-whole") -> Witness:
    from hflz.backends.models.invariants import kept_out
    from hflz.backends.models.shortening import shortened

    def prove(part: LinearClaim) -> Data:
        if not isinstance(found := kept_out(part.product, engine, seed), dict):
            raise _Broken(*found)
        return found

    try:
        return _part_by_part(claim, prove)
    except _Broken as broken:
        if (run := shortened(claim.product, broken.start, broken.moves)) is None:
            raise
    with suppress(Undecided):
        return by_traces(claim, seed, len(run.steps), _SECONDS_FOR_THE_SHORTEST)
    return _small(claim, run)


def by_diagram(claim: LinearClaim, seed: int, rungs: int | None = None) -> Witness:
    from hflz.backends.models.abstraction import find_diagram

    return _part_by_part(claim, lambda part: find_diagram(part.product, rungs))


def _part_by_part(claim: LinearClaim, prove: Callable[[LinearClaim], Data]) -> Witness:
    """Conditions on all states stay together, since they share their invariant and cost the automaton nothing."""
    from hflz.backends.models.symmetry import proofs

    parts = p.conjuncts(claim.formula)
    if len(parts) == 1 or all((each.args[1] if p.is_always(each) else each).op == "atom" for each in parts):
        return Witness(prove(claim), holds=True)
    return Witness({"conjuncts": proofs(claim.conjuncts, prove)}, holds=True)


def _small(claim: LinearClaim, run: Run) -> Witness:
    """With the smallest values, if the run has any to choose."""
    model = claim.model
    chosen = [each for step in run.steps for each in model.transitions[step.transition].choices]
    forced = fixed_variables(terms.conjuncts(model.initial))
    is_open = any(each.type.size is None and each.term not in forced for each in (*model.variables, *chosen))
    if is_open and len(run.steps) <= _LONGEST_MADE_SMALL:
        from hflz.backends.models.unrolling import with_small_values

        run = with_small_values(claim.product, run)
    return Witness(runs.encode(model, run))


def _by_policy(claim: LinearClaim, drifts: Sequence[Run], tried: set[object], seed: int) -> Data | None:
    """A run that goes on with the steps of a drift, in whichever order they are enabled, as nested loops do."""
    from hflz.backends.models.recurrence import guessed_rules

    for drift in drifts:
        for rules in guessed_rules(claim.model, drift):
            moves = dict.fromkeys(
                zip([each.transition for each in drift.steps[drift.loop :]], map(tuple, rules), strict=True)
            )
            path, own = [number for number, _ in moves], [each for _, each in moves]
            if (key := frozenset(moves)) in tried or len(tried) == _MOST_POLICIES or claim.model.idle in path:
                continue
            tried.add(key)
            onward = claim.onward(run := drift._replace(loop=None), path, own)
            with suppress(Undecided):
                if not is_refuted(onward, seed, _STEPS_AGAINST_A_POLICY):
                    proof = by_diagram(onward, seed, _RUNGS_FOR_A_POLICY).data
                    return {
                        **runs.encode(claim.model, run),
                        "policy": path,
                        "rules": runs.print_rules(own),
                        "onward": proof,
                    }
    return None


def is_refuted(claim: LinearClaim, seed: int, longest: int = FEW_STEPS) -> bool:
    with suppress(Undecided):
        return not by_traces(claim, seed, longest).holds
    return False
