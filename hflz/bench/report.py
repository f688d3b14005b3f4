"""`hflz bench report`: from result files to tables, plots and a page."""

import os
import re
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from typing import TextIO

from hflz.bench import formats, tables
from hflz.bench.extras import needs
from hflz.bench.problems import Selection
from hflz.bench.results import Run, current, read_runs
from hflz.bench.standings import Standings, merged
from hflz.bench.text import counted, printable
from hflz.files import check_destination, make_folder, write_whole
from hflz_chc.source import InputError


def report(arguments: Namespace, selection: Selection, out: TextIO, err: TextIO) -> None:
    standings = Standings(_chosen(_read(arguments.results, err), selection, arguments.contestant))
    pairs = _pairs(standings, arguments.scatter)
    shown = [*tables.overview(standings), *([tables.by_problem(standings)] if arguments.problems else [])]

    def page() -> str:
        with needs("report", "--html"):
            from hflz.bench.page import as_page
        return as_page(standings, pairs)

    makers: dict[str, tuple[str | None, Callable[[], str]]] = {
        "CSV": (arguments.csv, lambda: formats.as_csv(standings.runs)),
        "Markdown": (arguments.markdown, lambda: formats.as_markdown([*shown, tables.setup(standings)])),
        "LaTeX": (arguments.latex, lambda: formats.as_latex([*shown, tables.setup(standings)])),
        "page": (arguments.html, page),
    }
    wanted = [(what, path, make) for what, (path, make) in makers.items() if path is not None]
    for what, path, _ in wanted:
        check_destination(path, what)
        if os.path.exists(path) and any(os.path.samefile(path, each) for each in arguments.results):
            raise InputError(f"the {what} would overwrite the results", path)
    for what, path, make in wanted:
        if path == "-":
            out.write(make())
        else:
            write_whole(path, make(), what)
    if arguments.plots is not None:
        for name, content in _plots(standings, pairs, arguments.plot_format):
            make_folder(arguments.plots)
            write_whole(os.path.join(arguments.plots, name), content, "plot")
    if all(path != "-" for _, path, _ in wanted):
        out.write(formats.as_terminal(shown))


def _read(paths: Sequence[str], err: TextIO) -> list[Run]:
    def warn(line: str) -> None:
        print(printable(line), file=err)

    files = {}
    for path in paths:
        if not (runs := read_runs(path, warn)):
            raise InputError("the file holds no result", path)
        files[path] = current(runs)
        if stale := len({(run.key, run.contestant) for run in runs}) - len(files[path]):
            warn(f"{path}: warning: leaving out {counted(stale, 'run')} whose problem or contestant has changed since")
    return merged(files)


def _check_names(names: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"there are no such results of '{unknown[0]}'; choose from {', '.join(known)}")


def _chosen(runs: Sequence[Run], selection: Selection, names: Sequence[str]) -> list[Run]:
    """Contestants come in the order of `names`, if any are given."""
    keys = set(selection.of(dict.fromkeys(run.key for run in runs)))
    runs = [run for run in runs if run.key in keys]
    _check_names(names, list(dict.fromkeys(run.contestant for run in runs)))
    return [run for name in dict.fromkeys(names) for run in runs if run.contestant == name] or runs


def _pairs(standings: Standings, asked: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """By default, the first contestant against each other one."""
    _check_names([name for pair in asked for name in pair], standings.contestants)
    leader, *others = standings.contestants
    return [(first, second) for first, second in asked] or [(leader, other) for other in others]


def _plots(standings: Standings, pairs: Sequence[tuple[str, str]], format: str) -> Iterator[tuple[str, bytes]]:
    with needs("report", "--plots"):
        from hflz.bench import plots
    yield f"cactus.{format}", plots.cactus(standings, list(standings.problems), format)
    taken = set()
    for pair in pairs:
        stem = "scatter-" + "-vs-".join(re.sub(r"\W+", "-", name, flags=re.ASCII).strip("-")[:60] for name in pair)
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        yield f"{stem}.{format}", plots.scatter(standings, *pair, format)
