"""The check of a counterexample to a conjecture: the goal is evaluated, and the assumptions are proved.

An evaluation that ends gives the same value for all functions that satisfy the definitions, so it needs no proof of
termination. The equations that stand for assertions must hold everywhere, which does need one.
See NOTE(depth) for the recursion.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from hflz_chc.certificate.lemmas import check_proof
from hflz_chc.evidence import Rejected
from hflz_chc.evidence.counterexamples import Counterexample
from hflz_chc.queries import Oracle, ask_z3
from hflz_chc.terms import (
    BOOL,
    FALSE,
    QUANTIFIERS,
    TRUE,
    Function,
    Term,
    boolean,
    free_variables,
    not_,
    rebuild,
    substitute,
    subterms,
)
from hflz_chc.terms.conjectures import Conjecture, Definitions, called, calls_last, conjecture, recursive

_MOST_CALLS = 1_000_000
_DEEPEST = 30_000

Chooser = Callable[[Term], Term | None]


def check_counterexample(
    problem: Conjecture, found: Counterexample, satisfiable: Oracle = ask_z3, total: Collection[Function] = ()
) -> None:
    """Raises `Rejected` or `Undecided` unless it refutes the goal. The `total` functions must also terminate."""
    try:
        conjecture([*problem.definitions.values(), *found.functions], TRUE)
    except ValueError as error:
        raise Rejected(str(error)) from error
    if any(called([each.body]) for each in found.functions):
        raise Rejected("the value of an uninterpreted function has a call in it")
    if set(found.values) != set(free_variables(problem.goal)):
        raise Rejected("the values are not those of the goal's variables")
    for term, value in [*found.values.items(), *found.choices.items()]:
        if term.sort is not value.sort or not is_value(value):
            raise Rejected("a counterexample has something that is not a value of the right sort")
    whole = found.interpreted(problem)
    if Evaluation(whole.definitions, found.choices.get, satisfiable).holds(problem.goal, dict(found.values)):
        raise Rejected("the goal is true for these values")
    if found.proof is not None:
        check_proof(whole, found.proof, satisfiable, problem.assumptions)
    elif problem.assumptions:
        raise Rejected("the assumptions are not shown to hold")
    admissions = found.proof.admissions if found.proof else {}
    for function in recursive(whole.definitions):
        if function in total and (function not in admissions or admissions[function].domain is not TRUE):
            raise Rejected(f"{function.name} is not shown to terminate")


def is_value(term: Term, operators: Sequence[str] = ("const", "construct", "const-array", "store")) -> bool:
    return all(part.op in operators for part in subterms([term]))


def _is_unique(term: Term) -> bool:
    """Whether it is a value that can be written in no other way."""
    return is_value(term, ("const", "construct"))


class Evaluation:
    """Replaces calls by their results. What the builders of terms do not simplify is left to the oracle.

    `choose` gives the value of an unspecified term, and must always give the same.
    """

    def __init__(self, definitions: Definitions, choose: Chooser, satisfiable: Oracle) -> None:
        self._definitions, self._choose, self._satisfiable = definitions, choose, satisfiable
        self._results: dict[Term, Term] = {}
        self._in_order = cache(calls_last)
        self._depth = 0

    def holds(self, formula: Term, known: dict[Term, Term]) -> bool:
        """`known` has the values of the variables, and gains those of subterms."""
        result = self.value(formula, known)
        if result.op == "const":
            return bool(result.data)
        if not self._satisfiable([result]):
            return False
        if not self._satisfiable([not_(result)]):
            return True
        raise Rejected("the value of the goal depends on something that is not specified")

    def value(self, term: Term, known: dict[Term, Term]) -> Term:
        if term not in known:
            known[term] = self._computed(term, known)
        return known[term]

    def _computed(self, term: Term, known: dict[Term, Term]) -> Term:
        if term.op == "ite":
            return self.value(term.args[1] if self.holds(term.args[0], known) else term.args[2], known)
        if term.op in ("and", "or"):
            for operand in self._in_order(term.args):
                if self.holds(operand, known) == (term.op == "or"):
                    return boolean(term.op == "or")
            return boolean(term.op == "and")
        if term.op in QUANTIFIERS:
            return self._expanded(substitute(term, {each: known[each] for each in free_variables(term)}))
        result = rebuild(term, [self.value(arg, known) for arg in term.args])
        if term.op == "call":
            return self._result(result)
        if term.op == result.op == "=" and _is_unique(result.args[0]) and _is_unique(result.args[1]):
            return FALSE
        return self._chosen(result) if _is_unspecified(result) else result

    def _chosen(self, term: Term) -> Term:
        """Two spellings of one operand could get two values. What is left as it is, the oracle treats as arbitrary."""
        return (_is_unique(term.args[0]) and self._choose(term)) or term

    def _result(self, call: Term) -> Term:
        if call not in self._results:
            if call.function not in self._definitions:
                return call
            self._depth += 1
            if self._depth > _DEEPEST or len(self._results) > _MOST_CALLS:
                raise Rejected(f"the evaluation of {call.function.name} does not end in time")
            _, parameters, body = self._definitions[call.function]
            known = dict(zip(parameters, call.args, strict=True))
            self._results[call] = boolean(self.holds(body, known)) if body.sort is BOOL else self.value(body, known)
            self._depth -= 1
        return self._results[call]

    def _expanded(self, formula: Term) -> Term:
        """A quantifier, with the calls in it replaced as far as that needs no recursion."""
        looping = recursive(self._definitions)
        new: dict[Term, Term] = {}
        for part in subterms([formula]):
            new[part] = result = rebuild(part, [new[arg] for arg in part.args])
            if result.op == "call" and result.function in self._definitions:
                if not free_variables(result):
                    new[part] = self.value(result, {})
                elif result.function not in looping:
                    new[part] = self._expanded(self._definitions[result.function].at(result.args))
        return new[formula]


def _is_unspecified(term: Term) -> bool:
    if term.op == "field":
        return term.args[0].op == "construct"
    return term.op in ("div", "mod", "/") and term.args[1].op == "const" and term.args[1].data == 0
