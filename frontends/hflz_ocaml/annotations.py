"""Type expressions and type abbreviations."""

from tree_sitter import Node

from hflz_chc.graphs import components, cycles
from hflz_ocaml.core import ProgramError, unsupported
from hflz_ocaml.parsing import has_token, name, parts, refusal, text
from hflz_ocaml.types import BOOL, INT, STRING, UNIT, Type, substitute

_OTHER_TYPES = "list array option ref result float char bytes exn int32 int64 nativeint lazy_t in_channel out_channel"


class TypeReader:
    def __init__(self) -> None:
        self._abbreviations: dict[str, tuple[list[Type], Type]] = {
            "int": ([], INT),
            "bool": ([], BOOL),
            "string": ([], STRING),
            "unit": ([], UNIT),
        }
        self._variables: dict[str, Type] = {}

    def forget_variables(self) -> None:
        """`'a` means one type throughout a top-level definition."""
        self._variables = {}

    def read(self, node: Node) -> Type:
        inner = parts(node)
        match node.type:
            case "any_type":
                return Type()
            case "type_variable":
                return self._variables.setdefault(text(node), Type(level=1))
            case "parenthesized_type":
                return self.read(inner[0])
            case "function_type" | "tuple_type":
                return Type("->" if node.type == "function_type" else "*", [self.read(part) for part in inner])
            case "type_constructor_path":
                return self._expand(node, [])
            case "constructed_type":
                return self._expand(inner[-1], [self.read(part) for part in inner[:-1]])
        raise refusal(node)

    def _expand(self, path: Node, args: list[Type]) -> Type:
        spelling = name(path)
        if spelling not in self._abbreviations:
            if "." in spelling or spelling in _OTHER_TYPES.split():
                raise unsupported(path.start_byte, f"the type `{spelling}`")
            raise ProgramError(path.start_byte, f"unbound type constructor `{spelling}`")
        params, body = self._abbreviations[spelling]
        if len(params) != len(args):
            message = f"the type constructor `{spelling}` expects {len(params)} argument(s), but is given {len(args)}"
            raise ProgramError(path.start_byte, message)
        return substitute(body, dict(zip(params, args, strict=True))) if params else body

    def define(self, node: Node) -> None:
        bindings = dict(_named(binding) for binding in parts(node))
        if has_token(node, "nonrec"):
            self._abbreviations.update({key: self._abbreviation(binding) for key, binding in bindings.items()})
            return
        needs = {key: _constructors(binding) for key, binding in bindings.items()}
        for group in cycles(needs):
            raise ProgramError(bindings[group[0]].start_byte, f"the type abbreviation `{group[0]}` is cyclic")
        for (key,) in components(needs):
            self._abbreviations[key] = self._abbreviation(bindings[key])

    def _abbreviation(self, binding: Node) -> tuple[list[Type], Type]:
        self.forget_variables()
        *head, _, body = parts(binding)
        params = [self.read(param) for param in head]
        count = len(self._variables)
        type = self.read(body)
        if len(self._variables) > count:
            raise ProgramError(body.start_byte, f"the type variable {list(self._variables)[count]} is unbound")
        return params, type


def _named(binding: Node) -> tuple[str, Node]:
    """An abbreviation with its name. Any other kind of type definition is refused."""
    inner = parts(binding)
    if inner[-1].type in ("variant_declaration", "record_declaration", "type_constraint"):
        raise refusal(inner[-1])
    if len(inner) < 2 or inner[-2].type != "type_constructor" or has_token(binding, "private"):
        raise unsupported(binding.start_byte, "an abstract, private or extensible type")
    return name(inner[-2]), binding


def _constructors(root: Node) -> list[str]:
    found, stack = [], [root]
    while stack:
        node = stack.pop()
        if node.type == "type_constructor_path":
            found.append(name(node))
        stack += parts(node)
    return found
