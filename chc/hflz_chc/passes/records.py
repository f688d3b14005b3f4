"""Clauses over datatypes without recursion as clauses over their fields, for the engines that know no datatypes.

    P(a) ⇒ P(store(a, i, pair(0, snd(a[i]))))    becomes    P(f, s) ⇒ P(store(f, i, 0), store(s, i, s[i]))

An array of records becomes an array for each field. A datatype with several constructors gets an integer tag, and the
fields of the other constructors get a fixed value. Nothing keeps a variable to that form, so a refutation of the
fields may fail on the records.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, reduce

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import ClauseEvidence, Model, Undecided, parameters, successors
from hflz_chc.models.triggers import with_plain_indices
from hflz_chc.passes.recoding import Recoding, any_value
from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import (
    INT,
    QUANTIFIERS,
    TRUE,
    Function,
    Names,
    Predicate,
    Sort,
    Term,
    all_equal,
    apply,
    array,
    call,
    const_array,
    construct,
    eq,
    field,
    ge,
    is_,
    ite,
    le,
    num,
    quantifier,
    rebuild,
    select,
    store,
    subterms,
    var,
)
from hflz_chc.terms.conjectures import Definition, Definitions
from hflz_chc.terms.sorts import inner_sorts

_MOST_FIELDS = 200

_View = Term | Callable[[Term], "_View"]
"""One field of all the elements of an array has no term, so it is a function of the index."""


@lru_cache(maxsize=1)
def flattened(problem: ClauseSet) -> Recoding:
    """Raises `Undecided` if there is no translation."""
    return _Flattening(problem)


class _Flattening(Recoding):
    def __init__(self, original: ClauseSet) -> None:
        parts = original.subterms()
        self._names = Names(each.name for each in parts if each.op == "var")
        self._fields: dict[Term, Sequence[Term]] = {}
        for part in parts:
            for variable in part.data if part.op in QUANTIFIERS else ():
                self._add(variable)
            self._add(part)
        clauses = [
            Clause(tuple(map(self._one, each.body)), self._one(each.constraint), each.head and self._one(each.head))
            for each in original.clauses
        ]
        self.original, self.problem = original, ClauseSet(tuple(map(_flat, original.predicates)), tuple(clauses))

    def _one(self, term: Term) -> Term:
        return self._fields[term][0]

    def _whole(self, term: Term) -> Term:
        return _assembled(term.sort, iter(self._fields[term]))

    def _add(self, term: Term) -> None:
        if term not in self._fields:
            self._fields[term] = self._translated(term, [self._fields[each] for each in term.args])

    def _translated(self, term: Term, args: Sequence[Sequence[Term]]) -> Sequence[Term]:
        match term.op:
            case "var" if _sorts(term.sort) != (term.sort,):
                return [self._names.variable(term.name, sort) for sort in _sorts(term.sort)]
            case "=":
                return [all_equal(*args)]
            case "apply":
                return [apply(_flat(term.predicate), [each for arg in args for each in arg])]
            case "ite":
                return [ite(args[0][0], *pair) for pair in zip(args[1], args[2], strict=True)]
            case "select":
                index = self._whole(term.args[1])
                return [select(each, index) for each in args[0]]
            case "store":
                index = self._whole(term.args[1])
                return [store(table, index, each) for table, each in zip(args[0], args[2], strict=True)]
            case "const-array":
                return list(map(const_array, _sorts(term.sort), args[0]))
            case "forall" | "exists":
                return [quantifier(term.op, [each for bound in term.data for each in self._fields[bound]], args[0][0])]
            case "construct" if _is_record(term.sort):
                return _constructed(term, args)
            case "field" if _is_record(term.args[0].sort):
                start = _start(term.args[0].sort, *term.data)
                return args[0][start : start + len(_sorts(term.sort))]
            case "is" if _is_record(term.args[0].sort):
                return [_has_tag(term.args[0].sort, term.data, args[0])]
        if _sorts(term.sort) != (term.sort,):
            raise Undecided("a record lies inside a recursive datatype")
        return [rebuild(term, list(map(self._whole, term.args)))]

    def back(self, evidence: ClauseEvidence) -> ClauseEvidence:
        """A model loses its proof, which is about the fields. Only one that calls functions needs a new one."""
        theory = evidence.theory if isinstance(evidence, Model) else None
        self._reading = _Reading(theory.functions if theory else {})
        evidence = super().back(evidence)
        if isinstance(evidence, Model) and self._reading.functions:
            from hflz_chc.engines.functions.proving import proved

            return proved(self.original, evidence.definitions, self._reading.functions)
        return evidence

    def _value(self, clause: Clause, variable: Term, values: Mapping[Term, Term]) -> Term:
        fields = [values.get(each) or any_value(each.sort) for each in self._fields[variable]]
        return _assembled(variable.sort, iter(fields))

    def _arguments(self, original: Predicate, args: Sequence[Term]) -> tuple[Term, ...]:
        fields = iter(args)
        return tuple(_assembled(sort, fields) for sort in original.sorts)

    def _positions(self, original: Predicate, positions: Sequence[int]) -> Sequence[int]:
        owners = [i for i, sort in enumerate(original.sorts) for _ in _sorts(sort)]
        return sorted({owners[each] for each in positions})

    def _formula(self, predicate: Predicate, body: Term) -> Term:
        views: dict[Term, _View] = {}
        for names in parameters, successors:
            fields = [each for whole in names(self._predicates[predicate.name]) for each in _views(whole)]
            views.update(zip(names(predicate), fields, strict=True))
        return self._reading.term(with_plain_indices(body), views)


class _Column:
    def __init__(self, table: Term, position: int) -> None:
        self.table, self.position = table, position

    def __call__(self, index: Term) -> _View:
        return _views(select(self.table, index))[self.position]


class _Reading:
    """Reads terms about fields as terms about records. Each of the `given` functions gets a copy for each column."""

    def __init__(self, given: Definitions) -> None:
        self._given, self._copies = given, dict[tuple[object, ...], Function]()
        self._names = Names(each.name for each in given)
        self.functions: dict[Function, Definition] = {}

    def term(self, term: Term, views: dict[Term, _View]) -> Term:
        indices = Names(each.name for part in subterms([term]) if part.op in QUANTIFIERS for each in part.data)
        for part in subterms([term], skip=views):
            args = [views[each] for each in part.args]
            is_defined = part.op == "call" and part.function in self._given
            views[part] = self._call(part.function, args) if is_defined else _viewed(part, args, indices)
        return _plain(views[term])

    def _call(self, function: Function, args: Sequence[_View]) -> Term:
        wholes = [each.table if isinstance(each, _Column) else _plain(each) for each in args]
        sorts = tuple(each.sort for each in wholes)
        key = (function, sorts, *[each.position if isinstance(each, _Column) else None for each in args])
        if key not in self._copies:
            copy = self._copies[key] = Function(self._names.fresh(function.name), sorts, function.result)
            _, old, body = self._given[function]
            new = tuple(var(each.name, sort) for each, sort in zip(old, sorts, strict=True))
            views: dict[Term, _View] = {
                before: _Column(after, arg.position) if isinstance(arg, _Column) else after
                for before, after, arg in zip(old, new, args, strict=True)
            }
            self.functions[copy] = Definition(copy, new, self.term(body, views))
        return call(self._copies[key], wholes)


def _plain(view: _View) -> Term:
    if not isinstance(view, Term):
        raise Undecided("the invariant has no form over the records")
    return view


@cache
def _is_record(sort: Sort) -> bool:
    """A datatype that holds no value of its own sort, even inside an array."""
    return bool(sort.group) and not sort.is_opaque and sort not in breadth_first(inner_sorts(sort), inner_sorts)


@cache
def _sorts(sort: Sort) -> tuple[Sort, ...]:
    """Those of the fields that stand for a value. A tag comes first."""
    if sort.kind == "Array":
        return tuple(array(sort.args[0], each) for each in _sorts(sort.args[1]))
    if not _is_record(sort):
        return (sort,)
    found = [each for _, fields in sort.constructors for _, inner in fields for each in _sorts(inner)]
    if len(found) > _MOST_FIELDS:
        raise Undecided("a record has too many fields")
    return (INT, *found) if len(sort.constructors) > 1 else tuple(found)


@cache
def _flat(predicate: Predicate) -> Predicate:
    return Predicate(predicate.name, tuple(each for sort in predicate.sorts for each in _sorts(sort)))


@cache
def _start(sort: Sort, constructor: str, position: int) -> int:
    """Where a field starts among the `_sorts`."""
    earlier = [each for other in sort.constructors[: _tag(sort, constructor)] for each in other.fields]
    earlier += sort.constructor(constructor).fields[:position]
    return (len(sort.constructors) > 1) + sum(len(_sorts(inner)) for _, inner in earlier)


def _tag(sort: Sort, constructor: str) -> int:
    return [each.name for each in sort.constructors].index(constructor)


def _has_tag(sort: Sort, constructor: str, fields: Sequence[Term]) -> Term:
    """Tags beyond either end stand for the constructor at that end, so that every value has a constructor."""
    tag, last = _tag(sort, constructor), len(sort.constructors) - 1
    if 0 < tag < last:
        return eq(fields[0], num(tag))
    return TRUE if not last else ge(fields[0], num(tag)) if tag else le(fields[0], num(0))


def _constructed(term: Term, args: Sequence[Sequence[Term]]) -> list[Term]:
    given, sorts = [each for arg in args for each in arg], _sorts(term.sort)
    if len(term.sort.constructors) == 1:
        return given
    start = _start(term.sort, term.data, 0)
    before, after = map(any_value, sorts[1:start]), map(any_value, sorts[start + len(given) :])
    return [num(_tag(term.sort, term.data)), *before, *given, *after]


def _assembled(sort: Sort, fields: Iterator[Term]) -> Term:
    """The value that the next `fields` stand for."""
    if _sorts(sort) == (sort,):
        return next(fields)
    own = [next(fields) for _ in _sorts(sort)]
    if sort.kind == "Array":
        return _zipped(sort, own)
    rest = iter(own[len(sort.constructors) > 1 :])
    *others, value = [
        construct(sort, name, [_assembled(inner, rest) for _, inner in members]) for name, members in sort.constructors
    ]
    for other in others:
        value = ite(_has_tag(sort, other.data, own), other, value)
    return value


def _zipped(sort: Sort, tables: Sequence[Term]) -> Term:
    indices: dict[Term, None] = {}
    defaults = []
    for table in tables:
        while table.op == "store":
            indices[table.args[1]], table = None, table.args[0]
        if table.op != "const-array":
            raise Undecided("an array of records cannot be put together from its fields")
        defaults.append(table.args[0])
    whole = const_array(sort, _assembled(sort.args[1], iter(defaults)))
    for index in indices:
        whole = store(whole, index, _assembled(sort.args[1], iter([select(each, index) for each in tables])))
    return whole


def _views(whole: Term) -> list[_View]:
    """The fields of a value of the original."""
    sort = whole.sort
    if _sorts(sort) == (sort,):
        return [whole]
    if sort.kind == "Array":
        return [_Column(whole, i) for i in range(len(_sorts(sort)))]
    found: list[_View] = []
    for name, members in sort.constructors:
        for position, (_, inner) in enumerate(members):
            own = _views(field(name, position, whole))
            if len(sort.constructors) > 1:
                own = [_chosen(is_(name, whole), a, any_value(b)) for a, b in zip(own, _sorts(inner), strict=True)]
            found += own
    if len(sort.constructors) == 1:
        return found
    tests = list(enumerate(is_(each.name, whole) for each in sort.constructors))[1:]
    return [reduce(lambda rest, test: ite(test[1], num(test[0]), rest), tests, num(0)), *found]


def _at(table: _View, index: Term) -> _View:
    return select(table, index) if isinstance(table, Term) else table(index)


def _chosen(condition: Term, then: _View, otherwise: _View) -> _View:
    if isinstance(then, Term) and isinstance(otherwise, Term):
        return ite(condition, then, otherwise)
    return lambda index: _chosen(condition, _at(then, index), _at(otherwise, index))


def _equal(sort: Sort, left: _View, right: _View, names: Names) -> Term:
    if isinstance(left, Term) and isinstance(right, Term):
        return eq(left, right)
    index = names.variable("index", sort.args[0])
    return quantifier("forall", [index], _equal(sort.args[1], _at(left, index), _at(right, index), names))


def _viewed(term: Term, args: Sequence[_View], names: Names) -> _View:
    if not all(isinstance(each, Term) for each in args):
        match term.op:
            case "select":
                return _at(args[0], _plain(args[1]))
            case "store":
                return lambda index: _chosen(eq(index, _plain(args[1])), args[2], _at(args[0], index))
            case "ite":
                return _chosen(_plain(args[0]), args[1], args[2])
            case "=":
                return _equal(term.args[0].sort, args[0], args[1], names)
    return rebuild(term, list(map(_plain, args)))
