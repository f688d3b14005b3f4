"""Well-founded induction along a measure."""

from collections.abc import Sequence

from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.coq.statements.shapes import below, junction, negation, same, size
from hflz_chc.evidence.proofs import Measure
from hflz_chc.terms import INT, Term, num, var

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


def principle(document: Document, arity: int, length: int) -> str:
    """A lemma that takes so many sets, a relation on them, `length` measures, and the step of an induction."""
    sets, old, new = [" ".join(f"{letter}'{i}" for i in range(arity)) for letter in "bvu"]
    arrow, steps = sets.replace(" ", " -> "), range(length)
    before, after = [{var(f"{x}{i}"): f"(m'{i} {x})" for i in steps} for x in (old, new)]
    order = document.prop(lower(list(after), list(before)), before | after)
    step = f"forall {old}, (forall {new}, {order} -> r'0 {new}) -> r'0 {old}"
    measures, levels = " ".join(f"m'{i}" for i in steps), " ".join(f"z'{i}" for i in steps)
    binders = f"({sets} : Set) (r'0 : {arrow} -> Prop) ({measures} : {arrow} -> Z)"
    equations = "".join(f"m'{i} {old} = z'{i} -> " for i in steps)
    strong, pattern = document.auxiliary(_STRONG, _BY_COUNTING), "[h'1 h'2]"
    for i in steps[1:]:
        pattern = f"[[h'1 h'2] | [e'{i} {pattern}]]"
    nested = "".join(f"intro z'{i}; pattern z'{i}; apply {strong}; clear z'{i}; intros z'{i} k'{i}; " for i in steps)
    reached = list(after.values())
    cases = [f"refine (k'{i} {reached[i]} _ _ {' '.join(reached[i + 1 :])} {new}{' _' * length}); lia" for i in steps]
    tactic = (
        f"intros {sets} r'0 {measures} h'0; assert (g'0 : forall {levels} {old}, {equations}r'0 {old}); "
        f"[{nested}intros {old}{' ?' * length}; apply h'0; intros {new} {pattern}; [{' | '.join(cases)}] "
        "| intros; eapply g'0; reflexivity]"
    )
    return document.auxiliary(f"forall {binders}, ({step}) -> forall {old}, r'0 {old}", tactic)
