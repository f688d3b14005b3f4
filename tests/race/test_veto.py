"""A proof skips the goal's veto only if the child that ran it has said that it found nothing."""

import os
import socket

import pytest

from hflz.frontend import Search, Witness
from hflz.race import veto
from hflz_chc.evidence import Undecided


def finds_nothing(seed):
    raise Undecided("no failure")


def sockets():
    """At their end these count as readable, as the pipes of some systems do."""
    return [each.detach() for each in socket.socketpair()]


@pytest.mark.parametrize("pipe", [os.pipe, sockets])
@pytest.mark.parametrize("search", [finds_nothing, Witness, os._exit], ids=["nothing", "failure", "crash"])
def test_only_a_veto_that_gives_up_clears_a_proof(search, pipe, monkeypatch):
    monkeypatch.setattr(os, "pipe", pipe)
    monkeypatch.setattr(veto, "veto_of", lambda goal: Search("veto", search, 1))
    early = veto.EarlyVeto(None, jobs=2)
    with early.child:
        assert [early.is_cleared(), early.is_cleared()] == [search is finds_nothing] * 2
