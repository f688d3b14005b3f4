"""The commands and their options."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hflz.api import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from hflz.race.request import MU_METHODS
from hflz.version import VERSION

if TYPE_CHECKING:
    from hflz.frontend import Frontend, Option

_COMMANDS = {
    "verify": (
        "decide whether an OCaml program is safe or terminates, or whether a system model meets its specs",
        "Prints safe, unsafe or unknown (terminating or nonterminating with --termination; holds or fails for a model),"
        " and exits with 0, 1 or 3.",
    ),
    "solve": (
        "decide Horn clauses, a DIMACS file or a fixpoint formula",
        "Prints sat, unsat or unknown for clauses, valid, invalid or unknown for a formula, and exits with 0.",
    ),
    "check": ("check a certificate, with no search", "Prints accepted, rejected or unknown, and exits with 0, 1 or 3."),
    "info": ("describe a problem and its formula", ""),
    "bench": ("run suites of problems, compare solvers, and report the results", ""),
    "convert": ("print a problem as a formula or as Horn clauses", ""),
}


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """The front ends are imported for their options and commands only if the words need them."""
    if words and words[0] in (*_COMMANDS, "--version") and not {"-h", "--help"} & set(words):
        arguments, unknown = _parser([]).parse_known_args(words)
        if not unknown:
            return arguments
    from hflz.loading import frontends

    return _parser(frontends()).parse_args(words)


def _seconds(text: str) -> float:
    try:
        if (seconds := float(text)) > 0:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not '{text}'")


def _add_own(command: argparse.ArgumentParser, options: Sequence["Option"]) -> None:
    distinct = {option.name: option for option in options}
    for name, metavar, help, repeated in distinct.values():
        flag = f"--{name.replace('_', '-')}"
        if metavar:
            command.add_argument(flag, dest=name, metavar=metavar, help=help, action="append" if repeated else "store")
        else:
            command.add_argument(flag, dest=name, action="store_true", help=help)
    command.set_defaults(options=list(distinct))


def _parser(frontends: Sequence["Frontend"]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hflz", description="Decide programs, models, clauses and HFL(Z) formulas. Every verdict is certified."
    )
    parser.add_argument("--version", action="version", version=f"hflz {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    added = {each.name: each for frontend in frontends for each in frontend.commands}
    for name, (summary, outcome) in (_COMMANDS | {name: each[1:3] for name, each in added.items()}).items():
        epilog = f"{outcome} Bad input exits with 2.".strip()
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", epilog=epilog
        )
        add = command.add_argument
        if name == "solve":
            add("file", metavar="FILE", nargs="?", default="-", help="the problem (default: standard input)")
        else:
            add("file", metavar="FILE", help="the problem; - reads standard input")
        add("--format", help="ocaml, model, smt2, dimacs, hes, homusat or muclp (default: by extension or content)")
        if name == "check":
            add("certificate", metavar="CERTIFICATE", help="a file that --certificate wrote")
            add("--solver", choices=["z3", "cvc5"], default="z3", help="who answers the SMT queries (default: z3)")
        if name == "convert":
            add("--to", choices=["hes", "smt2"], required=True, help="the output format")
            add("--dual", action="store_true", help="print the dual, which is valid exactly if the problem is not")
        if name in ("verify", "solve", "check", *added):
            add("--timeout", type=_seconds, default=DEFAULT_TIMEOUT, metavar="S", help="in all (default: %(default)g)")
            add("--memory", type=int, default=DEFAULT_MEMORY, metavar="MB", help="a process (default: %(default)s)")
        if name in ("verify", "solve", *added):
            add("--jobs", type=int, metavar="N", help="workers that run at once (default: the usable cores)")
            add("--seed", type=int, default=0, metavar="N", help="for random choices (default: 0)")
            add("-v", "--verbose", action="store_true", help="log the strategies on standard error")
        if name in added:
            command.set_defaults(backend=None, mu=None, certificate=None, explain=False, hints=None, dump=None)
        if name in ("verify", "solve"):
            add(
                "--backend",
                metavar="NAME[:ENGINE],...",
                help="only these: chc, refinement, abstraction, unfolding, pure",
            )
            add("--mu", choices=MU_METHODS, help="remove least fixpoints only in this way")
            add("--certificate", metavar="PATH", help="write the verdict's certificate here")
            add("--explain", action="store_true", help="also print the proof or the counterexample")
            add("--hints", metavar="FILE", help="refinement types to try, as --explain prints them")
            add("--dump", metavar="DIR", help="write each intermediate formula and clause set into this folder")
        if name != "convert":
            add("--json", action="store_true", help="print one JSON object instead")
        own = [option for each in frontends if name in (each.command, "info", "convert") for option in each.options]
        _add_own(command, added[name].options if name in added else own)
    return parser
