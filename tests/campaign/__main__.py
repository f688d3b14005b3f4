"""The soundness campaign. docs/internals/testing.md describes it."""

import argparse
import gc
import os
import pkgutil
import re
import sys
from collections import Counter, defaultdict
from functools import partial
from importlib import import_module
from random import Random

from campaign import formulas, horn, models, programs, sentences
from campaign.judging import Case, finds
from campaign.real import Verdict, contradictions
from campaign.running import OUT_OF_TIME, Tell, cases, in_child
from hflz.frontend.loading import frontends
from hflz.race.processes import limit_cpu
from hflz_chc.smt.solver import Solver
from hflz_chc.support.limits import unlimited
from ocaml.compilers import INSTALLED
from ocaml.support import load

KINDS = {
    "formulas-nu": formulas.greatest,
    "formulas-mu": formulas.alternating,
    "formulas-first-order": formulas.first_order,
    "formulas-pure": formulas.pure,
    "sentences": sentences.without_fixpoints,
    "sentences-recursive": sentences.with_fixpoints,
    "clauses-small": horn.small,
    "clauses-counters": horn.counters,
    "dimacs": horn.dimacs,
    "models": models.models,
    "programs-expressions": programs.expressions,
    "programs-recursions": programs.recursions,
    "programs-data": programs.data,
    "programs-effects": programs.effects,
    "programs-opens": programs.opens,
    "programs-inputs": programs.inputs,
    "programs-products": programs.products,
    "programs-orders": programs.orders,
    "programs-termination": programs.termination,
    "programs-overflow": programs.overflow,
}
_COLUMNS = ("cases", "holds", "fails", "gave up", "timed out", "by oracle")
_SECONDS_TO_PREPARE = 20
_PACKAGES = ("hflz.backends", "hflz.passes", "hflz.tactics", "hflz_chc", "hflz_ocaml", "hflz_horn", "hflz_systems")


def _warm_up() -> None:
    """Does once what every child would otherwise do again, within its limit."""
    for package in _PACKAGES:
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            import_module(module.name)
    frontends()
    load("let main n = List.length [n], Array.make n 0, Option.is_some None").views()
    Solver().satisfiable()
    gc.disable()


def _run(kind: str, seed: int, seconds: float, tell: Tell) -> None:
    limit_cpu(_SECONDS_TO_PREPARE)
    rng = Random(f"{kind} {seed}")
    for holds, problems in list(KINDS[kind](rng)):
        done = [case for each in problems for case in cases(each, (holds is not False) != each.flips, rng, seconds)]
        for case in done:
            tell({"strategy": case.strategy, "outcome": case.outcome, "known": holds is not None})
            if isinstance(case.outcome, bool) and case.problem.file == "p.ml":
                label, text = f"{kind}, seed {seed}: {_described(case)}", case.problem.text
                termination = "termination" in case.problem.options
                tell({"verdict": Verdict(label, text, termination, case.outcome, case.script, case.report)})
        for fault, case in finds(holds, done):
            tell({"find": f"{fault}\n{_described(case)}"})


def _described(case: Case) -> str:
    place = " ".join([case.problem.file, *[f"--{name}" for name in case.problem.options]])
    return f"{case.strategy} on {place} ({case.problem.mutation}):\n{case.problem.text}"


def _judge_by_ocaml(verdicts: list[Verdict]) -> int:
    """Prints the finds, and counts them. Strategies that say the same of a program share one judgement."""
    judged = [each for each in verdicts if each.can_be_judged]
    distinct = list({(each.text, each.termination, each.script): each for each in judged}.values())
    found = [(ocaml, *each) for ocaml in INSTALLED for each in contradictions(distinct, ocaml)]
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


def _print_table(title: str, rows: dict[str, Counter[str]]) -> None:
    print(f"\n{title:28}" + "".join(f"{column:>11}" for column in _COLUMNS))
    for name, counts in [*sorted(rows.items()), ("all", sum(rows.values(), Counter()))]:
        print(f"{name:28}" + "".join(f"{counts[column]:11}" for column in _COLUMNS))


def main() -> int:
    parser = argparse.ArgumentParser("python -m campaign", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("last", type=int, help="the last seed")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--seconds", type=float, default=0.1, help="CPU time for each case (default: 0.1)")
    parser.add_argument("--engines", action="store_true", help="count by engine, not only by back end")
    arguments = parser.parse_args()
    by_kind, by_backend, found = defaultdict(Counter), defaultdict(Counter), 0
    verdicts = []
    _warm_up()
    for seed in range(arguments.first, arguments.last + 1):
        for kind in arguments.kinds:
            for message in in_child(partial(_run, kind, seed, arguments.seconds)):
                if "strategy" in message:
                    columns = _columns(message["outcome"], message["known"])
                    by_kind[kind].update(columns)
                    by_backend[re.split(" " if arguments.engines else "[ :]", message["strategy"])[0]].update(columns)
                elif "verdict" in message:
                    verdicts.append(Verdict(*message["verdict"]))
                else:
                    found += 1
                    print(f"FIND in {kind}, seed {seed}: {message.get('find') or message['death']}\n", flush=True)
    found += _judge_by_ocaml(verdicts)
    _print_table("kind", by_kind)
    _print_table("back end", by_backend)
    print(f"\nfinds: {found}, CPU seconds: {sum(os.times()[:4]):.0f}")
    return int(found > 0)


if __name__ == "__main__":
    with unlimited():
        sys.exit(main())
