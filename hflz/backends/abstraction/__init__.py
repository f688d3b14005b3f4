"""The back end `abstraction`: predicate abstraction to pure HFL. See docs/internals/abstraction.md."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hflz.backends.abstraction.discovery import Discovery, joined
from hflz.backends.abstraction.search import search
from hflz.backends.abstraction.starting import hinted, own_conditions
from hflz.backends.backend import Insufficient, Refutation
from hflz.backends.clausal import typable_shape
from hflz.certificate.abstraction import read_predicates
from hflz.certificate.abstraction.outline import Outline
from hflz.certificate.checker import Evidence, about_formula
from hflz.logic.system import System
from hflz.passes.bound import relax
from hflz.passes.steps import Reduced
from hflz.passes.threading import sequence
from hflz.syntax.printer import print_system, print_term
from hflz.tactics.closures import specialised
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided, parameters
from hflz_chc.terms import free_variables, substitute


class _Variant(NamedTuple):
    """Whether to copy equations for their closures, whether to start from the guards, and the `Discovery`'s effort."""

    specialise: bool
    guards: bool
    effort: int


_VARIANTS = {
    "specialised": _Variant(specialise=True, guards=False, effort=3_000_000),
    "guards": _Variant(specialise=True, guards=True, effort=400_000),
    "plain": _Variant(specialise=False, guards=False, effort=1_000_000),
}


def solve(reduced: Reduced, engine: str, session: Session) -> Evidence:
    """All engines but `plain` copy equations for their closures. `guards` also starts from the formula's conditions."""
    variant = _VARIANTS[engine]
    reduced = typable_shape(specialised(reduced) if variant.specialise else reduced)
    session.record(reduced)
    system, outline = reduced.system, Outline(reduced.system)
    hints = hinted(system, outline, reduced.view.hints)
    starting = joined([hints, own_conditions(outline) if variant.guards else {}])
    result = search(outline, Discovery(system, starting, variant.effort, session.seed))
    if not isinstance(result, Refutation):
        if reduced.if_valid is None:
            raise Insufficient("the formula holds when each μ is read as ν")
        return about_formula(reduced, "abstraction", result)
    if reduced.if_invalid is None:
        raise Insufficient("only an approximation of the formula was refuted")
    return about_formula(reduced, "unfolding", {"moves": result.moves})


def refute(system: System, seed: int) -> Refutation:
    """Takes any formula without ∃. If it has a disjunction of calls, only the `values` apply to it as it stands."""
    system = relax(system)
    try:
        outline = Outline(system)
    except Undecided:
        system = sequence(system)
        outline = Outline(system)
    result = search(outline, Discovery(system, {}, _VARIANTS["plain"].effort, seed))
    if not isinstance(result, Refutation):
        raise Insufficient("no finite unfolding refutes the formula")
    return result


def describe(system: System, details: Mapping[str, Any], pure_system: System) -> list[str]:
    """For `--explain`, once the checker has accepted `details`."""
    outline = Outline(system)
    blocks = [*outline.equations.values(), *[b for site in outline.sites if site.call for b in site.call.arguments]]
    predicates, templates = read_predicates(outline, details["predicates"]), outline.templates()
    lines = []
    for name, listed in predicates.items():
        formal = parameters(templates[name].predicate)
        named = (block.data for block in blocks if block.template.predicate.name == name)
        shown = next((data for data in named if len({*data} & {*free_variables(*data)}) == len(data)), formal)
        texts = [print_term(substitute(each, dict(zip(formal, shown, strict=True)))) for each in listed]
        lines.append(f"  {' '.join([name, *[each.name for each in shown]])}: {'; '.join(texts)}")
    return [
        "Predicates (F.2 is the second parameter of F):" if lines else "No predicates are needed.",
        *lines,
        "With a proposition for each predicate, this pure formula is valid and implies the formula:",
        *[f"  {line}" for line in print_system(pure_system).splitlines()[1:]],
    ]
