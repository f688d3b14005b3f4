"""The commands that declare and assert, and the questions about what is then in force."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.smtlib.clausification import NotHorn, clausify
from hflz_chc.smtlib.datatypes import declare_datatype, declare_datatypes, declare_sort, define_sort, sort_parameters
from hflz_chc.smtlib.definitions import declare_generic, define, define_recursive, group, header
from hflz_chc.smtlib.elaboration import Elaborator
from hflz_chc.smtlib.expressions import Expression, normalised
from hflz_chc.smtlib.plain import PlainReader
from hflz_chc.smtlib.signature import Deferred, Function, Signature
from hflz_chc.smtlib.skimming import Skimmed, Unusual
from hflz_chc.smtlib.symbols import CORE, symbol
from hflz_chc.support.source import Mistake
from hflz_chc.terms import BOOL, FALSE, Predicate, Sort, Term, apply, free_variables, not_, or_, var
from hflz_chc.terms.term import CALLS
from hflz_chc.terms.traversal import subterms_with

if TYPE_CHECKING:
    from hflz_chc.smtlib.posing import Posed

QUESTIONS = ("check-sat", "check-sat-assuming", "check-sat-using", "query")


class Origin(NamedTuple):
    """Where a clause was written: the line on which its command starts, and its name if it has one."""

    line: int
    name: str | None


class Unused(NamedTuple):
    """An uninterpreted constant or function. No clause may mention it, but a model has to define it."""

    name: str
    params: tuple[Sort, ...]
    result: Sort


class Question(NamedTuple):
    """Do the clauses have a model? `origins` has an entry for each. A `query` asks for the opposite."""

    clauses: ClauseSet
    origins: tuple[Origin, ...]
    unused: tuple[Unused, ...]
    is_query: bool
    datatypes: tuple[Sort, ...] = ()
    """All that the script has, since even one that no clause uses can make the name of a constructor ambiguous."""


class NotHornMistake(Mistake):
    """About the assertion that starts on this `line`."""

    def __init__(self, offset: int, message: str, line: int) -> None:
        super().__init__(offset, message)
        self.line = line


class Assertion(NamedTuple):
    """One that is not Horn has a `fault`, which matters only to the questions that are asked while it is in force.

    `stated` is its premises and then its conclusion, or its text if it has type parameters. One that `has_calls` makes
    a question a conjecture.
    """

    clauses: Sequence[Clause]
    origin: Origin
    is_rule: bool
    fault: NotHornMistake | None
    stated: list[Term] | Deferred
    has_calls: bool = False


class _Level(NamedTuple):
    """What `pop` goes back to, after a `push` by `depth`."""

    depth: int
    signature: Signature
    variables: dict[str, list[Term]]
    unused: int
    assertions: int


class Context:
    """The declarations and assertions in force. A command that raises `Mistake` leaves them as they were."""

    def __init__(self) -> None:
        self.characters = 0
        """How long the script is, as far as it is known."""
        self.keeps_declarations = False
        self.logic = ""
        """The one that the script has set."""
        self.has_spared_rules = False
        """The last command would have removed a rule, were it an assertion."""
        self._line = 0
        self._plain: PlainReader | None = None
        self._clear()
        self._handlers: dict[str, Callable[[Expression], None]] = {
            "assert": self._assert,
            "declare-const": self._declare_fun,
            "declare-datatype": partial(self._declare_datatypes, declare_datatype),
            "declare-datatypes": partial(self._declare_datatypes, declare_datatypes),
            "declare-fun": self._declare_fun,
            "declare-rel": self._declare_rel,
            "declare-sort": partial(self._declare_datatypes, declare_sort),
            "declare-var": self._declare_var,
            "define-const": self._define_fun,
            "define-fun": self._define_fun,
            "define-fun-rec": self._define_recursive,
            "define-funs-rec": self._define_recursive,
            "define-sort": lambda command: define_sort(self._signature, command),
            "pop": self._pop,
            "push": self._push,
            "reset": lambda _: self._clear(),
            "reset-assertions": self._reset_assertions,
            "rule": self._rule,
        }

    def _clear(self) -> None:
        self._signature = Signature()
        self._variables: dict[str, list[Term]] = {}
        self._unused: list[Unused] = []
        self.assertions: list[Assertion] = []
        self._levels: list[_Level] = []

    @property
    def depth(self) -> int:
        return sum(level.depth for level in self._levels)

    @property
    def has_uninterpreted_sorts(self) -> bool:
        return self._signature.has_uninterpreted_sorts

    def knows(self, name: str) -> bool:
        return name in self._handlers

    def run(self, command: Expression, line: int) -> None:
        """Carry out a command that it `knows`."""
        self._line, self.has_spared_rules = line, False
        if not isinstance(command, Skimmed):
            self._plain = None
        elif self._run_plain(command):
            return
        self._handlers[command.head](command)

    def _run_plain(self, command: Skimmed) -> bool:
        """Whether it was a plain assertion or rule, which is now in force."""
        self._plain = self._plain or PlainReader(self._signature, self._variables)
        try:
            premises, conclusion, name = self._plain.read(command)
        except Unusual:
            return False
        if command.head == "assert":
            self._require_no_variable(command, [*premises, conclusion])
        self.assertions.append(self._clausified(premises, conclusion, command, Origin(self._line, name)))
        return True

    def added_by(self, command: Expression, line: int) -> list[Assertion]:
        """What one of the `QUESTIONS` asserts for its own sake."""
        self._line = line
        if command.head == "query":
            return [self._query(command)]
        if command.head == "check-sat-using":
            command.listed("(check-sat-using tactic)", least=2)
            return []
        assumptions = command.items[1:]
        if command.head == "check-sat-assuming":
            assumptions = command.listed("(check-sat-assuming (assumptions))", 2)[1].listed("a list of assumptions")
        return [self._assertion(each, each) for each in assumptions]

    def question(self, added: Sequence[Assertion] = (), is_query: bool | None = None) -> Question:
        """`is_query` is `None` if no command asks. Raises `NotHornMistake`.

        As in Z3, a `check-sat` leaves out the rules.
        """
        assertions = [each for each in (*self.assertions, *added) if is_query is not False or not each.is_rule]
        for assertion in assertions:
            if assertion.fault is not None:
                raise assertion.fault
        clauses = tuple(clause for each in assertions for clause in each.clauses)
        # A rule can outlive the declarations of its predicates.
        of_rules = [atom.predicate for each in assertions if each.is_rule for c in each.clauses for atom in c.atoms]
        predicates: tuple[Predicate, ...] = tuple(dict.fromkeys([*self._signature.predicates.values(), *of_rules]))
        origins = tuple(each.origin for each in assertions for _ in each.clauses)
        return Question(
            ClauseSet(predicates, clauses), origins, tuple(self._unused), bool(is_query), self._signature.datatypes
        )

    def is_conjecture(self, added: Sequence[Assertion] = ()) -> bool:
        """Whether `check-sat` is about functions, and not about Horn clauses."""
        in_force = [each for each in (*self.assertions, *added) if not each.is_rule]
        if self.logic == "HORN":
            return False
        has_definitions, is_horn = bool(self._signature.equations), all(each.fault is None for each in in_force)
        if any(each.has_calls for each in in_force) or (has_definitions and not self._signature.predicates):
            return True
        # Without a sign of anything else, an assertion that is not Horn is taken for a mistake.
        return not is_horn and (has_definitions or bool(self.logic))

    def posed(self, added: Sequence[Assertion] = (), prove: Expression | None = None) -> "Posed":
        """The question of a `check-sat`, or of TIP's `prove`."""
        from hflz_chc.smtlib.posing import pose

        signature = self._signature.copy()
        goal = _with_type_variables(signature, prove.listed("(prove term)", 2)[1]) if prove else None
        stated = [each.stated for each in (*self.assertions, *added) if not each.is_rule]
        formulas = [or_([*map(not_, each[:-1]), each[-1]]) for each in stated if not isinstance(each, Deferred)]
        return pose(signature, formulas, [each for each in stated if isinstance(each, Deferred)], goal)

    def _push(self, command: Expression) -> None:
        if depth := _depth(command):
            counts = len(self._unused), len(self.assertions)
            self._levels.append(_Level(depth, self._signature.copy(), dict(self._variables), *counts))

    def _pop(self, command: Expression) -> None:
        if (depth := _depth(command)) > self.depth:
            raise command.error("this pop has no push to undo")
        while depth > 0:
            level = self._levels.pop()
            self._go_back(level)
            depth -= level.depth
            if depth < 0:
                self._levels.append(level._replace(depth=-depth))

    def _reset_assertions(self, command: Expression) -> None:
        """Keeps the declarations made before any `push`, as Z3 does."""
        if self._levels:
            self._go_back(self._levels[0])
        self._levels = []
        self._retract(0)

    def _go_back(self, level: _Level) -> None:
        if not self.keeps_declarations:
            self._signature, self._variables = level.signature.copy(), dict(level.variables)
            del self._unused[level.unused :]
        self._retract(level.assertions)

    def _retract(self, first: int) -> None:
        """Z3 keeps its rules apart from the stack of assertions, so that only `reset` removes them."""
        self.assertions[first:] = [each for each in self.assertions[first:] if each.is_rule]
        self.has_spared_rules |= len(self.assertions) > first

    def _declare_datatypes(self, declare: Callable[[Signature, Expression], None], command: Expression) -> None:
        with self._signature.undone_by_mistakes():
            declare(self._signature, command)

    def _sorts(self, listed: Expression) -> list[Sort]:
        return [self._signature.sort(sort) for sort in listed.listed("a list of sorts")]

    def _declare_fun(self, command: Expression) -> None:
        head, _ = header(command)
        if head.types:
            declare_generic(self._signature, head)
        else:
            self._declare(head.name, self._sorts(head.params), self._signature.sort(head.result))

    def _declare_rel(self, command: Expression) -> None:
        """Anything after the sorts chooses a representation in Z3."""
        _, name, params, *_ = command.listed("(declare-rel name (sorts))", least=3)
        self._declare(name, self._sorts(params), BOOL)

    def _declare(self, name: Expression, params: Sequence[Sort], result: Sort) -> None:
        if not params:
            self._check_not_variable(name)
        if result is BOOL:
            self._signature.declare_predicate(name, params)
            return
        self._signature.declare(name, Function.calling(self._signature.symbol(name.name("a name"), params, result)))
        self._unused.append(Unused(name.name("a name"), tuple(params), result))

    def _check_not_variable(self, name: Expression) -> None:
        if name.text in self._variables:
            raise name.error(f"{name.text} is already declared")

    def _declare_var(self, command: Expression) -> None:
        _, name, sort = command.listed("(declare-var name sort)", 3)
        self._check_not_variable(name)
        if name.text in CORE or any(not each.params for each in self._signature.functions.get(name.text, ())):
            raise name.error(f"{name.text} is already declared")
        self._variables[name.text] = [var(name.name("a variable"), self._signature.sort(sort))]

    def _define_fun(self, command: Expression) -> None:
        head, body = header(command)
        assert body is not None
        if not head.params.items:
            self._check_not_variable(head.name)
        define(self._signature, head, body, self.characters)

    def _define_recursive(self, command: Expression) -> None:
        if self.logic == "HORN":
            raise command.items[0].error("the logic HORN has no recursive definitions: write clauses, or use ALL")
        with self._signature.undone_by_mistakes():
            define_recursive(self._signature, group(command))

    def _assert(self, command: Expression) -> None:
        formula = command.listed("(assert term)", 2)[1]
        if formula.head != "par":
            self.assertions.append(self._assertion(formula, command))
            return
        _with_type_variables(self._signature.copy(), formula)
        fault = NotHornMistake(formula.offset, "not a Horn clause: it has type parameters", self._line)
        stated = Deferred(formula, {}, self._signature.date)
        self.assertions.append(Assertion((), Origin(self._line, None), False, fault, stated, True))

    def _assertion(self, formula: Expression, whole: Expression) -> Assertion:
        premises, conclusion, name = _implication(Elaborator(self._signature, self._variables), formula)
        self._require_no_variable(whole, [*premises, conclusion])
        return self._clausified(premises, conclusion, whole, Origin(self._line, name))

    def _require_no_variable(self, assertion: Expression, parts: Sequence[Term]) -> None:
        """Z3 reads those of `declare-var` as constants there, which is not what a clause means by them."""
        declared = {variable for [variable] in self._variables.values()}
        for variable in free_variables(*parts) if declared else ():
            if variable in declared:
                raise assertion.error(f"{variable.name} comes from declare-var, so it needs a rule, not an assert")

    def _rule(self, command: Expression) -> None:
        _, formula, *rest = command.listed("(rule term) or (rule term name)", least=2)
        if len(rest) > 2 or (rest[1:] and not rest[1].text.isdigit()):  # Z3's engines ignore a bound on recursion.
            raise rest[-1].expected("the end of the rule")
        name = rest[0].name("the name of the rule") if rest else None
        premises, conclusion, label = _implication(Elaborator(self._signature, self._variables), formula)
        self.assertions.append(self._clausified(premises, conclusion, command, Origin(self._line, name or label)))

    def _query(self, command: Expression) -> Assertion:
        _, formula, *options = command.listed("(query predicate) or (query term)", least=2)
        if options and options[0].text[0] != ":":
            raise options[0].expected("an option such as :print-certificate")
        if predicate := self._signature.predicates.get(formula.text):
            reached = apply(predicate, [var(f"x{i}", sort) for i, sort in enumerate(predicate.sorts)])
        else:
            reached = Elaborator(self._signature, self._variables).sorted_term(formula)
        return self._clausified([reached], FALSE, command, Origin(self._line, None))

    def _clausified(self, premises: Sequence[Term], conclusion: Term, written: Expression, origin: Origin) -> Assertion:
        is_rule, stated = written.head == "rule", [*premises, conclusion]
        calls = [part.function for part in subterms_with(CALLS, stated) if part.op == "call"]
        if calls:
            name = self._signature.symbols[calls[0]][0]
            message = f"not a Horn clause: {self._why_not_horn(calls[0], name)}"
        else:
            try:
                return Assertion(clausify(premises, conclusion), origin, is_rule, None, stated)
            except NotHorn as failure:
                name, message = failure.atom.predicate.name if failure.atom else "", failure.message
        uses = _uses(written, normalised(symbol(name)))
        # Terms carry no places, so an atom is known only if its predicate is written once.
        place = uses[0] if len(uses) == 1 or (uses and calls) else written
        return Assertion((), origin, is_rule, NotHornMistake(place.offset, message, origin.line), stated, bool(calls))

    def _why_not_horn(self, function: terms.Function, name: str) -> str:
        if function in self._signature.lambdas:
            return "it has a lambda"
        if function in self._signature.equations:
            return f"{name} is defined by recursion: write clauses for a predicate instead"
        kind, remedy = ("function", "use a predicate") if function.sorts else ("constant", "bind it with forall")
        return f"{name} is an uninterpreted {kind} of sort {function.result}: {remedy}"


def _depth(command: Expression) -> int:
    return command.listed(f"({command.head} numeral)", 2)[1].numeral() if len(command.items) > 1 else 1


def _implication(elaborator: Elaborator, formula: Expression) -> tuple[list[Term], Term, str | None]:
    """The premises, the conclusion and the name. Outer binders come off, so that a clause is read as it is written."""
    premises: list[Term] = []
    name = None
    while True:
        items = formula.items
        if formula.head == "!":
            formula, label = elaborator.annotated(formula)
            name = name or label
            continue
        if formula.head == "forall" and len(items) == 3:
            elaborator.bind_variables(items[1])
        elif formula.head == "let" and len(items) == 3:
            elaborator.bind_values(items[1])
        elif formula.head == "=>" and len(items) >= 3:
            premises += [elaborator.sorted_term(premise) for premise in elaborator.flattened("and", items[1:-1])]
        else:
            return premises, elaborator.sorted_term(formula), name
        formula = items[-1]


def _with_type_variables(signature: Signature, formula: Expression) -> Term:
    """A formula that may start with `par`, at a new uninterpreted sort for each parameter."""
    types = {}
    if formula.head == "par":
        _, listed, formula = formula.listed("(par (parameters) term)", 3)
        types = dict(zip(sort_parameters(listed), map(signature.type_variable, listed.items), strict=True))
    return Elaborator(signature, {}, types).sorted_term(formula)


def _uses(expression: Expression, text: str) -> list[Expression]:
    parts = [expression]
    for part in parts:
        parts += part.items
    return [part for part in parts if part.text == text]
