"""Runs the commands of a script, to find the one question that it asks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hflz_chc.smtlib.datatypes import declare_datatype, declare_datatypes
from hflz_chc.smtlib.elaboration import Elaborator, annotated
from hflz_chc.smtlib.expressions import Expression, expressions
from hflz_chc.smtlib.signature import Function, Signature, SortFunction
from hflz_chc.smtlib.symbols import CORE
from hflz_chc.source import Mistake
from hflz_chc.terms import BOOL, FALSE, INT, Predicate, Sort, Term, apply, free_variables, substitute, subterms, var

MAX_EXPANSION = 100_000
"""How many more subterms a definition may have than the script has characters. Nested calls can double them."""

_IGNORED = """set-info set-logic set-option echo get-info get-option get-proof get-unsat-core get-assertions
    get-assignment get-value get-unsat-assumptions"""
_UNSUPPORTED = {
    "declare-sort": "uninterpreted sorts are not supported",
    "define-fun-rec": "recursive definitions are not supported: write clauses for a predicate instead",
    "define-funs-rec": "recursive definitions are not supported: write clauses for predicates instead",
    "check-sat-assuming": "check-sat-assuming is not supported: assert the assumptions and use check-sat",
}


class Assertion(NamedTuple):
    """`premises ⇒ conclusion` for all values of its variables, by the command at `offset`."""

    premises: tuple[Term, ...]
    conclusion: Term
    offset: int
    name: str | None


class Question(NamedTuple):
    predicates: tuple[Predicate, ...]
    assertions: tuple[Assertion, ...]
    wants_model: bool = False


class _Level(NamedTuple):
    """What `pop` goes back to, after a `push` by `depth`."""

    depth: int
    signature: Signature
    variables: dict[str, list[Term]]
    assertions: int


def run_commands(text: str) -> Question:
    """Commands after the question are checked, but as in any SMT solver they do not change its answer."""
    interpreter = _Interpreter(len(text))
    for command in expressions(text):
        if command.head == "exit":
            break
        interpreter.run(command)
    return (interpreter.question or interpreter.current(0))._replace(wants_model=interpreter.wants_model)


class _Interpreter:
    def __init__(self, length: int) -> None:
        self.question: Question | None = None
        self.wants_model = False
        self._largest_definition = length + MAX_EXPANSION
        self._clear()
        self._handlers: dict[str, Callable[[Expression], None]] = {
            **dict.fromkeys(_IGNORED.split(), lambda _: None),
            "assert": self._assert,
            "check-sat": self._check_sat,
            "declare-const": self._declare_const,
            "declare-datatype": lambda command: declare_datatype(self._signature, command),
            "declare-datatypes": lambda command: declare_datatypes(self._signature, command),
            "declare-fun": self._declare_fun,
            "declare-rel": self._declare_rel,
            "declare-var": self._declare_var,
            "define-const": self._define_const,
            "define-fun": self._define_fun,
            "define-sort": self._define_sort,
            "get-model": self._get_model,
            "pop": self._pop,
            "push": self._push,
            "query": self._query,
            "reset": lambda _: self._clear(),
            "reset-assertions": self._reset_assertions,
            "rule": self._rule,
        }

    def _clear(self) -> None:
        self._signature = Signature()
        self._variables: dict[str, list[Term]] = {}
        self._assertions: list[Assertion] = []
        self._levels: list[_Level] = []

    def run(self, command: Expression) -> None:
        name = command.listed("a command in parentheses", least=1)[0]
        if name.text not in self._handlers:
            raise name.error(_UNSUPPORTED.get(name.text) or f"unknown command {name.symbol('a command')}")
        self._handlers[name.text](command)

    def current(self, offset: int, *query: Assertion) -> Question:
        if not self._assertions:
            raise Mistake(offset, "there is nothing to solve: no assertion or rule is in force")
        return Question(tuple(self._signature.predicates.values()), (*self._assertions, *query))

    def _ask(self, command: Expression, *query: Assertion) -> None:
        question = self.current(command.offset, *query)
        if self.question is None:
            self.question = question
        elif {each[:2] for each in question.assertions} != {each[:2] for each in self.question.assertions}:
            raise command.error(f"this {command.head} asks a second question, and a script may ask only one")

    def _check_sat(self, command: Expression) -> None:
        command.listed("(check-sat)", 1)
        self._ask(command)

    def _get_model(self, command: Expression) -> None:
        self.wants_model = True

    def _push(self, command: Expression) -> None:
        if depth := _depth(command):
            self._levels.append(_Level(depth, self._signature.copy(), dict(self._variables), len(self._assertions)))

    def _pop(self, command: Expression) -> None:
        depth = _depth(command)
        while depth > 0:
            if not self._levels:
                raise command.error("this pop has no push to undo")
            level = self._levels.pop()
            self._signature, self._variables = level.signature.copy(), dict(level.variables)
            del self._assertions[level.assertions :]
            depth -= level.depth
            if depth < 0:
                self._levels.append(level._replace(depth=-depth))

    def _reset_assertions(self, command: Expression) -> None:
        """Keeps the declarations made before any `push`, as Z3 does."""
        if self._levels:
            self._signature, self._variables = self._levels[0].signature, self._levels[0].variables
        self._assertions, self._levels = [], []

    def _sorts(self, listed: Expression) -> list[Sort]:
        return [self._signature.sort(sort) for sort in listed.listed("a list of sorts")]

    def _declare_fun(self, command: Expression) -> None:
        _, name, params, result = command.listed("(declare-fun name (sorts) Bool)", 4)
        self._declare(name, self._sorts(params), self._signature.sort(result))

    def _declare_const(self, command: Expression) -> None:
        _, name, result = command.listed("(declare-const name Bool)", 3)
        self._declare(name, [], self._signature.sort(result))

    def _declare_rel(self, command: Expression) -> None:
        """Anything after the sorts chooses a representation in Z3."""
        _, name, params, *_ = command.listed("(declare-rel name (sorts))", least=3)
        self._declare(name, self._sorts(params), BOOL)

    def _declare(self, name: Expression, params: Sequence[Sort], result: Sort) -> None:
        if result is not BOOL:
            kind, remedy = ("function", "use a predicate") if params else ("constant", "bind it with forall")
            raise name.error(f"the uninterpreted {kind} {name.text} of sort {result} is not supported: {remedy}")
        if not params:
            self._check_not_variable(name)
        self._signature.declare_predicate(name, params)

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
        self._define(*command.listed("(define-fun name ((variable sort) ...) sort term)", 5)[1:])

    def _define_const(self, command: Expression) -> None:
        _, name, sort, body = command.listed("(define-const name sort term)", 4)
        self._define(name, Expression("(", name.offset, ()), sort, body)

    def _define(self, name: Expression, params: Expression, sort: Expression, written: Expression) -> None:
        elaborator = Elaborator(self._signature, {})
        variables, _ = elaborator.bind_variables(params)
        body = elaborator.sorted_term(written, self._signature.sort(sort))
        if not variables:
            self._check_not_variable(name)
        elif body.size > self._largest_definition and len(subterms([body])) > self._largest_definition:
            raise name.error(f"the definition of {name.text} expands to more than {MAX_EXPANSION:,} terms")

        def call(args: Sequence[Term]) -> Term:
            return body if list(args) == variables else substitute(body, dict(zip(variables, args, strict=True)))

        self._signature.declare(name, Function(tuple(variable.sort for variable in variables), body.sort, call))

    def _define_sort(self, command: Expression) -> None:
        _, name, listed, body = command.listed("(define-sort name (parameters) sort)", 4)
        params = [param.symbol("a sort parameter") for param in listed.listed("a list of sort parameters")]
        signature = self._signature
        example = signature.sort(body, dict.fromkeys(params, INT))
        general = SortFunction(len(params), lambda args: signature.sort(body, dict(zip(params, args, strict=True))))
        signature.declare_sort(name, general if params else SortFunction.constant(example))

    def _assert(self, command: Expression) -> None:
        formula = command.listed("(assert term)", 2)[1]
        assertion = _assertion(Elaborator(self._signature, self._variables), formula, command.offset, None)
        if self._variables:
            # Z3 reads them as constants there, which is not what a clause means by them.
            declared = {variable for [variable] in self._variables.values()}
            for variable in free_variables(*assertion.premises, assertion.conclusion):
                if variable in declared:
                    raise command.error(f"{variable.name} comes from declare-var, so it needs a rule, not an assert")
        self._assertions.append(assertion)

    def _rule(self, command: Expression) -> None:
        _, formula, *rest = command.listed("(rule term) or (rule term name)", least=2)
        if len(rest) > 1:
            raise rest[1].expected("the end of the rule")
        name = rest[0].name("the name of the rule") if rest else None
        self._assertions.append(_assertion(Elaborator(self._signature, self._variables), formula, command.offset, name))

    def _query(self, command: Expression) -> None:
        _, formula, *options = command.listed("(query predicate) or (query term)", least=2)
        if options and options[0].text[0] != ":":
            raise options[0].expected("an option such as :print-certificate")
        if predicate := self._signature.predicates.get(formula.text):
            reached = apply(predicate, [var(f"x{i}", sort) for i, sort in enumerate(predicate.sorts)])
        else:
            reached = Elaborator(self._signature, self._variables).sorted_term(formula)
        self._ask(command, Assertion((reached,), FALSE, command.offset, None))


def _depth(command: Expression) -> int:
    return command.listed(f"({command.head} numeral)", 2)[1].numeral() if len(command.items) > 1 else 1


def _assertion(elaborator: Elaborator, formula: Expression, offset: int, name: str | None) -> Assertion:
    """Take off the outer binders and implications, so that a clause is read just as it is written."""
    premises: list[Term] = []
    while True:
        items = formula.items
        if formula.head == "!":
            formula, label = annotated(formula)
            name = name or label
            continue
        if formula.head == "forall" and len(items) == 3:
            elaborator.bind_variables(items[1])
        elif formula.head == "let" and len(items) == 3:
            elaborator.bind_values(items[1])
        elif formula.head == "=>" and len(items) >= 3:
            premises += [elaborator.sorted_term(premise) for premise in elaborator.flattened("and", items[1:-1])]
        else:
            return Assertion(tuple(premises), elaborator.sorted_term(formula), offset, name)
        formula = items[-1]
