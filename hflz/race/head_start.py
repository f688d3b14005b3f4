"""Spacer on the text of clauses. For a large file it starts on a spare core, before the host has read anything."""

import signal
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from hflz.race.processes import Channel, Child, limit_cpu
from hflz.race.request import Request
from hflz_chc.evidence import Undecided

if TYPE_CHECKING:
    from hflz.certificate.checker import Evidence
    from hflz_chc.clauses import ClauseSet
    from hflz_chc.engines.engine import Session
    from hflz_chc.smt.searches.scripts import Hint

_LARGE = 300_000
_OPENING = 10_000
"""The characters among which a script names its logic."""

_SECONDS, _SECONDS_FOR_A_MEGABYTE = 1.5, 0.5
"""Of CPU time. After that, the engines that work on hflz's own clauses have the better chance."""

_AT_ONCE = 0.001

_EFFORT = 5_000_000
"""About as long, for a small file."""


class HeadStart:
    """Spacer runs in the `child`, if there is one. The schedule's rows may need its `features`."""

    def __init__(self, request: Request, language: str) -> None:
        is_wanted = language == "smt2" and not request.backends and not request.is_open
        self._script = request.text if is_wanted and "HORN" in request.text[:_OPENING] else ""
        is_early = len(self._script) >= _LARGE and request.jobs > 1
        self.child = Child["Hint", None](self._search) if is_early else None
        self.features = {"head-start"} if is_early else {"text"} if self._script else set()

    def cancel(self) -> None:
        if self.child:
            self.child.end()
            self.child = None

    def release(self) -> None:
        """Other strategies are ready for the child's core."""
        if self.child:
            with suppress(BrokenPipeError):
                self.child.send(None)

    def _search(self, host: Channel[None, "Hint"]) -> None:
        from hflz_chc.smt.searches.scripts import hint_from

        threading.Thread(target=self._limit, args=[host], daemon=True).start()
        hint = hint_from(self._script)
        signal.signal(signal.SIGPROF, signal.SIG_IGN)
        host.send(hint)

    def _limit(self, host: Channel[None, "Hint"]) -> None:
        host.receive()
        seconds = _SECONDS + _SECONDS_FOR_A_MEGABYTE * len(self._script) / 1e6
        limit_cpu(max(seconds - time.process_time(), _AT_ONCE))

    def run(self, clauses: "ClauseSet", session: "Session") -> "Evidence":
        from hflz.certificate.checker import about_clauses
        from hflz_chc.engines.spacer.hinted import from_hint
        from hflz_chc.smt.searches.scripts import hint_from

        hint = next(iter(self.child), None) if self.child else hint_from(self._script, _EFFORT)
        if hint is None:
            raise Undecided("Spacer had no quick answer")
        return about_clauses(clauses, from_hint(clauses, hint, session))
