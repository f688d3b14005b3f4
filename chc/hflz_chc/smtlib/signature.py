"""The sorts and functions that a script has declared. Tables are keyed by the `text` of a symbol."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

from hflz_chc import terms
from hflz_chc.smtlib.expressions import Expression, normalised
from hflz_chc.smtlib.operators import Operator
from hflz_chc.smtlib.symbols import CORE, symbol
from hflz_chc.smtlib.templates import (
    LIST,
    Impossible,
    Instance,
    Template,
    applications,
    applied,
    make_instances,
    match,
    resolved,
    written,
)
from hflz_chc.support.source import MAX_BITS, Mistake
from hflz_chc.terms import BOOL, INT, REAL, Predicate, Sort, Term, apply, array, bitvec, construct, field, is_

_UNSUPPORTED_SORTS = ("String", "Seq", "RegLan", "Set", "FloatingPoint", "Float16", "Float32", "Float64", "Float128")
_MOST_INSTANCES = 200
"""Of one function with type parameters."""


class Function(NamedTuple):
    """`build` takes arguments of exactly the sorts `params`."""

    params: tuple[Sort, ...]
    result: Sort
    build: Operator

    @staticmethod
    def calling(function: terms.Function) -> "Function":
        return Function(function.sorts, function.result, lambda args: terms.call(function, args))


class SortFunction(NamedTuple):
    """`build` takes shapes and gives one."""

    arity: int
    build: Callable[[Sequence[Sort]], Sort]

    @staticmethod
    def constant(sort: Sort) -> "SortFunction":
        return SortFunction(0, lambda _: sort)

    @staticmethod
    def of_template(name: str, arity: int) -> "SortFunction":
        return SortFunction(arity, lambda args: applied(name, args))


class Deferred(NamedTuple):
    """A term that is read only where it is used, the names that were bound around it, and the signature's `date`."""

    body: Expression
    scope: Mapping[str, Term]
    date: int


class Generic(NamedTuple):
    """A function with type `parameters`, by the text of their symbols. `params` and `result` are shapes."""

    parameters: Mapping[str, Sort]
    params: tuple[Sort, ...]
    result: Sort
    instance: Callable[["Signature", Mapping[str, Sort]], Function]


class Equation(NamedTuple):
    """What a recursive definition says. The `variables` of a lambda are those that it captures, and then its own."""

    variables: Sequence[Term]
    body: Term


Overloads = dict[str, tuple[Function, ...]]


class Signature:
    def __init__(self) -> None:
        self.sorts = {sort.name: SortFunction.constant(sort) for sort in (INT, BOOL, REAL)}
        self.sorts["Array"] = SortFunction(2, lambda args: array(args[0], args[1]))
        self._templates = {"List": LIST}
        self.generic_constructors = dict.fromkeys([each.name for each in LIST.constructors])
        """Those of the datatypes with parameters."""
        self._made: dict[str, Instance] = {}
        self.labels: dict[str, tuple[Deferred, ...]] = {}
        self.functions: Overloads = {}
        self.constructors: Overloads = {}
        self.testers: Overloads = {}
        self.predicates: dict[str, Predicate] = {}
        self.generics: dict[str, Generic] = {}
        self.instances: dict[tuple[str, tuple[Sort, ...]], Function] = {}
        """By the text of a generic function and the sorts for its parameters."""
        self.symbols: dict[terms.Function, tuple[str, Sequence[Sort]]] = {}
        """Each function that terms may call, with its name in the script and the sorts for its type parameters."""
        self.equations: dict[terms.Function, Equation] = {}
        self.lambdas: dict[terms.Function, Equation] = {}
        self._lambda_names: dict[tuple[Term, ...], terms.Function] = {}
        self.dates: dict[Function | str, int] = {}
        """How many were declared before each function, and before each generic one by its text."""

    def copy(self) -> "Signature":
        other = Signature()
        vars(other).update({name: dict(table) for name, table in vars(self).items()})
        return other

    @contextmanager
    def undone_by_mistakes(self) -> Iterator[None]:
        before = self.copy()
        try:
            yield
        except Mistake:
            vars(self).update(vars(before))
            raise

    def sort(self, expression: Expression, types: Mapping[str, Sort] = {}) -> Sort:
        """`types` are the sorts for the type parameters in scope."""
        shape = self.shape(expression, types)
        if not shape.args and shape.kind != "applied":
            return shape
        for each in applications(shape):
            self.make(expression, [each])
        return resolved(shape, self._made)

    def shape(self, expression: Expression, local: Mapping[str, Sort]) -> Sort:
        """Read a sort, in which the `local` names hide the declared ones."""
        if expression.text in local:
            return local[expression.text]
        if expression.head == "_":
            items = expression.listed("(_ BitVec width)", least=2)
            if items[1].text != "BitVec":
                raise _unknown_sort(items[1])
            return bitvec(width(expression.listed("(_ BitVec width)", 3)[2]))
        name, *args = expression.items or [expression]
        if name.text == "=>" and len(args) > 1:
            self.sorts["=>"] = self.sorts["Array"]
            return reduce(lambda result, param: array(param, result), [self.shape(arg, local) for arg in args][::-1])
        if name.text == "List":
            # Until it is used, a script may declare a List of its own.
            self.sorts.setdefault("List", SortFunction.of_template("List", 1))
        function = self.sorts.get(name.symbol("a sort"))
        if function is None:
            raise _unknown_sort(name)
        if len(args) != function.arity:
            raise name.error(f"the sort {name.text} takes {function.arity} arguments, not {len(args)}")
        return function.build([self.shape(arg, local) for arg in args])

    def add_template(self, name: str, template: Template) -> None:
        self._templates[name] = template
        if template.parameters:
            self.generic_constructors.update(dict.fromkeys(_text(each.name) for each in template.constructors))

    def make(self, where: Expression, roots: Sequence[Sort]) -> None:
        """Make the sorts of some applications. The functions of each new instance become overloads of their names."""
        if all(written(each) in self._made for each in roots):
            return
        made = dict(self._made)
        try:
            sorts = make_instances(roots, self._templates, made)
        except Impossible as error:
            raise where.error(str(error)) from None
        self._made = made
        for sort in sorts:
            for name, fields in sort.constructors if sort.is_instance and not sort.is_opaque else ():
                constructor, selectors = self.add_constructor(_text(name), sort, name)
                overload(self.functions, _text(name), constructor)
                for (selector, _), function in zip(fields, selectors, strict=True):
                    overload(self.functions, _text(selector), function)

    @property
    def datatypes(self) -> tuple[Sort, ...]:
        return tuple(each.sort for each in self._made.values())

    @property
    def has_uninterpreted_sorts(self) -> bool:
        return any(not each.constructors for each in self._templates.values())

    def infer(self, constructor: Expression, sorts: Sequence[Sort]) -> None:
        """Make the instances that the sorts of a constructor's arguments determine."""
        for name, template in self._templates.items():
            for each in template.constructors if template.parameters else ():
                if _text(each.name) == constructor.text and len(each.fields) == len(sorts):
                    values: dict[Sort, Sort] = {}
                    for (_, shape), sort in zip(each.fields, sorts, strict=True):
                        match(shape, sort, self._made, values)
                    if len(values) == len(template.parameters):
                        self.make(constructor, [applied(name, [values[each] for each in template.parameters])])

    def type_variable(self, name: Expression) -> Sort:
        """A new uninterpreted sort, for a type parameter of a goal."""
        text = name.name("a sort parameter")
        while text in self._templates or _text(text) in self.sorts:
            text += "'"
        self.add_template(text, Template((), ()))
        self.make(name, [applied(text, [])])
        sort = resolved(applied(text, []), self._made)
        self.sorts[_text(text)] = SortFunction.constant(sort)
        return sort

    @property
    def date(self) -> int:
        return len(self.dates)

    def symbol(self, name: str, params: Sequence[Sort], result: Sort, types: Sequence[Sort] = ()) -> terms.Function:
        """A function that differs from all others, and from the predicates."""
        text = f"(_ {symbol(name)} {' '.join(map(written, types))})" if types else name
        while (function := terms.Function(text, tuple(params), result)) in self.symbols or (
            result is BOOL and _text(text) in self.predicates
        ):
            text += "'"
        self.symbols[function] = name, types
        return function

    def closure(self, bound: Term, body: Term) -> Term:
        """The term for a lambda: a call on the variables that it captures. Lambdas that are alike share a function."""
        captured = [each for each in terms.free_variables(body) if each is not bound]
        numbered = {each: terms.var(str(i), each.sort) for i, each in enumerate([*captured, bound])}
        key = (*numbered.values(), terms.substitute(body, numbered))
        if key not in self._lambda_names:
            name, sorts = f"(lambda {len(self.lambdas) + 1})", [each.sort for each in captured]
            self._lambda_names[key] = self.symbol(name, sorts, array(bound.sort, body.sort))
            self.lambdas[self._lambda_names[key]] = Equation([*captured, bound], body)
        return terms.call(self._lambda_names[key], captured)

    def instance(self, name: Expression, sorts: Sequence[Sort]) -> Function:
        """What TIP's `(_ name sorts...)` means, for a function, a constructor or a selector."""
        if (generic := self.generics.get(name.text)) is None:
            return self._member_of_instance(name, sorts)
        if len(sorts) != len(generic.parameters):
            raise name.error(f"{name.text} takes {len(generic.parameters)} sorts, not {len(sorts)}")
        if (key := (name.text, tuple(sorts))) not in self.instances:
            if sum(each[0] == name.text for each in self.instances) > _MOST_INSTANCES:
                raise name.error(f"{name.text} needs ever more instances: its type parameters must not grow")
            with self.undone_by_mistakes():
                self.instances[key] = generic.instance(self, dict(zip(generic.parameters, sorts, strict=True)))
        return self.instances[key]

    def _member_of_instance(self, name: Expression, sorts: Sequence[Sort]) -> Function:
        for owner, (parameters, constructors) in reversed(self._templates.items()):  # The built-in List is last.
            names = [one for each in constructors for one in (each.name, *dict(each.fields))]
            if len(parameters) == len(sorts) and name.text in map(_text, names):
                self.make(name, [applied(owner, sorts)])
                sort = resolved(applied(owner, sorts), self._made)
                built = [each for each in self.constructors.get(name.text, ()) if each.result is sort]
                return (built or [each for each in self.functions[name.text] if each.params == (sort,)])[0]
        raise name.error(f"unknown function (_ {name.text} ...), or the wrong indices for it")

    def inferred(self, name: Expression, sorts: Sequence[Sort], result: Sort | None = None) -> Function | None:
        """The instance of a generic function that the sorts of its arguments and of its result determine."""
        generic = self.generics[name.text]
        values: dict[Sort, Sort] = {}
        for shape, sort in [*zip(generic.params, sorts, strict=False), *([(generic.result, result)] if result else [])]:
            match(shape, sort, self._made, values)
        if len(values) < len(generic.parameters):
            return None
        return self.instance(name, [values[each] for each in generic.parameters.values()])

    def declare_generic(self, name: Expression, generic: Generic) -> None:
        if require_declarable(name) in self.functions or name.text in self.generics:
            raise name.error(f"{name.text} is already declared")
        self.generics[name.text] = generic
        self.dates[name.text] = self.date

    def declare_sort(self, name: Expression, function: SortFunction) -> None:
        if name.symbol("the name of a sort") in self.sorts:
            raise name.error(f"the sort {name.text} is already declared")
        self.sorts[name.text] = function

    def declare(self, name: Expression, function: Function) -> None:
        """A name may stand for several functions, provided that their sorts tell them apart."""
        if name.text in self.generics:
            raise name.error(f"{name.text} is already declared")
        for other in self.functions.get(require_declarable(name), ()):
            if (other.params, other.result) == (function.params, function.result):
                raise name.error(f"{name.text} is already declared")
        overload(self.functions, name.text, function)
        self.dates[function] = self.date

    def declare_predicate(self, name: Expression, sorts: Sequence[Sort]) -> None:
        if name.text in self.predicates:
            raise name.error(f"the predicate {name.text} is already declared")
        predicate = Predicate(name.name("the name of a predicate"), tuple(sorts))
        if (other := self.symbols.get(terms.Function(*predicate, BOOL))) and (other[0] != predicate.name):
            raise name.error(f"{name.text} is the name that hflz has given to a form of {other[0]}: choose another")
        self.declare(name, Function(predicate.sorts, BOOL, lambda args: apply(predicate, args)))
        self.predicates[name.text] = predicate

    def add_constructor(self, text: str, sort: Sort, name: str) -> tuple[Function, list[Function]]:
        """Enter a constructor for `as`, `is` and `match`. Returns it and its selectors, which are not yet declared."""
        params = tuple(param for _, param in sort.constructor(name).fields)
        constructor = Function(params, sort, lambda args: construct(sort, name, args))
        overload(self.constructors, text, constructor)
        overload(self.testers, text, Function((sort,), BOOL, lambda args: is_(name, args[0])))

        def selector(position: int) -> Function:
            return Function((sort,), params[position], lambda args: field(name, position, args[0]))

        return constructor, [selector(position) for position in range(len(params))]


def require_declarable(name: Expression) -> str:
    if name.symbol("a name") in CORE:
        raise name.error(f"{name.text} is built in and cannot be declared")
    return name.text


def _text(name: str) -> str:
    return normalised(f"|{name}|")


def overload(table: Overloads, text: str, function: Function) -> None:
    table[text] = (*table.get(text, ()), function)


def width(expression: Expression) -> int:
    bits = expression.numeral()
    if not 1 <= bits <= MAX_BITS:
        raise expression.error(f"a bit-vector has between 1 and {MAX_BITS:,} bits")
    return bits


def _unknown_sort(name: Expression) -> Exception:
    known = name.text in _UNSUPPORTED_SORTS
    return name.error(f"the sort {name.text} is not supported" if known else f"unknown sort {name.text}")
