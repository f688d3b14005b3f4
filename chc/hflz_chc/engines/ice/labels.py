"""A partial choice of the samples that a candidate holds, which can be completed to satisfy the implications."""

from collections.abc import Iterable

from hflz_chc.engines.ice.samples import Implication, Sample, Samples
from hflz_chc.engines.ice.table import Table, members
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, Term, not_, or_, var


class NoModel(Undecided):
    """With disjunctive heads this may take cases to see, which a derivation cannot express."""

    def __init__(self) -> None:
        super().__init__("the clauses have no model")


class Labels:
    """Unit propagation decides Horn implications. Once one has several heads, a SAT solver confirms each choice."""

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self.masks = {False: dict.fromkeys(samples.of, 0), True: dict.fromkeys(samples.of, 0)}
        """The samples of each table that have each label."""
        self._labels: dict[Sample, bool] = {}
        self._choices: list[Sample] = []
        self._forced = self._read = 0
        self._solver: Solver | None = None
        self._literals: dict[Sample, tuple[Term, Term]] = {}

    def reset(self) -> None:
        """Forget every choice, and take in the new implications."""
        self.undo((self._forced, 0))
        implications = self._samples.implications
        new, self._read = implications[self._read :], len(implications)
        consistent = self._propagate(list(new))
        self._forced = len(self._labels)
        if self._solver is None and any(len(each.heads) > 1 for each in new):
            self._solver, new = Solver(), implications
        if self._solver is not None:
            for body, heads in new:
                literals = [*[self._literal(s, False) for s in body], *[self._literal(s, True) for s in heads]]
                self._solver.add([or_(literals)])
        if not consistent or not self._completable():
            raise NoModel

    def mark(self) -> tuple[int, int]:
        return len(self._labels), len(self._choices)

    def undo(self, mark: tuple[int, int]) -> None:
        while len(self._labels) > mark[0]:
            sample, label = self._labels.popitem()
            self.masks[label][sample.table] ^= sample.bit
        del self._choices[mark[1] :]

    def choose(self, table: Table, mask: int, label: bool) -> bool:
        """Give all these samples the label, or change nothing and return `False`."""
        if mask & self.masks[not label][table]:
            return False
        mark, rows = self.mark(), self._samples.of[table]
        chosen = [rows[position] for position in members(mask & ~self.masks[label][table])]
        self._choices += chosen
        if not chosen or (
            self._propagate([each for sample in chosen for each in self._set(sample, label)]) and self._completable()
        ):
            return True
        self.undo(mark)
        return False

    def _set(self, sample: Sample, label: bool) -> Iterable[Implication]:
        """Returns the implications that may now force a label."""
        self._labels[sample] = label
        self.masks[label][sample.table] |= sample.bit
        return sample.uses if label else sample.sources

    def _propagate(self, pending: list[Implication]) -> bool:
        label_of = self._labels.get
        for body, heads in pending:
            ways = [(sample, False) for sample in body if not label_of(sample)]
            ways += [(sample, True) for sample in heads if label_of(sample, True)]
            if not ways:
                return False
            if len(ways) == 1 and label_of(ways[0][0]) is None:
                pending += self._set(*ways[0])
        return True

    def _completable(self) -> bool:
        return self._solver is None or self._solver.satisfiable(
            [self._literal(sample, self._labels[sample]) for sample in self._choices]
        )

    def _literal(self, sample: Sample, label: bool) -> Term:
        if sample not in self._literals:
            holds = var(f"sample!{len(self._literals)}", BOOL)
            self._literals[sample] = not_(holds), holds
        return self._literals[sample][label]
