"""Proofs, counterexamples and models of a conjecture, in the terms of the user's script."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from hflz_chc.certificate.falsity import Evaluation
from hflz_chc.evidence import Rejected
from hflz_chc.evidence.counterexamples import Counterexample
from hflz_chc.evidence.proofs import Lemma, Measure, Proof
from hflz_chc.induction.generation import smallest
from hflz_chc.induction.values import to_term
from hflz_chc.queries import ask_z3
from hflz_chc.smtlib.posing import Posed
from hflz_chc.smtlib.printer import print_term, print_variable
from hflz_chc.smtlib.spelling import ScriptSpelling
from hflz_chc.smtlib.wording import Wording
from hflz_chc.terms import BOOL, QUANTIFIERS, TRUE, Function, Term, datatype_groups, free_variables, subterms, var
from hflz_chc.terms.conjectures import Definition, Definitions, called, groups, needed

_MOST_CALLS = 20
_LARGEST_VALUE = 200


def statement(posed: Posed) -> str:
    """The conjecture as the checker sees it, in one command a line."""
    problem, spelling = posed.conjecture, ScriptSpelling(())
    lines = [spelling.datatypes(group) for group in datatype_groups(problem.sorts())]
    lines += [spelling.declaration(each) for each in problem.functions()]
    lines += [f"(define {print_term(each.head)} {print_term(each.body)})" for each in problem.definitions.values()]
    lines += [f"(assert {print_term(each)})" for each in problem.assumptions]
    lines += [f"(total {spelling.function(each.function)})" for each in posed.recognised]
    return "\n".join([*lines, f"(prove {print_term(problem.goal)})", ""])


def _commands(wording: Wording, definitions: Definitions) -> list[str]:
    return [
        wording.definitions(members, len(group) > 1 or group[0] in called([members[0].body]))
        for group in groups(definitions)
        if (members := [definitions[each] for each in group])
    ]


def _measure(wording: Wording, measure: Measure) -> str:
    return ", then ".join(map(wording.term, measure))


def lemmas(posed: Posed, proof: Proof) -> list[str]:
    return [Wording(posed).formula(each.formula) for each in proof.lemmas]


def proof_lines(posed: Posed, proof: Proof) -> list[str]:
    """They are fit for a file of hints."""
    wording, problem = Wording(posed), posed.conjecture
    own = {each.function: each for each in proof.definitions if each.function not in posed.signature.symbols}
    measures = [term for each in proof.lemmas for term in (each.formula, *each.measure)]
    measures += [term for each in proof.admissions.values() for term in (each.domain, *each.measure)]
    lines = _commands(wording, needed(own, measures))
    for function, (measure, domain, _) in proof.admissions.items():
        if function in problem.definitions and (domain is not TRUE or any(each.op != "var" for each in measure)):
            where = f" where {wording.term(domain)}" if domain is not TRUE else ""
            head = wording.term(problem.definitions[function].head)
            lines.append(f"; {head} terminates{where}: its calls lower {_measure(wording, measure)}")
    for number, lemma in enumerate(proof.lemmas, 1):
        is_goal = len(problem.assumptions) + number - 1 in proof.conclusions
        lines.append(
            f"; {number}. {'the goal, ' if is_goal else ''}{_reason(wording, lemma, len(problem.assumptions))}"
        )
        # A hint cannot name the witness of a quantifier.
        is_writable = all(
            each in posed.signature.symbols or each in own or each in problem.functions()
            for each in called([lemma.formula])
        )
        lines.append(f"{'; ' if not is_writable else ''}(lemma {wording.formula(lemma.formula)})")
    return lines or ["; the goal is one of the assertions"]


def _reason(wording: Wording, lemma: Lemma, assumptions: int) -> str:
    used = sorted({number for number, _ in lemma.uses})
    facts = ["the assertions"] if any(each < assumptions for each in used) else []
    facts += [str(each - assumptions + 1) for each in used if each >= assumptions]
    how = f"by induction on {_measure(wording, lemma.measure)}" if lemma.hypotheses else "without induction"
    return how + (f", from {', '.join(facts)}" if facts else "")


def assignment(wording: Wording, values: Mapping[Term, Term]) -> str:
    """The end of a sentence that names them."""
    shown = [f"{print_variable(each)} = {wording.value(value)}" for each, value in values.items()]
    return f" for {', '.join(shown)}" if shown else ""


def values(posed: Posed, found: Counterexample) -> dict[str, str]:
    wording = Wording(posed)
    return {each.name: wording.value(found.values[each]) for each in sorted(found.values, key=lambda each: each.name)}


def counterexample_lines(posed: Posed, found: Counterexample) -> list[str]:
    wording = Wording(posed)
    lines = [f"{print_variable(var(name))} = {text}" for name, text in values(posed, found).items()]
    lines += [f"{wording.term(each.head)} = {wording.value(each.body)}" for each in found.functions]
    return lines + [f"{wording.term(term)} = {wording.value(value)}" for term, value in found.choices.items()]


def evaluation_lines(posed: Posed, found: Counterexample) -> list[str]:
    """The results of the goal's calls."""
    wording, known, goal = Wording(posed), dict(found.values), posed.conjecture.goal
    with suppress(Rejected):
        Evaluation(found.interpreted(posed.conjecture).definitions, found.choices.get, ask_z3).holds(goal, known)
    calls = [part for part in subterms([goal], opaque=QUANTIFIERS) if part.op == "call" and part in known]
    shown = [each for each in calls if free_variables(each) and known[each].size <= _LARGEST_VALUE][-_MOST_CALLS:]
    return [f"{wording.term(each)} = {wording.value(known[each])}" for each in shown]


def _arbitrary(function: Function) -> Definition:
    parameters = tuple(var(f"x{position}", sort) for position, sort in enumerate(function.sorts))
    return Definition(function, parameters, to_term(smallest(function.result), function.result))


def model_reply(posed: Posed, found: Counterexample) -> Sequence[str]:
    """The answer to `(get-model)`. It defines all that the script only declares. Its comments give the rest."""
    wording, signature = Wording(posed), posed.signature
    symbols = [each for each, (_, types) in signature.symbols.items() if not types and each not in signature.lambdas]
    declared = [*symbols, *[Function(*each, BOOL) for each in signature.predicates.values()]]
    model = {
        each: _arbitrary(each)
        for each in declared
        if each not in signature.equations and each not in posed.specialiser.copies
    }
    model |= {each.function: each for each in (*posed.recognised, *found.functions)}
    constants = {each: found.values[one] for each, one in posed.constants.items() if one in found.values}
    model |= {each: Definition(each, (), value) for each, value in constants.items()}
    lines = _commands(wording, model)
    bound = {each: value for each, value in found.values.items() if each not in posed.constants.values()}
    lines += [f"; {wording.term(term)} = {wording.value(value)}" for term, value in {**bound, **found.choices}.items()]
    elements = [
        f"(declare-fun {print_variable(each)} () {wording.spelling.sort(each.sort)})" for each in wording.elements
    ]
    return ["(", *[f"  {line}" for line in (*elements, *lines)], ")"]
