"""Carries a proof of one ν-formula back to another.

A proof is a *claim* for each equation: a monotone predicate that implies the equation's body, where the calls are
claims again. A stage defines the claims of the earlier formula from those of the later one, and proves them such.
"""

import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

from hflz.coq.hypotheses import Context, Hypothesis
from hflz.coq.prover import Prover, Script, after
from hflz.coq.statements.reading import Reader
from hflz.coq.statements.systems import define
from hflz.coq.statements.values import Function, Prop, Symbol
from hflz.logic.system import System
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.support.graphs import components, cycles
from hflz_chc.terms import Term

Equations = Mapping[str, Function]
Wrapper = Callable[[Equations], Function]
"""A claim about an equation, from those about the equations of a later formula."""


class Formula(NamedTuple):
    """What each equation calls. `body` and `goal` take a meaning for each equation."""

    calls: Mapping[str, Collection[str]]
    body: Callable[[str, Equations], Function]
    goal: Callable[[Equations], Prop]


def formula_of(
    document: Document,
    system: System,
    instances: Mapping[str, Mapping[Term, list[Term]]] | None = None,
    counters: Collection[Term] = (),
) -> Formula:
    """The `instances` are by equation, and under the empty name for the goal."""
    definitions = {each.name: each.definition for each in system.equations}

    def reader(name: str, equations: Equations) -> Reader:
        found = Reader(document, equations)
        found.instances, found.counters = (instances or {}).get(name, {}), counters
        return found

    return Formula(
        system.calls(),
        lambda name, equations: reader(name, equations).function(definitions[name]),
        lambda equations: reader("", equations).prop(system.goal, {}),
    )


class Claim(NamedTuple):
    """`step` is the body over the claims. The lemmas say that the claim is monotone, and that it is below `step`."""

    symbol: Symbol
    monotone: str
    step: Symbol
    closed: str


class Proof(NamedTuple):
    """The lemma `goal` shows the goal of the formula, over the claims."""

    claims: Mapping[str, Claim]
    goal: str

    @property
    def symbols(self) -> dict[str, Symbol]:
        return {name: each.symbol for name, each in self.claims.items()}


class Later(NamedTuple):
    formula: Formula
    proof: Proof


class Stage(NamedTuple):
    """An equation without a wrapper has for its claim its own body, or else that in `closed_forms`."""

    formula: Formula
    wrappers: Mapping[str, Wrapper]
    closed_forms: Mapping[str, Function] = {}


def carry_back(prover: Prover, stage: Stage, later: Later | None) -> Proof:
    document, formula = prover.document, stage.formula
    given = later.proof.symbols if later else {}
    unfolded = {
        name: formula.calls[name] for name in formula.calls if name not in (*stage.wrappers, *stage.closed_forms)
    }
    if cycles(unfolded):
        raise Untranslatable("the equations that were inlined call each other")
    shared = {each.symbol.text: each for each in later.proof.claims.values()} if later else {}
    symbols: dict[str, Symbol] = {}
    monotone: dict[str, str] = {}
    for name in (*stage.wrappers, *stage.closed_forms, *[name for (name,) in components(unfolded)]):
        sealed = {callee: symbols[callee].sealed() for callee in unfolded.get(name, ())}
        if name in unfolded:
            shown, function = formula.body(name, sealed), formula.body(name, symbols)
        else:
            shown = function = stage.wrappers[name](given) if name in stage.wrappers else stage.closed_forms[name]
        if isinstance(function, Symbol) and function.text in shared:
            symbols[name], monotone[name] = function, shared[function.text].monotone
            continue
        symbol = symbols[name] = Symbol(
            define(document, document.fresh(f"{name}_claim"), shown).text, shown.type, function
        )
        monotone[name] = prover.lemma(
            f"{symbol.text}_monotone",
            prover.claim(symbol, symbol),
            lambda: prover.below(shown, shown),  # noqa: B023
        )
        prover.relate(symbol, symbol, monotone[name])
        document.add(f"Opaque {symbol.text}.")
    if defined := [each.text for each in symbols.values() if each.definition]:
        document.add(f"Transparent {' '.join(defined)}.")
    prover.is_typing = later is None
    claims = {name: _closed(prover, stage, later, symbols, name, monotone[name]) for name in formula.calls}
    goal = formula.goal(symbols)
    lemma = prove_goal(prover, goal, goal, later)
    prover.is_typing = False
    return sealed_proof(prover, claims, lemma)


def prove_goal(prover: Prover, goal: Prop, shown: Prop, later: Later | None) -> str:
    def find() -> str | None:
        if later is None:
            return prover.prove(goal, Context())
        known = Hypothesis(later.proof.goal, later.formula.goal(later.proof.symbols), 0)
        return prover.assume(known, Context(), lambda context: prover.prove(goal, context))

    return prover.lemma("goal_of_claims", prover.writer.prop(shown), find)


def sealed_proof(prover: Prover, claims: Mapping[str, Claim], goal: str) -> Proof:
    """Keeps later stages, and Coq's unification in them, from looking into the claims."""
    if opened := [each.symbol.text for each in claims.values() if each.symbol.definition]:
        prover.document.add(f"Opaque {' '.join(opened)}.")
    return Proof({name: each._replace(symbol=each.symbol.sealed()) for name, each in claims.items()}, goal)


def _closed(
    prover: Prover, stage: Stage, later: Later | None, symbols: Mapping[str, Symbol], name: str, monotone: str
) -> Claim:
    symbol, body = symbols[name], stage.formula.body(name, symbols)
    step = define(prover.document, prover.document.fresh(f"{name}_step"), body).sealed()
    if name not in stage.wrappers and name not in stage.closed_forms:
        return Claim(symbol, monotone, step, monotone)

    find = partial(prover.below, symbol, body)
    if later is not None and name in stage.wrappers:
        first = _below_steps(prover, symbol, stage.wrappers[name], later.proof)
        tactic = f"refine (below_trans {prover.writer.shape(symbol.type)} _ _ _ {first} _)."
        find = partial(_after, tactic, partial(prover.below, stage.wrappers[name](_Bodies(later)), body))
    return Claim(symbol, monotone, step, prover.lemma(f"{symbol.text}_closed", prover.claim(symbol, step), find))


def _after(tactic: str, find: Callable[[], Script]) -> Script:
    return after(tactic, find())


def _below_steps(prover: Prover, symbol: Symbol, wrapper: Wrapper, proof: Proof) -> str:
    """The lemma that a claim is below the same with the later claims unfolded once."""
    middle, context = wrapper({name: each.step for name, each in proof.claims.items()}), Context()
    for each in proof.claims.values():
        if middle is each.step:
            return each.closed
        context = context.related(each.symbol, each.step, each.closed)
    claim = prover.claim(symbol, middle)
    words = set(re.findall(r"[\w']+", claim))
    steps = " ".join(each.step.text for each in proof.claims.values() if each.step.text in words)
    prover.document.add(f"Opaque {steps}." if steps else "")
    lemma = prover.lemma(f"{symbol.text}_unfolded", claim, partial(prover.below, symbol, middle, context))
    prover.document.add(f"Transparent {steps}." if steps else "")
    return lemma


class _Bodies(dict[str, Function]):
    """Those of a later formula, over its claims."""

    def __init__(self, later: Later) -> None:
        super().__init__()
        self._later, self._symbols = later, later.proof.symbols

    def __missing__(self, name: str) -> Function:
        return self._later.formula.body(name, self._symbols)
