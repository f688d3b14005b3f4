"""From the tree of an expression to a typed term. Tables and quantifiers over finite types are spelled out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple

from lark import Token

from hflz.temporal.models.model import primed
from hflz.temporal.models.types import BOOLEAN, INTEGER, NUMBER, Type, enumeration
from hflz.temporal.properties import Property
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.source import Mistake
from hflz_chc.terms import BOOL, INT, REAL, Names, Term
from hflz_systems.language import values
from hflz_systems.language.scope import MOST_INSTANCES, Definition, Scope, Symbol, Table, Typed, positions

_MOST_WORK = 500_000

Result = Typed | Property


class Ambiguous(Mistake):
    """It may go away where the type is known, such as at the use of a definition."""


class Context(NamedTuple):
    """`dead` is set where a constant condition has already decided the result, so an index there may be anything."""

    bound: dict[str, Result]
    expected: Type | None = None
    dead: bool = False
    instances: int = 1
    in_definition: bool = False

    def expecting(self, type: Type | None) -> "Context":
        return self if type is self.expected else self._replace(expected=type)

    def unless(self, decided: bool) -> "Context":
        return self._replace(dead=True) if decided else self


TOP = Context({})


class Expressions:
    """Each kind of node has the method of its name. They call each other directly; see NOTE(depth)."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.names = scope, Names()
        self._work = 0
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

    def typed(self, node: Node, context: Context) -> Typed:
        result = self.result(node, context)
        if isinstance(result, Property):
            raise mistake(node, "a temporal formula cannot stand here")
        return result

    def term(self, node: Node, context: Context, type: Type = BOOLEAN) -> Term:
        return values.converted(self.typed(node, context.expecting(type)), type, node)

    def type(self, node: Node, context: Context, *, declares: bool = False) -> Type:
        """Only a declaration may bring in a new enumeration."""
        if node.kind == "range":
            low, high = (self.term(each, context, INTEGER) for each in node.items)
            if terms.le(low, high) is terms.FALSE:
                raise mistake(node, f"the range {low}..{high} is empty")
            return Type(INT, bounds=(low, high))
        if node.kind == "set" and declares:
            names = [each.items[0] for each in node.items if each.kind == "cell" and len(each.items) == 1]
            if len(set(names)) < len(node.items):
                raise mistake(node, "an enumeration lists distinct names; for numbers write a range such as 1..5")
            type = enumeration([str(name) for name in names])
            for name in names:
                self.scope.declare(name, Symbol([type]))
            return type
        if (
            node.kind == "cell"
            and len(node.items) == 1
            and isinstance(named := self.scope.meaning(node.items[0]), Type)
        ):
            return named
        raise mistake(node, "expected a type: int, real, bool, a range such as 1..5, or a name that `type` declares")

    def binders(self, node: Node, context: Context) -> list[tuple[Token, Type]]:
        return self._typed_names([(each.items[0].items, each.items[1]) for each in node.items], context)

    def _typed_names(
        self, groups: Sequence[tuple[Sequence[Token], Node]], context: Context
    ) -> list[tuple[Token, Type]]:
        bound: dict[Token, Type] = {}
        for names, written in groups:
            if (earlier := _first_mention(written, bound) if written.kind == "range" else None) is not None:
                raise mistake(earlier, f"`{earlier}` is bound in the same list, so this range cannot use it")
            type = self.type(written, context)
            for name in names:
                if name in bound:
                    raise mistake(name, f"`{name}` is listed twice")
                bound[name] = type
        return list(bound.items())

    def instances(self, bound: Sequence[tuple[Token, Type]], context: Context) -> list[Context]:
        """A context for each combination of values."""
        count = context.instances
        for name, type in bound:
            if type.size is None:
                raise mistake(name, f"`{name}` must range over an enumeration, bool, or a range with known bounds")
            count *= type.size
            if count > MOST_INSTANCES:
                raise mistake(name, f"this has more than {MOST_INSTANCES} combinations of values")
        named = [
            {str(name): Typed(value, type) for (name, type), value in zip(bound, chosen, strict=True)}
            for chosen in positions([type for _, type in bound])
        ]
        return [context._replace(bound=context.bound | each, instances=count) for each in named]

    def fresh(self, name: str, type: Type) -> Typed:
        variable = self.names.variable(name, type.sort)
        self.scope.types[variable] = type
        return Typed(variable, type)

    def cells(self, node: Node, table: Table, context: Context) -> list[tuple[Term, Term]]:
        """The cells that `name[indices]` may be, each with the condition under which it is."""
        name, *written = node.items
        if len(written) != len(table.indices):
            raise mistake(node, f"`{name}` takes {len(table.indices)} indices, not {len(written)}")
        found = [(terms.TRUE, 0)]
        for each, type in zip(written, table.indices, strict=True):
            index, domain = self.term(each, context, type), type.domain
            assert domain is not None
            low, high = (0, 1) if type.sort is BOOL else self.scope.interval(index)
            if not type.names and not domain.start <= low <= high < domain.stop:
                if not context.dead:
                    shown = f"the index {index} is" if index.op == "const" else "by the types, this index may be"
                    raise mistake(each, f"{shown} outside {domain.start}..{domain.stop - 1}")
                index = terms.num(domain.start)
            if index.op == "const":
                cases = [(terms.TRUE, index.data - domain.start)]
            else:
                cases = [(terms.eq(index, value), i) for i, value in enumerate(type.constants())]
                self._work += len(cases) * len(found)
            found = [(terms.and_([before, test]), at * len(domain) + i) for before, at in found for test, i in cases]
        return [(condition, table.cells[at]) for condition, at in found]

    def operands(self, nodes: Sequence[Node], context: Context) -> list[Typed]:
        """Of one type. A name that several enumerations share takes its type from the other operands."""
        found: dict[Node, Typed] = {}
        for node in sorted(nodes, key=lambda node: self._is_shared(node, context)):
            found[node] = self.typed(node, context)
            context = context.expecting(found[node].type)
        return [found[node] for node in nodes]

    def _is_shared(self, node: Node, context: Context) -> bool:
        if node.kind in ("group", "conditional"):
            if node not in self._shared:
                self._shared[node] = False not in [self._is_shared(each, context) for each in node.items[-2:]]
            return self._shared[node]
        meaning = self.scope.meanings.get(node.items[0]) if node.kind == "cell" else None
        return isinstance(meaning, Symbol) and len(meaning.types) > 1 and node.items[0] not in context.bound

    def _cell(self, node: Node, context: Context) -> Result:
        name = node.items[0]
        meaning = None if name in context.bound else self.scope.meaning(name)
        if isinstance(meaning, Table):
            *cases, (_, value) = self.cells(node, meaning, context)
            for condition, cell in reversed(cases):
                value = terms.ite(condition, cell, value)
            return Typed(value, meaning.type)
        if len(node.items) > 1:
            raise mistake(node, f"`{name}` is not a table")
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
        return context.bound[name]

    def _call(self, node: Node, context: Context) -> Result:
        name, *written = node.items
        if name in values.FUNCTIONS and not isinstance(self.scope.meanings.get(name), Definition):
            return values.apply(name, self.operands(written, context.expecting(None)))
        definition = self.scope.meaning(name)
        if not isinstance(definition, Definition):
            hint = "; a table takes square brackets" * isinstance(definition, Table)
            raise mistake(node, f"`{name}` is not a definition{hint}")
        if name in self._expanding:
            raise mistake(node, f"`{name}` is defined in terms of itself")
        with _inside(node, name):
            parameters = self.binders(definition.parameters, TOP)
        if len(parameters) != len(written):
            raise mistake(node, f"`{name}` takes {len(parameters)} arguments, not {len(written)}")
        bound: dict[str, Result] = {
            str(parameter): Typed(self.term(each, context, type), type)
            for (parameter, type), each in zip(parameters, written, strict=True)
        }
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

    def _aggregate(self, node: Node, context: Context) -> Result:
        name, *heads, body = node.items
        if name not in values.FUNCTIONS[1:]:
            raise mistake(name, f"only {', '.join(values.FUNCTIONS[1:])} range over a type")
        bound = self._typed_names([([each], type) for each, type in zip(heads[::2], heads[1::2], strict=True)], context)
        return values.apply(name, [self.typed(body, each) for each in self.instances(bound, context.expecting(None))])

    def _number(self, node: Node, context: Context) -> Result:
        text = str(node.items[0])
        return Typed(terms.num(Fraction(text), REAL), NUMBER) if "." in text else Typed(terms.num(int(text)), INTEGER)

    def _group(self, node: Node, context: Context) -> Result:
        return self.result(node.items[0], context)

    def _set(self, node: Node, context: Context) -> Result:
        raise mistake(node, "expected one value, but found a list")

    def _primed(self, node: Node, context: Context) -> Result:
        term, type = self.typed(node.items[0], context)
        if speaks_of_step(term):
            raise mistake(node, "this already speaks of the next step, so it cannot be primed; use `next`")
        after = {each.term: primed(each.term) for each in self.scope.variables if not each.frozen}
        self.scope.types.update({new: self.scope.types[old] for old, new in after.items()})
        return Typed(terms.substitute(term, after), type)

    def _minus(self, node: Node, context: Context) -> Result:
        (term,), type = values.numbers([self.typed(node.items[1], context)], node)
        return Typed(terms.neg(term), type)

    def _sum(self, node: Node, context: Context) -> Result:
        summands, type = values.numbers([self.typed(each, context) for each in node.items[::2]], node.items[1])
        signed = zip(["+", *node.items[1::2]], summands, strict=True)
        return Typed(terms.add([each if sign == "+" else terms.neg(each) for sign, each in signed]), type)

    def _product(self, node: Node, context: Context) -> Result:
        result = self.typed(node.items[0], context)
        for sign, factor in zip(node.items[1::2], node.items[2::2], strict=True):
            result = values.multiply(sign, result, self.typed(factor, context))
        return result

    def _comparison(self, node: Node, context: Context) -> Result:
        sides = self.operands(node.items[::2], context.expecting(None))
        tests = [values.compare(sign, sides[i], sides[i + 1]) for i, sign in enumerate(node.items[1::2])]
        return Typed(terms.and_(tests), BOOLEAN)

    def _member(self, node: Node, context: Context) -> Result:
        listed = self.operands([node.items[0], *node.items[1].items], context.expecting(None))
        (value, *candidates), _ = values.unified(listed, node)
        return Typed(terms.or_([terms.eq(value, each) for each in candidates]), BOOLEAN)

    def _within(self, node: Node, context: Context) -> Result:
        (value, low, high), _ = values.numbers([self.typed(each, context) for each in node.items], node)
        return Typed(terms.and_([terms.le(low, value), terms.le(value, high)]), BOOLEAN)

    def _conditional(self, node: Node, context: Context) -> Result:
        _, test, then, otherwise = node.items
        condition = self.term(test, context)
        branches = [(then, condition is terms.FALSE), (otherwise, condition is terms.TRUE)]
        found: dict[Node, Typed] = {}
        for branch, dead in branches[:: -1 if self._is_shared(then, context) else 1]:
            found[branch] = self.typed(branch, context.unless(dead))
            context = context.expecting(found[branch].type)
        (first, second), type = values.unified([found[then], found[otherwise]], node)
        return Typed(terms.ite(condition, first, second), type)


def speaks_of_step(*parts: Term) -> bool:
    """By a prime, or by `fired`."""
    return any(each.name.endswith("'") or each.name.startswith("#") for each in terms.free_variables(*parts))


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
