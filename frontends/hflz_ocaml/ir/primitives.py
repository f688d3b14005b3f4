"""The operations that cannot be written in OCaml. The interpreter and the translation each give them a meaning."""

from collections.abc import Sequence
from typing import NamedTuple

from hflz_ocaml.ir.maps import ON_MAPS
from hflz_ocaml.ir.numbers import FIXED, FLOAT_FUNCTIONS
from hflz_ocaml.ir.predefined import (
    ASSERT_FAILURE,
    DIVISION_BY_ZERO,
    EXN,
    FAILURE,
    INVALID_ARGUMENT,
    LIST,
    OPTION,
)
from hflz_ocaml.ir.types import (
    BOOL,
    BYTES,
    CHAR,
    FLOAT,
    INT,
    INT32,
    INT64,
    NATIVEINT,
    STRING,
    UCHAR,
    UNIT,
    Constructor,
    Type,
    array_of,
)

MAX_INT = (1 << 62) - 1
MIN_INT = -MAX_INT - 1
MAX_STRING_LENGTH = (1 << 57) - 9
MAX_ARRAY_LENGTH = (1 << 54) - 1

TOTAL = ("compares_equal", "compares_less")
"""In the order of `compare`, a NaN equals itself and is less than any other float."""
EQUALITIES = ("=", "<>", "compares_equal")
ORDERINGS = ("=", "<>", "<", "<=", ">", ">=", *TOTAL)
IDENTITIES = ("==", "!=")
SIGNS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(["=", "==", "compares_equal"], (0,)),
    **dict.fromkeys(["<>", "!="], (-1, 1)),
    **dict.fromkeys(["<", "compares_less"], (-1,)),
    "<=": (-1, 0),
    ">": (1,),
    ">=": (0, 1),
}
"""The results of `compare` for which each test holds."""
BITWISE = ("land", "lor", "lxor", "lsl", "lsr", "asr")
ENTRY, INT_ARGUMENT, BOOL_ARGUMENT = "entry", "int argument", "bool argument"
CALLER = "caller"
"""A choice of the caller's, in making a function or an abstract value."""
INPUT, READS = "input", ("read_int ()",)
RANDOM_LIMIT = (1 << 30) - 1
"""The largest bound that `Random.int` takes."""

ANY, _OTHER = Type(), Type()
_ARRAY = array_of(ANY)


class Operation(NamedTuple):
    """`types` are those of the operands and then of the result, where `ANY` is `'a`.

    It may raise `raises`, whose argument is then `message` if that is not empty. Unless it is `pure`, it may
    raise, choose, end the run, or read, write or allocate something mutable.
    """

    types: Sequence[Type]
    pure: bool = True
    raises: Constructor | None = None
    message: bytes = b""


def _indexing(*types: Type) -> Operation:
    return Operation(types, False, INVALID_ARGUMENT, b"index out of bounds")


CHOICES = {
    "read_int ()": Operation([INT], False),
    "Random.int 0": Operation([INT], False),
    "Random.int": Operation([INT, INT], False, INVALID_ARGUMENT, b"Random.int"),
    "Random.bool ()": Operation([BOOL], False),
    # Like `Random.int`, with no limit on the bound, which must be positive.
    "draw": Operation([INT, INT], False),
    # What `Scanf` has just read. The code is that of a character or a Boolean.
    "scanned_int": Operation([INT], False),
    "scanned_code": Operation([INT, INT], False),
    # Which case of a `scan_outcome` is taken.
    "scan_case": Operation([INT, INT], False),
    # See `core.Drawn`.
    "quantified": Operation([INT], False),
    INPUT: Operation([INT, INT], False),
    CALLER: Operation([INT, INT], False),
    ENTRY: Operation([INT, INT], False),
    INT_ARGUMENT: Operation([INT], False),
    BOOL_ARGUMENT: Operation([BOOL], False),
}
"""The primitives whose result comes from outside. If there is an operand `n`, the result is one of 0 to n-1."""


def _on_fixed(type: Type) -> dict[str, Operation]:
    operations = {
        **dict.fromkeys(["add", "sub", "mul", "logand", "logor", "logxor"], Operation([type] * 3)),
        **dict.fromkeys(["div", "rem", "unsigned_div", "unsigned_rem"], Operation([type] * 3, False, DIVISION_BY_ZERO)),
        **dict.fromkeys(["shift_left", "shift_right", "shift_right_logical"], Operation([type, INT, type])),
        "of_integer": Operation([ANY, type]),
        "of_float": Operation([FLOAT, type]),
        "parse": Operation([STRING, OPTION.of(type)]),
    }
    return {f"{type.name}_{name}": operation for name, operation in operations.items()}


ON_NUMBERS = {
    **{name: operation for kind in FIXED.values() for name, operation in _on_fixed(kind.type).items()},
    **{
        f"float_{name}": Operation([FLOAT] * (count + 1))
        for count, names in FLOAT_FUNCTIONS.items()
        for name in names.split()
    },
    "int_of_fixed": Operation([ANY, INT]),
    "float_of_integer": Operation([ANY, FLOAT]),
    # Any float, such as a cell that has not been written.
    "float_unspecified": Operation([UNIT, FLOAT]),
    "float_to_int": Operation([FLOAT, INT]),
    "float_ldexp": Operation([FLOAT, INT, FLOAT]),
    # The second part of the result of `frexp`.
    "float_exponent": Operation([FLOAT, INT]),
    "float_sign_bit": Operation([FLOAT, BOOL]),
    "float_bits32": Operation([FLOAT, INT32]),
    "float_bits64": Operation([FLOAT, INT64]),
    "float_of_bits32": Operation([INT32, FLOAT]),
    "float_of_bits64": Operation([INT64, FLOAT]),
    "parse_float": Operation([STRING, OPTION.of(FLOAT)]),
    "uchar_code": Operation([UCHAR, INT]),
    "uchar_unchecked": Operation([INT, UCHAR]),
}
"""Here `ANY` is an integer of any width. `int32_add` is `Int32.add`, and a `parse` is an `of_string_opt`."""

ON_BYTES = {
    # The length must not be negative. OCaml leaves open what a created sequence holds.
    "bytes_create": Operation([INT, BYTES], False),
    "bytes_make": Operation([INT, CHAR, BYTES], False),
    "bytes_snapshot": Operation([BYTES, Type("bytes", (CHAR,))], False),
    "bytes_length": Operation([BYTES, INT]),
    "bytes_get": _indexing(BYTES, INT, CHAR),
    "bytes_set": _indexing(BYTES, INT, CHAR, UNIT),
    # The callers of the others answer for their ranges. The operands are those of the namesakes in `Bytes`.
    "bytes_get_unchecked": Operation([BYTES, INT, CHAR], False),
    "bytes_set_unchecked": Operation([BYTES, INT, CHAR, UNIT], False),
    "bytes_fill": Operation([BYTES, INT, INT, CHAR, UNIT], False),
    "bytes_blit": Operation([BYTES, INT, BYTES, INT, INT, UNIT], False),
    "bytes_blit_string": Operation([STRING, INT, BYTES, INT, INT, UNIT], False),
    "bytes_sub_string": Operation([BYTES, INT, INT, STRING], False),
    # The contents without a copy. The caller may only index and measure them, before anything can write to them.
    "bytes_peek": Operation([BYTES, STRING], False),
    # From now on a string has the same memory, so a write to the sequence is opaque.
    "bytes_share": Operation([BYTES, UNIT], False),
}

ON_FORMATS = {
    "pretty_new": Operation([UNIT, INT], False),
    # The others take a formatter. If nothing can read its output, as in proofs, it needs no printing commands.
    "pretty_keeps_text": Operation([_OTHER, BOOL]),
    # A command of `running/formatters.py` with its arguments. The second is one whose output is then delivered.
    **dict.fromkeys(["pretty", "pretty_print"], Operation([_OTHER, STRING, ANY, UNIT], False)),
    "pretty_number": Operation([_OTHER, STRING, INT], False),
    "pretty_string": Operation([_OTHER, STRING, STRING], False),
    # A source is a number: positive for a text, -1 for a file, and else a buffer on the standard input.
    "scan_new_input": Operation([UNIT, INT], False),
    "scan_new": Operation([STRING, INT], False),
    # These take a source, a format and the number of one of its pieces. Reading a text gives 0 or a kind of failure.
    # An input is told what happens.
    "scan_text": Operation([INT, STRING, INT, INT], False),
    "scan_input": Operation([INT, STRING, INT, UNIT], False),
    "scan_failure": Operation([INT, STRING, INT, INT, UNIT], False),
    # The subject of a `match` whose last case reads, and whose others fail: see `inputs.py`.
    "scan_outcome": Operation([UNIT, INT], False),
    "scan_message": Operation([UNIT, STRING], False),
    "scan_position": Operation([INT, INT], False),
    # Whether a source is at its end, or else at its beginning.
    "scan_is_at": Operation([INT, BOOL, BOOL], False),
    **{f"scanned_{type.name}": Operation([type], False) for type in (STRING, FLOAT, INT32, INT64, NATIVEINT)},
}
"""A proof knows nothing of formatters or of the sources of `Scanf`, so it may get any result."""

PRIMITIVES: dict[str, Operation] = {
    **ON_FORMATS,
    **ON_NUMBERS,
    **ON_BYTES,
    **dict.fromkeys(["+", "-", "*"], Operation((INT, INT, INT))),
    **dict.fromkeys(["/", "mod"], Operation((INT, INT, INT), False, DIVISION_BY_ZERO)),
    # On two's complement of any length. A shift counts modulo 64, as on amd64. `lsr` by more than 0 first takes a
    # negative operand modulo 2^63.
    **dict.fromkeys(BITWISE, Operation((INT, INT, INT))),
    **dict.fromkeys([*ORDERINGS, *IDENTITIES], Operation((ANY, ANY, BOOL))),
    "assert": Operation([BOOL, UNIT], False, ASSERT_FAILURE),
    "assert false": Operation([ANY], False, ASSERT_FAILURE),
    "failwith": Operation([STRING, ANY], False, FAILURE),
    "invalid_arg": Operation([STRING, ANY], False, INVALID_ARGUMENT),
    "raise": Operation([EXN, ANY], False),
    # Ends the run normally, past all handlers.
    "exit": Operation([INT, ANY], False),
    # Returns its operand. If that is outside MIN_INT to MAX_INT, the run fails, past all handlers.
    "fits": Operation([INT, INT], False),
    # The run fails, past all handlers, since OCaml does not define what happens next. The operand says why.
    "undefined": Operation([STRING, ANY], False),
    # What happens is not modelled, so no proof and no run gets past it. The operand names the construct.
    "opaque": Operation([STRING, ANY], False),
    # The compiler's typing has shown that no run gets here.
    "unreachable": Operation([ANY], False),
    # True in a proof, which goes on with a guess at what the named value of the library does. False in a run.
    "unmodelled": Operation([STRING, BOOL], False),
    # What a run learns from the outside, by the name of a method of `running/outside.py`. No proof may get here.
    "ask": Operation([STRING, _OTHER, ANY], False),
    # A value of which the whole program has one: see `library_state.py`. It must mention no variable.
    "once": Operation([STRING, ANY, ANY]),
    # Lowering removes these three: see `library_state.py` and, for the last, `inputs.py`.
    "mentions": Operation([STRING, BOOL]),
    "assuming": Operation([STRING, ANY, ANY]),
    "failed": Operation([EXN, ANY], False),
    # See `lowering/recursion.py`. `unmade` is an empty block that nothing looks at. `tie` gives such a block the
    # contents of its second operand, and returns it. No proof gets past that.
    "unmade": Operation([ANY], False),
    "tie": Operation([ANY, ANY, ANY], False),
    # Whether a size is above a limit of the real machine. In proofs and with `--ideal` it never is.
    "exceeds": Operation([INT, INT, BOOL]),
    # See `platforms.py`. The operand of `since` is a literal, such as 502 for OCaml 5.2.
    "since": Operation([INT, BOOL], False),
    "native": Operation([BOOL], False),
    "order": Operation([INT, INT], False),
    # Each returns its last operand, and marks for `interference.py` what the model of the library relies on.
    "unchanged_during": Operation([_OTHER, ANY, ANY]),
    "read_only": Operation([ANY, ANY]),
    # Returns its operand, which makes calls in another order than OCaml, so they must only return. See `plain.ml`.
    "in_any_order": Operation([ANY, ANY]),
    # An event of a temporal spec: its kind, the numbers and Booleans that the spec asks about, and what reports show.
    "mark": Operation([INT, ANY, _OTHER, UNIT], False),
    # Proofs ignore these. After a `seed`, an integer or an array, a run draws as OCaml 4 does, or as OCaml 5 does if
    # the first operand is true. It stays unfinished at a draw of which that is not known.
    "seed": Operation([BOOL, ANY, UNIT], False),
    "forget_seed": Operation([UNIT, UNIT], False),
    "give_up_if_seeded": Operation([BOOL, UNIT], False),
    "hash": Operation([INT, INT, INT, ANY, INT]),
    # In `if proving then LAWS else RUN`, a proof has only the first branch and a run only the second.
    "proving": Operation([BOOL]),
    # For proofs: any integer from the first operand to the second, any Boolean, and only the runs in which this holds.
    "some_int": Operation([INT, INT, INT], False),
    "some_bool": Operation([UNIT, BOOL], False),
    "assume": Operation([BOOL, UNIT], False),
    # For runs: see `running/containers.py`.
    "exactly": Operation([STRING, _OTHER, ANY], False),
    **{name: Operation(types) for name, types in ON_MAPS.items()},
    "list_length": Operation([LIST.of(ANY), INT]),
    # Takes any number of elements.
    "array_literal": Operation([ANY, _ARRAY], False),
    # The length must not be negative.
    "array_make": Operation([INT, ANY, _ARRAY], False),
    # A copy, which only the view `cells` has: see `monomorphise.py`.
    "array_snapshot": Operation([_ARRAY, array_of(ANY)], False),
    "array_length": Operation([_ARRAY, INT]),
    "array_get": _indexing(_ARRAY, INT, ANY),
    "array_set": _indexing(_ARRAY, INT, ANY, UNIT),
    # The caller of an unchecked operation answers for its range.
    "array_get_unchecked": Operation([_ARRAY, INT, ANY], False),
    "array_set_unchecked": Operation([_ARRAY, INT, ANY, UNIT], False),
    "char_code": Operation([CHAR, INT]),
    "char_unchecked": Operation([INT, CHAR]),
    "string_length": Operation([STRING, INT]),
    # For temporal specs. Two strings of one length are equal exactly if their numbers are.
    "string_number": Operation([STRING, INT]),
    "string_get": _indexing(STRING, INT, CHAR),
    "string_get_unchecked": Operation([STRING, INT, CHAR]),
    "string_sub_unchecked": Operation([STRING, INT, INT, STRING]),
    "string_make_unchecked": Operation([INT, CHAR, STRING]),
    "string_of_array": Operation([array_of(CHAR), STRING], False),
    "^": Operation([STRING, STRING, STRING]),
    # `^` and a prefix, which a run may make in place. So only `string_settled` may hand out their results.
    "string_shorten": Operation([STRING, INT, STRING]),
    "string_extend": Operation([STRING, STRING, STRING]),
    "string_settled": Operation([STRING, STRING]),
    # Returns its last operand: the first position in the string, from the given one, of the character, or the length.
    "string_searched": Operation([STRING, INT, CHAR, INT, INT]),
    # What `sprintf` makes of one conversion, such as `%04d`, `%Lx` or `%S`, and a number, bool, char or string.
    "format": Operation([STRING, ANY, STRING]),
    # `int_of_string_opt`.
    "parse_int": Operation([STRING, OPTION.of(INT)]),
    **CHOICES,
}
