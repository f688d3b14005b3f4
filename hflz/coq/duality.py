"""Prove the negation of the statement from the goal of the dual formula."""

from collections.abc import Mapping
from functools import partial
from typing import cast

from hflz.coq.arithmetic import Known
from hflz.coq.coinduction import by_name
from hflz.coq.hypotheses import projections
from hflz.coq.prover import Prover, blocks, cases_named
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import FALSE
from hflz.coq.statements.systems import Stated, include
from hflz.coq.statements.values import Data, Fact, Function, Prop, Symbol, force
from hflz.coq.statements.writing import names_of
from hflz_chc.coq.statements.document import Untranslatable

_Held = tuple[str, Prop]
"""A proposition after its proof."""


def refute_by_dual(prover: Prover, stated: Stated, dual: Stated, lemma: str) -> str:
    """`lemma` proves the goal of the dual. Gives a script for `~ statement`."""
    document, frame, known = prover.document, stated.frame, {}
    if stated.calls:
        include(document, "duality")
        scripts = []
        for name, body in stated.bodies.items():
            claim = f"apart {prover.writer.shape(body.type)} {dual.bodies[name].text} {body.text}"
            own = prover.lemma(f"{body.text}_apart", claim, partial(_apart, prover, dual.bodies[name], body, {}))
            scripts.append(
                f"exact ({' '.join([own, *[f'_ _ (H {frame.tags[each]})' for each in stated.calls[name]]])})."
            )
        meanings = [f"(meaning {each.arguments} {frame.levels})" for each in (dual, stated)]
        script = f"apply meanings_apart. intros ? ? H.\n{by_name(scripts)}"
        whole = prover.lemma("dual_apart", f"all_apart {frame.shape_of} {' '.join(meanings)}", lambda: script)
        for name, each in stated.meanings.items():
            claim = f"apart {prover.writer.shape(each.type)} {dual.meanings[name].text} {each.text}"
            known[each.text] = f"({whole} {frame.tags[name]} : {claim})"
    name = prover.arithmetic.name("H")
    return f"intros {name}.\n" + _clash(prover, (lemma, dual.goal(document)), (name, stated.goal(document)), known)


def _apart(prover: Prover, dual: Function, function: Function, known: Mapping[str, str]) -> str:
    """`known` has, for some symbols, a proof that their duals are apart from them."""
    if isinstance(function, Symbol) and function.text in known:
        return f"exact {known[function.text]}."
    arithmetic, known, words, lefts, rights = prover.arithmetic, dict(known), [], [], []
    for base, type in zip(names_of(function), function.type.params, strict=True):
        left = right = arithmetic.variable(base, type)
        words.append(prover.writer.value(left))
        if not isinstance(left, Data):
            right = cast(Symbol, arithmetic.variable(base, type))
            known[right.text] = arithmetic.name("A")
            words += [right.text, known[right.text]]
        lefts.append(left)
        rights.append(right)
    first, second = arithmetic.name("H"), arithmetic.name("H")
    script = _clash(prover, (first, v.applied(dual, lefts)), (second, v.applied(function, rights)), known)
    return f"intros {' '.join([*words, first, second])}.\n{script}"


def _clash(prover: Prover, dual: _Held, held: _Held, known: Mapping[str, str]) -> str:
    """Proves `False`."""
    arithmetic, sides = prover.arithmetic, [(proof, force(prop)) for proof, prop in (dual, held)]
    is_swapped = isinstance(sides[0][1], v.Either | v.Given | v.Every)
    (proof, prop), (other, opposite) = sides[::-1] if is_swapped else sides

    def again(first: _Held, second: _Held) -> str:
        return _clash(prover, *((second, first) if is_swapped else (first, second)), known)

    def absurd(*facts: Known) -> str:
        if (shown := arithmetic.proof(facts, FALSE)) is None:
            raise Untranslatable("a condition does not contradict its negation")
        return f"exact {shown}."

    match prop, opposite:
        case Fact(), Fact():
            return absurd(Known(proof, prop), Known(other, opposite))
        case v.Both([Fact() as condition, *rest]), v.Given(guard, body):
            shown = arithmetic.proof([Known(f"(proj1 {proof})", condition)], guard)
            return again((f"(proj2 {proof})", v.both(rest)), (f"({other} {shown})", body))
        case v.Both(parts), v.Either(cases):
            name = arithmetic.name("H")
            scripts = [again(part, (name, case)) for part, case in zip(projections(proof, parts), cases, strict=True)]
            return blocks(f"destruct {other} as {cases_named(name, len(cases))}.", scripts)
        case v.Some(), v.Every():
            value, name = arithmetic.data(*prop.binders[0]), arithmetic.name("H")
            script = again((name, prop.at([value])), (f"({other} {value.text})", opposite.at([value])))
            return f"destruct {proof} as ({value.text} & {name}).\n{script}"
        case v.Call(_, lefts), v.Call(Symbol(text), rights):
            pairs = [
                (x, y)
                for x, y in zip(lefts, rights, strict=True)
                if not isinstance(x, Data) and not isinstance(y, Data)
            ]
            words = [each.text if isinstance(each, Data) else "_ _ _" for each in rights]
            return blocks(
                f"refine ({' '.join([known[text], *words, proof, other])}).", [_apart(prover, *x, known) for x in pairs]
            )
    # The dual of `∀x. true`, or of `∃x. false`, may have lost its quantifier.
    if isinstance(prop, Fact):
        return absurd(Known(proof, prop))
    raise Untranslatable("the dual has another shape")
