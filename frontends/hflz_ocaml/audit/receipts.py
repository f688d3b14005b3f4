"""What the checkers have concluded about a part, kept for as long as neither the part nor hflz changes."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from hflz_ocaml.audit.cache import Cache
from hflz_ocaml.audit.history import LIKE_LIMIT
from hflz_ocaml.audit.knowledge import Entry
from hflz_ocaml.audit.parts import Part


class Outcome(NamedTuple):
    """Of one part. `cut_at` is the time limit, if a larger one would bring on further searches."""

    functions: Sequence[Entry]
    lines: int
    cut_at: float | None


def recall(cache: Cache, time_limit: float, part: Part) -> Outcome | None:
    if not (cache.is_used and part.digest and (receipt := cache.sealed(f"part {part.digest()}"))):
        return None
    outcome = Outcome(*json.loads(receipt))
    return None if outcome.cut_at and time_limit > LIKE_LIMIT * outcome.cut_at else outcome


def keep(cache: Cache, outcomes: Sequence[tuple[Part, Outcome]]) -> None:
    if cache.is_used:
        cache.seal({f"part {part.digest()}": json.dumps(outcome) for part, outcome in outcomes if part.digest})
