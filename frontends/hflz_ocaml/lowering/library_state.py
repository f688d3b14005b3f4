"""The state of the library, such as `stdout` or `Sys.argv`.

Each use of a library value is a copy of its definition. So the model writes `Primitive.once "name" value` for what all
uses share, and linking turns that into a variable which is defined before the program.
"""

from hflz_ocaml.ir.cloning import Cloner
from hflz_ocaml.ir.core import Binder, Definition, Expression, Named, Primitive, Use, first_literal, temporary


class Hoister(Cloner):
    """The `definitions` of the `shared` variables are in the order of evaluation."""

    def __init__(self) -> None:
        super().__init__()
        self.shared: dict[str, Binder] = {}
        self.definitions: list[Definition] = []

    def expression(self, old: Expression) -> Expression:
        if not isinstance(old, Primitive) or old.name != "once":
            return super().expression(old)
        if (name := first_literal(old)) not in self.shared:
            value = self.expression(old.args[1])
            self.shared[name] = temporary(old.at, name)
            self.definitions.append(Definition([(Named(self.shared[name]), value)]))
        return Use(old.at, self.shared[name])
