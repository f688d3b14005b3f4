"""Each command takes its arguments and streams, and returns the exit status."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TextIO

from hflz.api import make_request, read
from hflz.cli.progress import progress
from hflz.race.caller import run
from hflz.race.request import Request, Result
from hflz_chc.limits import unlimited
from hflz_chc.source import InputError, Source

_STATUS = {True: 0, False: 1, None: 3}


def _source(path: str) -> Source:
    return Source.decode("<stdin>", sys.stdin.buffer.read()) if path == "-" else read(path)


def _options(arguments: Namespace) -> dict[str, str]:
    return {name: value for name in arguments.options if (value := getattr(arguments, name)) is not None}


def _decide(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    settings = {name: getattr(arguments, name) for name in ("jobs", "memory", "backend", "seed", "format", "explain")}
    settings.update(_options(arguments))
    request = make_request(arguments.command, _source(arguments.file), **settings)
    path = arguments.certificate
    if path is not None:
        _check_destination(path, arguments.file)
    with progress(err, arguments.verbose) as observe:
        result = run(request._replace(certify=path is not None), arguments.timeout, observe, arguments.started)
    if result.certificate is not None:
        _write(path, json.dumps(result.certificate, indent=1) + "\n")
    _print(result, arguments, out, err)
    return 0 if arguments.command == "solve" else _STATUS[result.holds]


def _check(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    text = _source(arguments.certificate).text
    request = Request(
        "check",
        *_source(arguments.file),
        arguments.format,
        memory=arguments.memory,
        to_check=text,
        solver=arguments.solver,
    )
    result = run(request, arguments.timeout, started=arguments.started)
    _print(result, arguments, out, err)
    return _STATUS[result.holds]


def _print(result: Result, arguments: Namespace, out: TextIO, err: TextIO) -> None:
    if arguments.json:
        fields = {name: value for name, value in result._asdict().items() if name != "certificate"}
        print(json.dumps({**fields, "seconds": round(result.seconds, 3)}), file=out)
        return
    print(result.verdict, *result.report, *result.explanation, sep="\n", file=out, flush=True)
    if result.reason is not None:
        # Tools parse what `solve` prints, so there the reason goes to standard error.
        tried = [
            f"  {name}: {'still running' if state == 'running' else state}" for name, state in result.tried.items()
        ]
        print(result.reason, *tried, sep="\n", file=err if arguments.command == "solve" else out)


def _check_destination(path: str, problem: str) -> None:
    """Fail before the search, not after it."""
    if os.path.exists(path) and os.path.exists(problem) and os.path.samefile(path, problem):
        raise InputError("the certificate would overwrite the problem", path)
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError("cannot write the certificate: this is not a file in an existing folder", path)


def _write(path: str, text: str) -> None:
    """A regular file is replaced whole or not at all."""
    in_place = os.path.exists(path) and not os.path.isfile(path)
    target = os.path.realpath(path)
    draft = path if in_place else f"{target}.{os.getpid()}.tmp"
    try:
        with open(draft, "w", encoding="utf-8") as file:
            file.write(text)
        if not in_place:
            os.replace(draft, target)
    except OSError as error:
        raise InputError(f"cannot write the certificate: {error.strerror}", path) from error
    finally:
        if not in_place and os.path.exists(draft):
            os.remove(draft)


def _info(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    from hflz.inspection import facts

    with unlimited():
        found = facts(_source(arguments.file), arguments.format, _options(arguments))
    print(
        json.dumps(found) if arguments.json else "\n".join(f"{key}: {value}" for key, value in found.items()), file=out
    )
    return 0


def _convert(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    from hflz.inspection import convert

    with unlimited():
        out.write(convert(_source(arguments.file), arguments.format, _options(arguments), arguments.to, arguments.dual))
    return 0


COMMANDS: dict[str, Callable[[Namespace, TextIO, TextIO], int]] = {
    "verify": _decide,
    "solve": _decide,
    "check": _check,
    "info": _info,
    "convert": _convert,
}
