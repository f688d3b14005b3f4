"""Defunctionalisation: the functions of some types become data, and one function `apply` for each type runs them.

    let rec from n = Cons (n, fun () -> from (n + 1))        ... rest ()

    let rec apply c x = match c with Closure n -> from (n + 1)
    and from n = Cons (n, Closure n)                         ... apply rest ()

A formula has simple types, so this is done to each function type that would contain itself. Each `apply` stands at the
top of the program. So do the named functions that it needs, which take the variables that they captured as arguments.
"""

from collections.abc import Collection, Iterable, Sequence

from hflz_chc.support.graphs import components, reachable
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.cloning import Cloner
from hflz_ocaml.ir.core import Apply, Binder, Case, Definition, Expression, Function, Let, Match, Named, Use
from hflz_ocaml.ir.predefined import CLOSURES, UNKNOWN
from hflz_ocaml.ir.primitives import PRIMITIVES
from hflz_ocaml.ir.types import Constructor, Declaration, Field, Type, arrows
from hflz_ocaml.lowering.wrapping import typed, unwrapped


def as_data(program: Expression, chosen: Collection[Type]) -> Expression:
    """Takes a typed copy apart, and returns another in which no function has one of the `chosen` types."""
    marker = _Marker(chosen)
    program = marker.expression(program)
    return typed(_Lifter(marker).program(program))


class _Marker:
    """Sends calls through `apply`, and finds the `closures`: the functions, each of one parameter, that become data.

    A `named` function stays one. Where it is used as a value of a chosen type, a closure calls it.
    """

    def __init__(self, chosen: Collection[Type]) -> None:
        self.named: dict[Binder, Function] = {}
        self.closures: dict[Function, Binder] = {}
        self.applies: dict[Type, Binder] = {}
        self._chosen = chosen

    def _apply(self, arrow: Type, at: int) -> Binder:
        """It is not `internal`, since nothing says that its recursion ends."""
        return self.applies.setdefault(arrow, Binder(at, "apply"))

    def expression(self, node: Expression) -> Expression:
        match node := unwrapped(node):
            case Use() if node.binder in self.named and node.type in self._chosen:
                param = core.temporary(node.at)
                closure = Function(node.at, [Named(param)], Apply(node.at, node, [Use(node.at, param)]))
                self.closures[closure] = self._apply(node.type, node.at)
                return closure
            case Apply():
                return self._call(node)
            case core.Primitive() if self._takes_closure(node):
                return core.Opaque(node.at, "an ordering that is stored in the data that it orders")
            case Function():
                self._function(node, is_named=False)
            case Let() if isinstance(node.definition.bindings[0][1], Function) and _names(node.definition):
                self.named.update(_names(node.definition))
                for function in _names(node.definition).values():
                    unwrapped(function)
                    self._function(function, is_named=True)
                node.body = self.expression(node.body)
            case _:
                traversal.replace_children(node, self.expression)
        return node

    def _takes_closure(self, node: core.Primitive) -> bool:
        """Whether it needs a function where there will be data."""
        pairs = zip(node.args, PRIMITIVES[node.name].types, strict=False)
        return any(each in self._chosen for arg, type in pairs for each in arrows(arg.type, len(arrows(type))))

    def _function(self, function: Function, is_named: bool) -> None:
        taken = arrows(function.type, len(function.params))
        kept = next((i for i in range(1, len(taken)) if taken[i] in self._chosen), len(taken))
        if taken[0] in self._chosen and not is_named:
            self.closures[function], kept = self._apply(taken[0], function.at), 1
        if kept < len(taken):
            function.body = Function(function.at, function.params[kept:], function.body)
            function.body.type, function.params = taken[kept], function.params[:kept]
        function.body = self.expression(function.body)

    def _call(self, call: Apply) -> Expression:
        at, taken, head = call.at, arrows(call.function.type, len(call.args)), call.function
        is_direct = isinstance(head, Use) and head.binder in self.named
        result = head if is_direct else self.expression(head)
        for position, (arrow, argument) in enumerate(zip(taken, map(self.expression, call.args), strict=True)):
            if arrow in self._chosen and (position or not is_direct):
                result = Apply(at, Use(at, self._apply(arrow, at)), [result, argument])
            else:
                result = _applied(at, result, [argument])
        return result


def _names(definition: Definition) -> dict[Binder, Function]:
    return {name: value for name, value in core.named_values([definition]).items() if isinstance(value, Function)}


def _applied(at: int, function: Expression, args: Sequence[Expression]) -> Expression:
    if isinstance(function, Apply):
        return Apply(at, function.function, [*function.args, *args])
    return Apply(at, function, args) if args else function


class _Lifter:
    """Moves the closures, and the named functions that they need, to the top."""

    def __init__(self, marker: _Marker) -> None:
        self._named, self._closures, self._free = marker.named, marker.closures, dict[Function, list[Binder]]()
        self._cases: dict[Binder, list[Case]] = {each: [] for each in marker.applies.values()}
        self._arguments = {each: core.temporary(each.at) for each in self._cases}
        self._lifted: dict[Binder, Function] = {}
        edges = {binder: self._needs(function) for binder, function in self._named.items()}
        needed = reachable(edges, [each for closure in self._closures for each in self._needs(closure)])
        self._extra: dict[Binder, list[Binder]] = {}
        for group in components({binder: each for binder, each in edges.items() if binder in needed}):
            self._extra.update(dict.fromkeys(group, self._captured([self._named[each] for each in group])))
        self._fields = {closure: self._captured([closure]) for closure in self._closures}
        self._constructors = self._declared()

    def _needs(self, function: Function) -> list[Binder]:
        return [each for each in traversal.free_binders(function, self._free) if each in self._named]

    def _captured(self, functions: Iterable[Function]) -> list[Binder]:
        """The variables that they use, themselves or through named functions."""
        used = [each for function in functions for each in traversal.free_binders(function, self._free)]
        found = [inner for each in used for inner in (self._extra.get(each, ()) if each in self._named else [each])]
        return [each for each in dict.fromkeys(found) if each not in self._cases]

    def _declared(self) -> dict[Function, Constructor]:
        groups: dict[Binder, dict[str, Function]] = {}
        for number, (closure, apply) in enumerate(self._closures.items()):
            groups.setdefault(apply, {})[f"Closure{number}"] = closure
        found = {}
        for group in groups.values():
            cases = [(name, [Field(UNKNOWN)] * len(self._fields[closure])) for name, closure in group.items()]
            found.update({group[each.name]: each for each in Declaration(CLOSURES).define(cases)})
        return found

    def program(self, program: Expression) -> Expression:
        program = self._expression(program)
        for apply, cases in self._cases.items():
            at, closure = apply.at, core.temporary(apply.at, "closure")
            body = Match(at, Use(at, closure), cases) if cases else core.Primitive(at, "unreachable")
            self._lifted[apply] = Function(at, [Named(closure), Named(self._arguments[apply])], body)
        edges = {binder: traversal.mentions(function) for binder, function in self._lifted.items()}
        definitions = []
        for group in components(edges):
            is_recursive = len(group) > 1 or group[0] in edges[group[0]]
            definitions.append(Definition([(Named(each), self._lifted[each]) for each in group], is_recursive))
        return core.nest(definitions, program)

    def _expression(self, node: Expression) -> Expression:
        at = node.at
        if isinstance(node, Use):
            return _applied(at, node, [Use(at, each) for each in self._extra.get(node.binder, ())])
        if isinstance(node, Let) and not self._extra.keys().isdisjoint(node.definition.binders):
            return self._lift(node)
        traversal.replace_children(node, self._expression)
        if isinstance(node, Apply):
            return _applied(at, node.function, node.args)
        if not isinstance(node, Function) or node not in self._closures:
            return node
        apply, fields, constructor = self._closures[node], self._fields[node], self._constructors[node]
        pattern, cloner = core.Constructed(at, [Named(each) for each in fields], constructor), Cloner()
        body = Match(at, Use(at, self._arguments[apply]), [Case(node.params[0], node.body)])
        self._cases[apply].append(Case(cloner.pattern(pattern), cloner.expression(body)))
        return core.Construct(at, [Use(at, each) for each in fields], constructor)

    def _lift(self, let: Let) -> Expression:
        staying: list[tuple[core.Pattern, Expression]] = []
        for binder, function in _names(let.definition).items():
            function.body = self._expression(function.body)
            if binder in self._extra:
                function.params = [*map(Named, self._extra[binder]), *function.params]
                lifted = Cloner().expression(function)
                assert isinstance(lifted, Function)
                self._lifted[binder] = lifted
            else:
                staying.append((Named(binder), function))
        body = self._expression(let.body)
        return Let(let.at, Definition(staying, recursive=True), body) if staying else body
