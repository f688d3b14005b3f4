"""Tables as text for a terminal, Markdown and LaTeX, and runs as CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence

from tabulate import tabulate

from hflz.bench import text
from hflz.bench.results import Run
from hflz.bench.tables import Table

_ROWS_ON_A_PAGE = 40


def _laid_out(table: Table, escape: Callable[[str], str], style: str) -> str:
    return tabulate(
        [[escape(cell.text) for cell in row] for row in table.rows],
        [escape(name) for name in table.header],
        style,
        disable_numparse=True,
        colalign=["left" if column < table.words else "right" for column in range(len(table.header))],
    )


def as_terminal(tables: Iterable[Table]) -> str:
    parts = [f"{_laid_out(each, text.printable, 'simple')}\n{text.printable(each.caption)}".strip() for each in tables]
    return "\n\n".join(parts) + "\n"


def as_markdown(tables: Iterable[Table]) -> str:
    parts = [
        part
        for each in tables
        for part in (f"### {each.title}", _laid_out(each, text.markdown, "pipe"), text.markdown(each.caption))
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_latex(tables: Iterable[Table]) -> str:
    return "\n".join(["% Needs \\usepackage{booktabs,longtable}.", *map(_latex_table, tables)])


def _latex_table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(text.latex, cells)) + r" \\"

    is_long = len(table.rows) > _ROWS_ON_A_PAGE
    kind = "longtable" if is_long else "tabular"
    columns = "l" * table.words + "r" * (len(table.header) - table.words)
    lines = [
        f"% {table.title}. {text.printable(table.caption)}".rstrip(),
        rf"\begin{{{kind}}}{{{columns}}}",
        r"\toprule",
        line(table.header),
        r"\midrule" + r"\endhead" * is_long,
        *[line(cell.text for cell in row) for row in table.rows],
        r"\bottomrule",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def as_csv(runs: Sequence[Run]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    columns = [*Run._fields[:6], "outcome", *Run._fields[6:]]
    writer.writerow(columns)
    for run in runs:
        values = [getattr(run, column) for column in columns]
        writer.writerow([text.spreadsheet(each) if isinstance(each, str) else each for each in values])
    return out.getvalue()
