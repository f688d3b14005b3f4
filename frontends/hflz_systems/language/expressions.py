"""Elaborate an expression to a typed term. Tables and quantifiers over finite types are spelled out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from hflz.syntax.lalr import Token
from hflz.temporal.models.model import primed
from hflz.temporal.models.types import BOOLEAN, INTEGER, NUMBER, Type
from hflz.temporal.properties import Property
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.support.source import Mistake
from hflz_chc.terms import REAL, Term
from hflz_systems.language import data, values
from hflz_systems.language.cells import Cells
from hflz_systems.language.data import Datum
from hflz_systems.language.hazards import Hazard, Hazards
from hflz_systems.language.scope import MOST_INSTANCES, Definition, Scope, Symbol, Table, Typed, speaks_of_step
from hflz_systems.language.shapes import Shape
from hflz_systems.language.type_reader import read_type

_MOST_WORK = 500_000
_LITERALS = ("set", "list", "record")

Result = Datum | Property


class Ambiguous(Mistake):
    """It may go away where the type is known, such as at the use of a definition."""


class Named(NamedTuple):
    """A value at one time. Its hazards count where the name is used."""

    value: Result
    depth: int
    hazards: Sequence[Hazard] = ()


class Context(NamedTuple):
    """`depth` counts the temporal operators around an expression."""

    bound: dict[str, Result | Named]
    expected: Shape | None = None
    depth: int = 0
    instances: int = 1
    in_definition: bool = False

    def expecting(self, type: Shape | None) -> "Context":
        return self if type is self.expected else self._replace(expected=type)

    def binding(self, name: str, value: Result | Named) -> "Context":
        return self._replace(bound=self.bound | {str(name): value})

    @property
    def later(self) -> "Context":
        return self._replace(depth=self.depth + 1)


class Row(NamedTuple):
    """The cells of a table at some indices, if the `condition` holds. `holes` gives the open indices their values."""

    condition: Term
    cells: Sequence[Term]
    holes: dict[Term, Term]


TOP = Context({})


class Expressions:
    """Each kind of node has the method of its name. They call each other directly; see NOTE(depth)."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.cells, self.hazards = scope, Cells(scope), Hazards(scope)
        self._work = 0
        self._timed_uses = 0
        """How often a name has given a value that holds at one time only."""
        self._shared: dict[Node, bool] = {}
        self._expanding: set[str] = set()
        self.expanded: set[str] = set()
        """The definitions that have been read without a mistake."""

    def result(self, node: Node, context: Context) -> Result:
        self._work += 1
        if self._work > _MOST_WORK:
            raise mistake(node, f"the model has more than {_MOST_WORK} parts once it is spelled out")
        method: Callable[[Node, Context], Result] = getattr(self, f"_{node.kind}")
        return method(node, context)

    def datum(self, node: Node, context: Context) -> Datum:
        result = self.result(node, context)
        if isinstance(result, Property):
            raise mistake(node, "a temporal formula cannot stand here")
        return result

    def typed(self, node: Node, context: Context) -> Typed:
        return data.scalar(self.datum(node, context), node)

    def term(self, node: Node, context: Context, type: Type = BOOLEAN) -> Term:
        return values.converted(data.scalar(self.datum(node, context.expecting(type)), node, type), type, node)

    def type(self, node: Node, context: Context, *, declares: bool = False) -> Shape:
        """Only a declaration may bring in a new enumeration."""
        return read_type(node, self.scope, lambda each: self.term(each, context, INTEGER), declares=declares)

    def binders(self, node: Node, context: Context) -> list[tuple[Token, Shape]]:
        if among := [each for each in node.items if each.kind == "among"]:
            raise mistake(among[0], "here a name takes a type, after a `:`")
        return self.typed_names([(each.items[0].items, each.items[1]) for each in node.items], context)

    def typed_names(
        self, groups: Sequence[tuple[Sequence[Token], Node]], context: Context
    ) -> list[tuple[Token, Shape]]:
        bound: dict[Token, Shape] = {}
        for names, written in groups:
            refuse_dependence(written, bound)
            type = self.type(written, context)
            for name in names:
                if name in bound:
                    raise mistake(name, f"`{name}` is listed twice")
                bound[name] = type
        return list(bound.items())

    def instances(self, bound: Sequence[tuple[Token, Shape]], context: Context) -> list[Context]:
        """A context for each combination of values."""
        for name, type in bound:
            if (size := self.scope.size(type)) is None:
                raise mistake(name, f"`{name}` must range over an enumeration, bool, or a range with known bounds")
            context = self.multiplied(context, size, name)
        named: list[dict[str, Result | Named]] = [
            {str(name): each.element for (name, _), each in zip(bound, chosen, strict=True)}
            for chosen in product(*[self.cells.elements(type) for _, type in bound])
        ]
        return [context._replace(bound=context.bound | each) for each in named]

    def multiplied(self, context: Context, count: int, name: Token) -> Context:
        if context.instances * count > MOST_INSTANCES:
            raise mistake(name, f"this has more than {MOST_INSTANCES} combinations of values")
        return context._replace(instances=context.instances * count)

    def rows(self, node: Node, table: Table, context: Context) -> list[Row]:
        """Those that `name[indices]` may be."""
        name, *written = node.items
        if len(written) < len(table.indices) or (table.indices and len(written) > len(table.indices)):
            raise mistake(node, f"`{name}` takes {len(table.indices)} indices, not {len(written)}")
        found, holes = [(terms.TRUE, 0)], {}
        for position, (each, type) in enumerate(zip(written, table.indices, strict=False)):
            index, domain = self.term(each, context, type), type.domain
            if limits := self.scope.fits(index, type):
                self.hazards.add(each, f"the index `{{}}` is outside {values.range_text(type)}", limits, context.depth)
            if type in self.scope.open:
                holes[self.scope.hole(position, type)] = index
                continue
            assert domain is not None
            if index.op == "const":
                cases = [(terms.TRUE, index.data - domain.start if int(index.data) in domain else 0)]
            else:
                cases = [(terms.eq(index, value), i) for i, value in enumerate(type.constants())]
                self._work += len(cases) * len(found)
            found = [(terms.and_([before, test]), at * len(domain) + i) for before, at in found for test, i in cases]
        width = self.cells.width(table.type)
        self._work += (width - 1) * len(found)
        return [Row(condition, table.cells[at * width : (at + 1) * width], holes) for condition, at in found]

    def operands(self, nodes: Sequence[Node], context: Context) -> list[Datum]:
        """Of one type. A name that several enumerations share takes its type from the other operands."""
        found: dict[Node, Datum] = {}
        for node in sorted(nodes, key=lambda node: self._is_shared(node, context)):
            found[node] = self.datum(node, context)
            context = context.expecting(found[node].type)
        return [found[node] for node in nodes]

    def _is_shared(self, node: Node, context: Context) -> bool:
        if node.kind in ("group", "conditional"):
            if node not in self._shared:
                self._shared[node] = False not in [self._is_shared(each, context) for each in node.items[-2:]]
            return self._shared[node]
        if node.kind in _LITERALS:
            return True
        meaning = self.scope.meanings.get(node.items[0]) if node.kind == "cell" else None
        return isinstance(meaning, Symbol) and len(meaning.types) > 1 and node.items[0] not in context.bound

    def _cell(self, node: Node, context: Context) -> Result:
        name = node.items[0]
        meaning = None if name in context.bound else self.scope.meaning(name)
        if len(node.items) > 1 and not (isinstance(meaning, Table) and meaning.indices):
            return self.result(as_element(node), context)
        if isinstance(meaning, Table):
            *others, last = self.rows(node, meaning, context)
            value = self.cells.value(meaning.type, iter(last.cells))
            for each in reversed(others):
                value = data.chosen(each.condition, self.cells.value(meaning.type, iter(each.cells)), value, node)
            return data.substituted(value, last.holes) if last.holes else value
        if isinstance(meaning, Definition):
            return self._call(node, context)
        if isinstance(meaning, Symbol):
            fitting = [each for each in meaning.types if len(meaning.types) == 1 or each == context.expected]
            if not fitting:
                raise Ambiguous(
                    node.start, f"`{name}` is a value of several enumerations, and none of them is expected here"
                )
            return Typed(terms.num(fitting[0].names.index(name)), fitting[0])
        if meaning is not None:
            raise mistake(node, f"`{name}` is a type, not a value")
        if not isinstance(found := context.bound[name], Named):
            return found
        named = found.value
        is_timed = not (isinstance(named, Property) or self.scope.is_rigid(*data.terms_of(named)))
        self._timed_uses += is_timed
        if is_timed and found.depth < context.depth:
            advice = "to keep a value write `forall k: int. ... k = e implies ...`, and for an abbreviation `def`"
            raise mistake(node, f"`{name}` is a value at one time, so it cannot pass a temporal operator; {advice}")
        self.hazards.found += found.hazards
        return named

    def named(self, binding: Node, context: Context) -> Context:
        """After a `let`."""
        mark, (name, written) = self.hazards.mark, binding.items
        value = self.result(written, context.expecting(None))
        return context.binding(name, Named(value, context.depth, self.hazards.taken(mark)))

    def _let(self, node: Node, context: Context) -> Result:
        return self.result(node.items[1], self.named(node.items[0], context))

    def given(self, node: Node, type: Shape, context: Context) -> Datum:
        """An argument. Whether it lies in a range is not asked."""
        value = self.datum(node, context.expecting(type))
        cells = self.cells.stored(value, type, node, [])
        return Typed(cells[0], type) if isinstance(type, Type) else value

    def _call(self, node: Node, context: Context) -> Result:
        name, *written = node.items
        if name in values.FUNCTIONS and not isinstance(self.scope.meanings.get(name), Definition):
            operands = self.operands(written, context.expecting(None))
            return values.apply(name, [data.scalar(each, at) for each, at in zip(operands, written, strict=True)])
        definition = self.scope.meaning(name)
        if not isinstance(definition, Definition):
            hint = "; a table takes square brackets" if isinstance(definition, Table) else ""
            raise mistake(node, f"`{name}` is not a definition{hint}")
        if name in self._expanding:
            raise mistake(node, f"`{name}` is defined in terms of itself")
        with _inside(node, name):
            parameters = self.binders(definition.parameters, TOP)
        if len(parameters) != len(written):
            raise mistake(node, f"`{name}` takes {len(parameters)} arguments, not {len(written)}")
        bound: dict[str, Result | Named] = {}
        for (parameter, type), each in zip(parameters, written, strict=True):
            before, value = self._timed_uses, self.given(each, type, context)
            bound[str(parameter)] = Named(value, context.depth) if self._timed_uses > before else value
        with _inside(node, None if context.in_definition else name):
            return self.expand(name, definition, context._replace(bound=bound))

    def expand(self, name: str, definition: Definition, context: Context) -> Result:
        self._expanding.add(name)
        try:
            result = self.result(definition.body, context._replace(in_definition=True))
        finally:
            self._expanding.remove(name)
        self.expanded.add(name)
        return result

    def _number(self, node: Node, context: Context) -> Result:
        text = str(node.items[0])
        return Typed(terms.num(Fraction(text), REAL), NUMBER) if "." in text else Typed(terms.num(int(text)), INTEGER)

    def _group(self, node: Node, context: Context) -> Result:
        return self.result(node.items[0], context)

    def _primed(self, node: Node, context: Context) -> Result:
        """What a `let` or an `in` has named keeps its value, so it is read through variables that take no prime."""
        mark, changing = self.hazards.mark, [each.term for each in self.scope.variables if not each.frozen]
        kept = {each: terms.var(f"{each.name} now", each.sort) for each in changing}
        self.scope.types.update({new: self.scope.types[old] for old, new in kept.items()})
        bound = {name: _substituted(x, kept) if isinstance(x, Named) else x for name, x in context.bound.items()}
        value = self.datum(node.items[0], context._replace(bound=bound))
        free = set(terms.free_variables(*data.terms_of(value)))
        if free.isdisjoint(kept) and not free.isdisjoint(kept.values()):
            raise mistake(node, "this is a value at one time, so it cannot be primed")
        if speaks_of_step(*data.terms_of(value)):
            raise mistake(node, "this already speaks of another step, so it cannot be primed; use `next`")
        after = {each: primed(each) for each in changing}
        self.scope.types.update({new: self.scope.types[old] for old, new in after.items()})
        after |= {new: old for old, new in kept.items()}
        self.hazards.change(mark, lambda condition: terms.substitute(condition, after))
        return data.substituted(value, after)

    def _minus(self, node: Node, context: Context) -> Result:
        (term,), type = values.numbers([self.typed(node.items[1], context)], node)
        return Typed(terms.neg(term), type)

    def _sum(self, node: Node, context: Context) -> Result:
        operands = list[Datum]()
        for each in node.items[::2]:
            operands.append(self.datum(each, context.expecting(operands[0].type) if operands else context))
        if len(scalars := [each for each in operands if isinstance(each, Typed)]) < len(operands):
            result = operands[0]
            for sign, operand in zip(node.items[1::2], operands[1:], strict=True):
                result = data.combined(sign, result, operand, sign)
            return result
        summands, type = values.numbers(scalars, node.items[1])
        signed = zip(["+", *node.items[1::2]], summands, strict=True)
        return Typed(terms.add([each if sign == "+" else terms.neg(each) for sign, each in signed]), type)

    def _product(self, node: Node, context: Context) -> Result:
        result = self.datum(node.items[0], context)
        for sign, each in zip(node.items[1::2], node.items[2::2], strict=True):
            factor = self.datum(each, context.expecting(result.type))
            if isinstance(result, Typed) and isinstance(factor, Typed):
                is_size = self.scope.is_family and factor.term.op != "const" and self.scope.is_rigid(factor.term)
                result = (values.wrapped if is_size and sign == "mod" else values.multiply)(sign, result, factor)
            else:
                result = data.combined(sign, result, factor, sign)
        return result

    def _comparison(self, node: Node, context: Context) -> Result:
        sides, tests = self.operands(node.items[::2], context.expecting(None)), []
        for sign, left, right in zip(node.items[1::2], sides, sides[1:], strict=False):
            if isinstance(left, Typed) and isinstance(right, Typed):
                tests.append(values.compare(sign, left, right))
            else:
                tests.append(data.compared(sign, left, right, sign))
        return Typed(terms.and_(tests), BOOLEAN)

    def _within(self, node: Node, context: Context) -> Result:
        (value, low, high), _ = values.numbers([self.typed(each, context) for each in node.items], node)
        return Typed(terms.and_([terms.le(low, value), terms.le(value, high)]), BOOLEAN)

    def _conditional(self, node: Node, context: Context) -> Result:
        _, test, then, otherwise = node.items
        condition = self.term(test, context)
        branches = [(then, condition), (otherwise, terms.not_(condition))]
        found: dict[Node, Datum] = {}
        for branch, given in branches[:: -1 if self._is_shared(then, context) else 1]:
            mark = self.hazards.mark
            found[branch] = self.datum(branch, context)
            self.hazards.narrow(mark, given, context.depth)
            context = context if branch.kind in _LITERALS else context.expecting(found[branch].type)
        return data.chosen(condition, found[then], found[otherwise], node)


def _substituted(named: Named, mapping: dict[Term, Term]) -> Named:
    if isinstance(named.value, Property):
        return named
    hazards = [each._replace(condition=terms.substitute(each.condition, mapping)) for each in named.hazards]
    return Named(data.substituted(named.value, mapping), named.depth, hazards)


def as_element(cell: Node) -> Node:
    """`name[index]`, where the name is no table."""
    name, index, *others = cell.items
    if others:
        raise mistake(cell, f"`{name}` is not a table, so it takes at most one index")
    element = Node("element", [Node("cell", [name]), index])
    element.end = cell.end
    return element


def refuse_dependence(type: Node, bound: Collection[Token]) -> None:
    if type.kind == "range" and (earlier := _first_mention(type, bound)) is not None:
        raise mistake(earlier, f"`{earlier}` is bound in the same list, so this range cannot use it")


def _first_mention(root: Node, names: Collection[Token]) -> Token | None:
    nodes = [root] if names else []
    for node in nodes:
        nodes += [item for item in node.items if isinstance(item, Node)]
    return next((node.items[0] for node in nodes if node.kind == "cell" and node.items[0] in names), None)


@contextmanager
def _inside(call: Node, name: str | None) -> Iterator[None]:
    """The call may stand in another text than the definition, such as an option, so it takes the blame."""
    try:
        yield
    except Mistake as error:
        if name is None:
            raise
        raise mistake(call, f"in `{name}`: {error.message}") from None
