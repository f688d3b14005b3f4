"""The vocabulary for linked structures in a heap, which has an array for each field and one for the types.

∀k. p ≤ k ≤ size ∧ type[k] = node ⇒ next[k] = 0 ∨ k < next[k]

Nodes are numbered as they are made. So a list without a cycle usually has all its links in one direction.
"""

from collections.abc import Sequence

from hflz_chc.engines.quantified.miniature import Miniature
from hflz_chc.engines.quantified.roles import Roles
from hflz_chc.engines.quantified.vocabulary import K, Vocabulary, reads_of
from hflz_chc.terms import INT, Predicate, Term, eq, free_variables, le, lt, not_, num, or_, plus, select, substitute

_FIRST_NODES = list(map(num, (1, 2, 3)))
"""They often have roles of their own."""

_NULL = num(0)


class Links(Vocabulary):
    """Of the clauses it takes only the `tests` of control, since their other phrases are about neighbours in memory."""

    def __init__(self, predicate: Predicate, tests: Sequence[Term], roles: Roles, miniature: Miniature) -> None:
        super().__init__(predicate, {}, roles, miniature)
        self.cells = [select(each, K) for each in self.rows if each.sort.args[1] is INT]
        self.bounds = list(dict.fromkeys([*self.bounds, *_FIRST_NODES]))
        self.classes = [eq(cell, tag) for cell in self.cells for tag in roles.tags(predicate, cell.args[0])]
        self.mined = set(self.classes)
        self._links = [each for each in self.cells if not roles.tags(predicate, each.args[0])]
        controls = [each for each in tests if not reads_of(each) and {*free_variables(each)}.isdisjoint(self.indices)]
        nulls = [eq(each, _NULL) for each in self.indices]
        self._switches = [*nulls, *map(not_, nulls), *controls]

    def switches(self) -> list[Term]:
        return self._switches

    def facts(self) -> list[Term]:
        tests = [test(each, node) for each in self.indices for node in _FIRST_NODES for test in (eq, le)]
        return list(dict.fromkeys([*super().facts(), *tests, *map(not_, tests)]))

    def claims(self) -> list[Term]:
        found = list(self.classes)
        for link in self._links:
            found += [eq(link, each) for each in (_NULL, *_FIRST_NODES, *self.indices)]
            targets = [lt(K, link), lt(link, K), le(_NULL, link), eq(link, plus(K, 1)), eq(link, plus(K, -1))]
            targets += [order(link, each) for each in self.indices for order in (le, lt)]
            targets += [not_(eq(link, each)) for each in (*_FIRST_NODES, *self.indices)]
            targets += [substitute(each, {K: link}) for each in self.classes]
            found += [or_([eq(link, _NULL), each]) for each in targets]
        return found

    def pairs(self) -> list[Term]:
        return []
