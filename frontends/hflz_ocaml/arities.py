"""How many arguments each function of a monomorphic program takes before it needs a continuation.

An arrow *works* if giving a function that argument may fail, choose or diverge. A function takes in one call all
its arguments up to the first arrow that works. Whatever it computes before then is pure and total, so putting it off
changes nothing:

    let add x = let y = x + 1 in fun z -> y + z        Add x z k
    let check x = assert (x > 0); fun z -> x + z       Check x (λf. ... f z k)
"""

from hflz_chc.graphs import reachable
from hflz_ocaml.core import Apply, Binder, Expression, Function, Let, Use, children
from hflz_ocaml.library import fails_or_chooses
from hflz_ocaml.types import Type, arrows


class Arities:
    def __init__(self, program: Expression) -> None:
        self._callers: dict[Type, list[Type]] = {}
        self._direct: list[Type] = []
        self._being_defined: set[Binder] = set()
        self._visit(program, Type())
        self._working = reachable(self._callers, self._direct)

    def works(self, arrow: Type) -> bool:
        return arrow in self._working

    def signature(self, function: Type) -> tuple[list[Type], Type]:
        """The types of the arguments of one call, and of its result."""
        params: list[Type] = []
        while (function := function.resolved()).name == "->":
            params.append(function.args[0])
            arrow, function = function, function.args[1]
            if self.works(arrow):
                break
        return params, function

    def _visit(self, expression: Expression, owner: Type) -> None:
        """`owner` is the arrow whose argument sets off the evaluation of `expression`."""
        if isinstance(expression, Function):
            owner = arrows(expression.type, len(expression.params))[-1]
        elif isinstance(expression, Apply):
            for arrow in arrows(expression.function.type, len(expression.args)):
                self._callers.setdefault(arrow, []).append(owner)
        elif self._works(expression):
            self._direct.append(owner)
        if isinstance(expression, Let) and expression.definition.recursive:
            self._being_defined.update(expression.definition.binders)
            for _, function in expression.definition.bindings:
                self._visit(function, owner)
            self._being_defined.difference_update(expression.definition.binders)
            self._visit(expression.body, owner)
        else:
            for child in children(expression):
                self._visit(child, owner)

    def _works(self, expression: Expression) -> bool:
        if isinstance(expression, Use):
            # With a failure for each such use the program is simply typed, so an endless run evaluates one of them.
            return expression.binder in self._being_defined
        return fails_or_chooses(expression)
