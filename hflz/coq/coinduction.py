"""Prove the goal of a stated formula by coinduction, from the claims about its equations."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import cast

from hflz.coq.arithmetic import Known
from hflz.coq.hypotheses import Context, Hypothesis, projections
from hflz.coq.measures import Counted
from hflz.coq.prover import Prover, Script, after, blocks, every
from hflz.coq.stages import Proof
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import Reader
from hflz.coq.statements.systems import Stated, define
from hflz.coq.statements.values import Data, Fact, Function, Symbol
from hflz.logic.system import mentioned
from hflz_chc.certificate.descent import descends
from hflz_chc.terms import INT


def by_name(scripts: Sequence[str]) -> str:
    return blocks("intros n'0. destruct n'0.", scripts)


def monotone_bodies(prover: Prover, stated: Stated) -> tuple[dict[str, str], str]:
    """The lemmas that each body is monotone, and that all of them together are."""
    lemmas = {}
    for name, body in stated.bodies.items():
        lemmas[name] = prover.lemma(
            f"{body.text}_monotone", prover.claim(body, body), partial(prover.below, body, body)
        )
    scripts = [
        f"exact ({' '.join([lemmas[name], *[f'_ _ (H {stated.frame.tags[each]})' for each in callees]])})."
        for name, callees in stated.calls.items()
    ]
    claim = f"monotone {stated.frame.shape_of} {stated.body}"
    return lemmas, prover.lemma(f"{stated.body}_monotone", claim, lambda: f"intros ? ? H.\n{by_name(scripts)}")


def _goal(prover: Prover, stated: Stated, entries: Mapping[str, Symbol], lemma: str) -> str:
    assumed = Reader(prover.document, entries).prop(stated.system.goal, {})
    known = Hypothesis(
        prover.lemma("goal_of_entries", prover.writer.prop(assumed), lambda: f"exact {lemma}."), assumed, 0
    )
    goal = stated.goal(prover.document)
    find = partial(prover.assume, known, Context(), partial(prover.prove, goal))
    return prover.lemma("goal_holds", prover.writer.prop(goal), find)


def by_coinduction(prover: Prover, stated: Stated, proof: Proof) -> str:
    """For a formula with only ν. Gives the lemma that proves its goal."""
    frame, document = stated.frame, prover.document
    if not stated.calls:
        return proof.goal
    claims = document.fresh("claims")
    table = frame.table({name: each.text for name, each in proof.symbols.items()})
    document.add(f"Definition {claims} : valuation {frame.shape_of} := fun n' =>\n{table}.")
    monotone = by_name([f"exact {proof.claims[name].monotone}." for name in stated.calls])
    closed = by_name([f"exact {proof.claims[name].closed}." for name in stated.calls])
    script = blocks(f"apply (into_nu _ _ {claims}).", [monotone, closed])
    claim = f"all_below {frame.shape_of} {claims} (meaning {stated.arguments} 1)"
    held = prover.lemma("claims_hold", claim, lambda: script)
    for name, symbol in proof.symbols.items():
        prover.relate(
            symbol,
            stated.meanings[name],
            f"({held} {frame.tags[name]} : {prover.claim(symbol, stated.meanings[name])})",
        )
    return _goal(prover, stated, proof.symbols, proof.goal)


def _valuation(values: Sequence[Data]) -> str:
    cases = "".join(f"| {i}%nat => {each.text} " for i, each in enumerate(values))
    return f"(fun i' : nat => match i' with {cases}| _ => 0 end)"


class _Progress:
    def __init__(self, prover: Prover, counted: Counted, proof: Proof) -> None:
        self._prover, self._counted, self._proof = prover, counted, proof
        self._stated, self._frame = counted.stated, counted.stated.frame
        self._claims, self._measure, self._width, self._next = map(
            prover.document.fresh, ("claims", "measure_of", "width_of", "callable")
        )

    def _counters(self, name: str) -> list[Data]:
        return [Data(each, f"(g' {i}%nat)") for i, each in enumerate(self._counted.counters[name])]

    def _define(self) -> None:
        counted, frame, stated = self._counted, self._frame, self._stated

        def measure(name: str) -> str:
            tuples = {x: counted.measure(name, x, self._counters(name)) for x in counted.measures[name]}
            cases = [
                f"| {level}%nat => {''.join(f'digit {x.text} (' for x in each)}zeros{')' * len(each)} "
                for level, each in tuples.items()
            ]
            return f"match k' with {''.join(cases)}| _ => zeros end"

        claims = {
            name: " ".join([each.text, *[x.text for x in self._counters(name)]])
            for name, each in self._proof.symbols.items()
        }
        widths = "".join(f"| {level} => {counted.width(level)} " for level in counted.least_levels)
        self._prover.document.add(
            f"Definition {self._claims} (g' : nat -> Z) : valuation {frame.shape_of} := fun n' =>\n"
            f"{frame.table(claims)}.\n"
            f"Definition {self._width} (k' : nat) : nat := (match k' with {widths}| _ => 0 end)%nat.\n"
            f"Definition {self._measure} (n' : {frame.name}) (g' : nat -> Z) (k' : nat) : tuple :=\n"
            f"{frame.table({name: measure(name) for name in stated.calls})}.\n"
            f"Definition {self._next} (g' : nat -> Z) (n' : {frame.name}) : valuation {frame.shape_of} := fun m' =>\n"
            f"  union _ (allowed {frame.level} {stated.kinds} {self._width} {self._measure} {frame.levels} n' g' m')"
            f" (fun h' => {self._claims} h' m')."
        )

    def run(self) -> str:
        prover, stated, frame, proof = self._prover, self._stated, self._frame, self._proof
        self._define()
        lemmas, all_monotone = monotone_bodies(prover, stated)
        steps = []
        for name, tag in frame.tags.items():
            claim = f"forall g', below _ ({self._claims} g' {tag}) ({stated.body} ({self._next} g' {tag}) {tag})"
            steps.append(prover.lemma(f"{name}_progress", claim, partial(self._step, name, lemmas[name])))
        monotone = [f"exact ({self._at(proof.claims[name].monotone, self._counters(name))})." for name in stated.calls]
        arguments = f"{stated.arguments} {all_monotone} {self._claims}"
        script = blocks(
            f"refine (progress {arguments} _ {self._width} {self._measure} {frame.levels} _ _).",
            [
                "intros g'. " + by_name(monotone),
                "intros []; reflexivity.",
                "intros g'. " + by_name([f"apply {x}." for x in steps]),
            ],
        )
        claim = f"forall g', all_below {frame.shape_of} ({self._claims} g') (meaning {stated.arguments} {frame.levels})"
        held, entries = prover.lemma("claims_hold", claim, lambda: script), {}
        for name in mentioned(stated.system.goal):
            function = self._counted.call("", (), name, proof.claims[name].symbol)
            entries[name] = entry = define(prover.document, prover.document.fresh(f"{name}_entry"), function).sealed()
            find = partial(self._entered, name, function, held)
            prover.relate(
                entry,
                stated.meanings[name],
                prover.lemma(f"{entry.text}_holds", prover.claim(entry, stated.meanings[name]), find),
            )
            prover.document.add(f"Opaque {entry.text}.")
        return _goal(prover, stated, entries, proof.goal)

    def _at(self, lemma: str, values: Sequence[Data]) -> str:
        return " ".join([lemma, *self._prover.arguments_between(values, values, Context())])

    def _step(self, name: str, monotone: str) -> Script:
        prover, tags = self._prover, self._frame.tags
        own = [prover.arithmetic.data("c", INT) for _ in self._counted.counters[name]]
        calls = {x: self._counted.call(name, own, x, self._proof.claims[x].symbol) for x in self._stated.calls[name]}
        words = [f"{prover.writer.value(each)} ({self._next} g' {tags[name]} {tags[x]}) _" for x, each in calls.items()]
        poses = "".join(f" pose ({x.text} := {y.text})." for x, y in zip(own, self._counters(name), strict=True))
        shape = prover.writer.shape(self._stated.meanings[name].type)
        closed = self._at(self._proof.claims[name].closed, own)
        tactic = f"refine (below_trans {shape} _ _ _ ({closed}) ({' '.join([monotone, *words])}))."
        scripts = every(self._edge(name, own, callee, each) for callee, each in calls.items())
        return None if scripts is None else blocks(f"intros g'.{poses}\n{tactic}", scripts)

    def _opened(
        self, caller: str, own: Sequence[Data], callee: str, call: Function
    ) -> tuple[str, list[Data], list[Known], str, list[str]]:
        """Assumes a call. Gives the tactics, the callee's counters, the conditions, and a proof of the claim with what
        a proof of `below` takes before it.
        """
        prover, name = self._prover, self._prover.arithmetic.name("H")
        tactics, lowers, uppers, context = prover.introduced(call, Context())
        prop, theirs, pattern = v.applied(call, lowers), self._counted.passed(caller, own, callee), name
        if isinstance(prop, v.Some):
            theirs = [prover.arithmetic.data(*each) for each in prop.binders]
            prop, pattern = prop.at(theirs), f"({' & '.join([*[each.text for each in theirs], name])})"
        *conditions, (proof, _) = projections(name, prop.parts if isinstance(prop, v.Both) else [prop])
        known = [Known(each, cast(Fact, condition)) for each, condition in conditions]
        return (
            f"{tactics}intros {pattern}.",
            theirs or [],
            known,
            proof,
            prover.arguments_between(lowers, uppers, context),
        )

    def _entered(self, name: str, call: Function, held: str) -> Script:
        tactics, theirs, _, proof, words = self._opened("", (), name, call)
        return f"{tactics} exact ({' '.join([held, _valuation(theirs), self._frame.tags[name], *words, proof])})."

    def _edge(self, caller: str, own: Sequence[Data], callee: str, call: Function) -> Script:
        counted = self._counted
        tactics, theirs, known, proof, words = self._opened(caller, own, callee, call)
        allowed = "I"
        for level in reversed(counted.shared_levels(caller, callee)):
            old, new = counted.measure(caller, level, own), counted.measure(callee, level, theirs)
            if (
                shown := self._prover.arithmetic.proof(known, _descends(old, new, counted.levels[callee] == level))
            ) is None:
                return None
            allowed = f"(conj {shown} {allowed})"
        claim = " ".join([self._at(self._proof.claims[callee].monotone, theirs), *words, proof])
        return after(f"{tactics} exists {_valuation(theirs)}.", f"exact (conj {allowed} ({claim})).")


def _descends(old: Sequence[Data], new: Sequence[Data], strictly: bool) -> Fact:
    """As `descends` of the library unfolds."""
    text = str(not strictly)
    for x, y in reversed([(a.text, b.text) for a, b in zip(old, new, strict=True)]):
        text = f"(0 <= {x} /\\ {y} < {x}) \\/ (({y} <= {x} \\/ {y} < 0) /\\ ({text}))"
    return Fact(descends([each.term for each in old], [each.term for each in new], strictly), text)


def by_progress(prover: Prover, counted: Counted, proof: Proof) -> str:
    """For a formula with μ. Gives the lemma that proves its goal."""
    return _Progress(prover, counted, proof).run()
