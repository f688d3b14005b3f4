"""A region analysis: which mutable values each function touches, and how many each region can hold.

This is Talpin and Jouvelot's effect inference. A region that neither the type of a function nor those of the values
it captures lead to is *local*: a call can reach none of its earlier values, and leaves none behind. So each call
starts it empty, and callers do not see it. Where one call, or the top level, makes only a few records in a local
region, their fields can be plain variables.
"""

from collections.abc import Iterable, Mapping

from hflz_chc.support.graphs import breadth_first, components
from hflz_ocaml.encoding.actions import MANY, Access, accesses
from hflz_ocaml.ir.core import Apply, Argument, Binder, Expression, Function, If, Let, Match, Primitive, plain_variable
from hflz_ocaml.ir.predefined import EXCEPTIONS
from hflz_ocaml.ir.primitives import IDENTITIES
from hflz_ocaml.ir.traversal import children, free_binders, walk
from hflz_ocaml.ir.types import Type, arrows, parts_of

Effect = Mapping[Type, Access]


def _add(whole: dict[Type, Access], effect: Effect, alternative: bool = False) -> None:
    for region, (allocations, writes) in effect.items():
        before = whole.get(region, Access())
        total = max(before.allocations, allocations) if alternative else before.allocations + allocations
        whole[region] = Access(min(total, MANY), before.writes or writes)


def _both(effects: Iterable[Effect], alternatives: bool = False) -> Effect:
    whole: dict[Type, Access] = {}
    for effect in effects:
        _add(whole, effect, alternatives)
    return whole


class Regions:
    """`shared` holds the regions of bytes that strings may share. Addresses matter in those and in all `told_apart`."""

    def __init__(self, program: Expression) -> None:
        parts = list(walk(program))
        self._own = {part: _both([dict([each]) for each in found]) for part in parts if (found := list(accesses(part)))}
        self._of_arrows: dict[Type, Effect] = {}
        self._of_subjects: dict[Match, Effect] = {}
        self._free: dict[Function, list[Binder]] = {}
        bindings = [each for part in parts if isinstance(part, Let) for each in part.definition.bindings]
        functions = {plain_variable(name): value for name, value in bindings if isinstance(value, Function)}
        mentions = {name: free_binders(value, self._free) for name, value in functions.items() if name and self._own}
        self._held: dict[Binder, set[Type]] = {}
        for group in components(mentions):
            outside = {each for name in group for each in mentions[name]}.difference(group)
            self._held.update(dict.fromkeys(group, self._captured(outside)))
        self._exceptions = {part.type.resolved() for part in parts if part.type.resolved().declaration is EXCEPTIONS}
        identities = [part for part in parts if isinstance(part, Primitive) and part.name in IDENTITIES]
        sharings = [part for part in parts if isinstance(part, Primitive) and part.name == "bytes_share"]
        self.shared = {part.args[0].type.resolved() for part in sharings}
        self.told_apart = {part.args[0].type.resolved() for part in identities} | self.shared
        self._given = {region for part in parts if isinstance(part, Argument) for region in self._own.get(part, ())}
        self._counts: dict[Type, int] = {}
        self._grown = bool(self._own)
        while self._grown:
            self._grown = False
            self._counts.clear()
            self._localise(self.effect(program))

    def capacity(self, region: Type) -> int:
        """How many of its values a run can reach at once. Several arrays, or arguments, count as `MANY`."""
        count = self._counts.get(region, 1)
        return MANY if count > 1 and (region.declaration is None or region in self._given) else count

    def of_call(self, arrow: Type) -> Effect:
        return self._of_arrows.get(arrow, {})

    def of_subject(self, match: Match) -> Effect:
        """Of a `match` with handlers."""
        return self._of_subjects.get(match, {})

    def effect(self, node: Expression) -> Effect:
        whole: dict[Type, Access] = {}
        self._collect(node, whole)
        return whole

    def _collect(self, node: Expression, whole: dict[Type, Access]) -> None:
        """Straight-line code adds to one table: merging one for each step would take quadratic time."""
        if isinstance(node, Function):
            self._function(node)
            return
        if node in self._own:
            _add(whole, self._own[node])
        parts, branches = children(node), list[Expression]()
        if isinstance(node, If):
            parts, branches = [node.condition], [node.then, node.otherwise]
        elif isinstance(node, Match):
            cases = *node.cases, *node.handlers
            parts, branches = [node.subject, *[case.guard for case in cases if case.guard]], [c.body for c in cases]
            if node.handlers:
                self._of_subjects[node] = self.effect(parts.pop(0))
                _add(whole, self._of_subjects[node])
        for part in parts:
            self._collect(part, whole)
        for arrow in arrows(node.function.type, len(node.args)) if isinstance(node, Apply) else ():
            _add(whole, self.of_call(arrow))
        if len(branches) == 1:
            self._collect(branches[0], whole)
        elif branches:
            _add(whole, _both([self.effect(branch) for branch in branches], alternatives=True))

    def _function(self, function: Function) -> None:
        effect = self.effect(function.body)
        if not effect:
            return
        held = self._captured(free_binders(function, self._free))
        visible = self._reached([function.type, *held, *self._exceptions])
        self._localise({region: access for region, access in effect.items() if region not in visible})
        arrow = arrows(function.type, len(function.params))[-1]
        shown = {region: access for region, access in effect.items() if region in visible}
        grown = _both([self.of_call(arrow), shown], alternatives=True)
        self._grown |= grown != self.of_call(arrow)
        self._of_arrows[arrow] = grown

    def _captured(self, binders: Iterable[Binder]) -> set[Type]:
        """The types of their values. A named function leads to none but those that it captures in turn."""
        return {type for each in binders for type in self._held.get(each, [each.type.resolved()])}

    def _localise(self, effect: Effect) -> None:
        for region, access in effect.items():
            self._counts[region] = max(self._counts.get(region, 1), access.allocations)

    def _reached(self, roots: list[Type]) -> set[Type]:
        resolved = [each.resolved() for each in roots]
        return set(breadth_first(resolved, lambda type: map(Type.resolved, [*parts_of(type), *self.of_call(type)])))
