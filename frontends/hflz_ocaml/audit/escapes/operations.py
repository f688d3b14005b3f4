"""The transfer functions of the primitives: what each may raise, and which values flow through it."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from hflz_ocaml.audit.escapes.clients import Clients
from hflz_ocaml.audit.escapes.ranges import Ranges
from hflz_ocaml.audit.escapes.shapes import hides_functions
from hflz_ocaml.audit.escapes.values import ARRAY, EXCEPTION, PLAIN, Atom, Block, Cell, Given, Unknown, Value, head_of
from hflz_ocaml.audit.verdicts.sites import (
    BROKEN,
    COMPARABLE,
    DELIBERATE,
    FUNCTOR_ARGUMENTS,
    GIVEN_EXCEPTIONS,
    INPUT_AND_OUTPUT,
    OPAQUE,
    STEADY_FILES,
    UNDEFINED,
    Cause,
    Site,
    assumption,
    exception_name,
    is_inert,
)
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Expression, Primitive, first_literal
from hflz_ocaml.ir.maps import BINDING
from hflz_ocaml.ir.places import file_of
from hflz_ocaml.ir.predefined import DIVISION_BY_ZERO, INVALID_ARGUMENT, OPTION, PACKAGE, SOME, TAGS, UNKNOWN
from hflz_ocaml.ir.primitives import ORDERINGS, PRIMITIVES, RANDOM_LIMIT
from hflz_ocaml.ir.types import Constructor, Declaration, Type, arrows
from hflz_ocaml.ir.units import Reading

_FROM_OUTSIDE = "functions that C or a library without typed trees returns"
_UNTYPED = "closures that `Obj` has cast"

_MOST_TOLD_APART = 2
"""Pieces of opaque code in a file. What the further ones make is put down to the last of these."""

_MAP, _KEYS, _VALUES = head_of(BINDING), 1, 2
_INDEXING = ("array_get", "array_set", "string_get", "bytes_get", "bytes_set")
_NAMES = {"assert": "an assertion", "assert false": "an assertion", "invalid_arg": "an `invalid_arg`"}

_Rule = Callable[["Operations", Primitive, Sequence[Value]], Value]


class _InSight:
    """The types that the code of a file can open. Even with `Obj`, it is taken to leave those of other files alone."""

    def __init__(self, reading: Reading, file: int) -> None:
        self._reading, self._file = reading, file

    def __contains__(self, own: object) -> bool:
        return (
            not (isinstance(own, Declaration) and self._reading.is_nameless(own)) or file_of(own.at or 0) == self._file
        )


class Operations(Clients):
    def __init__(self, allowance: int, reading: Reading) -> None:
        super().__init__(allowance)
        self.ranges, self._is_own = Ranges(), reading.is_own
        self._in_sight = cache(partial(_InSight, reading))
        self.causes: dict[Site, Cause] = {}
        self._opaque: dict[object, dict[Site, Site]] = {}
        self.whole_reads: set[int] = set()
        self.at_exit = Cell()
        """The function that runs those of `at_exit`."""
        self._exceptions: dict[Constructor, Block] = {}
        self._scalars = {name for name, each in PRIMITIVES.items() if not self.shapes.of(each.types[-1])}

    def exception(self, constructor: Constructor) -> Atom:
        """One whose arguments are plain."""
        if constructor not in self._exceptions:
            block = self._exceptions[constructor] = self.new(Block)
            block.head, block.constructor, block.cells = EXCEPTION, constructor, ()
        return self._exceptions[constructor]

    def reach(self, at: int, exception: str, cause: Cause) -> Site:
        self.causes.setdefault(site := Site(at, exception), cause)
        self.note(site)
        return site

    def fail(self, at: int, constructor: Constructor, cause: Cause) -> None:
        self.throw(self.reach(at, exception_name(constructor), cause), self.exception(constructor))

    def is_scalar(self, node: Expression) -> bool:
        """Whether its type is sure to have only plain values."""
        node = self.ranges.origin(node)
        return isinstance(node, core.Constant) or (isinstance(node, Primitive) and node.name in self._scalars)

    def operate(self, node: Primitive, args: Sequence[Value]) -> Value:
        self.look_at(*args)
        if (raised := PRIMITIVES[node.name].raises) and not self._is_safe(node, raised):
            self.fail(node.at, raised, self._cause(node))
        if rule := _RULES.get(node.name):
            return rule(self, node, args)
        return PLAIN if node.name in self._scalars else self._hidden(node, f"the primitive `{node.name}`", args)

    def _is_safe(self, node: Primitive, raised: Constructor) -> bool:
        if raised is DIVISION_BY_ZERO:
            return self.ranges.is_nonzero(node.args[1])
        if node.name in _INDEXING:
            return self.ranges.is_within(node.args[1], 0, (self.ranges.length(node.args[0]) or 0) - 1)
        if node.name == "Random.int":
            return self.ranges.is_within(node.args[0], 1, RANDOM_LIMIT)
        return node.name == "assert" and bool(self.ranges.decides(node.args[0]))

    def _cause(self, node: Primitive) -> Cause:
        if node.library.startswith("%") or (node.name in _INDEXING and node.library.endswith((".get", ".set"))):
            return Cause("an unchecked access" if node.name == "undefined" else "an index")
        if node.library or node.name.startswith("Random."):
            path = (node.library or "Random.int").removeprefix("Stdlib.").replace("_make.", ".")
            return Cause(f"a call of `{path}`")
        if node.name in DELIBERATE:
            what = _NAMES.get(node.name, f"a `{node.name}`")
            return Cause(what, True) if self._is_own(node.at) else Cause(f"{what} in another library")
        return Cause(_NAMES.get(node.name, "a division"))

    def _raise(self, node: Primitive, args: Sequence[Value]) -> Value:
        for atom in self.atoms(args[0], EXCEPTION):
            if isinstance(atom, Unknown):
                # What a lazy value has stored came out of its computation, which has its own assumptions.
                if "Lazy." not in node.library:
                    self.note(GIVEN_EXCEPTIONS if atom is self.client else atom.cost)
                self.throw(None, atom)
            elif isinstance(atom, Block) and atom.constructor and atom.constructor.declaration.name == "exn":
                name = exception_name(atom.constructor)
                if node.library and name == "Out_of_memory":
                    continue
                has_shrunk = name == "End_of_file" and node.at in self.whole_reads
                if node.name == "failed" or has_shrunk or (node.library and name in _accidents(node.library)):
                    self.note(STEADY_FILES if has_shrunk else INPUT_AND_OUTPUT)
                    self.throw(None, atom)
                else:
                    is_repeat = node.library.removeprefix("Stdlib.").startswith("Lazy.") and name != "Lazy.Undefined"
                    self.throw(self.reach(node.at, name, self._cause(node)._replace(is_repeat=is_repeat)), atom)
        return PLAIN

    def _read(self, node: Primitive, args: Sequence[Value]) -> Value:
        self.note(INPUT_AND_OUTPUT)
        self.throw(None, self.unknown(INPUT_AND_OUTPUT))
        return PLAIN

    def _draw_below_zero(self, node: Primitive, args: Sequence[Value]) -> Value:
        self.fail(node.at, INVALID_ARGUMENT, self._cause(node))
        return PLAIN

    def _undefined(self, node: Primitive, args: Sequence[Value]) -> Value:
        what = self.ranges.origin(node.args[0])
        text = (
            what.value.decode(errors="replace")
            if isinstance(what, core.Constant) and isinstance(what.value, bytes)
            else ""
        )
        if text.startswith(BROKEN):
            self.reach(node.at, BROKEN, Cause(f"the clause `{text.partition(': ')[2]}`"))
        else:
            self.reach(node.at, UNDEFINED, self._cause(node) if node.library else Cause("an unchecked access"))
        return PLAIN

    def opaque(self, node: Primitive, args: Sequence[Value]) -> Value:
        """The node, applied to `args`."""
        result = self._foreign(node, args)
        signature = node.signature if isinstance(node, core.ForeignCode) else None
        signature = node.member.type if isinstance(node, core.Supplied) else signature
        steps = arrows(signature, len(args)) if signature and args else []
        if not steps or len(steps) < len(args):
            return result
        if not self.shapes.of(returned := steps[-1].args[1].resolved()):
            return PLAIN
        # An unknown may be any option that an abstract type hides. This one holds nothing but what the code was given.
        is_generic = returned.declaration is OPTION and _is_generic(returned.args[0].resolved())
        return self.record(node, [result], SOME) if is_generic else result

    def _foreign(self, node: Primitive, args: Sequence[Value]) -> Value:
        if isinstance(node, core.Cast):
            self.hand_out(args[0] - self.ill_typed, untyped := frozenset([self.unknown(_UNTYPED)]))
            return untyped if node.is_safe else frozenset([self._ill_typed(node)])
        if not (assumed := assumption(node)):
            return self._hidden(node, first_literal(node), args)
        self.note(assumed)
        if is_inert(node):
            self.look_at(*args if "caml_hash" not in assumed else ())
            return PLAIN
        if isinstance(node, core.Supplied):
            return PLAIN if node.member.law else self.call_unknown(self.unknown(FUNCTOR_ARGUMENTS), args)
        return self.call_unknown(self.unknown(_FROM_OUTSIDE), args)

    def _ill_typed(self, cast: core.Cast) -> Unknown:
        self.causes.setdefault(site := Site(cast.at, OPAQUE), Cause(first_literal(cast)))
        self.add_ill_typed(made := self.unknown(site))
        return made

    def _hidden(self, node: Primitive, what: str, args: Sequence[Value]) -> Value:
        site = self.reach(node.at, OPAQUE, Cause(what))
        named = node.opens if isinstance(node, core.Opaque) else None
        opened = self._in_sight(file_of(node.at)) if named is None else named
        known = self._opaque.setdefault((opened, isinstance(node, core.Opaque) and node.hidden is None), {})
        if site not in known:
            known[site] = site if len(known) < _MOST_TOLD_APART else next(reversed(known.values()))
        result = self.unknown(known[site], opened)
        if isinstance(node, core.Opaque) and node.hidden is not None:
            args = [*args, *[self.look_up(each) for each in self._in_scope(node.hidden)], *self.job.variables.values()]
            self.unread.add(result)
        return self.call_unknown(result, args)

    def _in_scope(self, named: Sequence[core.Binder]) -> list[core.Binder]:
        found, scope = [each for each in named if each in self.top.variables], self.job.outer
        while scope and scope is not self.top:
            found, scope = [*found, *scope.variables], scope.outer
        return found

    def _compare(self, node: Primitive, args: Sequence[Value]) -> Value:
        """OCaml raises where it meets functions on both sides."""
        if all(args):
            left, right = map(self._functions_in, args)
            if left and right and not (isinstance(left, Unknown) and isinstance(right, Unknown)):
                self.fail(node.at, INVALID_ARGUMENT, Cause("a comparison of functions"))
                site = Site(node.at, exception_name(INVALID_ARGUMENT))
                self.causes[site] = self.causes[site]._replace(compares=True)
            elif left and right:
                self.note(COMPARABLE)
        return PLAIN

    def _functions_in(self, value: Value) -> Atom | None:
        """A function that it may hold; else an unknown; else nothing."""
        unknown, waiting, seen = None, [value], set[Atom]()
        for each in waiting:
            for atom in self.atoms(each):
                if atom in seen:
                    continue
                seen.add(atom)
                if hides_functions(_declaration_of(atom)):
                    return atom
                if isinstance(atom, Block):
                    waiting += [self.read(cell) for cell in atom.cells]
                elif isinstance(atom, Unknown):
                    unknown = atom
                elif isinstance(atom, Given) and atom.name != "->":
                    waiting += [part.value for parts in self.shapes.parts(atom).values() for part in parts]
                else:
                    return atom
        return unknown

    def _exit(self, node: Primitive, args: Sequence[Value]) -> Value:
        if not isinstance(node, core.Unmet):
            self.call(node, self.read(self.at_exit), [PLAIN])
        return PLAIN

    def _make_array(self, node: Primitive, args: Sequence[Value]) -> Value:
        if not args or self.is_scalar(node.args[-1]):
            return PLAIN
        return self.block(node, ARRAY, [PLAIN.union(*args[node.name == "array_make" :])])

    def _set_element(self, node: Primitive, args: Sequence[Value]) -> Value:
        self.store(args[0], ARRAY, 0, args[2])
        return PLAIN

    def record(self, key: object, fields: Sequence[Value], constructor: Constructor | None = None) -> Value:
        """A tuple, or something else that is immutable."""
        if not any(fields):
            return PLAIN
        return self.block(key, head_of(constructor) if constructor else ("*", len(fields)), fields, constructor)

    def _binding(self, map: Value) -> list[Value]:
        return [self.project(map, _MAP, _KEYS), self.project(map, _MAP, _VALUES)]

    def _map(self, node: Primitive, keys: Value, values: Value) -> Value:
        return self.record(node, [PLAIN, keys, values], BINDING)


def _is_generic(type: Type) -> bool:
    """Whether it is a variable, or a type that has no definition, such as that of a functor's parameter."""
    own = type.declaration
    is_defined = not own or own.constructors or own.representation or own.is_open or own is TAGS
    return not type.name or not (is_defined or type is UNKNOWN or type.name == PACKAGE)


def _accidents(function: str) -> tuple[str, ...]:
    """The exceptions of a library function that are put down to the outside. No client chooses the standard input."""
    return ("Sys_error", "End_of_file") if function.startswith("Stdlib.read_") else ("Sys_error",)


def _declaration_of(atom: Atom) -> Declaration | None:
    if isinstance(atom, Block) and atom.constructor:
        return atom.constructor.declaration
    return atom.declaration if isinstance(atom, Given) else None


def _for(names: str, rule: _Rule) -> dict[str, _Rule]:
    return dict.fromkeys(names.split(","), rule)


_RULES: dict[str, _Rule] = {
    **dict.fromkeys(ORDERINGS, Operations._compare),
    "exit": Operations._exit,
    **_for("raise,failed", Operations._raise),
    "read_int ()": Operations._read,
    "Random.int 0": Operations._draw_below_zero,
    "undefined": Operations._undefined,
    "opaque": lambda flow, node, args: flow.opaque(node, ()),
    **_for("assert false,failwith,invalid_arg,unreachable,map_empty", lambda flow, node, args: PLAIN),
    **_for("assuming,unchanged_during,read_only,map_hashed_by,map_remove", lambda flow, node, args: args[-1]),
    **_for("array_make,array_literal", Operations._make_array),
    **_for("array_get,array_get_unchecked", lambda flow, node, args: flow.project(args[0], ARRAY, 0)),
    **_for("array_set,array_set_unchecked", Operations._set_element),
    # The model calls the ordering itself, wherever one of these may.
    **_for(
        "map_find,map_first,map_last", lambda flow, node, args: flow.record(node, [PLAIN, *flow._binding(args[-1])])
    ),
    **_for("map_nth,map_nth_from_root", lambda flow, node, args: flow.record(node, flow._binding(args[1]))),
    "map_any": lambda flow, node, args: flow.record(node, flow._binding(args[0])),
    **_for("map_add,map_insert,map_pile", lambda flow, node, args: flow._map(node, args[1], args[2]) | args[3]),
    **_for("map_union,map_inter,map_diff", lambda flow, node, args: args[1] | args[2]),
    **_for(
        "map_image,map_part,map_filtered",
        lambda flow, node, args: flow._map(node, flow.project(args[0], _MAP, _KEYS), PLAIN) | args[1],
    ),
    "map_among": lambda flow, node, args: args[0],
    "some_if": lambda flow, node, args: flow.record(node, args[1:], SOME),
}
