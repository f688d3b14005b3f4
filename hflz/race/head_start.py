"""Spacer on the text of clauses. For a large file it starts on a spare core, before the host has read anything."""

import json
import os
import signal
import threading
import time
from functools import partial
from typing import TYPE_CHECKING

from hflz.race.processes import fork, send_signal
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
    """`processes` has the child that runs Spacer, if there is one. The schedule's rows may need its `features`."""

    def __init__(self, request: Request, language: str) -> None:
        self.processes: list[int] = []
        is_wanted = language == "smt2" and not request.backends and not request.is_open
        self._script = request.text if is_wanted and "HORN" in request.text[:_OPENING] else ""
        if len(self._script) >= _LARGE and request.jobs > 1:
            self._reading, writing = os.pipe()
            self._awaiting, self._releasing = os.pipe()
            self.processes.append(fork(partial(self._write, writing)))
            os.close(writing)
        self.features = {"head-start"} if self.processes else {"text"} if self._script else set()

    def cancel(self) -> None:
        while self.processes:
            send_signal(process := self.processes.pop(), signal.SIGKILL)
            os.waitpid(process, 0)

    def release(self) -> None:
        """Other strategies are ready for the child's core."""
        if self.processes:
            os.write(self._releasing, b"!")

    def _write(self, writing: int) -> None:
        from hflz_chc.smt.searches.scripts import hint_from

        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        threading.Thread(target=self._limit, daemon=True).start()
        text = json.dumps(hint_from(self._script))
        signal.signal(signal.SIGPROF, signal.SIG_IGN)
        with open(writing, "w", encoding="ascii") as pipe:
            pipe.write(text)

    def _limit(self) -> None:
        os.read(self._awaiting, 1)
        seconds = _SECONDS + _SECONDS_FOR_A_MEGABYTE * len(self._script) / 1e6
        signal.setitimer(signal.ITIMER_PROF, max(seconds - time.process_time(), _AT_ONCE))

    def _read(self) -> "Hint":
        from hflz_chc.smt.searches.scripts import Hint

        with open(self._reading, encoding="ascii") as pipe:
            if not (text := pipe.read()):
                raise Undecided("Spacer had no quick answer")
        return Hint(*json.loads(text))

    def run(self, clauses: "ClauseSet", session: "Session") -> "Evidence":
        from hflz.certificate.checker import about_clauses
        from hflz_chc.engines.spacer.hinted import from_hint
        from hflz_chc.smt.searches.scripts import hint_from

        hint = self._read() if self.processes else hint_from(self._script, _EFFORT)
        return about_clauses(clauses, from_hint(clauses, hint, session))
