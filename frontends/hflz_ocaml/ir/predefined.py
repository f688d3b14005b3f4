"""The types and exceptions that the language itself relies on."""

from hflz_ocaml.ir.types import BOOL, INT, STRING, UNIT, Constructor, Declaration, Field, Type, function_type

LIST, OPTION, REF = Declaration("list", 1), Declaration("option", 1), Declaration("ref", 1)
EXCEPTIONS = Declaration("exn")
EXN = EXCEPTIONS.of()
TAGS = Declaration("[> ]")
"""The polymorphic variants."""

EXCEPTIONS.is_open = TAGS.is_open = True

UNKNOWN = Declaration("_").of()
"""For a part of a declared type that may be anything: existential, universally quantified, an object."""

MIXED, CLOSURES = Declaration("<mixed>"), "<function>"
"""The variant that `lowering/wrapping.py` makes up, and the name of those that `lowering/closures.py` does."""

NIL, CONS = LIST.define([("[]", []), ("::", [Field(LIST.params[0]), Field(LIST.of(LIST.params[0]))])])
NONE, SOME = OPTION.define([("None", []), ("Some", [Field(OPTION.params[0])])])
(CELL,) = REF.define([("", [Field(REF.params[0], "contents", mutable=True)])])

FORMAT = Declaration("format6", 6)
FORMAT.hidden = True


def _format_fields(
    arguments: Type, out: Type, printed: Type, readers: Type, after_readers: Type, result: Type
) -> list[Field]:
    """`library/formats.py` explains them."""
    put, call = [function_type([STRING, *more], STRING) for more in ([STRING, STRING], [function_type([out], printed)])]
    run = function_type([Type("*", (BOOL, BOOL, put, call)), STRING], STRING)
    source = Type("*", (function_type([BOOL, STRING, INT], UNIT), out, function_type([EXN], EXN)))
    read = function_type([source, arguments], result)
    printer, scanner = function_type([run], result), function_type([read], after_readers)
    return [
        Field(STRING, "text"),
        Field(function_type([printer], arguments), "printer"),
        Field(function_type([scanner], readers), "scanner"),
        Field(BOOL, "substitutes"),
    ]


(FORMAT_RECORD,) = FORMAT.define([("", _format_fields(*FORMAT.params))])

_PLACE = [Field(Type("*", (STRING, INT, INT)))]

ASSERT_FAILURE = Constructor("Assert_failure", EXCEPTIONS, _PLACE)
MATCH_FAILURE = Constructor("Match_failure", EXCEPTIONS, _PLACE)
DIVISION_BY_ZERO = Constructor("Division_by_zero", EXCEPTIONS)
FAILURE = Constructor("Failure", EXCEPTIONS, [Field(STRING)])
INVALID_ARGUMENT = Constructor("Invalid_argument", EXCEPTIONS, [Field(STRING)])

BUILT_IN_EXCEPTIONS = (ASSERT_FAILURE, MATCH_FAILURE, DIVISION_BY_ZERO, FAILURE, INVALID_ARGUMENT)
"""Those that primitives raise."""

PACKAGE = "(module ...)"
"""The name of each type of first-class modules."""
