"""A module as a signature shows it: some names are gone, and some types are abstract."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from tree_sitter import Node

from hflz_ocaml.ir.core import Binder, ProgramError
from hflz_ocaml.ir.types import Declaration, Type, constituents
from hflz_ocaml.readers.embedded.annotations import (
    TypeReader,
    abbreviation,
    constructor_entries,
    is_nominal,
    parameters,
    type_names,
)
from hflz_ocaml.readers.embedded.parsing import field, has_token, name, parts, refusal
from hflz_ocaml.readers.embedded.scopes import Abbreviation, Exported, Module, Names, Scope, Space


class Signature(NamedTuple):
    """It is read anew for each module, in the scope where it was written."""

    node: Node
    scope: Scope


def seal(module: Module, signature: Signature, prefix: str) -> Module:
    return _Sealing(signature.scope).module(module, signature.node, prefix)


class _Sealing:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._abstract: set[Declaration] = set()

    def module(self, module: Module, node: Node, prefix: str, shown: Collection[str] = ()) -> Module:
        """The types named in `shown` stay what they are."""
        inner = parts(node)
        match node.type:
            case "parenthesized_module_type":
                return self.module(module, inner[0], prefix, shown)
            case "module_type_path":
                named: Signature | Names = self._scope.find("module type", node)
                if isinstance(named, Names):
                    return _restricted(module, named, node)
                outer, self._scope = self._scope, named.scope
                result = self.module(module, named.node, prefix, shown)
                self._scope = outer
                return result
            case "module_type_constraint":
                for part in inner[1:]:
                    if part.type != "constrain_type" or has_token(part, ":="):
                        raise refusal(part)
                equated = [type_names(part)[-1] for part in inner[1:]]
                return self.module(module, inner[0], prefix, [*shown, *equated])
            case "signature":
                # Constructors keep the types that they have inside, so those that they mention cannot be abstract.
                bindings = [part for item in inner if item.type == "type_definition" for part in parts(item)]
                concrete = [*filter(is_nominal, bindings), *[i for i in inner if i.type == "exception_definition"]]
                shown = [*shown, *[each for item in concrete for each in type_names(item)]]
                with self._scope.local() as mark:
                    for item in inner:
                        self._item(module, item, prefix, shown)
                    return self._scope.since(mark)
        raise refusal(node)

    def _item(self, module: Module, item: Node, prefix: str, shown: Collection[str]) -> None:
        inner, define = parts(item), self._scope.define
        match item.type:
            case "value_specification":
                outside = TypeReader(self._scope).read(field(item, "type"))
                value = _provided(module, "value", inner[0])
                if not _is_defined_here(value):
                    _escape([outside])
                define("value", name(inner[0]), Exported(value, self._revealed(outside), outside))
            case "type_definition":
                self._types(module, item, prefix, shown)
            case "exception_definition":
                head = parts(inner[0])[0]
                define("constructor", name(head), _provided(module, "constructor", head))
            case "module_definition":
                head = parts(inner[0])[0]
                part = _provided(module, "module", head)
                if (type := inner[0].child_by_field_name("module_type")) is not None:
                    path = f"{name(head)}."
                    inside = [each.removeprefix(path) for each in shown if each.startswith(path)]
                    part = self.module(part, type, prefix + path, inside)
                define("module", name(head), part)
            case "module_type_definition":
                body = field(item, "body")
                define("module type", name(inner[0]), Signature(body, self._scope.snapshot(body)))
            case "include_module_type":
                self._scope.open(self.module(module, inner[0], prefix, shown), exported=True)
            case "open_module" | "open_module_signature":
                self._scope.open(self._scope.module(inner[0]))
            case _:
                raise refusal(item)

    def _types(self, module: Module, item: Node, prefix: str, shown: Collection[str]) -> None:
        for binding in parts(item):
            head = field(binding, "name")
            own: Abbreviation = _provided(module, "type constructor", head)
            if len(own.params) != len(parameters(binding)):
                raise ProgramError(head.start_byte, f"the module's type `{name(head)}` has other parameters")
            declared, has_body = own.body.declaration, binding.child_by_field_name("body") is not None
            if has_body and not is_nominal(binding) and not has_token(binding, "private"):
                # It may mention abstract types.
                if len(parts(item)) == 1:
                    TypeReader(self._scope).define(item)
                    continue
            elif is_nominal(binding) and declared:
                declared.hidden |= has_token(binding, "private")
                _escape([each.type for case in declared.constructors for each in case.fields if declared.hidden])
                constructor_entries(declared, self._scope)
            elif name(head) not in shown:
                abstract = Declaration(name(head), prefix=prefix, at=binding.start_byte)
                abstract.params, abstract.representation, abstract.hidden = list(own.params), own.body, True
                self._abstract.add(abstract)
                own = abbreviation(abstract)
            self._scope.define("type constructor", name(head), own)

    def _revealed(self, type: Type) -> Type:
        if not type.args and not type.declaration:
            return type
        args = [self._revealed(arg) for arg in type.args]
        if (declaration := type.declaration) in self._abstract and declaration and declaration.representation:
            return Abbreviation(declaration.params, declaration.representation).of(args)
        return Type(type.name, args, declaration=type.declaration, label=type.label)


def _is_defined_here(value: object) -> bool:
    return _is_defined_here(value[0]) if isinstance(value, Exported) else isinstance(value, Binder)


def _escape(types: Sequence[Type]) -> None:
    """Callers get values of these types other than from the program's exported variables."""
    for part in constituents(types):
        if part.declaration:
            part.declaration.has_other_sources = True


def _restricted(module: Module, names: Names, node: Node) -> Module:
    for space, spelling in names.required:
        if not module.all((space, spelling)):
            raise ProgramError(
                node.start_byte, f"the signature requires the {space} `{spelling}`, which the module lacks"
            )
    return Module([(key, meaning) for key, meaning in module.entries if key in (*names.required, *names.optional)])


def _provided(module: Module, space: Space, node: Node) -> Any:
    if (meaning := module.get(space, name(node), node.start_byte)) is not None:
        return meaning
    raise _lacking(node, space, name(node))


def _lacking(node: Node, space: Space, spelling: str) -> ProgramError:
    return ProgramError(node.start_byte, f"the signature requires the {space} `{spelling}`, which the module lacks")
