"""The types and exceptions that the language itself relies on."""

from hflz_ocaml.ir.types import INT, STRING, Constructor, Declaration, Field, Type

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

_PLACE = [Field(Type("*", (STRING, INT, INT)))]

ASSERT_FAILURE = Constructor("Assert_failure", EXCEPTIONS, _PLACE)
MATCH_FAILURE = Constructor("Match_failure", EXCEPTIONS, _PLACE)
DIVISION_BY_ZERO = Constructor("Division_by_zero", EXCEPTIONS)
FAILURE = Constructor("Failure", EXCEPTIONS, [Field(STRING)])
INVALID_ARGUMENT = Constructor("Invalid_argument", EXCEPTIONS, [Field(STRING)])

BUILT_IN_EXCEPTIONS = (ASSERT_FAILURE, MATCH_FAILURE, DIVISION_BY_ZERO, FAILURE, INVALID_ARGUMENT)
"""Those that primitives raise."""
