"""Search for a weak precondition under which a function does not fail at a site."""

from collections.abc import Collection, Sequence
from itertools import combinations, permutations

from hflz_chc.evidence import Undecided
from hflz_chc.support.subsets import thinned
from hflz_chc.terms import INT, Term, and_, linear, not_, or_, subterms
from hflz_ocaml.audit.summaries.conditions.checker import ProofChecker, Question
from hflz_ocaml.audit.summaries.conditions.claims import Feature
from hflz_ocaml.audit.summaries.conditions.preconditions import Comparison, meaning, spellings
from hflz_ocaml.audit.summaries.conditions.problems import Problem
from hflz_ocaml.audit.summaries.search.budgets import Budget
from hflz_ocaml.audit.summaries.search.houdini import Houdini
from hflz_ocaml.audit.summaries.search.proofs import invariants_of, posed, strengthened
from hflz_ocaml.audit.summaries.search.templates import difference, form, is_length, negated
from hflz_ocaml.audit.verdicts.sites import Site
from hflz_ocaml.audit.verdicts.tasks import Facts, Json

_MOST_CANDIDATES = 40


def precondition_evidence(
    checker: ProofChecker, question: Question, facts: Facts, wanted: Collection[Site], budget: Budget
) -> Json:
    question, ((problem,), given, sites) = posed(checker, question, facts)
    features = list(spellings(problem, checker.survey.reading.exports[question.name]))
    targets = [site for site in sites if site in wanted and checker.survey.is_modelled(site, True)]
    if not features or not targets:
        raise Undecided("there is nothing to put a condition on")
    *_, search = Houdini(problem, {}, given, budget), *strengthened(problem, given, targets, budget)
    found = []
    for site in targets:
        failing = problem.failing(site)
        if atoms := _weakest(search, failing, _candidates(problem, features, failing)):
            found.append([sites.index(site), atoms])
    if not found:
        raise Undecided("no condition is enough")
    return {
        "question": question,
        "proved": [],
        "huge": [],
        "requires": found,
        "invariants": [invariants_of(search.pools)],
    }


def _candidates(problem: Problem, features: Sequence[Feature], failing: Term) -> list[Comparison]:
    """Weaker ones come first, then those that the code suggests."""
    numbers, lengths = [each for each in features if not is_length(each)], list(filter(is_length, features))
    found: list[Comparison] = [(((each, -1),), 0) for each in numbers]
    found += [(difference(number, length), bound) for bound in (0, -1) for number in numbers for length in lengths]
    found += [(form((a, 1), (b, 1), (length, -1)), 0) for a, b in combinations(numbers, 2) for length in lengths]
    found += [(difference(a, b), 0) for group in (lengths, numbers) for a, b in permutations(group, 2)]
    found += [(((each, -1),), -1) for each in features]
    found += [(((each, 1),), None) for each in numbers]
    names = {meaning(problem, [(((each, 1),), 0)]).args[0]: each for each in features}
    for part in subterms([failing]):
        if (
            part.op == "<="
            and part.args[0].sort is INT
            and (terms := linear((1, part.args[0]))[0]).keys() <= names.keys()
        ):
            own, bound = form(*[(names[base], int(factor)) for base, factor in terms.items()]), part.args[1].data
            found += [(own, bound), (negated(own), -bound - 1)]
    return list(dict.fromkeys(found))[:_MOST_CANDIDATES]


def _weakest(search: Houdini, failing: Term, candidates: Sequence[Comparison]) -> list[Comparison]:
    """What every call that returns meets costs nothing. Beyond that, it tries signs and one more comparison."""
    problem = search.problem
    returns = or_(problem.returns)

    def is_enough(atoms: Sequence[Comparison]) -> bool:
        return not search.is_possible(and_([meaning(problem, atoms), failing]))

    free = [each for each in candidates if not search.is_possible(and_([not_(meaning(problem, [each])), returns]))]
    signs = [each for each in candidates if each[1] == 0 and [factor for _, factor in each[0]] == [-1]]
    for extra in [[], signs, *[[*signs, each] for each in candidates if each not in free]]:
        chosen = list(dict.fromkeys([*free, *extra]))
        if is_enough(chosen) and search.is_possible(and_([meaning(problem, chosen), returns])):
            return thinned(chosen, is_enough)
    return []
