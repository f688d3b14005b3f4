"""The state of a run, and the meaning of the primitives. Keep to NOTE(symbolic)."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from operator import index
from typing import TYPE_CHECKING, Any, NoReturn, Protocol

from hflz_chc.support.source import Source
from hflz_ocaml.ir import core, predefined
from hflz_ocaml.ir.maps import ON_MAPS
from hflz_ocaml.ir.numbers import INT_BITS
from hflz_ocaml.ir.numerals import parse_integer
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.platforms import QUESTIONS, Order, Platform, answer
from hflz_ocaml.ir.primitives import (
    CHOICES,
    EQUALITIES,
    MAX_INT,
    MAX_STRING_LENGTH,
    MIN_INT,
    ON_BYTES,
    ON_FORMATS,
    ON_NUMBERS,
    PRIMITIVES,
    RANDOM_LIMIT,
    TOTAL,
)
from hflz_ocaml.ir.types import Constructor
from hflz_ocaml.ir.units import Reading
from hflz_ocaml.lowering.sharing import Route
from hflz_ocaml.running import byte_sequences, texts
from hflz_ocaml.running.failure_places import is_certain
from hflz_ocaml.running.fixed import quotient, remainder
from hflz_ocaml.running.values import (
    ARRAY,
    CHARS,
    SOME_TEXT,
    STRING,
    TUPLE,
    UNIT,
    UNKNOWN,
    Exited,
    Failed,
    Frame,
    Mutable,
    OutOfFuel,
    Overflowed,
    Raised,
    Undefined,
    Unknown,
    Value,
    difference,
    identical,
    is_block,
    number_of,
    string,
    text_of,
)

if TYPE_CHECKING:
    from hflz_ocaml.running.formats import Formats
    from hflz_ocaml.running.outside import Outside
    from hflz_ocaml.running.seeded import Seeded

Chooser = Callable[[core.Primitive, int | None], int]
"""Gives the result of a choice. The second argument, if any, is a positive bound on it."""

WIDE = "needs integers of more than 63 bits, where OCaml's wrap around"
DEEP = "nests its calls so deeply that OCaml's stack may overflow first"
LARGE_BOUND = "draws with a bound of 2^30 or more, which OCaml's Random.int rejects"
LARGE_SIZE = "makes an array or a string that is longer than OCaml allows"

PLATFORM = core.Primitive(0, "platform")
"""The choice among the program's groups of platforms, which is made when a run first depends on it."""

_CELLS_PER_FUEL = 4
_FUEL_PER_SEED = 100
_DRAWS = ("Random.int", "Random.bool ()", "draw")


def _shift_logically(left: int, right: int) -> int:
    count = index(right % 64)
    return (left % (1 << 63) if count and left < 0 else left) // (1 << count)


ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "land": operator.and_,
    "lor": operator.or_,
    "lxor": operator.xor,
    "lsl": lambda left, right: left * (1 << index(right % 64)),
    "asr": lambda left, right: left // (1 << index(right % 64)),
    "lsr": _shift_logically,
}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "compares_equal": operator.eq,
    "compares_less": operator.lt,
}


class Runnable(Protocol):
    """What a machine asks of a `Program`."""

    source: Source
    places: Places
    reading: Reading
    whole: core.Expression
    platforms: list[list[Platform]]
    operations: set[str]
    overflow: bool
    handles_system_errors: bool

    @property
    def routes(self) -> Sequence[Route]: ...


class Watcher(Protocol):
    """Follows the events of one run at a time. It raises a `Lasso` once they break its spec."""

    events: list[Any]

    def start(self) -> None: ...
    def see(self, machine: "Machine", kind: int, probes: Value, shown: Value) -> Value: ...
    def crash(self, machine: "Machine", failure: Failed) -> None: ...
    def repeat(self, frame: Frame, machine: "Machine", earlier: Sequence[Any], now: Any) -> None: ...


class Machine:
    """A call costs one unit of `fuel`, and so does a choice. Long integers and large data cost more.

    `node` is the primitive or the pattern that last looked at something other than plain integers. A `real` machine
    has 63-bit integers and limits on sizes. Any other notes in `limits` which of them the run has passed.
    `effects` counts the writes and choices.
    `guessed_orders` has the orders of evaluation that the run has chosen, as its platform's are not known.
    """

    def __init__(self, program: Runnable, real: bool = False) -> None:
        self.program, self.real = program, real
        self.fuel = self.effects = 0
        self.node: core.Primitive | core.Pattern = core.Wildcard(0)
        self.limits: set[str] = set()
        self.guessed_orders: dict[Order, int] = {}
        self.chooser: Chooser = lambda choice, bound: 0
        self.on_question: Callable[[], object] = lambda: None
        self.seeded: Seeded | None = None
        self.randomizes_tables = False
        self.formats: Formats | None = None
        self.outside: Outside | None = None
        self.watcher: Watcher | None = None
        self._wraps = real and not program.overflow
        self._platform: Platform | None = None
        self._places: dict[int, Value] = {}

    def start(self, choose: Chooser, fuel: int) -> None:
        self.chooser, self.fuel, self.limits, self.guessed_orders, self._platform = choose, fuel, set(), {}, None
        self.seeded, self.formats, self.outside, self.randomizes_tables = None, None, None, False
        if self.watcher:
            self.watcher.start()

    def call_back(self, function: Value, *args: Value) -> Value:
        """A primitive calls a function of the program."""
        raise NotImplementedError

    def observed(self, pattern: core.Pattern, matches: Callable[[Any, Value], bool]) -> Callable[[Any, Value], bool]:
        """The code for a literal pattern, or for a constructor inside another pattern. A search may watch it."""
        return matches

    def spend(self, amount: int) -> None:
        self.fuel -= amount
        if self.fuel < 0:
            raise OutOfFuel

    def choose(self, choice: core.Primitive, bound: int | None = None) -> int:
        self.node = choice
        if bound is not None and bound <= 0:
            self._refuse("Random.int")
        if choice.name == "Random.int" and self._exceeds(bound, RANDOM_LIMIT, LARGE_BOUND):
            self._refuse("Random.int")
        self.spend(1)
        self.effects += 1
        if self.seeded and choice.name in _DRAWS and (bound is None or bound <= RANDOM_LIMIT + 1):
            self.on_question()  # The formula has a choice here, and the run has none.
            return self.seeded.boolean() if bound is None else self.seeded.below(index(bound))
        return self.chooser(choice, bound)

    def _seed(self, is_ocaml_5: bool, seed: Value) -> Value:
        from hflz_ocaml.running.seeded import Seeded

        seeds = [index(each) for each in (seed[1:] if isinstance(seed, Mutable) else [seed])]
        self.spend(_FUEL_PER_SEED + len(seeds))
        self.seeded = Seeded(is_ocaml_5, seeds)
        return UNIT

    def _forget_seed(self, unit: Value) -> Value:
        self.seeded = None
        return UNIT

    def _exceeds(self, size: Value, limit: int, kind: str = LARGE_SIZE) -> bool:
        if type(size) is not int or size <= limit:
            return False
        if not self.real:
            self.limits.add(kind)
        return self.real

    def _answer(self, question: core.Primitive) -> int:
        self.on_question()
        if self._platform is None:
            groups = self.program.platforms
            self._platform = groups[self.choose(PLATFORM, len(groups)) if len(groups) > 1 else 0][0]
        if (known := answer(question, self._platform)) is not None:
            return known
        assert isinstance(question, Order)
        if question not in self.guessed_orders:
            self.guessed_orders[question] = index(self.choose(question, question.count))
        return self.guessed_orders[question]

    def weigh(self, result: int) -> int:
        """Account for an integer that may be long."""
        if self._wraps:
            return (result - MIN_INT) % (1 << 63) + MIN_INT
        if type(result) is int and not MIN_INT <= result <= MAX_INT:
            self.limits.add(WIDE)
        words = result.bit_length() // 64
        self.spend(words + words * words // 64)
        return result

    def exactly(self, primitive: core.Exact, left: int, right: int) -> int:
        self.node = primitive
        if primitive.name not in ARITHMETIC and right == 0:
            self._raise(predefined.DIVISION_BY_ZERO)
        result = (ARITHMETIC.get(primitive.name) or (quotient if primitive.name == "/" else remainder))(left, right)
        self.spend((result.bit_length() // 64) ** 2)
        return result

    def located(self, constructor: Constructor, at: int) -> Raised:
        """An `Assert_failure` or a `Match_failure`."""
        if at not in self._places:
            name = string(self.program.places.file(at).encode("utf-8", "surrogateescape"))
            self._places[at] = (TUPLE, name, *self.program.places.position(at))
        return Raised(at, (constructor, self._places[at]))

    def check_place(self, place: Value) -> None:
        """The run is about to read the argument of such an exception. It gives up where OCaml's may differ."""
        for at in [at for at, each in self._places.items() if each is place]:
            if not self.program.places.is_in_source(at) or not is_certain(*self.program.places.text_around(at)):
                raise OutOfFuel

    def compare(self, name: str, left: Value, right: Value) -> bool:
        if type(left) is float is type(right) and name not in TOTAL:
            return COMPARISONS[name](left, right)
        if not isinstance(left, tuple | Mutable) and hasattr(left, "__index__"):
            return COMPARISONS[name](left, right)
        found = difference(left, right, name not in EQUALITIES, self.fuel * _CELLS_PER_FUEL, name in TOTAL)
        if found is None:
            self._raise(predefined.INVALID_ARGUMENT, string(b"compare: functional value"))
        self.spend(found.steps // _CELLS_PER_FUEL)
        return COMPARISONS[name](found.left, found.right)

    def operation(self, primitive: core.Primitive) -> Callable[..., Value]:
        """What a primitive does with its operands, unless it is in `ARITHMETIC` or `COMPARISONS`. Set `node` first."""
        if primitive.name in ON_FORMATS or primitive.name.startswith("scanned_"):
            from hflz_ocaml.running import formats

            return formats.operation(self, primitive)
        if isinstance(primitive, core.Mark):
            self.watcher = primitive.watcher
            return partial(primitive.watcher.see, self)
        if primitive.name in CHOICES:
            return partial(self.choose, primitive)
        if primitive.name in QUESTIONS:
            return lambda *operands: self._answer(primitive)
        if primitive.name in ON_NUMBERS:
            return self._on_numbers(primitive.name)
        if primitive.name in ON_BYTES:
            return byte_sequences.operation(self, primitive.name.removeprefix("bytes_"))
        if primitive.name in ON_MAPS or primitive.name == "exactly":
            from hflz_ocaml.running.containers import container_operation

            return container_operation(self, primitive)
        table: dict[str, Callable[..., Value]] = {
            "/": self._divide,
            "mod": self._remainder,
            "==": lambda left, right: identical(left, right, self.fuel * _CELLS_PER_FUEL),
            "!=": lambda left, right: not identical(left, right, self.fuel * _CELLS_PER_FUEL),
            "assert": lambda holds: UNIT if holds else self._fail_assertion(),
            "assert false": self._fail_assertion,
            "failwith": partial(self._raise, predefined.FAILURE),
            "invalid_arg": partial(self._raise, predefined.INVALID_ARGUMENT),
            "raise": lambda exception: self._throw(Raised(primitive.at, exception)),
            "exit": lambda status: self._throw(Exited()),
            "fits": lambda n: n if MIN_INT <= n <= MAX_INT else self._throw(Overflowed(primitive.at, n)),
            "undefined": lambda cause: self._throw(Undefined(primitive.at, text_of(cause).decode())),
            "opaque": lambda what: self._throw(OutOfFuel()),
            "unreachable": lambda: self._throw(OutOfFuel()),
            "unmodelled": lambda what: False,
            "ask": self._ask,
            "unmade": lambda: Mutable(UNIT),
            "tie": self._tie,
            "exceeds": self._exceeds,
            **dict.fromkeys(["unchanged_during", "read_only"], lambda *operands: operands[-1]),
            "seed": self._seed,
            "forget_seed": self._forget_seed,
            "give_up_if_seeded": lambda unknown: self._throw(OutOfFuel()) if self.seeded and unknown else UNIT,
            "hash": self._hash,
            "list_length": self._list_length,
            "array_literal": lambda *items: Mutable(self.block(ARRAY, items)),
            "array_make": lambda length, item: Mutable(self.block(ARRAY, [item], index(length))),
            **dict.fromkeys(["array_length", "string_length"], lambda block: len(block) - 1),
            **dict.fromkeys(["array_get", "array_get_unchecked", "string_get", "string_get_unchecked"], self.get),
            **dict.fromkeys(["array_set", "array_set_unchecked"], self._set),
            "char_code": lambda char: char + 0,
            "char_unchecked": lambda code: CHARS[code] if type(code) is int and 0 <= code < 256 else code,
            "string_sub_unchecked": lambda text, start, n: self.block(STRING, text[start + 1 : start + n + 1]),
            "string_make_unchecked": lambda length, char: self.block(STRING, [char], index(length)),
            "string_of_array": lambda chars: self.block(STRING, chars[1:]),
            "^": self._concatenate,
            "string_extend": self._extend,
            "string_shorten": self._shorten,
            "string_settled": lambda text: self.block(STRING, text[1:]),
            "string_number": number_of,
            "string_searched": lambda *operands: operands[-1],
            "format": self._format,
            "parse_int": self._parse,
        }
        return table[primitive.name]

    def _tie(self, block: Mutable, value: Value) -> Value:
        if not is_block(value):
            raise OutOfFuel
        block[:] = value
        return block

    def _ask(self, question: Value, operand: Value) -> Value:
        if self.outside is None:
            from hflz_ocaml.running.outside import Outside

            self.outside = Outside(self)
        return self.outside.answer(text_of(question).decode(), operand)

    def _concatenate(self, left: Value, right: Value) -> Value:
        if not isinstance(left, Unknown) and not isinstance(right, Unknown):
            return self.block(STRING, left[1:] + right[1:])
        has_text = any(each is SOME_TEXT or (is_block(each) and len(each) > 1) for each in (left, right))
        return SOME_TEXT if has_text else UNKNOWN

    def _throw(self, ending: Exception) -> NoReturn:
        raise ending

    def _raise(self, constructor: Constructor, *fields: Value) -> NoReturn:
        raise Raised(self.node.at, (constructor, *fields))

    def _refuse(self, primitive: str) -> NoReturn:
        self._raise(predefined.INVALID_ARGUMENT, string(PRIMITIVES[primitive].message))

    def _fail_assertion(self) -> NoReturn:
        raise self.located(predefined.ASSERT_FAILURE, self.node.at)

    def _divide(self, left: int, right: int) -> int:
        if right == 0:
            self._raise(predefined.DIVISION_BY_ZERO)
        if type(left) is int and MIN_INT < left <= MAX_INT:
            return quotient(left, right)
        return self.weigh(quotient(self.weigh(left), right))

    def _remainder(self, left: int, right: int) -> int:
        if right == 0:
            self._raise(predefined.DIVISION_BY_ZERO)
        if type(left) is not int or not MIN_INT <= left <= MAX_INT:
            self.weigh(left)
        return remainder(left, right)

    def _on_numbers(self, name: str) -> Callable[..., Value]:
        from hflz_ocaml.running.numbers import operation

        operate = operation(name)

        def divide(left: Value, right: Value) -> Value:
            return operate(left, right) if right != 0 else self._raise(predefined.DIVISION_BY_ZERO)

        return divide if PRIMITIVES[name].raises else operate

    def _shorten(self, text: Value, length: int) -> Value:
        text = self._extend(text, (STRING,))
        del text[length + 1 :]
        return text

    def _extend(self, text: Value, more: Value) -> Value:
        text = text if isinstance(text, Mutable) else Mutable(self.block(STRING, text[1:]))
        text += self.block(STRING, more[1:])[1:]
        return text

    def block(self, head: Constructor, items: Sequence[Value], times: int = 1) -> tuple[Value, ...]:
        self.spend(len(items) * max(times, 0) // _CELLS_PER_FUEL)
        return (head, *tuple(items) * times)

    def _hash(self, most_leaves: int, most_parts: int, seed: int, value: Value) -> int:
        from hflz_ocaml.running.hashing import structural_hash

        number, is_real = structural_hash(value, index(seed), index(most_leaves), index(most_parts))
        return number if is_real else self._throw(OutOfFuel())

    def _list_length(self, cell: Value) -> int:
        length = 0
        while len(cell) > 1:
            length, cell = length + 1, cell[2]
            if type(cell) is Mutable:  # The list may be cyclic.
                self.spend(1)
        self.spend(length // (4 * _CELLS_PER_FUEL))
        return length

    def get(self, block: Value, position: int) -> Value:
        if not 0 <= position < len(block) - 1:
            self._refuse("array_get")
        return block[position + 1]

    def _set(self, block: Value, position: int, value: Value) -> Value:
        if not 0 <= position < len(block) - 1:
            self._refuse("array_set")
        block[position + 1] = value
        self.effects += 1
        return UNIT

    def _reserve_string(self, length: int) -> None:
        if self._exceeds(length, MAX_STRING_LENGTH):
            self._raise(predefined.INVALID_ARGUMENT, string(b"Bytes.create"))
        self.spend(length // _CELLS_PER_FUEL)

    def _format(self, conversion: Value, value: Value) -> Value:
        if isinstance(value, Unknown):
            return UNKNOWN
        operand = text_of(value) if isinstance(value, tuple) else value
        text = texts.formatted(text_of(conversion), operand, self._reserve_string)
        self.spend(len(text) // _CELLS_PER_FUEL)
        return string(text)

    def _parse(self, text: Value) -> Value:
        self.spend(len(text) // _CELLS_PER_FUEL)
        if 1 < len(text) < 20 and all(ord("0") <= code <= ord("9") for code in text[1:]):
            # As arithmetic, plain digits stay symbolic.
            return predefined.SOME, sum([(code - ord("0")) * 10**i for i, code in enumerate(text[:0:-1])])
        number = parse_integer(text_of(text), INT_BITS)
        return (predefined.NONE,) if number is None else (predefined.SOME, number)
