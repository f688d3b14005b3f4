"""What a worker does: search, have the evidence checked, and only then claim a verdict."""

import json
import signal
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from hflz.certificate.checker import Checked, check, objection
from hflz.frontend import Goal, Obstacle
from hflz.frontend.programs import ExecutableGoal, veto_of
from hflz.frontend.scripts import asks_explanation, no_explanation
from hflz.race.failures import describe
from hflz.race.guidance import HINTED, Reporting, audit
from hflz.race.preload import needs
from hflz.race.processes import Message, Tell
from hflz.race.request import Request
from hflz.race.strategies import Futile, Strategy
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
        conclude = cache(partial(tell, {"state": "checking"}))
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
        result: Message = {
            "verdict": goal.verdicts[not checked.holds],
            "holds": checked.holds,
            "strategy": winner,
            "report": list(goal.report(checked.holds, checked.witness)),
            "details": goal.details(checked.holds, checked.witness),
        }
        for output in goal.outputs(checked.witness) if isinstance(goal, ExecutableGoal) else ():
            tell({"file": output.path, "text": output.text, "what": output.what})
        if request.certify:
            from hflz.certificate.file import assemble

            result["certificate"] = assemble(request.source, language, goal, checked.holds, evidence)
    except Exception as error:
        is_expected = isinstance(error, Undecided) or (strategy.may_err and isinstance(error, Rejected))
        if isinstance(error, Obstacle) or not is_expected:
            tell({"note": describe(error) if isinstance(error, Obstacle) else f"{strategy.name}: {describe(error)}"})
        tell({"state": describe(error), "futile": isinstance(error, Futile)})
        return
    tell({"needs": needs(language)})
    if goal.prefers_witness and not checked.holds and checked.witness is None:
        tell({"modest": True})
    explaining = request.explain or asks_explanation(goal, checked.holds)
    auditing = bool(hints) and strategy.name != HINTED
    if not explaining and not auditing:
        tell({"result": result, "final": True})
        return
    # The verdict goes first, so that a slow explanation cannot cost it.
    tell({"result": {**result, "explanation": ([no_explanation(goal)] if explaining else [])}, "final": False})
    if auditing:
        _allow(_SECONDS_TO_SEARCH_AGAIN)
        audit(goal, hints, tell)
        _allow(0)
    if explaining:
        tell_explanations(request, goal, checked, hints, tell)
    tell({"result": {}, "final": True})


def tell_explanations(request: Request, goal: Goal, checked: Checked, hints: Sequence["Claim"], tell: Tell) -> None:
    """The process ends if it takes too long to improve on one."""
    from hflz.explanation.story import explanations

    seconds = max(_SECONDS_TO_SEARCH_AGAIN, 2 * time.process_time())
    for lines in explanations(goal, checked, hints, request.verbose):
        tell({"result": {"explanation": list(lines)}, "final": False})
        _allow(seconds)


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
            tell({"bad_input": error.args})
            raise

    return Session(request.seed, board, record)


def _allow(seconds: float) -> None:
    """End this process after so much more CPU time, even inside Z3. What it has sent stands. 0 lifts the limit."""
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, seconds)
