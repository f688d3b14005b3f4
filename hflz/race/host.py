"""The host process: it reads the problem and then races workers, or checks a certificate."""

import gc
import os
import signal
import time
from functools import partial
from typing import TYPE_CHECKING

from hflz.frontend import AuditRequest, Dialogue, Goal, Goals
from hflz.frontend.loading import audits_for, frontend_for, load
from hflz.frontend.programs import asks_termination
from hflz.frontend.scripts import ClauseGoal
from hflz.race.failures import describe
from hflz.race.head_start import HeadStart
from hflz.race.preload import prepare_solver
from hflz.race.processes import limit_memory
from hflz.race.request import Caller, Job, Request
from hflz.race.veto import EarlyVeto
from hflz.support.inputs import problem
from hflz.support.messages import Update, Warnings
from hflz_chc.support.limits import unlimited, with_room_for_frames
from hflz_chc.support.source import InputError, Source

if TYPE_CHECKING:
    from hflz.explanation.hints import Claim

_GRACE = 0.25
_MEGABYTES_FOR_A_THREAD = 2048
"""A thread reserves some 70 MB of address space, which would count against a tight limit."""


def serve(request: Request, caller: Caller, job: Job | None = None) -> None:
    # Terms have no cycles, so the collector would only waste time and unshare the pages of forked workers.
    gc.disable()
    _silence()
    limit_memory(request.memory)
    # The caller keeps the deadline, unless it has been suspended.
    signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    signal.setitimer(signal.ITIMER_REAL, max(request.seconds, 0) + _GRACE)
    try:
        if request.command == "check":
            from hflz.race.checking import check

            caller.send(Update(check(request, caller.send), is_final=True))
        elif request.command == "export":
            from hflz.race.exporting import export

            export(request, caller)
        else:
            with unlimited():
                work = job or (_audit if request.command == "audit" else _solve)
                with_room_for_frames(partial(work, request, caller))
    except InputError as error:
        caller.send(InputError(*error.args))
    except Exception as error:
        caller.send(Update({"reason": describe(error)}, is_final=True))


def _silence() -> None:
    """What Z3 or a plug-in prints must not pass for a verdict."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in 0, 1, 2:
        os.dup2(nowhere, descriptor)


def _solve(request: Request, caller: Caller) -> None:
    deadline = time.monotonic() + request.seconds
    source = request.source
    if request.command == "decide":
        request = request._replace(command=frontend_for(source, request.format, None).command)
    frontend = frontend_for(source, request.format, request.command)
    if request.is_open and frontend.load_open is not None:
        frontend = frontend._replace(load=frontend.load_open)
    head_start = HeadStart(request, frontend.name)
    if request.jobs > 1 and request.memory >= _MEGABYTES_FOR_A_THREAD:
        from hflz_chc.smt.context import make_context_ahead

        make_context_ahead()
    goal = load(frontend, source, request.options)
    if not isinstance(goal, ClauseGoal):
        head_start.cancel()
    race = partial(_race, frontend.name, _hints(request, goal) if request.hints_name else [])
    if isinstance(goal, Dialogue):
        from hflz.race.dialogue import Conversation

        Conversation(request, frontend.name, race, deadline, caller).hold(goal)
    else:
        race(goal, request, caller, head_start)


def _audit(request: Request, caller: Caller) -> None:
    start, sources = time.monotonic(), [request.source, *map(problem, request.more_paths)]
    audits = audits_for(sources, request.options)
    asked = AuditRequest(sources, request.options, start, request.seconds, request.jobs, request.certify)
    caller.send(Update(audits.run(asked, caller.send), is_final=True))


def _race(
    language: str,
    hints: list["Claim"],
    goal: Goal | Goals,
    request: Request,
    caller: Caller,
    head_start: HeadStart | None = None,
) -> None:
    veto = EarlyVeto(goal, request.jobs)
    # Neither the veto, nor bad input, nor a check by another solver should wait for these imports.
    from hflz.race.guidance import guided
    from hflz.race.strategies import strategies
    from hflz.race.supervisor import Lane, Supervisor
    from hflz.race.worker import attempt

    prepare_solver()
    tell, others = caller.send, [veto.child, head_start.child if head_start else None]
    with Supervisor(request.jobs, caller.reading, [each for each in others if each]) as supervisor:
        if isinstance(goal, Goals):
            from hflz.race.parts import Parts

            Parts(request, language, goal, tell).race(supervisor)
            return
        if goal.warnings:
            tell(Warnings(goal.warnings))
        ordinary = strategies(goal, request.backends or goal.backends, request.jobs, request.mu, head_start)
        work = partial(attempt, request, language, goal, hints, is_cleared=veto.is_cleared)
        searches = [search.name for search in goal.searches()] if goal.prefers_witness else []
        lane = Lane(guided(ordinary, goal, hints, request.seconds, tell), work, tell, searches)
        lane.is_interruptible = True
        supervisor.race(lambda: [lane])


def _hints(request: Request, goal: Goal | Goals) -> list["Claim"]:
    from hflz.explanation.hints import read_claims

    if isinstance(goal, Goals):
        raise InputError("hints are for programs and formulas, not for this kind of input", request.hints_name)
    if goal.take_hints(Source(request.hints_name, request.hints_text)):
        return []
    if isinstance(goal, ClauseGoal):
        raise InputError("hints are for programs and formulas, not for Horn clauses", request.hints_name)
    if asks_termination(goal):
        raise InputError("hints are for safety, not for termination", request.hints_name)
    return read_claims(Source(request.hints_name, request.hints_text), goal)
