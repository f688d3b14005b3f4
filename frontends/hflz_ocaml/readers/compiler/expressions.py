"""Read expressions. Whatever has no model becomes opaque, at the smallest expression or case that needs it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from hflz_ocaml.ir.core import (
    Apply,
    Binder,
    Case,
    Constant,
    Construct,
    Definition,
    Expression,
    Function,
    Get,
    If,
    Match,
    Named,
    Opaque,
    Primitive,
    Set,
    Tuple,
    Unsupported,
    Use,
    Wildcard,
    at_field,
    bind,
    let,
    nest,
    plain_variable,
    temporary,
)
from hflz_ocaml.ir.coverage import covers
from hflz_ocaml.ir.platforms import since
from hflz_ocaml.ir.predefined import UNKNOWN
from hflz_ocaml.ir.tags import tag
from hflz_ocaml.ir.types import Constructor
from hflz_ocaml.library import builtins
from hflz_ocaml.readers import sugar
from hflz_ocaml.readers.compiler.blocks import Block, Variable
from hflz_ocaml.readers.compiler.casts import at_its_type, block_size, keep_low_bytes, narrow
from hflz_ocaml.readers.compiler.declarations import constructor_of, type_at
from hflz_ocaml.readers.compiler.environment import Module, Site
from hflz_ocaml.readers.compiler.exported import Json
from hflz_ocaml.readers.compiler.packages import pack
from hflz_ocaml.readers.compiler.patterns import Bound, PatternReader
from hflz_ocaml.readers.compiler.signatures import Signature
from hflz_ocaml.readers.compiler.standard import check_rivals
from hflz_ocaml.readers.compiler.values import unsealed, use
from hflz_ocaml.readers.embedded.literals import DROPS_RETURNS
from hflz_ocaml.readers.embedded.scopes import Builtin
from hflz_ocaml.readers.labels import make_plain

_SPECIAL_AS_PRIMITIVES = ("&&", "&", "||", "or", "compare")
"""A signature or a functor makes ordinary functions of these, which evaluate their operands as others do."""

_NEVER_SUSPENDED = ("int", "char", "string", "numeral", "function", "value")


class ExpressionReader(PatternReader, ABC):
    @abstractmethod
    def _item(self, node: Json, site: Site) -> object:
        """Read an item of a structure into the environment."""

    @abstractmethod
    def _module(self, node: Json, site: Site) -> Module: ...

    @abstractmethod
    def _unread(self, at: int, what: str, module: Module | None) -> Opaque:
        """Code that may do anything with this module."""

    @abstractmethod
    def _named_by(self, code: Json) -> list[Binder]:
        """The variables that it names, and those of the modules that it names."""

    def _expression(self, node: Json) -> Expression:
        at = self._base + node[1]
        try:
            return _READERS[node[0]](self, at, node)
        except Unsupported as lack:
            return self._opaque(at, lack.construct, node)

    @property
    def _follows_unread_code(self) -> bool:
        """In an installed library, what such code names decides whether start-up code counts."""
        return self._world.for_clients or not self._env.unit.is_own

    def _opaque(self, at: int, what: str, code: Json) -> Opaque:
        """In place of this `code`."""
        node = Opaque(at, what)
        if self._follows_unread_code:
            node.hidden = self._named_by(code)
        if self._world.for_clients:
            parts = list(_parts(code))
            with suppress(Unsupported):
                types = [type_at(self._env, each[2]) for each in parts if _is_node(each, "record", "get", "set")]
                if not any(map(_may_open_anything, parts)):
                    node.opens = frozenset([each.declaration for each in types if each.declaration])
        return node

    def _send(self, at: int, node: Json) -> Expression:
        """Only a client or opaque code makes objects. An audit takes one for a function, which any method calls."""
        if not self._world.for_clients:
            return self._opaque(at, "a method call", node)
        return Apply(at, self._expression(node[2]), [Tuple(at, ())])

    def _expressions(self, nodes: Sequence[Json]) -> list[Expression]:
        return [self._expression(node) for node in nodes]

    def _by_version(self, at: int, node: Json) -> Expression:
        """Read a string with a CRLF in both ways. If it is an argument, that includes the call."""
        readings = []
        for keeps_returns in False, True:
            self._keeps_returns = keeps_returns
            readings.append(self._expression(node))
        self._keeps_returns = None
        return If(at, since(at, DROPS_RETURNS), *readings)

    def _constant(self, at: int, node: Json) -> Expression:
        if self._depends_on_version(node):
            return self._by_version(at, node)
        if node[0] != "format":
            return self._literal(node)
        from hflz_ocaml.library.formats import literal

        return literal(at, self._text(node))

    def _annotated(self, at: int, node: Json) -> Expression:
        expression = self._expression(node[2])
        expression.declared += (UNKNOWN,)
        return expression

    def _value(self, at: int, node: Json) -> Expression:
        return self._call(at, node, [])

    def _call(self, at: int, head: Json, args: Sequence[Expression]) -> Expression:
        """A name with its arguments, of which there may be none."""
        _, written_at, path, is_primitive, rivals, instance = head
        if not self._base:
            check_rivals(self._env, written_at, path, rivals)
        value = (instance and at_its_type(self._env, instance)) or self._env.meaning("value", path)
        value = unsealed(value) if is_primitive else value
        if isinstance(value, Builtin) and (is_primitive or value.name not in _SPECIAL_AS_PRIMITIVES):
            return builtins.call(at, value.name, args, self._world.overflow, value.model)
        function = use(self._world, self._base + written_at if isinstance(value, Binder | Variable) else at, value)
        if instance and self._world.for_clients:
            narrow(function, self._env, instance)
        return Apply(at, function, args) if args else function

    def _apply(self, at: int, node: Json) -> Expression:
        _, _, head, slots = node
        if any([arg and self._depends_on_version(arg) for _, arg in slots]):  # noqa: C419
            return self._by_version(at, node)
        args = [arg and self._expression(arg) for _, arg in slots]
        named = head[2] if head[0] == "annotated" and head[2][0] == "value" and head[2][3] else head
        if named[0] == "value" and all(args):
            if named[5] and (size := block_size(self._env, named[5], slots[0][1], args[0])):
                return size
            try:
                made = self._call(at, named, args)
            except Unsupported as lack:
                return Apply(at, Opaque(at, lack.construct), args)
            if self._world.for_clients:
                keep_low_bytes(made, named[5], args)
            return made
        call = Apply(at, self._expression(head), ())
        make_plain(call, args, [label for label, _ in slots])
        return call

    def _function(self, at: int, node: Json) -> Expression:
        _, _, written, last = node
        try:
            params = [
                sugar.Parameter(label, self._pattern(pattern, {}), default and self._expression(default))
                for label, pattern, default in written
            ]
            return sugar.abstraction(at, params, self._expression(last), bool(params) and last[0] == "cases")
        except Unsupported as lack:
            return Function(at, [Named(temporary(at))], self._opaque(at, lack.construct, node))

    def _function_cases(self, at: int, node: Json) -> Expression:
        subject = temporary(at)
        match = Match(at, Use(at, subject), self._cases(node[2], is_total=node[3]))
        match.is_total = node[3]
        return Function(at, [Named(subject)], match)

    def _cases(self, nodes: Sequence[Json], is_total: bool = False) -> list[Case]:
        """If only types make them exhaustive, a last case says so."""
        cases, is_refined = list[Case](), False
        for pattern, guard, body in nodes:
            at, refinements = self._base + pattern[1], self._refinements
            self._guarded = case = Case(Wildcard(at), Tuple(at, ()))
            try:
                case.pattern = self._pattern(pattern, {})
            except Unsupported as lack:
                return [*cases, Case(Named(temporary(at)), self._opaque(at, lack.construct, nodes[len(cases) :]))]
            finally:
                self._guarded = None
            is_refined |= self._refinements > refinements
            if guard:
                own = self._expression(guard)
                case.guard = If(at, case.guard, own, Constant(at, False)) if case.guard else own
            case.body = self._expression(body)
            cases.append(case)
        if is_total and is_refined and not covers([case.pattern for case in cases if not case.guard]):
            cases.append(Case(Wildcard(at), Primitive(at, "unreachable")))
        return cases

    def _match(self, at: int, node: Json) -> Expression:
        _, _, written, both, is_total = node
        subject = self._expression(written)
        cases = self._cases([(returned, guard, body) for returned, _, guard, body in both if returned], is_total)
        handlers = self._cases([(raised, guard, body) for _, raised, guard, body in both if raised])
        match = Match(at, subject if handlers else sugar.left_to_right(subject), cases, handlers)
        match.is_total = is_total
        return match

    def _try(self, at: int, node: Json) -> Expression:
        return sugar.catching(at, self._expression(node[2]), self._cases(node[3]))

    def definitions(self, bindings: Json, is_recursive: bool, bound: Bound, in_expression: bool) -> list[Definition]:
        patterns = [self._pattern(pattern, bound) for pattern, _ in bindings]
        pairs = [(pattern, self._expression(value)) for pattern, (_, value) in zip(patterns, bindings, strict=True)]
        for (pattern, value), (_, written) in zip(pairs, bindings, strict=True):
            if written[0] == "function" and plain_variable(pattern):
                value.at = pattern.at
        if is_recursive:
            return sugar.split_recursive(pairs)
        return [sugar.definition(pattern, value, in_expression) for pattern, value in pairs]

    def _let(self, at: int, node: Json) -> Expression:
        whole = nest(self.definitions(node[3], node[2], {}, in_expression=True), self._expression(node[4]))
        whole.at = at
        return whole

    def _matching_let(self, at: int, node: Json) -> Expression:
        pattern = self._pattern(node[2], {})
        whole = let(pattern, sugar.left_to_right(self._expression(node[3])), self._expression(node[4]))
        whole.at = at
        return whole

    def _bind(self, at: int, node: Json) -> Expression:
        binder = plain_variable(self._pattern(node[2], {}))
        assert binder
        return bind(binder, self._expression(node[3]), self._expression(node[4]))

    def _local(self, at: int, node: Json) -> Expression:
        """A module, an `open` or an exception. One with a structure is a `let` at run time, even if it is empty."""
        _, _, item, written = node
        block = Block()
        self._item(item, Site(block, "", is_local=True))
        block.settle()
        body = self._expression(written)
        whole = nest(definitions := block.definitions(), body)
        module = item[2] if item[0] == "open" else item[3] if item[0] == "module" else ["path"]
        if definitions:
            whole.at = at
        elif isinstance(whole, Tuple) and module[0] != "path":
            whole = let(Wildcard(at), Tuple(at, ()), whole)
        else:
            whole.opened = True
        return whole

    def _pack(self, at: int, node: Json) -> Expression:
        block, (env, shown) = Block(), Signature(self._env, node[3]).resolved()
        self._world.packs_types |= shown[0] != "signature" or any(
            each[0] != "value" for each in env.unit.tree[shown[1]]
        )
        module = self._module(node[2], Site(block, "", is_local=True))
        block.settle()
        record = pack(at, module, Signature(self._env, node[3]), partial(use, self._world, at), self._unread)
        return nest(block.definitions(), record)

    def _operators(self, at: int, node: Json) -> Expression:
        """`let* x = a and* y = b in c` is `( let* ) (( and* ) a b) (fun (x, y) -> c)`, with `a` first."""
        _, _, ((first, written), *others), pattern, body = node
        joined = self._expression(written)
        for operator, value in others:
            left = temporary(at)
            joined = bind(left, joined, self._call(at, operator, [Use(joined.at, left), self._expression(value)]))
        function, operand = self._function(at, ["function", 0, [("", pattern, None)], body]), temporary(at)
        return bind(operand, joined, self._call(at, first, [Use(joined.at, operand), function]))

    def _construct(self, at: int, node: Json) -> Expression:
        constructor = self._constructor(node)
        if not isinstance(constructor, Constructor):
            return Tuple(at, ()) if constructor is None else Constant(at, constructor)
        unseen = [Use(at, self._world.identities[constructor])] if constructor.local else []
        return Construct(at, [*unseen, *self._expressions(node[5])], constructor)

    def _tag(self, at: int, node: Json) -> Expression:
        return Construct(at, [self._expression(node[3])] if node[3] else [], tag(node[2], bool(node[3])))

    def _record(self, at: int, node: Json) -> Expression:
        constructor, base = constructor_of(self._env, node[2], ""), node[4] and self._expression(node[4])
        given = {name: self._expression(item) for name, item in node[3]}
        return Construct(at, [given.get(name) for name in constructor.positions], constructor, base)

    def _field(self, at: int, node: Json) -> Expression:
        constructor, record = constructor_of(self._env, node[2], ""), self._expression(node[4])
        if node[0] == "get":
            return at_field(Get(at, record), constructor, constructor.positions[node[3]])
        return at_field(Set(at, record, self._expression(node[5])), constructor, constructor.positions[node[3]])

    def _tuple(self, at: int, node: Json) -> Expression:
        return Tuple(at, self._expressions(node[2]))

    def _array(self, at: int, node: Json) -> Expression:
        return Primitive(at, "array_literal", self._expressions(node[2]))

    def _if(self, at: int, node: Json) -> Expression:
        condition, then = self._expressions(node[2:4])
        return If(at, condition, then, self._expression(node[4]) if node[4] else Tuple(at, ()))

    def _sequence(self, at: int, node: Json) -> Expression:
        statement = self._expression(node[2])
        return let(Wildcard(statement.at), statement, self._expression(node[3]))

    def _while(self, at: int, node: Json) -> Expression:
        return sugar.while_loop(at, self._expression(node[2]), self._expression(node[3]))

    def _for(self, at: int, node: Json) -> Expression:
        index, (first, last) = plain_variable(self._pattern(node[2], {})), self._expressions(node[3:5])
        assert index
        index.name = "i" if index.internal else index.name
        return sugar.for_loop(at, index, first, last, node[5], self._expression(node[6]))

    def _assert(self, at: int, node: Json) -> Expression:
        claim = self._expression(node[2])
        if isinstance(claim, Constant) and claim.value is False:
            return Primitive(at, "assert false")
        return Primitive(at, "assert", [claim])

    def _lazy(self, at: int, node: Json) -> Expression:
        from hflz_ocaml.readers.laziness import suspended

        body = node[2][2] if node[2][0] == "annotated" else node[2]
        is_ready = body[0] in _NEVER_SUSPENDED or (body[0] == "construct" and not body[5])
        return suspended(at, self._expression(node[2]), is_ready, self._world.lazy_value)


def _parts(code: Json) -> Iterator[Json]:
    if isinstance(code, list | tuple):
        yield code
        for part in code:
            yield from _parts(part)


def _is_node(part: Json, *tags: str) -> bool:
    return len(part) > 2 and part[0] in tags and type(part[1]) is int


def _may_open_anything(part: Json) -> bool:
    """By a cast, with types of its own, or in what the exporter has left out."""
    if _is_node(part, "value"):
        return bool(part[5:] and part[5]) or any(name in ("Obj", "Stdlib__Obj", "Marshal") for name in _flat(part[2]))
    return _is_node(part, "opaque", "pack", "local")


def _flat(path: Json) -> list[Json]:
    return [name for part in _parts(path) for name in part]


_READERS: dict[str, Callable[[ExpressionReader, int, Json], Expression]] = {
    **dict.fromkeys(["int", "char", "string", "numeral", "format"], ExpressionReader._constant),
    **dict.fromkeys(["get", "set"], ExpressionReader._field),
    "annotated": ExpressionReader._annotated,
    "apply": ExpressionReader._apply,
    "array": ExpressionReader._array,
    "assert": ExpressionReader._assert,
    "bind": ExpressionReader._bind,
    "cases": ExpressionReader._function_cases,
    "construct": ExpressionReader._construct,
    "for": ExpressionReader._for,
    "function": ExpressionReader._function,
    "if": ExpressionReader._if,
    "lazy": ExpressionReader._lazy,
    "let": ExpressionReader._let,
    "local": ExpressionReader._local,
    "match": ExpressionReader._match,
    "matching let": ExpressionReader._matching_let,
    "opaque": lambda reader, at, node: reader._opaque(at, node[2], node),
    "operators": ExpressionReader._operators,
    "pack": ExpressionReader._pack,
    "record": ExpressionReader._record,
    "send": ExpressionReader._send,
    "sequence": ExpressionReader._sequence,
    "tag": ExpressionReader._tag,
    "try": ExpressionReader._try,
    "tuple": ExpressionReader._tuple,
    "unreachable": lambda reader, at, node: Primitive(at, "unreachable"),
    "value": ExpressionReader._value,
    "while": ExpressionReader._while,
}
