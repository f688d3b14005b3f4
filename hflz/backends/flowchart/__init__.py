"""The back end `flowchart`: a first-order formula that says that all runs end. See docs/internals/flowcharts.md."""

from hflz.certificate.checker import Evidence, about_formula
from hflz.certificate.first_order import flowchart_of
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided


def solve(reduced: Reduced, engine: str, session: Session) -> Evidence:
    if (reduced.if_valid if engine == "ranking" else reduced.if_invalid) is None:
        raise Undecided("the result would not carry over to the problem")
    reduced = specialised(reduced)
    chart = flowchart_of(reduced.system)
    if engine == "ranking":
        from hflz_chc.termination.proving import prove

        return about_formula(reduced, "flowchart", {"flowchart": prove(chart)})
    from hflz_chc.termination.refuting import refute

    return about_formula(reduced, "flowchart", {"flowchart": refute(chart, session)})
