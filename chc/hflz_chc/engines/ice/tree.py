"""A decision tree for each predicate, grown so that the labels of its leaves satisfy every implication.

After Champion, Chiba, Kobayashi and Sato's HoIce.
"""

from math import log2

from hflz_chc.engines.ice.labels import Labels
from hflz_chc.engines.ice.samples import Samples
from hflz_chc.engines.ice.table import Cube, Table, members, shortened

_DISCOUNTS = (1.0, 0.9, 0.75, 0.6)
"""What an atom's gain is worth, by its cost."""
_ROUNDS_BETWEEN_FITS = 6
_DEEPEST_FIT = 2


class Trees:
    incremental = False

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self._labels = Labels(samples)
        self._rounds = 0
        self._n_log_n = [0.0]

    def propose(self) -> dict[Table, list[Cube]]:
        """The leaves that are labelled false."""
        labels = self._labels
        labels.reset()
        self._rounds += 1
        tables = list(self._samples.of)
        largest = max([len(table.rows) for table in tables], default=0)
        self._n_log_n += [n * log2(n) for n in range(len(self._n_log_n), largest + 1)]
        # A tree that comes early binds the later ones, so the best informed goes first.
        tables.sort(key=lambda t: -min(labels.masks[True][t].bit_count(), labels.masks[False][t].bit_count()))
        return {table: self._grow(table) for table in tables}

    def _grow(self, table: Table) -> list[Cube]:
        labels, excluded = self._labels, []
        # Generous trees are true wherever they can be. Either bias alone follows some chains of samples for ever.
        generous = self._rounds % 2 == 0
        order = sorted(range(len(table.costs)), key=table.costs.__getitem__)
        stack: list[tuple[Cube, int]] = [((), table.everything)]
        while stack:
            path, here = stack.pop()
            if labels.choose(table, here, True):
                continue
            positive, negative = self._trial(table, here, True) if generous else (0, 0)
            if not positive and labels.choose(table, here, False):
                excluded.append(self._widen(table, path, generous))
                continue
            if not positive:
                positive, negative = labels.masks[True][table] & here, labels.masks[False][table] & here
            if not (positive and negative):
                positive, negative = self._trial(table, here, not negative)
            if len(path) <= _DEEPEST_FIT and self._rounds % _ROUNDS_BETWEEN_FITS == 0:
                table.fit(self._samples.proved[table] & here)
            order += range(len(order), len(table.masks))
            atom = self._best(table, order, positive, negative)
            if atom is None:
                table.separate(next(members(positive)), next(members(negative)))
                stack.append((path, here))
                continue
            sides = [((*path, atom), here & table.masks[atom]), ((*path, ~atom), here & ~table.masks[atom])]
            stack += sorted(sides, key=lambda side: (side[1] & negative).bit_count() / side[1].bit_count())
        return list(dict.fromkeys(excluded))

    def _widen(self, table: Table, path: Cube, generous: bool) -> Cube:
        """Drop the tests that a false leaf does not need."""
        if generous:
            return shortened(path, lambda shorter: not table.inside(shorter) & ~self._labels.masks[False][table])
        return shortened(path, lambda shorter: self._labels.choose(table, table.inside(shorter), False))

    def _trial(self, table: Table, here: int, label: bool) -> tuple[int, int]:
        """The true and the false samples, if as many as possible had `label`."""
        labels, mark = self._labels, self._labels.mark()
        true, false = labels.masks[True], labels.masks[False]
        for position in members(here & ~true[table] & ~false[table]):
            if not labels.choose(table, 1 << position, label):
                labels.choose(table, 1 << position, not label)
        result = true[table] & here, false[table] & here
        labels.undo(mark)
        return result

    def _best(self, table: Table, order: list[int], positive: int, negative: int) -> int | None:
        """The atom with the highest information gain, among those that split the labelled samples."""
        masks, f = table.masks, self._n_log_n
        splits = {((masks[i] & positive).bit_count(), (masks[i] & negative).bit_count()): i for i in reversed(order)}
        good, bad = positive.bit_count(), negative.bit_count()
        splits.pop((0, 0), None)
        splits.pop((good, bad), None)
        before = f[good + bad] - f[good] - f[bad] + 0.01
        gains = {
            atom: (before - f[p + n] + f[p] + f[n] - f[good - p + bad - n] + f[good - p] + f[bad - n])
            * _DISCOUNTS[table.costs[atom]]
            for (p, n), atom in splits.items()
        }
        return max(gains, key=gains.__getitem__, default=None)
