"""Turns the rows of the schedule into strategies for one goal."""

import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from hflz.backends.backend import Backend, Insufficient
from hflz.backends.catalog import BUILT_IN, named, plug_ins
from hflz.certificate import checker
from hflz.certificate.checker import Evidence
from hflz.certificate.pure import is_pure
from hflz.frontend import Goal, Search, View
from hflz.frontend.programs import ExecutableGoal, Route, asks_termination
from hflz.frontend.scripts import clauses_of
from hflz.passes.quantifiers import existentials
from hflz.passes.steps import Reduced
from hflz.race import schedule
from hflz.race.head_start import HeadStart
from hflz.race.schedule import Row
from hflz.tactics.approximate import approximations, has_least, sized, with_large_witnesses
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import InputError

if TYPE_CHECKING:
    from hflz_chc.passes.recoding import Recoding


_ON_TEXT, _ON_CELLS = "spacer-text", " on cells"
_LEAD = 3
"""Taking records apart and preprocessing again takes about so many times as long as the first preprocessing."""


class Strategy(NamedTuple):
    """`view` names the one that it works on, and `listed` its row of the schedule, if any."""

    name: str
    weight: float
    run: Callable[[Session], Evidence]
    view: str = ""
    listed: str = ""
    may_err: bool = False
    """If the checker rejects its evidence, that is no bug."""
    lead: float = 0
    """How far the strategies so far should come before the next is made, if that will take the host long."""
    row: Row | None = None
    """If it works on a view."""


class Futile(Undecided):
    """The strategy's view is invalid, and that does not carry over. So no other strategy can win on it."""


_Choice = tuple[str, str]
"""A back end, and an engine or the empty string."""


def strategies(
    goal: Goal, wanted: Sequence[str], cores: int, mu: str | None = None, text: HeadStart | None = None
) -> Iterator[Strategy]:
    """`wanted` holds `NAME` or `NAME:ENGINE`; none means all. `mu` is the only way in which a μ may be removed.

    Shared work waits until a strategy needs it.
    """
    searches = {search.name: search for search in goal.searches()}
    choices = [_choice(each, list(searches)) for each in wanted]
    chosen = [search for search in searches.values() if not wanted or (search.name, "") in choices]
    back_ends = [choice for choice in choices if choice[0] not in searches]
    others = _of_back_ends(goal, bool(wanted), back_ends, cores, mu, text)
    for turn in range(max([1, *[each.late + each.after for each in chosen]]) + 1):
        due = [each for each in chosen if each.late + each.after == turn]
        yield from (Strategy(each.name, each.weight, partial(_search, each)) for each in due)
        if turn == 1 and not wanted and isinstance(goal, ExecutableGoal):
            yield from map(partial(_on_route, goal), goal.routes())
        yield from islice(others, 1)
    yield from others


def _on_route(goal: Goal, route: Route) -> Strategy:
    row = Row(route.backend, route.engine, route.weight)

    def run(session: Session) -> Evidence:
        if (own := _run_of(goal, route.view(), row, None)) is None:
            raise Undecided("a proof would not carry over")
        return own(session)

    return Strategy(f"{row.name} on {route.name}", row.weight, run, route.name)


def _of_back_ends(
    goal: Goal, wanted: bool, choices: Sequence[_Choice], cores: int, mu: str | None, text: HeadStart | None
) -> Iterator[Strategy]:
    """If only some are `wanted`, they are the `choices`."""
    if (clauses := clauses_of(goal)) is not None:
        own = [each for each in choices if each[0] == "chc"] if wanted else None
        yield from _on_clauses(clauses, own, cores, text)
        choices = [choice for choice in choices if choice[0] != "chc"]
    if not wanted and clauses is None and (views := goal.views())[1:2]:
        is_liveness = has_least(_side(views[0], "formula").system)
        for row in schedule.rows_for("liveness-of-data" if is_liveness else "safety-of-data"):
            for view in views[row.view : row.view + 1]:
                yield from on_view(goal, view, [row], mu)
    elif choices or (not wanted and clauses is None):
        for view in goal.every_view() if wanted else goal.views():
            table = _formula_rows(goal, view, choices)
            yield from on_view(goal, view, _chosen(table, choices) if wanted else table, mu)
    if not wanted and isinstance(goal, ExecutableGoal):
        for row in schedule.FURTHER:
            for view in goal.further_views()[row.view : row.view + 1]:
                yield from on_view(goal, view, [row], mu)
    if not wanted and plug_ins():
        for view in goal.views():
            yield from on_view(goal, view, _chosen([], [(name, "") for name in plug_ins()]), mu)


def _on_clauses(
    clauses: ClauseSet, choices: Sequence[_Choice] | None, cores: int, text: HeadStart | None
) -> Iterator[Strategy]:
    """A row that needs a head start waits for no preprocessing, and one for `records` not for their fields."""
    told, started = text.features if text else set(), set[str]()

    def of_rows(rows: list[Row], fields: "Recoding | None" = None, suffix: str = "") -> Iterator[Strategy]:
        is_extra = suffix == _ON_CELLS
        for row in rows if choices is None else _chosen(rows, choices):
            row, is_on_text = row._replace(side=row.side.replace("records", "formula")), row.engine == _ON_TEXT
            if (name := row.name if is_on_text else row.name + suffix) in started:
                continue
            started.add(name)
            if text and is_on_text:
                yield Strategy(name, row.weight, partial(text.run, clauses), listed=row.listed, may_err=True)
            else:
                solving.share(fields.problem if fields else clauses, row.engine, row.side == "integers")
                run = partial(_solve_clauses, clauses, row, fields=fields)
                yield Strategy(name, row.weight, run, listed="" if is_extra else row.listed, may_err=is_extra)

    if "head-start" in told:
        yield from of_rows([row for row in schedule.rows_for("clauses", told) if row.needs == "head-start"])
    start = time.process_time()
    shape = schedule.features(solving.prepare(clauses, "spacer").problem)
    lead, fields = _LEAD * (time.process_time() - start), None
    if text:
        text.release()
    if "records" in shape:
        first = list(of_rows([row for row in schedule.rows_for("clauses", shape) if row.side == "records"]))
        yield from (*first[:-1], *[each._replace(lead=lead) for each in first[-1:]])
        from hflz_chc.passes.records import flattened

        with suppress(Undecided):
            fields = flattened(clauses)
    rows = _clause_rows(fields.problem if fields else clauses, told | shape & {"records"}, cores)
    yield from of_rows(rows, fields, " on fields" if fields else "")
    if "Array" in shape and shape.isdisjoint(("records", "BitVec")):
        from hflz_chc.passes.cells import Cells

        with suppress(Undecided):
            cells = Cells(clauses)
            yield from of_rows(_clause_rows(cells.problem, set(), 0), cells, _ON_CELLS)


def _choice(text: str, searches: Sequence[str]) -> _Choice:
    name, _, engine = text.partition(":")
    if name not in (*searches, *BUILT_IN) and name not in plug_ins():
        known = ", ".join(sorted([*searches, *BUILT_IN, *plug_ins()]))
        raise InputError(f"there is no back end '{name}'; choose from {known}")
    engines = () if name in searches else named(name).engines
    if engine and engine not in engines:
        raise InputError(f"the back end {name} has no engine '{engine}'; it has {', '.join(engines) or 'none'}")
    return name, engine


def _chosen(table: Sequence[Row], choices: Sequence[_Choice]) -> list[Row]:
    rows = []
    for name, engine in choices:
        listed = [row for row in table if row.backend == name] or [Row(name, named(name).engines[0], 1)]
        listed += [row for row in schedule.ON_REQUEST if row.backend == name]
        rows += [row._replace(engine=engine, seed=0) if engine else row for row in listed]
    return _distinct(rows)


def _distinct(rows: Sequence[Row]) -> list[Row]:
    first: dict[str, Row] = {}
    for row in rows:
        first.setdefault(row.name, row)
    return list(first.values())


def _clause_rows(clauses: ClauseSet, known: Set[str], cores: int) -> list[Row]:
    """The `known` features are those of the clauses as they were given."""
    shape = schedule.features(solving.prepare(clauses, "spacer").problem)
    if "BitVec" in shape:
        with suppress(Undecided):
            shape = {*schedule.features(solving.prepare(clauses, "spacer", True).problem), "words"}
    rows = [row for row in schedule.rows_for("clauses", {*shape, *known}) if row.side != "records"]
    if "words" in shape:
        rows = [
            row._replace(side="formula" if row.side == "words" or row.engine == _ON_TEXT else "integers")
            for row in rows
        ]
    return _distinct([*rows, *schedule.SPARE_CLAUSES])[: max(len(rows), cores)]


def _formula_rows(goal: Goal, view: View, choices: Sequence[_Choice]) -> list[Row]:
    """A pure formula is left as it is, unless other back ends are asked for."""
    if view.refutes and is_pure(view.system) and all(name == "pure" for name, _ in choices):
        rows = schedule.PURE[: len({each.greatest for each in view.system.equations}) or 1]
        is_game = not any(each.params for each in view.system.equations) and view.system.alternation_depth > 1
        return [schedule.GAME, *rows] if is_game else rows
    system = _side(view, "formula").system
    shape = schedule.formula_features(system, view.system)
    if goal.prefers_witness or asks_termination(goal):
        # The strategies for such formulas give neither a run nor a ranking that reads well.
        shape -= {"small", "loop-free"}
    return schedule.rows_for("liveness" if has_least(system) else "safety", shape)


@cache
def _side(view: View, side: str) -> Reduced:
    return _simplified(view, side).then("exclusive")


@cache
def _simplified(view: View, side: str) -> Reduced:
    if side in ("formula", "recursive"):
        return simplify(Reduced.of(view), quantifiers=side == "formula")
    if side in ("plain", "dual, plain"):
        written = Reduced.of(view).then("product") if view.system.is_modal else Reduced.of(view)
        return (written if side == "plain" else written.then("dual")).then("tidy")
    if side == "opened":
        return sized(specialised(_simplified(view, "formula")))
    if side in ("large", "dual, large"):
        return simplify(with_large_witnesses(_simplified(view, "formula" if side == "large" else "dual")))
    return simplify(_simplified(view, "formula").then({"dual": "dual", "relaxed": "relax"}[side]))


def on_view(goal: Goal, view: View, rows: Sequence[Row], mu: str | None = None) -> Iterator[Strategy]:
    """Leaves out the rows whose answer could not carry over."""
    suffix = f" on {view.name}" if goal.views()[1:2] or view.name != goal.views()[0].name else ""
    for row in rows:
        if run := _run_of(goal, view, row, mu):
            yield Strategy(row.name + suffix, row.weight, run, view.name, row.listed, row=row)


def _run_of(goal: Goal, view: View, row: Row, mu: str | None) -> Callable[[Session], Evidence] | None:
    backend = named(row.backend)
    if row.side == "inputs":
        return None if view.refutes else partial(_find_witness, goal, view, backend)
    if row.side in ("recursive", "opened") and _side(view, row.side) == _side(view, "formula"):
        return None
    reduced = Reduced.of(view) if row.backend == "pure" else _side(view, row.side)
    if row.mu != "bound":
        return partial(_learn, reduced, backend, row) if reduced.if_valid is not None and mu in (None, row.mu) else None
    if row.backend == "arithmetic":
        is_allowed = reduced.if_valid is not None and (mu is None or not has_least(reduced.system))
        return _by_arithmetic(reduced, backend, row) if is_allowed else None
    if row.backend == "flowchart":
        # Its lasso does not say which inputs of a program lead to it.
        is_wanted = mu in (None, "rank") and not (asks_termination(goal) and row.engine == "lasso")
        is_suitable = not any(each.greatest for each in reduced.system.nests()) and not existentials(reduced.system)
        return partial(_solve, reduced, backend, row) if is_wanted and is_suitable else None
    if row.backend == "states":
        # A strategy shows neither a run nor a ranking.
        is_wanted = mu is None and not goal.prefers_witness and not asks_termination(goal)
        is_suitable = reduced.system.takes_only_data and all(each.name != row.backend for each in goal.searches())
        return partial(_solve, reduced, backend, row) if is_wanted and is_suitable else None
    if row.backend == "diagram":
        is_wanted = mu in (None, "rank") and all(each.name != row.backend for each in goal.searches())
        is_suitable = reduced.if_valid is not None and not existentials(reduced.system)
        return partial(_solve, reduced, backend, row) if is_wanted and is_suitable else None
    if backend.takes_any:
        return None if reduced.if_invalid is None else partial(_solve, reduced, backend, row)
    if has_least(reduced.system) and mu not in (None, row.mu):
        return None
    exact = not has_least(reduced.system) and not existentials(reduced.system)
    carries = reduced.if_valid is not None or (exact and reduced.if_invalid is not None)
    return partial(_climb, reduced, backend, row) if carries and not (exact and row.rung) else None


def _by_arithmetic(reduced: Reduced, backend: Backend, row: Row) -> Callable[[Session], Evidence] | None:
    """A strategy that would give up at once would still delay each later one."""
    from hflz.tactics.closed_forms import prepared

    ready = prepared(reduced, closed=row.engine == "exact")
    return ready and partial(_solve, ready, backend, row)


def _search(search: Search, session: Session) -> Evidence:
    return checker.about_witness(search.run(session.seed))


def _solve_clauses(clauses: ClauseSet, row: Row, session: Session, fields: "Recoding | None" = None) -> Evidence:
    session = session._replace(seed=(session.seed + row.seed) % 2**32)
    problem = fields.problem if fields else clauses
    evidence = solving.solve(problem, row.engine, session, row.side == "integers", session.conclude)
    return checker.about_clauses(clauses, fields.back(evidence) if fields else evidence)


def _find_witness(goal: Goal, view: View, backend: Backend, session: Session) -> Evidence:
    """Works on the formula as it was translated, where the ∀s still stand for the inputs."""
    assert backend.refute is not None
    session.record(Reduced.of(view))
    values = backend.refute(view.system, session.seed).values
    try:
        if not view.exact:
            raise Undecided("this view is too coarse for a proof")
        if not isinstance(goal, ExecutableGoal):
            raise Undecided("a refutation of the formula does not carry over")
        return checker.about_witness(goal.witness_from(view, values))
    except Undecided as reason:
        raise Futile(*reason.args) from None


def _learn(reduced: Reduced, backend: Backend, row: Row, session: Session) -> Evidence:
    session.record(reduced)
    module = import_module(f"hflz.backends.{'rankings' if row.mu == 'rank' else 'folding'}")
    evidence: Evidence = module.solve(reduced, backend, row.engine, session)
    return evidence


def _solve(reduced: Reduced, backend: Backend, row: Row, session: Session) -> Evidence:
    session.record(reduced)
    return backend.solve(reduced, row.engine, session)


def _climb(reduced: Reduced, backend: Backend, row: Row, session: Session) -> Evidence:
    failure = Undecided("there is no approximation to try")
    for approximation in approximations(reduced, row.rung):
        try:
            return _solve(approximation, backend, row, session)
        except Insufficient as insufficient:
            failure = insufficient
    raise failure
