"""Store the examples of ICE learning, which are ground instances of the clauses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz_chc.engines.ice.table import Table, Values
from hflz_chc.evidence import Fact, Trace
from hflz_chc.terms import Predicate

Example = tuple[Predicate, Values]


class Sample:
    """A row of a table, and the implications that have it as a premise (`uses`) or as a head (`sources`)."""

    __slots__ = ("bit", "position", "proof", "sources", "table", "uses")

    def __init__(self, table: Table, position: int) -> None:
        self.table, self.position, self.bit = table, position, 1 << position
        self.uses: list[Implication] = []
        self.sources: list[Implication] = []
        self.proof: Implication | None = None


class Implication(NamedTuple):
    """A model that holds the whole body holds one of the heads."""

    body: tuple[Sample, ...]
    heads: tuple[Sample, ...]


class Samples:
    """Keeps track of the samples that are `proved`, and of a `refutation`: a query whose premises all are."""

    def __init__(self, tables: Mapping[Predicate, Table]) -> None:
        self.tables = tables
        self.of: dict[Table, list[Sample]] = {table: [] for table in tables.values()}
        self.implications: list[Implication] = []
        self.proved = dict.fromkeys(self.of, 0)
        self.refutation: Implication | None = None
        self._samples: dict[Example, Sample] = {}
        self._seen: set[Implication] = set()

    def add(self, body: Sequence[Example], heads: Sequence[Example]) -> bool:
        """Whether the implication is new."""
        implication = Implication(self._intern(body), self._intern(heads))
        if implication in self._seen or not set(implication.body).isdisjoint(implication.heads):
            return False
        self._seen.add(implication)
        self.implications.append(implication)
        for sample in implication.body:
            sample.uses.append(implication)
        for sample in implication.heads:
            sample.sources.append(implication)
        pending = [implication]
        for each in pending:
            if all(premise.proof is not None for premise in each.body):
                if not each.heads:
                    self.refutation = each
                elif len(each.heads) == 1 and (head := each.heads[0]).proof is None:
                    head.proof = each
                    self.proved[head.table] |= head.bit
                    pending += head.uses
        return True

    def _intern(self, examples: Sequence[Example]) -> tuple[Sample, ...]:
        for example in examples:
            if example not in self._samples:
                table = self.tables[example[0]]
                self._samples[example] = Sample(table, table.add(example[1]))
                self.of[table].append(self._samples[example])
        return tuple(dict.fromkeys(self._samples[example] for example in examples))


def trace(refutation: Implication) -> Trace:
    facts: list[Fact] = []
    numbers: dict[Sample, int] = {}
    stack = list(refutation.body)
    while stack:
        sample = stack[-1]
        assert sample.proof is not None
        if missing := [premise for premise in sample.proof.body if premise not in numbers]:
            stack += missing
        elif stack.pop() not in numbers:
            numbers[sample] = len(facts)
            facts.append(Fact(sample.table.ground(sample.position), tuple(numbers[p] for p in sample.proof.body)))
    return Trace([*facts, Fact(None, tuple(numbers[premise] for premise in refutation.body))])
