"""Tables as LaTeX floats that fit the page.

Lines are broken and columns are dealt out here, by estimated widths. TeX then measures the result, and chooses the
type size and whether to span two columns.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hflz.bench.tables import BEST_CELL, MISSING, Cell, Table
from hflz.bench.text import ems, latex, pieces, printable, wrapped

_PREAMBLE = r"""% Needs \usepackage{booktabs}.
% \hflztable{CAPTION}{TABULAR} makes a float in the largest type that fits. It spans two columns if it must.
\ifdefined\hflztable\else
\newsavebox{\hflzbox}
\newcommand{\hflzset}[3]{\sbox{\hflzbox}{#1\setlength{\tabcolsep}{#2}#3}}
\newcommand{\hflzfit}[4]{\ifdim\wd\hflzbox>#1\hflzset{#2}{#3}{#4}\fi}
\newcommand{\hflztable}[2]{%
  \hflzset{\small}{5pt}{#2}\hflzfit{\columnwidth}{\footnotesize}{3pt}{#2}%
  \ifdim\wd\hflzbox>\columnwidth
    \hflzset{\small}{5pt}{#2}\hflzfit{\textwidth}{\footnotesize}{3pt}{#2}%
    \hflzfit{\textwidth}{\scriptsize}{2pt}{#2}\hflzfit{\textwidth}{\tiny}{2pt}{#2}%
    \begin{table*}[tp]\centering#1\medskip\usebox{\hflzbox}\end{table*}%
  \else
    \begin{table}[tbp]\centering#1\medskip\usebox{\hflzbox}\end{table}%
  \fi}
\fi
"""

_POINTS_PER_EM = 8
_GAP = 0.75
_INDENT = 0.5
_BOLD = 1.15
_WIDEST_HEAD = 9
_LINES_ON_A_PAGE = 34
_LINES_FOR_RULES = 2
_FLOATS_IN_WAITING = 12
"""LaTeX can hold back only so many."""


class _Tabular(NamedTuple):
    lines: int
    text: str


def as_latex(tables: Iterable[Table], path: str, points: float) -> str:
    """Labels start with the file's name, so that a paper can hold several reports. A table is at most `points` wide."""
    prefix = re.sub(r"[^A-Za-z0-9]+", "-", Path(path).stem).strip("-") or "bench"
    floats = [each for table in tables for each in _floats(table, prefix, points / _POINTS_PER_EM)]
    for place in range(_FLOATS_IN_WAITING, len(floats), _FLOATS_IN_WAITING):
        floats[place] = "\\clearpage\n" + floats[place]
    return "\n".join([_PREAMBLE, *floats])


def _floats(table: Table, prefix: str, room: float) -> Iterator[str]:
    table = table._replace(rows=[[cell._replace(text=cell.brief or cell.text) for cell in row] for row in table.rows])
    pages: list[list[_Tabular]] = []
    for tabular in _tabulars(table, room):
        if not pages or sum(each.lines for each in pages[-1]) + tabular.lines > _LINES_ON_A_PAGE:
            pages.append([])
        pages[-1].append(tabular)
    label = f"tab:{prefix}-{table.title.lower()}"
    caption = re.sub(r"(?<=\d) (?=(s|MB|GB)\b)", "~", latex(f"{table.subject} {table.legend}".strip()))
    heading = rf"\caption{{{caption}}}\label{{{label}}}"
    for number, page in enumerate(pages, 1):
        if number > 1:
            # The number stays, so hyperref needs another name for its anchor.
            heading = rf"\addtocounter{{table}}{{-1}}\def\theHtable{{{label}.{number}}}\caption[]{{Continued.}}"
        body = "\\\\\\noalign{\\medskip}\n".join(each.text for each in page)
        if len(page) > 1:
            body = f"\\begin{{tabular}}{{@{{}}l@{{}}}}\n{body}\\end{{tabular}}%\n"
        yield f"\\hflztable{{{heading}}}{{%\n{body}}}\n"


def _tabulars(table: Table, room: float) -> Iterator[_Tabular]:
    """Columns of figures that do not fit go into a further block, which repeats the columns of words."""
    widths, blocks = _layout(table, room)
    heads = [wrapped(printable(name), width) for name, width in zip(table.header, widths, strict=True)]
    tails = [max((len(_tail(row[at])) for row in table.rows), default=0) for at in range(len(widths))]
    for block in blocks:
        columns = [*range(table.words), *block]
        depth = max(len(heads[at]) for at in columns)
        head = _lines([[""] * (depth - len(heads[at])) + [*map(latex, heads[at])] for at in columns])
        rows = [
            _lines(
                [_words(row[at], widths[at]) if at < table.words else [_figure(row[at], tails[at])] for at in columns]
            )
            for row in table.rows
        ]
        if table.totals and all(row[at].text == MISSING for row in table.rows[-table.totals :] for at in block):
            del rows[-table.totals :]
        elif table.totals:
            rows[-table.totals][0] = "\\midrule\n" + rows[-table.totals][0]
        for body in _pages(rows, max(_LINES_ON_A_PAGE - _LINES_FOR_RULES - depth, 1)):
            start = rf"\begin{{tabular}}{{@{{}}{'l' * table.words}{'r' * len(block)}@{{}}}}"
            lines = [start, r"\toprule", *head, r"\midrule", *body, r"\bottomrule", "\\end{tabular}%\n"]
            yield _Tabular(depth + len(body) + _LINES_FOR_RULES, "\n".join(lines))


def _pages(rows: Sequence[Sequence[str]], height: int) -> list[list[str]]:
    """A row is parted only if it is higher than a page."""
    pages: list[list[str]] = [[]]
    for row in rows:
        for start in range(0, len(row), height):
            part = row[start : start + height]
            if len(pages[-1]) + len(part) > height:
                pages.append([])
            pages[-1] += part
    return pages


def _lines(cells: Sequence[Sequence[str]]) -> list[str]:
    depth = max(map(len, cells))
    return [" & ".join(cell[at] if at < len(cell) else "" for cell in cells) + r" \\" for at in range(depth)]


def _words(cell: Cell, width: float) -> list[str]:
    text = printable(cell.text)
    first, *rest = [text] if ems(text) <= width else wrapped(text, width - _INDENT)
    return [latex(first), *[rf"\enspace {latex(line)}" for line in rest]]


def _tail(cell: Cell) -> str:
    """The number or bracket that ends a figure of several words."""
    found = re.search(r" ([\d(±]\S*)$", cell.text)
    return found[1] if found else ""


def _figure(cell: Cell, longest_tail: int) -> str:
    """Blank digits before a short tail keep what is in front of it in line."""
    text = "--" if cell.text == MISSING else latex(cell.text).replace("-", "--")
    if (tail := _tail(cell)) and len(tail) < longest_tail:
        front, _, back = text.rpartition(" ")
        text = rf"{front} \hphantom{{{'0' * min(longest_tail - len(tail), 2)}}}{back}"
    return rf"\textbf{{{text}}}" if cell.style == BEST_CELL else text


def _layout(table: Table, room: float) -> tuple[list[float], list[range]]:
    """The width of each column in ems, and the blocks of figures: as few as can be, and of like size."""
    widths = []
    for at, name in enumerate(map(printable, table.header)):
        cells = [ems(printable(row[at].text)) * (_BOLD if row[at].style == BEST_CELL else 1) for row in table.rows]
        # A name above figures is broken where it can be, rather than widen its column.
        longest = max(ems(piece.rstrip()) for piece in pieces(name))
        head = ems(name) if at < table.words else min(max(longest, ems(name) / 3), _WIDEST_HEAD)
        widths.append(max([head, *cells]) + 0.01)
    words, count = widths[: table.words], len(widths) - table.words
    room -= _GAP * (table.words - 1)
    least = min(sum(words), room * (0.3 if table.words == 1 else 0.45))
    for parts in range(1, max(count, 1) + 1):
        cuts = [table.words + math.ceil(count * part / parts) for part in range(parts + 1)]
        blocks = [range(*ends) for ends in pairwise(cuts)]
        left = room - max(sum(widths[at] + _GAP for at in block) for block in blocks)
        if left >= least:
            break
    return [*_shared(words, max(left, least)), *widths[table.words :]], blocks


def _shared(widths: Sequence[float], room: float) -> list[float]:
    """The narrow keep their width, and the wide share the rest evenly."""
    for place, width in enumerate(sorted(widths)):
        if width > (share := room / (len(widths) - place)):
            return [min(each, share) for each in widths]
        room -= width
    return list(widths)
