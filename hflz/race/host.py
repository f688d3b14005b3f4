"""The host process: it reads the problem and then races workers, or checks a certificate."""

import gc
import os
import resource
import signal
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

from hflz.frontend import Goal
from hflz.loading import frontend_for, load
from hflz.race.failures import describe
from hflz.race.processes import Inbox, Message, die_with, send
from hflz.race.request import Request
from hflz_chc.evidence import Rejected
from hflz_chc.limits import unlimited
from hflz_chc.queries import ORACLES
from hflz_chc.source import InputError, Source


def serve(request: Request, from_caller: int, to_caller: int) -> None:
    # Terms have no cycles, so the collector would only waste time and unshare the pages of forked workers.
    gc.disable()
    _silence()
    with suppress(ValueError):  # A lower limit is in force already.
        resource.setrlimit(resource.RLIMIT_AS, (request.memory << 20, resource.getrlimit(resource.RLIMIT_AS)[1]))
    with unlimited():
        try:
            if request.command == "check":
                send(to_caller, {"result": _check(request), "final": True})
            else:
                _race(request, from_caller, to_caller)
        except InputError as error:
            send(to_caller, {"bad_input": error.args})
        except Exception as error:
            send(to_caller, {"result": {"reason": describe(error)}, "final": True})


def _silence() -> None:
    """What Z3 or a plug-in prints must not pass for a verdict."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in 0, 1, 2:
        os.dup2(nowhere, descriptor)


def _race(request: Request, from_caller: int, to_caller: int) -> None:
    source = Source(request.name, request.text)
    frontend = frontend_for(source, request.format, request.command)
    goal = load(frontend, source, request.options)
    # These import Z3, which neither bad input nor a check by another solver should wait for.
    from hflz.race.schedule import strategies
    from hflz.race.supervisor import Supervisor
    from hflz.race.worker import attempt

    with Supervisor(request.jobs, from_caller, to_caller) as supervisor:
        signal.signal(signal.SIGTERM, lambda *_: supervisor.abort())
        supervisor.race(
            strategies(goal, request.backends, request.jobs), partial(attempt, request, frontend.name, goal)
        )


def _check(request: Request) -> Message:
    from hflz.certificate import file

    if request.solver not in ORACLES:
        raise InputError(f"there is no solver '{request.solver}'; choose from {', '.join(ORACLES)}")
    if find_spec(request.solver) is None:
        raise InputError(f"{request.solver} is not installed: run `pip install {request.solver}`")
    source = Source(request.name, request.text)
    try:
        certificate = file.parse(request.to_check)
        goal = _goal_asked(source, request.format, certificate["language"], certificate["question"])
        file.check_certificate(source, goal, certificate, ORACLES[request.solver])
    except Rejected as rejection:
        return {"verdict": "rejected", "holds": False, "reason": str(rejection)}
    question = "".join(f", {name} {value}" for name, value in goal.question.items())
    return {"verdict": "accepted", "holds": True, "report": [f"verdict: {certificate['verdict']}{question}"]}


def _goal_asked(source: Source, format: str | None, language: str, question: Mapping[str, str]) -> Goal:
    """Input that is good in itself but not under the certificate's language and options belongs to another one."""
    try:
        return load(frontend_for(source, format or language, None), source, question)
    except InputError as error:
        load(frontend_for(source, format, None), source, {})
        raise Rejected("the certificate is for another problem") from error


def _main() -> None:
    inbox, to_caller = Inbox(os.dup(0)), os.dup(1)
    while not inbox.closed:
        for message in inbox.receive():
            die_with(message["caller"])
            serve(Request(**message["request"]), inbox.descriptor, to_caller)
            os._exit(0)


if __name__ == "__main__":
    _main()
