"""The tables of a report, in no particular format."""

from collections.abc import Sequence
from typing import NamedTuple

from hflz.bench.contestants import BEST
from hflz.bench.problems import Key
from hflz.bench.results import ENDINGS, FAULTS, Run
from hflz.bench.standings import Score, Standings
from hflz.bench.text import counted

_MISSING = "-"
_UNSOLVED = (*ENDINGS[1:], "wrong")


class Cell(NamedTuple):
    """`order` is what a page sorts by in place of the text, `style` how it is marked, and `note` its tooltip."""

    text: str
    order: float | None = None
    style: str = ""
    note: str = ""


class Table(NamedTuple):
    """The first `words` columns hold text, and the rest figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    words: int
    caption: str = ""


def _number(value: float | None, layout: str = "d", style: str = "") -> Cell:
    return Cell(_MISSING) if value is None else Cell(format(value, layout), value, style)


def summary(standings: Standings) -> Table:
    scores = standings.scores(standings.problems)
    others = [each for each in _UNSOLVED if any(score.outcomes[each] for score in scores.values())]
    rows = []
    for name, score in scores.items():
        real, solved = name != BEST, len(score.times)
        counts = [score.outcomes.total(), solved, score.proved, solved - score.proved, score.unique if real else None]
        unsolved = [
            _number(
                score.outcomes[each] if real else None, style="fault" * (each in FAULTS and score.outcomes[each] > 0)
            )
            for each in others
        ]
        times = [_number(score.par2, ".2f"), _number(score.median, ".2f")]
        rows.append([Cell(name), *map(_number, counts), *times, *unsolved])
    caption = f"Times are in seconds. PAR-2 is the mean time, with {2 * standings.timeout:g} s for an unsolved problem."
    if len({score.outcomes.total() for score in scores.values()}) > 1:
        caption += " Not every contestant ran every problem, so compare them suite by suite."
    header = ["Contestant", "Problems", "Solved", "Proved", "Refuted", "Unique", "PAR-2", "Median"]
    return Table("Summary", [*header, *map(str.capitalize, others)], rows, 1, caption)


def by_suite(standings: Standings) -> Table:
    def cell(score: Score | None, total: int) -> Cell:
        if score is None:
            return Cell(_MISSING)
        share = "" if score.outcomes.total() == total else f"/{score.outcomes.total()}"
        return Cell(f"{len(score.times)}{share} ({score.par2:.2f})", len(score.times))

    rows = []
    for suite, keys in standings.suites.items():
        scores = standings.scores(keys)
        rows.append([Cell(suite), _number(len(keys)), *[cell(scores.get(name), len(keys)) for name in standings.names]])
    return Table("Suites", ["Suite", "Problems", *standings.names], rows, 1, "Problems solved, and PAR-2 in brackets.")


def flagged(standings: Standings) -> Table:
    rows = [[Cell(flag.kind, style="fault"), Cell(str(flag.problem)), Cell(flag.detail)] for flag in standings.flags]
    return Table("Flagged", ["Fault", "Problem", "What happened"], rows, 3)


def by_problem(standings: Standings) -> Table:
    disputed = {flag.problem for flag in standings.flags if flag.kind == "disagreement"}

    def cell(run: Run | None, key: Key) -> Cell:
        if run is None:
            return Cell(_MISSING)
        style = "fault" if run.outcome in FAULTS or (run.verdict and key in disputed) else ""
        if run.outcome == "solved":
            return Cell(f"{run.verdict} {run.seconds:.2f}", run.seconds, style)
        text = f"wrong: {run.verdict}" if run.outcome == "wrong" else run.outcome
        return Cell(text, 2 * standings.timeout + _UNSOLVED.index(run.outcome), style or "unsolved", run.message)

    rows = [
        [
            Cell(key.suite),
            Cell(str(key).removeprefix(f"{key.suite}/")),
            Cell(next(iter(runs.values())).expected or "?"),
            *[cell(runs.get(name), key) for name in standings.contestants],
        ]
        for key, runs in standings.problems.items()
    ]
    return Table("Problems", ["Suite", "Problem", "Label", *standings.contestants], rows, 3, "Verdicts and seconds.")


def setup(standings: Standings) -> Table:
    rows = [
        [Cell(run.contestant), Cell(run.command), Cell(run.version), Cell(_limits(run))]
        for run in {run.contestant: run for run in standings.runs}.values()
    ]
    machines = "; ".join(dict.fromkeys(run.machine for run in standings.runs))
    days = sorted({run.date[:10] for run in standings.runs})
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    return Table("Setup", ["Contestant", "Command", "Version", "Limits"], rows, 4, f"Run {when} on {machines}.")


def _limits(run: Run) -> str:
    return f"{run.timeout:g} s, {run.memory} MB, {counted(run.cores, 'core')}"


def overview(standings: Standings) -> list[Table]:
    """The summary, and the suites and the faults if they add anything."""
    suites = [by_suite(standings)] if len(standings.suites) > 1 else []
    return [summary(standings), *suites, *([flagged(standings)] if standings.flags else [])]
