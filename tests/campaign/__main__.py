"""The soundness campaign. docs/internals/testing.md describes it."""

import argparse
import gc
import math
import os
import pkgutil
import re
import sys
import time
from collections import Counter, defaultdict
from functools import partial
from importlib import import_module
from itertools import product
from multiprocessing import get_context
from random import Random

from campaign.families import Case
from campaign.judging import finds
from campaign.kinds import DRAWS, KINDS
from campaign.real import Verdict, contradictions
from campaign.running import OUT_OF_TIME, RUNNABLE, Message, Tell, cases, in_child
from hflz.frontend.loading import frontends
from hflz.race.processes import limit_cpu
from hflz_chc.engines.solving import ENGINES
from hflz_chc.smt.solver import Solver
from hflz_chc.support.limits import unlimited
from ocaml.compilers import INSTALLED, OCaml
from ocaml.support import load

_COLUMNS = ("cases", "holds", "fails", "gave up", "timed out", "by oracle")
_SECONDS_TO_PREPARE = 20
_Pool = get_context("fork").Pool
_PACKAGES = (
    "hflz.backends",
    "hflz.passes",
    "hflz.tactics",
    "hflz_chc",
    "hflz_ocaml",
    "hflz_horn",
    "hflz_its",
    "hflz_systems",
)


def _warm_up() -> None:
    """Does once what every child would otherwise do again, within its limit."""
    for package in _PACKAGES:
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            import_module(module.name)
    import_module("sympy")
    frontends()
    load("let main n = List.length [n], Array.make n 0, Option.is_some None").views()
    Solver().satisfiable()
    gc.disable()


def _run(kind: str, seed: int, seconds: float, tell: Tell) -> None:
    limit_cpu(_SECONDS_TO_PREPARE)
    rng, share = Random(f"{kind} {seed}"), DRAWS.get(kind, 1)
    draws = math.ceil((seed + 1) * share) - math.ceil(seed * share)
    for holds, problems, given in [family for _ in range(draws) for family in KINDS[kind](rng)]:
        done = list(given)
        for problem in problems:
            done += cases(problem, (holds is not False) != problem.flips, rng, seconds)
        for case in done:
            tell({"strategy": case.strategy, "outcome": case.outcome, "known": holds is not None})
            if isinstance(case.outcome, bool) and case.problem.file == RUNNABLE:
                label, text = f"{kind}, seed {seed}: {_described(case)}", case.problem.text
                termination = "termination" in case.problem.options
                tell({"verdict": Verdict(label, text, termination, case.outcome, case.script, case.report)})
        for fault, case in finds(holds, done):
            tell({"find": f"{fault}\n{_described(case)}"})


def _messages(seconds: float, job: tuple[int, str]) -> tuple[int, str, list[Message], float]:
    """Those of one seed of one kind, and the CPU time that they took."""
    (seed, kind), before = job, sum(os.times()[:4])
    return seed, kind, list(in_child(partial(_run, kind, seed, seconds))), sum(os.times()[:4]) - before


def _contradictions(verdicts: list[Verdict], ocaml: OCaml) -> list[tuple[OCaml, Verdict, str]]:
    return [(ocaml, *each) for each in contradictions(verdicts, ocaml)]


def _described(case: Case) -> str:
    place = " ".join([case.problem.file, *[f"--{name}={value!r}" for name, value in case.problem.options.items()]])
    return f"{case.strategy} on {place} ({case.problem.mutation}):\n{case.problem.text}"


def _judge_by_ocaml(verdicts: list[Verdict], jobs: int) -> int:
    """Prints the finds, and counts them. Strategies that say the same of a program share one judgement."""
    judged = [each for each in verdicts if each.can_be_judged]
    distinct = list({(each.text, each.termination, each.script): each for each in judged}.values())
    with _Pool(jobs) as pool:
        found = [each for own in pool.map(partial(_contradictions, distinct), INSTALLED, 1) for each in own]
    for ocaml, verdict, ending in found:
        print(f"FIND in {verdict.label}\nit {'holds' if verdict.holds else 'fails'}, but under {ocaml}: {ending}\n")
    if INSTALLED:
        names = ", ".join(map(str, INSTALLED))
        print(f"{len(judged)} verdicts on programs, {len(distinct)} of them distinct, were judged by {names}")
    return len(found)


def _columns(outcome: bool | str, known: bool) -> list[str]:
    if isinstance(outcome, str):
        return ["cases", "timed out" if outcome == OUT_OF_TIME else "gave up"]
    return ["cases", "holds" if outcome else "fails", *["by oracle"] * known]


def _print_table(title: str, rows: dict[str, Counter[str]], columns: tuple[str, ...] = _COLUMNS) -> None:
    print(f"\n{title:28}" + "".join(f"{column:>11}" for column in columns))
    for name, counts in [*sorted(rows.items()), ("all", sum(rows.values(), Counter()))]:
        print(f"{name:28}" + "".join(f"{counts[column]:11}" for column in columns))


def main() -> int:
    parser = argparse.ArgumentParser("python -m campaign", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("last", type=int, help="the last seed")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--seconds", type=float, default=0.1, help="CPU time for each case (default: 0.1)")
    parser.add_argument("--cases", type=int, default=math.inf, help="stop after the seed that reaches so many cases")
    parser.add_argument("--jobs", type=int, default=1, help="how many cores to use (default: 1)")
    parser.add_argument("--engines", action="store_true", help="count by engine, not only by back end")
    arguments = parser.parse_args()
    by_kind, by_backend, found = defaultdict(Counter), defaultdict(Counter), 0
    verdicts, started = [], time.monotonic()
    _warm_up()
    jobs = product(range(arguments.first, arguments.last + 1), arguments.kinds)
    with _Pool(arguments.jobs) as pool:
        for seed, kind, messages, seconds in pool.imap(partial(_messages, arguments.seconds), jobs):
            by_kind[kind]["CPU ms"] += round(1000 * seconds)
            for message in messages:
                if "strategy" in message:
                    columns = _columns(message["outcome"], message["known"])
                    by_kind[kind].update(columns)
                    by_backend[re.split(" " if arguments.engines else "[ :]", message["strategy"])[0]].update(columns)
                elif "verdict" in message:
                    verdicts.append(Verdict(*message["verdict"]))
                else:
                    found += 1
                    print(f"FIND in {kind}, seed {seed}: {message.get('find') or message['death']}\n", flush=True)
            if kind == arguments.kinds[-1] and sum(each["cases"] for each in by_kind.values()) >= arguments.cases:
                break
    found += _judge_by_ocaml(verdicts, arguments.jobs)
    _print_table("kind", by_kind, (*_COLUMNS, "CPU ms"))
    _print_table("engine" if arguments.engines else "back end", by_backend)
    deciding = {name.partition(":")[2] for name, counts in by_backend.items() if counts["holds"] + counts["fails"]}
    if arguments.engines and (idle := [each for each in ENGINES if each not in deciding]):
        print(f"\nclause engines that decided nothing: {', '.join(idle)}")
    print(f"\nseeds {arguments.first} to {seed}, finds: {found}, seconds: {time.monotonic() - started:.0f}")
    return int(found > 0)


if __name__ == "__main__":
    with unlimited():
        sys.exit(main())
