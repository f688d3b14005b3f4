"""Proofs that the clauses have no model: any predicates that satisfy them hold of each atom of a derivation.

Each atom is proved under a double negation, which is all that the contradiction at the end needs.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from hflz_chc.coq.scopes import Fact, Scope, is_decidable, known
from hflz_chc.coq.statements.clauses import Statement, premises, wrapped
from hflz_chc.coq.statements.document import comment
from hflz_chc.coq.statements.shapes import below, negation, put, same, with_args
from hflz_chc.coq.validity import refutation
from hflz_chc.evidence import ROUND, Derivation, Inference, Loop
from hflz_chc.terms import FALSE, TRUE, Term, add, apply, free_variables, num, substitute, substitute_all, subterms
from hflz_chc.terms.arithmetic import is_partial

_DEEPEST = 50
"""Of inferences in one lemma."""

_INDUCTION = (
    "forall (r'0 : Z -> Prop) (v'0 : Z), (0 <=? v'0) = true -> r'0 0 -> "
    "(forall v'1, 0 <= v'1 -> v'1 + 1 <= v'0 -> r'0 v'1 -> r'0 (v'1 + 1)) -> r'0 v'0"
)
_BY_INDUCTION = (
    "intros r'0 v'0 h'0 h'1 h'2; apply (natlike_ind (fun v'1 => v'1 <= v'0 -> r'0 v'1)); [auto | | lia | lia]; "
    "intros v'1 h'3 h'4 h'5; apply h'2; [| | apply h'4]; lia"
)


def prove_derivation(statement: Statement, derivation: Derivation) -> None:
    _Replay(statement).run(derivation.inferences)


def _is_literal(term: Term) -> bool:
    return all(each.op in ("const", "construct") for each in subterms([term]))


class _Replay:
    def __init__(self, statement: Statement) -> None:
        self._statement, self._document = statement, statement.document
        self._lemmas: list[str] = []
        self._rules: dict[int, str] = {}
        self._assumed: dict[int, str] = {}
        self._partial: dict[int, list[Term] | None] = {}
        self._free: dict[Term, str] = {}
        """A value for each variable that the derivation leaves open, since any will do."""
        self._heads: list[Term] = []
        self._proofs: list[str] = []

    def run(self, inferences: Sequence[Inference | Loop]) -> None:
        document, statement = self._document, self._statement
        earlier = [(each.premise,) if isinstance(each, Loop) else each.premises for each in inferences]
        uses, depths = Counter(number for each in earlier for number in each), list[int]()
        for number, each in enumerate(inferences):
            head, proof = self._loop(each) if isinstance(each, Loop) else self._inference(each)
            depths.append(1 + max([depths[premise] for premise in earlier[number]], default=0))
            if uses[number] != 1 or depths[-1] > _DEEPEST or "\n" in proof[:1]:
                proof, depths[-1] = self._lemma(f"fact_{number + 1}", f"~ ~ {self._text(head)}", proof), 0
            self._heads.append(head)
            self._proofs.append(proof)
        predicates = statement.problem.predicates
        section, last = (
            document.fresh("Derivation"),
            self._lemma("contradiction", "False", f"{self._proofs[-1]} (fun h'0 => h'0)"),
        )
        lines = [f"Section {section}.", *[f"Variable {each[1:-1]}." for each in statement.binders(predicates)]]
        lines += [f"Hypothesis {name} : {statement.claim(position)}." for position, name in self._assumed.items()]
        document.add(comment("The derivation that hflz found. Everything from here on is checked by Coq."))
        document.add("\n".join([*lines, "", *self._lemmas, f"End {section}."]))
        names = [*[document.symbols[each] for each in predicates]]
        names += [self._assumed.get(position, "_") for position in range(len(statement.clauses))]
        used = {atom.predicate for position in self._assumed for atom in statement.clauses[position].atoms}
        args = [*[document.symbols[each] for each in predicates if each in used], *self._assumed.values()]
        pattern = f"({' & '.join(names)})" if len(names) > 1 else names[0]
        proof = wrapped(f"intros {pattern}.\nexact ({last} {' '.join(args)}).")
        document.add(f"Theorem verdict : ~ statement.\nProof.\n{proof}\nQed.")

    def _lemma(self, name: str, claim: str, proof: str) -> str:
        name, using = (
            self._document.fresh(name),
            f" using {' '.join(self._assumed.values())}" if claim == "False" else "",
        )
        self._lemmas.append(f"Lemma {name} : {claim}.\nProof{using}. exact ({proof}). Qed.\n")
        return name

    def _names(self, *terms: Term) -> dict[Term, str]:
        for each in free_variables(*terms):
            if each not in self._free:
                self._free[each] = self._document.datatypes.example(each.sort)
        return self._free

    def _text(self, atom: Term) -> str:
        return self._document.prop(atom, self._names(atom))

    def _hypothesis(self, position: int) -> str:
        return self._assumed.setdefault(position, f"holds'{position + 1}")

    def _values(self, inference: Inference) -> dict[Term, Term]:
        return {each: inference.values.get(each, each) for each in self._statement.variables[inference.clause]}

    def _inference(self, inference: Inference) -> tuple[Term, str]:
        """Its conclusion, and a proof."""
        clause, values = self._statement.clauses[inference.clause], self._values(inference)
        head = FALSE if clause.head is None else substitute(clause.head, values)
        used = [(self._heads[each], self._proofs[each]) for each in inference.premises]
        if self._computes(inference, values, [head, *[atom for atom, _ in used]]):
            texts = [self._document.value(each, {}) for each in values.values()]
            return head, f"({' '.join([self._rule(inference.clause), *texts, *[proof for _, proof in used], 'I'])})"
        facts, reached = self._facts(inference, [atom for atom, _ in used])
        return head, self._concluded(facts, used, reached, head, self._names(*values.values()))

    def _computes(self, inference: Inference, values: Mapping[Term, Term], atoms: Sequence[Term]) -> bool:
        """Whether Coq finds by computing that the constraint holds, and that the arguments are those of the atoms."""
        position, clause = inference.clause, self._statement.clauses[inference.clause]
        if position not in self._partial:
            found = subterms([clause.constraint, *clause.atoms])
            is_plain = is_decidable(clause.constraint) and all(each.sort.kind != "Array" for each in found)
            self._partial[position] = [x for x in found if is_partial(x) or x.op == "field"] if is_plain else None
        if (risky := self._partial[position]) is None:
            return False
        terms = [*values.values(), *[arg for atom in atoms for arg in atom.args], *substitute_all(risky, values)]
        return all(each.op == "const" or _is_literal(each) for each in terms)

    def _rule(self, position: int) -> str:
        """The clause as a lemma whose last premise computes to `True` just if the constraint holds."""
        if position not in self._rules:
            document, clause = self._document, self._statement.clauses[position]
            names = self._statement.variables[position]
            scope, binders, args = Scope(document, names), document.binders(names), " ".join(names.values())
            decision = scope.closed(scope.decision(clause.constraint))
            test = document.fresh(f"{self._statement.names[position]}_test")
            document.add(
                f"Definition {test} {binders} : dec'0 ({document.prop(clause.constraint, names)}) :=\n  {decision}."
            )
            atoms = [f"~ ~ {document.prop(each, names)}" for each in (*clause.body, clause.head or FALSE)]
            parts = [*atoms[:-1], f"dec'true _ ({test} {args})", atoms[-1]]
            count = range(len(clause.body))
            checked = f" (dec'yes _ ({test} {args}) g't)" if clause.constraint is not TRUE else ""
            applied = " ".join([self._hypothesis(position), args, *[f"h'{i}" for i in count]])
            proof = f"g'n ({applied}{checked})"
            for i in count:
                proof = f"g'{i} (fun h'{i} => {proof})"
            self._rules[position] = self._lemma(
                f"{self._statement.names[position]}_rule",
                document.closed(names, " -> ".join(parts)),
                " ".join(["fun", args, *[f"g'{i}" for i in count], f"g't g'n => {proof}"]),
            )
        return self._rules[position]

    def _instance(self, position: int, values: Mapping[Term, Term]) -> tuple[Fact, Term]:
        """A clause at these values, and its head."""
        clause = self._statement.clauses[position]
        head = put(clause.head or FALSE, values)
        assumptions = [(put(each, values), True) for each in premises(clause)]

        def proof(scope: Scope) -> str:
            names = " ".join(f"h'{i}" for i in range(len(assumptions)))
            binders = [f"(h'{i} : {scope.assumed(each)})" for i, each in enumerate(assumptions)]
            applied = " ".join(
                [self._hypothesis(position), *[scope.value(values[x]) for x in clause.variables()], names]
            )
            return f"(fun {' '.join(binders)} (n'0 : ~ {scope.formula(head)}) => n'0 ({applied}))"

        return Fact((*assumptions, (head, False)), proof), head

    def _facts(self, inference: Inference, atoms: Sequence[Term]) -> tuple[list[Fact], Term]:
        """What leads from the atoms of its premises to its head, and that head."""
        values = self._values(inference)
        fact, head = self._instance(inference.clause, values)
        body = [put(each, values) for each in self._statement.clauses[inference.clause].body]
        return [fact, *[each for pair in zip(atoms, body, strict=True) for each in self._transport(*pair)]], head

    def _transport(self, source: Term, target: Term) -> list[Fact]:
        """What leads from an atom to one with equal arguments: first the arrays change, and then the others."""
        if source is target:
            return []
        pairs = list(zip(source.args, target.args, strict=True))
        middle = with_args(source, [new if new.sort.kind == "Array" else old for old, new in pairs])
        changed = [i for i, (old, new) in enumerate(pairs) if old is not new and new.sort.kind != "Array"]
        facts = []
        if middle is not source:
            position = self._statement.extensionality[source.predicate]
            clause = self._statement.clauses[position]
            assert clause.head is not None
            values = dict(zip([*clause.body[0].args, *clause.head.args], [*source.args, *middle.args], strict=True))
            fact, _ = self._instance(position, values)
            facts.append(fact._replace(assumptions=((source, True), fact.assumptions[1], (middle, False))))
        if changed:
            equations = [(same(*pairs[i]), True) for i in changed]
            proof = partial(self._replaced, middle, target, changed)
            facts.append(Fact(((middle, True), (target, False), *equations), proof))
        return facts

    def _replaced(self, source: Term, target: Term, changed: Sequence[int], scope: Scope) -> str:
        document, sorts = self._document, source.predicate.sorts
        old = [f"v'{i}" for i in range(len(sorts))]
        new = [f"u'{i}" if i in changed else each for i, each in enumerate(old)]
        binders = [f"({old[i]} : {document.sort(x)})" for i, x in enumerate(sorts)]
        binders += [f"({new[i]} : {document.sort(sorts[i])})" for i in changed]
        parts = [
            " ".join(["r'0", *old]),
            " ".join(["~ r'0", *new]),
            *[f"{old[i]} = {new[i]}" for i in changed],
            "False",
        ]
        claim = f"forall (r'0 : {self._statement.arity(source.predicate)}) {' '.join(binders)}, {' -> '.join(parts)}"
        args = [scope.value(each) for each in (*source.args, *[target.args[i] for i in changed])]
        return " ".join([document.auxiliary(claim, "intros; subst; auto"), document.symbols[source.predicate], *args])

    def _concluded(
        self,
        facts: Sequence[Fact],
        used: Sequence[tuple[Term, str]],
        reached: Term,
        head: Term,
        names: Mapping[Term, str],
    ) -> str:
        """A proof of the head, from the facts that lead to an equal atom from the `used` ones."""
        given = [Fact(((atom, False),), partial(_given, f"g'{i}")) for i, (atom, _) in enumerate(used)]
        given += [Fact(((head, True),), partial(_given, "g'n")), *self._transport(reached, head)]
        binders = [f"(g'{i} : ~ ~ {self._document.prop(atom, names)})" for i, (atom, _) in enumerate(used)]
        binders.append(f"(g'n : ~ {self._document.prop(head, names)})")
        text = refutation(self._document, [*facts, *given], names)
        return f"\n  ((fun {' '.join(binders)} =>\n  {text}) {' '.join(proof for _, proof in used)})"

    def _loop(self, loop: Loop) -> tuple[Term, str]:
        start, document = self._heads[loop.premise], self._document
        current, rounds = apply(start.predicate, loop.closed_form), num(loop.rounds)
        heads, facts = [current], []
        for each in loop.body:
            found, head = self._facts(each, [heads[premise] for premise in each.premises])
            heads.append(head)
            facts += found
        outer = self._names(start, current, *[value for each in loop.body for value in self._values(each).values()])
        inner, following = {**outer, ROUND: "i'0"}, add([ROUND, num(1)])
        facts += [known(below(num(0), ROUND), "g'low"), known(below(following, rounds), "g'high")]
        first, last = put(current, {ROUND: num(0)}), put(current, {ROUND: rounds})
        step = self._concluded(facts, [(current, "g'now")], heads[-1], put(current, {ROUND: following}), inner)
        base = self._concluded([], [(start, self._proofs[loop.premise])], start, first, outer)
        claim = f"(fun i'0 => {document.prop(negation(negation(current)), inner)})"
        induction = f"{document.auxiliary(_INDUCTION, _BY_INDUCTION)} {claim} {loop.rounds} eq_refl"
        proof = f"({induction} {base} (fun i'0 g'low g'high g'now => {step}))"
        head = substitute(current, {ROUND: rounds})
        return head, self._concluded([], [(last, proof)], last, head, outer)


def _given(name: str, _: Scope) -> str:
    return name
