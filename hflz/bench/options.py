"""The options of `hflz bench`."""

import math
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Collection, Sequence

from hflz.bench.manifest import question
from hflz.bench.results import ENDINGS
from hflz.bench.tables import TABLES

RESULTS = "hflz-bench.jsonl"
DEFAULT_CORES = 2
_OUTCOMES = ("solved", "wrong", *ENDINGS[1:])
_NUMBER = r"\d+\.?\d*|\.\d+"
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}

_RUN_EPILOG = """\
contestants:
  race                           hflz as it comes (the default)
  chc, chc:spacer, chc,pure      back ends or engines alone, plug-ins too
  backends                       each back end alone
  z3, golem, eldarica, hoice     these solvers, on the .smt2 files
  'NAME=hflz --mu rank'          hflz or one of those solvers, with options
  'NAME=./solver -t {timeout}'   any command that prints its verdict first;
                                 also {file}, {ask}, {cores} and {memory}

other commands:
  hflz bench report              tables, plots and a page from the results
  hflz bench fetch               get the problems of a list with git

The same command resumes a bench that was stopped. Exits with 1 after a wrong
answer, a disagreement or a crash, and with 2 on bad input."""


def parse_arguments(words: Sequence[str]) -> Namespace:
    parsers = {"run": _run, "report": _report, "fetch": _fetch}
    command, rest = (words[0], words[1:]) if words and words[0] in parsers else ("run", words)
    parser = parsers[command]()
    add = parser.add_argument_group("choice of problems").add_argument
    add("--suite", type=_names, action="extend", default=[], metavar="NAME,...", help="only these suites")
    add("--match", type=_pattern, metavar="REGEX", help="only problems whose name has a match")
    add("--every", type=_count, default=1, metavar="N", help="only every Nth problem of each suite")
    parser.set_defaults(command=command)
    return parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)


def _run() -> ArgumentParser:
    parser = ArgumentParser(
        "hflz bench",
        description="Run contestants on problems, record each result, and compare them.",
        epilog=_RUN_EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="PROBLEMS", help="files, folders, patterns, manifests (.tsv), .set or .yml files")
    add("-c", "--contestant", action="append", default=[], metavar="WHO", help="see below; may be repeated")
    add("-o", "--out", default=RESULTS, metavar="FILE", help="where results are appended (default: %(default)s)")
    add("--timeout", type=_seconds, default=10.0, metavar="S", help="for a run (default: %(default)g)")
    add("--memory", type=_count, default=8192, metavar="MB", help="for a run's processes together (default: 8192)")
    add("--cores", type=_count, metavar="N", help=f"for a run (default: {DEFAULT_CORES})")
    add("--ask", type=_question, metavar="COMMAND", help="such as 'verify --termination' (default: by extension)")
    add("--repeat", type=_count, default=1, metavar="N", help="make each run N times, and report the median")
    add("--retry", type=_outcomes, default=[], metavar="OUTCOME,...", help="run again what ended like this")
    add("--redo", action="store_true", help="run again where a problem or a contestant has changed")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--parallel", type=_count, metavar="N", help="runs side by side (default: as cores and memory allow)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    return parser


def _report() -> ArgumentParser:
    parser = ArgumentParser(
        "hflz bench report", description="Compare recorded results.", epilog="A FILE of - is standard output."
    )
    add = parser.add_argument
    add("results", nargs="*", default=[RESULTS], metavar="RESULTS", help=f"result files (default: {RESULTS})")
    add("-c", "--contestant", action="append", default=[], metavar="NAME", help="only these, in this order")
    add("--name", action="append", default=[], metavar="OLD=NEW", help="show a contestant under another name")
    add("--suite-name", action="append", default=[], metavar="OLD=NEW", help="likewise for a suite")
    add("--timeout", type=_seconds, metavar="S", help="rescore at this lower time limit")
    add("--pool", action="store_true", help="take the same run in several files as repeats")
    add("--tables", type=_tables, metavar="NAME,...", help=f"only these, in this order: {', '.join(TABLES)}")
    add("--problems", action="store_true", help="add a table with a line for each problem")
    add("--html", metavar="FILE", help="write one page with all tables and plots")
    add("--csv", metavar="FILE", help="write a line for each run")
    add("--markdown", metavar="FILE", help="write the tables as Markdown")
    add("--latex", metavar="FILE", help="write the tables as LaTeX")
    add("--latex-width", type=_width, default="12cm", metavar="WIDTH", help="for a table (default: %(default)s)")
    add("--plots", metavar="DIR", help="write the cactus and scatter plots into this folder")
    add("--plot-format", choices=["svg", "pdf", "png"], default="svg", help="(default: svg)")
    add("--plot-size", type=_size, metavar="SIZE", help="a width such as 8.5cm, or with a height: 3.3x2.5in")
    add("--scatter", nargs=2, action="append", default=[], metavar="NAME", help="(default: the first against each)")
    return parser


def _fetch() -> ArgumentParser:
    parser = ArgumentParser("hflz bench fetch", description="Get the problems of a list with git.")
    add = parser.add_argument
    add("list", metavar="LIST", help="a manifest with the columns repo, commit and path")
    add("folder", metavar="DIR", help="where the problems and their manifest go")
    add("--base", default="https://github.com", metavar="URL", help="where OWNER/NAME is (default: %(default)s)")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a positive whole number, not '{text}'")
    return int(text)


def _seconds(text: str) -> float:
    if not re.fullmatch(_NUMBER, text) or not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"expected a positive number of seconds, not '{text}'")
    return float(text)


def _names(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


def _among(text: str, known: Collection[str], what: str) -> list[str]:
    if unknown := [each for each in _names(text) if each not in known]:
        raise ArgumentTypeError(f"there is no {what} '{unknown[0]}'; choose from {', '.join(known)}")
    return _names(text)


def _outcomes(text: str) -> list[str]:
    return _among(text, _OUTCOMES, "outcome")


def _tables(text: str) -> list[str]:
    return _among(text, TABLES, "table")


def _size(text: str) -> tuple[float, float | None]:
    """The width and perhaps the height, in inches."""
    unit = "|".join(_PER_INCH)
    if not (found := re.fullmatch(f"(?:({_NUMBER})({unit})?x)?({_NUMBER})({unit})", text)):
        raise ArgumentTypeError(f"expected a size in cm, mm, in or pt, such as 8.5cm or 8.5x6cm, not '{text}'")
    sides = [float(found[at]) / _PER_INCH[found[at + 1] or found[4]] for at in (1, 3) if found[at]]
    if not all(3 <= round(side * _PER_INCH["cm"], 2) <= 100 for side in sides):
        raise ArgumentTypeError(f"expected between 3 cm and 100 cm, not '{text}'")
    return sides[0], sides[1] if sides[1:] else None


def _width(text: str) -> float:
    """In points."""
    width, height = _size(text)
    if height is not None:
        raise ArgumentTypeError(f"expected only a width, not '{text}'")
    return width * _PER_INCH["pt"]


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ArgumentTypeError(f"bad regular expression: {error}") from error


def _question(text: str) -> str:
    try:
        return question(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from error
