"""Object types such as `< read : unit; .. >`, which as arguments of an abstract type say what a client may do."""

from functools import cache

from hflz_ocaml.ir.predefined import UNKNOWN
from hflz_ocaml.ir.types import Declaration, Type


class Capabilities(Declaration):
    """Nothing is known of its values. With a `..`, it `admits_more` methods."""

    def __init__(self, methods: frozenset[str], admits_more: bool) -> None:
        super().__init__(
            f"< {'; '.join([f'{each} : unit' for each in sorted(methods)] + (['..'] if admits_more else []))} >"
        )
        self.methods, self.admits_more, self.representation = methods, admits_more, UNKNOWN

    def admits(self, type: Type) -> bool:
        """Whether the resolved type is an instance of this one, which `admits_more`."""
        return isinstance(type.declaration, Capabilities) and self.methods <= type.declaration.methods


@cache
def capabilities(methods: frozenset[str], admits_more: bool) -> Type:
    return Capabilities(methods, admits_more).of()
