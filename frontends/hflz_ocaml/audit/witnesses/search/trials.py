"""Runs of client programs for a search: what they cost, what they cover, and where they fail."""

from collections.abc import Mapping
from typing import NamedTuple

from hflz_ocaml.audit.verdicts.sites import Exposure, Site
from hflz_ocaml.audit.witnesses.checker import programs
from hflz_ocaml.audit.witnesses.checker.clients import Absent, Client
from hflz_ocaml.audit.witnesses.checker.interface import Interface
from hflz_ocaml.audit.witnesses.checker.programs import Step
from hflz_ocaml.audit.witnesses.search.coverage import CoveringMachine
from hflz_ocaml.running.units import CONFUSIONS
from hflz_ocaml.running.values import Exited, Failed, OutOfFuel, Undefined, Value

_WORK_PER_STEP, _CHARACTERS_PER_WORK, _CHARACTERS_PER_FUEL = 12, 40, 8
_OVERDRAFT = 50
"""A run that is stopped with a greater lack of fuel was about to allocate, which took no time."""


class Trial(NamedTuple):
    """Of one step. Unless it `has_ended`, nothing is known of the state after it."""

    has_ended: bool
    cost: int = 0
    site: Site | None = None
    is_out_of_fuel: bool = False


class Trials(Client):
    """`work` measures the time spent, in units of about one call of a function."""

    def __init__(self, interface: Interface, machine: CoveringMachine, exposures: Mapping[str, Exposure]) -> None:
        super().__init__(interface, machine)
        self.seen, self.approaches, self.exposures = machine.seen, machine.approaches, exposures
        self.work = self._characters = 0

    def characters(self, text: programs.Text) -> list[Value]:
        self._characters += len(text.data)
        self.work += len(text.data) // _CHARACTERS_PER_WORK
        return super().characters(text) if isinstance(text.data, bytes) else list(text.data)  # Or it is symbolic.

    def begin(self) -> None:
        super().begin()
        self._characters = 0

    def is_present(self, result: programs.Result) -> bool:
        try:
            self.value(result, ())
        except (OutOfFuel, *CONFUSIONS):
            return False
        return True

    def attempt(self, step: Step, fuel: int) -> Trial | None:
        """`None` if it lacks an earlier result. The fuel is raised by enough to copy the texts."""
        self.work += _WORK_PER_STEP
        try:
            operands = self.operands(step)
        except Absent:
            return None
        except (OutOfFuel, *CONFUSIONS):
            return Trial(False)
        fuel += self._characters // _CHARACTERS_PER_FUEL
        self.seen.clear()
        site, has_ended = None, True
        try:
            self.perform(step, operands, fuel)
        except Failed as failure:
            site, has_ended = self.site_of(failure), not isinstance(failure, Undefined)
        except (OutOfFuel, Exited):
            has_ended = False
        left = self.machine.fuel
        cost = fuel - max(left, 0) if left > -_OVERDRAFT else len(self.seen)
        self.work += cost + len(self.seen)
        return Trial(has_ended, cost, site, left < 0)
