"""The caller's side of a race. It does no work on the problem, so nothing can keep it from its deadline."""

import time
from collections.abc import Callable

from hflz.race.launch import launched
from hflz.race.processes import Message, encoded
from hflz.race.request import Job, Request, Result
from hflz.support.outputs import write_whole
from hflz_chc.support.source import InputError

_LONGEST = 1e8

Observer = Callable[[float, Message], None]
"""Gets the seconds so far and each message of the host, and an empty message now and then."""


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
                case {"bad_input": fields}:
                    raise InputError(*fields)
                case {"strategy": name, "state": state}:
                    tried[name] = state
                case {"decided": prefix}:
                    tried = {name: state for name, state in tried.items() if not name.startswith(prefix)}
                case {"note": note} if request.command == "verify":
                    notes.append(f"note: {note}")
                case {"checks": labels}:
                    unproved = dict(enumerate(labels))
                case {"proved": position}:
                    proved[position] = unproved.pop(position)
                case {"file": path, "text": text, "what": what}:
                    write_whole(path, text, what)
                case {"listening": _}:
                    host.unsent = memoryview(encoded({"input": listen()}))
                case {"warnings": warnings}:
                    result = result._replace(warnings=list(dict.fromkeys([*result.warnings, *warnings])))
                case {"result": fields, "final": final}:
                    result = result._replace(reason=None)._replace(**fields)
                    if final:
                        break
        else:
            if time.monotonic() < started + timeout and result.holds is None:
                result = result._replace(reason="the process that runs the race was killed, perhaps for lack of memory")
    if result.holds is None:
        result = result._replace(reason=result.reason or timed_out(timeout).reason)
        result = result._replace(report=[*result.report, *dict.fromkeys(notes)])
        result = result._replace(unproved=list(unproved.values()), proved=[proved[at] for at in sorted(proved)])
    others = {name: state for name, state in tried.items() if name != result.strategy}
    return result._replace(tried=others, seconds=time.monotonic() - started)


def timed_out(timeout: float) -> Result:
    return Result("unknown", reason=f"the time limit of {timeout:g} s was reached")
