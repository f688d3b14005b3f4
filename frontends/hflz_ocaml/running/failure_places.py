"""Tell whether all versions of OCaml put hflz's line and column into an `Assert_failure` or a `Match_failure`."""

import re

from hflz_ocaml.ir.core import Constructed, Pattern, binders
from hflz_ocaml.ir.predefined import ASSERT_FAILURE, MATCH_FAILURE
from hflz_ocaml.ir.purity import inspects


def reads_place(pattern: Pattern) -> bool:
    if not isinstance(pattern, Constructed) or pattern.constructor not in (ASSERT_FAILURE, MATCH_FAILURE):
        return False
    return inspects(pattern.items[0]) or bool(binders(pattern))


def is_certain(before: str, rest: str) -> bool:
    """Of the place between these two texts.

    Some versions count a parenthesis or `begin` in front, and they differ on the patterns of `fun` and `let`. A line
    directive changes the numbering.
    """
    starts_with_keyword = re.match(r"(assert|match|function|__[A-Z]+__)\b", rest)
    is_wrapped = before.rstrip().endswith(("(", "begin", "*)", "]"))
    return bool(starts_with_keyword) and not is_wrapped and not re.search(r"(?m)^#[ \t]*\d", before)
