"""The steps of a proof that are about data alone. Z3 says which hold and from what, and each becomes a lemma."""

import re
from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple

from hflz.coq.statements.reading import fact
from hflz.coq.statements.values import Data, Fact, Value
from hflz.coq.statements.writing import variable
from hflz.logic.types import Type
from hflz_chc import terms
from hflz_chc.coq.scopes import Scope
from hflz_chc.coq.shortcuts import falls_to_lia
from hflz_chc.coq.statements.document import Document
from hflz_chc.coq.statements.names import WORD
from hflz_chc.coq.validity import implication
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, Sort, Term
from hflz_chc.terms.term import node

_EFFORT = 2_000_000
_SMALL = 400
_PLACEHOLDER = re.compile(r"\0(\d+)\0")


class Known(NamedTuple):
    proof: str
    fact: Fact


class Arithmetic:
    """A proof that it gives is only a placeholder, since most are found in attempts that fail. See `written`."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._solver = Solver({"rlimit": _EFFORT})
        self._numbers = count(1)
        self._sorts: dict[str, Sort] = {}
        self._cores: dict[tuple[tuple[Term, ...], Term], set[Term] | None] = {}
        self._pending: list[tuple[Sequence[Known], Fact]] = []
        self._lemmas: dict[str, str] = {}

    def name(self, base: str) -> str:
        """For a variable or a hypothesis of a proof."""
        return self._document.fresh(f"{base.rstrip('0123456789_')}{next(self._numbers)}")

    def data(self, base: str, sort: Sort) -> Data:
        name = self.name(base)
        self._sorts[name] = sort
        return Data(terms.var(name, sort), name)

    def variable(self, base: str, type: Type) -> Value:
        return self.data(base, type) if isinstance(type, Sort) else variable(self.name(base), type)

    def core(self, known: Sequence[Known], goal: Term) -> set[Term] | None:
        """The terms of some of the facts, from which the goal follows."""
        key = tuple([each.fact.term for each in known]), goal
        if key not in self._cores:
            self._cores[key] = self._core(*key)
        return self._cores[key]

    def _core(self, given: Sequence[Term], goal: Term) -> set[Term] | None:
        if goal is terms.TRUE:
            return set()
        for each in goal, terms.FALSE:
            if each in given:
                return {each}
        assumptions = [*given, terms.not_(goal)]
        try:
            return None if self._solver.satisfiable(assumptions) else set(self._solver.core(assumptions))
        except Undecided:
            return None

    def follows(self, known: Sequence[Known], goal: Term) -> bool:
        return self.core(known, goal) is not None

    def proof(self, known: Sequence[Known], goal: Fact) -> str | None:
        """An atomic term of Coq."""
        if (core := self.core(known, goal.term)) is None:
            return None
        used = {each.fact.term: each for each in known if each.fact.term in core}
        self._pending.append((list(used.values()), goal))
        return f"\0{len(self._pending) - 1}\0"

    def cases(self, condition: Term) -> tuple[str, Fact, Fact]:
        """A proof that the condition or its negation holds, and those two."""
        holds, fails = [fact(self._document, each) for each in (condition, node("not", BOOL, (condition,)))]
        fails.term = terms.not_(condition)
        variables = {each: each.name for each in terms.free_variables(condition)}
        scope = Scope(self._document, variables)
        return f"({scope.closed(scope.decision(condition))})", holds, fails

    def equality(self, left: Data, right: Data) -> Fact:
        """Arrays that agree everywhere are not equal in Coq, so there only the same text counts."""
        is_beyond = left.term.sort.kind == "Array" and left.text != right.text
        return Fact(
            terms.FALSE if is_beyond else terms.eq(left.term, right.term), lambda: f"{left.text} = {right.text}"
        )

    def written(self, script: str) -> str:
        """Adds the lemmas that the script needs, and applies them in place of the placeholders."""
        return _PLACEHOLDER.sub(lambda found: self._applied(*self._pending[int(found[1])]), script)

    def _applied(self, used: Sequence[Known], goal: Fact) -> str:
        left, is_equation, right = goal.text.partition(" = ")
        if goal.text == "True" or (is_equation and left == right):
            return "eq_refl" if is_equation else "I"
        if same := [each.proof for each in used if each.fact.text == goal.text]:
            return self.written(same[0])
        claim = " -> ".join([*[each.fact.text for each in used], goal.text])
        mentioned = dict.fromkeys(each for each in WORD.findall(claim) if each in self._sorts)
        formal = {each: self._document.local(f"x{position}'") for position, each in enumerate(mentioned)}
        binders = self._document.binders({terms.var(each, self._sorts[each]): new for each, new in formal.items()})
        key = (f"forall {binders}, " if formal else "") + WORD.sub(lambda word: formal.get(word[0], word[0]), claim)
        if key not in self._lemmas:
            script = WORD.sub(
                lambda word: formal.get(word[0], word[0]), self._script([*[x.fact for x in used], goal], mentioned)
            )
            self._lemmas[key] = self._document.fresh(f"fact_{len(self._lemmas) + 1}")
            self._document.add(f"Lemma {self._lemmas[key]} : {key}.\nProof. {script} Qed.")
        return f"({' '.join([self._lemmas[key], *formal, *[self.written(each.proof) for each in used]])})"

    def _script(self, facts: Sequence[Fact], mentioned: Collection[str]) -> str:
        """Proves the last fact from the others. What is beyond `lia` gets a proof term.

        That term is about the facts as they were written, over stand-ins for their arguments.
        """
        document, whole = self._document, terms.and_([*[x.term for x in facts[:-1]], terms.not_(facts[-1].term)])
        if all(each.source is None or each.source[0].size < _SMALL for each in facts) and falls_to_lia(whole):
            return "arith."
        variables = {terms.var(each, self._sorts[each]): each for each in mentioned}
        formulas, equations = [], []
        for number, each in enumerate(facts):
            term, values = each.source or (each.term, {})
            stand_ins = {x: terms.var(f"{number} {x.name}", x.sort) for x in values}
            variables |= {stand_ins[x]: value.text for x, value in values.items()}
            equations += [terms.eq(stand_ins[x], value.term) for x, value in values.items()]
            formulas.append(terms.substitute(term, stand_ins))
        if not variables.keys() >= set(terms.free_variables(*formulas, *equations)):
            return "arith."
        proof = implication(document, [*equations, *formulas[:-1]], formulas[-1], variables)
        names = [f"h'{i}" for i in range(len(facts) - 1)]
        given = [f"ltac:({_restated(name)})" for name in names]
        words = [proof, *["ltac:(clear; arith)"] * len(equations), *given]
        intros = f"intros {' '.join([*mentioned, *names])}. " if mentioned or names else ""
        last = _restated("c'0")
        return f"{intros}pose proof ({' '.join(words)}) as c'0. {last}."


def _restated(hypothesis: str) -> str:
    """Other names of variables may have changed the order of a sum."""
    return f"first [exact {hypothesis} | clear - {hypothesis}; arith]"
