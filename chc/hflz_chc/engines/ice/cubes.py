"""A conjunction of short lemmas for each predicate, repaired as implications come in.

A sample counts as reached if it is proved, if no cube of the language holds it without a reached one, or if reached
samples imply it. A violated implication is repaired by a cube around a premise that is not reached; if there is none,
its head is reached, and the cubes around that go. This is Houdini over all the lemmas of a language, stating only
those that a query needs. When a query fails on reached samples, the language grows.

Of several heads, one is picked to be reached. A failure may then be the fault of the picks, so others get their turn
before the language grows.
"""

from collections import Counter

from hflz_chc.engines.ice.labels import Labels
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
        self._read = self._dropped = self._failures = 0
        self._most_heads = 1
        self._labels = Labels(samples)
        self._picks: list[Sample] = []
        self._blame: Counter[Sample] = Counter()

    def propose(self) -> dict[Table, list[Cube]]:
        implications, excluded = self._samples.implications, self._excluded
        self._pending, self._read = implications[self._read :], len(implications)
        self._most_heads = max([self._most_heads, *[len(each.heads) for each in self._pending]])
        if self._most_heads > 1:
            self._confirm_picks()
        for table, proved in self._certain().items():
            excluded[table] = self._union(table)
            self._reach(table, proved)
            if (count := self._reached[table].bit_count()) > _GROWTH_BETWEEN_FITS * self._fitted[table]:
                self._fitted[table] = count
                for samples in {self._reached[table], proved}:
                    table.fit(samples)
        if self._dropped > _FEWEST_DROPS + sum(map(len, self._cubes.values())) // 2:
            self._clear()
        while self._pending:
            body, heads = implication = self._pending.pop()
            if not any(excluded[s.table] & s.bit for s in body) and all(excluded[s.table] & s.bit for s in heads):
                self._repair(implication)
        return self._cubes

    def _certain(self) -> dict[Table, int]:
        """The samples that follow from the facts and the picks."""
        return self._labels.masks[True] if self._most_heads > 1 else self._samples.proved

    def _confirm_picks(self) -> None:
        """Withdraw those that the new implications rule out."""
        self._labels.reset()
        picks = self._picks
        self._picks = [each for each in picks if self._labels.choose(each.table, each.bit, True)]
        if len(self._picks) < len(picks):
            self._retreat()

    def _retreat(self) -> None:
        self._inseparable = []
        self._reached.update(self._certain())
        self._fitted = dict.fromkeys(self._fitted, 0)
        self._clear()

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
        reached = implication.heads if len(implication.heads) < 2 else self._pick(implication.heads)
        for sample in (*premises, *reached):
            self._reach(sample.table, sample.bit)
        if not reached:
            self._fail()

    def _pick(self, heads: tuple[Sample, ...]) -> tuple[Sample, ...]:
        """The head that has had the least part in failures, unless the labels allow none."""
        for head in sorted(heads, key=self._blame.__getitem__):
            if self._labels.choose(head.table, head.bit, True):
                self._picks.append(head)
                for table, certain in self._certain().items():
                    self._reach(table, certain)
                return (head,)
        return ()

    def _fail(self) -> None:
        self._failures += 1
        if not self._picks or self._failures >= self._most_heads:
            self._failures = 0
            self._enrich()
        if self._picks:
            self._blame.update(self._picks)
            self._picks = []
            self._labels.reset()
        self._retreat()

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
