"""The lemmas with which a user finishes a proof: one that unfolds each equation, and one for coinduction."""

from hflz.coq.coinduction import by_name
from hflz.coq.hypotheses import Context
from hflz.coq.prover import Prover
from hflz.coq.statements.reading import Reader
from hflz.coq.statements.systems import Stated
from hflz.coq.statements.values import Data, Symbol, applied
from hflz.coq.statements.writing import indented
from hflz.coq.unfolding import Unfolding, is_plain, plainly_monotone, unfolding_lemmas
from hflz.logic.system import Equation
from hflz_chc.support.graphs import cycles


def with_principles(prover: Prover, stated: Stated) -> Unfolding:
    unfolding = unfolding_lemmas(prover, stated)
    if all(each.greatest for each in stated.system.equations):
        recursive = {name for group in cycles(stated.calls) for name in group}
        for each in stated.system.equations:
            if each.name in recursive and all(map(is_plain, each.ref.type.params)):
                _coinduction(prover, stated, unfolding, each)
    return unfolding


def _coinduction(prover: Prover, stated: Stated, unfolding: Unfolding, equation: Equation) -> None:
    """An invariant that takes predicates has to be monotone."""
    writer, frame, name = prover.writer, stated.frame, equation.name
    meaning = stated.meanings[name]
    invariant = Symbol(prover.document.fresh(f"{meaning.text}_invariant"), meaning.type)
    body = Reader(prover.document, {**stated.meanings, name: invariant}).function(equation.definition)
    params, declared, text = writer.opened(body)
    premise = f"{writer.prop(applied(invariant, params))} ->"
    premise = f"forall {declared}, {premise}" if params else premise
    lines = [f"({premise}\n{indented(text)}) ->", f"{premise} {writer.prop(applied(meaning, params))}"]
    opening, monotone = f"intros {invariant.text}", plainly_monotone(writer, invariant)
    if not is_plain(meaning.type):
        lines.insert(0, f"{prover.claim(invariant, invariant)} ->")
        opening, monotone = f"{opening} monotone'0", "monotone'0"
    claim = f"forall {invariant.text} : {writer.type(invariant.type)},\n" + indented("\n".join(lines))

    shape, names = writer.shape(meaning.type), [writer.value(each) for each in params]
    calls = [f"_ _ ({'P' if each == name else 'M'}'0 {frame.tags[each]})" for each in stated.calls[name]]
    larger = " ".join([unfolding.bodies[name], *calls])
    tactics, lowers, uppers, context = prover.introduced(invariant, Context())
    held = " ".join([monotone, *prover.arguments_between(lowers, uppers, context), "H'0"])
    own = (
        f"left. refine (below_trans {shape} _ {writer.value(body)} _ _ ({larger})).\n"
        f"{tactics}intros H'0. exact (step'0 {' '.join(map(writer.value, uppers))} ({held}))."
    )
    others = {x: f"right. exact {prover.lowers(each, Context())[0].proof}." for x, each in stated.meanings.items()}
    table = frame.table({x: (invariant if x == name else each).text for x, each in stated.meanings.items()})
    proofs = ["eq_refl" if isinstance(each, Data) else plainly_monotone(writer, each) for each in params]
    words = [f"{each} {each} {proof}" for each, proof in zip(names, proofs, strict=True)]
    script = (
        f"{opening} step'0 {' '.join(names)}.\n"
        f"refine (coinduction {stated.arguments} (fun n' =>\n{table})\n"
        f"  {unfolding.monotone} eq_refl {unfolding.bounded} _ {' '.join([frame.tags[name], *words])}).\n"
        f"intros J'0 P'0 M'0. {by_name(list({**others, name: own}.values()))}"
    )
    prover.lemma(f"{meaning.text}_coinduction", claim, lambda: script)
