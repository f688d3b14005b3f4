"""The surface tree, which the three dialects share.

| `kind` | `text` | `binders` | `args` |
|---|---|---|---|
| `name` `number` `truth` `builtin` | as written, without quotes | | |
| a key of `operators.PRECEDENCE` | the operator as written | | the operands |
| `apply` | | | the head, then the arguments |
| `box` `diamond` | the action | | the body |
| `lambda` `forall` `exists` | | the variables | the body |
| `mu` `nu` | | the name | a `lambda`, perhaps without variables. An equation has this shape too |
| `let` | | the name | the value and the body |
| `if` | | | the condition and the branches |
| `typed` | | | an expression and its type |
| `braces` | | | the contents |

Types are written with names, `apply` and `->`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hflz.syntax.unification import Cell


class Binder:
    """A place that introduces a name. Inference sets `depth`, the number of binding nodes around its scope."""

    __slots__ = ("annotation", "depth", "name", "offset", "type")

    def __init__(self, name: str, offset: int, annotation: "Node | None" = None) -> None:
        self.name, self.offset, self.annotation = name, offset, annotation
        self.type = Cell()
        self.depth = 0


class Node:
    """Inference sets `target` on a name, `type` on a number, and on a binding node the outer names that it `uses`."""

    __slots__ = ("args", "binders", "kind", "offset", "target", "text", "type", "uses")
    target: Binder
    type: Cell
    uses: dict[Binder, None]

    def __init__(
        self, kind: str, offset: int, text: str = "", args: Sequence["Node"] = (), binders: Sequence[Binder] = ()
    ) -> None:
        self.kind, self.offset, self.text, self.args, self.binders = kind, offset, text, args, binders

    def spine(self) -> tuple["Node", Sequence["Node"]]:
        """The head and the arguments, of which there may be none."""
        return (self.args[0], self.args[1:]) if self.kind == "apply" else (self, ())


class Datatype(NamedTuple):
    """Each constructor comes with its fields."""

    name: Binder
    constructors: list[tuple[Binder, list[Binder]]]


class File(NamedTuple):
    """The first equation is the top formula. Datatypes come in groups that may refer to each other."""

    equations: list[Node]
    datatypes: list[list[Datatype]]
