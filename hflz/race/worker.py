"""What a worker does: search, have the evidence checked, and only then claim a verdict."""

import json
from collections.abc import Callable

from hflz.certificate.checker import check
from hflz.frontend import Goal
from hflz.race.failures import describe
from hflz.race.processes import Message
from hflz.race.request import Request
from hflz.race.schedule import Strategy
from hflz_chc.engines.engine import Board, Session
from hflz_chc.source import Source


def attempt(
    request: Request, language: str, goal: Goal, strategy: Strategy, board: Board, tell: Callable[[Message], None]
) -> None:
    try:
        evidence = strategy.run(Session(request.seed, board))
        tell({"state": "checking"})
        evidence = json.loads(json.dumps(evidence))  # Check exactly what a file would hold.
        checked = check(goal, evidence)
        result: Message = {
            "verdict": goal.verdicts[not checked.holds],
            "holds": checked.holds,
            "strategy": strategy.name,
            "report": list(goal.report(checked.holds, checked.witness)),
        }
        if request.certify:
            from hflz.certificate.file import assemble

            result["certificate"] = assemble(
                Source(request.name, request.text), language, goal, checked.holds, evidence
            )
    except Exception as error:
        tell({"state": describe(error)})
        return
    if not (request.explain or (goal.wants_explanation and checked.holds)):
        tell({"result": result, "final": True})
        return
    # The verdict goes first, so that a slow explanation cannot cost it.
    tell({"result": {**result, "explanation": [goal.no_explanation]}, "final": False})
    from hflz.explanation import explain

    tell({"result": {"explanation": list(explain(goal, checked))}, "final": True})
