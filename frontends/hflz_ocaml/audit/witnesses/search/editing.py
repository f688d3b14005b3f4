"""Changes to client programs that keep them well typed, and their JSON form."""

from collections.abc import Callable, Collection, Iterator, Sequence

from hflz_ocaml.audit.verdicts.tasks import Json
from hflz_ocaml.audit.witnesses.checker import programs
from hflz_ocaml.audit.witnesses.checker.interface import Interface
from hflz_ocaml.audit.witnesses.checker.programs import Program, Result, Step, Term, results_in
from hflz_ocaml.audit.witnesses.checker.writing import LONG_RUN
from hflz_ocaml.audit.witnesses.search.catalogue import Leaf
from hflz_ocaml.ir.units import Application


def replaced(program: Program, leaf: Leaf, new: Term) -> list[Step]:
    steps = list(program)
    steps[leaf.step] = steps[leaf.step]._replace(args=_with_item(steps[leaf.step].args, leaf.address, new))
    return steps


def _with_item(items: tuple[Term, ...], address: Sequence[int], new: Term) -> tuple[Term, ...]:
    position = address[0]
    if address[1:]:
        holder = items[position]
        assert isinstance(holder, programs.Compound)
        new = holder._replace(items=_with_item(holder.items, address[1:], new))
    return (*items[:position], new, *items[position + 1 :])


def mapped(step: Step, change: Callable[[Term], Term]) -> Step:
    """Changes the terms that have no items, and a head that is a result."""

    def visit(term: Term) -> Term:
        if isinstance(term, programs.Compound):
            return term._replace(items=tuple([visit(item) for item in term.items]))
        return change(term)

    head = changed if isinstance(step.head, Result) and isinstance(changed := change(step.head), Result) else step.head
    return Step(step.number, head, step.type, tuple([visit(arg) for arg in step.args]))


def renumbered(program: Program, numbers: Iterator[int]) -> list[Step]:
    new = {step.number: next(numbers) for step in program}

    def renamed(term: Term) -> Term:
        return Result(new[term.number], term.path) if isinstance(term, Result) else term

    return [mapped(step, renamed)._replace(number=new[step.number]) for step in program]


def pruned(interface: Interface, program: Program, failing: Collection[int] = ()) -> list[Step]:
    """Without the steps that lack a result or a module, and without second applications of a functor."""
    kept, numbers, applied = [], set[int](), set[str]()
    for step in program:
        path = step.head.path if isinstance(step.head, Application) else step.head
        around = interface.around(path) if isinstance(path, str) else ()
        has_all = all(each.number in numbers for each in results_in(step)) and all(
            each.path in applied for each in around
        )
        if has_all and path not in applied:
            kept.append(step)
            numbers.update(() if step.number in failing else [step.number])
            applied.update([step.head.path] if isinstance(step.head, Application) else ())
    return kept


def connected(program: Program) -> list[Step]:
    """The steps that share values with the last one or with a module, and the modules."""
    links = [{step.number, *[each.number for each in results_in(step)]} for step in program]
    modules = [own for step, own in zip(program, links, strict=True) if isinstance(step.head, Application)]
    reached, size = links[-1].union(*modules), 0
    while size < (size := len(reached)):
        for own in reversed(links):
            if not own.isdisjoint(reached):
                reached |= own
    return [step for step in program if step.number in reached]


def encode(program: Program) -> Json:
    positions = {step.number: position for position, step in enumerate(program)}

    def head(step: Step) -> Json:
        if isinstance(step.head, Application):
            return ["functor", step.head.path]
        return step.head if isinstance(step.head, str) else term(step.head)

    def term(own: Term) -> Json:
        if isinstance(own, Result):
            path = [[each.constructor and each.constructor.name, each.position] for each in own.path]
            return ["result", positions[own.number], *path]
        return [*_start(own), *map(term, own.items)] if isinstance(own, programs.Compound) else _simple(own)

    return [[head(step), *map(term, step.args)] for step in program]


def _start(term: programs.Compound) -> list[Json]:
    match term:
        case programs.Items():
            return [term.kind]
        case programs.Block():
            return ["make", term.constructor.name]
        case programs.Standard():
            return ["standard", term.recipe]
        case programs.Invoke():
            return ["invoke", term.position]
    return ["fun"]


def _simple(term: Term) -> Json:
    match term:
        case programs.Scalar(kind, value):
            return value if kind in ("int", "bool") else [kind, value.hex() if kind == "float" else value]
        case programs.Text(kind, data):
            pieces, end = list[Json](), 0
            for run in LONG_RUN.finditer(data):
                pieces += [data[end : run.start()].decode("latin-1"), [run[1][0], len(run[0])]]
                end = run.end()
            return [kind, *filter(None, [*pieces, data[end:].decode("latin-1")])]
        case programs.Parameter(position):
            return ["parameter", position]
    assert isinstance(term, programs.Raise)
    return ["raise", term.exception]
