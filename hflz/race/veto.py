"""Runs a goal's veto on a spare core while the host is still loading Z3, so that a proof need not wait for it."""

import os
import select

from hflz.frontend import Goal, Goals, Search
from hflz.frontend.programs import veto_of
from hflz.race.processes import fork
from hflz_chc.evidence import Undecided


class EarlyVeto:
    """`processes` has the child that runs it, if there is one."""

    def __init__(self, goal: Goal | Goals, jobs: int) -> None:
        self.processes: list[int] = []
        if jobs > 1 and (veto := veto_of(goal)):
            self._reading, writing = os.pipe()
            self.processes.append(fork(lambda: _run(veto, writing)))
            os.close(writing)

    def is_cleared(self) -> bool:
        """Waits for the child. Nobody takes its byte out of the pipe, so any number of workers may ask."""
        if not self.processes:
            return False
        poll = select.poll()
        poll.register(self._reading, select.POLLIN)
        return bool(poll.poll()[0][1] & select.POLLIN)


def _run(veto: Search, writing: int) -> None:
    try:
        veto.run(0)
    except Undecided:
        os.write(writing, b".")
