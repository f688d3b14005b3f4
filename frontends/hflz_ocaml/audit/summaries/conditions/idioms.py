"""What a call of some library functions shows beyond their inlined code: of all elements, and of a lazy value."""

from collections.abc import Callable, Sequence
from functools import partial

from hflz_chc.terms import TRUE, Term, and_, eq, gt, implies, not_
from hflz_ocaml.audit.summaries.conditions.arithmetic import ZERO
from hflz_ocaml.audit.summaries.conditions.heaps import Effects, Layer
from hflz_ocaml.audit.summaries.conditions.machine import Setting
from hflz_ocaml.audit.summaries.conditions.recursion import PRE
from hflz_ocaml.audit.summaries.conditions.searches import Searches
from hflz_ocaml.audit.summaries.conditions.states import Outcome, Point
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.summaries.conditions.values import CELLS, UNIT, Bag, Closure, Object, Value

_TRAVERSALS = {
    f"{module}.{name}": answer
    for module in ("List", "Array")
    for name, answer in (("for_all", True), ("exists", False), ("iter", None))
}
"""If one gives this answer, its function has given the same for each element. `None` stands for any."""


class Idioms(Searches):
    def __init__(self, survey: Survey, setting: Setting) -> None:
        super().__init__(survey, setting)
        self._watchers: dict[Value, Callable[[Value, Value], None]] = {}
        self._samples: dict[Value, list[Outcome]] = {}

    def early(self, action: Callable[[], Value]) -> list[Outcome]:
        raise NotImplementedError

    def apply(self, callee: Value, args: Sequence[Value], is_forced: bool = False) -> Value:
        result = super().apply(callee, args, is_forced)
        if callee in self._watchers:
            self._watchers[callee](args[0], result)
        return result

    def call_library(self, path: str, callee: Value, args: Sequence[Value]) -> Value:
        if path in _TRAVERSALS and len(args) == 2 and isinstance(test := args[0], Closure):
            summary = self.summary_of(test)
            if _TRAVERSALS[path] is not None or (summary.can_fail and not summary.writes):
                return self._traverse(path, callee, test, args[1])
        result = self.apply(callee, args)
        if path == "Lazy.force" and len(args) == 1:
            self._recall_computation(args[0], result)
        return result

    def _traverse(self, path: str, traversal: Value, test: Closure, container: Value) -> Value:
        """A predicate is required of each element that passes, and assumed of all if all have passed.

        It is about a container with any length, and about a heap of which nothing is known.
        """
        start, answer = self.symbols.tick(), _TRAVERSALS[path]
        name, heap = f"{PRE} {start}", Layer(self.symbols.tick(), None, Effects(everything=True), TRUE)

        def passes(result: Value) -> Term:
            return TRUE if answer is None else self.views.truth(result) if answer else not_(self.views.truth(result))

        def contents() -> Value:
            return self.read(container, CELLS) if path.startswith("Array") else container

        def watch(element: Value, result: Value) -> None:
            guard, some = and_([self.state.path.term, passes(result)]), Bag(None, [element])
            self.log.required.append(Point(name, guard, {"a0": some, "i0": some}, {"in": heap}))

        before, watched = contents(), test.with_args(test.args)
        watched.exists, self._watchers[watched] = test.exists, watch
        result = self.apply(traversal, [watched, container])
        if contents() is before:
            # The flag says that the predicate holds. See NOTE(paths).
            holds, has_passed = self.symbols.flag(), and_([passes(result), gt(self.views.length(container), ZERO)])
            self.assume(implies(has_passed, holds))
            self.log.assumed.append(Point(name, holds, {"a0": before, "i0": before}, {"in": heap}))
        return result

    def _recall_computation(self, suspension: Value, result: Value) -> None:
        """A lazy value of the top level has the length, or the number, that some run of its computation gives."""
        compute = suspension.fields[0] if isinstance(suspension, Object) and suspension.is_global else None
        if not isinstance(compute, Closure) or compute.captured or compute.args:
            return
        summary = self.summary_of(compute)
        if summary.inspects or summary.opens or summary.is_indirect:
            return  # It may be forced in the middle of an update.
        if compute not in self._samples:
            self._samples[compute] = []
            self._samples[compute] = self.early(partial(self.apply, compute, [UNIT]))
        for state, sample in self._samples[compute]:
            view = self.views.integer if isinstance(sample, Term) else self.views.length
            self.assume(and_([state.path.term, eq(view(result), view(sample))]))
