"""Runs a goal's veto on a spare core while the host is still importing, so that a proof need not wait for it."""

import fcntl
import select
import termios
from functools import partial

from hflz.frontend import Goal, Goals, Search
from hflz.frontend.programs import veto_of
from hflz.race.processes import Channel, Child
from hflz_chc.evidence import Undecided


class EarlyVeto:
    def __init__(self, goal: Goal | Goals, jobs: int) -> None:
        self.child = Child[None, None](partial(_run, veto)) if jobs > 1 and (veto := veto_of(goal)) else None

    def is_cleared(self) -> bool:
        """Waits for the child. Nobody takes its message out of the pipe, so any number of workers may ask."""
        if self.child is None:
            return False
        poll = select.poll()
        poll.register(self.child.reading, select.POLLIN)
        poll.poll()
        # Outside Linux the end of a pipe may count as input, so only the number of bytes in it tells.
        return any(fcntl.ioctl(self.child.reading, termios.FIONREAD, bytes(4)))


def _run(veto: Search, host: Channel[None, None]) -> None:
    """It sends a message only if it finds nothing."""
    try:
        veto.run(0)
    except Undecided:
        host.send(None)
