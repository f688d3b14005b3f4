"""Cactus and scatter plots, drawn by Matplotlib."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from hflz.bench.contestants import BEST
from hflz.bench.problems import Key
from hflz.bench.results import Run
from hflz.bench.standings import Standings
from hflz.bench.text import printable

_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "hflz",
    "pdf.fonttype": 42,
    "font.size": 9,
    "lines.linewidth": 1.3,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#8c6d31")
"""They start with those of Okabe and Ito, which stay apart for colour-blind readers."""

_MARKERS = "os^vDPX*<>"
_SHORTEST = 0.001
_LONGEST_NAME = 40
_BEYOND = 1.6
"""Unsolved problems are drawn at this multiple of the time limit."""


@contextmanager
def _axes(width: float, height: float) -> Iterator[tuple[Figure, Axes]]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), layout="constrained")
        yield figure, figure.add_subplot()


def _saved(figure: Figure, format: str) -> bytes:
    """Without a date, the same results give the same file."""
    out = io.BytesIO()
    figure.savefig(out, format=format, metadata={"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format))
    return out.getvalue()


def _label(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME // 2]}…{name[-_LONGEST_NAME // 2 :]}"


def _in_seconds(axis: Axis, low: float, high: float) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def _floor(times: Sequence[float], timeout: float) -> float:
    return min(max(min(times, default=timeout), _SHORTEST), timeout / 10) / 1.3


def cactus(standings: Standings, keys: Sequence[Key], format: str) -> bytes:
    """How many of these problems each contestant solves within each time."""
    scores = standings.scores(keys)
    low = _floor([time for score in scores.values() for time in score.times[:1]], standings.timeout)
    with _axes(7.5, max(3.8, 0.22 * len(scores))) as (figure, axes):
        lines, labels = [], []
        for name, score in scores.items():
            number, solved, ran = standings.names.index(name), len(score.times), score.outcomes.total()
            look: dict[str, Any] = {
                "color": _COLOURS[number % len(_COLOURS)],
                "marker": _MARKERS[number % len(_MARKERS)],
            }
            if name == BEST:
                look = {"color": "#c4c4c4", "linewidth": 5, "marker": "o" if solved == 1 else "", "zorder": 1.9}
            times = [max(time, _SHORTEST) for time in score.times]
            marked = list(range(solved - 1, -1, -max(1, len(keys) // 15)))
            lines += axes.plot(range(1, solved + 1), times, markersize=4, markevery=marked, **look)
            labels.append(f"{_label(name)}: {solved} of {ran}")
        axes.set(yscale="log", xlabel="Problems solved", ylabel="Seconds for each")
        axes.set(xlim=(0, len(keys) * 1.02), ylim=(low, standings.timeout * 1.1))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        _in_seconds(axes.yaxis, low, standings.timeout)
        figure.legend(lines, labels, loc="outside right upper")
        return _saved(figure, format)


def scatter(standings: Standings, first: str, second: str, format: str) -> bytes:
    """A point for each problem that both ran and either solved."""
    limit = standings.timeout
    beyond = limit * _BEYOND

    def place(run: Run) -> float:
        return max(run.seconds, _SHORTEST) if run.outcome == "solved" else beyond

    points: dict[bool, list[tuple[float, float]]] = {True: [], False: []}
    for runs in standings.problems.values():
        if first in runs and second in runs:
            pair = runs[first], runs[second]
            if proofs := [run.is_proof for run in pair if run.outcome == "solved"]:
                points[proofs[0]].append((place(pair[0]), place(pair[1])))
    low = _floor([min(point) for each in points.values() for point in each], limit)
    with _axes(3.9, 4.1) as (figure, axes):
        axes.plot(
            [low, limit], [low, limit], [low, limit, limit], [limit, limit, low], color="#555555", lw=0.7, zorder=3
        )
        for positive, label in (True, "proved"), (False, "refuted"):
            xs, ys = ([point[axis] for point in points[positive]] for axis in (0, 1))
            look = {"color": _COLOURS[not positive], "label": f"{label}: {len(xs)}"}
            axes.plot(xs, ys, "o" if positive else "x", markersize=4, alpha=0.6, **look)  # type: ignore[arg-type]
        axes.set(xscale="log", yscale="log", xlim=(low, beyond * 1.25), ylim=(low, beyond * 1.25), aspect="equal")
        axes.set(xlabel=f"{_label(first)} (seconds)", ylabel=f"{_label(second)} (seconds)")
        for axis in axes.xaxis, axes.yaxis:
            _in_seconds(axis, low / 10, limit)
        axes.text(low * 1.1, limit * 1.08, "unsolved", color="#777777", fontsize=7)
        axes.text(limit * 1.08, low * 1.1, "unsolved", color="#777777", fontsize=7, rotation=90)
        figure.legend(loc="outside upper center", ncols=2)
        return _saved(figure, format)
