"""What a worker does: search, have the evidence checked, and only then claim a verdict."""

import json
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from hflz.certificate.checker import Checked, check, objection
from hflz.frontend import Goal, Obstacle
from hflz.frontend.programs import ExecutableGoal, veto_of
from hflz.frontend.scripts import asks_explanation, no_explanation
from hflz.race.failures import describe
from hflz.race.guidance import HINTED, Reporting, judge_hints
from hflz.race.preload import loaded
from hflz.race.processes import limit_cpu
from hflz.race.request import Request
from hflz.race.strategies import Futile, Strategy
from hflz.support.messages import File, Note, State, Tell, Update
from hflz_chc.engines.engine import Board, Session
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.support.source import InputError

if TYPE_CHECKING:
    from hflz.explanation.hints import Claim

_SECONDS_TO_SEARCH_AGAIN = 4


def attempt(
    request: Request,
    language: str,
    goal: Goal,
    hints: Sequence["Claim"],
    strategy: Strategy,
    board: Board,
    tell: Tell,
    is_cleared: Callable[[], bool] = lambda: False,
) -> None:
    """`is_cleared` waits for the goal's veto, if another process is running it, and says that it found nothing."""
    if isinstance(strategy.run, Reporting):
        strategy.run.tell = tell
    try:
        conclude = cache(partial(tell, State("checking")))
        session = _session(request, strategy, board, tell)._replace(conclude=conclude)
        evidence = strategy.run(session)
        conclude()
        evidence = json.loads(json.dumps(evidence))  # Check exactly what a file would hold.
        checked = check(goal, evidence)
        winner = strategy.name
        if checked.holds and (veto := veto_of(goal)) and not is_cleared() and (found := objection(goal)):
            checked, evidence, winner = check(goal, found), found, veto.name
        session.record(checked.reduced)
        session.record(checked.abstraction)
        result: dict[str, Any] = {
            "verdict": goal.verdicts[not checked.holds],
            "holds": checked.holds,
            "strategy": winner,
            "report": list(goal.report(checked.holds, checked.witness)),
            "details": goal.details(checked.holds, checked.witness),
        }
        for output in goal.outputs(checked.witness) if isinstance(goal, ExecutableGoal) else ():
            tell(File(output.path, output.text, output.what))
        if request.certify:
            from hflz.certificate.file import assemble

            result["certificate"] = assemble(request.source, language, goal, checked.holds, evidence)
    except Exception as error:
        is_expected = isinstance(error, Undecided) or (strategy.may_err and isinstance(error, Rejected))
        if isinstance(error, Obstacle) or not is_expected:
            tell(Note(describe(error) if isinstance(error, Obstacle) else f"{strategy.name}: {describe(error)}"))
        tell(State(describe(error), is_futile=isinstance(error, Futile)))
        return
    tell(loaded())
    lacks_witness = goal.prefers_witness and not checked.holds and checked.witness is None
    explaining = request.explain or asks_explanation(goal, checked.holds)
    judging = bool(hints) and strategy.name != HINTED
    if explaining:
        result["explanation"] = [no_explanation(goal)]
    # The verdict goes first, so that a slow explanation cannot cost it.
    tell(Update(result, is_final=not explaining and not judging, lacks_witness=lacks_witness))
    if judging:
        limit_cpu(_SECONDS_TO_SEARCH_AGAIN)
        judge_hints(goal, hints, tell)
        limit_cpu(0)
    if explaining:
        tell_explanations(request, goal, checked, hints, tell)
    if explaining or judging:
        tell(Update({}, is_final=True))


def tell_explanations(request: Request, goal: Goal, checked: Checked, hints: Sequence["Claim"], tell: Tell) -> None:
    """The process ends if it takes too long to improve on one."""
    from hflz.explanation.story import explanations

    seconds = max(_SECONDS_TO_SEARCH_AGAIN, 2 * time.process_time())
    for lines in explanations(goal, checked, hints, request.verbose):
        tell(Update({"explanation": list(lines)}, is_final=False))
        limit_cpu(seconds)


def _session(request: Request, strategy: Strategy, board: Board, tell: Tell) -> Session:
    if not request.dump:
        return Session(request.seed, board)
    from hflz.race.dump import Dump

    dump = Dump(request.dump, strategy.name)

    def record(problem: object) -> None:
        """A dump that cannot be written ends the run, as any other file does."""
        try:
            dump(problem)
        except InputError as error:
            tell(InputError(*error.args))
            raise

    return Session(request.seed, board, record)
