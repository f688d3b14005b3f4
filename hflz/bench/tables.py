"""The tables of a report, in no particular format."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hflz.bench.problems import Key
from hflz.bench.results import ENDINGS, FAULTS, Run
from hflz.bench.standings import SHORTEST, Repeats, Standings
from hflz.bench.text import counted

MISSING = "-"
BEST_CELL = "best"
_UNSOLVED = (*ENDINGS[1:], "wrong")


class Cell(NamedTuple):
    """`order` is what a page sorts by in place of the text, `style` how it is marked, and `note` its tooltip.

    Where room is short, as in a paper, it may be `brief`.
    """

    text: str
    order: float | None = None
    style: str = ""
    note: str = ""
    brief: str = ""


class Table(NamedTuple):
    """The first `words` columns hold text, and the rest figures.

    In a paper, `subject` starts the caption, `marks` explains the best cells, and the last `totals` rows are set off.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    words: int
    subject: str
    caption: str = ""
    marks: str = ""
    totals: int = 0

    @property
    def legend(self) -> str:
        """The caption where the best cells are bold."""
        is_marked = any(cell.style == BEST_CELL for row in self.rows for cell in row)
        return (f"{self.caption} {self.marks}" if is_marked else self.caption).strip()


def _number(value: float | None, layout: str = "d", style: str = "") -> Cell:
    return Cell(MISSING) if value is None else Cell(format(value, layout), value, style)


def _seconds(value: float | None) -> Cell:
    return _number(value, ".2f")


def _mark(cells: list[Cell], merits: dict[int, tuple[float, ...]]) -> None:
    """Of the cells that compete, at these places, all with the highest merit win."""
    highest = max(merits.values(), default=())
    for place, merit in merits.items():
        if merit == highest and len(merits) > 1:
            cells[place] = cells[place]._replace(style=BEST_CELL)


def _with_winners(
    rows: Sequence[Sequence[Cell]], rivals: Sequence[int], most: Iterable[int], least: Iterable[int]
) -> list[list[Cell]]:
    """The rows `rivals` compete in the columns `most` and `least`, by their figures as printed. Zero is not most."""
    columns = [list(each) for each in zip(*rows, strict=True)]
    for place in most:
        if any(columns[place][row].order for row in rivals):
            _mark(columns[place], {row: (float(columns[place][row].text),) for row in rivals})
    for place in least:
        _mark(columns[place], {row: (-float(columns[place][row].text),) for row in rivals})
    return [list(each) for each in zip(*columns, strict=True)]


def _conditions(standings: Standings) -> str:
    return f"{counted(len(standings.problems), 'problem')}, with a time limit of {standings.timeout:g} s"


def _method(standings: Standings) -> str:
    """What a reader must know of how the figures came about."""
    method, counts = "", standings.repeat_counts
    if standings.is_repeated:
        method += f" Each result is the median of {'up to ' if len(counts) > 1 else ''}{max(counts)} repeats."
    if given := " and ".join(f"{each:g} s" for each in standings.rescored_from):
        method += f" Runs with a limit of {given} are rescored at {standings.timeout:g} s."
    return method


def summary(standings: Standings) -> Table:
    scores = standings.scores(standings.problems)
    real = [scores[name] for name in standings.contestants]
    others = [each for each in _UNSOLVED if any(score.outcomes[each] for score in real)]
    rows = []
    for name, score in scores.items():
        is_real, solved = name != standings.best, len(score.times)
        counts = [
            score.outcomes.total(),
            solved,
            score.proved,
            solved - score.proved,
            score.unique if is_real else None,
        ]
        unsolved = [
            _number(score.outcomes[each], style="fault" if each in FAULTS and score.outcomes[each] > 0 else "")
            if is_real
            else Cell(MISSING)
            for each in others
        ]
        rows.append([Cell(name), *map(_number, counts), _seconds(score.par2), _seconds(score.median), *unsolved])
    caption = f"Times are in seconds. PAR-2 is the mean time, with {2 * standings.timeout:g} s for an unsolved problem."
    caption += _method(standings)
    rivals = [row for row, score in enumerate(real) if score.outcomes.total() == len(standings.problems)]
    marks = "The best are bold."
    if len(rivals) < len(real):
        caption += " Not every contestant ran every problem, so compare them suite by suite."
        marks = "The best of those that ran all are bold."
    header = ["Contestant", "Problems", "Solved", "Proved", "Refuted", "Unique", "PAR-2", "Median"]
    rows = _with_winners(rows, rivals, most=range(2, 6), least=[6] if any(score.times for score in real) else [])
    subject = f"Results on {_conditions(standings)}."
    return Table(
        "Summary", [*header, *map(str.capitalize, others)], rows, 1, subject, caption, marks, len(rows) - len(real)
    )


def by_suite(standings: Standings) -> Table:
    def row(suite: str, keys: Sequence[Key]) -> list[Cell]:
        scores, cells = standings.scores(keys), [Cell(suite), _number(len(keys))]
        merits: dict[int, tuple[float, ...]] = {}
        for name in standings.names:
            if (score := scores.get(name)) is None:
                cells.append(Cell(MISSING))
                continue
            share = "" if score.outcomes.total() == len(keys) else f"/{score.outcomes.total()}"
            if not share and name != standings.best:
                merits[len(cells)] = len(score.times), -round(score.par2, 2)
            cells.append(Cell(f"{len(score.times)}{share} ({score.par2:.2f})", len(score.times)))
        if any(solved for solved, _ in merits.values()):
            _mark(cells, merits)
        return cells

    rows = [row(*each) for each in standings.suites.items()]
    caption = "Problems solved, and PAR-2 in brackets."
    if any("/" in cell.text for each in rows for cell in each[2:]):
        caption += " After a slash is how many were run, if not all."
    subject = f"Results by suite on {_conditions(standings)}."
    marks = "Bold marks the most solved, and among those the lowest PAR-2."
    return Table(
        "Suites", ["Suite", "Problems", *standings.names], rows, 1, subject, caption + _method(standings), marks
    )


def common(standings: Standings) -> Table:
    problems = [standings.problems[key] for key in standings.common]
    shortest = [min(run.seconds for run in runs.values()) for runs in problems]
    rows = []
    for name in standings.contestants if problems else ():
        times = [runs[name].seconds for runs in problems]
        geometric = statistics.geometric_mean(max(time, SHORTEST) for time in times)
        figures = [sum(times), statistics.fmean(times), geometric, statistics.median(times)]
        processor = sum(runs[name].cpu_seconds for runs in problems)
        wins = sum(own == least for own, least in zip(times, shortest, strict=True))
        rows.append([Cell(name), *map(_seconds, [*figures, processor]), _number(wins)])
    if rows:
        rows = _with_winners(rows, range(len(rows)), most=[6], least=range(1, 6))
    header = ["Contestant", "Total", "Mean", "Geometric mean", "Median", "CPU total", "Fastest"]
    caption = (
        f"Seconds over the {counted(len(problems), 'problem')} that every contestant solved within "
        f"{standings.timeout:g} s, and on how many of them each was fastest.{_method(standings)}"
    )
    return Table("Common", header, rows, 1, "Commonly solved problems.", caption, "The best are bold.")


def repeated(standings: Standings) -> Table:
    fastest, median, slowest = (standings.scores(standings.problems, each) for each in ("fastest", "median", "slowest"))
    rows = []
    for name in standings.contestants:
        own = [each[name] for each in standings.repeats.values() if name in each]
        fewest, most = (pick(len(each.runs) for each in own) for pick in (min, max))
        spreads = [
            (each.slowest.seconds - each.fastest.seconds) / max(each.median.seconds, SHORTEST)
            for each in own
            if len(each.runs) > 1 and each.slowest.outcome == "solved"
        ]
        rows.append(
            [
                Cell(name),
                Cell(str(most) if fewest == most else f"{fewest}-{most}", most),
                *[_number(len(scores[name].times)) for scores in (slowest, median, fastest)],
                *[_seconds(scores[name].par2) for scores in (fastest, median, slowest)],
                _number(statistics.median(spreads) if spreads else None, ".1%"),
            ]
        )
    solved = [f"Solved {each}" for each in ("always", "mostly", "ever")]
    header = ["Contestant", "Repeats", *solved, "PAR-2 fastest", "PAR-2 median", "PAR-2 slowest", "Spread"]
    caption = (
        "Problems solved in all repeats, in more than half, and in any; PAR-2 by each problem's fastest, median and "
        "slowest repeat. Spread is the range of a problem's times relative to their median; shown is its median over "
        "the problems always solved."
    )
    between = "repeats"
    if len(standings.repeat_counts) == 1:
        between = counted(max(standings.repeat_counts), "repeat")
        header, rows = [header[0], *header[2:]], [[row[0], *row[2:]] for row in rows]
    return Table("Repeats", header, rows, 1, f"Variation between {between} on {_conditions(standings)}.", caption)


def flagged(standings: Standings) -> Table:
    rows = [[Cell(flag.kind, style="fault"), Cell(str(flag.problem)), Cell(flag.detail)] for flag in standings.flags]
    return Table("Flagged", ["Fault", "Problem", "What happened"], rows, 3, "Wrong answers and other faults.")


def by_problem(standings: Standings) -> Table:
    disputed = {flag.problem for flag in standings.flags if flag.kind == "disagreement"}

    def cell(repeats: Repeats | None, key: Key) -> Cell:
        if repeats is None:
            return Cell(MISSING)
        run = repeats.median
        is_fault = any(each.outcome in FAULTS or (each.verdict and key in disputed) for each in repeats.runs)
        style = "fault" if is_fault else ""
        if run.outcome == "solved":
            time = f"{run.seconds:.2f}{_spread(repeats)}"
            return Cell(f"{run.verdict} {time}", run.seconds, style, brief=time if run.expected else "")
        text = f"wrong: {run.verdict}" if run.outcome == "wrong" else run.outcome + _spread(repeats)
        return Cell(text, 2 * standings.timeout + _UNSOLVED.index(run.outcome), style or "unsolved", run.message)

    def row(key: Key) -> list[Cell]:
        label = next(iter(standings.problems[key].values())).expected or "?"
        cells = [cell(standings.repeats[key].get(name), key) for name in standings.contestants]
        if any(not each.style and each.order is not None for each in cells):
            ran = [(place, each) for place, each in enumerate(cells) if each.order is not None]
            _mark(cells, {place: (not each.style, -round(each.order or 0, 2)) for place, each in ran})
        return [Cell(key.suite), Cell(str(key).removeprefix(f"{key.suite}/")), Cell(label), *cells]

    caption = "Verdicts and seconds." + _method(standings)
    if standings.is_repeated:
        caption += " After ± is half the range of the times, and in brackets how many repeats solved it, if not all."
    header, rows = ["Suite", "Problem", "Label", *standings.contestants], list(map(row, standings.problems))
    subject = f"Each problem, with a time limit of {standings.timeout:g} s."
    return Table("Problems", header, rows, 3, subject, caption, "The fastest are bold.")


def _spread(repeats: Repeats) -> str:
    if len(repeats.runs) == 1 or repeats.fastest.outcome != "solved":
        return ""
    if repeats.slowest.outcome == "solved":
        return f" ±{(repeats.slowest.seconds - repeats.fastest.seconds) / 2:.2f}"
    return f" ({sum(run.outcome == 'solved' for run in repeats.runs)}/{len(repeats.runs)})"


def setup(standings: Standings) -> Table:
    runs = {run.contestant: run for run in standings.runs}.values()
    machines = "; ".join(dict.fromkeys(run.machine for run in standings.runs))
    days = sorted({run.date[:10] for run in standings.runs})
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    caption = f"Run {when} on {machines}."
    header = ["Contestant", "Command", "Version", "Limits"]
    if len(set(map(_limits, runs))) == 1:
        header.pop()
        caption += f" Limits for each run: {_limits(standings.runs[0])}."
    rows = [[*map(Cell, (run.contestant, run.command, run.version, _limits(run)))][: len(header)] for run in runs]
    return Table("Setup", header, rows, len(header), "Experimental setup.", caption + _method(standings))


def _limits(run: Run) -> str:
    return f"{run.timeout:g} s, {run.memory} MB, {counted(run.cores, 'core')}"


TABLES: dict[str, Callable[[Standings], Table]] = {
    "summary": summary,
    "suites": by_suite,
    "common": common,
    "repeats": repeated,
    "flagged": flagged,
    "problems": by_problem,
    "setup": setup,
}


def overview(standings: Standings) -> list[Table]:
    """The summary, and the tables that add anything to it."""
    adds = {
        "summary": True,
        "suites": len(standings.suites) > 1,
        "common": len(standings.contestants) > 1 and standings.common,
        "repeats": standings.is_repeated,
        "flagged": standings.flags,
    }
    return [TABLES[name](standings) for name, wanted in adds.items() if wanted]
