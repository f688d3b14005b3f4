"""Turns the rows of the schedule into strategies for one goal."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from hflz.backends import clausal
from hflz.backends.backend import Backend, Insufficient
from hflz.backends.unfolding import refute
from hflz.certificate import checker
from hflz.certificate.checker import Evidence
from hflz.frontend import Goal, Search, View
from hflz.passes.quantifiers import existentials
from hflz.passes.steps import Reduced
from hflz.plugins import registered
from hflz.race.tables import CLAUSES, LIVENESS, SAFETY, SPARE_CLAUSES, Row, features
from hflz.tactics.approximate import approximations, has_least
from hflz.tactics.simplify import simplify
from hflz_chc import solving
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided
from hflz_chc.source import InputError


class Strategy(NamedTuple):
    name: str
    weight: float
    run: Callable[[Session], Evidence]


_BACKENDS = {each.name: each for each in (clausal.CHC, clausal.REFINEMENT)}


@cache
def _plugins() -> dict[str, Backend]:
    return {backend.name: backend for backend in registered("hflz.backends")}


def strategies(goal: Goal, wanted: Sequence[str], cores: int) -> Iterator[Strategy]:
    """`wanted` holds `NAME` or `NAME:ENGINE`; none means all. Shared work waits until a strategy needs it."""
    choices = [_choice(each, goal) for each in wanted]
    for search in goal.searches():
        if not choices or (search.name, "") in choices:
            yield Strategy(search.name, search.weight, partial(_search, search))
    clauses = goal.clauses()
    if clauses is not None:
        for row in _chosen(_clause_rows(clauses, cores), choices, ["chc"]):
            solving.prepare(clauses, row.engine)
            yield Strategy(row.name, row.weight, partial(_solve_clauses, clauses, row))
    on_formula = [*["chc"] * (clauses is None), *(set(_BACKENDS) - {"chc"}), "unfolding"]
    if clauses is None or any(name in on_formula for name, _ in choices):
        for view in goal.views():
            table = LIVENESS if has_least(_side(view, "formula").system) else SAFETY
            yield from _on_view(goal, view, _chosen(table, choices, on_formula))
    if rows := _chosen([Row(name, each.engines[0], 1) for name, each in _plugins().items()], choices, list(_plugins())):
        for view in goal.views():
            yield from _on_view(goal, view, rows)


def _choice(text: str, goal: Goal) -> tuple[str, str]:
    name, _, engine = text.partition(":")
    engines = {"unfolding": ("",), **{search.name: ("",) for search in goal.searches()}}
    known = {**engines, **{each.name: each.engines for each in (*_BACKENDS.values(), *_plugins().values())}}
    if name not in known:
        raise InputError(f"there is no back end '{name}'; choose from {', '.join(sorted(known))}")
    if engine and engine not in known[name]:
        raise InputError(f"the back end {name} has no engine '{engine}'; it has {', '.join(known[name]) or 'none'}")
    return name, engine


def _chosen(table: Sequence[Row], choices: Sequence[tuple[str, str]], backends: Sequence[str]) -> list[Row]:
    if not choices:
        return list(table)
    rows = [
        row._replace(engine=engine or row.engine, seed=0 if engine else row.seed)
        for name, engine in choices
        if name in backends
        for row in [each for each in table if each.backend == name] or [Row(name, "spacer-global", 1)]
    ]
    return _distinct(rows)


def _distinct(rows: Sequence[Row]) -> list[Row]:
    first: dict[str, Row] = {}
    for row in rows:
        first.setdefault(row.name, row)
    return list(first.values())


def _clause_rows(clauses: ClauseSet, cores: int) -> list[Row]:
    shape = features(solving.prepare(clauses, CLAUSES[0].engine).problem)
    rows = _distinct([row for row in CLAUSES if shape.issuperset(row.needs.split())])
    return _distinct([*rows, *SPARE_CLAUSES])[: max(len(rows), cores)]


@cache
def _side(view: View, side: str) -> Reduced:
    if side == "formula":
        return simplify(Reduced.of(view))
    return simplify(_side(view, "formula").then({"dual": "dual", "relaxed": "relax"}[side]))


def _on_view(goal: Goal, view: View, rows: Sequence[Row]) -> Iterator[Strategy]:
    for row in rows:
        if row.backend == "unfolding" and not view.refutes and row.side == "formula":
            yield Strategy(row.name, row.weight, partial(_find_witness, goal, view))
            continue
        reduced = _side(view, row.side)
        exact = not has_least(reduced.system) and not existentials(reduced.system)
        if row.backend == "unfolding":
            if reduced.if_invalid is not None:
                yield Strategy(row.name, row.weight, partial(_unfold, reduced))
        elif (reduced.if_valid is not None or (exact and reduced.if_invalid is not None)) and not (exact and row.rung):
            yield Strategy(row.name, row.weight, partial(_climb, reduced, row))


def _search(search: Search, session: Session) -> Evidence:
    return checker.about_witness(search.run(session.seed))


def _solve_clauses(clauses: ClauseSet, row: Row, session: Session) -> Evidence:
    session = session._replace(seed=(session.seed + row.seed) % 2**32)
    return checker.about_clauses(clauses, solving.solve(clauses, row.engine, session))


def _find_witness(goal: Goal, view: View, session: Session) -> Evidence:
    """Works on the formula as it was translated, where the ∀s still stand for the inputs."""
    return checker.about_witness(goal.witness_from(view, refute(view.system, session.seed).values))


def _unfold(reduced: Reduced, session: Session) -> Evidence:
    return checker.about_formula(reduced, "unfolding", {"moves": refute(reduced.system, session.seed).moves})


def _climb(reduced: Reduced, row: Row, session: Session) -> Evidence:
    backend = _BACKENDS.get(row.backend) or _plugins()[row.backend]
    failure = Undecided("there is no approximation to try")
    for approximation in approximations(reduced, row.rung):
        try:
            return backend.solve(approximation, row.engine, session)
        except Insufficient as insufficient:
            failure = insufficient
    raise failure
