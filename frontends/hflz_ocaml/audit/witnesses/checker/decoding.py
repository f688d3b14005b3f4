"""Decode JSON to a client program, which must be well typed against the interface.

A program is a list of steps `[HEAD, ARGUMENT...]`. A head is the name of an export, `["functor", PATH]`, or a result.

| Term | JSON |
|---|---|
| `int`, `bool` | itself |
| other numbers, characters | `[TYPE, NUMBER]`; a float is written in hexadecimal, as a string |
| `string`, `bytes` | `[TYPE, PIECE...]`, where a piece is a text in Latin-1 or `[CODE, COUNT]` |
| data | `["tuple", TERM...]`, `["list", TERM...]`, `["array", TERM...]`, `["make", CONSTRUCTOR, TERM...]` |
| a value of the standard library | `["standard", RECIPE, TERM...]` |
| a callback | `["fun", TERM...]` |
| in a callback | `["parameter", POSITION]`, `["invoke", POSITION, TERM...]` and `["raise", NAME]` |
| what a step returned | `["result", STEP, [CONSTRUCTOR, POSITION]...]`, with `null` for a tuple |
"""

from collections.abc import Sequence
from typing import NoReturn

from hflz_chc.evidence import Rejected
from hflz_ocaml.audit.verdicts.tasks import Json
from hflz_ocaml.audit.witnesses.checker import programs
from hflz_ocaml.audit.witnesses.checker.interface import (
    Bounded,
    Interface,
    constructors,
    is_exact,
    is_inline,
    is_writable,
    members,
)
from hflz_ocaml.audit.witnesses.checker.programs import Result, Selector, Step, Term
from hflz_ocaml.audit.witnesses.checker.standard import FILE, lawful, polymorphic_type
from hflz_ocaml.ir.numbers import RANGES, SURROGATES
from hflz_ocaml.ir.predefined import LIST
from hflz_ocaml.ir.primitives import MAX_INT, MIN_INT
from hflz_ocaml.ir.types import (
    BOOL,
    BYTES,
    FLOAT,
    INT,
    STRING,
    UCHAR,
    Constructor,
    Mismatch,
    Type,
    array_of,
    arrows,
    show,
    unify,
    variables,
)
from hflz_ocaml.ir.units import Application, Member

_LONGEST_TEXT = 1 << 24
_RANGED = {type.name: type for type in RANGES if type is not FLOAT}


def decode(interface: Interface, steps: Json) -> list[Step]:
    """Raises `Rejected` unless a client can write the program."""
    try:
        decoder = _Decoder(interface)
        program = [decoder.step(number, step) for number, step in enumerate(steps)]
        decoder.check_bounds()
        return program
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise Rejected("a witness is malformed") from error


def _refuse(problem: str) -> NoReturn:
    raise Rejected(f"a witness {problem}")


def _expect(actual: Type, expected: Type) -> None:
    try:
        unify(actual, expected)
    except Mismatch:
        _refuse("has a value of type {} where {} is expected".format(*show(actual, expected)))


def _natural(number: Json) -> int:
    if type(number) is not int or number < 0:
        raise ValueError
    return number


class _Decoder:
    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self._results: list[Type] = []
        self._applied: set[str] = set()
        self._parameters: Sequence[Type] | None = None
        self._bounded: list[Bounded] = []

    def step(self, number: int, step: Json) -> Step:
        written, *args = step
        head, type = self._head(written)
        taken = arrows(type, len(args))
        if len(taken) < len(args):
            _refuse("gives a function too many arguments")
        terms = self._arguments(args, [arrow.args[0] for arrow in taken])
        if isinstance(head, Application):
            self._check_module(head, terms)
        self._results.append(taken[-1].args[1] if taken else type)
        return Step(number, head, type, terms)

    def _head(self, written: Json) -> tuple[str | Result | Application, Type]:
        if not isinstance(written, str) and written[0] == "result":
            return self._result(*written[1:])
        interface, path = self._interface, written if isinstance(written, str) else written[1]
        if path not in (interface.exports if isinstance(written, str) else interface.functors):
            _refuse(f"uses {path}, which is not exported")
        if not self._applied.issuperset([each.path for each in interface.around(path)]):
            _refuse(f"uses {path} before it has applied the functor")
        head = path if isinstance(written, str) else interface.functors[path]
        type = interface.type_of(head)
        self._bounded += [each for each in variables([type]) if isinstance(each, Bounded)]
        return head, type

    def check_bounds(self) -> None:
        for each in self._bounded:
            if (type := each.resolved()).name and not each.bound.admits(type):
                _refuse(f"has {show(type)[0]} where {each.bound.name} is expected")

    def _check_module(self, functor: Application, terms: Sequence[Term]) -> None:
        if functor.path in self._applied or not is_writable(functor) or len(terms) != len(members(functor)):
            _refuse(f"cannot apply {functor.path} like this")
        for member, term in zip(members(functor), terms, strict=True):
            if (recipe := lawful(member)) and term != programs.Standard(recipe) and not _is_constant_hash(member, term):
                _refuse(f"gives {member.path} a value that may break its laws")
            if variables([member.type]) and any(map(_is_computed, programs.subterms([term]))):
                _refuse(f"gives {member.path} a value that may not be polymorphic")
        self._applied.add(functor.path)

    def _arguments(self, written: Sequence[Json], types: Sequence[Type]) -> tuple[Term, ...]:
        """Earlier results go first, since they may tell which types the others have."""
        order = sorted(range(len(types)), key=lambda i: not isinstance(written[i], list) or written[i][0] != "result")
        terms = {position: self._term(written[position], types[position]) for position in order}
        return tuple([terms[position] for position in range(len(types))])

    def _terms(self, written: Sequence[Json], types: Sequence[Type]) -> tuple[Term, ...]:
        return tuple([self._term(*pair) for pair in zip(written, types, strict=True)])

    def _term(self, written: Json, expected: Type) -> Term:
        if isinstance(written, int):
            return self._scalar("bool" if isinstance(written, bool) else "int", written, expected)
        kind, *rest = written
        match kind:
            case "string" | "bytes":
                _expect(STRING if kind == "string" else BYTES, expected)
                return programs.Text(kind, _text(rest))
            case "tuple" | "list" | "array":
                return self._items(kind, rest, expected)
            case "make":
                constructor = _constructor(rest[0], expected.resolved())
                types = self._interface.field_types(constructor, expected.resolved())
                return programs.Block(constructor, self._terms(rest[1:], types))
            case "standard":
                return programs.Standard(
                    rest[0], self._terms(rest[1:], _contents(self._interface, rest[0], expected.resolved()))
                )
            case "fun":
                return self._callback(rest, expected)
            case "parameter" | "invoke" | "raise":
                return self._in_callback(kind, rest, expected)
            case "result":
                result, type = self._result(*rest)
                _expect(type, expected)
                return result
        (value,) = rest
        return self._scalar(kind, value, expected)

    def _scalar(self, kind: str, value: Json, expected: Type) -> Term:
        own = {"int": INT, "bool": BOOL, "float": FLOAT}.get(kind) or _RANGED[kind]
        _expect(own, expected)
        if own is FLOAT:
            return programs.Scalar(kind, float.fromhex(value))
        low, high = RANGES.get(own, (MIN_INT, MAX_INT))
        is_valid = type(value) is (bool if own is BOOL else int) and low <= value <= high
        if not is_valid or (own is UCHAR and value in SURROGATES):
            _refuse(f"has {value}, which is no {kind}")
        return programs.Scalar(kind, value)

    def _items(self, kind: str, written: Sequence[Json], expected: Type) -> Term:
        if kind == "tuple":
            types = [Type() for _ in written]
            if len(types) == 1:
                raise ValueError
            _expect(Type("*", types), expected)
        else:
            element = Type()
            _expect(LIST.of(element) if kind == "list" else array_of(element), expected)
            types = [element] * len(written)
        return programs.Items(kind, self._terms(written, types))

    def _callback(self, results: Sequence[Json], expected: Type) -> Term:
        if not (taken := arrows(expected)) or not results:
            _refuse(f"has a function where {show(expected)[0]} is expected")
        outer, self._parameters = self._parameters, [arrow.args[0] for arrow in taken]
        items = self._terms(results, [taken[-1].args[1]] * len(results))
        self._parameters = outer
        return programs.Callback(tuple([arrow.label for arrow in taken]), items)

    def _in_callback(self, kind: str, rest: Sequence[Json], expected: Type) -> Term:
        if self._parameters is None:
            _refuse(f"has `{kind}` outside a callback")
        if kind == "raise":
            if rest[0] not in self._interface.exceptions:
                _refuse(f"raises {rest[0]}, which it cannot name")
            return programs.Raise(rest[0])
        type = _exact(self._parameters[_natural(rest[0])])
        if kind == "parameter":
            _expect(type, expected)
            return programs.Parameter(rest[0])
        if not (taken := arrows(type)):
            _refuse("applies a parameter that is no function")
        return programs.Invoke(rest[0], type, self._terms(rest[1:], [*[each.args[0] for each in taken], expected]))

    def _result(self, number: Json, *written: Json) -> tuple[Result, Type]:
        type, path = self._results[_natural(number)].resolved(), []
        for name, position in written:
            constructor = None if name is None and type.name == "*" else _constructor(name, type)
            parts = self._interface.field_types(constructor, type) if constructor else type.args
            path.append(Selector(constructor, _natural(position), len(parts)))
            type = parts[position].resolved()
        return Result(number, tuple(path)), _exact(type)


def _is_computed(term: Term) -> bool:
    """The value restriction applies to it. A callback with several answers has a counter."""
    if isinstance(term, programs.Callback):
        return len(term.items) > 1
    return isinstance(term, programs.Standard) and bool(term.items)


def _is_constant_hash(member: Member, term: Term) -> bool:
    return member.law == "hash" and isinstance(term, programs.Callback) and term.items == (programs.Scalar("int", 0),)


def _exact(type: Type) -> Type:
    if not is_exact(type) or is_inline(type.resolved().declaration):
        _refuse(f"passes on a value of type {show(type)[0]}, of which too little is known")
    return type


def _constructor(name: Json, type: Type) -> Constructor:
    found = next((each for each in constructors(type) if each.name == name), None)
    return found or _refuse(f"uses the constructor or record {name!r}, which {show(type)[0]} does not show")


def _contents(interface: Interface, recipe: Json, expected: Type) -> Sequence[Type]:
    if recipe == FILE:
        _expect(STRING, expected)
        return [STRING]
    if type := polymorphic_type(recipe):
        _expect(type, expected)
        return ()
    if not (found := interface.recipe_for(expected)) or found[0] != recipe:
        _refuse(f"has a {recipe} where {show(expected)[0]} is expected")
    return found[1]


def _text(pieces: Sequence[Json]) -> bytes:
    if sum(len(piece) if isinstance(piece, str) else _natural(piece[1]) for piece in pieces) > _LONGEST_TEXT:
        _refuse("has a text that is too long")
    return b"".join([each.encode("latin-1") if isinstance(each, str) else bytes(each[:1]) * each[1] for each in pieces])
