"""New predicates from spurious paths.

Each step of a path gives a Horn clause, and any solution gives predicates that rule the path out. With a new unknown
at every step the clauses have no recursion, and their solutions tend to count the steps: x = 1, x = 2, ... So steps
share their unknowns for as long as a solution exists, as in MoCHi, and all paths so far are solved together.
"""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from enum import IntEnum

from hflz.backends.abstraction.paths import Frame, Path
from hflz.backends.abstraction.solutions import solution
from hflz.backends.backend import Insufficient
from hflz.certificate.abstraction.outline import Parameter
from hflz.certificate.abstraction.translation import Predicates
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Undecided
from hflz_chc.support.graphs import components
from hflz_chc.terms import Predicate, Term

_SINGLE_EFFORT = 300_000
_LAST_EFFORT = 10_000_000


class Sharing(IntEnum):
    """Which calls share an unknown."""

    TEMPLATE = 0
    """All of one template."""
    ENTRY = 1
    """Those within one recursion that was entered through the same sites."""
    SITE = 2
    """Those among them that are made at the same site."""
    NONE = 3


class Discovery:
    """`effort` is what Spacer may spend, in Z3's units, on one attempt at all paths together."""

    def __init__(self, system: System, starting: Predicates, effort: int, seed: int) -> None:
        self._groups = {name: i for i, group in enumerate(components(system.calls())) for name in group}
        self._effort, self._seed = effort, seed
        self._paths: list[Path] = []
        self._sharing = Sharing.TEMPLATE
        """For all paths together. It only grows, since more paths cannot make a solution appear."""
        self._kept = joined([starting])
        self.predicates = self._kept

    def refine(self, path: Path) -> None:
        """Rule out `path` and all earlier ones. A joint solution replaces the one before, so predicates stay few."""
        self._paths.append(path)
        if self._sharing is not Sharing.NONE:
            for sharing, clauses in self._attempts(self._paths, self._sharing):
                self._sharing = sharing
                with suppress(Undecided):
                    if sharing is not Sharing.NONE and (found := self._solve(clauses, self._effort)) is not None:
                        self.predicates = joined([self._kept, found])
                        return
        for sharing, clauses in self._attempts([path], Sharing.TEMPLATE):
            try:
                found = self._solve(clauses, _LAST_EFFORT if sharing is Sharing.NONE else _SINGLE_EFFORT)
            except Undecided:
                if sharing is Sharing.NONE:
                    raise
                continue
            if found is not None:
                self.predicates = joined([self.predicates, found])
                return
        raise Insufficient("no predicates on the parameters rule out a spurious counterexample")

    def _attempts(self, paths: list[Path], first: Sharing) -> Iterator[tuple[Sharing, ClauseSet]]:
        """Leaves out a way of sharing that separates no more calls than the one before."""
        count = -1
        for sharing in list(Sharing)[first:]:
            copies: dict[Hashable, int] = {}
            clauses = ClauseSet.of(
                dict.fromkeys(each for path in paths for each in self._clauses(path, sharing, copies))
            )
            if len(clauses.predicates) > count or sharing is Sharing.NONE:
                yield sharing, clauses
            count = len(clauses.predicates)

    def _clauses(self, path: Path, sharing: Sharing, copies: dict[Hashable, int]) -> Iterator[Clause]:
        """`copies` numbers the contexts that tell calls apart."""
        entries: dict[Frame, int] = {}
        contexts: dict[Frame, int] = {}
        assumed: dict[Frame, Term] = {}
        for (frame, site), (callee, _) in zip(path, path[1:] + path[:1], strict=True):
            body = tuple([assumed[each] for each in frame.chain if each in assumed])
            guard = terms.and_(site.place.guards)
            if site.call is None:
                yield Clause(body, guard, None)
                return
            root, target = frame.chain[0], site.call.callee
            context = entries.get(root, -1)
            if isinstance(target, str):
                if self._groups[target] != self._groups.get(root.block.template.predicate.name):
                    context = copies.setdefault(("entry", context, site), len(copies))
                entries[callee] = context
            elif isinstance(target, Parameter):
                context = contexts[frame.chain[target.depth]]
            told_apart = {Sharing.TEMPLATE: None, Sharing.ENTRY: context, Sharing.SITE: (context, site)}
            key = told_apart.get(sharing, callee)
            contexts[callee] = context if sharing is Sharing.ENTRY else copies.setdefault(key, len(copies))
            if isinstance(target, str | Parameter):
                name, sorts = site.call.template.predicate
                unknown = Predicate(f"{name}#{contexts[callee]}", sorts)
                assumed[callee] = terms.apply(unknown, callee.block.data)
                yield Clause(body, guard, terms.apply(unknown, site.call.data))

    def _solve(self, clauses: ClauseSet, effort: int) -> Predicates | None:
        definitions = solution(clauses, effort, self._seed)
        if definitions is None:
            return None
        return joined({each.name.rpartition("#")[0]: terms.conjuncts(body)} for each, body in definitions.items())


def joined(tables: Iterable[Predicates]) -> Predicates:
    union: dict[str, dict[Term, None]] = {}
    for table in tables:
        for name, listed in table.items():
            union.setdefault(name, {}).update({each: None for each in listed if each.op != "const"})
    return {name: list(listed) for name, listed in union.items()}
