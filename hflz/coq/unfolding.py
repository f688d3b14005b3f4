"""The lemmas that unfold each equation, and the finite refutations that need nothing else."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple, cast

from hflz.certificate.refutation import Move
from hflz.coq.arithmetic import Known
from hflz.coq.coinduction import monotone_bodies
from hflz.coq.hypotheses import projections
from hflz.coq.prover import Prover, blocks, cases_named
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import FALSE, Reader, data
from hflz.coq.statements.systems import Stated, define, include
from hflz.coq.statements.values import Data, Fact, Function, Prop, Symbol, Value, applied, force
from hflz.coq.statements.writing import Writer, indented
from hflz.logic.types import Type
from hflz_chc.coq.statements.document import Untranslatable
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import Sort
from hflz_chc.terms.term import DIVISIONS, VARIABLES

_MOST_MOVES = 20_000
_LINES_OF_A_LEMMA = 25


def is_plain(type: Type) -> bool:
    """Data, or a predicate on data alone, which is always monotone."""
    return isinstance(type, Sort) or all(isinstance(each, Sort) for each in type.params)


def needs_proof(value: Value) -> bool:
    return not isinstance(value, Data) and not is_plain(value.type)


def plainly_monotone(writer: Writer, function: Function) -> str:
    return f"(plain_monotone {writer.shape(function.type)} {writer.value(function)} eq_refl)"


class Unfolding(NamedTuple):
    """Each of the `lemmas` says that a meaning holds exactly if its body does. The others were needed for those."""

    lemmas: Mapping[str, str]
    bodies: Mapping[str, str] = {}
    monotone: str = ""
    bounded: str = ""


def unfolding_lemmas(prover: Prover, stated: Stated) -> Unfolding:
    """From here on the prover knows that each meaning is monotone."""
    document, writer, frame = prover.document, prover.writer, stated.frame
    include(document, "order")
    if not stated.calls:
        return Unfolding({})
    include(document, "unfolding")
    bodies, monotone = monotone_bodies(prover, stated)
    bounded = prover.lemma(
        "levels_bounded",
        f"forall n', Nat.leb {frame.levels} ({frame.level} n') = false",
        lambda: "intros []; reflexivity.",
    )
    arguments, lemmas = f"{stated.arguments} {monotone} {frame.levels} {bounded}", {}
    for each in stated.system.equations:
        symbol, tag = stated.meanings[each.name], frame.tags[each.name]
        script = f"exact (meaning_monotone {arguments} {tag})."
        prover.relate(
            symbol, symbol, prover.lemma(f"{symbol.text}_monotone", prover.claim(symbol, symbol), partial(str, script))
        )
        params, declared, body = writer.opened(Reader(document, stated.meanings).function(each.definition))
        premises, words, proofs = "", [], []
        for param in params:
            proof = "eq_refl" if isinstance(param, Data) else plainly_monotone(writer, param)
            if needs_proof(param):
                proofs.append(proof := prover.arithmetic.name("M"))
                premises += f"{prover.claim(cast(Function, param), cast(Function, param))} -> "
            words += [writer.value(param), writer.value(param), proof]
        claim = (
            f"forall {declared}, " if params else ""
        ) + f"{premises}{writer.prop(applied(symbol, params))} <->\n{indented(f'({body})')}"
        halves = [
            f"exact ({' '.join([f'{half} (meaning_fixed {arguments} {tag})', *words])})" for half in ("proj1", "proj2")
        ]
        names = " ".join([*map(writer.value, params), *proofs])
        script = (f"intros {names}. " if names else "") + f"split; [{' | '.join(halves)}]."
        lemmas[symbol.text] = prover.lemma(f"{symbol.text}_unfold", claim, partial(str, script))
    return Unfolding(lemmas, bodies, monotone, bounded)


class _Refuter:
    """Each closure gets a definition, and each stretch of unfoldings a lemma, so Coq's time is linear in the moves."""

    def __init__(self, prover: Prover, stated: Stated, lemmas: Mapping[str, str], moves: Sequence[Move]) -> None:
        self._prover, self._lemmas, self._moves = prover, lemmas, list(moves)[::-1]
        reader = Reader(prover.document, stated.meanings)
        self._bodies = {stated.meanings[x.name].text: reader.function(x.definition) for x in stated.system.equations}
        self._monotone: dict[str, str] = {}

    def negation(self, prop: Prop) -> str:
        name = self._prover.arithmetic.name("H")
        return f"intros {name}.\n{self.refute(name, prop)}"

    def refute(self, proof: str, prop: Prop) -> str:
        arithmetic, lines = self._prover.arithmetic, list[str]()
        while True:
            match prop := self._exposed(prop):
                case Fact():
                    return "\n".join([*lines, f"exact {self._shown([Known(proof, prop)], FALSE)}."])
                case v.Both(parts):
                    proof, prop = list(projections(proof, parts))[cast(int, self._moves.pop())]
                case v.Given(guard, body):
                    proof, prop = f"({proof} {self._shown([], guard)})", body
                case v.Every():
                    value = data(
                        self._prover.document, read_term(cast(str, self._moves.pop()), [], [prop.binders[0][1]])
                    )
                    proof, prop = f"({proof} {value.text})", prop.at([value])
                case v.Either(parts):
                    name = arithmetic.name("H")
                    pattern = cases_named(name, len(parts))
                    lines.append(
                        blocks(
                            f"destruct {proof} as {pattern}.", [*[self.refute(name, x) for x in parts[:-1]], ""]
                        ).rstrip()
                    )
                    proof, prop = name, parts[-1]
                case v.Call(Symbol() as head, args) if len(lines) >= _LINES_OF_A_LEMMA:
                    rest = v.Call(head, [self._named(each) for each in args])
                    claim = f"~ {self._prover.writer.prop(rest)}"
                    lemma = self._prover.lemma(arithmetic.name("refuted"), claim, partial(self.negation, rest))
                    return "\n".join([*lines, f"exact ({lemma} {proof})."])
                case v.Call(Symbol(text), args):
                    self._moves.pop()
                    values, name = [self._named(each) for each in args], arithmetic.name("H")
                    words = [
                        *map(self._prover.writer.value, values),
                        *[self._monotone[cast(Symbol, x).text] for x in values if needs_proof(x)],
                    ]
                    lines.append(f"pose proof (proj1 ({' '.join([self._lemmas[text], *words])}) {proof}) as {name}.")
                    proof, prop = name, applied(self._bodies[text], values)
                case _:
                    raise Untranslatable("the refutation does not fit the formula")

    def _exposed(self, prop: Prop) -> Prop:
        while isinstance(prop := force(prop), v.Call) and isinstance(prop.head, _Named):
            prop = applied(prop.head.value, prop.args)
        return prop

    def _shown(self, known: Sequence[Known], goal: Fact) -> str:
        if (proof := self._prover.arithmetic.proof(known, goal)) is None:
            raise Untranslatable("a condition of the refutation does not hold")
        return proof

    def _named(self, value: Value) -> Value:
        prover = self._prover
        if isinstance(value, Data):
            # Coq computes with numbers, but not with what an unspecified operation yields.
            return value if value.term.has & (DIVISIONS | VARIABLES) else data(prover.document, value.term)
        if isinstance(value, _Named):
            return value
        symbol = _Named(prover.arithmetic.name("k"), value.type)
        symbol.value, self._monotone[symbol.text] = value, plainly_monotone(prover.writer, symbol)
        define(prover.document, symbol.text, value)
        if needs_proof(value):
            find = partial(prover.below, value, value)
            self._monotone[symbol.text] = prover.lemma(f"{symbol.text}_monotone", prover.claim(symbol, symbol), find)
        prover.document.add(f"Opaque {symbol.text}.")
        prover.relate(symbol, symbol, self._monotone[symbol.text])
        return symbol


class _Named(Symbol):
    """The prover does not see its `value`."""

    value: Function


def refute_by_unfolding(prover: Prover, stated: Stated, moves: Sequence[Move]) -> str:
    """A script for `~ statement`, from the moves of a refutation of the stated formula itself."""
    if len(moves) > _MOST_MOVES:
        raise Untranslatable("the refutation is too long for Coq")
    refuter = _Refuter(prover, stated, unfolding_lemmas(prover, stated).lemmas, moves)
    return refuter.negation(stated.goal(prover.document))
