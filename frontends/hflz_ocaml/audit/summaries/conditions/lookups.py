"""The library's searches in a list or a string. Two for the same key agree, so `assoc` after `mem_assoc` is proved."""

from collections.abc import Sequence
from functools import cache, partial

from hflz_chc.terms import Term, eq
from hflz_ocaml.audit.summaries.conditions.recursion import Recursion
from hflz_ocaml.audit.summaries.conditions.values import UNIT, Block, Closure, Value
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Function
from hflz_ocaml.ir.predefined import NIL, NONE, SOME

_MODULES = {"assoc": "List", "assoc_opt": "List", "mem_assoc": "List", "_next": "String"}


class Searches(Recursion):
    def recur(self, closure: Closure, args: Sequence[Value]) -> Value:
        assert closure.group
        name, function = closure.group.binders[0].name, closure.function
        is_search = name in _MODULES and _is_of(function, _MODULES[name])
        if closure.calls is not None or not is_search:
            return super().recur(closure, args)
        if name == "_next":
            return self._position(super().recur(closure, args), *args)
        # A probe may be waiting at the recursive call.
        if function.at in self.survey.comparisons or any(each is function for each, _ in self.setting.probes):
            return super().recur(closure, args)
        self.may_meet_functions(function.at, args[:1])
        found, value = self.listed(*args)
        if name == "assoc":
            return self.branch(found, lambda: value, partial(self.enter, closure, [args[0], Block(NIL, ())], {}))
        return found if name == "mem_assoc" else self.views.merged(found, Block(SOME, [value]), Block(NONE, ()))

    def _position(self, result: Value, text: Value, start: Value, character: Value) -> Value:
        if not isinstance(text, Term) and text is not UNIT and not self.survey.shares_strings:
            question = "position", self.number(start), self.number(character)
            self.assume(eq(self.number(result), text.parts.setdefault(question, self.symbols.fresh())))
        return result


@cache
def _is_of(function: Function, module: str) -> bool:
    """Whether it is a copy from the model of this module. All nodes of a copy have the place of its use."""
    nodes = list(traversal.walk(function))
    paths = [node.library.removeprefix("Stdlib.") for node in nodes if isinstance(node, core.Primitive)]
    return {each.partition(".")[0] for each in paths} == {module} and all(node.at == function.at for node in nodes)
