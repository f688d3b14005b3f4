"""Recognise code that reads all of a file that it has just opened.

Only a change of the file from outside makes one fall short.
"""

from collections.abc import Collection, Iterator

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Expression, is_use

_OPENERS = ("Stdlib.open_in", "Stdlib.open_in_bin")
_LENGTH = "Stdlib.in_channel_length"
_HARMLESS = (_LENGTH, "Stdlib.close_in", "Stdlib.close_in_noerr")
_READS = ("Stdlib.really_input_string", "Stdlib.really_input")


def whole_read(scope: core.Let) -> int | None:
    """The place of the only read of the channel that it opens, if that runs once and asks for the channel's length."""
    pattern, value = scope.definition.bindings[0]
    if not _is_call(value, _OPENERS) or not (channel := core.plain_variable(pattern)):
        return None
    nodes = list(traversal.walk(scope.body))
    calls = [each for each in nodes if isinstance(each, Apply) and each.args and is_use(each.args[0], channel)]
    others = [each for each in calls if not _is_call(each, _HARMLESS)]
    if len(others) != 1 or len(calls) < sum(is_use(each, channel) for each in nodes):
        return None
    read, lets = others[0], [each.definition for each in nodes if isinstance(each, core.Let)]
    named = [
        value for each in lets for name, value in each.bindings if is_use(read.args[-1], core.plain_variable(name))
    ]
    is_whole = any(each in calls and _is_call(each, [_LENGTH]) for each in (read.args[-1], *named))
    return read.function.at if _is_call(read, _READS) and is_whole and read in _run_once(scope.body) else None


def _run_once(root: Expression) -> Iterator[Expression]:
    for node in traversal.walk(root, False):
        yield node
        if isinstance(node, Apply) and _is_call(node, ["Fun.protect"]) and isinstance(node.args[-1], core.Function):
            yield from _run_once(node.args[-1].body)


def _is_call(node: Expression, paths: Collection[str]) -> bool:
    """With all its arguments."""
    if not isinstance(node, Apply) or not isinstance(function := node.function, core.Function):
        return False
    return function.origin in paths and len(node.args) == len(function.params)
