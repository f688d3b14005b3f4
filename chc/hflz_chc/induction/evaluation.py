"""Runs definitions as Python functions, with fuel. See NOTE(depth) for why they cannot overflow the stack."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice, product
from typing import Any, NoReturn
from zlib import crc32

from hflz_chc.induction.compilation import source
from hflz_chc.induction.generation import Generator, all_values
from hflz_chc.induction.values import Hole, Needed, Stuck, Table, Value, field_sorts, to_term
from hflz_chc.terms import Function, Sort, Term, call, rebuild
from hflz_chc.terms.compiling import operation
from hflz_chc.terms.conjectures import Definition

Code = Callable[..., Value]

_LARGEST = 1 << 2000
"""Repeated squaring would take far longer than its fuel suggests."""
_GUESSES = 12
_MOST_WITNESSES = 200
_TABLE = """
def {name}({args}):
    if (key := ({args})) not in {table}:
        {table}[key] = {name}_once({args})
    return {table}[key]
"""


class Evaluator:
    """What is not specified gets an arbitrary value, which depends on the `world`: a function without a definition, a
    field of the wrong constructor, and a division by zero. A call of an `unknown` function is `Stuck` instead.

    If `tabled`, each function remembers its results, so the world must not change and no value may have a hole.
    """

    def __init__(
        self,
        definitions: Iterable[Definition],
        generator: Generator,
        unknown: Collection[Function] = (),
        tabled: bool = False,
    ) -> None:
        self.definitions = {each.function: each for each in definitions}
        self.world = 0
        self._met: list[tuple[Term | Function, Sequence[Value], Value]] | None = None
        self._generator, self._unknown, self._tabled = generator, unknown, tabled
        self._names: dict[object, str] = {}
        self._pending: list[tuple[str, Sequence[Term], Term]] = []
        self._globals: dict[str, Any] = {
            "fuel": 0,
            "Stuck": Stuck,
            "Table": Table,
            "Hole": Hole,
            "Needed": Needed,
            "stuck": _stuck,
            "product": _product,
            "divided": self._divided,
            "unspecified": self._arbitrary,
            "quantified": self._quantified,
        }

    @property
    def fuel(self) -> int:
        """How many more calls the code may make. Set it before each run."""
        fuel: int = self._globals["fuel"]
        return fuel

    @fuel.setter
    def fuel(self, fuel: int) -> None:
        self._globals["fuel"] = fuel

    def define(self, definitions: Iterable[Definition]) -> None:
        for each in definitions:
            self.definitions[each.function] = each
            if each.function in self._names:
                self._pending.append((self._names[each.function], each.parameters, each.body))

    def compiled(self, term: Term, variables: Sequence[Term]) -> Code:
        """The function from values of the variables to that of the term. It raises `Stuck`."""
        name = self.part(term, variables)
        while self._pending:
            exec(source(*self._pending.pop(), self), self._globals)
        code: Code = self._globals[name]
        return code

    def function(self, function: Function) -> str:
        if function not in self._names:
            name = self._names[function] = f"f{len(self._names)}"
            if definition := self.definitions.get(function):
                inner = self._table(name, len(definition.parameters)) if self._tabled else name
                self._pending.append((inner, definition.parameters, definition.body))
            else:
                self._globals[name] = _stuck if function in self._unknown else partial(self._arbitrary, function)
        return self._names[function]

    def _table(self, name: str, arity: int) -> str:
        """Define a function that calls another only once for the same arguments, and return the name of that."""
        args = "".join(f"a{i}," for i in range(arity))
        exec(_TABLE.format(name=name, args=args, table=self.constant({})), self._globals)
        return f"{name}_once"

    def part(self, term: Term, variables: Sequence[Term]) -> str:
        if (key := (term, *variables)) not in self._names:
            self._names[key] = f"f{len(self._names)}"
            self._pending.append((self._names[key], variables, term))
        return self._names[key]

    def constant(self, value: object) -> str:
        name = f"c{len(self._globals)}"
        self._globals[name] = value
        return name

    def arbitrary_results(self, run: Callable[[], object]) -> dict[Term, Term]:
        """The unspecified terms that a run meets, with their values."""
        met = self._met = []
        run()
        self._met = None
        results = {}
        for what, args, value in met:
            sorts = what.sorts if isinstance(what, Function) else [each.sort for each in what.args]
            operands = [to_term(each, sort) for each, sort in zip(args, sorts, strict=True)]
            term = call(what, operands) if isinstance(what, Function) else rebuild(what, operands)
            results[term] = to_term(value, term.sort)
        return results

    def _arbitrary(self, what: Term | Function, *args: Value) -> Value:
        """`what` is a function, or a field or a division whose operands have these values."""
        name, sort = (what.name, what.result) if isinstance(what, Function) else (f"{what.op} {what.data}", what.sort)
        value = self._generator.arbitrary(sort, (self.world, crc32(ascii(name).encode()), args))
        if self._met is not None:
            self._met.append((what, args, value))
        return value

    def _divided(self, term: Term, left: Value, right: Value) -> Value:
        if right == 0:
            return self._arbitrary(term, left, right)
        return Fraction(left + 0, right + 0) if term.op == "/" else operation(term.op)(left, right)

    def _quantified(self, term: Term, body: Code, sorts: Sequence[Sort], values: Sequence[Value]) -> bool:
        """Looks for a witness among the parts of the values around. Only a finite sort can be shown to have none."""
        is_universal = term.op == "forall"
        candidates = [all_values(each.sort) or self._guesses(each.sort, sorts, values) for each in term.data]
        tries = list(islice(product(*candidates), _MOST_WITNESSES))
        for witness in tries:
            if body(*values, *witness) != is_universal:
                return not is_universal
        if len(tries) == _MOST_WITNESSES or not all(all_values(each.sort) for each in term.data):
            raise Stuck
        return is_universal

    def _guesses(self, sort: Sort, sorts: Sequence[Sort], values: Sequence[Value]) -> list[Value]:
        parts = [each for pair in zip(values, sorts, strict=True) for each, its in _parts(*pair) if its is sort]
        return list(dict.fromkeys([*parts, *self._generator.column(sort, 0, _GUESSES)[:_GUESSES]]))


def _parts(value: Value, sort: Sort) -> Iterator[tuple[Value, Sort]]:
    stack = [(value, sort)]
    while stack:
        value, sort = stack.pop()
        yield value, sort
        if sort.kind == "datatype":
            tag = value[0]
            stack += zip(value[1:], field_sorts(sort)[tag], strict=True)


def _stuck(*_: Value) -> NoReturn:
    raise Stuck


def _product(left: Value, right: Value) -> Value:
    result = left * right
    if abs(result.numerator) > _LARGEST or result.denominator > _LARGEST:
        raise Stuck
    return result
