"""Find the references that native code may keep in registers, and the expressions that use them.

The compiler does so for a local record of one mutable field, if every use is an access to that field once it has
removed aliases, patterns and some local functions. Rather than repeat those steps, this module takes for boxed only
what surely is.
"""

from collections.abc import Sequence

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Binder, Expression, Function, Get, Let, LibraryFunction, Use
from hflz_ocaml.ir.types import Constructor, arrows

References = frozenset[Binder | None]
"""A variable stands for a reference that has no other name, and `None` for any other that may be in a register."""

_NO, _OTHER = References(), References([None])


class Registers:
    """`reads` and `writes` take in the local functions that an expression mentions, since those may be inlined.

    The `certain` references are in a register beyond doubt. All is empty if the program assigns to no reference.
    """

    def __init__(self, nodes: Sequence[Expression], has_types: bool) -> None:
        self._has_types = has_types
        self.reads: dict[Expression | Binder, References] = {}
        self.writes: dict[Expression | Binder, References] = {}
        self.certain: set[Binder] = set()
        if not any(isinstance(node, core.Set) and _is_reference(node.constructor) for node in nodes):
            return
        self._top_level, rest = set[Let](), nodes[0]
        while isinstance(rest, Let):
            self._top_level.add(rest)
            rest = rest.body
        self._closures = {
            child for node in nodes for child in traversal.children(node) if self._is_closure(child, node)
        }
        params = [param for each in self._closures if isinstance(each, Function) for param in core.curried(each)[0]]
        self._boxed = {binder for pattern in params for binder in core.binders(pattern)}
        self._boxed |= {binder for each in self._top_level for binder in each.definition.binders}
        accesses = {_accessed(node) for node in nodes}
        definitions = [node.definition for node in nodes if isinstance(node, Let)]
        named = core.named_values(definitions)
        made = {binder for binder, value in named.items() if isinstance(value, core.Construct) and not value.base}
        self._unaliased = made - {node.binder for node in nodes if isinstance(node, Use) and node not in accesses}
        plain = [each for each in definitions if isinstance(each, core.Local)]
        self.certain = self._unaliased.intersection([binder for each in plain for binder in each.binders])
        self._visit(nodes[0])

    def _is_closure(self, function: Expression, parent: Expression) -> bool:
        """Whether the compiler is sure to keep it as a function, so that the references that it uses are boxed."""
        if isinstance(function, LibraryFunction):
            return not isinstance(function.body, Get | core.Set) or _accessed(parent) is not None
        if not isinstance(function, Function):
            return False
        if isinstance(parent, Let):
            is_kept = parent in self._top_level or (parent.definition.recursive and not core.is_loop(parent))
            return is_kept and function is not parent.body
        if not isinstance(parent, Apply) or function is parent.function or len(parent.args) < 2:
            return False
        # `|>` and `@@` only apply one parameter to the other.
        head = parent.function
        return not (isinstance(head, LibraryFunction) and isinstance(head.body, Apply) and len(head.body.args) == 1)

    def _visit(self, node: Expression) -> None:
        reads = writes = _NO
        bound = [pattern for pattern, _ in node.definition.bindings] if isinstance(node, Let) else []
        for position, child in enumerate(traversal.children(node)):
            self._visit(child)
            if isinstance(child, Function) and not (isinstance(node, Let) and core.is_loop(node)):
                self.certain -= self.reads[child]
            if child in self._closures:
                self.reads[child] = self.writes[child] = _NO
            reads, writes = reads | self.reads[child], writes | self.writes[child]
            if isinstance(node, core.Match) and position == 0:
                self._bind([case.pattern for case in node.cases], child)
            elif position < len(bound) and node not in self._top_level:
                self._bind([bound[position]], child)
        if isinstance(node, Use):
            reads, writes = self.reads.get(node.binder, _NO), self.writes.get(node.binder, _NO)
        elif record := _accessed(node):
            accessed = self._references(record)
            reads, writes = reads | accessed, writes if isinstance(node, Get) else writes | accessed
        elif isinstance(node, Let | core.Match):
            parts = traversal.all_patterns([node])
            if any(isinstance(part, core.Constructed) and _is_reference(part.constructor) for part in parts):
                reads |= _OTHER
            own = node.definition.binders if isinstance(node, Let) else ()
            reads, writes = reads.difference(own), writes.difference(own)
        self.reads[node], self.writes[node] = reads, writes

    def _bind(self, patterns: Sequence[core.Pattern], value: Expression) -> None:
        if self.reads[value]:
            bound = [each for pattern in patterns for each in core.binders(pattern)]
            for function in [each for each in bound if not self._has_types or arrows(each.type)]:
                self.reads[function], self.writes[function] = self.reads[value], self.writes[value]

    def _references(self, record: Expression) -> References:
        if isinstance(record, Get) or (isinstance(record, Use) and record.binder in self._boxed):
            return _NO
        return References([record.binder]) if isinstance(record, Use) and record.binder in self._unaliased else _OTHER


def _is_reference(constructor: Constructor) -> bool:
    return len(constructor.fields) == 1 and constructor.is_mutable


def _accessed(node: Expression) -> Expression | None:
    """The reference that this node reads or assigns to, directly or by `incr` or `decr`."""
    if isinstance(node, Apply) and isinstance(head := node.function, LibraryFunction):
        is_step = isinstance(head.body, core.Set) and len(node.args) == len(head.params) == 1
        return node.args[0] if is_step else None
    return node.record if isinstance(node, Get | core.Set) and _is_reference(node.constructor) else None
