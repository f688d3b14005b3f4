"""The meaning in a formula of the primitives on `bytes`, whose state is that of an array of characters."""

from collections.abc import Callable, Sequence

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.encoding.failures import Failures
from hflz_ocaml.encoding.heap import Bytes
from hflz_ocaml.encoding.layout import Layout
from hflz_ocaml.encoding.symbolic import Value, as_term, positive
from hflz_ocaml.encoding.variants import size
from hflz_ocaml.ir import core

_ZERO, _ONE = terms.num(0), terms.num(1)


def apply(layout: Layout, failures: Failures, node: core.Primitive, args: Sequence[Value]) -> Value:
    """Any index has been checked."""

    def region(part: core.Expression) -> Bytes:
        found = layout.region(part.type)
        assert isinstance(found, Bytes)
        return found

    def reader(start: Term) -> Callable[[Term], Value]:
        if node.name == "bytes_blit_string":
            return lambda distance: layout.strings.character(args[0], terms.add([start, distance]))
        return lambda distance: region(node.args[0]).read(args[0], 0, [terms.add([start, distance])])

    def target(position: int, count: Term) -> Bytes:
        own = region(node.args[position])
        changes_string = terms.and_([positive(count), own.may_be_shared(args[position])])
        if changes_string is not terms.FALSE:
            failures.forbid((node.at, "a write to bytes that a string shares is not modelled"), changes_string)
        return own

    match node.name.removeprefix("bytes_"):
        case "create" | "make":
            return args[0], *region(node).allocate({0: args[1:]})
        case "get" | "get_unchecked":
            return reader(as_term(args[1]))(_ZERO)
        case "sub_string" | "peek":
            start, count = map(as_term, args[1:] or (_ZERO, size(args[0])))
            return layout.strings.read_from(count, reader(start))
        case "set" | "set_unchecked":
            target(0, _ONE).write(args[0], 0, args[2], [as_term(args[1])])
        case "fill":
            start, count = as_term(args[1]), as_term(args[2])
            target(0, count).overwrite(args[0], start, count, lambda distance: args[3])
        case "blit" | "blit_string":
            start, count = as_term(args[3]), as_term(args[4])
            target(2, count).overwrite(args[2], start, count, reader(as_term(args[1])))
        case "share":
            region(node.args[0]).share(args[0])
    return ()
