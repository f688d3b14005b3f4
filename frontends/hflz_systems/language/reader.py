"""Reads a whole model: first its variables, then its actions, then what is said about its runs."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from hflz.syntax.lalr import Token
from hflz.temporal import properties as p
from hflz.temporal.models.model import Fairness, Model, Transition, Variable, at_transition, primed, taken, with_idle
from hflz.temporal.models.types import Type
from hflz.temporal.properties import Property
from hflz.temporal.syntax import Node, mistake, suggestion
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import InputError, Mistake, Source
from hflz_chc.terms import Term
from hflz_systems.language.actions import Risks, add_transitions, rules
from hflz_systems.language.checks import Checks
from hflz_systems.language.compounds import Case, Compounds
from hflz_systems.language.conditions import Condition, Conditions
from hflz_systems.language.document import Claim, Declared, Document, listed
from hflz_systems.language.expressions import TOP, Ambiguous
from hflz_systems.language.families import Demand, Family, at_step, free_variables, indexed
from hflz_systems.language.formulas import Formulas, TooEarly
from hflz_systems.language.parser import parse, parse_formula, words
from hflz_systems.language.scope import Definition, Scope, Unsized, speaks_of_step
from hflz_systems.language.variables import Declarations

T = TypeVar("T")


class UnknownSize(InputError):
    """The model is one for any number of processes."""


def read_model(source: Source, options: Mapping[str, str], omitted: Collection[Condition] = ()) -> Document:
    """Takes the options `set`, `free`, `free_all`, `assume` and `prefer`. Call it with Python's limits lifted."""
    with _located(source):
        return _Reader(source, options, omitted).read()


def read_start(source: Source, options: Mapping[str, str]) -> Model:
    """The model without its actions, whose guards may take long to read. It has all initial states of the model."""
    with _located(source):
        return _Reader(source, options, ()).start()


def read_family(source: Source, options: Mapping[str, str], opened: Collection[Type] = ()) -> Family:
    """With the `opened` types not spelled out, and neither those of unknown size."""
    with _located(source):
        return _Reader(source, options, (), opened).family()


@contextmanager
def _located(source: Source) -> Iterator[None]:
    try:
        yield
    except Mistake as error:
        if isinstance(error, Unsized):
            raise UnknownSize(error.message, source.name, *source.position(error.offset)) from None
        raise source.error(error.offset, error.message) from None


class _Reader:
    def __init__(
        self,
        source: Source,
        options: Mapping[str, str],
        omitted: Collection[Condition],
        opened: Collection[Type] | None = None,
    ) -> None:
        self._source, self._options = source, options
        self._scope = Scope(opened)
        self._formulas = Formulas(self._scope, source.text)
        self._conditions = Conditions(source, omitted)
        nodes, self._names = parse(source.text)
        self._nodes = [node for node in nodes if self._keeps(node)]
        self._risks: list[Risks] = []
        self._checks = Checks(source, self._formulas)
        self._initial: list[Term] = []
        self._restrictions: list[Term] = []
        self._recurrences: list[Term] = []
        self._assumed: list[Property] = []
        self._action_places: dict[str, Token] = {}

    def read(self) -> Document:
        declarations = self._declarations()
        self._read_initial()
        actions, hard = self._read_steps()
        self._check_definitions()
        soft = [read() for read in self._assumptions("prefer")]
        specs = [self._spec(node) for node in self._of("spec")]
        self._require_distinct_names()
        initial, assumed = terms.and_(self._initial), p.junction("and", self._assumed)
        model = Model(
            self._scope.variables, initial, self._scope.transitions, self._fairness(), self._recurrences, assumed
        )
        text = " ".join(words(self._source.text))
        tables, labels = declarations.tables, self._formulas.labels
        return Document(
            model,
            specs,
            hard,
            soft,
            actions,
            tables,
            labels,
            text,
            self._conditions.kept,
            self._checks.named(),
            declarations.constants,
        )

    def start(self) -> Model:
        """An assumption that speaks of an action is left out."""
        self._declarations()
        self._read_initial()
        self._scope.stage = "steps"
        for read in self._assumptions("assume"):
            with suppress(TooEarly, Mistake, InputError):
                self._assume(read())
        initial = terms.and_([*self._initial, *filter(self._is_state_term, self._restrictions)])
        return Model(self._scope.variables, initial, with_idle([]))

    def family(self) -> Family:
        """What is wrong with the model itself is left for `read` to find, at some size."""
        declarations, scope = self._declarations(), self._scope
        demands: dict[str, Demand | str] = {}
        obstacle = ""
        try:
            self._read_initial()
            self._read_steps()
        except Mistake as error:
            obstacle = f"{self._source.place(error.offset)}: {error.message}"
        except Undecided as error:
            obstacle = str(error)
        for node in self._of("spec") if not obstacle else ():
            try:
                demands[str(node.items[1])] = self._demand(node.items[2])[0]
            except Mistake as error:
                self._formulas.hazards.taken()
                demands[str(node.items[1])] = f"{self._source.place(error.offset)}: {error.message}"
        demands |= {each.key: Demand(each.formula, message=each.message) for each in self._checks.named().values()}
        cells = {indexed(cell)[0]: cell for table in declarations.tables.values() for cell in table.cells}
        names = {name: each if isinstance(each, Type) else None for name, each in scope.meanings.items()}
        typed = terms.and_([*declarations.typed, *[terms.le(*each.bounds) for each in scope.open if each.bounds]])
        initial = terms.and_(self._initial)
        return Family(
            scope.open, scope.variables, cells, scope.types, names, typed, initial, scope.transitions, demands, obstacle
        )

    def _keeps(self, node: Node) -> bool:
        is_condition = node.kind in ("init", "fairness") or (node.kind == "assumption" and node.items[0] is None)
        return not is_condition or self._conditions.keeps(node.start, self._formulas.quote(node))

    def _of(self, *kinds: str) -> list[Node]:
        return [node for node in self._nodes if node.kind in kinds]

    def _place(self, where: Node | Token) -> str:
        return self._source.place(where.start)

    def _outside(self, option: str, text: str, read: Callable[[Node], T]) -> T:
        """Read the formula or the value that an option gives."""
        self._formulas.text, self._checks.option = text, Source(f"--{option}", text)
        try:
            with _located(self._checks.option):
                found = read(parse_formula(text, self._names))
                self._checks.gather()
                return found
        finally:
            self._formulas.text, self._checks.option = self._source.text, None

    def _declarations(self) -> Declarations:
        given = [[part.strip() for part in item.split("=", 1)] for item in listed(self._options, "set")]
        if bad := [item[0] for item in given if len(item) < 2]:
            raise InputError(f"--set takes NAME=VALUE, not '{bad[0]}'")
        settings = {name: partial(self._outside, "set", text) for name, text in given}
        freed = listed(self._options, "free")
        unknown = None if "free_all" in self._options else freed
        declarations = Declarations(self._formulas, self._conditions, settings, unknown)
        for node in self._nodes:
            declarations.read(node)
            self._checks.gather()
        self._initial += declarations.initial
        for name in *settings, *freed:
            if name not in declarations.parameters:
                raise InputError(
                    f"there is no parameter `{name}`{suggestion(name, declarations.parameters)}", self._source.name
                )
            if name in settings and name in freed:
                raise InputError(f"`{name}` cannot be both set and free", self._source.name)
        return declarations

    def _is_state_term(self, term: Term) -> bool:
        return free_variables(term) <= {each.term for each in self._scope.variables}

    def _read_initial(self) -> None:
        """A state in which a condition has an index out of range counts as initial, so that the failure shows."""
        for node in self._of("init"):
            if not self._is_state_term(term := self._formulas.term(node.items[1], TOP)):
                raise mistake(node.items[1], "an initial condition cannot speak of the next state")
            self._checks.add(hazards := self._formulas.hazards.taken())
            self._initial.append(terms.or_([term, *[each.condition for each in hazards]]))

    def _read_steps(self) -> tuple[list[Declared], list[Claim]]:
        """The actions, and the hard assumptions."""
        self._read_actions()
        self._scope.stage = "steps"
        early: dict[int, Claim] = {}
        for i, read in enumerate(readers := self._assumptions("assume")):
            with suppress(TooEarly):
                early[i] = self._assume(read())
        actions = self._restrict_steps()
        if self._scope.is_family and self._assumed:
            self._scope.may_have_fewer_steps = True
            *steps, idle = self._scope.transitions
            self._scope.transitions = [*steps, idle._replace(guard=terms.TRUE)]
        self._scope.stage = "runs"
        return actions, [early.get(i) or self._assume(read()) for i, read in enumerate(readers)]

    def _read_actions(self) -> None:
        """Only the edges of one machine may share a name."""
        fair = {reference.items[0] for node in self._of("fairness") for reference in node.items[-1].items}
        for node in self._of("action", "flow", "machine"):
            earlier = set(self._scope.actions)
            for rule in rules(node, self._formulas):
                if rule.name in earlier:
                    raise mistake(rule.name, f"there is already an action `{rule.name}`")
                self._action_places.setdefault(str(rule.name), rule.name)
                self._risks += add_transitions(rule, self._formulas, fair=rule.name in fair)

    def _assumptions(self, option: str) -> list[Callable[[], Claim]]:
        def read(name: Token | None, place: str, node: Node) -> Claim:
            before = self._formulas.guards_read
            self._formulas.hazards.taken()
            formula = self._formulas.past.removed(self._formulas.formula(node, TOP), node)
            self._checks.gather()
            if not formula.is_linear:
                raise mistake(node, "an assumption speaks of each run, so it must be a formula of LTL")
            reads_guards = self._formulas.guards_read > before
            return Claim(str(name or self._formulas.quote(node)), formula, place, reads_guards=reads_guards)

        own = [node for node in self._of("assumption") if (node.items[0] is None) == (option == "assume")]
        texts = self._options.get(option, "").splitlines()
        if option == "assume":
            texts = [each for each in texts if self._conditions.keeps_option(option, each)]
        return [
            *[partial(read, node.items[-2], self._place(node), node.items[-1]) for node in own],
            *[partial(self._outside, option, text, partial(read, None, f"--{option}")) for text in texts],
        ]

    def _assume(self, claim: Claim) -> Claim:
        """What can be said of the first state or of each step becomes part of the system. The rest selects runs."""
        pending = list(p.conjuncts(claim.formula))
        for each in pending:
            body = each.args[1] if p.is_always(each) else p.TRUE
            if each.op == "atom" and self._is_state_term(each.data):
                self._initial.append(each.data)
            elif body.op == "and":
                pending += [p.always(part) for part in body.args]
            elif p.is_eventually(body) and body.args[1].op == "atom":
                self._recurrences.append(body.args[1].data)
            elif p.is_always(each) and body.op == "atom" and self._scope.stage == "steps":
                self._restrictions += terms.conjuncts(body.data)
            else:
                self._assumed.append(each)
        return claim

    def _restrict_steps(self) -> list[Declared]:
        scope = self._scope
        after = {each.term: primed(each.term) for each in scope.variables}
        at = at_step if scope.is_family else at_transition
        invariants = [each for each in self._restrictions if self._is_state_term(each)]
        steps = terms.and_([each for each in self._restrictions if each not in invariants])
        self._initial += invariants
        escapes = []
        for i, transition in enumerate(scope.transitions):
            updates, choices = transition.updates, [each.term for each in transition.choices]
            changed = {indexed(cell)[0] for cell in updates}
            touched = [each for each in invariants if not changed.isdisjoint(terms.free_variables(each))]
            wanted = terms.and_([transition.guard, steps, terms.substitute(terms.and_(touched), after)])
            guard = terms.and_([at(wanted, scope.variables, i, updates), *self._safe(i, transition)])
            ranges = [each for cell, value in updates.items() for each in self._range(cell, value)]
            ranges += [each for each in self._risks[i].limits if each is not terms.TRUE]
            escapes.append([(choices, terms.and_([guard, terms.not_(each)])) for each in ranges])
            guard = terms.and_([guard, *ranges])
            enabled = self._formulas.eliminated(choices, guard, self._action_places[transition.action])
            scope.transitions[i] = transition._replace(guard=guard, enabled=enabled)
        scope.transitions = with_idle(scope.transitions)
        # The idle step is taken even if it breaks an assumption. It repeats, so such a run is no run of the model.
        idle = len(scope.transitions) - 1
        breaks = terms.not_(at(steps, scope.variables, idle, {}))
        if terms.and_([scope.transitions[idle].guard, breaks]) is not terms.FALSE:
            self._recurrences.append(terms.not_(terms.and_([taken(idle), breaks])))
        return [
            Declared(
                name,
                self._place(self._action_places[name]),
                numbers,
                [each for i in numbers for each in escapes[i]],
                own,
            )
            for name, (numbers, own) in scope.actions.items()
        ]

    def _safe(self, number: int, transition: Transition) -> list[Term]:
        """A step with an index out of range is not taken. The state before it is a failure."""
        scope, hazards = self._scope, self._risks[number].hazards
        at, choices = at_step if scope.is_family else at_transition, [each.term for each in transition.choices]
        conditions = [at(each.condition, scope.variables, number, transition.updates) for each in hazards]
        for each, condition in zip(hazards, conditions, strict=True):
            used = [choice for choice in choices if choice in terms.free_variables(condition)]
            if (possible := self._formulas.eliminated(used, condition, each.node)) is not terms.FALSE:
                self._checks.add([each._replace(condition=possible)], transition.action)
        return [terms.not_(each) for each in conditions]

    def _range(self, cell: Term, value: Term) -> list[Term]:
        type = self._scope.types[indexed(cell)[0]]
        return [self._scope.everywhere(cell, each) for each in self._scope.fits(value, type)]

    def _check_definitions(self) -> None:
        """A mistake is reported even in one that is never used. Later ones tend to cover the earlier ones."""
        cells = self._formulas.cells
        for name, meaning in reversed(self._scope.meanings.items()):
            if isinstance(meaning, Definition) and name not in self._formulas.expanded:
                context = TOP
                for each, shape in self._formulas.binders(meaning.parameters, TOP):
                    types = [leaf.type for leaf in cells.leaves(shape, each)]
                    some = [terms.constant(type.domain[-1] if type.domain else 1, type.sort) for type in types]
                    context = context.binding(each, cells.value(shape, iter(some)))
                with suppress(Ambiguous):
                    self._formulas.expand(name, meaning, context)
        self._formulas.hazards.taken()

    def _fairness(self) -> list[Fairness]:
        found: dict[Fairness, None] = {}
        for node in self._of("fairness"):
            for reference in node.items[-1].items:
                instances: dict[tuple[Term, ...], list[tuple[int, Term]]] = {}
                for number, condition in self._formulas.matching(reference, TOP):
                    arguments = [each.term for each in self._scope.transitions[number].arguments]
                    instances.setdefault(tuple(each for each in arguments if each.op == "const"), []).append(
                        (number, condition)
                    )
                for each in instances.values():
                    enabled, fired = self._formulas.enabled(each, reference), self._formulas.fired(each)
                    if not self._is_state_term(enabled):
                        raise mistake(reference, "the arguments of a fair action cannot speak of a step")
                    weak = Fairness(terms.TRUE, terms.or_([terms.not_(enabled), fired]))
                    found[weak if node.items[0] is None else Fairness(enabled, fired)] = None
        self._checks.gather()
        return list(found)

    def _demand(self, body: Node) -> tuple[Demand, Node]:
        """Also gives the formula without the `forall`s at its head."""
        formulas, cases, unknowns = self._formulas, [Case(TOP)], list[Variable]()
        while body.kind == "quantifier" and body.items[0] == "forall" and len(cases) == 1:
            heads, outer = body.items[1], cases[0]
            among = [each.items[1:] for each in heads.items if each.kind == "among"]
            if any(rest or formulas.named_type(first, outer.context) is None for first, *rest in among):
                break
            bound = formulas.typed_names([(each.items[0].items, each.items[1]) for each in heads.items], outer.context)
            case, numbers, finite = formulas.opened(bound, outer.context)
            if speaks_of_step(case.condition):
                raise mistake(heads, "the bounds of a spec's `forall` cannot speak of a step")
            unknowns += [each._replace(frozen=True) for each in numbers]
            case = Case(case.context, terms.and_([outer.condition, case.condition]), outer.variables + case.variables)
            cases, body = (
                [case._replace(context=each) for each in formulas.instances(finite, case.context)],
                body.items[2],
            )
        formula = formulas.past.removed(p.junction("and", [formulas.formula(body, x.context) for x in cases]), body)
        Compounds.settle(formulas, 0, cases[0], body)
        self._checks.add(formulas.hazards.taken())
        return Demand(formula, unknowns, cases[0].condition), body

    def _spec(self, node: Node) -> Claim:
        name, before = node.items[1], self._formulas.guards_read
        (formula, unknowns, *_), body = self._demand(node.items[2])
        if not formula.is_linear:
            state = {each.term for each in (*self._scope.variables, *unknowns)}
            if (
                not set(terms.free_variables(*[each.data for each in p.subformulas(formula) if each.op == "atom"]))
                <= state
            ):
                raise mistake(
                    body, "primes and `fired` speak of a run's next step, so they belong to LTL; use AX or [action]"
                )
            if self._assumed:
                raise mistake(
                    name,
                    "a spec in CTL or the μ-calculus takes only assumptions of the forms `p`, `always p` and "
                    "`always eventually p`, and this model has another",
                )
        return Claim(str(name), formula, self._place(node), unknowns, self._formulas.guards_read > before)

    def _require_distinct_names(self) -> None:
        seen = set()
        for node in self._of("spec", "assumption"):
            if (name := node.items[-2]) in seen:
                raise mistake(name, f"there is already a spec or an assumption `{name}`")
            seen.update([name] if name else [])
