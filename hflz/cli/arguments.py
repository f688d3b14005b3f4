"""The commands and their options."""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hflz.race.request import DEFAULT_MEMORY, DEFAULT_TIMEOUT, MU_METHODS
from hflz.version import VERSION

if TYPE_CHECKING:
    from hflz.frontend import Frontend, Option


class _Help(NamedTuple):
    summary: str
    outcome: str = ""
    file: str = "the problem"
    examples: Sequence[str] = ()


_COMMANDS = {
    "verify": _Help(
        "decide whether an OCaml program is safe or terminates, or whether a system model meets its specs",
        "Prints safe, unsafe or unknown, and exits with 0, 1 or 3. A program is safe if no input makes it raise an"
        " uncaught exception. With --termination the verdicts are terminating and nonterminating, and for a model or a"
        " temporal spec they are holds and fails.",
        "a program (.ml), an OCaml project's folder or executable, or a model (.model)",
        ["prog.ml --explain", "prog.ml --entry search --termination", "queue.model --set capacity=3 --spec bounded"],
    ),
    "audit": _Help(
        "find what each exported OCaml function can raise, with a failing call or a proof for every place",
        "Prints clean, findings or unknown, and exits with 0, 1 or 3. A finding is an exception that escapes by"
        " accident and that the interface does not document.",
        "a .ml or .cmt file, or a folder: a dune project or an installed library",
        [". --timeout 120", "lib/parser.ml --all", ". --baseline audit.json --sarif audit.sarif"],
    ),
    "solve": _Help(
        "decide Horn clauses, a DIMACS file or a fixpoint formula",
        "Prints sat, unsat or unknown for clauses and DIMACS, or valid, invalid or unknown for a formula, and exits"
        " with 0. Horn clauses are sat if they have a model, and a (query ...) is sat if it is reachable.\n\n"
        "To stand in for Z3, it takes -in, -smt2, -T:SECONDS, -t:MILLISECONDS and NAME=VALUE, and answers each command"
        " as it arrives.",
        "SMT-LIB, DIMACS, or a formula in %%HES, HomuSat or muCLP syntax",
        ["clauses.smt2 --explain --timeout 10", "formula.hes --certificate proof.json", "puzzle.cnf --count 5"],
    ),
    "check": _Help(
        "check a certificate, with no search",
        "Prints accepted, rejected or unknown, and exits with 0, 1 or 3. The certificate holds the question, such as"
        " the entry point, and the line after `accepted` names it.",
        examples=["prog.ml proof.json", "clauses.smt2 proof.json --solver cvc5"],
    ),
    "info": _Help(
        "describe a problem and its formula",
        "Prints the format, and the formula's order, alternation depth and size.",
        examples=["prog.ml --termination"],
    ),
    "convert": _Help(
        "print a problem as a formula or as Horn clauses",
        "The clauses are satisfiable exactly if the formula is valid. A formula that has no such clauses is refused.",
        examples=["prog.ml --to hes", "formula.hes --to smt2"],
    ),
    "export": _Help(
        "state a problem in Coq, with a proof of its verdict",
        "Prints the verdict, and then `proved` if the file is complete, or else `goals left: N`. Exits with 0.",
        "Horn clauses, a formula or a program",
        ["prog.ml --to coq -o Prog.v", "clauses.smt2 --to coq -o Clauses.v --certificate proof.json"],
    ),
    "bench": _Help("run suites of problems, compare solvers, and report the results"),
}

_USAGE = {
    "audit": "PATH...",
    "solve": "[FILE]",
    "check": "FILE CERTIFICATE",
    "convert": "FILE --to {hes,smt2}",
    "export": "FILE --to coq -o OUT.v",
}
_BACKENDS = (
    "run only these: chc, refinement, abstraction, arithmetic, unfolding, flowchart, diagram, states, pure; testing"
    " and paths for a program; states, traces and diagram for a model; sat for DIMACS (default: all that fit)"
)


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """Only the command that is named gets a parser, and the front ends are imported only if the words need them."""
    only = words[0] if words and words[0] in _COMMANDS and not {"-h", "--help"} & set(words) else None
    if only or "--version" in words[:1]:
        arguments, unknown = _parser([], only).parse_known_args(words)
        if not unknown:
            return arguments
    from hflz.frontend.loading import frontends

    return _parser(frontends(), only).parse_args(words)


class _Formatter(argparse.HelpFormatter):
    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """Fills each line on its own, so that examples keep theirs."""
        from textwrap import fill

        return "\n".join(fill(line, width, break_on_hyphens=False) for line in text.split("\n"))


def _parser(frontends: Sequence["Frontend"], only: str | None) -> argparse.ArgumentParser:
    # To ask the terminal for its width takes an import, which only the help is worth.
    formatter = partial(_Formatter, width=80) if only else _Formatter
    parser = argparse.ArgumentParser(
        prog="hflz",
        formatter_class=formatter,
        description="Decide programs, models, clauses and HFL(Z) formulas. Every verdict is certified.",
        epilog="`hflz COMMAND --help` describes a command. `hflz -in -smt2` stands in for Z3 on Horn clauses.",
    )
    parser.add_argument("--version", action="version", version=f"hflz {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    added = {each.name: each for frontend in frontends for each in frontend.commands}
    for name, about in (_COMMANDS | {name: _Help(each.summary, each.outcome) for name, each in added.items()}).items():
        if only not in (None, name):
            continue
        examples = "".join(f"\n  hflz {name} {each}" for each in about.examples)
        command = commands.add_parser(
            name,
            help=about.summary,
            usage="%(prog)s " + _USAGE.get(name, "FILE") + " [options]",
            description=f"{about.summary[0].upper()}{about.summary[1:]}.\n\n{about.outcome} Bad input exits with 2.",
            epilog=examples and f"examples:{examples}",
            formatter_class=formatter,
        )
        _add_common(command, name, about.file, name in added)
        if name in added:
            command.set_defaults(backend=None, mu=None, certificate=None, explain=False, hints=None, dump=None)
            _add_own(command, {f"options of {name}": added[name].options})
        elif name == "audit":
            _add_own(
                command,
                {f"options for the format {each.name}": each.audits.options for each in frontends if each.audits},
            )
        elif name == "check":
            own = {each.name: [option for option in each.options if option.for_check] for each in frontends}
            _add_own(command, {f"options for the format {language}": options for language, options in own.items()})
        else:
            fitting = [each for each in frontends if name in (each.command, "info", "convert", "export")]
            _add_own(command, {f"options for the format {each.name}": each.options for each in fitting})
    return parser


def _add_common(command: argparse.ArgumentParser, name: str, file: str, is_added: bool) -> None:
    add = command.add_argument
    if name == "solve":
        add("file", metavar="FILE", nargs="?", default="-", help=f"{file} (default: standard input)")
    elif name == "audit":
        add("paths", metavar="PATH", nargs="+", help=file)
        add("--certificate", metavar="PATH", help="write the evidence for the whole report here, for `hflz check`")
    else:
        add("file", metavar="FILE", help=f"{file}; - reads standard input")
    if name == "check":
        add("certificate", metavar="CERTIFICATE", help="a file that --certificate wrote")
        add(
            "--renew",
            action="store_true",
            help="if an older hflz made it and it no longer fits, prove it again and rewrite it",
        )
        add(
            "--solver",
            choices=["z3", "cvc5", "coq"],
            default="z3",
            help="who answers the SMT queries, or coq for a whole proof (default: z3)",
        )
    if name == "export":
        add("--to", choices=["coq"], required=True, help="the proof assistant")
        add("-o", "--output", metavar="OUT.v", required=True, help="the file to write")
        add("--certificate", metavar="PATH", help="take the verdict and its proof from this certificate")
    if name == "convert":
        add("--to", choices=["hes", "smt2"], required=True, help="a formula in %%HES, or Horn clauses in SMT-LIB")
        add("--dual", action="store_true", help="print the dual, which is valid exactly if the problem is not")
    if name in ("verify", "solve"):
        add("--explain", action="store_true", help="also print the proof or the counterexample")
        add("--certificate", metavar="PATH", help="write the verdict's certificate here, for `hflz check`")
        add("--hints", metavar="FILE", help="refinement types to try, as --explain prints them")
    command.set_defaults(competition=False)
    if name in ("verify", "solve"):
        add(
            "--competition",
            action="store_true",
            help="for DIMACS and transition systems: the output of their competitions",
        )
    if name != "convert":
        add("--json", action="store_true", help="print one JSON object instead")
    if name != "audit":
        add(
            "--format",
            metavar="NAME",
            help="ocaml, model, its, smt2, dimacs, hes, homusat or muclp (default: detected)",
        )
    searches = is_added or name in ("verify", "solve", "audit", "export")
    if searches or name == "check":
        add = command.add_argument_group("limits").add_argument
        seconds, megabytes = "seconds for the whole run", "megabytes for each process"
        add("--timeout", type=_seconds, default=DEFAULT_TIMEOUT, metavar="S", help=f"{seconds} (default: %(default)g)")
        add("--memory", type=int, default=DEFAULT_MEMORY, metavar="MB", help=f"{megabytes} (default: %(default)s)")
    if searches:
        add("--jobs", type=int, metavar="N", help="workers that run at once (default: the usable cores)")
        add = command.add_argument_group("the search").add_argument
        add("-v", "--verbose", action="store_true", help="log the strategies on standard error")
    if searches and name != "audit":
        add("--seed", type=int, default=0, metavar="N", help="for random choices (default: 0)")
    if name in ("verify", "solve"):
        add("--backend", metavar="NAME[:ENGINE],...", help=_BACKENDS)
        add("--mu", choices=MU_METHODS, help="remove least fixpoints only by bounds, rankings or fold/unfold")
        add("--dump", metavar="DIR", help="write each intermediate formula and clause set into this folder")


def _add_own(command: argparse.ArgumentParser, groups: dict[str, Sequence["Option"]]) -> None:
    """An option that several front ends have is listed with the first."""
    names: list[str] = []
    for title, options in groups.items():
        add = command.add_argument_group(title).add_argument
        for name, metavar, help, repeated, _ in [option for option in options if option.name not in names]:
            names.append(name)
            flag = f"--{name.replace('_', '-')}"
            if repeated:
                add(flag, dest=name, metavar=metavar, help=f"{help}; may be repeated", action="append")
            elif metavar:
                add(flag, dest=name, metavar=metavar, help=help)
            else:
                add(flag, dest=name, action="store_true", help=help)
    command.set_defaults(options=names)


def _seconds(text: str) -> float:
    try:
        if (seconds := float(text)) > 0:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not '{text}'")
