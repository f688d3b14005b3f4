"""A tail-recursive call in a formula, seen as a loop: its state, its step, and what an invariant has to meet."""

from collections.abc import Callable, Iterator, Sequence

from hflz_chc.certificate.descent import recursive_calls
from hflz_chc.induction.invariants.lists import empty, head_before, is_list, tail
from hflz_chc.induction.proving.library import Library
from hflz_chc.induction.proving.patterns import calls_in, replace
from hflz_chc.terms import (
    BOOL,
    TRUE,
    Function,
    Names,
    Term,
    and_,
    call,
    conjuncts,
    eq,
    free_variables,
    implies,
    ite,
    not_,
    or_,
    substitute,
    substitute_all,
)
from hflz_chc.terms.conjectures import Definition, called


def is_tail(term: Term, function: Function) -> bool:
    if function not in called([term]):
        return True
    if term.op == "call":
        return term.function == function and function not in called(term.args)
    if term.op == "ite":
        return function not in called(term.args[:1]) and all(is_tail(each, function) for each in term.args[1:])
    recursing = [each for each in term.args if function in called([each])]
    return term.op in ("and", "or") and len(recursing) == 1 and is_tail(recursing[0], function)


def _at_the_end(term: Term, function: Function) -> Term | None:
    """Its value where it does not go on. A Boolean one is taken to be true if it does."""
    if term.sort is BOOL:
        return replace([term], {each: TRUE for each in calls_in([term]) if each.function == function})[0]
    if term.op != "ite":
        return None if function in called([term]) else term
    then, otherwise = [_at_the_end(each, function) for each in term.args[1:]]
    return ite(term.args[0], then, otherwise) if then and otherwise else then or otherwise


def _ends(term: Term, function: Function) -> Term:
    """That it does not go on."""
    if function not in called([term]):
        return TRUE
    if term.op == "ite":
        return ite(term.args[0], _ends(term.args[1], function), _ends(term.args[2], function))
    return not_(or_(recursive_calls(term, [function]).values()))


class Loop:
    """The `calls` go in step. `start` and `step` have the first and the next value of each variable of the state.

    The formula says that the `premise` implies the `claim`, which is about the calls on the state. If the loop goes
    through a list, the state also has the part of it that is `done`, and the `link` says how those make the whole.
    """

    def __init__(self, library: Library, formula: Term, roots: Sequence[Term]) -> None:
        self.ghosts = free_variables(formula)
        self._names = Names(each.name for each in self.ghosts)
        self._variables: dict[tuple[Term, Term], Term] = {}
        self.start: dict[Term, Term] = {}
        self.step: dict[Term, Term] = {}
        self.results: dict[Term, Term] = {}
        self.goes_on = TRUE
        self.calls = [self._generalised(library.definitions[each.function], each) for each in reversed(roots)][::-1]
        facts = conjuncts(not_(formula))
        own = [each for each in facts if not set(roots).isdisjoint(calls_in([each]))]
        self.premise = and_([each for each in facts if each not in own])
        (self.claim,) = replace([or_(map(not_, own))], dict(zip(roots, self.calls, strict=True)))
        domains = [
            (library.admissions[each.function].domain, library.definitions[each.function].parameters) for each in roots
        ]
        self.domain = and_(
            [
                substitute(domain, dict(zip(names, each.args, strict=True)))
                for (domain, names), each in zip(domains, self.calls, strict=True)
            ]
        )
        self.done: Term | None = None
        self.rest: Term | None = None
        self.link = TRUE

    def _generalised(self, definition: Definition, root: Term) -> Term:
        function, parameters, body = definition
        sites = recursive_calls(body, [function])
        args = list(root.args)
        for position, parameter in enumerate(parameters):
            if any(each.args[position] is not parameter for each in sites):
                if (key := (parameter, args[position])) not in self._variables:
                    self._variables[key] = self._names.variable(parameter.name, parameter.sort)
                args[position] = self._variables[key]
                self.start[args[position]] = root.args[position]
        values = dict(zip(parameters, args, strict=True))
        for position, variable in enumerate(args):
            if variable in self.start:
                following, *others = [(condition, each.args[position]) for each, condition in sites.items()]
                merged = following[1]
                for condition, value in others:
                    merged = ite(condition, value, merged)
                self.step[variable] = substitute(merged, values)
        self.goes_on = not_(substitute(_ends(body, function), values))
        self._cases = [
            (
                substitute(condition, values),
                {old: substitute(new, values) for old, new in zip(args, site.args, strict=True) if old in self.start},
            )
            for site, condition in sites.items()
        ]
        general = call(function, args)
        self.results[general] = substitute(_at_the_end(body, function) or definition.head, values)
        return general

    def remember(self, append: Callable[[Term, Term], Term]) -> None:
        """Add `done`, if there is a list that loses its head at each step."""
        for variable, following in list(self.step.items()):
            if is_list(variable.sort) and not self.done and following is tail(variable):
                self.done, self.rest = self._names.variable("done", variable.sort), variable
                self.start[self.done] = empty(variable.sort)
                self.step[self.done] = append(self.done, head_before(variable, empty(variable.sort)))
                self.link = eq(append(self.done, variable), self.start[variable])

    def cases(self) -> list[tuple[Term, dict[Term, Term]]]:
        """The step, as the recursive calls of the first function divide it."""
        return [(condition, self.step | values) for condition, values in self._cases]

    def lemma(self, invariant: Term) -> Term:
        return implies(and_([self.premise, invariant]), self.claim)

    def obligations(self, invariant: Term) -> list[Term]:
        """That the invariant gives the claim at the end, is kept, and holds at the start."""
        kept = [(condition, substitute(invariant, values)) for condition, values in self.cases()]
        (last,) = replace([self.claim], self.results)
        is_over = TRUE if self.calls[0].sort is BOOL and self.claim in self.calls else not_(self.goes_on)
        return [
            implies(and_([self.premise, invariant, is_over]), last),
            *[implies(and_([self.premise, invariant, condition]), following) for condition, following in kept],
            implies(self.premise, substitute(invariant, self.start)),
        ]


def loops(library: Library, formula: Term) -> Iterator[Loop]:
    """The outermost first. Calls that start at the same measure go in step."""
    groups: dict[tuple[Term, ...], list[Term]] = {}
    for term in reversed(calls_in([formula])):
        if term.function in library.admissions and library.groups[term.function] == [term.function]:
            _, parameters, body = library.definitions[term.function]
            changing = [
                i
                for i, one in enumerate(parameters)
                if any(each.args[i] is not one for each in recursive_calls(body, [term.function]))
            ]
            if is_tail(body, term.function) and len(changing) > 1:
                values = dict(zip(parameters, term.args, strict=True))
                groups.setdefault(tuple(substitute_all(library.admissions[term.function].measure, values)), []).append(
                    term
                )
    for roots in groups.values():
        together = Loop(library, formula, roots)
        alone = [Loop(library, formula, [each]) for each in roots if roots[1:]]
        is_one_loop = len({each.goes_on for each in alone}) == 1 and len({each.function for each in roots}) == len(
            roots
        )
        yield from ([together] if is_one_loop else []) + alone if alone else [together]
