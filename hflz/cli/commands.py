"""Each command takes its arguments and streams, and returns the exit status."""

import json
import os
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from math import inf
from typing import TextIO

from hflz.api import make_request, read
from hflz.cli.progress import progress
from hflz.files import check_destination, write_whole
from hflz.options import option_texts
from hflz.race.caller import run, timed_out
from hflz.race.processes import limit_memory, readable
from hflz.race.request import DEFAULT_MEMORY, Result
from hflz_chc.limits import unlimited
from hflz_chc.source import MAX_BYTES, Source

_STATUS = {True: 0, False: 1, None: 3}


def _source(path: str, deadline: float = inf) -> Source:
    """Raises `TimeoutError` if standard input is still open at the deadline."""
    if path != "-":
        return read(path)
    data = bytearray()
    while time.monotonic() < deadline:
        if readable([0], deadline - time.monotonic()):
            if len(data) > MAX_BYTES or not (chunk := os.read(0, 1 << 20)):
                return Source.decode("<stdin>", bytes(data))
            data += chunk
    raise TimeoutError


def _options(arguments: Namespace) -> dict[str, str]:
    return option_texts({name: getattr(arguments, name) for name in arguments.options})


def _answer(find: Callable[[Namespace, TextIO], Result], arguments: Namespace, out: TextIO, err: TextIO) -> int:
    arguments.deadline = arguments.started + arguments.timeout
    try:
        result = find(arguments, err)
    except TimeoutError:
        result = timed_out(arguments.timeout)
    if result.certificate is not None:
        with unlimited():
            write_whole(arguments.certificate, json.dumps(result.certificate, indent=1) + "\n", "certificate")
    _print(result, arguments, out, err)
    return _STATUS[result.holds] if arguments.command in ("verify", "check") else 0


def _decide(arguments: Namespace, err: TextIO) -> Result:
    settings = {name: getattr(arguments, name) for name in ("jobs", "memory", "backend", "seed", "format", "explain")}
    settings.update(_options(arguments), hints=arguments.hints, mu=arguments.mu, dump=arguments.dump)
    if arguments.certificate is not None:
        check_destination(arguments.certificate, "certificate", arguments.file)
    request = make_request(arguments.command, _source(arguments.file, arguments.deadline), **settings)
    request = request._replace(certify=arguments.certificate is not None, verbose=arguments.verbose)
    with progress(err, arguments.verbose) as observe:
        return run(request, arguments.timeout, observe, arguments.started)


def _check(arguments: Namespace, err: TextIO) -> Result:
    source, certificate = (_source(path, arguments.deadline) for path in (arguments.file, arguments.certificate))
    request = make_request("check", source, memory=arguments.memory, format=arguments.format)
    request = request._replace(to_check=certificate.text, solver=arguments.solver)
    return run(request, arguments.timeout, started=arguments.started)


def _print(result: Result, arguments: Namespace, out: TextIO, err: TextIO) -> None:
    if arguments.json:
        fields = {name: value for name, value in result._asdict().items() if name != "certificate"}
        print(json.dumps({**fields, "seconds": round(result.seconds, 3)}), file=out)
        return
    print(result.verdict, *result.report, *result.explanation, sep="\n", file=out, flush=True)
    for warning in result.warnings:
        print(warning, file=err)
    if result.reason is not None:
        # Tools parse what `solve` prints, so there the reason goes to standard error.
        tried = [
            f"  {name}: {'still running' if state == 'running' else state}" for name, state in result.tried.items()
        ]
        checks = [
            line
            for title, listed in (("proved:", result.proved), ("not proved:", result.unproved))
            if listed
            for line in (title, *[f"  {each}" for each in listed])
        ]
        print(result.reason, *tried, *checks, sep="\n", file=err if arguments.command == "solve" else out)


def _info(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    from hflz.inspection import facts

    limit_memory(DEFAULT_MEMORY)
    with unlimited():
        found = facts(_source(arguments.file), arguments.format, _options(arguments))
    print(
        json.dumps(found) if arguments.json else "\n".join(f"{key}: {value}" for key, value in found.items()), file=out
    )
    return 0


def _convert(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    from hflz.inspection import convert

    limit_memory(DEFAULT_MEMORY)
    with unlimited():
        out.write(convert(_source(arguments.file), arguments.format, _options(arguments), arguments.to, arguments.dual))
    return 0


def own_command(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    """A command that a front end has registered."""
    return _answer(_decide, arguments, out, err)


COMMANDS: dict[str, Callable[[Namespace, TextIO, TextIO], int]] = {
    "verify": partial(_answer, _decide),
    "solve": partial(_answer, _decide),
    "check": partial(_answer, _check),
    "info": _info,
    "convert": _convert,
}
