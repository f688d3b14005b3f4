"""The searches for a claim of CTL or the μ-calculus. Each imports what it needs, since a worker runs only one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice, product

from hflz.backends.models import linear
from hflz.backends.models.exploring import Guesser, require_small
from hflz.backends.models.linear import FEW_RUNGS, FEW_STEPS
from hflz.certificate.models import runs
from hflz.certificate.models.claims import BranchingClaim, Claim, Data, LinearClaim
from hflz.certificate.models.games import Game, Position
from hflz.frontend import Witness
from hflz.temporal import properties as p
from hflz.temporal.models.space import Space
from hflz_chc.evidence import Undecided

_MOST_DEAD_ENDS, _MOST_PICKS, _MOST_PROOFS = 200, 8, 8
_RUNGS_FOR_A_DENIAL, _STEPS_OF_A_RUN = 6, 20


def by_states(claim: BranchingClaim, seed: int) -> Witness:
    """The evidence is the winner's strategy. The refuter plays as the prover of the negation."""
    from hflz.backends.games import Solution

    guesser, game = Guesser(), Game(claim.space, formula := claim.fixpoints.formula)

    def turn(position: Position) -> tuple[bool, list[Position], int]:
        if next(turns) % 16 == 0:
            require_small(position[1])
        return *game.moves(position), game.priority(position)

    starts, turns = [(formula, state) for state in Space(claim.model, guesser).initial()], count()
    solution = Solution(starts, turn)
    lost = [each for each in starts if not solution.is_proved(each)]
    if not lost and guesser.used:
        raise Undecided("it holds in the initial states that were tried, and there are more")
    choices, size = solution.choices(lost[:1] or starts)
    start = {"start": runs.named(claim.model.variables, lost[0][1])} if lost else {}
    return Witness({"strategy": choices, "positions": size, **start}, holds=not lost)


def by_diagram(claim: BranchingClaim, seed: int) -> Witness:
    found = _by_fairness(claim, seed, FEW_RUNGS) or _by_fairness(claim, seed, None)
    if found is None:
        raise Undecided("no diagram proves a formula of LTL that implies the spec")
    return Witness(found, holds=True)


def _by_fairness(claim: BranchingClaim, seed: int, rungs: int | None) -> Data | None:
    """A transition is worth avoiding if it can undo the progress of a number."""
    numbers = {each.term for each in claim.model.variables if each.type.size is None}
    moving = [i for i, each in enumerate(claim.model.transitions) if not numbers.isdisjoint(each.updates)]
    for avoided in None, *moving:
        with suppress(Undecided):
            if (stronger := claim.stronger(avoided)) is not None:
                return {**linear.by_diagram(stronger, seed, rungs).data, "avoided": avoided}
    return None


def by_lemmas(claim: BranchingClaim, seed: int) -> Witness:
    from hflz.backends.models.guiding import guided_plans

    return Witness(guided_plans(claim, seed), holds=True)


def by_traces(claim: BranchingClaim, seed: int) -> Witness:
    """The search for a single run may never end, so it comes last, but for its first few steps."""
    with suppress(Undecided):
        return _by_trap(claim, seed, far=False)
    with suppress(Undecided):
        return linear.by_traces(claim.weaker, seed, FEW_STEPS)
    with suppress(Undecided):
        return _by_dead_end(claim, seed)
    with suppress(Undecided):
        return _by_trap(claim, seed, far=True)
    if claim.weaker.formula is p.TRUE:
        raise Undecided("found no state in which a part of the spec is false")
    return linear.by_traces(claim.weaker, seed)


def _by_trap(claim: BranchingClaim, seed: int, far: bool) -> Witness:
    from hflz.backends.models.traps import find_trap

    for i, trap in enumerate(claim.traps):
        if (run := find_trap(claim.model, trap, seed, far=far)) is not None:
            return Witness({**runs.encode(claim.model, run), "trap": i})
    raise Undecided("found no trap")


def _by_dead_end(claim: BranchingClaim, seed: int) -> Witness:
    """A run to a state in which the denial of a demand can be proved. A short run against it rules a state out."""
    from hflz.backends.models.traps import runs_to

    for i, demand in enumerate(claim.demands):
        options = [[k for k, each in enumerate(fork.args) if each.op != "atom"] for fork in demand.forks]
        ways = [(picks, demand.narrowed(picks)) for picks in islice(product(*options), _MOST_PICKS)]
        candidates = () if demand in claim.traps else islice(runs_to(claim.model, demand), _MOST_DEAD_ENDS)
        denials = ((run, picks, claim.at(run.states[-1], denial)) for run in candidates for picks, denial in ways)
        for run, picks, denial in islice((each for each in denials if not _is_refuted(each[2], seed)), _MOST_PROOFS):
            with suppress(Undecided):
                data = {**runs.encode(claim.model, run), "demand": i, "picks": picks}
                if claim.model.recurrences:
                    data["run"] = linear.by_traces(LinearClaim(denial.model, p.FALSE), seed, _STEPS_OF_A_RUN).data
                if (proof := next(_proofs(denial, seed), None)) is not None:
                    return Witness({**data, "denial": proof})
    raise Undecided("found no state in which a part of the spec is false")


def _is_refuted(claim: Claim, seed: int) -> bool:
    if isinstance(claim, LinearClaim):
        return linear.is_refuted(claim, seed)
    with suppress(Undecided):
        return not _by_trap(claim, seed, far=False).holds
    return linear.is_refuted(claim.weaker, seed)


def _proofs(claim: Claim, seed: int) -> Iterator[Data]:
    """The quickest searches come first."""
    if isinstance(claim, BranchingClaim):
        with suppress(Undecided):
            yield by_lemmas(claim, seed).data
        yield from filter(None, [_by_fairness(claim, seed, _RUNGS_FOR_A_DENIAL)])
        return
    with suppress(Undecided):
        yield linear.by_diagram(claim, seed, FEW_RUNGS).data
    with suppress(Undecided):
        if not (found := linear.by_lemmas(claim, seed, "spacer-uninlined")).holds:
            return
        yield found.data
    yield linear.by_diagram(claim, seed, _RUNGS_FOR_A_DENIAL).data
