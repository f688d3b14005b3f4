"""A formula with μ as a ν-formula with counters, whose calls lower a measure. The lemma `progress` links the two."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

from hflz.coq.stages import Equations, Formula, Stage
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import Reader, data, fact
from hflz.coq.statements.systems import Stated, levels_of
from hflz.coq.statements.values import Data, Fact, Function, Lambda, Prop, Value, applied
from hflz.coq.statements.writing import names_of
from hflz.logic.types import predicate_type
from hflz_chc import terms
from hflz_chc.certificate.descent import descends
from hflz_chc.coq.statements.document import Document
from hflz_chc.terms import INT, Term


class Counted(ABC):
    """An equation has `measures` over its `counters`: one for each level of μ that it lies in or within."""

    def __init__(self, document: Document, stated: Stated) -> None:
        self.document, self.stated = document, stated
        self.levels = levels_of(stated.system)
        self.least_levels = sorted(
            {self.levels[x.name] for x in stated.system.equations if not x.greatest}, reverse=True
        )
        self.counters: dict[str, list[Term]] = {name: [] for name in stated.calls}
        self.measures: dict[str, dict[int, list[Term]]] = {name: {} for name in stated.calls}

    @abstractmethod
    def stage(self) -> Stage:
        """The claims about the `formula`."""

    def passed(self, caller: str, own: Sequence[Data], callee: str) -> list[Data] | None:
        """The callee's counters, unless it chooses them itself. The goal is the caller without a name."""
        return None

    def choices(self, callee: str) -> list[list[Data]]:
        """Its counters, if it has only a few."""
        return []

    def formula(self) -> Formula:
        return Formula(self.stated.calls, self._body, self._goal)

    def new_counter(self, name: str) -> Term:
        self.counters[name].append(terms.var(f"counter{len(self.counters[name])}", INT))
        return self.counters[name][-1]

    def width(self, level: int) -> int:
        return max(len(each[level]) for each in self.measures.values() if level in each)

    def shared_levels(self, caller: str, callee: str) -> list[int]:
        """Those at which the call must not raise the measure, from the highest."""
        return [level for level in self.least_levels if level >= max(self.levels[caller], self.levels[callee])]

    def measure(self, name: str, level: int, values: Sequence[Data]) -> list[Data]:
        digits = self.measures[name][level]
        scope = dict(zip(self.counters[name], values, strict=True))
        return [data(self.document, x, scope) for x in (*digits, *[terms.num(0)] * (self.width(level) - len(digits)))]

    def conditions(self, caller: str, own: Sequence[Data], callee: str, theirs: Sequence[Data]) -> list[Fact]:
        renamed = {each: terms.var(f"{each.name}'", INT) for each in self.counters[callee]}
        scope = dict(zip((*self.counters[caller], *renamed.values()), (*own, *theirs), strict=True))
        found = []
        for level in self.shared_levels(caller, callee) if caller else ():
            old, new = self.measures[caller][level], terms.substitute_all(self.measures[callee][level], renamed)
            zeros = [terms.num(0)] * self.width(level)
            found.append(
                descends([*old, *zeros][: len(zeros)], [*new, *zeros][: len(zeros)], self.levels[callee] == level)
            )
        return [fact(self.document, each, scope) for each in found if each is not terms.TRUE]

    def call(self, caller: str, own: Sequence[Data], callee: str, claim: Function) -> Function:
        """What stands for a mention of the callee."""

        def at(args: Sequence[Value], theirs: Sequence[Data]) -> Prop:
            conditions = self.conditions(caller, own, callee, theirs) if caller else []
            return v.both([*conditions, applied(claim, [*theirs, *args])])

        def body(args: Sequence[Value]) -> Prop:
            if (theirs := self.passed(caller, own, callee)) is not None:
                return at(args, theirs)
            found = v.ghosts([("c", INT)] * len(self.counters[callee]), partial(at, args))
            if isinstance(found, v.Some):
                found.tries = self.choices(callee)
            return found

        return Lambda(self.stated.meanings[callee].type, body)

    def with_counters(self, name: str, function: Callable[[Sequence[Data]], Function]) -> Function:
        count, plain = len(self.counters[name]), self.stated.body_over(name, self.stated.meanings)
        return Lambda(
            predicate_type([*[INT] * count, *plain.type.params]),
            lambda args: applied(function(v.data_among(args[:count])), args[count:]),
            [*["c"] * count, *names_of(plain)],
        )

    def _body(self, name: str, claims: Equations) -> Function:
        def over(own: Sequence[Data]) -> Function:
            return self.stated.body_over(name, {x: self.call(name, own, x, claims[x]) for x in self.stated.calls[name]})

        return self.with_counters(name, over)

    def _goal(self, claims: Equations) -> Prop:
        entries = {name: self.call("", (), name, each) for name, each in claims.items()}
        return Reader(self.document, entries).prop(self.stated.system.goal, {})
