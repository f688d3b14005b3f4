"""The schedule: which strategies run on a problem of which shape, in which order, and with what share of the time.

The rows are in `schedule.tsv`, which `benchmarks/schedule` computes from recorded runs.
"""

import os
from collections.abc import Iterable, Set
from functools import cache
from typing import NamedTuple

from hflz.logic.formulas import Quantifier
from hflz.logic.system import System
from hflz.passes.quantifiers import existentials
from hflz_chc.clauses import ClauseSet
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import BOOL, INT, Sort, datatype_groups
from hflz_chc.terms.folds import contained
from hflz_chc.terms.term import RECORDS

TABLES = os.path.join(os.path.dirname(__file__), "schedule.tsv")

_SMALL_SIZE = 80
_COMPACT_SIZE = 300
_FEW_PARAMETERS = 5
_FEW_CLAUSES = 30


class Row(NamedTuple):
    """`side` is the `formula`, its `dual`, the formula `relaxed` to ν, or a program's `inputs`. It may also be
    the formula or its dual with `large` witnesses, or the formula with its searches left `recursive`, not read as ∃,
    or with its closures `opened`, so that a ranking sees the integers in them, or `plain`, with nothing inlined.
    Where clauses have bit-vectors, a row works on the `integers` that stand for them, unless it says `words`.
    Likewise it works on the fields of datatypes without recursion, unless it says `records`.

    `mu` says how μ and ∃ are removed: `bound`, `rank` or `fold`. `rung` is the first bound to try.
    A row is used if the problem has every feature that it `needs`. `seed` is added to the user's. Of a goal's views,
    it works on that at position `view`. `listed` is its name in the tables and in recorded runs.
    """

    backend: str
    engine: str
    weight: float
    side: str = "formula"
    rung: int = 0
    needs: str = ""
    seed: int = 0
    mu: str = "bound"
    view: int = 0
    listed: str = ""

    @property
    def name(self) -> str:
        notes = {self.side: self.side != "formula", f"rung {self.rung}": self.rung, f"seed +{self.seed}": self.seed}
        notes[self.mu] = self.mu != "bound"
        remarks = ", ".join(note for note, applies in notes.items() if applies)
        return self.backend + (f":{self.engine}" if self.engine else "") + (f" ({remarks})" if remarks else "")


def features(problem: ClauseSet) -> set[str]:
    """The shape of clauses after preprocessing."""
    sorts = [sort for predicate in problem.predicates for sort in predicate.sorts]
    has_data = bool(datatype_groups(sorts)) or any(each.constraint.has & RECORDS for each in problem.clauses)
    flags = max((predicate.sorts.count(BOOL) for predicate in problem.predicates), default=0)
    return {
        "linear" if problem.is_linear else "branching",
        "many-flags" if flags > 9 else "few-flags" if flags else "no-flags",
        *{sort.kind for sort in sorts},
        *(["records"] if has_data and not _has_trees(sorts) else []),
        *(["integers"] if all(sort in (INT, BOOL) for sort in sorts) else []),
        "trees" if _has_trees(sorts) else "no-trees",
        *(["only-data"] if all(sort is BOOL or sort.group for sort in sorts) else []),
        *(["few-clauses"] if len(problem.clauses) <= _FEW_CLAUSES else []),
    }


def _has_trees(sorts: Iterable[Sort]) -> bool:
    """Whether a recursive datatype is among the sorts, or inside one."""
    return any(inner in contained(inner) for sort in set(sorts) for inner in contained(sort))


def formula_features(system: System, written: System) -> set[str]:
    """The shape of a formula after simplification. It also counts as small if only inlining has made it larger."""
    size = min(each.goal.size + sum(equation.body.size for equation in each.equations) for each in (system, written))
    sorts = [param for each in system.equations for param in each.ref.type.params if isinstance(param, Sort)]
    is_small = size <= _SMALL_SIZE and all(len(each.params) <= _FEW_PARAMETERS for each in system.equations)
    return {
        "first-order" if system.order <= 1 else "higher-order",
        *(["existential"] if existentials(system) else []),
        *(["loop-free"] if not cycles(system.calls()) else []),
        *(["quantifier-free"] if not any(isinstance(each, Quantifier) for each in system.subformulas()) else []),
        *(["small"] if is_small else []),
        *(["compact"] if size <= _COMPACT_SIZE else []),
        *(["trees"] if _has_trees(sorts) else []),
    }


@cache
def tables() -> dict[str, list[Row]]:
    """The rows for `clauses`, for formulas without μ (`safety`) and with it (`liveness`), and for goals with several
    views, of which the later ones know more (`safety-of-data`, `liveness-of-data`).
    """
    found: dict[str, list[Row]] = {}
    with open(TABLES, encoding="utf-8") as file:
        for line in file.readlines()[1:]:
            table, backend, engine, side, rung, mu, view, needs, weight = line.split("\t")
            row = Row(backend, engine, float(weight), side, int(rung), needs, 0, mu, int(view))
            found.setdefault(table, []).append(row._replace(listed=row.name + (f" on view {view}" if row.view else "")))
    return found


def fitting(rows: Iterable[Row], shape: Set[str]) -> list[Row]:
    """Of several rows for one strategy, the first that applies counts."""
    first: dict[str, Row] = {}
    for row in rows:
        if shape >= set(row.needs.split()):
            first.setdefault(row.listed, row)
    return list(first.values())


def rows_for(table: str, shape: Set[str] = frozenset()) -> list[Row]:
    return fitting(tables()[table], shape)


SPARE_CLAUSES = [
    Row("chc", engine, 0.5, seed=seed)
    for seed in range(5)
    for engine in ("spacer-uninlined", "spacer", "spacer-global")
]
"""For the cores that are left over."""

FURTHER = [
    Row("refinement", "precise", 0.6),
    Row("refinement", "precise", 0.5, view=1),
    Row("refinement", "tables", 0.4),
    Row("refinement", "tables", 0.4, view=1),
]
"""For the further views of a goal."""

PURE = [Row("pure", "formula", 1), Row("pure", "dual", 1)]
GAME = Row("pure", "game", 1)
"""The second row differs from the first only if both μ and ν occur."""

ON_REQUEST = [
    Row("abstraction", "specialised", 0.7),
    Row("abstraction", "plain", 0.3),
    Row("abstraction", "guards", 0.5, "inputs"),
]
"""These join only when `--backend` names their back end."""

FOR_COQ = {
    holds: [
        Row("chc", "spacer-global", 1, side),
        Row("refinement", "spacer-global", 0.7, side),
        Row("chc", "alternate", 0.7, side, mu="rank"),
        Row("chc", "spacer-global", 0.5, side, rung=1),
    ]
    for holds, side in ((True, "plain"), (False, "dual, plain"))
}
"""By the verdict that is to be exported. Some ways to inline a formula with μ have no translation."""

REFUTERS_FOR_COQ = [Row("unfolding", "symbolic", 1), Row("unfolding", "runs", 0.7), Row("unfolding", "derivation", 0.7)]
"""These work on the formula as it is stated."""
