"""The caller's side of a race. It does no work on the problem, so nothing can keep it from its deadline."""

import time
from collections.abc import Callable

from hflz.race.launch import launched
from hflz.race.processes import encoded
from hflz.race.request import Job, Request, Result
from hflz.support import messages
from hflz.support.outputs import write_whole
from hflz_chc.support.source import InputError

_LONGEST = 1e8

Observer = Callable[[float, messages.Message | None], None]
"""Gets the seconds so far and each message of the host, and `None` now and then."""


def run(
    request: Request,
    timeout: float,
    observe: Observer | None = None,
    started: float | None = None,
    listen: Callable[[], str] = str,
    job: Job | None = None,
) -> Result:
    """`started` is the `time.monotonic()` from which `timeout` counts. Raises `InputError` on bad input.

    `listen` waits for more of an open input.
    """
    started = time.monotonic() if started is None else started
    result = timed_out(timeout)
    request = request._replace(seconds=min(started + timeout - time.monotonic(), _LONGEST))
    tried: dict[str, str] = {}
    unproved: dict[int, str] = {}
    proved: dict[int, str] = {}
    notes: list[str] = []
    with launched(request, job) as host:
        for message in host.messages(started + timeout):
            if observe is not None:
                observe(time.monotonic() - started, message)
            match message:
                case InputError():
                    raise message
                case messages.State(state, name):
                    tried[name] = state
                case messages.Decided(prefix):
                    tried = {name: state for name, state in tried.items() if not name.startswith(prefix)}
                case messages.Note(text) if request.command == "verify":
                    notes.append(text)
                case messages.Checks(labels):
                    unproved = dict(enumerate(labels))
                case messages.Proved(position):
                    proved[position] = unproved.pop(position)
                case messages.File(path, text, what):
                    write_whole(path, text, what)
                case messages.InputWanted():
                    host.unsent = memoryview(encoded(listen()))
                case messages.Warnings(lines):
                    result = result._replace(warnings=list(dict.fromkeys([*result.warnings, *lines])))
                case messages.Update():
                    result = result._replace(reason=None)._replace(**message.fields)
                    if message.is_final:
                        break
        else:
            if time.monotonic() < started + timeout and result.holds is None:
                result = result._replace(reason="the process that runs the race was killed, perhaps for lack of memory")
    if result.holds is None:
        result = result._replace(reason=result.reason or timed_out(timeout).reason)
        news = [each for each in dict.fromkeys(notes) if not set(each.split("; ")) <= set(unproved.values())]
        result = result._replace(report=[*result.report, *[f"note: {each}" for each in news]])
        result = result._replace(unproved=list(unproved.values()), proved=[proved[at] for at in sorted(proved)])
    others = {name: state for name, state in tried.items() if name != result.strategy}
    return result._replace(tried=others, seconds=time.monotonic() - started)


def timed_out(timeout: float) -> Result:
    return Result("unknown", reason=f"the time limit of {timeout:g} s was reached")
