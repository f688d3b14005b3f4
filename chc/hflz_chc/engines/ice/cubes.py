"""A conjunction of short lemmas for each predicate, repaired as implications come in. For Horn clauses only.

A sample counts as reached if it is proved, if no cube of the language holds it without a reached one, or if reached
samples imply it. A violated implication is repaired by a cube around a premise that is not reached; if there is none,
its head is reached, and the cubes around that go. This is Houdini over all the lemmas of a language, stating only
those that a query needs. When a query fails on reached samples, the language grows.
"""

from hflz_chc.engines.ice.samples import Implication, Sample, Samples
from hflz_chc.engines.ice.separation import Language, separating_cube
from hflz_chc.engines.ice.table import MINED, PLAIN, SYNTHESISED, UNUSUAL, Cube, Table, members

_LANGUAGES = (
    Language(PLAIN, 1, 1),
    Language(MINED, 2, 2),
    Language(PLAIN, 2, 2),
    Language(UNUSUAL, 3, 3),
    Language(SYNTHESISED + 1, 3, 3),
)
_FEWEST_DROPS = 5
_GROWTH_BETWEEN_FITS = 1.5


class Cubes:
    incremental = True

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self._language, *self._richer = _LANGUAGES
        self._cubes: dict[Table, list[Cube]] = {table: [] for table in samples.of}
        self._spare: dict[Table, list[Cube]] = {table: [] for table in samples.of}
        self._reached = dict.fromkeys(samples.of, 0)
        self._excluded = dict.fromkeys(samples.of, 0)
        self._fitted = dict.fromkeys(samples.of, 0)
        self._inseparable: list[Sample] = []
        self._pending: list[Implication] = []
        self._read = self._dropped = 0

    def propose(self) -> dict[Table, list[Cube]]:
        implications, excluded = self._samples.implications, self._excluded
        self._pending, self._read = implications[self._read :], len(implications)
        for table, proved in self._samples.proved.items():
            excluded[table] = self._union(table)
            self._reach(table, proved)
            if (count := self._reached[table].bit_count()) > _GROWTH_BETWEEN_FITS * self._fitted[table]:
                self._fitted[table] = count
                table.fit(self._reached[table])
        if self._dropped > _FEWEST_DROPS + sum(map(len, self._cubes.values())) // 2:
            self._clear()
        while self._pending:
            body, heads = implication = self._pending.pop()
            if not any(excluded[s.table] & s.bit for s in body) and all(excluded[s.table] & s.bit for s in heads):
                self._repair(implication)
        return self._cubes

    def _clear(self) -> None:
        """Start again from the queries, to be rid of the cubes that only served dropped ones."""
        for table, cubes in self._cubes.items():
            self._spare[table], self._cubes[table], self._excluded[table] = sorted(cubes, key=len), [], 0
        self._pending = [each for each in self._samples.implications if not each.heads]
        self._dropped = 0

    def _repair(self, implication: Implication) -> None:
        premises = [each for each in implication.body if not self._reached[each.table] & each.bit]
        for find in self._old_cube, self._new_cube:
            if options := [(each.table, cube) for each in premises if (cube := find(each)) is not None]:
                self._exclude(*min(options, key=lambda option: len(option[1])))
                return
        self._inseparable += premises
        for sample in (*premises, *implication.heads):
            self._reach(sample.table, sample.bit)
        if not implication.heads:
            self._enrich()

    def _old_cube(self, sample: Sample) -> Cube | None:
        """The teachers already hold such a cube, and may have proofs about it."""
        table = sample.table
        for cube in self._spare[table]:
            if (inside := table.inside(cube)) & sample.bit and not inside & self._reached[table]:
                return cube
        return None

    def _new_cube(self, sample: Sample) -> Cube | None:
        table = sample.table
        return separating_cube(table, sample.bit, self._reached[table], self._excluded[table], self._language)

    def _exclude(self, table: Table, cube: Cube) -> None:
        self._cubes[table].append(cube)
        inside = table.inside(cube)
        for position in members(inside & ~self._excluded[table]):
            self._pending += self._samples.of[table][position].sources
        self._excluded[table] |= inside

    def _reach(self, table: Table, mask: int) -> None:
        self._reached[table] |= mask
        before = self._excluded[table]
        if before & mask:
            kept = [cube for cube in self._cubes[table] if not table.inside(cube) & mask]
            self._dropped += len(self._cubes[table]) - len(kept)
            self._cubes[table] = kept
            self._excluded[table] = self._union(table)
            for position in members(before & ~self._excluded[table]):
                self._pending += self._samples.of[table][position].uses

    def _enrich(self) -> None:
        """Take the next language. After the last, add atoms where none helps, or else allow longer cubes."""
        if self._richer:
            self._language = self._richer.pop(0)
        elif not any(self._separate_from_twin(sample) for sample in self._inseparable):
            self._language = self._language._replace(width=self._language.width + 1)
        self._inseparable = []
        self._reached.update(self._samples.proved)
        self._clear()

    def _separate_from_twin(self, sample: Sample) -> bool:
        table = sample.table
        twins = self._reached[table] & ~sample.bit
        for mask in table.masks:
            twins &= mask if mask & sample.bit else ~mask
        if twins:
            table.separate(sample.position, next(members(twins)))
        return bool(twins)

    def _union(self, table: Table) -> int:
        mask = 0
        for cube in self._cubes[table]:
            mask |= table.inside(cube)
        return mask
