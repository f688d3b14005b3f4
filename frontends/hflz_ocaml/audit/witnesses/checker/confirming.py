"""The checker of witnesses. Evidence is a list of client programs that end in a failure, or else `TOP_LEVEL`."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from hflz_chc.evidence import Rejected
from hflz_ocaml.audit.verdicts.sites import TOP_LEVEL, Exposure, Site
from hflz_ocaml.audit.verdicts.tasks import Checker, Conclusion, Facts, Json, Proved, Witnessed
from hflz_ocaml.audit.witnesses.checker.clients import Client
from hflz_ocaml.audit.witnesses.checker.decoding import decode
from hflz_ocaml.audit.witnesses.checker.interface import Interface
from hflz_ocaml.audit.witnesses.checker.machine import LibraryMachine
from hflz_ocaml.audit.witnesses.checker.programs import Program, Result, Step, function_of, is_huge, results_in
from hflz_ocaml.audit.witnesses.checker.writing import Writer
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.types import arrows, constituents
from hflz_ocaml.ir.units import Application
from hflz_ocaml.lowering.reach import acts
from hflz_ocaml.running.machine import DEEP
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.units import CONFUSIONS
from hflz_ocaml.running.values import Exited, Failed, OutOfFuel, Raised, Undefined

if TYPE_CHECKING:
    from hflz_chc.queries import Oracle

_FUEL_PER_STEP = 2_000_000
_SHOWN_PARTS = 30


class WitnessChecker(Checker):
    def __init__(self, interface: Interface, places: Places, exposures: Mapping[str, Exposure]) -> None:
        self._interface, self._places, self._exposures = interface, places, exposures

    @cached_property
    def client(self) -> Client:
        return Client(self._interface, LibraryMachine(self._interface, self._places))

    def check(self, evidence: Json, facts: Facts, oracle: "Oracle") -> Conclusion:
        if evidence == TOP_LEVEL:
            return self.about_top_level()
        if not isinstance(evidence, list):
            raise Rejected("the evidence is not a list of witnesses")
        return Conclusion(witnessed=[self.confirm(each) for each in evidence], facts=evidence)

    def about_top_level(self) -> Conclusion:
        """It takes no input, so one run decides its sites, unless some are in code that runs later."""
        machine, exposure = self.client.machine, self._exposures.get(TOP_LEVEL)
        if exposure and machine.failure and (site := self.client.site_of(machine.failure)):
            return Conclusion(witnessed=[Witnessed(TOP_LEVEL, site, "()", _outcome(machine.failure, site))])
        waits = any(map(acts, self._interface.units_of_functors))
        if not exposure or not machine.is_certain or exposure.may_fail_later or waits:
            raise Rejected("one run does not show all that the top level may do")
        return Conclusion([Proved(TOP_LEVEL, list(exposure.sites), covers_overflow=True)])

    def confirm(self, steps: Json) -> Witnessed:
        program = decode(self._interface, steps)
        if not program or (function := function_of(program, program[-1])) not in self._exposures:
            raise Rejected("a witness does not end in a call of an exported function")
        assert function
        self.client.begin()
        *earlier, failure = [self._failure(step) for step in program]
        if any(isinstance(each, Undefined) for each in earlier) or DEEP in self.client.machine.limits:
            raise Rejected(f"what the witness for {function} does is not defined")
        if not failure or not (site := self.client.site_of(failure)):
            raise Rejected(f"the witness for {function} does not fail")
        if not counts(program, self._exposures[function], site):
            raise Rejected(f"the witness for {function} fails in code of its own choice")
        caught = {step.number for step, failed in zip(program, earlier, strict=False) if failed}
        if any(result.number in caught for step in program for result in results_in(step)):
            raise Rejected(f"the witness for {function} uses the result of a call that raises")
        code = Writer(self._interface, program, caught).expression()
        return Witnessed(function, site, code, _outcome(failure, site), is_huge(program))

    def _failure(self, step: Step) -> Failed | None:
        try:
            self.client.perform(step, self.client.operands(step), _FUEL_PER_STEP)
        except Failed as failure:
            return failure.with_traceback(None)
        except (OutOfFuel, Exited, *CONFUSIONS):
            raise Rejected("a witness exits, breaks a precondition, or depends on what is not known") from None
        return None


def counts(program: Program, exposure: Exposure, site: Site) -> bool:
    """Whether a failure of the last call is that function's.

    One that is not among its sites, such as that of a limit on sizes, might be in a function or a module that the
    client passed. Using a channel that it has closed is the client's fault.
    """
    passes_module = any(isinstance(step.head, Application) and step.head.arguments for step in program)
    if site in exposure.sites or site.exception == "Sys_error" or passes_module:
        return site in exposure.sites
    last = program[-1]
    passed = [
        arrow.args[0] for arrow, arg in zip(arrows(last.type), last.args, strict=False) if isinstance(arg, Result)
    ]
    return isinstance(last.head, str) and all(part.name != "->" for part in constituents(passed, into_hidden=False))


def _outcome(failure: Failed, site: Site) -> str:
    if isinstance(failure, Undefined):
        return failure.cause
    assert isinstance(failure, Raised)
    try:
        has_place = site.exception in ("Assert_failure", "Match_failure")
        return site.exception if has_place else Printer(_SHOWN_PARTS).show(failure.exception)
    except (OutOfFuel, *CONFUSIONS):
        return site.exception
