"""Tables as text for a terminal and as Markdown, and runs as CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence

from tabulate import tabulate

from hflz.bench import text
from hflz.bench.results import Run
from hflz.bench.tables import BEST_CELL, Table


def _laid_out(table: Table, escape: Callable[[str], str], style: str, best: str = "{}") -> str:
    return tabulate(
        [[(best if cell.style == BEST_CELL else "{}").format(escape(cell.text)) for cell in row] for row in table.rows],
        [escape(name) for name in table.header],
        style,
        disable_numparse=True,
        colalign=["left" if column < table.words else "right" for column in range(len(table.header))]
        if table.rows
        else None,
    )


def as_terminal(tables: Iterable[Table]) -> str:
    parts = [f"{_laid_out(each, text.printable, 'simple')}\n{text.printable(each.caption)}".strip() for each in tables]
    return "\n\n".join(parts) + "\n"


def as_markdown(tables: Iterable[Table]) -> str:
    parts = [
        part
        for each in tables
        for part in (f"### {each.title}", _laid_out(each, text.markdown, "pipe", "**{}**"), text.markdown(each.legend))
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_csv(runs: Sequence[Run]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    columns = [*Run._fields[:6], "outcome", *Run._fields[6:]]
    writer.writerow(columns)
    for run in runs:
        values = [getattr(run, column) for column in columns]
        writer.writerow([text.spreadsheet(each) if isinstance(each, str) else each for each in values])
    return out.getvalue()
