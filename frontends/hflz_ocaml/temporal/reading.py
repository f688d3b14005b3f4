"""Parse a spec into a formula over the events of a program."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise

from hflz.syntax.lalr import Token, grammar
from hflz.temporal import operators
from hflz.temporal import properties as p
from hflz.temporal.monitors import CRASHES, DIVERGES, EXITS, KIND, Spec
from hflz.temporal.past import PREFIXES, Past
from hflz.temporal.properties import Property
from hflz.temporal.syntax import Node, mistake, parsed, suggestion
from hflz_chc import terms
from hflz_chc.support.source import Mistake
from hflz_chc.terms import BOOL, INT, Names, Sort, Term
from hflz_ocaml.temporal.finding import Pair, Written
from hflz_ocaml.temporal.marking import Events
from hflz_ocaml.temporal.probes import RESULT, Misfit, Probe, Step
from hflz_ocaml.temporal.wholes import Quantified, Whole, of_term

ALWAYS, NEVER = "Always", "Never"
_FINALS = {"exits": EXITS, "crashes": CRASHES, "diverges": DIVERGES}
_ORDERS = {"<": terms.lt, "<=": terms.le, ">": terms.gt, ">=": terms.ge}

_Meaning = Term | Property | Whole
_Scope = Mapping[str, _Meaning]


def _is(kind: int) -> Term:
    return terms.eq(KIND, terms.num(kind))


def read_spec(written: Written, events: Events) -> tuple[Spec, Sequence[Quantified]]:
    try:
        return _Reader(events).spec(parsed(grammar(__file__, "specs"), written.text).items[0])
    except Mistake as error:
        raise written.source.error(written.start + error.offset, error.message) from None


def fair_termination(pairs: Sequence[Pair], events: Events) -> Spec:
    """Every run that meets all the pairs ends."""

    def recurs(name: str) -> Property:
        if name == ALWAYS or (name == NEVER and name not in events.names()):
            return p.TRUE if name == ALWAYS else p.FALSE
        return p.always(p.eventually(p.atom(_is(events.named(name)))))

    unfair = [p.both(recurs(each.request), p.negate(recurs(each.response))) for each in pairs]
    return Spec(p.either(p.eventually(p.atom(terms.or_([_is(EXITS), _is(CRASHES)]))), *unfair))


@contextmanager
def _at(where: Node | Token) -> Iterator[None]:
    try:
        yield
    except Misfit as misfit:
        raise mistake(where, str(misfit)) from None


class _Reader:
    """Each kind of node has the method of its name."""

    def __init__(self, events: Events) -> None:
        self._events, self._names, self._used = events, Names(), set[str]()
        self._past = Past()
        self._compared: list[tuple[Node, Quantified]] = []

    def spec(self, node: Node) -> tuple[Spec, Sequence[Quantified]]:
        unknowns: dict[str, Quantified] = {}
        while node.kind == "group" or (node.kind == "quantifier" and node.items[0] == "forall"):
            for names, type in [each.items for each in node.items[1].items] if node.kind == "quantifier" else ():
                for name in names.items:
                    if name in unknowns:
                        raise mistake(name, f"`{name}` is listed twice")
                    unknowns[str(name)] = Quantified(str(name), " ".join(type.items), self._names)
            node = node.items[-1]
        forms = None
        # A name may be compared before the use that tells its type.
        while forms != (forms := [each.form for each in unknowns.values()]):
            formula = self._formula(node, unknowns)
        # A part whose type is not known may have no value at all, and then the name must not range over it.
        for where, each in (*self._compared, *[(node, each) for each in unknowns.values() if each.form]):
            if not each.form or not all(each.form.values()):
                raise mistake(where, f"no call that can happen tells the whole type of `{each.name}`")
        formula = self._past.removed(formula, node)
        atoms = [each.data for each in p.subformulas(formula) if each.op == "atom"]
        if not formula.is_linear and any(KIND in terms.free_variables(each) for each in atoms):
            raise mistake(node, "in the μ-calculus an event stands inside a modality, as in `<A> true` or `[A] false`")
        return Spec(formula, [x for each in unknowns.values() for x in each.variables.values()]), [*unknowns.values()]

    def _meaning(self, node: Node, scope: _Scope) -> _Meaning:
        method: Callable[[Node, _Scope], _Meaning] = getattr(self, f"_{node.kind}")
        found = method(node, scope)
        return found.data if isinstance(found, Property) and found.op == "atom" else found

    def _formula(self, node: Node, scope: _Scope) -> Property:
        if not isinstance(found := self._meaning(node, scope), Property):
            return p.atom(_of_sort(found, BOOL, node))
        operators.refuse_mixture(node, found)
        return found

    def _value(self, node: Node, scope: _Scope) -> Term | Whole:
        if isinstance(found := self._meaning(node, scope), Property):
            raise mistake(node, "a temporal formula cannot stand here")
        return found

    def _term(self, node: Node, scope: _Scope, sort: Sort) -> Term:
        return _of_sort(self._value(node, scope), sort, node)

    def _group(self, node: Node, scope: _Scope) -> _Meaning:
        return self._meaning(node.items[0], scope)

    def _conjunction(self, node: Node, scope: _Scope) -> _Meaning:
        operators.refuse_ambiguity(node)
        return p.junction(str(node.items[1]), [self._formula(each, scope) for each in node.items[::2]])

    _disjunction = _conjunction

    def _infix(self, node: Node, scope: _Scope) -> _Meaning:
        operators.refuse_ambiguity(node)
        left, word, right = node.items
        first, second = self._formula(left, scope), self._formula(right, scope)
        return self._past.since(first, second, node) if word == "since" else operators.infixed(word, first, second)

    def _prefix(self, node: Node, scope: _Scope) -> _Meaning:
        if node.items[0].isupper():
            raise mistake(node, "a program takes specs in LTL or the μ-calculus, and not in CTL")
        word, body = node.items[0], self._formula(node.items[1], scope)
        return self._past.prefixed(word, body, node) if word in PREFIXES else operators.prefixed(word, body)

    def _modality(self, node: Node, scope: _Scope) -> _Meaning:
        is_box, steps = node.items[0] != "<", terms.TRUE
        if (filter := node.items[0 if is_box else 1]) is not None:
            excluding, listed = filter.items
            named = terms.or_([self._term(each, scope, BOOL) for each in listed.items])
            steps = terms.not_(named) if excluding else named
        return p.make("box" if is_box else "diamond", self._formula(node.items[-1], scope), data=steps)

    def _fixpoint(self, node: Node, scope: _Scope) -> _Meaning:
        word, written, inner = node.items
        name = self._names.fresh(str(written))
        body = self._formula(inner, {**scope, str(written): p.make("name", data=name)})
        return operators.fixpoint(word, written, name, body)

    def _quantifier(self, node: Node, scope: _Scope) -> _Meaning:
        raise mistake(node, "the only quantifier in the spec of a program is a `forall` at its head")

    def _constant(self, node: Node, scope: _Scope) -> _Meaning:
        return terms.boolean(node.items[0] == "true")

    def _number(self, node: Node, scope: _Scope) -> _Meaning:
        return terms.num(int(node.items[0]))

    def _minus(self, node: Node, scope: _Scope) -> _Meaning:
        return terms.neg(self._term(node.items[1], scope, INT))

    def _sum(self, node: Node, scope: _Scope) -> _Meaning:
        first, *rest = [self._term(each, scope, INT) for each in node.items[::2]]
        for word, each in zip(node.items[1::2], rest, strict=True):
            if word == "/" or (word in ("div", "mod") and (each.op != "const" or not each.data)):
                raise mistake(word, "a spec divides with `div` or `mod`, and by a constant other than 0")
            operations = {"-": terms.sub, "*": terms.mul, "div": terms.div, "mod": terms.mod}
            first = terms.add([first, each]) if word == "+" else operations[word](first, each)
        return first

    _product = _sum

    def _comparison(self, node: Node, scope: _Scope) -> _Meaning:
        tests = []
        for word, (left, right) in zip(node.items[1::2], pairwise(node.items[::2]), strict=True):
            if word in _ORDERS:
                tests.append(_ORDERS[word](self._term(left, scope, INT), self._term(right, scope, INT)))
            else:
                first, second = self._value(left, scope), self._value(right, scope)
                if isinstance(first, Quantified) and isinstance(second, Quantified):
                    self._compared.append((left, first))
                same = _equal(first, second, right)
                tests.append(terms.not_(same) if word == "!=" else same)
        return terms.and_(tests)

    def _final(self, node: Node, scope: _Scope) -> _Meaning:
        return _is(_FINALS[node.items[0]])

    def _cell(self, node: Node, scope: _Scope) -> _Meaning:
        self._used.add(name := node.items[0])
        return scope[name] if name in scope else self._named(node, scope)

    def _named(self, node: Node, scope: _Scope) -> _Meaning:
        name, known = node.items[-1].strip('"'), self._events.names()
        if name not in known:
            hint = suggestion(name, [*known, *scope, *_FINALS]) or (
                f"; for a function, write `call {name}`" if name.islower() else ""
            )
            raise mistake(node, f'the program has no `event "{name}"`{hint}')
        return _is(self._events.named(name))

    def _conditioned(self, node: Node, scope: _Scope) -> _Meaning:
        return self._passage(node.items[0], scope, node.items[-1])

    def _passage(self, node: Node, scope: _Scope, condition: Node | None = None) -> _Meaning:
        verb, path, arguments, *_, result = node.items
        with _at(path):
            kind, arities = self._events.passage(str(verb), str(path))
        given = arguments.items
        if len(given) == 1 and given[0].kind == "items" and len(given[0].items) > 1 and min(arities) > 1:
            given = given[0].items
        if len(given) > min(arities):
            raise mistake(
                given[min(arities)], f"`{path}` takes only {min(arities)} argument{'s' if min(arities) > 1 else ''}"
            )
        if result and verb == "call":
            raise mistake(result, f"a call has no result yet; write `return {path}`")
        matching = _Matching(self._events, kind, scope)
        for position, pattern in [*enumerate(given), *([(RESULT, result)] if result else [])]:
            matching.add(pattern, Probe(position))
        self._used = set()
        before = self._past.uses
        facts = [self._term(condition, matching.scope, BOOL)] if condition else []
        if condition and self._past.uses > before:
            raise mistake(condition, "a temporal formula cannot stand here")
        for name in [each for each in matching.new if each not in self._used]:
            front = f"forall {name}: {matching.type_of(name)}."
            raise mistake(name, f"nothing says what `{name}` is: write `_`, a `when`, or `{front}` in front")
        return terms.and_([_is(kind), *matching.facts, *facts])


class _Matching:
    """The `facts` under which the values of an event match its patterns. `new` has the names that those bind."""

    def __init__(self, events: Events, kind: int, scope: _Scope) -> None:
        self._events, self._kind = events, kind
        self.scope, self.facts, self.new = dict(scope), list[Term](), list[Token]()

    def type_of(self, name: str) -> str:
        whole = self.scope[name]
        return part if isinstance(whole, Whole) and isinstance(part := whole.form.get(()), str) else "_"

    def _probe(self, where: Node, probe: Probe, likely: Sort = BOOL) -> Term:
        with _at(where):
            return self._events.probe(self._kind, probe, likely)

    def _equals(self, where: Node, probe: Probe, value: Term) -> None:
        variable = self._probe(where, probe, value.sort)
        self.facts.append(terms.eq(variable, _of_sort(value, variable.sort, where)))

    def _inside(self, probe: Probe, name: str, patterns: Sequence[Node]) -> None:
        for i, each in enumerate(patterns):
            self.add(each, probe._replace(steps=(*probe.steps, Step(name, i, len(patterns)))))

    def add(self, pattern: Node, probe: Probe) -> None:
        kind, items = pattern.kind, pattern.items
        if kind == "items" and len(items) == 1:
            self.add(items[0], probe)
        elif kind == "items":
            self._inside(probe, "", items)
        elif kind == "record":
            for field in [each for each in items if isinstance(each, Node)]:
                self._inside(probe, str(field.items[0]), field.items[1:])
        elif kind == "negative":
            self._equals(pattern, probe, terms.num(-int(items[1])))
        elif kind in ("empty", "applied") or items[0][0].isupper():
            name = "[]" if kind == "empty" else str(items[0])
            self.facts.append(self._probe(pattern, probe._replace(test=name)))
            for each in items[1:]:
                self._inside(probe, name, each.items if each.kind == "items" else [each])
        else:
            self._word(pattern, items[0], probe)

    def _word(self, pattern: Node, word: Token, probe: Probe) -> None:
        if word.type == "STRING":
            self.facts.append(self._probe(pattern, probe._replace(test=word[1:-1].encode("utf-8", "surrogateescape"))))
        elif word.type == "NUMBER":
            self._equals(pattern, probe, terms.num(int(word)))
        elif word in ("true", "false"):
            self._equals(pattern, probe, terms.boolean(word == "true"))
        elif isinstance(known := self.scope.get(word), Whole):
            self.facts.append(_equal(self._whole(pattern, probe), known, pattern))
        elif word != "_":
            self.scope[str(word)] = self._whole(pattern, probe)
            self.new.append(word)

    def _whole(self, where: Node, outer: Probe) -> Whole:
        def read(inner: Probe, likely: Sort) -> Term:
            probe = inner._replace(position=outer.position, steps=outer.steps + inner.steps)
            return self._probe(where, probe, likely)

        with _at(where):
            return Whole(self._events.form(self._kind, outer), read)


def _equal(left: Term | Whole, right: Term | Whole, where: Node) -> Term:
    first, second = [of_term(each) if isinstance(each, Term) else each for each in (left, right)]
    with _at(where):
        return first.equals(second)


def _of_sort(value: Term | Whole, sort: Sort, where: Node) -> Term:
    term = value if isinstance(value, Term) else value.as_term(sort)
    if term is None or term.sort is not sort:
        raise mistake(where, "expected an integer here" if sort is INT else "expected a condition or a Boolean here")
    return term
