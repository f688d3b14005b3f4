"""Remember how many rounds an audit finishes within its time limit.

An edited function gets no more than it would from cold.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hflz_chc.support.source import Source
from hflz_ocaml.audit.cache import Cache
from hflz_ocaml.audit.history import LIKE_LIMIT


class Frontier(NamedTuple):
    """The number of a round, and for each method the highest rank of a job that it has begun there."""

    round: int
    ranks: Mapping[str, float]


class Reach:
    """It has a `frontier` if the limit has cut short an audit of these paths, with about as much time for a line."""

    def __init__(self, cache: Cache, sources: Sequence[Source], seconds_for_a_line: float) -> None:
        self._cache, self._share = cache, seconds_for_a_line
        self._key = f"reach {[os.path.realpath(each.name) for each in sources]!a}"
        self.frontier = None
        with suppress(ValueError, TypeError):
            share, number, ranks = json.loads(cache.get(self._key.encode(), self._key) or "")
            if seconds_for_a_line <= LIKE_LIMIT * share:
                self.frontier = Frontier(int(number), {name: float(rank) for name, rank in dict(ranks).items()})

    def note(self, frontier: Frontier | None) -> None:
        if frontier and not self.frontier:
            self._cache.put(self._key.encode(), self._key, json.dumps([self._share, *frontier]))
