"""Input on the real machine, where reading may fail and `Random.int 0` raises.

A failed read raises a twin of the exception that OCaml raises. Handlers and comparisons take it for the original, but
a run that it leaves ends normally. So a program without a handler for it needs no change. The model of the
library writes such a failure as `Primitive.failed End_of_file`. With `--ideal` that just ends the run.
"""

from collections.abc import Callable, Sequence

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import (
    Alternatives,
    Case,
    Constant,
    Construct,
    Constructed,
    Expression,
    Pattern,
    Primitive,
)
from hflz_ocaml.ir.predefined import EXCEPTIONS
from hflz_ocaml.ir.primitives import INPUT, READS
from hflz_ocaml.ir.types import Constructor

FAILURES = {"End_of_file": None, "Failure": b"int_of_string", "Sys_error": b"Input/output error"}
"""The exceptions of a failed read, with their arguments. A choice of `INPUT` counts them from 1."""


class Attempt(Primitive):
    """Whether a read succeeds, which is 0, or else which of the `failures` it has."""

    def __init__(self, at: int, failures: Sequence[str]) -> None:
        super().__init__(at, INPUT, [Constant(at, len(failures) + 1)])
        self.failures = failures


def add_failures(
    nodes: Sequence[Expression], exception: Callable[[str], Constructor], ideal: bool, expected: Sequence[str] = ()
) -> set[str]:
    """Change the typed program that has these `nodes`. `exception` finds one of the library by name.

    Returns the names of the exceptions of `failed` that a handler may take, or that are `expected` to be raised anyway.
    """
    primitives = [node for node in nodes if isinstance(node, Primitive)]
    for draw in primitives:
        if draw.name == "Random.int 0" and not ideal:
            draw.name, draw.args = "Random.int", [Constant(draw.at, 0)]
    matches = [node for node in nodes if isinstance(node, core.Match) and not ideal]
    tops = [top for match in matches for case in match.handlers for top in core.tops(case.pattern)]
    reads = bool(tops) and any(node.name in READS for node in primitives)
    of_reads = _told_apart(nodes, tops, [exception(name) for name in FAILURES]) if reads else []
    twins = {original: _twin(original) for original in of_reads}
    handled = {name for node in primitives if node.name == "failed" for name in _fail(node, tops, twins, expected)}
    for node in nodes:
        if isinstance(node, core.Match) and isinstance(node.subject, Primitive) and node.subject.name == "scan_outcome":
            _keep_visible_failures(node)
    if twins:
        _match_twins(nodes, twins)
    for node in nodes if of_reads else ():
        traversal.replace_children(node, lambda child: _failing(child, [twins[each] for each in of_reads]))
    return handled


def _fail(
    failure: Primitive, tops: Sequence[Pattern], twins: dict[Constructor, Constructor], expected: Sequence[str]
) -> list[str]:
    """Let it raise a twin, whose name is returned; or end the run, if no handler could take that."""
    (raised,) = failure.args
    assert isinstance(raised, Construct)
    original = raised.constructor
    is_unhandled = all(isinstance(top, Constructed) and top.constructor is not original for top in tops)
    if is_unhandled and original.name not in expected:
        failure.name, failure.args = "exit", [Constant(failure.at, 0)]
        return []
    failure.name, raised.constructor = "raise", twins.setdefault(original, _twin(original))
    return [original.name]


def _keep_visible_failures(outcomes: core.Match) -> None:
    """The last case reads, and each other fails. One that just ends the run need not be tried."""
    at, (*failures, success) = outcomes.at, outcomes.cases
    bodies = [case.body for case in failures if any(map(_is_raise, traversal.walk(case.body)))]
    outcomes.subject = Primitive(at, "scan_case", [Constant(at, len(bodies) + 1)]) if bodies else core.Tuple(at, ())
    outcomes.cases = [*[Case(Constant(at, number), body) for number, body in enumerate(bodies, 1)], success]


def _is_raise(node: Expression) -> bool:
    return isinstance(node, Primitive) and node.name == "raise"


def _match_twins(nodes: Sequence[Expression], twins: dict[Constructor, Constructor]) -> None:
    for node in nodes:
        if isinstance(node, core.Match | core.Let):
            traversal.replace_patterns(node, lambda pattern: _with_twins(pattern, twins))


def _told_apart(
    nodes: Sequence[Expression], tops: Sequence[Pattern], exceptions: Sequence[Constructor]
) -> list[Constructor]:
    """The exceptions that a handler may take. Of those that the program never names, one stands for all."""
    if all(isinstance(top, Constructed) for top in tops):
        taken = {top.constructor for top in tops if isinstance(top, Constructed)}
        return [each for each in exceptions if each in taken]
    parts = *nodes, *traversal.all_patterns(nodes)
    named = {part.constructor for part in parts if isinstance(part, Construct | Constructed)}
    other = next((each for each in exceptions if each not in named), None)
    return [each for each in exceptions if each in named or each is other]


def _twin(original: Constructor) -> Constructor:
    twin = Constructor(original.name, EXCEPTIONS, original.fields)
    twin.original = original
    return twin


def _with_twins(pattern: Pattern, twins: dict[Constructor, Constructor]) -> Pattern:
    if isinstance(pattern, Constructed) and pattern.constructor in twins:
        return Alternatives(pattern.at, [pattern, Constructed(pattern.at, pattern.items, twins[pattern.constructor])])
    traversal.replace_subpatterns(pattern, lambda inner: _with_twins(inner, twins))
    return pattern


def _failing(node: Expression, twins: Sequence[Constructor]) -> Expression:
    if not isinstance(node, Primitive) or node.name not in READS:
        return node
    at, cases = node.at, []
    for number, twin in enumerate(twins, 1):
        message = FAILURES[twin.name]
        exception = Construct(at, [Constant(at, message)] if message else [], twin)
        cases.append(Case(Constant(at, number), Primitive(at, "raise", [exception])))
    choice = core.Match(at, Attempt(at, [twin.name for twin in twins]), [*cases, Case(core.Wildcard(at), node)])
    choice.type = node.type
    return choice
