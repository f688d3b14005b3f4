"""Built-in summaries for library functions that visit all elements, or that force a lazy value."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from hflz_chc.terms import TRUE, Term, and_, eq, gt, implies, le, not_, scale
from hflz_ocaml.audit.summaries.conditions.arithmetic import ZERO
from hflz_ocaml.audit.summaries.conditions.heaps import Effects, Layer
from hflz_ocaml.audit.summaries.conditions.lookups import Searches
from hflz_ocaml.audit.summaries.conditions.machine import Log, Setting
from hflz_ocaml.audit.summaries.conditions.recursion import PRE
from hflz_ocaml.audit.summaries.conditions.states import Outcome, Point
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.summaries.conditions.values import CELLS, UNIT, Bag, Closure, Object, Value
from hflz_ocaml.ir import traversal
from hflz_ocaml.ir.core import Function, If, Primitive, Use, is_use

_TRAVERSALS = {
    f"{module}.{name}": answer
    for module in ("List", "Array")
    for name, answer in (("for_all", True), ("exists", False), ("iter", None))
}
"""If one gives this answer, its function has given the same for each element. `None` stands for any."""

_FOLDS = ("List.fold_left", "Array.fold_left")

_Watcher = Callable[[Sequence[Value], Value], None]


class Idioms(Searches):
    def __init__(self, survey: Survey, setting: Setting) -> None:
        super().__init__(survey, setting)
        self.top_log = Log()
        self._watchers: dict[Value, _Watcher] = {}
        self._samples: dict[Value, list[Outcome]] = {}

    def early(self, action: Callable[[], Value]) -> list[Outcome]:
        raise NotImplementedError

    def _sample(self, compute: Closure) -> list[Outcome]:
        """Nothing if some of its runs are not followed to their end."""
        unread = len(self.top_log.unread)
        outcomes = self.early(partial(self.apply, compute, [UNIT]))
        return outcomes if len(self.top_log.unread) == unread else []

    def apply(self, callee: Value, args: Sequence[Value], is_forced: bool = False) -> Value:
        result = super().apply(callee, args, is_forced)
        if callee in self._watchers:
            self._watchers[callee](args, result)
        return result

    def call_library(self, path: str, callee: Value, args: Sequence[Value]) -> Value:
        if path in _TRAVERSALS and len(args) == 2 and isinstance(test := args[0], Closure):
            summary = self.summary_of(test)
            if _TRAVERSALS[path] is not None or (summary.can_fail and not summary.writes):
                return self._traverse(path, callee, test, args[1])
        is_on_integers = path in _FOLDS and len(args) == 3 and self.views.is_integer(args[1])
        if is_on_integers and isinstance(step := args[0], Closure) and (sign := _extreme(step.function)):
            return self._fold(path, sign, callee, step, args[1], args[2])
        result = self.apply(callee, args)
        if path == "Lazy.force" and len(args) == 1:
            self._recall_computation(args[0], result)
        return result

    def _traverse(self, path: str, iterator: Value, test: Closure, container: Value) -> Value:
        """A predicate is required of each element that passes, and assumed of all if all have passed."""
        answer, each, before = _TRAVERSALS[path], self._ghost(), self._elements(path, container)

        def passes(result: Value) -> Term:
            return TRUE if answer is None else self.views.truth(result) if answer else not_(self.views.truth(result))

        watched = self._watched(test, lambda args, result: self._oblige(each, passes(result), Bag(None, args[:1])))
        result = self.apply(iterator, [watched, container])
        if self._elements(path, container) is before:
            self._grant(each, and_([passes(result), gt(self.views.length(container), ZERO)]), before)
        return result

    def _fold(self, path: str, sign: int, fold: Value, step: Closure, first: Value, container: Value) -> Value:
        """A maximum bounds all elements. Unless some step goes down, none goes beyond the last, so all pass that."""
        last, before = self.symbols.fresh(), self._elements(path, container)
        each, falls = self._ghost(), self._ghost()

        def watch(args: Sequence[Value], result: Value) -> None:
            old, new = [scale(sign, self.number(value)) for value in (args[0], result)]
            self._oblige(falls, gt(old, new), self.symbols.unknown())
            self._oblige(each, le(new, scale(sign, last)), Bag(None, args[1:2]))

        self.assume(eq(self.number(self.apply(fold, [self._watched(step, watch), first, container])), last))
        if self._elements(path, container) is before:
            self.number(anything := self.symbols.unknown())  # Claims need some feature, even to be false.
            self._grant(falls, has_fallen := self.symbols.flag(), anything)
            self._grant(each, and_([not_(has_fallen), gt(self.views.length(container), ZERO)]), before)
        return last

    def _elements(self, path: str, container: Value) -> Value:
        return self.read(container, CELLS) if path.startswith("Array") else container

    def _watched(self, closure: Closure, watch: _Watcher) -> Closure:
        copy = closure.with_args(closure.args)
        copy.exists, self._watchers[copy] = closure.exists, watch
        return copy

    def _ghost(self) -> Point:
        """A predicate of one value and the older ones, in a heap of which nothing is known."""
        name = f"{PRE} {self.symbols.tick()}"
        return Point(name, TRUE, {}, {"in": Layer(self.symbols.tick(), None, Effects(everything=True), TRUE)})

    def _oblige(self, ghost: Point, condition: Term, value: Value) -> None:
        guard = and_([self.state.path.term, condition])
        self.log.required.append(ghost._replace(guard=guard, values={"a0": value, "i0": value}))

    def _grant(self, ghost: Point, condition: Term, value: Value) -> None:
        """See NOTE(paths)."""
        self.assume(implies(condition, holds := self.symbols.flag()))
        self.log.assumed.append(ghost._replace(guard=holds, values={"a0": value, "i0": value}))

    def _recall_computation(self, suspension: Value, result: Value) -> None:
        """A lazy value of the top level has the length, or the number, that some run of its computation gives."""
        compute = suspension.fields[0] if isinstance(suspension, Object) and suspension.is_global else None
        if not isinstance(compute, Closure) or compute.captured or compute.args:
            return
        summary = self.summary_of(compute)
        if summary.inspects or summary.opens or summary.is_indirect:
            return  # It may be forced in the middle of an update.
        if suspension not in self._samples:
            self._samples[suspension] = []
            self._samples[suspension] = self._sample(compute)
        for state, sample in self._samples[suspension]:
            view = self.views.integer if isinstance(sample, Term) else self.views.length
            self.assume(and_([state.path.term, eq(view(result), view(sample))]))


@cache
def _extreme(function: Function) -> int:
    """1 if it seems to take a maximum, and -1 for a minimum."""
    for node in traversal.walk(function):
        match node:
            case If(condition=Primitive(name="<" | "<=" | ">" | ">=" as name, args=[Use() as left, Use()]), then=Use()):
                return 1 if name.startswith(">") == is_use(node.then, left.binder) else -1
    return 0
