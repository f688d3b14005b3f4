"""Each command takes its arguments and streams, and returns the exit status."""

import json
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import TYPE_CHECKING, TextIO

from hflz.api import make_request
from hflz.api.checking import check_request
from hflz.cli import EXIT_BAD_INPUT
from hflz.cli.progress import progress, replies
from hflz.cli.standard_input import StandardInput
from hflz.frontend.options import option_texts
from hflz.race.caller import run, timed_out
from hflz.race.processes import limit_memory
from hflz.race.request import DEFAULT_MEMORY, Result
from hflz.support.inputs import problem, read
from hflz.support.outputs import check_destination, json_text, write_whole
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Source

if TYPE_CHECKING:
    from hflz.frontend import Competition

_STATUS = {True: 0, False: 1, None: 3}
_EXIT_OF_Z3_AFTER_ERRORS = 1


def _source(path: str, deadline: float = inf, opened: Callable[[str], Source] = problem) -> Source:
    """Raises `TimeoutError` if standard input is still open at the deadline."""
    return StandardInput().read(deadline) if path == "-" else opened(path)


def _options(arguments: Namespace) -> dict[str, str]:
    return option_texts({name: getattr(arguments, name) for name in arguments.options})


def _answer(find: Callable[[Namespace, TextIO, TextIO], Result], arguments: Namespace, out: TextIO, err: TextIO) -> int:
    arguments.deadline, arguments.rules = arguments.started + arguments.timeout, None
    try:
        result = find(arguments, out, err)
    except TimeoutError:
        result = timed_out(arguments.timeout)
    if result.certificate is not None:
        write_whole(arguments.certificate, json_text(result.certificate), "certificate")
    if (rules := arguments.rules) is not None:
        _print(result if arguments.json else result._replace(verdict=rules.lines[result.holds]), arguments, out, err)
        return int(rules.statuses[result.holds])
    _print(result, arguments, out, err)
    if result.details.get("mistakes"):
        return _EXIT_OF_Z3_AFTER_ERRORS if "as_z3" in _options(arguments) else EXIT_BAD_INPUT
    return _STATUS[result.holds] if arguments.command in ("verify", "check") else 0


def _decide(arguments: Namespace, out: TextIO, err: TextIO) -> Result:
    settings = {name: getattr(arguments, name) for name in ("jobs", "memory", "backend", "seed", "format", "explain")}
    settings.update(_options(arguments), hints=arguments.hints, mu=arguments.mu, dump=arguments.dump)
    if arguments.certificate is not None:
        check_destination(arguments.certificate, "certificate", arguments.file)
    stdin = StandardInput()
    if arguments.file != "-":
        source = problem(arguments.file) if arguments.command == "verify" else read(arguments.file)
    elif "as_z3" in settings:
        source = stdin.opened()
    else:
        source = stdin.read(arguments.deadline, partial(_is_dialogue, arguments))
    if arguments.competition:
        arguments.rules = _competition(arguments, source)
    request = make_request(arguments.command, source, **settings)
    request = request._replace(certify=arguments.certificate is not None, verbose=arguments.verbose)
    timeout = min(arguments.timeout, arguments.hard_timeout)
    if stdin.is_open:
        request, timeout = request._replace(is_open=True, question_seconds=arguments.timeout), arguments.hard_timeout
    with progress(err, arguments.verbose, is_live=not stdin.is_open) as observe:
        observe = observe if arguments.json else replies(observe, out, err)
        return run(request, timeout, observe, arguments.started, partial(stdin.more, arguments.started + timeout))


def _competition(arguments: Namespace, source: Source) -> "Competition":
    from hflz.frontend.loading import frontend_for

    frontend = frontend_for(source, arguments.format, arguments.command)
    if frontend.competition is None:
        raise InputError(f"--competition does not apply to {frontend.name} input", source.name)
    return frontend.competition


def _is_dialogue(arguments: Namespace, start: Source) -> bool:
    from hflz.frontend.loading import frontend_for

    try:
        return not arguments.json and frontend_for(start, arguments.format, arguments.command).load_open is not None
    except InputError:
        return False


def _check(arguments: Namespace, out: TextIO, err: TextIO) -> Result:
    if arguments.renew and arguments.certificate == "-":
        raise InputError("--renew rewrites the certificate, so that has to be a file")
    source = _source(arguments.file, arguments.deadline)
    certificate = _source(arguments.certificate, arguments.deadline, read)
    request = make_request("check", source, memory=arguments.memory, format=arguments.format)
    request = request._replace(options=_options(arguments), to_check=certificate.text, solver=arguments.solver)
    return check_request(request, arguments.timeout, arguments.started, arguments.renew)


def _print(result: Result, arguments: Namespace, out: TextIO, err: TextIO) -> None:
    if arguments.json:
        fields = {name: value for name, value in result._asdict().items() if name != "certificate"}
        print(json.dumps({**fields, "seconds": round(result.seconds, 3)}), file=out)
        return
    if "replies" in result.details:  # They were printed as they came.
        return
    is_verify = arguments.command == "verify"
    unproved, proved = _listed("not proved:", result.unproved), _listed("proved:", result.proved)
    print(result.verdict, *(unproved if is_verify else ()), *result.report, *result.explanation, sep="\n", file=out)
    out.flush()
    for warning in result.warnings:
        print(warning, file=err)
    if result.reason is None:
        return
    tried = [f"  {name}: {'still running' if state == 'running' else state}" for name, state in result.tried.items()]
    if is_verify:
        print(*proved, result.reason, *(tried if arguments.verbose or arguments.backend else ()), sep="\n", file=out)
    else:
        # Tools parse what `solve` prints, so there the reason goes to standard error.
        print(result.reason, *tried, *unproved, *proved, sep="\n", file=err if arguments.command == "solve" else out)


def _listed(title: str, lines: Sequence[str]) -> list[str]:
    return [title, *[f"  {each}" for each in lines]] if lines else []


def _audit(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    """With a baseline, a function that is only open fails nothing, since that may be a matter of the time limit."""
    (first, *more), baseline = arguments.paths, _options(arguments).get("baseline") or ""
    for path in [*arguments.paths, baseline] if arguments.certificate is not None else ():
        check_destination(arguments.certificate, "certificate", path)
    source = _source(first, arguments.started + arguments.timeout)
    request = make_request("audit", source, jobs=arguments.jobs, memory=arguments.memory)
    request = request._replace(options=_options(arguments), more_paths=more, certify=arguments.certificate is not None)
    with progress(err, arguments.verbose) as observe:
        result = run(request, arguments.timeout, observe, arguments.started)
    if result.certificate is not None:
        write_whole(arguments.certificate, json_text(result.certificate), "certificate")
    functions = result.details.get("functions", ())
    if arguments.json:
        empty = {"verdict": result.verdict, "lines": 0, "functions": []}
        print(json.dumps({**empty, **result.details, "reason": result.reason}, indent=1), file=out)
    else:
        print(result.verdict, *(result.report or [str(result.reason)]), sep="\n", file=out, flush=True)
    for warning in result.warnings:
        print(warning, file=err)
    if result.holds is None and baseline and any(each["status"] != "skipped" for each in functions):
        return 0
    return _STATUS[result.holds]


def _info(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    from hflz.race.inspection import facts

    limit_memory(DEFAULT_MEMORY)
    with unlimited():
        found = facts(_source(arguments.file), arguments.format, _options(arguments))
    print(
        json.dumps(found) if arguments.json else "\n".join(f"{key}: {value}" for key, value in found.items()), file=out
    )
    return 0


def _convert(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    from hflz.race.inspection import convert

    limit_memory(DEFAULT_MEMORY)
    with unlimited():
        out.write(convert(_source(arguments.file), arguments.format, _options(arguments), arguments.to, arguments.dual))
    return 0


def _export(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    from hflz.api.exporting import export

    for path in filter(None, (arguments.file, arguments.certificate)):
        check_destination(arguments.output, "Coq file", path)
    deadline = arguments.started + arguments.timeout
    settings = {name: getattr(arguments, name) for name in ("jobs", "memory", "seed", "format")}
    request = make_request("export", _source(arguments.file, deadline), **settings)
    stored = _source(arguments.certificate, deadline, read).text if arguments.certificate else ""
    request = request._replace(options=_options(arguments), to_check=stored)
    with progress(err, arguments.verbose) as observe:
        result = export(request, arguments.timeout, arguments.started, observe)
    write_whole(arguments.output, result.details["text"], "Coq file")
    left = result.details["goals_left"]
    if arguments.json:
        print(
            json.dumps({"verdict": result.verdict, "goals_left": left, "seconds": round(result.seconds, 3)}), file=out
        )
    else:
        print(result.verdict, f"goals left: {left}" if left else "proved", sep="\n", file=out)
    for warning in result.warnings:
        print(f"{request.name}: warning: {warning}", file=err)
    return 0


_COMMANDS: dict[str, Callable[[Namespace, TextIO, TextIO], int]] = {
    "audit": _audit,
    "check": partial(_answer, _check),
    "info": _info,
    "convert": _convert,
    "export": _export,
}


def execute(arguments: Namespace, out: TextIO, err: TextIO) -> int:
    """`verify`, `solve` and the commands that front ends register all decide a problem."""
    return _COMMANDS.get(arguments.command, partial(_answer, _decide))(arguments, out, err)
