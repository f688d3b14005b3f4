"""Add the library's global state, such as `Sys.argv`, to a program, and run the functions of `at_exit`.

Each use of a library value is a copy of its definition, so the model needs three primitives to look beyond that copy.

| Primitive | Becomes |
|---|---|
| `once "name" value` | A variable that all uses share, and that is defined before the program |
| `mentions "name"` | Whether the program uses a primitive, a `once`, an `ask` or a constructor of that name |
| `assuming "text" value` | The value; the report of a proof states the text |
"""

from collections.abc import Sequence

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.cloning import Cloner
from hflz_ocaml.ir.core import (
    Binder,
    Case,
    Constant,
    Definition,
    Expression,
    Named,
    Primitive,
    Tuple,
    Use,
    Wildcard,
    first_literal,
    temporary,
)

FOR_SPECS = A_SPEC, FINITE_INPUT = "a spec", "finite input"
"""Further names for `mentions`, which a question about a temporal spec has. With `--ideal`, the second is not."""

_AT_EXIT = "at_exit"
_AFTER_FAILURE = (_AT_EXIT, "register_printer")


class Hoister(Cloner):
    """The `definitions` of the `shared` variables are in the order of evaluation."""

    def __init__(self) -> None:
        super().__init__()
        self.definitions: list[Definition] = []
        self.shared: dict[str, Binder] = {}
        self._is_open = False

    def expression(self, old: Expression) -> Expression:
        if not isinstance(old, Primitive):
            return super().expression(old)
        if old.name != "once":
            self._is_open |= old.name in ("mentions", "assuming")
            return super().expression(old)
        if (name := first_literal(old)) not in self.shared:
            value = self.expression(old.args[1])
            self.shared[name] = temporary(old.at, name)
            self.definitions.append(Definition([(Named(self.shared[name]), value)]))
        return Use(old.at, self.shared[name])

    def extend_exits(self, units: Sequence[Definition]) -> None:
        """Let each `exit` run the functions of `at_exit`."""
        if _AT_EXIT in self.shared:
            for node in [node for unit in units for _, value in unit.bindings for node in traversal.walk(value)]:
                if isinstance(node, Primitive) and node.name == "exit":
                    node.args = [self.before_the_end(node.args[0])]

    def before_the_end(self, last: Expression) -> Expression:
        """It is evaluated, and then the functions of `at_exit`."""
        if _AT_EXIT not in self.shared:
            return last
        at, result = last.at, temporary(last.at)
        call = core.Apply(at, Use(at, self.shared[_AT_EXIT]), [Tuple(at, ())])
        return core.bind(result, last, core.let(Wildcard(at), call, Use(at, result)))

    def with_epilogue(self, whole: Expression) -> Expression:
        """For termination, it matters that functions of the program may run after an uncaught exception."""
        if not (found := [self.shared[name] for name in _AFTER_FAILURE if name in self.shared]):
            return whole
        at = found[0].at
        epilogue = core.Opaque(at, f"what `{found[0].name}` does after an uncaught exception")
        return core.Match(at, whole, [Case(Wildcard(at), Tuple(at, ()))], [Case(Wildcard(at), epilogue)])

    def settle(self, whole: Expression, asked: Sequence[str] = ()) -> set[str]:
        """Remove `mentions` and `assuming`, and return what is assumed."""
        assumed: set[str] = set()
        if not self._is_open:
            return assumed
        present = {*asked, *self.shared, *map(_name_of, traversal.walk(whole))}

        def settled(node: Expression) -> Expression:
            if isinstance(node, Primitive) and node.name == "mentions":
                return Constant(node.at, first_literal(node) in present)
            if isinstance(node, Primitive) and node.name == "assuming":
                assumed.add(first_literal(node))
                return settled(node.args[1])
            if isinstance(node, core.If) and isinstance(test := node.condition, Primitive) and test.name == "mentions":
                return settled(node.then if first_literal(test) in present else node.otherwise)
            traversal.replace_children(node, settled)
            return node

        traversal.replace_children(whole, settled)
        return assumed


def _name_of(node: Expression) -> str | None:
    if isinstance(node, core.Construct):
        return node.constructor.prefix + node.constructor.name
    if isinstance(node, Primitive):
        return first_literal(node) if node.name == "ask" else node.name
    return None
