"""Turn a counterexample to a conjecture into the choices of a run. Only the interpreter says whether that fails."""

from collections.abc import Iterator, Mapping
from itertools import islice

from hflz.frontend import Witness
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Term, free_variables, num, substitute
from hflz_ocaml.induction.translation.conjectures import Translation
from hflz_ocaml.induction.translation.inputs import DRAWS
from hflz_ocaml.induction.translation.matching import cell
from hflz_ocaml.induction.translation.values import Value, as_term, as_tuple, filled, leaves, shape_of
from hflz_ocaml.ir.predefined import LIST
from hflz_ocaml.ir.types import CHAR, STRING, Type, has_cells
from hflz_ocaml.running.checkers.witnesses import witness_of
from hflz_ocaml.running.choices import constructors_in_order
from hflz_ocaml.running.runs import Runner
from hflz_ocaml.running.searches.shrinking import shrink
from hflz_ocaml.running.values import OutOfFuel

_MOST_CHOICES = 100_000


def witness_from(translation: Translation, entry: int, values: Mapping[Term, Term], runner: Runner) -> Witness:
    try:
        choices = ([entry] if len(runner.program.entries) > 1 else []) + choices_of(translation, entry, values)
    except OutOfFuel:
        raise Undecided("the conjecture is false on an argument that no caller can write") from None
    for group in range(len(runner.program.platforms)):
        if runner.refutes(run := runner.attempt_on(group, choices)):
            return witness_of(runner, shrink(runner, run))
    raise Undecided("the conjecture is false, but the program does not fail on those values")


def choices_of(translation: Translation, entry: int, values: Mapping[Term, Term]) -> list[int]:
    """Those of the inputs, and then the draws. See `running/arguments.py`."""
    writer, choices = _Writer(translation), list[int]()
    for type, value in translation.inputs[entry]:
        known = {
            each: values.get(each) or writer.datatypes.default(each.sort) for each in free_variables(*leaves(value))
        }
        ground = filled(shape_of(value), iter([substitute(leaf, known) for leaf in leaves(value)]))
        choices += islice(writer.choices(type, ground), _MOST_CHOICES)
    draws = next((value for variable, value in values.items() if variable.name == DRAWS.name), None)
    while draws is not None and draws.args:
        choices.append(draws.args[0].data)
        draws = draws.args[1]
    return choices


class _Writer:
    def __init__(self, translation: Translation) -> None:
        self.datatypes = translation.theory.datatypes
        self._strings = {number: text for text, number in translation.theory.strings.items()}

    def choices(self, type: Type, value: Value) -> Iterator[int]:
        type = type.resolved()
        if type is STRING and not self.datatypes.has_characters:
            text = self._strings.get(as_term(value), b"s%d" % as_term(value).data)
            yield from [*[each for code in text for each in (1, code)], 0]
        elif type is STRING or type.declaration is LIST:
            while (fields := self._fields(as_term(value))) != ():
                head, value = fields
                yield from [1, *self.choices(CHAR if type is STRING else type.args[0], head)]
            yield 0
        elif has_cells(type):
            length, cells = as_tuple(value)
            for index in range(as_term(length).data):
                yield from [1, *self.choices(type.args[0], cell(cells, num(index)))]
            yield 0
        elif type.declaration:
            yield from self._declared(type, value)
        elif type.name == "*":
            for part, item in zip(type.args, as_tuple(value), strict=True):
                yield from self.choices(part, item)
        else:
            yield int(as_term(value).data or 0)

    def _fields(self, term: Term) -> tuple[Value, ...]:
        (variant,) = [each for each in self.datatypes.variants[term.sort] if each.name == term.data]
        return as_tuple(self.datatypes.fields(term, variant))

    def _declared(self, type: Type, value: Value) -> Iterator[int]:
        assert type.declaration
        constructors, position = constructors_in_order(type), 0
        if isinstance(value, Term):
            position = [self.datatypes.variant(value.sort, each).name for each in constructors].index(value.data)
            value = self._fields(value)
        if len(constructors) > 1:
            yield (position)
        (own,) = [each for each in type.declaration.constructors if each.shared is constructors[position]]
        for part, item in zip(own.field_types(type.args), as_tuple(value), strict=True):
            yield from self.choices(part, item)
