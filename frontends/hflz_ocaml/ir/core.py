"""The core language, which the interpreter runs and the translation reads.

Names are resolved: a `Use` points at its `Binder`. The operands of `Tuple`, `Construct`, `Primitive`, `Get`, `Set`
and `Apply` are evaluated from right to left, and an applied function after its arguments. Unit is the empty tuple.
Loops are local recursive functions. Each use of a library function is a copy of its definition, all of whose nodes
have the place of the use.

A reader finishes what depends on types: it sets each `constructor`, lists fields in the order of their declaration, and
turns labelled and optional arguments into plain ones.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from hflz_ocaml.ir.types import UNIT, Constructor, Declaration, Type

if TYPE_CHECKING:
    from hflz_ocaml.ir.units import Member

WHILE = "while"
"""The name of the function that a `while` loop becomes."""

UNBOUNDED = (WHILE, "pull")
"""The names of the loops and library recursions that need not end."""

BROKEN_CONTRACT, BROKEN_REMARK = "broken contract: ", "; yet "
"""In the text of a `Broken`: what comes before the clause, and what may follow it."""


class ProgramError(Exception):
    """Bad or unsupported input, at a byte offset."""

    def __init__(self, at: int, message: str) -> None:
        super().__init__(at, message)
        self.at, self.message = at, message


class Unsupported(ProgramError):
    """Valid OCaml without a model. A reader may make the `construct` opaque, and go on."""

    construct = ""


def unsupported(at: int, construct: str) -> Unsupported:
    error = Unsupported(at, f"{construct} is not supported")
    error.construct = construct.rstrip(",")
    return error


class Binder:
    """A variable. Its `type` is polymorphic in `generics`. One that the user did not write is `internal`."""

    __slots__ = ("at", "generics", "internal", "name", "type")

    def __init__(self, at: int, name: str, internal: bool = False) -> None:
        self.at, self.name, self.internal, self.type = at, name, internal, Type()
        self.generics: Sequence[Type] = ()


class _Node:
    """`at` is a byte offset. `declared` holds the user's annotations, and inference sets `type`.

    A node that is `opened` is the body of a local `open` or module. OCaml does not look through that for a tuple, a
    function or an operator, as it does through parentheses and annotations. A copy of a library value has that value's
    path as its `origin`.
    """

    at: int
    origin = ""
    opened = False
    declared: tuple[Type, ...] = ()
    type: Type = UNIT


class Wildcard(_Node):
    def __init__(self, at: int) -> None:
        self.at = at


class Named(_Node):
    """`inner as binder`. A plain variable has a wildcard inside."""

    def __init__(self, binder: Binder, inner: "Pattern | None" = None) -> None:
        self.at, self.binder, self.inner = (inner or binder).at, binder, inner or Wildcard(binder.at)


class Constant(_Node):
    """An expression or a pattern. A string is its bytes, and an `int32` or the like is a `numbers.Fixed`."""

    def __init__(self, at: int, value: int | bool | float | bytes) -> None:
        self.at, self.value = at, value


class Character(Constant):
    """Its `value` is its code."""


class Interval(_Node):
    """The pattern for the characters with a code from `low` to `high`."""

    def __init__(self, at: int, low: int, high: int) -> None:
        self.at, self.low, self.high = at, low, high


class _Declared(_Node):
    """Until its `constructor` is set, `fields` names the fields of a record or, if it `is_variant`, a constructor.

    Of the `candidates`, the one defined last comes first. Those of the library that they hide are read on demand, by
    `hidden()`. If a local exception is chosen, `identity` makes the item for its first field.
    """

    constructor: Constructor
    candidates: Sequence[Constructor] = ()
    hidden: Callable[[], Sequence[Constructor]] = list
    identity: Callable[[Constructor], Any]
    fields: Sequence[str] = ()
    is_variant = False


class Constructed(_Declared):
    """The pattern for a variant, an exception or a record. After inference it has an item for each field."""

    def __init__(self, at: int, items: Sequence["Pattern"], constructor: Constructor | None = None) -> None:
        self.at, self.items = at, items
        if constructor is not None:
            self.constructor = constructor.shared


class Cells(_Node):
    """The pattern for an array of exactly this length."""

    def __init__(self, at: int, items: Sequence["Pattern"]) -> None:
        self.at, self.items = at, items


class Components(_Node):
    """The pattern for a tuple."""

    def __init__(self, at: int, items: Sequence["Pattern"]) -> None:
        self.at, self.items = at, items


class Alternatives(_Node):
    """An or-pattern. All items have the same binders."""

    def __init__(self, at: int, items: Sequence["Pattern"]) -> None:
        self.at, self.items = at, items


Pattern = Wildcard | Named | Constant | Interval | Components | Constructed | Cells | Alternatives


class Use(_Node):
    """Inference sets `instance`: the type that each generic variable of the binder has here."""

    def __init__(self, at: int, binder: Binder) -> None:
        self.at, self.binder = at, binder
        self.instance: dict[Type, Type] = {}


class Tuple(_Node):
    def __init__(self, at: int, items: Sequence["Expression"]) -> None:
        self.at, self.items = at, items


class Compared(Tuple):
    """The operands of `compare`."""


class Construct(_Declared):
    """A variant, an exception or a record.

    After inference there is an item for each field. In `{base with ...}`, the `base` is evaluated first, and an item
    that is `None` is its field, read in its turn.
    """

    def __init__(
        self,
        at: int,
        items: Sequence["Expression | None"],
        constructor: Constructor | None = None,
        base: "Expression | None" = None,
    ) -> None:
        self.at, self.items, self.base = at, items, base
        if constructor is not None:
            self.constructor = constructor.shared


class Get(_Declared):
    """The field at `position` of a record."""

    position: int

    def __init__(self, at: int, record: "Expression") -> None:
        self.at, self.record = at, record


class Set(_Declared):
    """Assigns to the field at `position` of a record. The value is evaluated first."""

    position: int

    def __init__(self, at: int, record: "Expression", value: "Expression") -> None:
        self.at, self.record, self.value = at, record, value


class Primitive(_Node):
    """An operation of `primitives.PRIMITIVES`, with all its operands.

    In the copy of a library function, `library` is the path of that function.
    """

    library = ""

    def __init__(self, at: int, name: str, args: Sequence["Expression"] = ()) -> None:
        self.at, self.name, self.args = at, name, args


class Step(Primitive):
    """The `+` or `-` that advances a `for` loop. OCaml compares before it steps, so this never wraps around."""


class Exact(Step):
    """The arithmetic of a specification, which is that of the mathematical integers."""


class Drawn(Primitive):
    """Any integer, for the quantified `variable` of a specification or, without one, for a part of a value."""

    def __init__(self, at: int, variable: str) -> None:
        super().__init__(at, "quantified")
        self.variable = variable


class Broken(Primitive):
    """The `clause` of a contract is false. The run fails, past all handlers."""

    def __init__(self, at: int, clause: str) -> None:
        super().__init__(at, "undefined", [Constant(at, (BROKEN_CONTRACT + clause).encode(errors="replace"))])


class Unmet(Primitive):
    """The arguments of an entry point do not meet its `requires`, so the run is of no interest."""

    def __init__(self, at: int) -> None:
        super().__init__(at, "exit", [Constant(at, 0)])


class Wary(Primitive):
    """A `proving` whose first branch keeps a clause that may not end from hiding the rest of the run."""

    def __init__(self, at: int) -> None:
        super().__init__(at, "proving")


class Mark(Primitive):
    """An event, which a run tells the `watcher` of: see `running.machine.Watcher`."""

    def __init__(self, at: int, args: Sequence["Expression"], watcher: Any) -> None:
        super().__init__(at, "mark", args)
        self.watcher = watcher


class Opaque(Primitive):
    """What has no model. `what` names it in reports. If it `is_external`, it is a function of C.

    In a reading for clients, and in an installed library, one that hides code has the top-level variables which that
    names as `hidden`. Of the program's records, that code can itself make and open only those in `opens`, if known.
    """

    hidden: Sequence[Binder] | None = None
    opens: frozenset[Declaration] | None = None

    def __init__(self, at: int, what: str, is_external: bool = False) -> None:
        super().__init__(at, "opaque", [Constant(at, what.encode("utf-8", "surrogateescape"))])
        self.is_external = is_external


class ForeignCode(Opaque):
    """Code outside the program, which can reach only what it is given. Another `Opaque` may hide the program's own."""

    signature: Type | None = None
    """Its declared type, in a reading for clients."""
    cuts_first_axis = False
    """Whether it takes a part of a bigarray along the first dimension."""


SIZE_OF_BLOCK = "`Obj.size` only of blocks that keep their size"
"""The name of `Obj.size (Obj.repr x)` as foreign code, where no type shows what `x` is."""


class Untyped(ForeignCode):
    """A value of a library that has no typed tree."""


class Cast(ForeignCode):
    """It gives a value another type, and keeps its argument as C would. Unless it `is_safe`, that may be wrong."""

    def __init__(self, at: int, is_safe: bool) -> None:
        super().__init__(at, "the use of a value that `Obj` has cast")
        self.is_safe = is_safe


class Supplied(Opaque):
    """What the argument of a functor does, where no argument is given."""

    member: "Member"


class Argument(_Node):
    """Any value of the type `shape`, which has neither variables nor functions, as an argument of the entry point.

    Its mutable parts may be those of another argument, or of one of the top-level `variables`. Evaluating those has
    no effect, and OCaml gives them the `variable_types`.
    """

    def __init__(
        self, at: int, shape: Type, variables: Sequence["Expression"] = (), variable_types: Sequence[Type] = ()
    ) -> None:
        self.at, self.shape, self.variables, self.variable_types = at, shape, variables, variable_types


class Sealed(_Node):
    """A value as a signature shows it: it has the type `inside`, and is used at `outside`."""

    def __init__(self, at: int, value: "Expression", inside: Type, outside: Type) -> None:
        self.at, self.value, self.inside, self.outside = at, value, inside, outside


class Function(_Node):
    """A curried function. Its patterns cannot fail and read nothing mutable. Only inference heeds the `labels`."""

    def __init__(self, at: int, params: Sequence[Pattern], body: "Expression", labels: Sequence[str] = ()) -> None:
        self.at, self.params, self.body, self.labels = at, params, body, labels


class LibraryFunction(Function):
    """A library function that is not recursive. Where it has all its arguments, its body can replace the call."""


class Staged(Function):
    """Some versions run its body only when `waits` further arguments have come.

    Those are the later versions if it stops to match a `pattern`, and the earlier ones if it stops to compute defaults.
    """

    waits: int
    pattern: Pattern | None = None


class Apply(_Node):
    def __init__(
        self, at: int, function: "Expression", args: Sequence["Expression"], labels: Sequence[str] = ()
    ) -> None:
        self.at, self.function, self.args, self.labels = at, function, args, labels


class If(_Node):
    def __init__(self, at: int, condition: "Expression", then: "Expression", otherwise: "Expression") -> None:
        self.at, self.condition, self.then, self.otherwise = at, condition, then, otherwise


class Case:
    def __init__(self, pattern: Pattern, body: "Expression", guard: "Expression | None" = None) -> None:
        self.pattern, self.body, self.guard = pattern, body, guard


class Match(_Node):
    """The `handlers` are for an exception that the subject raises. One that none of them takes goes on.

    It `is_total` if the compiler has found that some case takes each value.
    """

    is_total = False

    def __init__(self, at: int, subject: "Expression", cases: Sequence[Case], handlers: Sequence[Case] = ()) -> None:
        self.at, self.subject, self.cases, self.handlers = at, subject, cases, handlers


class Definition:
    """One binding; or, if `recursive`, values bound to plain variables. Inference sets `generics`.

    After `lowering/recursion.py`, those values are functions.
    """

    def __init__(self, bindings: Sequence[tuple[Pattern, "Expression"]], recursive: bool = False) -> None:
        self.bindings, self.recursive = bindings, recursive
        self.binders = [binder for pattern, _ in bindings for binder in binders(pattern)]
        self.generics: Sequence[Type] = ()


class Local(Definition):
    """One that was written as `let ... in`, without `rec`, rather than in a module."""


class Unpacking(Definition):
    """A `let` of a tuple pattern. OCaml matches each component of a tuple expression as it computes it."""


class Let(_Node):
    def __init__(self, at: int, definition: Definition, body: "Expression") -> None:
        self.at, self.definition, self.body = at, definition, body


Expression = (
    Constant | Use | Tuple | Construct | Get | Set | Primitive | Argument | Sealed | Function | Apply | If | Match | Let
)


_Access = TypeVar("_Access", Get, Set)


def let(pattern: Pattern, value: Expression, body: Expression) -> Let:
    return Let(value.at, Definition([(pattern, value)]), body)


def bind(binder: Binder, value: Expression, body: Expression) -> Match:
    """Like `let`, but the variable has one type."""
    return Match(value.at, value, [Case(Named(binder), body)])


def temporary(at: int, name: str = "x") -> Binder:
    return Binder(at, name, internal=True)


def at_field(node: _Access, constructor: Constructor, position: int) -> _Access:
    node.constructor, node.position = constructor, position
    return node


def nest(definitions: Sequence[Definition], body: Expression) -> Expression:
    for definition in reversed(definitions):
        body = Let(definition.bindings[0][0].at, definition, body)
    return body


def is_proving(node: Expression) -> bool:
    """Whether it is an `if` with a definition for proofs, and then another for runs."""
    return isinstance(node, If) and isinstance(node.condition, Primitive) and node.condition.name == "proving"


def is_loop(node: Let) -> bool:
    return node.definition.recursive and node.definition.binders[0].internal and isinstance(node.body, Apply)


def surely_ends(function: Binder) -> bool:
    """A `for` loop or a function of the library calls itself only finitely often, unless it is `UNBOUNDED`."""
    return function.internal and function.name not in UNBOUNDED


def subpatterns(root: Pattern) -> Iterator[Pattern]:
    stack = [root]
    while stack:
        yield (pattern := stack.pop())
        if isinstance(pattern, Named):
            stack.append(pattern.inner)
        elif isinstance(pattern, Components | Constructed | Cells | Alternatives):
            stack += reversed(pattern.items)


def tops(pattern: Pattern) -> list[Pattern]:
    """Its alternatives, without the names around them."""
    if isinstance(pattern, Alternatives):
        return [top for item in pattern.items for top in tops(item)]
    return tops(pattern.inner) if isinstance(pattern, Named) else [pattern]


def binders(pattern: Pattern) -> list[Binder]:
    return list(dict.fromkeys(part.binder for part in subpatterns(pattern) if isinstance(part, Named)))


def plain_variable(pattern: Pattern | None) -> Binder | None:
    return pattern.binder if isinstance(pattern, Named) and isinstance(pattern.inner, Wildcard) else None


def named_values(definitions: Iterable[Definition]) -> dict[Binder, Expression]:
    """The values that they bind to plain variables."""
    bindings = [binding for definition in definitions for binding in definition.bindings]
    return {binder: value for pattern, value in bindings if (binder := plain_variable(pattern))}


def is_use(node: Expression, name: Binder | None) -> bool:
    return isinstance(node, Use) and node.binder is name


def first_literal(primitive: Primitive) -> str:
    """The first operand of a primitive that takes a name there."""
    operand = primitive.args[0]
    assert isinstance(operand, Constant) and isinstance(operand.value, bytes)
    return operand.value.decode(errors="replace")


def broken_clause(undefined: Primitive) -> str:
    """The clause of a `Broken`, which a copy keeps; empty for any other undefined behaviour."""
    text = first_literal(undefined) if isinstance(undefined.args[0], Constant) else ""
    return text.removeprefix(BROKEN_CONTRACT).partition(BROKEN_REMARK)[0] if text.startswith(BROKEN_CONTRACT) else ""


def curried(function: Function) -> tuple[list[Pattern], Expression]:
    """The parameters and the body, looking through `fun x -> fun y -> ...`."""
    params, body = list(function.params), function.body
    while isinstance(body, Function):
        params += body.params
        body = body.body
    return params, body


def labels_of(value: Expression) -> list[str]:
    """The labels of the parameters that are written."""
    labels: list[str] = []
    while isinstance(value, Function | Match):
        if isinstance(value, Function):
            labels += value.labels or [""] * len(value.params)
        value = value.body if isinstance(value, Function) else value.cases[0].body
    return labels
