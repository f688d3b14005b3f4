"""`hflz bench report`: from result files to tables, plots and a page."""

import os
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TextIO

from hflz.bench import formats, latex, tables
from hflz.bench.contestants import BEST
from hflz.bench.extras import needs
from hflz.bench.problems import Selection
from hflz.bench.results import Run, current, read_runs
from hflz.bench.standings import Standings, merged
from hflz.bench.text import counted, printable
from hflz.support.outputs import check_destination, make_folder, write_whole
from hflz_chc.support.source import InputError


def report(arguments: Namespace, selection: Selection, out: TextIO, err: TextIO) -> None:
    files = _read(arguments.results, err)
    runs = merged(_rescored(files, arguments.timeout), arguments.pool)
    names = _display_names(arguments.name, [*dict.fromkeys(run.contestant for run in runs), BEST], "contestant")
    suites = _display_names(arguments.suite_name, list(dict.fromkeys(run.suite for run in runs)), "suite")
    runs = _renamed(_chosen(runs, selection, _recorded(arguments.contestant, names)), names, suites)
    standings = Standings(runs, names[BEST], [each[0].timeout for each in files.values()])
    pairs = _pairs(standings, [[names.get(each, each) for each in pair] for pair in arguments.scatter])
    shown = tables.overview(standings) if arguments.tables is None else []
    chosen = dict.fromkeys([*(arguments.tables or ()), *["problems"] * arguments.problems])
    shown += [tables.TABLES[name](standings) for name in chosen]
    printed = shown if arguments.tables else [*shown, tables.setup(standings)]

    def page() -> str:
        with needs("report", "--html"):
            from hflz.bench.page import as_page
        return as_page(standings, pairs)

    makers: dict[str, tuple[str | None, Callable[[], str]]] = {
        "CSV": (arguments.csv, lambda: formats.as_csv(standings.runs)),
        "Markdown": (arguments.markdown, lambda: formats.as_markdown(printed)),
        "LaTeX": (arguments.latex, lambda: latex.as_latex(printed, arguments.latex, arguments.latex_width)),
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
        for name, content in _plots(standings, pairs, arguments.plot_format, arguments.plot_size):
            make_folder(arguments.plots)
            write_whole(os.path.join(arguments.plots, name), content, "plot")
    if all(path != "-" for _, path, _ in wanted):
        out.write(formats.as_terminal(shown))


def _read(paths: Sequence[str], err: TextIO) -> dict[str, list[Run]]:
    def warn(line: str) -> None:
        print(printable(line), file=err)

    files = {}
    for path in paths:
        if not (runs := read_runs(path, warn)):
            raise InputError("the file holds no result", path)
        files[path] = current(runs)
        if stale := len({(run.key, run.contestant, run.repeat) for run in runs}) - len(files[path]):
            warn(f"{path}: warning: leaving out {counted(stale, 'run')} whose problem or contestant has changed since")
    return files


def _rescored(files: dict[str, list[Run]], timeout: float | None) -> dict[str, list[Run]]:
    if timeout is None:
        return files
    for path, runs in files.items():
        if runs[0].timeout < timeout:
            raise InputError(f"these results had --timeout {runs[0].timeout:g}, so {timeout:g} needs new runs", path)
    return {path: [run.within(timeout) for run in runs] for path, runs in files.items()}


def _display_names(texts: Sequence[str], known: Sequence[str], what: str) -> dict[str, str]:
    """What each known name is shown as. Either side of OLD=NEW may hold a `=`."""
    names = {name: name for name in known}
    for text in texts:
        old = max((name for name in known if text.startswith(f"{name}=")), key=len, default=None)
        if old is None or not (new := text[len(old) + 1 :].strip()):
            raise InputError(f"expected OLD=NEW with a {what} as OLD, not '{text}'; choose from {', '.join(known)}")
        names[old] = new
    return names


def _recorded(asked: Sequence[str], names: dict[str, str]) -> list[str]:
    """A contestant may be asked for by its display name too."""
    recorded = {new: old for old, new in names.items()}
    return [each if each in names else recorded.get(each, each) for each in asked]


def _renamed(runs: Sequence[Run], names: dict[str, str], suites: dict[str, str]) -> list[Run]:
    """Suites that get the same name become one, with the old name in front of each problem's."""
    contestants = Counter(names[each] for each in {BEST, *(run.contestant for run in runs)})
    if twice := [name for name, count in contestants.items() if count > 1]:
        raise InputError(f"two contestants would be called '{twice[0]}'")
    members = Counter(suites.values())
    return [
        run._replace(
            contestant=names[run.contestant],
            suite=suites[run.suite],
            name=f"{run.suite}/{run.name}" if members[suites[run.suite]] > 1 else run.name,
        )
        for run in runs
    ]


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


def _plots(
    standings: Standings, pairs: Sequence[tuple[str, str]], format: str, size: tuple[float, float | None] | None
) -> Iterator[tuple[str, bytes]]:
    with needs("report", "--plots"):
        from hflz.bench import plots
    yield f"cactus.{format}", plots.cactus(standings, list(standings.problems), format, size)
    taken = set()
    for pair in pairs:
        stem = "scatter-" + "-vs-".join(re.sub(r"\W+", "-", name, flags=re.ASCII).strip("-")[:60] for name in pair)
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        yield f"{stem}.{format}", plots.scatter(standings, *pair, format, size)
