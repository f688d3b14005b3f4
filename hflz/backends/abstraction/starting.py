"""The predicates that the search starts from: the user's hints, and the formula's own conditions."""

import re
from collections.abc import Iterator, Mapping, Sequence

from hflz.certificate.abstraction.outline import Outline, function_parameters
from hflz.certificate.abstraction.translation import Predicates
from hflz.certificate.refinement import Template
from hflz.logic.system import System
from hflz.syntax.hints import Hint
from hflz_chc import terms
from hflz_chc.clauses import Clause
from hflz_chc.engines.guessing.mining import conditions
from hflz_chc.evidence import parameters
from hflz_chc.terms import INT, Term

_MOST_CONDITIONS = 4
_COPY = re.compile(r"_\d+$")


def own_conditions(outline: Outline) -> Predicates:
    """For each template, the first few tests that its blocks make on its data alone, and their negations."""
    found: dict[str, dict[Term, None]] = {}
    for site in outline.sites:
        block = site.place.chain[-1]
        pairs = zip(block.data, parameters(block.template.predicate), strict=True)
        renaming = {argument: param for argument, param in pairs if argument.op == "var"}
        tests = found.setdefault(block.template.predicate.name, {})
        for test in conditions(Clause((), terms.and_(site.place.guards), None)):
            variables = set(terms.free_variables(test))
            if len(tests) < 2 * _MOST_CONDITIONS and variables <= set(renaming) and not variables.isdisjoint(block.own):
                restated = terms.substitute(test, renaming)
                tests.update({restated: None, terms.not_(restated): None})
    return {name: list(tests) for name, tests in found.items()}


def hinted(system: System, outline: Outline, hints: Mapping[str, Hint]) -> Predicates:
    """The hint for `F` serves its copies `F_1`, `F_2`, ... too."""
    found: dict[str, list[Term]] = {}
    for each in system.equations:
        if (hint := hints.get(each.name) or hints.get(_COPY.sub("", each.name))) is not None:
            names = [param.name for param in each.params if isinstance(param, Term)]
            found.update(_fitted(hint, outline.equations[each.name].template, {}, names))
    return found


def _fitted(
    hint: Hint, template: Template, outer: Mapping[Term, Term], names: Sequence[str]
) -> Iterator[tuple[str, list[Term]]]:
    """Simplification drops and adds parameters: match them by name, or else by position if their number is right."""
    count = len(template.params) - len(function_parameters(template))
    own = parameters(template.predicate)[len(template.predicate.sorts) - count :]
    written = [param for param in hint.params if isinstance(param, str)]
    if len(written) == count and set(written).isdisjoint(names):
        names = written
    renaming = {**outer, **{terms.var(name): p for name, p in zip(names, own, strict=False) if p.sort is INT}}
    fitting = [each for each in hint.predicates if set(terms.free_variables(each)) <= set(renaming)]
    yield template.predicate.name, terms.substitute_all(fitting, renaming)
    inner = [param for param in hint.params if isinstance(param, Hint)]
    if len(inner) == len(function_parameters(template)):
        for each, param in zip(inner, function_parameters(template), strict=True):
            yield from _fitted(each, param, renaming, ())
