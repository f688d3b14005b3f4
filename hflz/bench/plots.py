"""Cactus and scatter plots, drawn by Matplotlib."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from hflz.bench.problems import Key
from hflz.bench.results import Run
from hflz.bench.standings import SHORTEST, Repeats, Score, Standings
from hflz.bench.text import printable, wrapped
from hflz_chc.support.source import InputError

_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "hflz",
    "pdf.fonttype": 42,
    "font.size": 8,
    "savefig.dpi": 300,
    "lines.linewidth": 1.3,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.35,
    "legend.borderaxespad": 0.1,
}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#8c6d31")
"""They start with those of Okabe and Ito, which stay apart for colour-blind readers."""

_MARKERS = "os^vDPX*<>"
_LONGEST_NAME = 60
_LIMIT: dict[str, Any] = {"color": "#444444", "linewidth": 0.7, "linestyle": (0, (4, 2)), "zorder": 1.8}
_NOTE: dict[str, Any] = {"color": "#444444", "fontsize": 7, "textcoords": "offset points"}
_EMS_PER_INCH = 72 / 8 / 1.12
"""The type here is wider than a roman one."""

_LEAST_AXES, _NARROWEST_COLUMN, _HANDLE = 0.6, 1.0, 0.28
"""In inches. The last is what a column of the legend takes beside its text."""

Size = tuple[float, float | None]
"""In inches. Without a height, the plot takes what it needs."""


@contextmanager
def _axes(width: float) -> Iterator[tuple[Figure, Axes]]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("error", "constrained_layout not applied")
        figure = Figure((width, width), layout="constrained")
        yield figure, figure.add_subplot()


def _saved(figure: Figure, format: str) -> bytes:
    """Without a date, the same results give the same file."""
    out = io.BytesIO()
    with suppress(UserWarning):
        figure.savefig(out, format=format, metadata={"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format))
        if min(figure.axes[0].bbox.size) >= _LEAST_AXES * figure.dpi:
            return out.getvalue()
    raise InputError("the names leave no room for the plot; give a larger --plot-size, or only a width")


def _label(name: str, ending: str, inches: float) -> str:
    name = printable(name)
    if len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME // 2]}…{name[-_LONGEST_NAME // 2 :]}"
    return "\n".join(wrapped(name + ending, inches * _EMS_PER_INCH))


def _in_seconds(axis: Axis, low: float, high: float, inches: float) -> None:
    """`inches` is the length of the axis, less for one whose labels stand side by side."""
    is_roomy = inches / math.log10(high / low) > 0.55
    axis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if is_roomy else (1,), numticks=99 if is_roomy else max(int(4 * inches) + 2, 3))
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}" if value <= high * 1.001 else ""))
    axis.set_minor_formatter(NullFormatter())


def _floor(times: Sequence[float], timeout: float) -> float:
    return min(max(min(times, default=timeout), SHORTEST), timeout / 10) / 1.3


def _times(score: Score) -> list[float]:
    return [max(time, SHORTEST) for time in score.times]


def _legend(figure: Figure, lines: Sequence[Artist], entries: Sequence[tuple[str, str]], is_beside: bool) -> float:
    """Returns its height in inches. Below the plot, it has the number of columns with which it is lowest."""
    width = figure.get_figwidth()

    def drawn(shares: int, columns: int) -> Legend:
        room = width / 3.2 if is_beside else (width - 0.1) / shares - _HANDLE
        labels = [_label(*each, room * 8 / 7) for each in entries]
        return figure.legend(
            lines, labels, ncols=columns, loc="outside right upper" if is_beside else "outside lower center"
        )

    def height(shares: int, columns: int) -> float:
        box = (legend := drawn(shares, columns)).get_window_extent()
        legend.remove()
        return box.height / figure.dpi if columns == 1 or box.width / figure.dpi < width - 0.05 else math.inf

    most = 1 if is_beside else max(1, min(len(entries), int(width / _NARROWEST_COLUMN)))
    # Names are broken to an even share of the width only if that saves height.
    layouts = {(shares, columns) for columns in range(1, most + 1) for shares in (1, columns)}
    lowest, layout = min((round(height(*each), 2), each) for each in layouts)
    drawn(*layout)
    return lowest


def cactus(standings: Standings, keys: Sequence[Key], format: str, size: Size | None) -> bytes:
    """How many of these problems each contestant solves within each time, in a shade that spans its repeats."""
    width, height = size or (12 / 2.54, None)
    limit, is_wide = standings.timeout, width > 6
    fastest = slowest = scores = standings.scores(keys)
    if standings.is_repeated:
        fastest, slowest = standings.scores(keys, "fastest"), standings.scores(keys, "slowest")
    low = _floor([time for score in fastest.values() for time in score.times[:1]], limit)
    with _axes(width) as (figure, axes):
        lines, labels = [], []
        for name, score in scores.items():
            number, solved, ran = standings.names.index(name), len(score.times), score.outcomes.total()
            look: dict[str, Any] = {
                "color": _COLOURS[number % len(_COLOURS)],
                "marker": _MARKERS[number % len(_MARKERS)],
            }
            if name == standings.best:
                look = {"color": "#c4c4c4", "linewidth": 4, "marker": "o" if solved == 1 else "", "zorder": 1.9}
            elif standings.is_repeated:
                below, above = _times(fastest[name]), _times(slowest[name])
                above += [limit] * (len(below) - len(above))
                axes.fill_between(range(1, len(below) + 1), below, above, color=look["color"], alpha=0.18, lw=0)
            marked = list(range(solved - 1, -1, -max(1, len(keys) // 15)))
            lines += axes.plot(range(1, solved + 1), _times(score), markersize=3.5, markevery=marked, **look)
            labels.append((name, f": {solved}" + (f" of {ran}" if ran < len(keys) else "")))
        legend = _legend(figure, lines, labels, is_wide)
        figure.set_figheight(height or (max(width / 2, legend + 0.2) if is_wide else 0.3 * width + 1.2 + legend))
        axes.axhline(limit, **_LIMIT)
        axes.annotate(f"time limit: {limit:g} s", (0, limit), (3, 2.5), **_NOTE)
        axes.set(yscale="log", xlabel="Problems solved", ylabel="Seconds for each")
        axes.set(xlim=(0, len(keys) * 1.02), ylim=(low, limit * (limit / low) ** 0.08))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        _in_seconds(axes.yaxis, low, limit, figure.get_figheight() - 0.5 - (0 if is_wide else legend))
        return _saved(figure, format)


def scatter(standings: Standings, first: str, second: str, format: str, size: Size | None) -> bytes:
    """A point for each problem that both ran and either solved, with whiskers that span the repeats."""
    width, height = size or (8 / 2.54, None)
    side, limit = min(width, height or width) - 0.7, standings.timeout
    pairs: dict[bool, list[tuple[Repeats, Repeats]]] = {True: [], False: []}
    for each in standings.repeats.values():
        if first in each and second in each:
            pair = each[first], each[second]
            if proofs := [own.median.is_proof for own in pair if own.median.outcome == "solved"]:
                pairs[proofs[0]].append(pair)
    runs = [own.fastest for each in pairs.values() for pair in each for own in pair]
    low = _floor([run.seconds for run in runs if run.outcome == "solved"], limit)
    # Beyond the limit is a margin of a fixed width, for what is unsolved.
    margin = (limit / low) ** (0.1 / side)
    beyond, edge = limit * margin, limit * margin**2

    def place(run: Run) -> float:
        return max(run.seconds, SHORTEST) if run.outcome == "solved" else beyond

    with _axes(width) as (figure, axes):
        axes.plot([low, limit], [low, limit], color="#444444", lw=0.7, zorder=1.8)
        axes.plot([low, limit, limit], [limit, limit, low], **_LIMIT)
        lines, labels = [], []
        for positive, label in (True, "proved"), (False, "refuted"):
            xs, ys = ([place(pair[axis].median) for pair in pairs[positive]] for axis in (0, 1))
            colour = _COLOURS[not positive]
            if standings.is_repeated:
                for axis, whiskers, across in (0, axes.hlines, ys), (1, axes.vlines, xs):
                    starts = [place(pair[axis].fastest) for pair in pairs[positive]]
                    ends = [place(pair[axis].slowest) for pair in pairs[positive]]
                    whiskers(across, starts, ends, color=colour, alpha=0.35, lw=0.5)
            lines += axes.plot(xs, ys, "o" if positive else "x", markersize=3.5, alpha=0.6, color=colour)
            labels.append((label, f": {len(xs)}"))
        axes.set(xscale="log", yscale="log", xlim=(low, edge), ylim=(low, edge), aspect="equal")
        axes.set(xlabel=_label(first, " (seconds)", side), ylabel=_label(second, " (seconds)", side))
        for each_axis in axes.xaxis, axes.yaxis:
            _in_seconds(each_axis, low, limit, side / 1.7)
        note = f"unsolved in {limit:g} s"
        axes.annotate(note, (low, edge), (2, 1), **_NOTE)
        axes.annotate(note, (edge, low), (1, 2), rotation=270, **_NOTE)
        legend = _legend(figure, lines, labels, is_beside=False)
        figure.set_figheight(height or width + legend)
        return _saved(figure, format)
