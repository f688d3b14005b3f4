"""Read patterns from the syntax tree."""

from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from hflz_ocaml.ir.core import (
    Alternatives,
    Binder,
    Case,
    Cells,
    Components,
    Construct,
    Constructed,
    Get,
    Interval,
    Named,
    Pattern,
    ProgramError,
    Set,
    Wildcard,
    unsupported,
)
from hflz_ocaml.ir.predefined import CONS, NIL
from hflz_ocaml.ir.types import Constructor
from hflz_ocaml.readers import sugar
from hflz_ocaml.readers.embedded.annotations import TypeReader
from hflz_ocaml.readers.embedded.literals import Literals, character
from hflz_ocaml.readers.embedded.parsing import has_token, name, parts, refusal, text
from hflz_ocaml.readers.embedded.scopes import Scope

_Bound = dict[str, Binder]


class PatternReader:
    def __init__(self, scope: Scope, literals: Literals | None = None) -> None:
        self._scope, self._literals = scope, literals or Literals({})
        self._types = TypeReader(scope)
        self.has_lazy_patterns = False
        self._identities: dict[Constructor, Binder] = {}
        """For a local exception, the variable that tells this evaluation of its definition from others."""
        self._guarded: Case | None = None
        """The case whose guard can test what the pattern in hand binds, if there is one."""

    def _pattern(self, node: Node, bound: _Bound, shared: _Bound | None = None) -> Pattern:
        """Add the pattern's variables to `bound`. Those of an earlier alternative are taken from `shared`."""
        at, inner = node.start_byte, parts(node)
        match node.type:
            case "value_name" | "value_pattern" | "parenthesized_operator":
                return Named(_bind(node, bound, shared))
            case "any_pattern":
                return Wildcard(at)
            case "unit" | "tuple_pattern":
                if has_token(node, ".."):
                    raise unsupported(at, "a labelled tuple")
                return Components(at, self._patterns(inner, bound, shared))
            case "parenthesized_pattern" | "typed_pattern":
                pattern = self._pattern(inner[0], bound, shared)
                pattern.declared += tuple([self._types.read(part) for part in inner[1:]])
                return pattern
            case "alias_pattern":
                pattern = self._pattern(inner[0], bound, shared)
                return Named(_bind(inner[1], bound, shared), pattern)
            case "or_pattern":
                return self._alternatives(at, inner, bound, shared)
            case "range_pattern" if inner[0].type == inner[1].type == "character":
                return Interval(at, *sorted([character(inner[0]), character(inner[1])]))
            case "empty_list" | "list_pattern":
                rest: Pattern = Constructed(at, (), NIL)
                for item in reversed(self._patterns(inner, bound, shared)):
                    rest = Constructed(at, [item, rest], CONS)
                return rest
            case "cons_pattern":
                return Constructed(at, self._patterns(inner, bound, shared), CONS)
            case "array_pattern":
                return Cells(at, self._patterns(inner, bound, shared))
            case "constructor_path":
                return self._constructed(node, [])
            case "constructor_pattern" if inner[0].type != "constructor_path":
                raise ProgramError(at, f"the constructor `{text(inner[0])}` takes no argument")
            case "constructor_pattern":
                return self._constructed(inner[0], self._patterns(inner[1:], bound, shared))
            case "record_pattern":
                result = Constructed(at, [self._field_pattern(part, bound, shared) for part in inner])
                self._name_fields(result, [parts(part)[0] for part in inner])
                return result
            case "local_open_pattern":
                with self._scope.local():
                    self._scope.open(self._scope.module(inner[0]))
                    return self._pattern(inner[1], bound, shared) if inner[1:] else Components(at, ())
            case "lazy_pattern":
                from hflz_ocaml.readers.laziness import Forced

                self.has_lazy_patterns = True
                return Forced(at, self._pattern(inner[0], bound, shared))
            case "exception_pattern":
                raise ProgramError(at, "an exception pattern is allowed only at the top of a case of `match`")
        if constant := self._literals.constant(node):
            return constant
        raise refusal(node)

    def _patterns(self, nodes: Sequence[Node], bound: _Bound, shared: _Bound | None) -> list[Pattern]:
        return [self._pattern(node, bound, shared) for node in nodes]

    def _alternatives(self, at: int, nodes: Sequence[Node], bound: _Bound, shared: _Bound | None) -> Pattern:
        if len(nodes) == 1:
            return self._pattern(nodes[0], bound, shared)
        before, guarded, self._guarded = dict(bound), self._guarded, None
        items = [self._pattern(nodes[0], bound, shared)]
        for part in nodes[1:]:
            again = dict(before)
            items.append(self._pattern(part, again, bound))
            if odd := sorted(again.keys() ^ bound.keys()):
                raise ProgramError(at, f"the variable `{odd[0]}` must occur on both sides of this | pattern")
        self._guarded = guarded
        return Alternatives(at, items)

    def _constructed(self, path: Node, items: Sequence[Pattern]) -> Pattern:
        result = Constructed(path.start_byte, items)
        self._name_constructor(result, path)
        result.identity = partial(self._test_identity, result.at, self._guarded)
        return result

    def _test_identity(self, at: int, case: Case | None, exception: Constructor) -> Pattern:
        return sugar.identity_test(at, case, self._identities[exception])

    def _name_constructor(self, node: Construct | Constructed, path: Node) -> None:
        node.fields, node.is_variant = [name(parts(path)[-1])], True
        node.candidates, node.hidden = self._scope.candidates("constructor", path)

    def _field_pattern(self, node: Node, bound: _Bound, shared: _Bound | None) -> Pattern:
        given, declared = node.child_by_field_name("pattern"), node.child_by_field_name("type")
        label = parts(parts(node)[0])[-1]
        pattern = self._pattern(given, bound, shared) if given else Named(_bind(label, bound, shared))
        if declared:
            pattern.declared += (self._types.read(declared),)
        return pattern

    def _name_fields(self, node: Construct | Constructed | Get | Set, paths: Sequence[Node]) -> None:
        """The candidates are the records that have the first field. A module in front of one field holds for all."""
        leader = next((path for path in paths if len(parts(path)) > 1), paths[0])
        node.fields = [name(parts(path)[-1]) for path in paths]
        node.candidates, node.hidden = self._scope.candidates("field", leader)


def _bind(node: Node, bound: _Bound, shared: _Bound | None) -> Binder:
    spelling = name(node)
    if spelling in bound:
        raise ProgramError(node.start_byte, f"the variable `{spelling}` is bound several times in this matching")
    bound[spelling] = (shared or {}).get(spelling) or Binder(node.start_byte, spelling)
    return bound[spelling]
