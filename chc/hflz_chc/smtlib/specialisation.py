"""Removes TIP's lambdas, by giving each function a copy for the lambdas that it is passed.

    filter (λz. z ≤ y) xs      becomes      filter!1 y xs,  in whose body  p h  is  h ≤ y

A function value is an array, and a lambda is a call of a function from the values that it captures to an array.
One that is stored, returned by a recursive function or compared stays such a call, and an assumption says what it is.
"""

from collections.abc import Iterable, Sequence

from hflz_chc.smtlib.signature import Signature
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import BOOL, Function, Names, Term, call, eq, ite, rewrite, select, substitute
from hflz_chc.terms.conjectures import Definition, called


class Specialiser:
    """`copies` has, for each function that it made, the call with lambdas that this stands for."""

    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        self.copies: dict[Function, Definition] = {}
        self._by_pattern: dict[Term, Function] = {}
        self._definitions: dict[Function, Definition] = {}

    def term(self, term: Term) -> Term:
        """A predicate becomes an uninterpreted function."""
        return rewrite(term, self._rule) if self._signature.lambdas or self._signature.predicates else term

    def add(self, definitions: Iterable[Definition]) -> None:
        """Their bodies are specialised already."""
        self._definitions.update({each.function: each for each in definitions})

    def closed(self, roots: Iterable[Term]) -> tuple[list[Definition], dict[Function, Term | None]]:
        """The definitions that specialised terms need, and the assumption about each lambda that is left.

        There is none for a lambda through which a recursion passes, since nothing would check that it ends.
        """
        edges: dict[Function, list[Function]] = {}
        queue = called(roots)
        for function in queue:
            if function not in edges and (definition := self._definition(function)):
                edges[function] = called([definition.body])
                queue += edges[function]
        lambdas: dict[Function, Term | None] = {}
        for function in filter(self._signature.lambdas.__contains__, edges):
            _, (*captured, bound), body = self._definitions[function]
            is_recursive = function in reachable(edges, edges[function])
            lambdas[function] = None if is_recursive else eq(select(call(function, captured), bound), body)
        return [self._definitions[function] for function in edges if function not in lambdas], lambdas

    def _definition(self, function: Function) -> Definition | None:
        if function not in self._definitions:
            if function in self.copies:
                _, parameters, pattern = self.copies[function]
                variables, general = self._signature.equations[pattern.function]
                body = substitute(general, dict(zip(variables, pattern.args, strict=True)))
            elif equation := self._signature.equations.get(function) or self._signature.lambdas.get(function):
                parameters, body = tuple(equation.variables), equation.body
            else:
                return None
            self._definitions[function] = Definition(function, parameters, self.term(body))
        return self._definitions[function]

    def _is_lambda(self, term: Term) -> bool:
        return term.op == "call" and term.function in self._signature.lambdas

    def _rule(self, term: Term) -> Term:
        if term.op == "apply":
            return call(Function(*term.predicate, BOOL), term.args)
        if term.op == "select":
            return self._applied(*term.args)
        if term.op == "call" and term.function in self._signature.equations and any(map(self._is_lambda, term.args)):
            return self._specialised(term)
        return term

    def _applied(self, function: Term, argument: Term) -> Term:
        if function.op == "ite":
            condition, then, otherwise = function.args
            return ite(condition, self._applied(then, argument), self._applied(otherwise, argument))
        if not self._is_lambda(function):
            return select(function, argument)
        variables, body = self._signature.lambdas[function.function]
        return self.term(substitute(body, dict(zip(variables, (*function.args, argument), strict=True))))

    def _specialised(self, term: Term) -> Term:
        holes: dict[Term, Term] = {}
        pattern = self._pattern(term, self._signature.equations[term.function].variables, holes, Names(), ())
        if pattern not in self._by_pattern:
            name = f"{term.function.name}!{len(self.copies) + 1}"
            function = self._signature.symbol(name, [each.sort for each in holes], term.sort)
            self._by_pattern[pattern] = function
            self.copies[function] = Definition(function, tuple(holes), pattern)
        return call(self._by_pattern[pattern], holes.values())

    def _pattern(
        self, term: Term, variables: Sequence[Term], holes: dict[Term, Term], names: Names, outer: Sequence[Function]
    ) -> Term:
        """A call with holes for all but its lambdas. So is a lambda inside itself, or the copies would never end."""
        args = []
        for variable, arg in zip(variables, term.args, strict=False):
            if self._is_lambda(arg) and arg.function not in outer:
                inner = self._signature.lambdas[arg.function].variables
                args.append(self._pattern(arg, inner, holes, names, (*outer, arg.function)))
            else:
                args.append(names.variable(variable.name, variable.sort))
                holes[args[-1]] = arg
        return call(term.function, args)
