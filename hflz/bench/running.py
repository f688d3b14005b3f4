"""Run a bench from start to end: what is left to do, doing it, and the tally on the way."""

import shlex
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from hashlib import sha256
from typing import NamedTuple, TextIO

from tqdm import tqdm

from hflz.bench.contestants import Contestant
from hflz.bench.execution import Job, Venue
from hflz.bench.problems import Key, Problem
from hflz.bench.results import FAULTS, Limits, Log, Run, current, in_z3_words, read_runs
from hflz.bench.scripts import is_query
from hflz.bench.standings import flags_of
from hflz.bench.text import counted, printable
from hflz_chc.support.source import InputError

# Its own lock is a semaphore, which Python would report as leaked.
tqdm.set_lock(threading.RLock())


class Plan(NamedTuple):
    """With `redo`, what has changed since it was recorded runs again. So do the outcomes in `retry`."""

    problems: Sequence[Problem]
    contestants: Sequence[Contestant]
    limits: Limits
    redo: bool = False
    retry: Sequence[str] = ()
    repeats: int = 1


def carry_out(plan: Plan, venue: Venue, path: str, err: TextIO) -> list[Run]:
    """The runs of the plan, whether they are made now or found in the result file."""

    def say(line: str) -> None:
        tqdm.write(printable(line), file=err)

    if idle := [each.name for each in plan.contestants if not any(map(each.takes, plan.problems))]:
        raise InputError(f"{idle[0]} takes only .smt2 files, and there is none among the problems")
    versions = dict(zip(plan.contestants, venue.versions(plan.contestants), strict=True))
    with Log(path) as log:
        problems, done = _resume(plan, versions, log, say)
        # Round by round, so that a slow minute of the machine does not hit all repeats of one run.
        wanted = [
            (problem, each, repeat)
            for repeat in range(1, plan.repeats + 1)
            for problem in problems
            for each in plan.contestants
            if each.takes(problem)
        ]
        left = [(problem, each, n) for problem, each, n in wanted if (each.name, n) not in done[problem.key]]
        if len(left) < len(wanted):
            say(f"{path} has {len(wanted) - len(left)} of the {counted(len(wanted), 'run')} already")
        jobs = (Job(problem, _content(problem), each, versions[each], plan.limits, n) for problem, each, n in left)
        with closing(venue.run(jobs)) as runs:
            _record(runs, done, len(wanted), log, err, say)
    return [done[problem.key][each.name, n] for problem, each, n in wanted]


_Done = dict[Key, dict[tuple[str, int], Run]]
"""The runs so far, by problem, contestant and repeat."""


def _content(problem: Problem) -> bytes:
    try:
        with open(problem.path, "rb") as file:
            return file.read()
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", problem.path) from error


def _resume(
    plan: Plan, versions: dict[Contestant, str], log: Log, say: Callable[[str], None]
) -> tuple[list[Problem], _Done]:
    """The problems, of which a bare file keeps its recorded label, and the runs that need no repeating."""
    earlier = current(read_runs(log.path, say))
    if earlier and earlier[0].limits != plan.limits:
        message = f"these results had {earlier[0].limits}, not {plan.limits}; use those, or another --out"
        if plan.limits.timeout < earlier[0].timeout:
            message += f"; `hflz bench report --timeout {plan.limits.timeout:g}` rescores them"
        raise InputError(message, log.path)
    solvers = {each.name: (shlex.join(each.words), version) for each, version in versions.items()}
    problems = {each.key: each for each in plan.problems}
    digests = {key: sha256(_content(each)).hexdigest() for key, each in problems.items()}
    done: _Done = {key: {} for key in problems}
    relabelled: dict[Key, Run] = {}
    unmarked = {run.key for run in earlier if run.is_query is None and run.key in problems}
    for run in in_z3_words(earlier, {digests[key] for key in unmarked if is_query(_content(problems[key]))}):
        if run.sha256 == digests.get(run.key) and not problems[run.key].is_listed:
            problems[run.key] = problems[run.key]._replace(expected=run.expected)
        if change := _change(run, solvers.get(run.contestant, run.solver), digests.get(run.key, run.sha256)):
            if not plan.redo:
                raise InputError(f"{change}; use another --out, or --redo to run again what has changed", log.path)
        elif run.key in problems:
            if run.expected != problems[run.key].expected:
                run = relabelled[run.key] = run._replace(expected=problems[run.key].expected)
            if run.contestant in solvers and run.outcome not in plan.retry and run.repeat <= plan.repeats:
                done[run.key][run.contestant, run.repeat] = run
    for run in relabelled.values():
        say(f"the label of {run.key} is now {run.expected or '?'}")
        log.append(run)
    return list(problems.values()), done


def _change(run: Run, solver: tuple[str, str], digest: str) -> str:
    if run.solver != solver:
        return (
            f"the contestant {run.contestant} was `{run.command}`, {run.version}, and is now `{solver[0]}`, {solver[1]}"
        )
    return f"the problem {run.key} has changed since it was run" if run.sha256 != digest else ""


def _record(runs: Iterable[Run], done: _Done, total: int, log: Log, err: TextIO, say: Callable[[str], None]) -> None:
    outcomes = Counter(run.outcome for each in done.values() for run in each.values())

    def tally() -> str:
        faults = [f"{outcomes[each]} {each}" for each in FAULTS if outcomes[each]]
        unsolved = outcomes.total() - sum(outcomes[each] for each in ("solved", *FAULTS))
        return ", ".join([f"{outcomes['solved']} solved", f"{unsolved} unsolved", *faults])

    layout = "{percentage:3.0f}% |{bar}| {n}/{total}, {remaining} left: {desc}"
    start = outcomes.total()
    with tqdm(desc=tally(), total=total, initial=start, file=err, disable=None, bar_format=layout, miniters=1) as bar:
        for run in runs:
            log.append(run)
            rivals = done[run.key]
            known = flags_of(list(rivals.values()))
            rivals[run.contestant, run.repeat] = run
            for flag in flags_of(list(rivals.values())):
                if flag not in known:
                    say(str(flag))
            outcomes[run.outcome] += 1
            bar.set_description_str(tally(), refresh=False)
            bar.update()
