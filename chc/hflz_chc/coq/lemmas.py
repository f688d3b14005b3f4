"""The lemmas of a proof by induction. Each follows from the instances that it lists, and from those alone."""

from collections.abc import Mapping, Sequence

from hflz_chc.coq.document import Document, Untranslatable
from hflz_chc.coq.functions import Functions
from hflz_chc.coq.scopes import Fact, Scope, Theorem
from hflz_chc.coq.shapes import below, junction, negation, put, same, size
from hflz_chc.coq.validity import concluded
from hflz_chc.proofs import Lemma, Measure, Proof
from hflz_chc.terms import INT, Sort, Term, free_variables, num, var

_STRONG = (
    "forall r'0 : Z -> Prop, (forall v'0, (forall u'0, u'0 < v'0 -> 0 <= v'0 -> r'0 u'0) -> r'0 v'0) -> "
    "forall v'0, r'0 v'0"
)
_BY_COUNTING = (
    "intros r'0 h'0 v'0; assert (h'1 : forall k'0 v'1, v'1 < Z.of_nat k'0 -> r'0 v'1) by "
    "(induction k'0 as [| k'0 h'2]; intros; apply h'0; intros; [lia | apply h'2; lia]); "
    "apply (h'1 (S (Z.to_nat v'0))); lia"
)


def numeric(measure: Measure) -> list[Term]:
    """Integers that fall wherever the measure does."""
    if any(each.sort is not INT and (not each.sort.group or each.sort.is_opaque) for each in measure):
        raise Untranslatable("a measure that is no integer and no value of a datatype has no translation to Coq")
    return [each if each.sort is INT else size(each) for each in measure]


def lower(new: Sequence[Term], old: Sequence[Term]) -> Term:
    """In lexicographic order, where only a number that is not negative can fall."""
    first = junction("and", [negation(below(old[0], new[0])), below(num(0), old[0])])
    if len(new) == 1:
        return first
    return junction("or", [first, junction("and", [same(new[0], old[0]), lower(new[1:], old[1:])])])


def principle(document: Document, sorts: Sequence[Sort], length: int) -> str:
    """Induction over values of the sorts. It takes a relation on them, then `length` measures, and then the step."""
    olds, news = [{var(f"{x}'{i}", sort): f"{x}'{i}" for i, sort in enumerate(sorts)} for x in "vu"]
    old, new, arrow = " ".join(olds.values()), " ".join(news.values()), " -> ".join(map(document.sort, sorts))
    steps = range(length)
    before, after = [{var(f"{x}{i}"): f"(m'{i} {x})" for i in steps} for x in (old, new)]
    order = document.prop(lower(list(after), list(before)), before | after)
    step = f"forall {document.binders(olds)}, (forall {document.binders(news)}, {order} -> r'0 {new}) -> r'0 {old}"
    measures, levels = " ".join(f"m'{i}" for i in steps), " ".join(f"z'{i}" for i in steps)
    statement = f"forall (r'0 : {arrow} -> Prop) ({measures} : {arrow} -> Z), ({step}) -> forall {old}, r'0 {old}"
    equations = "".join(f"m'{i} {old} = z'{i} -> " for i in steps)
    strong, pattern = document.auxiliary(_STRONG, _BY_COUNTING), "[h'1 h'2]"
    for i in steps[1:]:
        pattern = f"[[h'1 h'2] | [e'{i} {pattern}]]"
    nested = "".join(f"intro z'{i}; pattern z'{i}; apply {strong}; clear z'{i}; intros z'{i} k'{i}; " for i in steps)
    reached = list(after.values())
    cases = " | ".join(
        f"refine (k'{i} {reached[i]} _ _ {' '.join(reached[i + 1 :])} {new}{' _' * length}); lia" for i in steps
    )
    tactic = (
        f"intros r'0 {measures} h'0; assert (g'0 : forall {levels} {old}, {equations}r'0 {old}); "
        f"[{nested}intros {old}{' ?' * length}; apply h'0; intros {new} {pattern}; [{cases}] "
        "| intros; eapply g'0; reflexivity]"
    )
    return document.auxiliary(statement, tactic)


class Lemmas:
    """Adds the lemmas of a proof. Its facts are numbered after the `assumptions`."""

    def __init__(self, document: Document, functions: Functions, assumptions: Sequence[Theorem], proof: Proof) -> None:
        self._document, self._functions = document, functions
        self.facts = list(assumptions)
        for number, lemma in enumerate(proof.lemmas, 1):
            self.facts.append(self._add(lemma, f"lemma_{number}"))

    def _add(self, lemma: Lemma, name: str) -> Theorem:
        document = self._document
        if lemma.candidates:
            raise Untranslatable("a proof about a quantifier inside a formula has no translation to Coq")
        measure = numeric(lemma.measure) if lemma.hypotheses else []
        names = document.bind(free_variables(lemma.formula, *measure))
        facts = [self._functions.unfolding(each) for each in lemma.unfolded]
        facts += [self.facts[number].at(values) for number, values in lemma.uses]
        if not (measure and names):
            return Theorem.added(document, name, lemma.formula, names, concluded(document, facts, lemma.formula, names))
        facts += [hypothesis(lemma.formula, list(names), measure, values) for values in lemma.hypotheses]
        proof = by_induction(document, lemma.formula, names, measure, concluded(document, facts, lemma.formula, names))
        return Theorem.added(document, name, lemma.formula, names, proof)


def by_induction(
    document: Document, formula: Term, names: Mapping[Term, str], measure: Sequence[Term], step: str
) -> str:
    """A proof of the formula, from one that may use each `hypothesis`."""
    binders, variables = document.binders(names), " ".join(names.values())
    functions = [document.prop(formula, names), *[document.value(each, names) for each in measure]]
    start = principle(document, [each.sort for each in names], len(measure))
    return " ".join(
        [start, *[f"(fun {binders} => {x})" for x in functions], f"(fun {variables} g'i =>\n  {step})", variables]
    )


def hypothesis(formula: Term, variables: Sequence[Term], measure: Sequence[Term], values: Mapping[Term, Term]) -> Fact:
    falls, claim = lower([put(each, values) for each in measure], measure), put(formula, values)

    def proof(scope: Scope) -> str:
        args = " ".join(scope.value(values.get(each, each)) for each in variables)
        return f"(fun (h'0 : {scope.formula(falls)}) (n'0 : ~ {scope.formula(claim)}) => n'0 (g'i {args} h'0))"

    return Fact(((falls, True), (claim, False)), proof)
