"""Choose the atoms for each predicate's lemmas, over its parameters and the positions `K` and `L`.

A phrase is first found in a clause, as a test, a read or a write with a variable of its index replaced by `K`. It then
travels along the clauses to every predicate that has what it mentions.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations, islice, permutations, product

from hflz_chc.clauses import Clause
from hflz_chc.engines.guessing.mining import conditions
from hflz_chc.engines.quantified.miniature import Miniature
from hflz_chc.engines.quantified.roles import Roles, has_one_sign, is_read, is_write, without_writes
from hflz_chc.evidence import parameters
from hflz_chc.terms import (
    BOOL,
    INT,
    Predicate,
    Term,
    and_,
    conjuncts,
    eq,
    free_variables,
    from_linear,
    implies,
    le,
    linear,
    lt,
    mod,
    not_,
    num,
    plus,
    rewrite,
    scale,
    select,
    sub,
    substitute,
    subterms,
    var,
)

K, L = var("k!"), var("l!")
_LIMITS = {"test": 24, "bound": 16, "cell": 10, "read": 6, "claim": 40, "pair": 12, "class": 2}
"""How many phrases of each kind a predicate takes. A `claim` is about `K`, a `pair` also about `L`, and a `class` is a
test of `K` that is no bound."""
_LARGEST, _MOST_CONSTANTS, _FIRST, _LONGEST_STRIDE = 120, 6, 3, 4

_Phrase = tuple[str, Term]


def _distinct(terms: Iterable[Term]) -> list[Term]:
    return [each for each in dict.fromkeys(terms) if each.op != "const" or each.sort is INT]


def _both(terms: Iterable[Term]) -> list[Term]:
    return [literal for each in terms for literal in (each, not_(each))]


def reads_of(*terms: Term) -> list[Term]:
    return [part for part in subterms(terms) if is_read(part)]


class Vocabulary:
    def __init__(
        self, predicate: Predicate, phrases: dict[str, dict[Term, None]], roles: Roles, miniature: Miniature
    ) -> None:
        self.in_samples = miniature.term
        """What a phrase becomes in the clauses that were sampled."""
        self.params = params = parameters(predicate)
        self._phrases, self._roles = {kind: list(phrases.get(kind, ())) for kind in _LIMITS}, roles
        self.integers = [each for each in params if each.sort is INT]
        self._bases = {each for each in params if roles.is_base(predicate, each)}
        self.indices = [each for each in params if roles.is_index(predicate, each) and each not in self._bases]
        self.values = [each for each in params if roles.is_value(predicate, each)]
        self.steady = [each for each in self.integers if not roles.moves(predicate, each)]
        addresses = [each for each in params if roles.is_address(predicate, each)]
        self._arrays = [each for each in params if each.sort.kind == "Array"]
        rows = [each.args[0] for each in self._phrases["cell"]]
        for each in self._arrays:
            rows += [select(each, at) for at in addresses] if each.sort.args[1].kind == "Array" else [each]
        self.rows = [each for each in _distinct(rows) if each.sort.args[1].kind != "Array"]
        self._plain_cells = self._phrases["cell"] if roles.has_bases else [select(each, K) for each in self.rows]
        self.cells = _distinct([*self._plain_cells, *self._phrases["cell"]])
        simple = [plus(each, offset) for offset in (0, 1) for each in (num(0), *self.indices)]
        self.bounds = _distinct([*simple, *self._phrases["bound"]])
        self.reads = self._phrases["read"]
        self.mined = set(_both([*self._phrases["claim"][:_FIRST], *self._phrases["pair"][:_FIRST]]))
        """The claims that the clauses, and above all the queries, make themselves."""
        self.classes = _both(self._phrases["class"])

    def switches(self) -> list[Term]:
        """The conditions on which a lemma may depend."""
        signs = [le(num(0), each) for each in self.indices if each not in self.steady]
        return _distinct(_both([*[each for each in self.params if each.sort is BOOL], *self._phrases["test"], *signs]))

    def facts(self) -> list[Term]:
        """Without positions."""
        found = [
            *self.switches(),
            *[eq(*pair) for pair in combinations(self._arrays, 2) if pair[0].sort is pair[1].sort],
        ]
        found += _both([le(each, num(limit)) for each in self.integers for limit in (-2, -1, 0, 1)])
        others = [each for each in self.integers if each not in self.indices and each not in self._bases]
        for kind in self.indices, others:
            found += [le(left, plus(right, gap)) for left, right in permutations(kind, 2) for gap in (-1, 0, 1)]
        found += [le(left, right) for left in others for right in self.indices if left not in self.values]
        for test in self._phrases["test"]:
            if test.args and test.args[0].sort is INT:
                found += _both([le(test.args[0], plus(test.args[1], gap)) for gap in (-2, -1, 0, 1)])
        return _distinct(found)

    def mined_claims(self) -> list[Term]:
        return _distinct(_both(self._phrases["claim"]))

    def claims(self) -> list[Term]:
        """About `K`."""
        constants = [num(each) for each in islice(self._roles.constants, _MOST_CONSTANTS)]
        others = [*self.values, *self.reads]
        found = [*self.mined_claims(), *_both([each for each in self.cells if each.sort is BOOL])]
        found += [eq(left, right) for left, right in combinations(self.cells, 2) if left.sort is right.sort]
        for cell in [each for each in self.cells if each.sort is INT]:
            found += _both([eq(cell, each) for each in (*others, *constants) if each.sort is INT])
            ordered = [each for each in (*others * self._roles.compares_cells, *constants) if each.sort is INT]
            found += _both([order(cell, each) for each in ordered for order in (le, lt)])
        return _distinct(found)

    def pairs(self) -> list[Term]:
        """About `K` and `L`."""
        cells = [each for each in self._plain_cells if each.sort is INT] if self._roles.compares_cells else []
        found = [order(left, substitute(right, {K: L})) for left in cells for right in cells for order in (le, lt)]
        return _distinct(_both([*self._phrases["pair"], *found]))


def compares_with_fixed_cell(claim: Term) -> bool:
    return any({K, L}.isdisjoint(free_variables(each.args[1])) for each in reads_of(claim))


def vocabularies(
    predicates: Sequence[Predicate], clauses: Sequence[Clause], roles: Roles, miniature: Miniature
) -> dict[Predicate, Vocabulary]:
    """Those of the queries travel first, and near ones before far ones."""
    found: dict[Predicate, dict[str, dict[Term, None]]] = {each: {} for each in predicates}
    pending = deque[tuple[Predicate, _Phrase, frozenset[Predicate]]]()
    links: dict[Predicate, dict[tuple[Predicate, tuple[tuple[Term, Term], ...]], None]] = {p: {} for p in predicates}

    def offer(predicate: Predicate, kind: str, term: Term, visited: frozenset[Predicate]) -> None:
        own = found[predicate].setdefault(kind, {})
        is_new = term not in own and (term.sort is not BOOL or not_(term) not in own)
        if is_new and len(own) < _LIMITS[kind] and term.size <= _LARGEST and _is_of_kind(kind, term):
            quotients = [part for part in subterms([term]) if part.op == "div"]
            if any(each is K or roles.moves(predicate, each) for each in free_variables(*quotients)):
                return
            own[term] = None
            pending.append((predicate, (kind, term), visited | {predicate}))

    for clause in clauses:
        for source, target in permutations(clause.atoms, 2):
            for inverse in _inverses(target) if source.predicate != target.predicate else ():
                args = zip(parameters(source.predicate), map(without_writes, source.args), strict=True)
                mapping = [(param, new) for param, arg in args if (new := _restated(arg, inverse))]
                moving = [each for each in parameters(target.predicate) if roles.moves(target.predicate, each)]
                mapping = [
                    (param, new)
                    for param, new in mapping
                    if new.op == "var" or not (roles.moves(source.predicate, param) and {*moving} & {*subterms([new])})
                ]
                links[source.predicate][target.predicate, tuple(mapping)] = None
    for group in [each for each in clauses if each.head is None], [each for each in clauses if each.head is not None]:
        for clause in group:
            phrases = list(dict.fromkeys(_phrases(clause, roles)))
            for atom in clause.atoms:
                for inverse, (kind, term) in product(_inverses(atom), phrases):
                    if new := _restated(term, inverse):
                        offer(atom.predicate, kind, new, frozenset())
        while pending:
            predicate, (kind, term), visited = pending.popleft()
            for other, renaming in links[predicate]:
                if other not in visited and (new := _restated(term, dict(renaming))) and new.op != "const":
                    offer(other, kind, new, visited)
    return {each: Vocabulary(each, found[each], roles, miniature) for each in predicates}


def _is_of_kind(kind: str, term: Term) -> bool:
    """Substitution may have simplified it to something else."""
    if kind in ("cell", "read"):
        return is_read(term)
    if kind == "bound":
        coefficients, constant = linear((1, term))
        return not reads_of(term) and not (
            constant in (0, 1) and [*coefficients.values()] in ([], [1]) and _simple(term)
        )
    return term.op != "const" and (kind == "test" or K in free_variables(term))


def _simple(term: Term) -> bool:
    return all(each.op == "var" for each in linear((1, term))[0])


def _inverses(atom: Term) -> list[dict[Term, Term]]:
    """The clause's variables over the parameters. An array that is passed twice gives two ways."""
    pairs = list(zip(parameters(atom.predicate), map(without_writes, atom.args), strict=True))
    inverse = {arg: param for param, arg in reversed(pairs) if arg.op == "var"}
    for param, arg in pairs:
        coefficients, _ = linear((1, arg)) if arg.sort is INT else ({}, 0)
        unknown = [each for each in free_variables(arg) if each not in inverse]
        if len(unknown) == 1 and (value := _solved(arg, unknown[0], K)) and coefficients:
            inverse[unknown[0]] = substitute(value, {**inverse, K: param})
    twice = [(arg, param) for param, arg in pairs if arg.sort.kind == "Array" and inverse.get(arg, param) is not param]
    return [inverse, *[{**inverse, arg: param} for arg, param in twice]]


def _restated(term: Term, mapping: dict[Term, Term]) -> Term | None:
    is_known = all(each in mapping or each is K or each is L for each in free_variables(term))
    return substitute(term, mapping) if is_known else None


def _solved(term: Term, variable: Term, value: Term) -> Term | None:
    """What the variable is if the term has this value."""
    coefficients, constant = linear((1, term))
    factor = coefficients.pop(variable, 0)
    rest = from_linear(coefficients, constant, INT)
    return scale(factor, sub(value, rest)) if abs(factor) == 1 and variable not in free_variables(rest) else None


def _phrases(clause: Clause, roles: Roles) -> Iterator[_Phrase]:
    parts, tests = subterms([clause.constraint, *clause.atoms]), conditions(clause)
    accesses = [without_writes(select(*part.args[:2])) for part in parts if is_read(part)]
    writes = [part for part in parts if is_write(part)]
    accesses += [select(without_writes(each.args[0]), without_writes(each.args[1])) for each in writes]
    on_cells = [without_writes(each) for each in conjuncts(clause.constraint) if reads_of(each)]
    assigned = [eq(select(without_writes(e.args[0]), e.args[1]), without_writes(e.args[2])) for e in writes]
    inputs = {arg for atom in clause.body for arg in atom.args}
    chosen = [each for each in free_variables(*on_cells) if each not in inputs]
    together = [and_([test for test in on_cells if each in free_variables(test)]) for each in chosen] or [
        and_(on_cells)
    ]
    claims = [*(together if clause.head is None else []), *on_cells, *map(without_writes, filter(reads_of, tests))]
    claims += [*assigned, *[implies(and_(on_cells), each) for each in assigned]]

    place = partial(roles.position, clause)

    def pivots(term: Term) -> list[Term]:
        own = [each for each in free_variables(term) if each.sort is INT and each is not K]
        return own if len(own) == 1 else [each for each in own if each not in inputs or roles.moves(clause, each)]

    for claim in claims:
        for once in _generalised(claim, K, pivots, place):
            yield "claim", once
            yield from [("cell", each) for each in reads_of(once) if K in free_variables(each.args[1])]
            yield from [("pair", twice) for twice in _generalised(once, L, pivots, place)]
    for access in filter(is_read, accesses):
        yield "read", access
        yield from [("cell", each) for each in _generalised(access, K, pivots, place)]
        yield from [("bound", plus(place(access.args[1]), offset)) for offset in (0, 1)]
    for counter, stride in _strides(clause, roles):
        yield "test", eq(mod(counter, num(stride)), num(0))
        yield "class", eq(mod(K, num(stride)), num(0))
    for test in map(without_writes, tests):
        if _only_checks_an_address(test, clause, roles):
            continue
        yield "test", test
        if test.args and test.args[0].sort is INT and not reads_of(test):
            for each in [each for each in pivots(test) if roles.is_index(clause, each)]:
                if (limit := _solved(test.args[0], each, test.args[1])) is None:
                    yield "class", substitute(test, {each: K})
                else:
                    is_upper = linear((1, test.args[0]))[0][each] > 0
                    yield "bound", plus(limit, is_upper)


def _strides(clause: Clause, roles: Roles) -> Iterator[tuple[Term, int]]:
    """The counters that skip cells, each with its step."""
    for atom in [each for each in clause.body if each.predicate == clause.target]:
        for old, new in zip(atom.args, clause.atoms[-1].args, strict=True):
            if old.op == "var" and roles.is_used_as_index(clause, old) and old.sort is INT:
                step = sub(new, old)
                if step.op == "const" and 1 < abs(step.data) <= _LONGEST_STRIDE:
                    yield old, abs(step.data)


def _only_checks_an_address(test: Term, clause: Clause, roles: Roles) -> bool:
    """As `base + i > 0` does."""
    summands = linear((1, test.args[0]))[0] if test.op == "<=" and has_one_sign(test.args[0]) else {}
    return any(roles.is_base(clause, each) for each in summands)


def _generalised(
    term: Term, position: Term, pivots: Callable[[Term], list[Term]], place: Callable[[Term], Term]
) -> Iterator[Term]:
    """With the index of a read made the position, or only a variable in it."""
    for address in dict.fromkeys([each.args[1] for each in reads_of(term)]):
        if K in free_variables(index := place(address)):
            continue
        coefficients, _ = linear((1, index))
        variables = [each for each in pivots(index) if each in coefficients]
        for variable in variables:
            is_alone = len(coefficients) == 1 and abs(coefficients[variable]) == 1
            values = [_solved(index, variable, position), None if is_alone else position]
            yield from [substitute(term, {variable: value}) for value in values if value]
        if not variables and index is address:
            yield rewrite(term, lambda p: select(p.args[0], position) if is_read(p) and p.args[1] is index else p)
