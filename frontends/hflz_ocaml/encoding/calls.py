"""Choose each function's calling convention: the arguments that it takes in one call, and its handlers.

An arrow *works* if giving a function that argument may fail, choose, diverge or touch something mutable. A function
takes in one call all its arguments up to the first arrow that works. Whatever it computes before then is pure and
total, so putting it off changes nothing:

    let add x = let y = x + 1 in fun z -> y + z        Add x z k
    let check x = assert (x > 0); fun z -> x + z       Check x (λf. ... f z k)

It takes a handler for each exception that it may raise and that some caller may catch.
"""

from itertools import chain

from hflz_chc.support.graphs import reachable
from hflz_ocaml.encoding.actions import accesses, exceptions_of, raised
from hflz_ocaml.ir.core import (
    Apply,
    Binder,
    Case,
    Constructed,
    Expression,
    Function,
    Let,
    Match,
    Primitive,
    Use,
    tops,
)
from hflz_ocaml.ir.purity import may_work
from hflz_ocaml.ir.traversal import children
from hflz_ocaml.ir.types import Constructor, Type, arrows


def caught_by(match: Match) -> list[Constructor]:
    """The exceptions that its handlers may take."""
    return list(handlers_by_exception(match))


def handlers_by_exception(match: Match) -> dict[Constructor, list[Case]]:
    found: dict[Constructor, list[Case]] = {}
    for case in match.handlers:
        taken = [
            [top.constructor] if isinstance(top, Constructed) else exceptions_of(top.type) for top in tops(case.pattern)
        ]
        for exception in dict.fromkeys(chain(*taken)):
            found.setdefault(exception, []).append(case)
    return found


class Calls:
    """`exceptions` is the type of exceptions, if the program has a handler."""

    def __init__(self, program: Expression) -> None:
        self.exceptions: Type | None = None
        self._callers: dict[Type, list[Type]] = {}
        self._callees: dict[Type, list[Type]] = {}
        self._direct: list[Type] = []
        self._raising: dict[Constructor, list[Type]] = {}
        self._tried: dict[Constructor, list[Type]] = {}
        self._being_defined: set[Binder] = set()
        self._visit(program, Type(), ())
        self._working = reachable(self._callers, self._direct)
        self._handled = {
            exception: reachable(self._callees, tried) & reachable(self._callers, self._raising.get(exception, ()))
            for exception, tried in self._tried.items()
        }

    def works(self, arrow: Type) -> bool:
        return arrow in self._working

    def taken(self, function: Type) -> list[Type]:
        """The arrows of one call. The effects of the call are those of the last."""
        found: list[Type] = []
        while (function := function.resolved()).name == "->" and not (found and self.works(found[-1])):
            found.append(function)
            function = function.args[1]
        return found

    def handlers(self, arrow: Type) -> list[Constructor]:
        return [exception for exception, handled in self._handled.items() if arrow in handled]

    def _visit(self, node: Expression, owner: Type, caught: tuple[Constructor, ...]) -> None:
        """`owner` is the arrow whose argument sets off the evaluation of `node`, under handlers for `caught`."""
        if isinstance(node, Function):
            owner, caught = arrows(node.type, len(node.params))[-1], ()
        elif isinstance(node, Apply):
            for arrow in arrows(node.function.type, len(node.args)):
                self._callers.setdefault(arrow, []).append(owner)
                self._callees.setdefault(owner, []).append(arrow)
                for exception in caught:
                    self._tried.setdefault(exception, []).append(arrow)
        else:
            self._note(node, owner)
        parts = children(node)
        if isinstance(node, Let) and node.definition.recursive:
            self._being_defined.update(node.definition.binders)
            for function in parts[:-1]:
                self._visit(function, owner, caught)
            self._being_defined.difference_update(node.definition.binders)
            parts = parts[-1:]
        elif isinstance(node, Match) and node.handlers:
            self.exceptions = node.handlers[0].pattern.type
            self._visit(node.subject, owner, tuple(dict.fromkeys([*caught, *caught_by(node)])))
            parts = parts[1:]
        for part in parts:
            self._visit(part, owner, caught)

    def _note(self, node: Expression, owner: Type) -> None:
        exceptions = raised(node)
        for exception in exceptions:
            self._raising.setdefault(exception, []).append(owner)
        # With a failure for each recursive use the program is simply typed, so an endless run evaluates one of them.
        recurs = isinstance(node, Use) and node.binder in self._being_defined
        if exceptions or recurs or (isinstance(node, Primitive) and may_work(node)) or any(accesses(node)):
            self._direct.append(owner)
