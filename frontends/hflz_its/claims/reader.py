"""Reads a transition system as linear clauses, with a predicate for each location."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.smtlib.elaboration import Elaborator
from hflz_chc.smtlib.expressions import Expression, expressions
from hflz_chc.smtlib.signature import Signature
from hflz_chc.smtlib.symbols import CORE, unquoted
from hflz_chc.support.source import Mistake, Source
from hflz_chc.terms import BOOL, INT, TRUE, Names, Predicate, Sort, Term, and_, apply, conjuncts, substitute, var

_SORTS = {"Int": INT, "Bool": BOOL}
_CONSTANT = re.compile(r"-?[0-9].*|true|false")
_IGNORED = ("set-info", "set-logic", "set-option", "check-sat", "exit", "meta-info")
_HELPERS = ("cfg_init", "cfg_trans2", "cfg_trans3")


class TransitionSystem(NamedTuple):
    """`variables` has, for the name of each location, the file's names for its arguments."""

    clauses: ClauseSet
    variables: Mapping[str, Sequence[Term]]


def read_system(source: Source) -> TransitionSystem:
    try:
        commands = [each for each in expressions(source.text) if each.command_name().text not in _IGNORED]
        is_smtlib = any(each.head.startswith(("declare-", "define-")) for each in commands[:1])
        return (_SmtLib if is_smtlib else _Ari)(commands).system()
    except Mistake as mistake:
        raise source.error(mistake.offset, mistake.message) from None


def _sort(expression: Expression) -> Sort:
    if expression.text not in _SORTS:
        raise expression.expected("the sort Int or Bool")
    return _SORTS[expression.text]


def _clause(body: Sequence[Term], conditions: Sequence[Term], head: Term) -> Clause:
    """The variables of an ∃ become those of the clause."""
    pending, parts = list(conjuncts(and_(conditions))), []
    names = None
    for part in pending:
        if part.op != "exists":
            parts.append(part)
            continue
        names = names or Names(each.name for each in Clause(tuple(body), and_(conditions), head).variables())
        pending += conjuncts(substitute(part.args[0], {x: names.variable(x.name, x.sort) for x in part.data}))
    return Clause(tuple(body), and_(parts), head)


class _Reader:
    def __init__(self, commands: Sequence[Expression]) -> None:
        self._commands, self._signature = commands, Signature()
        self._locations: dict[str, Predicate] = {}

    def _only(self, found: Sequence[Expression], what: str) -> Expression:
        if len(found) != 1:
            raise found[1].error(f"this is a second {what}") if found else Mistake(0, f"the system has no {what}")
        return found[0]

    def _declare(self, name: Expression, sorts: Sequence[Sort]) -> None:
        if name.symbol("the name of a location") in self._locations:
            raise name.error(f"{name.text} is declared twice")
        self._locations[name.text] = Predicate(unquoted(name.text), tuple(sorts))

    def _location(self, name: Expression) -> Predicate:
        if name.text not in self._locations:
            raise name.expected("a declared location")
        return self._locations[name.text]

    def _elaborator(self, scope: Mapping[str, Term]) -> Elaborator:
        return Elaborator(self._signature, {text: [each] for text, each in scope.items()})


class _SmtLib(_Reader):
    def system(self) -> TransitionSystem:
        start, step = self._definition("init_main"), self._definition("next_main")
        (pc, *initial), parameters = self._parameters(start, 1), self._parameters(step, 2)
        (old_pc, *old), (new_pc, *new) = parameters[: len(parameters) // 2], parameters[len(parameters) // 2 :]
        before, after, first = (
            {name.text: var(unquoted(name.text), _sort(sort)) for name, sort in each} for each in (old, new, initial)
        )
        sorts = [each.sort for each in before.values()]
        if any([each.sort for each in other.values()] != sorts for other in (after, first)):
            raise step.error("init_main and the two halves of next_main must have the same sorts")
        self._declarations(sorts)
        clauses = []
        for each in self._cases(start):
            location, condition = self._call(each, "cfg_init", [pc[0]])
            head = apply(self._location(location), first.values())
            clauses.append(_clause((), [self._elaborator(first).sorted_term(condition)], head))
        for each in self._cases(step):
            source, target, relation = self._call(each, "cfg_trans2", [old_pc[0], new_pc[0]])
            clauses.append(self._transition(self._location(source), self._location(target), relation, before, after))
        return TransitionSystem(
            ClauseSet.of(clauses), {each.name: [*before.values()] for each in self._locations.values()}
        )

    def _definition(self, name: str) -> Expression:
        found = [
            each
            for each in self._commands
            if each.head == "define-fun" and each.items[1:] and each.items[1].text == name
        ]
        (definition := self._only(found, f"definition of {name}")).listed("(define-fun name parameters Bool body)", 5)
        return definition

    def _parameters(self, definition: Expression, halves: int) -> list[Sequence[Expression]]:
        listed = definition.items[2].listed("a location and the variables", least=halves)
        pairs = [each.listed("(name sort)", 2) for each in listed]
        if len({name.symbol("a name") for name, _ in pairs}) < len(pairs):
            raise definition.items[2].error("two parameters have one name")
        for name, _ in pairs:
            if name.text in CORE:
                raise name.error(f"{name.text} is built in, so it cannot be a parameter")
        return pairs

    def _declarations(self, sorts: Sequence[Sort]) -> None:
        distinct = set()
        for each in self._commands:
            if each.head == "declare-const":
                self._declare(each.listed("(declare-const name Loc)", 3)[1], sorts)
                if each.items[2].text in _SORTS:
                    raise each.items[2].expected("the sort of locations")
            elif each.head == "assert" and each.listed("(assert (distinct ...))", 2)[1].head == "distinct":
                distinct.add(frozenset(map(self._location, each.items[1].items[1:])))
            elif each.head == "define-fun" and (name := each.listed("a definition", 5)[1].text) in _HELPERS:
                self._require_standard(self._definition(name))
            elif each.head != "declare-sort" and (each.head != "define-fun" or name not in ("init_main", "next_main")):
                raise each.error("this command has no place in a transition system")
        if len(self._locations) > 1 and frozenset(self._locations.values()) not in distinct:
            raise Mistake(0, "the system must assert that all its locations are distinct")

    def _require_standard(self, helper: Expression) -> None:
        *names, relation = [name.text for name, _ in self._parameters(helper, 1)]
        expected = [*[["=", *names[i : i + 2]] for i in range(0, len(names), 2)], [relation]]
        found = [[inner.text for inner in each.items] or [each.text] for each in helper.items[4].items]
        if found != [["and"], *expected]:
            raise helper.items[4].error(f"this is not the competition's definition of {helper.items[1].text}")

    def _cases(self, definition: Expression) -> Sequence[Expression]:
        body = definition.items[4]
        return () if body.text == "false" else Elaborator.flattened("or", [body])

    def _call(self, call: Expression, helper: str, counters: Sequence[Expression]) -> Sequence[Expression]:
        """Its locations and its relation."""
        if call.head == "cfg_trans3":
            raise call.error("calls of procedures (cfg_trans3) are not supported")
        form = f"({helper} {' '.join(f'{each.text} LOCATION' for each in counters)} RELATION)"
        _, *args, relation = call.listed(form, 2 * len(counters) + 2)
        if call.head != helper or [each.text for each in args[::2]] != [each.text for each in counters]:
            raise call.expected(form)
        for each in args[1::2]:
            if each.text in [counter.text for counter in counters]:
                raise each.expected("a location that no parameter hides")
        return [*args[1::2], relation]

    def _transition(
        self,
        source: Predicate,
        target: Predicate,
        relation: Expression,
        before: dict[str, Term],
        after: dict[str, Term],
    ) -> Clause:
        """Most of a large file says that a variable stays as it is, which needs no term."""
        copies: dict[str, Term] = {}
        others = []
        for part in Elaborator.flattened("and", [relation]):
            old, new = [each.text for each in part.items[1:]] if part.head == "=" and len(part.items) == 3 else ("", "")
            old, new = (new, old) if old in after else (old, new)
            if old in before and new in after and new not in copies and before[old].sort is after[new].sort:
                copies[new] = before[old]
            else:
                others.append(part)
        results = {**after, **copies}
        elaborator = self._elaborator({**before, **results})
        conditions = [elaborator.sorted_term(each) for each in others]
        return _clause([apply(source, before.values())], conditions, apply(target, results.values()))


class _Ari(_Reader):
    def system(self) -> TransitionSystem:
        for each in self._commands:
            if each.head in ("format", "theory"):
                expected = "LCTRS" if each.head == "format" else "Ints"
                if (found := each.listed(f"({each.head} {expected})", least=2)[1]).text != expected:
                    raise found.expected(expected)
            elif each.head == "fun":
                _, name, kind = each.listed("(fun name type)", 3)
                if kind.text == "(" and (kind.head != "->" or len(kind.items) < 2):
                    raise kind.expected("a sort, or (-> sorts sort)")
                self._declare(name, list(map(_sort, kind.items[1:-1])))
            elif each.head not in ("sort", "entrypoint", "rule"):
                raise each.error("this command has no place in a transition system")
        entry = self._only([each for each in self._commands if each.head == "entrypoint"], "entrypoint")
        start = self._location(entry.listed("(entrypoint name)", 2)[1])
        rules = [self._rule(each) for each in self._commands if each.head == "rule"]
        variables = {
            p.name: [var(f"x{i + 1}", sort) for i, sort in enumerate(p.sorts)] for p in self._locations.values()
        }
        for atom in [each.body[0] for each in reversed(rules)]:
            if len({each for each in atom.args if each.op == "var"}) == len(atom.args):
                variables[atom.predicate.name] = list(atom.args)
        return TransitionSystem(
            ClauseSet.of([Clause((), TRUE, apply(start, variables[start.name])), *rules]), variables
        )

    def _rule(self, rule: Expression) -> Clause:
        _, left, right, *rest = rule.listed("(rule left right)", least=3)
        attributes = {key.text: value for key, value in zip(rest[::2], rest[1::2], strict=False)}
        if len(rest) != 2 * len(attributes) or not attributes.keys() <= {":guard", ":var"}:
            raise rest[0].expected(":guard and a formula, or :var and a list")
        sides = [(self._location(each.items[0] if each.items else each), each) for each in (left, right)]
        guards = [attributes[":guard"]] if ":guard" in attributes else []
        sorts = dict.fromkeys(self._variables([*left.items[1:], *right.items[1:], *guards]), INT)
        for location, side in sides:
            if len(side.items[1:]) != len(location.sorts):
                raise side.error(f"{location.name} takes {len(location.sorts)} arguments")
            sorts.update(
                {x.text: sort for x, sort in zip(side.items[1:], location.sorts, strict=True) if x.text in sorts}
            )
        for each in attributes[":var"].listed("a list of variables") if ":var" in attributes else ():
            sorts[each.listed("(name sort)", 2)[0].symbol("a name")] = _sort(each.items[1])
        elaborator = self._elaborator({text: var(unquoted(text), sort) for text, sort in sorts.items()})
        body, head = [apply(p, list(map(elaborator.sorted_term, side.items[1:], p.sorts))) for p, side in sides]
        return _clause([body], [elaborator.sorted_term(each) for each in guards], head)

    def _variables(self, roots: Sequence[Expression]) -> Iterator[str]:
        """All symbols that may be variables, which ARI does not declare."""
        pending = list(roots)
        for each in pending:
            pending += each.items if each.head == "(" else each.items[1:]
            location = self._locations.get(each.head or each.text)
            if location and (each.items or not location.sorts):
                raise each.error(f"{each.head or each.text} is a location, so it cannot be part of a term")
            if each.is_symbol and not _CONSTANT.fullmatch(each.text):
                yield each.text
