"""The pure formula for given predicates, and the implications on which it rests.

A function with the template `T` takes a proposition for each predicate of `T` in place of its data. The proposition
means "this is known to hold", so nothing follows from its being false. A site `guard ⇒ F t` becomes `U ∨ F B1 ... Bn`,
where `U` implies `¬guard`, and `Bi` and the guard imply the i-th predicate of `F` at `t`.

NOTE(abstraction): say that a pure function `g'` is below the real `g` if `g' bs hs'` implies `g xs hs` whenever each
`b` implies its predicate at `xs` and each `h'` is below its `h`. If the implications hold, then by induction on blocks
each pure block is below its real one, provided that the equations and parameters that it calls are. The real greatest
fixpoint is the limit of iterating from true, "below" holds at true and survives each step and each limit, and so the
pure goal implies the real goal.
"""

from collections.abc import Mapping, Sequence

from hflz.certificate.abstraction.outline import Block, Outline, Parameter, Site, function_parameters
from hflz.certificate.refinement import Template
from hflz.logic import formulas as f
from hflz.logic.formulas import Formula, Var
from hflz.logic.system import System, equation
from hflz.logic.types import PROP, PredicateType, predicate_type
from hflz_chc import terms
from hflz_chc.evidence import parameters
from hflz_chc.terms import Term

Predicates = Mapping[str, Sequence[Term]]
"""By the name of a template, formulas over the `parameters` of its predicate."""

Cubes = Sequence[Sequence[int]]
"""A disjunction of conjunctions of facts. The facts of a site are the predicates of the blocks around it, in order."""


def instances(predicates: Predicates, template: Template, data: Sequence[Term]) -> list[Term]:
    listed = predicates.get(template.predicate.name, ())
    return terms.substitute_all(listed, dict(zip(parameters(template.predicate), data, strict=True)))


def conclusions(predicates: Predicates, site: Site) -> list[Term]:
    """What `U`, `B1`, ... must imply under the guards."""
    return [terms.FALSE, *(instances(predicates, site.call.template, site.call.data) if site.call else ())]


class Translation:
    """`premises` has `U`, `B1`, ... for each site. `system` implies the formula if no one of the `gaps` can hold."""

    def __init__(self, outline: Outline, predicates: Predicates, premises: Sequence[Sequence[Cubes]]) -> None:
        self._predicates, self._premises = predicates, dict(zip(outline.sites, premises, strict=True))
        self.gaps: list[Term] = []
        equations = [equation(name, True, self._block(block, [], [])) for name, block in outline.equations.items()]
        self.system = System(self._block(outline.goal, [], []), tuple(equations))

    def _type(self, template: Template) -> PredicateType:
        flags = [PROP for _ in self._predicates.get(template.predicate.name, ())]
        return predicate_type([*flags, *[self._type(param) for param in function_parameters(template)]])

    def _block(self, block: Block, facts: list[tuple[Var, Term]], functions: list[list[Var]]) -> Formula:
        meanings = instances(self._predicates, block.template, block.data)
        flags = [Var.intern(f"b{i}", PROP) for i in range(len(facts), len(facts) + len(meanings))]
        first = sum(map(len, functions))
        params = [Var.intern(f"k{i}", self._type(p)) for i, p in enumerate(function_parameters(block.template), first)]
        facts, functions = [*facts, *zip(flags, meanings, strict=True)], [*functions, params]
        return f.lam([*flags, *params], f.conj([self._site(site, facts, functions) for site in block.sites]))

    def _site(self, site: Site, facts: list[tuple[Var, Term]], functions: list[list[Var]]) -> Formula:
        combinations, failures = [], []
        for cubes, conclusion in zip(self._premises[site], conclusions(self._predicates, site), strict=True):
            combinations.append(f.disj([f.conj([facts[i][0] for i in cube]) for cube in cubes]))
            premise = terms.or_([terms.and_([facts[i][1] for i in cube]) for cube in cubes])
            failures.append(terms.and_([premise, terms.not_(conclusion)]))
        self.gaps.append(terms.and_([*site.place.guards, terms.or_(failures)]))
        unreachable, *flags = combinations
        if site.call is None:
            return unreachable
        head: Formula
        match site.call.callee:
            case Parameter(depth, position):
                head = functions[depth][position]
            case Block() as body:
                head = self._block(body, facts, functions)
            case name:
                head = f.ref(name, self._type(site.call.template))
        arguments = [self._block(block, facts, functions) for block in site.call.arguments]
        return f.disj([unreachable, f.app(head, [*flags, *arguments])])
