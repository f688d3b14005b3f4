"""`hflz bench` and its subcommands."""

import shlex
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TextIO

from hflz.bench import cores, formats, tables
from hflz.bench.contestants import parse_contestants
from hflz.bench.execution import ThisMachine, Venue
from hflz.bench.extras import needs
from hflz.bench.fetch import fetch
from hflz.bench.options import DEFAULT_CORES, parse_arguments
from hflz.bench.problems import Selection, collect
from hflz.bench.report import report
from hflz.bench.results import Limits
from hflz.bench.running import Plan, carry_out
from hflz.bench.standings import Standings
from hflz.bench.text import printable
from hflz_chc.support.source import InputError

EXIT_FLAGGED = 1


def bench(words: Sequence[str], out: TextIO, err: TextIO) -> int:
    """Returns the exit status. Raises `InputError` on bad input."""
    arguments = parse_arguments(words)
    selection = Selection(arguments.suite, arguments.match, arguments.every)
    try:
        if arguments.command == "run":
            return _run(arguments, selection, out, err)
        if arguments.command == "report":
            report(arguments, selection, out, err)
        else:
            fetch(arguments.list, arguments.folder, arguments.base, selection, out)
    except InputError as error:
        raise InputError(printable(error.message), printable(error.file), *error.args[2:]) from error
    except KeyboardInterrupt:
        if arguments.command == "run":
            print(printable(f"Stopped. Each finished run is kept in {arguments.out}. To resume:"), file=err)
            print(printable(f"  hflz bench {shlex.join(words)}"), file=err, flush=True)
        raise
    return 0


def _run(arguments: Namespace, selection: Selection, out: TextIO, err: TextIO) -> int:
    problems = selection.of(collect(arguments.inputs, arguments.ask))
    contestants = parse_contestants(arguments.contestant or ["race"])
    usual = DEFAULT_CORES if arguments.scheduler else min(DEFAULT_CORES, len(cores.usable()))
    limits = Limits(arguments.timeout, arguments.memory, arguments.cores or usual)
    plan = Plan(problems, contestants, limits, arguments.redo, arguments.retry, arguments.repeat)
    with _venue(arguments, limits, err) as venue:
        standings = Standings(carry_out(plan, venue, arguments.out, err))
    out.write(formats.as_terminal(tables.overview(standings)))
    print(printable(f"The results are in {arguments.out}; `hflz bench report` makes more of them."), file=err)
    return EXIT_FLAGGED if standings.flags else 0


def _venue(arguments: Namespace, limits: Limits, err: TextIO) -> AbstractContextManager[Venue]:
    if arguments.scheduler is None:
        return nullcontext(ThisMachine(limits, arguments.parallel))
    with needs("cluster", "--scheduler"):
        from hflz.bench.cluster import Cluster
    return Cluster(arguments.scheduler, err)
