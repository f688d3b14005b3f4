"""Finds a Coq script for `below f g`, where `f` and `g` are alike up to unfolding, arithmetic and tidying.

A goal is taken apart until it is a fact or a call. A call then follows from an assumed one by monotonicity. The search
is incomplete, and gives up by raising `Untranslatable`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import cast

from hflz.coq import choices
from hflz.coq.arithmetic import Arithmetic, Known
from hflz.coq.choices import Alternative
from hflz.coq.hypotheses import GUARD, Context, Hypothesis, Relation, ends, examples, is_used, projections
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import FALSE, data
from hflz.coq.statements.values import Call, Data, Every, Fact, Function, Prop, Some, Symbol, Value, force
from hflz.coq.statements.writing import Writer, indented, names_of
from hflz_chc import terms
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.smt.elimination import eliminate_quantifiers
from hflz_chc.terms import INT, Term
from hflz_chc.terms.term import BINDERS

Script = str | None
Then = Callable[[Context], Script]

_STEPS = 30_000
"""For one lemma."""
_MILLISECONDS_TO_ELIMINATE = 1000


def blocks(tactic: str, scripts: Sequence[str]) -> str:
    """The last goal goes on without braces, so that a chain of steps does not nest."""
    braced = [f"{{{indented(each)[1:]} }}" for each in scripts[:-1]]
    return "\n".join([tactic, *braced, *scripts[-1:]])


def each_of(tactic: str, scripts: Iterable[Script]) -> Script:
    """A tactic, and a script for each goal that it leaves."""
    found = every(scripts)
    return None if found is None else blocks(tactic, found)


def every(scripts: Iterable[Script]) -> list[str] | None:
    """Stops at the first that fails."""
    found = []
    for each in scripts:
        if each is None:
            return None
        found.append(each)
    return found


def after(tactic: str, script: Script) -> Script:
    return script and f"{tactic}\n{script}"


def _next_witness(goal: Some, context: Context) -> Sequence[Data]:
    return [each for each in context.witnesses[:1] if each.term.sort is goal.binders[0][1] and not goal.is_ghost]


def introduction(names: Sequence[str]) -> str:
    """`intros` alone would take a `let` for the next binder."""
    return f"hnf; intros {' '.join(names)}."


def conjunction(count: int) -> str:
    """The tactic that leaves a goal for each conjunct."""
    return f"refine {'(conj _ ' * (count - 1)}_{')' * (count - 1)}."


def cases_named(name: str, count: int) -> str:
    """The pattern that takes a disjunction apart."""
    return f"[{name} | " * (count - 1) + name + "]" * (count - 1)


class Prover:
    def __init__(self, document: Document) -> None:
        self.document, self.writer, self.arithmetic = document, Writer(document), Arithmetic(document)
        self._lemmas: dict[str, list[Relation]] = {}
        self._steps = 0
        self.is_typing = False
        """Whether all that is assumed of functions is their types."""
        self.middles: dict[str, Symbol] | None = None
        """While it is set, each function variable of a goal gets a monotone one below it, which is kept here."""
        self.special: Callable[[Function, Function, Context], Script] | None = None
        """Proves `below` where the lower side is a symbol that this class knows nothing about."""

    def lemma(self, name: str, claim: str, find: Callable[[], Script]) -> str:
        self._steps = 0
        if (script := find()) is None:
            raise Untranslatable(f"no proof in Coq was found for {name}")
        script, name = self.arithmetic.written(script), self.document.fresh(name)
        self.document.add(f"Lemma {name} : {claim}.\nProof.\n{indented(script)}\nQed.")
        return name

    def claim(self, lower: Function, upper: Function) -> str:
        return f"below {self.writer.shape(lower.type)} {self.writer.value(lower)} {self.writer.value(upper)}"

    def relate(self, lower: Symbol, upper: Symbol, proof: str) -> None:
        """Later proofs may use that the one is below the other."""
        self._lemmas.setdefault(upper.text, []).append(Relation(lower.sealed(), proof))

    def lowers(self, upper: Symbol, context: Context) -> list[Relation]:
        return [*[each for name, each in context.relations if name == upper.text], *self._lemmas.get(upper.text, ())]

    def below(self, lower: Function, upper: Function, context: Context = Context()) -> Script:  # noqa: B008
        if isinstance(lower, Symbol) and isinstance(upper, Symbol):
            for each in self.lowers(upper, context):
                if each.lower.text == lower.text:
                    return f"exact {each.proof}."
        if self.special and (script := self.special(lower, upper, context)) is not None:
            return script or None
        tactic, own, theirs, context = self.introduced(lower, context.focused()._replace(trail=(), witnesses=()))
        name, goal = self.arithmetic.name("H"), v.applied(upper, theirs)
        script = self.assume(Hypothesis(name, v.applied(lower, own), 0), context, lambda new: self.prove(goal, new))
        return after(f"{tactic}intros {name}.", script)

    def introduced(self, function: Function, context: Context) -> tuple[str, list[Value], list[Value], Context]:
        """Opens a goal `below`: the tactics, the arguments of its lower and its upper side, and the new context."""
        tactics, lowers, uppers = [], list[Value](), list[Value]()
        for base, type in zip(names_of(function), function.type.params, strict=True):
            lower = upper = self.arithmetic.variable(base, type)
            if isinstance(lower, Data):
                tactics.append(f"intros {lower.text} ? <-.")
            else:
                upper, proof = self.arithmetic.variable(base, type), self.arithmetic.name("M")
                assert isinstance(lower, Symbol) and isinstance(upper, Symbol)
                tactics.append(f"intros {lower.text} {upper.text} {proof}.")
                context = self.paired(context, lower, upper, proof)
            lowers.append(lower)
            uppers.append(upper)
        return "".join(f"{each} " for each in tactics), lowers, uppers, context

    def arguments_between(self, lowers: Sequence[Value], uppers: Sequence[Value], context: Context) -> list[str]:
        """What a proof of `below` takes, for the same data and for symbols that are known to be related."""
        words = []
        for lower, upper in zip(lowers, uppers, strict=True):
            if isinstance(lower, Symbol) and isinstance(upper, Symbol):
                proof = next(each.proof for each in self.lowers(upper, context) if each.lower.text == lower.text)
            else:
                proof = "eq_refl"
            words += [self.writer.value(lower), self.writer.value(upper), proof]
        return words

    def paired(self, context: Context, lower: Symbol, upper: Symbol, proof: str) -> Context:
        """For two variables that were just introduced."""
        context = context.related(lower, upper, proof)
        if self.middles is None:
            return context
        both = f"{self.writer.shape(lower.type)} {lower.text}"
        middle = self.middles[upper.text] = Symbol(f"(raised {both})", lower.type)
        context = context.related(lower, middle, f"(below_raised {both})")
        context = context.related(middle, middle, f"(raised_monotone {both})")
        return context.related(middle, upper, f"(raised_below {both} {upper.text} {proof})")

    def assume(self, hypothesis: Hypothesis, context: Context, then: Then) -> Script:
        facts, others, pending = [], [], [hypothesis]
        while pending:
            each = pending.pop()
            match prop := force(each.prop):
                case Fact():
                    facts += [Known(each.proof, prop)] if prop.term is not terms.TRUE else []
                case v.Both(parts):
                    pending += [Hypothesis(*part, each.position) for part in projections(each.proof, parts)][::-1]
                case _:
                    others.append(each._replace(prop=prop))
        context = context._replace(facts=(*context.facts, *facts))
        if facts and (proof := self.arithmetic.proof(context.facts, FALSE)):
            return f"destruct {proof}."
        if len(others) == 1 and isinstance(others[0].prop, v.Either | Some):
            return self._split(others[0], context, then)
        return then(context._replace(hypotheses=(*context.hypotheses, *reversed(others))))

    def _split(self, hypothesis: Hypothesis, context: Context, then: Then) -> Script:
        proof, prop, position, _ = hypothesis
        name = self.arithmetic.name("H")
        if isinstance(prop, Every):
            return self._with_counters(hypothesis, prop, context, then)
        if isinstance(prop, v.Either):
            scripts = (self.assume(Hypothesis(name, each, position), context, then) for each in prop.parts)
            return each_of(f"destruct {proof} as {cases_named(name, len(prop.parts))}.", scripts)
        assert isinstance(prop, Some)
        values = [self.arithmetic.data(*each) for each in prop.binders]
        if not prop.is_ghost and is_used(prop):
            context = context._replace(witnesses=(*context.witnesses, *values))
        script = self.assume(Hypothesis(name, prop.at(values), position), context, then)
        return after(f"destruct {proof} as ({' & '.join([*[each.text for each in values], name])}).", script)

    def _with_counters(self, hypothesis: Hypothesis, prop: Every, context: Context, then: Then) -> Script:
        """First shows that some values meet the guard, and then uses the hypothesis on those."""
        values, large = [self.arithmetic.data(*each) for each in prop.binders], self.arithmetic.data("large", INT)
        given, variables = cast(v.Given, prop.at(values)), [each.term for each in values]
        bounds = [data(self.document, each) for each in choices.lower_bounds(given.guard.term, variables)]
        exceeding, met = self.arithmetic.name("H"), self.arithmetic.name("H")
        limits = [Fact(terms.le(x.term, large.term), f"{x.text} <= {large.text}") for x in bounds]
        wanted = Some(prop.binders, lambda chosen: cast(v.Given, prop.at(chosen)).guard)
        tried = choices.counter_values(given.guard.term, variables, large.term)
        wanted.tries = [[data(self.document, each) for each in case] for case in tried]
        known = Hypothesis(exceeding, v.both([*limits, Fact(terms.TRUE, "True")]), 0)
        first = self.assume(known, context.focused(), lambda new: self.prove(wanted, new))
        names = [*[each.text for each in values], met]
        instance = Hypothesis(f"({' '.join([hypothesis.proof, *names])})", given.body, hypothesis.position)
        context = context._replace(facts=(*context.facts, Known(met, given.guard)))
        if first is None or (rest := self.assume(instance, context, then)) is None:
            return None
        digits = "".join(f"(digit {each.text} " for each in bounds) + "zeros" + ")" * len(bounds)
        opening = f"destruct (some_exceeds {digits}) as ({large.text} & {exceeding})."
        return blocks(f"assert ({self.writer.prop(wanted)}) as ({' & '.join(names)}).", [f"{opening}\n{first}", rest])

    def prove(self, goal: Prop, context: Context) -> Script:
        self._steps += 1
        if self._steps > _STEPS:
            raise Untranslatable("the search for a proof in Coq took too many steps")
        match goal := force(goal):
            case Fact():
                return self._fact(goal, context) or self._stuck(goal, context)
            case Call():
                return self._call(goal, context) or self._stuck(goal, context)
            case v.Both(parts):
                scripts = (self.prove(each, context) for each in parts)
                return each_of(conjunction(len(parts)), scripts)
            case v.Given(guard, body):
                name = self.arithmetic.name("H")
                script = self.assume(Hypothesis(name, guard, 0), context, lambda new: self.prove(body, new))
                return after(introduction([name]), script)
            case Every():
                values = [self.arithmetic.data(*each) for each in goal.binders]
                if goal.subject is None and is_used(goal):
                    context = context._replace(trail=(*context.trail, *values))
                script = self.prove(goal.at(values), context)
                return after(introduction([each.text for each in values]), script) if values else script
            case v.Rule(_, _, premise):
                return self._along((goal,), self.prove(premise, context), context)
            case Some() if not goal.tries:
                return self._exists(goal, context)
        return self._cases(goal, context) or self._choose(list(choices.alternatives(goal)), goal, context)

    def _along(self, way: choices.Way, script: Script, context: Context) -> Script:
        for each in reversed(way if script else ()):
            if isinstance(each, str):
                script = after(each, script)
            elif (scripts := every(self.below(*pair, context) for pair in each.below)) is None or script is None:
                return None
            else:
                script = blocks(each.script(), [*scripts, script])
        return script

    def _discharged(self, end: Hypothesis, context: Context) -> Hypothesis | None:
        """If its guards hold."""
        proof = end.proof
        for guard in end.guards:
            if (shown := self.arithmetic.proof(context.facts, guard)) is None:
                return None
            proof = proof.replace(GUARD, shown, 1)
        return Hypothesis(proof, end.prop, end.position)

    def _fact(self, goal: Fact, context: Context) -> Script:
        proof = self.arithmetic.proof(context.facts, goal)
        if proof is None:
            found = [each for each in ends(self.document, context) if isinstance(each.prop, Fact)]
            same = [each for each in found if cast(Fact, each.prop).term is goal.term]
            for group in filter(None, (same, found)):
                usable = filter(None, [self._discharged(each, context) for each in group])
                facts = [*context.facts, *[Known(each.proof, cast(Fact, each.prop)) for each in usable]]
                if proof := self.arithmetic.proof(facts, goal):
                    break
        return proof and f"exact {proof}."

    def _calls_like(self, goal: Call, context: Context) -> list[tuple[Relation, Hypothesis]]:
        """Assumed calls of what is below the goal's head. Those with the same data come first."""
        lowers = {each.lower.text: each for each in self.lowers(cast(Symbol, goal.head), context)}
        wanted = v.data_among(goal.args)
        found = [
            (lowers[each.prop.head.text], each)
            for each in ends(self.document, context, lowers, wanted)
            if isinstance(each.prop, Call) and isinstance(each.prop.head, Symbol) and each.prop.head.text in lowers
        ]

        def differences(pair: tuple[Relation, Hypothesis]) -> int:
            given = v.data_among(cast(Call, pair[1].prop).args)
            return sum(x.term is not y.term for x, y in zip(given, wanted, strict=True))

        return sorted(found, key=differences)

    def _call(self, goal: Call, context: Context) -> Script:
        for relation, end in self._calls_like(goal, context):
            pairs = list(zip(cast(Call, end.prop).args, goal.args, strict=True))
            words = every(self._argument(*pair, context) for pair in pairs)
            if words is None or (usable := self._discharged(end, context)) is None:
                continue
            functions = [(x, y) for x, y in pairs if not isinstance(x, Data) and not isinstance(y, Data)]
            if (scripts := every(self.below(*pair, context) for pair in functions)) is not None:
                if not functions:
                    return f"exact ({' '.join([relation.proof, *words, usable.proof])})."
                # Unification finds the function arguments only if both heads are in sight.
                name = self.arithmetic.name("H")
                exposed = f"pose proof {usable.proof} as {name}. hnf in {name} |- *."
                return blocks(f"{exposed} refine ({' '.join([relation.proof, *words, name])}).", scripts)
        return None

    def _argument(self, lower: Value, upper: Value, context: Context) -> str | None:
        if not isinstance(lower, Data) or not isinstance(upper, Data):
            return "_ _ _"
        proof = self.arithmetic.proof(context.facts, self.arithmetic.equality(lower, upper))
        return proof and f"{lower.text} {upper.text} {proof}"

    def _positives(self, context: Context) -> Iterator[Hypothesis]:
        for each in ends(self.document, context):
            if not isinstance(each.prop, Fact | Call) and (usable := self._discharged(each, context)):
                yield usable

    def _cases(self, goal: Prop, context: Context, is_wanted: Callable[[Prop], bool] = bool) -> Script:
        """Takes one hypothesis apart, and forgets the others."""
        for each in self._positives(context):
            if is_wanted(each.prop) and (
                script := self._split(each, context.focused(), lambda new: self.prove(goal, new))
            ):
                return script
        return None

    def _stuck(self, goal: Prop, context: Context) -> Script:
        def has_one_case(prop: Prop) -> bool:
            conditions = [choices.plain_condition(each)[0] for each in prop.parts] if isinstance(prop, v.Either) else []
            return sum(not self.arithmetic.follows(context.facts, terms.not_(each)) for each in conditions) <= 1

        absurd = None if isinstance(goal, Fact) else after("exfalso.", self._fact(FALSE, context))
        return absurd or self._cases(goal, context, has_one_case)

    def _exists(self, goal: Some, context: Context) -> Script:
        tries: list[Sequence[Data]] = []
        inner = context
        if goal.is_ghost:
            tries += choices.ghost_values(
                self.document, goal, lambda call: [x for _, x in self._calls_like(call, context)]
            )
        elif not is_used(goal):
            tries.append(examples(self.document, goal))
        elif witness := _next_witness(goal, context):
            tries, inner = [witness], context._replace(witnesses=context.witnesses[1:])
        for values in {tuple(x.term for x in each): each for each in tries}.values():
            if script := self.prove(goal.at(values), inner):
                return after(choices.existing(values), script)
        return self._cases(goal, context) or after("exfalso.", self._fact(FALSE, context))

    def _choose(self, options: Sequence[Alternative], goal: Prop, context: Context) -> Script:
        """Proves an alternative whose condition holds, or else decides a condition and starts again."""
        is_typed = self.is_typing
        undecided: list[Term] = []
        for way, prop in options:
            condition = self._condition(prop, context, exact=False) if is_typed else self._guard_of(prop, context)
            if not self.arithmetic.follows(context.facts, condition):
                undecided += [] if self.arithmetic.follows(context.facts, terms.not_(condition)) else [condition]
            elif script := self._along(way, self.prove(prop, context), context):
                return script
        if not undecided and is_typed:
            exact = [self._condition(prop, context, exact=True) for _, prop in options]
            undecided = [
                x for x in exact if not any(self.arithmetic.follows(context.facts, y) for y in (x, terms.not_(x)))
            ]
        if not undecided:
            return after("exfalso.", self._fact(FALSE, context))
        (proof, *sides), name = self.arithmetic.cases(undecided[0]), self.arithmetic.name("H")
        scripts = (self.assume(Hypothesis(name, each, 0), context, lambda new: self.prove(goal, new)) for each in sides)
        return each_of(f"destruct {proof} as [{name} | {name}].", scripts)

    def _guard_of(self, prop: Prop, context: Context) -> Term:
        """What to decide before an alternative is compared with the hypotheses."""
        match prop := force(prop):
            case v.Given(guard, body):
                holds = self.arithmetic.follows(context.facts, guard.term)
                return self._guard_of(body, context) if holds else terms.not_(guard.term)
            case Some() if witness := _next_witness(prop, context):
                return choices.plain_condition(prop.at(witness))[0]
        return choices.plain_condition(prop)[0]

    def _condition(self, prop: Prop, context: Context, exact: bool) -> Term:
        def of_call(call: Call) -> Term:
            return terms.or_(terms.and_(x.term for x in each.guards) for _, each in self._calls_like(call, context))

        def quantified(term: Term) -> Term:
            found = eliminate_quantifiers(term, _MILLISECONDS_TO_ELIMINATE) if exact else term
            return terms.TRUE if found.has & BINDERS else found

        return choices.typed_condition(prop, of_call, quantified)
