"""An invariant in the language of models."""

import re
from collections.abc import Mapping
from itertools import combinations
from typing import Any

from hflz.temporal import properties as p
from hflz.temporal.models.types import Type
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.terms import Names, Term
from hflz_systems.language.families import bound_variables, free_variables, indexed
from hflz_systems.language.notation import expression
from hflz_systems.language.values import range_text
from hflz_systems.sizes.checker.invariants import processes, read_invariant
from hflz_systems.sizes.checker.safety import STAGE, Safety


def explained(problem: Safety, data: Mapping[str, Any]) -> list[str]:
    problem, lemmas = read_invariant(problem, data)
    printer = _Printer(problem)
    if not lemmas:
        return ["every step keeps the spec, for any number of processes"]
    lines = ["the spec and these facts hold at first, and every step keeps them, for any number of processes:"]
    if STAGE in [each.term for each in problem.variables]:
        lines = ["for any number of processes, these facts hold for as long as a run may yet break the spec:"]
    lines += [f"  {printer.lemma(each)}" for each in lemmas]
    if STAGE in terms.free_variables(*lemmas):
        lines.append(f"`{printer.text(STAGE)}` says what a run has yet to do in order to break the spec:")
        lines += [f"  {i}: {printer.formula(each)}" for i, each in enumerate(problem.owed) if each is not p.TRUE]
    return lines


class _Printer:
    """A part that `expression` does not know becomes a variable whose name is its text."""

    def __init__(self, problem: Safety) -> None:
        self._family = family = problem.family
        self._types = {**family.types, **{each.term: each.type for each in problem.variables}}
        self._processes, self._names = processes(family), Names(family.names)
        self._shown = {STAGE: self._names.fresh("stage")}
        for each in problem.variables:
            if each.name.startswith("any."):
                self._shown[each.term] = self._names.fresh(re.sub(r"^any\.|_\d+$", "", each.name))
        self._lasting = dict(self._shown)

    def _letter(self) -> str:
        used = {*self._family.names, *self._shown.values()}
        return next((each for each in "pqrsuvwxyzijkl" if each not in used), None) or self._names.fresh("process")

    def _type(self, type: Type) -> str:
        return next((name for name, each in self._family.names.items() if each == type), range_text(type))

    def _named(self, text: str, like: Term, type: Type | None = None) -> Term:
        variable = terms.var(text, like.sort)
        if type is not None:
            self._types[variable] = type
        return variable

    def _spelled(self, part: Term) -> Term:
        if part.op == "var" and part.sort.kind != "Array":
            return self._named(self._shown.get(part) or part.name, part, self._types.get(part))
        if part.op == "select" and part.sort.kind != "Array":
            array, indices = indexed(part)
            # An element stands before its set, but is the last index.
            first = len(indices) - array.name.rpartition(" in ")[0].count("@")
            shown = [expression(each, self._types) for each in (*indices[first:], *indices[:first])]
            name = array.name.replace("{", "{{").replace("}", "}}").replace("@", "{}")
            return self._named(name.format(*shown), part, self._types.get(array))
        return part

    def _closed(self, term: Term) -> Term:
        """Without quantifiers and counts."""
        if term.op not in ("call", *terms.QUANTIFIERS):
            return terms.rebuild(term, [self._closed(each) for each in term.args]) if bound_variables(term) else term
        variables = term.args[:1] if term.op == "call" else term.data
        inside = terms.conjuncts(terms.and_([self._types[each].admits(each) for each in variables]))
        for each in [each for each in variables if each not in self._shown]:
            self._shown[each] = self._letter()
        head = ", ".join([f"{self._shown[each]}: {self._type(self._types[each])}" for each in variables])
        if term.op == "call" and term.function.name != "count":
            return self._named(f"{term.function.name}({head}. {self.text(term.args[2])})", term)
        body = terms.not_(term.args[0]) if term.op == "forall" else term.args[term.op == "call"]
        text = self.text(terms.and_([each for each in terms.conjuncts(body) if each not in inside]))
        if term.op == "call":
            return self._named(f"count({head}. {text})", term)
        some = self._named(f"(exists {head}. {text})", term)
        return some if term.op == "exists" else terms.not_(some)

    def text(self, term: Term) -> str:
        text = expression(terms.rewrite(self._closed(term), self._spelled), self._types)
        cell = term.args[0] if term.op == "not" else term
        if cell.op in ("var", "select") and indexed(cell)[0].name.startswith("("):
            element, _, whole = text.removeprefix("not ")[1:-1].rpartition(" in ")
            return f"{element} {'in' if cell is term else 'not in'} {whole}"
        return text

    def lemma(self, lemma: Term) -> str:
        own = [each for each in self._processes if each in free_variables(lemma)]
        groups: dict[Type, list[str]] = {}
        self._shown = dict(self._lasting)
        for each in own:
            self._shown[each] = self._letter()
            groups.setdefault(self._processes[each], []).append(self._shown[each])
        head = ", ".join([f"{', '.join(names)}: {self._type(type)}" for type, names in groups.items()])
        premises = [f"{x} != {y}" for names in groups.values() for x, y in combinations(names, 2)]
        *others, last = sorted(lemma.args if lemma.op == "or" else [lemma], key=self._suits_the_end)
        premises += [self.text(terms.not_(each)) for each in others]
        body = f"{' and '.join(premises)} implies {self.text(last)}" if premises else self.text(last)
        return f"forall {head}. {body}" if own else body

    def _suits_the_end(self, literal: Term) -> tuple[bool, int]:
        """A premise reads best if it is a plain test without a negation."""
        return literal.op != "not", literal.size

    def formula(self, formula: Property) -> str:
        if formula.op == "atom":
            return f"({self.text(formula.data)})"
        args = [self.formula(each) for each in formula.args]
        if p.is_eventually(formula) or formula.op == "next":
            return f"{'next' if formula.op == 'next' else 'eventually'} {args[-1]}"
        return f"({f' {formula.op} '.join(args)})"
