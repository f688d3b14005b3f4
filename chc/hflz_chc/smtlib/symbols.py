"""Quote and unquote the symbols of SMT-LIB."""

import re

from hflz_chc.terms import BV_OPERATORS, Function, Term

KEYWORDS = frozenset(["!", "_", "as", "exists", "forall", "lambda", "let", "match", "par"])
CORE = frozenset(["true", "false", "not", "and", "or", "xor", "=>", "=", "distinct", "ite", "+", "-"])
"""The functions that a script cannot declare again."""

_THEORY_WORDS = """* / < <= > >= div mod rem abs to_real to_int is_int divisible select store const is implies iff if
    bv2int ubv_to_int sbv_to_int int_to_bv"""
BUILTINS = CORE.union(_THEORY_WORDS.split(), BV_OPERATORS)

_OTHER_RESERVED = """BINARY DECIMAL HEXADECIMAL NUMERAL STRING assert check-sat check-sat-assuming declare-const
    declare-datatype declare-datatypes declare-fun declare-sort define-const define-fun define-fun-rec define-funs-rec
    define-sort echo exit get-assertions get-assignment get-info get-model get-option get-proof get-unsat-assumptions
    get-unsat-core get-value include pop push reset reset-assertions set-info set-logic set-option simplify"""
RESERVED = KEYWORDS.union(_OTHER_RESERVED.split())

SOLVER_MARKS = (".", "@")
"""Only a solver may introduce a symbol that starts with one of these."""

_SIMPLE = re.compile(r"(?!-?[0-9]|[.@])[-A-Za-z0-9~!@$%^&*_+=<>.?/]+")
_UNWRITABLE = re.compile(r"[|\\\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]|#(?=x[0-9a-f]+;)")


def symbol(name: str) -> str:
    """One token for `name`, and different tokens for different names.

    SMT-LIB has no way to write `|`, a backslash or a control character in a symbol, so `|` becomes `#x7c;`.
    """
    if _SIMPLE.fullmatch(name) and name not in RESERVED:
        return name
    return "|" + _UNWRITABLE.sub(lambda found: f"#x{ord(found[0]):x};", name) + "|"


def unquoted(token: str) -> str:
    return token[1:-1] if token[0] == "|" else token


def variable_name(variable: Term) -> str:
    """The name under which a free variable is written.

    No annotation could tell it from a constant of its own name and sort, such as `true`, so then it gains a prime.
    """
    stem = variable.name.lstrip("'")
    clashes = stem in ("true", "false") or (
        variable.sort.kind == "datatype" and stem in [constructor.name for constructor in variable.sort.constructors]
    )
    return "'" + variable.name if clashes else variable.name


def function_name(function: Function) -> str:
    """The name under which a function is written. One that could pass for a variable or an operator gains `()`."""
    return function.name if function.sorts and function.name not in BUILTINS else f"{function.name}()"


def alias(name: str) -> str:
    """A plain symbol for a solver's eyes only, which clashes with nothing that it knows."""
    return "n" + name.encode("utf-8", "surrogateescape").hex()
