"""Proof terms for what an SMT solver would find valid. They leave Coq nothing to search for.

NOTE(refutations): the connectives and the atoms of the formulas are the variables of a search by resolution. Each
nogood that it starts from has a proof in Coq: a lemma on one connective, on one operator, or on a conjunction of
comparisons. Each step of the search becomes one application, and each nogood that it learns a `let`. The goal is always
`False`, where reasoning by cases needs no axiom.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial

from hflz_chc.coq.arithmetic import Arithmetic, is_comparison
from hflz_chc.coq.equalities import Equalities, is_equation
from hflz_chc.coq.instances import Instances
from hflz_chc.coq.meanings import meaning, parts
from hflz_chc.coq.resolution import Nogood, Search
from hflz_chc.coq.scopes import Fact, Scope, denied, instance, known
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.coq.statements.shapes import Assumption, binary, grouped, is_connective, put
from hflz_chc.evidence import Undecided
from hflz_chc.terms import BOOL, FALSE, INT, Predicate, Term

Definitions = Mapping[Predicate, tuple[Sequence[Term], Term]]
"""The parameters and the body of each predicate that Coq can unfold."""

_GATES = {
    "not": ("~ A", ["++", "--"]),
    "and": ("A /\\ B", ["+-.", "+.-", "-++"]),
    "or": ("A \\/ B", ["-+.", "-.+", "+--"]),
    "=": ("A <-> B", ["++-", "+-+", "-++", "---"]),
}
"""For each connective, the signs of itself and its operands that contradict each other."""

_CONTINUATION = 2
"""A function as an argument takes Coq as much stack as this many `let`s."""
_MOST_FORMULAS = 60_000


def unfolded(atom: Term, definitions: Definitions) -> Term:
    parameters, body = definitions[atom.predicate]
    return put(body, dict(zip(parameters, atom.args, strict=True)))


def implication(
    document: Document,
    premises: Sequence[Term],
    conclusion: Term,
    variables: Mapping[Term, str],
    definitions: Definitions | None = None,
) -> str:
    """Text of type `premise -> ... -> conclusion`, each as `document.prop` prints it. Raises `Untranslatable`.

    It adds lemmas to the document, so call it before adding the text that will hold the result.
    """
    names = [f"g'{i}" for i in range(len(premises))]
    binders = [f"({name} : {document.prop(each, variables)})" for name, each in zip(names, premises, strict=True)]
    text = concluded(document, list(map(known, premises, names)), conclusion, variables, definitions)
    return f"(fun {' '.join(binders)} =>\n  {text})" if premises else f"({text})"


def concluded(
    document: Document,
    facts: Sequence[Fact],
    conclusion: Term,
    variables: Mapping[Term, str],
    definitions: Definitions | None = None,
) -> str:
    """A proof of a conclusion that is `stable`."""
    if conclusion.op == "not":
        text = refutation(document, [*facts, known(conclusion.args[0], "g'n")], variables, definitions)
        return f"(fun g'n : {document.prop(conclusion.args[0], variables)} =>\n  {text})"
    if conclusion is FALSE:
        return refutation(document, facts, variables, definitions)
    scope = Scope(document, variables)
    stable = scope.closed(f"dec'stable {scope.formula(conclusion)} {scope.decision(conclusion)}")
    text = refutation(document, [*facts, denied(conclusion, "g'n")], variables, definitions)
    return f"({stable}) (fun g'n =>\n  {text})"


def refutation(
    document: Document, facts: Iterable[Fact], variables: Mapping[Term, str], definitions: Definitions | None = None
) -> str:
    """Text of type `False`, from facts over the variables."""
    return Refuter(document, definitions or {}).run(facts, variables)


class Refuter:
    """For one refutation. The `hints` are witnesses to try for bound variables. It may unfold any call as it likes."""

    def __init__(
        self,
        document: Document,
        definitions: Definitions,
        hints: Mapping[Term, Term] | None = None,
        unfolding: Callable[[Term], Fact] | None = None,
    ) -> None:
        self._document, self._definitions, self._hints = document, definitions, hints or {}
        self._search = Search(self._check, self._extend)
        self._arithmetic = Arithmetic()
        self._instances = Instances(document, self._arithmetic, self._hints, unfolding)
        self._numbers: dict[Term, int] = {}
        self._formulas: list[Term] = [FALSE]
        self._comparisons: set[int] = set()
        self._relevant: dict[int, list[Term]] = {}
        self._meanings: dict[Term, list[Nogood]] = {}
        self._facts: dict[Nogood, Fact] = {}
        self._always: list[Nogood] = []
        self._search.required[0].append(self._always)
        self._calm = 0
        self._equations: set[int] = set()
        self._equalities = Equalities(())
        self._solvable: set[int] = set()

    def witnesses(self, atom: Term) -> Sequence[Term]:
        """Variables that facts may mention, and that satisfy the body of this ∃ if any do."""
        self._require(self._instances.chosen(atom, True))
        return self._instances.witnesses[atom]

    def run(self, facts: Iterable[Fact], variables: Mapping[Term, str]) -> str:
        self._require(facts)
        try:
            conflict = self._search.refutation()
        except Undecided as error:
            raise Untranslatable(f"no proof for Coq was found: {error}") from error
        if conflict is None:
            raise Untranslatable("no proof for Coq was found for a condition that needs more than cases and instances")
        choices = self._instances.choices
        names = {**variables, **{each: each.name for choice in choices for each in choice.variables}}
        writer = _Writer(Scope(self._document, names), self._search, self._facts, self._formulas, self._numbers)
        text = writer.text(conflict, _CONTINUATION * len(choices))
        openings = []
        for chosen, hypothesis, opening in choices:
            scope = Scope(self._document, names)
            openings.append(f"{scope.closed(opening(scope))} (fun {' '.join(x.name for x in chosen)} {hypothesis} =>")
        return "\n  ".join([*openings, text]) + ")" * len(choices)

    def _require(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            self._always.append(self._added(fact))

    def _nogood(self, fact: Fact) -> Nogood:
        nogood = Nogood([self._number(formula) * (1 if sign else -1) for formula, sign in fact.assumptions])
        self._facts[nogood] = fact
        return nogood

    def _added(self, fact: Fact) -> Nogood:
        nogood = self._nogood(fact)
        self._search.add(nogood)
        return nogood

    def _number(self, formula: Term) -> int:
        """Formulas that Coq sees as one have one number."""
        if formula in self._numbers:
            return self._numbers[formula]
        if formula.op == "apply" and formula.predicate in self._definitions:
            number = self._number(unfolded(formula, self._definitions))
            return self._numbers.setdefault(formula, number)
        number = self._numbers[formula] = len(self._formulas)
        self._formulas.append(formula)
        if number > _MOST_FORMULAS:
            raise Untranslatable("a condition is too large for Coq")
        if is_connective(formula):
            self._gate(formula, number)
        elif formula.op == "const":
            self._added(instance(lambda: [(formula, not formula.data)], [], "tauto"))
        else:
            self._atom(formula, number)
        return number

    def _gate(self, formula: Term, number: int) -> None:
        top = binary(formula)
        for signs in _GATES[top.op][1]:
            pairs = zip([formula, *top.args], signs, strict=True)
            assumptions = tuple([(each, sign == "+") for each, sign in pairs if sign != "."])
            nogood = self._added(Fact(assumptions, partial(_gate_proof, top, signs)))
            if len(assumptions) > 2:
                self._search.required[nogood.literals[0]].append([nogood])

    def _atom(self, atom: Term, number: int) -> None:
        if is_comparison(atom):
            self._comparisons |= {number, -number}
        elif is_equation(atom):
            self._equations |= {number, -number}
        found = self._relevant[number] = _closure(atom)
        groups = [self._meaning(each) for each in found if each.op != "var" or each.sort is BOOL or each.sort.group]
        self._search.required[number] += groups
        self._search.required[-number] += groups
        if atom.op == "exists" and all(each in self._hints for each in atom.data):
            for fact in self._instances.witnessing(atom, [self._hints[each] for each in atom.data]):
                self._search.required[-number].append([self._added(fact)])

    def _meaning(self, term: Term) -> list[Nogood]:
        if term not in self._meanings:
            nogoods = self._meanings[term] = []
            nogoods += [self._added(each) for each in meaning(term, self._document)]
            if term.sort is BOOL:
                nogoods.append(Nogood([self._number(term), -self._number(term)]))
        return self._meanings[term]

    def _assumption(self, literal: int) -> Assumption:
        return self._formulas[abs(literal)], literal > 0

    def _check(self, literals: Sequence[int], is_final: bool) -> Nogood | None:
        """The longer no conflict is found, the more rarely it looks for one."""
        self._calm += 1
        if not is_final and self._calm.bit_count() > 1:
            return None
        self._equalities = Equalities([self._assumption(each) for each in literals if each in self._equations])
        compared = [each for each in literals if each in self._comparisons]
        fact = self._equalities.conflict()
        if not fact and (is_final or not self._solvable.issuperset(compared)):
            fact = self._arithmetic.conflict([self._assumption(each) for each in compared])
            self._solvable = self._solvable if fact else set(compared)
        if fact:
            self._calm = 0
        return fact and self._nogood(fact)

    def _value(self, term: Term) -> Hashable:
        """In the solution of the last check. Arrays differ unless they are one term."""
        if term.sort is BOOL:
            return self._numbers.get(grouped(term)) in self._search.levels
        return self._arithmetic.value(term) if term.sort is INT else self._equalities.value(term)

    def _extend(self) -> None:
        literals = [each for each in self._search.trail if abs(each) in self._relevant]
        terms = list(dict.fromkeys(term for each in literals for term in self._relevant[abs(each)]))
        atoms = [self._assumption(each) for each in literals]
        facts = self._instances.broken(atoms, terms, self._value)
        for fact in facts:
            self._always.append(self._added(fact))
            self._open(fact.assumptions[-1][0], not fact.assumptions[-1][1], set())

    def _open(self, formula: Term, sign: bool, seen: set[Assumption]) -> None:
        """Names the witnesses inside a formula at once, which spares a round of the search for each."""
        formula = self._formulas[self._number(formula)]
        if (formula, sign) not in seen:
            seen.add((formula, sign))
            if formula.op in ("and", "or", "not"):
                for each in formula.args:
                    self._open(each, sign != (formula.op == "not"), seen)
            for fact in self._instances.chosen(formula, sign) if formula.op == "exists" else ():
                self._always.append(self._added(fact))
                self._open(fact.assumptions[-1][0], True, seen)


def _closure(atom: Term) -> list[Term]:
    found, stack = {atom: None}, [atom]
    while stack:
        new = [each for each in parts(stack.pop()) if each not in found]
        found |= dict.fromkeys(new)
        stack += new
    return list(found)


def _gate_proof(top: Term, signs: str, scope: Scope) -> str:
    texts = zip([f"({_GATES[top.op][0]})", "A", "B"], signs, strict=False)
    premises = " -> ".join(text if sign == "+" else f"~ {text}" for text, sign in texts if sign != ".")
    name = scope.document.auxiliary(f"forall {'A B'[: 2 * len(top.args) - 1]} : Prop, {premises} -> False", "tauto")
    return " ".join([name, *[scope.formula(each) for each in top.args]])


class _Writer:
    """Writes the steps on which a conflict rests. A proof of literal 7 is `h'7`, and one of -7 is `n'7`."""

    def __init__(
        self,
        scope: Scope,
        search: Search,
        facts: Mapping[Nogood, Fact],
        formulas: Sequence[Term],
        numbers: Mapping[Term, int],
    ) -> None:
        self._scope, self._search, self._facts = scope, search, facts
        self._formulas, self._numbers = formulas, numbers
        self._proofs: dict[Nogood, str] = {}
        self._depth = 0

    def text(self, conflict: Nogood, depth: int) -> str:
        text = self._chain(self._needed(conflict), conflict, "\n  ", depth)
        return self._scope.closed(text, self._depth)

    def _needed(self, conflict: Nogood) -> list[tuple[int, Nogood]]:
        """In the order of their derivation: literals with their reasons, and learnt nogoods with 0."""
        search = self._search
        steps: dict[tuple[int, Nogood], int] = {}
        stack = [(0, conflict), *[(each, search.reasons[each]) for each in conflict.literals]]
        while stack:
            literal, nogood = step = stack.pop()
            if step in steps:
                continue
            steps[step] = search.times[literal] if literal else nogood.time
            if literal:
                stack.append((0, nogood))
                outer = [each for each in nogood.literals if each != -literal]
            elif nogood.conflict:
                inner = {*nogood.literals, *[sign * each for each, _ in nogood.steps for sign in (1, -1)]}
                used = [nogood.conflict, *[reason for _, reason in nogood.steps]]
                stack += [(0, each) for each in used]
                outer = [each for reason in used for each in reason.literals if each not in inner]
            else:
                continue
            stack += [(each, search.reasons[each]) for each in outer]
        return sorted((step for step, time in steps.items() if time), key=steps.__getitem__)

    def _chain(self, steps: Sequence[tuple[int, Nogood]], conflict: Nogood, gap: str, depth: int) -> str:
        openings, closings = [], []
        for literal, nogood in steps:
            depth += _CONTINUATION if literal > 0 else 1
            if not literal:
                assert nogood.conflict
                body = self._chain(nogood.steps, nogood.conflict, "\n    ", depth + _CONTINUATION)
                openings.append(f"let c'{nogood.time} := fun {self._binders(nogood.literals)} =>\n    {body} in")
            elif literal < 0:
                openings.append(f"let n'{-literal} := fun {self._binders([-literal])} => {self._use(nogood)} in")
            else:
                names, position = [_name(each) for each in nogood.literals], nogood.literals.index(-literal)
                openings.append(" ".join([self._proof(nogood), *names[:position], f"(fun h'{literal} =>"]))
                closings.append(" ".join([")", *names[position + 1 :]]))
        self._depth = max(self._depth, depth)
        return gap.join([*openings, self._use(conflict)]) + "".join(reversed(closings))

    def _binders(self, literals: Iterable[int]) -> str:
        return " ".join(f"({_name(x)} : {self._scope.assumed((self._formulas[abs(x)], x > 0))})" for x in literals)

    def _use(self, nogood: Nogood) -> str:
        return " ".join([self._proof(nogood), *map(_name, nogood.literals)])

    def _proof(self, nogood: Nogood) -> str:
        if nogood.conflict:
            return f"c'{nogood.time}"
        if nogood not in self._proofs:
            fact = self._facts[nogood]
            text = fact.proof(self._scope)
            if len(fact.assumptions) > len(nogood.literals):
                names = [_name(self._numbers[each] * (1 if sign else -1)) for each, sign in fact.assumptions]
                text = f"(fun {self._binders(nogood.literals)} => {text} {' '.join(names)})"
            self._proofs[nogood] = text
        return self._proofs[nogood]


def _name(literal: int) -> str:
    return f"h'{literal}" if literal > 0 else f"n'{-literal}"
