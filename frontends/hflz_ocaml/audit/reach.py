"""How many rounds the time limit allows for some paths. An edited function gets no more than it would from cold."""

import json
import os
from collections.abc import Sequence

from hflz_chc.source import Source
from hflz_ocaml.audit.cache import Cache
from hflz_ocaml.audit.history import LIKE_LIMIT

_LEAST_ROUNDS = 5
"""An audit that was cut short before this round may only have met a busy machine."""


class Reach:
    """`rounds` is `None` unless the limit has cut short an audit of these paths, with about as much time for a line."""

    def __init__(self, cache: Cache, sources: Sequence[Source], seconds_for_a_line: float) -> None:
        self._cache, self._share = cache, seconds_for_a_line
        self._key = f"reach {[os.path.realpath(each.name) for each in sources]}"
        share, rounds = json.loads(cache.sealed(self._key) or "[0, null]")
        self.rounds: int | None = rounds if seconds_for_a_line <= LIKE_LIMIT * share else None

    def note(self, round: int) -> None:
        """The time limit has come in this round."""
        if self.rounds is None:
            self._cache.seal({self._key: json.dumps([self._share, max(round, _LEAST_ROUNDS)])})
