"""Type expressions, and the definitions of types and exceptions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hflz_chc.support.graphs import components, cycles
from hflz_ocaml.ir.core import ProgramError, unsupported
from hflz_ocaml.ir.predefined import EXCEPTIONS, OPTION, REF
from hflz_ocaml.ir.types import UNIT, Constructor, Declaration, Field, Type
from hflz_ocaml.readers.embedded.parsing import field, has_token, name, parts, refusal, text
from hflz_ocaml.readers.embedded.scopes import Abbreviation, Scope

if TYPE_CHECKING:
    from tree_sitter import Node

_NOMINAL = ("variant_declaration", "record_declaration")


def constructor_entries(declaration: Declaration, scope: Scope) -> None:
    for constructor in declaration.constructors:
        if declaration.is_record:
            for each in constructor.fields:
                scope.define("field", each.name, constructor)
        else:
            scope.define("constructor", constructor.name, constructor)


def abbreviation(declaration: Declaration) -> Abbreviation:
    return Abbreviation(declaration.params, declaration.of(*declaration.params))


def parameters(binding: Node) -> list[Node]:
    """Those of a type definition."""
    start = field(binding, "name").start_byte
    return [part for part in parts(binding) if part.end_byte <= start]


def is_nominal(binding: Node) -> bool:
    body = binding.child_by_field_name("body")
    return body is not None and body.type in _NOMINAL


def type_names(root: Node) -> list[str]:
    found, stack = [], [root]
    while stack:
        node = stack.pop()
        if node.type == "type_constructor_path":
            found.append(name(node))
        stack += parts(node)
    return found


class TypeReader:
    """`prefix` is the path of the module that is being read."""

    def __init__(self, scope: Scope, prefix: str = "") -> None:
        self._scope, self.prefix = scope, prefix
        self._variables: dict[str, Type] = {}
        self._closed = False

    def forget_variables(self) -> None:
        """`'a` means one type throughout a top-level definition."""
        self._variables = {}

    def read(self, node: Node) -> Type:
        inner = parts(node)
        match node.type:
            case "any_type" | "type_variable" if self._closed and text(node) not in self._variables:
                raise ProgramError(node.start_byte, f"the type variable {text(node)} is unbound")
            case "any_type":
                return Type()
            case "type_variable":
                return self._variables.setdefault(text(node), Type(level=1))
            case "parenthesized_type":
                return self.read(inner[0])
            case "local_open_type":
                with self._scope.local():
                    self._scope.open(self._scope.module(inner[0]))
                    return self.read(inner[1])
            case "function_type" if inner[0].type == "labeled_argument_type":
                label, param = name(parts(inner[0])[0]), self.read(field(inner[0], "type"))
                if has_token(inner[0], "?"):
                    return Type("->", [OPTION.of(param), self.read(inner[1])], label=f"?{label}")
                return Type("->", [param, self.read(inner[1])], label=f"~{label}")
            case "function_type" | "tuple_type":
                return Type("->" if node.type == "function_type" else "*", [self.read(part) for part in inner])
            case "type_constructor_path":
                return self._expand(node, [])
            case "constructed_type" if len(inner) == 2 and inner[0].type == "any_type":
                count = max(len(self._scope.find("type constructor", inner[1]).params), 1)
                return self._expand(inner[1], [self.read(inner[0]) for _ in range(count)])
            case "constructed_type":
                return self._expand(inner[-1], [self.read(part) for part in inner[:-1]])
        raise refusal(node)

    def _expand(self, path: Node, args: list[Type]) -> Type:
        spelling = name(path)
        found: Abbreviation = self._scope.find("type constructor", path)
        if len(found.params) != len(args):
            count = len(found.params)
            message = f"the type constructor `{spelling}` expects {count} argument(s), but is given {len(args)}"
            raise ProgramError(path.start_byte, message)
        return found.of(args)

    def define(self, node: Node) -> list[Declaration]:
        """Read `type ... and ...` into the scope, and return the new variants, records and abstract types."""
        bindings = {_defined_name(binding): binding for binding in parts(node)}
        declarations = {
            key: Declaration(key, len(parameters(binding)), self.prefix, binding.start_byte)
            for key, binding in bindings.items()
            if not binding.child_by_field_name("synonym")
            and (is_nominal(binding) or not binding.child_by_field_name("body"))
        }
        aliases = {key: _aliased(binding) for key, binding in bindings.items() if key not in declarations}
        needs = {key: type_names(body) for key, body in aliases.items()}
        meanings = {key: abbreviation(declaration) for key, declaration in declarations.items()}
        recursive = not has_token(node, "nonrec")
        for group in cycles(needs) if recursive else ():
            raise ProgramError(bindings[group[0]].start_byte, f"the type abbreviation `{group[0]}` is cyclic")
        outer, self._closed = self._variables, True
        with self._scope.local():
            for key in meanings if recursive else ():
                self._scope.define("type constructor", key, meanings[key])
            for key in [key for group in components(needs) for key in group]:
                params = [Type() for _ in parameters(bindings[key])]
                self._take(bindings[key], params)
                meanings[key] = Abbreviation(params, self.read(aliases[key]))
                if recursive:
                    self._scope.define("type constructor", key, meanings[key])
            for key, declaration in declarations.items():
                self._fill(declaration, bindings[key])
        self._variables, self._closed = outer, False
        for key, binding in bindings.items():
            self._scope.define("type constructor", key, meanings[key])
            if is_nominal(binding) and (declared := meanings[key].body.declaration):
                constructor_entries(declared, self._scope)
        return list(declarations.values())

    def _take(self, binding: Node, params: Sequence[Type]) -> None:
        self._variables = dict(zip(map(text, parameters(binding)), params, strict=True))

    def _fill(self, declaration: Declaration, binding: Node) -> None:
        self._take(binding, declaration.params)
        body = binding.child_by_field_name("body")
        if body and body.type == "record_declaration":
            declaration.define([("", self._fields(body))])
        elif body:
            cases = _distinct([_constructor(case) for case in parts(body)], "constructor")
            arguments = [self._arguments(case, declaration) for case in parts(body)]
            declaration.define(list(zip(cases, arguments, strict=True)))

    def _fields(self, record: Node) -> list[Field]:
        names = _distinct([parts(each)[0] for each in parts(record)], "field")
        return [
            Field(self.read(field(each, "type")), spelling, has_token(each, "mutable"))
            for spelling, each in zip(names, parts(record), strict=True)
        ]

    def _arguments(self, case: Node, owner: Declaration) -> list[Field]:
        if has_token(case, ":"):
            raise unsupported(case.start_byte, "a generalised algebraic datatype")
        head, *inner = parts(case)
        if inner and inner[0].type == "record_declaration":
            record = Declaration(f"{owner.name}.{name(head)}")
            record.params = owner.params
            record.define([("", self._fields(inner[0]))])
            return [Field(record.of(*owner.params))]
        return [Field(self.read(part)) for part in inner]

    def exception(self, node: Node, local: bool = False) -> Constructor:
        """Read an exception definition into the scope."""
        case = parts(node)[0]
        spelling = name(_constructor(case))
        if has_token(case, "="):
            constructor: Constructor = self._scope.find("constructor", parts(case)[1])
        else:
            outer, self._variables, self._closed = self._variables, {}, True
            fields = [*([Field(REF.of(UNIT))] if local else []), *self._arguments(case, EXCEPTIONS)]
            self._variables, self._closed = outer, False
            constructor = Constructor(spelling, EXCEPTIONS, fields)
            constructor.prefix, constructor.local = self.prefix, local
        self._scope.define("constructor", spelling, constructor)
        return constructor


def _defined_name(binding: Node) -> str:
    if has_token(binding, "+=") or has_token(binding, ".."):
        raise unsupported(binding.start_byte, "an extensible type")
    for part in parts(binding):
        if part.type == "type_constraint":
            raise refusal(part)
    return name(field(binding, "name"))


def _constructor(case: Node) -> Node:
    """Literals and list syntax always mean the predefined constructors, so those cannot be declared again."""
    head = parts(case)[0]
    if not text(head)[0].isupper():
        raise unsupported(head.start_byte, f"a new meaning for `{text(head)}`")
    return head


def _aliased(binding: Node) -> Node:
    return binding.child_by_field_name("synonym") or field(binding, "body")


def _distinct(nodes: Sequence[Node], what: str) -> list[str]:
    seen: dict[str, None] = {}
    for node in nodes:
        if name(node) in seen:
            raise ProgramError(node.start_byte, f"the {what} `{name(node)}` is defined twice")
        seen[name(node)] = None
    return list(seen)
