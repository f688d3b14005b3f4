"""Case analysis for one lemma: simplify, try to close, split on what blocks, and ask for a lemma when stuck."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from hflz_chc.evidence.proofs import Lemma, Measure
from hflz_chc.induction.proving.closing import Closer, Instance, equalities, hypothesis_instances, unfolding
from hflz_chc.induction.proving.library import Library, root
from hflz_chc.induction.proving.patterns import Binding, calls_in, occurs, orientations, replace
from hflz_chc.induction.proving.rewriting import Rewriter, Step
from hflz_chc.induction.proving.schemes import Hypothesis
from hflz_chc.induction.values import constructors
from hflz_chc.support.polynomials import product as multiplied
from hflz_chc.terms import (
    BOOL,
    FALSE,
    TRUE,
    Names,
    Term,
    all_equal,
    call,
    conjuncts,
    construct,
    eq,
    field,
    free_variables,
    implies,
    is_,
    mul,
    not_,
    substitute,
    substitute_all,
    subterms,
    var,
)
from hflz_chc.terms.arithmetic import is_nonlinear

_DEEPEST = 40
_MOST_PASSES = 12


class Branch(NamedTuple):
    """Facts to refute: the `premises`, and the `denied` conclusion. `pending` hypotheses wait for their conditions."""

    premises: tuple[Term, ...]
    denied: tuple[Term, ...]
    bindings: Binding
    pending: tuple[Hypothesis, ...] = ()
    active: tuple[Hypothesis, ...] = ()
    depth: int = 0

    @property
    def facts(self) -> tuple[Term, ...]:
        return (*self.premises, *self.denied)


Helper = Callable[[Sequence[Term]], list[Step] | None]
"""For facts that are stuck, the steps that refute them."""


class Cases:
    """The proof of one formula. Each variable that a split introduces stands for a field, which `lemma` puts back."""

    def __init__(self, library: Library, closer: Closer, formula: Term) -> None:
        self._library, self._closer, self._formula = library, closer, formula
        self._names = Names(each.name for each in free_variables(formula))
        self._origins: Binding = {}
        self._shapes: dict[tuple[Term, str], Term] = {}
        self.trail: list[Step] = []

    def root(self, hypotheses: Sequence[Hypothesis] = ()) -> Branch:
        *premises, denied = conjuncts(not_(self._formula)) or [TRUE]
        return Branch(tuple(premises), (denied,), {}, tuple(hypotheses))

    def lemma(self, measure: Measure = ()) -> Lemma:
        steps = [self._identity(each) if each.kind == "product" else each for each in dict.fromkeys(self.trail)]
        terms = [each.source for each in steps if isinstance(each.source, Term)]
        terms += [value for each in steps for _, value in each.values]
        real = dict(zip(terms, substitute_all(terms, self._origins), strict=True))
        unfolded, uses, hypotheses, candidates = [], [], [], []
        for kind, source, pairs in steps:
            values = {variable: real[value] for variable, value in pairs if real[value] is not variable}
            if isinstance(source, int):
                uses.append((source, values))
            elif source is None:
                hypotheses.append(values)
            elif kind == "definition":
                unfolded.append(real[source])
            else:
                candidates.append((real[source], real[pairs[0][1]]))
        measure = measure if hypotheses else ()
        return Lemma(self._formula, tuple(unfolded), tuple(uses), measure, tuple(hypotheses), tuple(candidates))

    def _identity(self, step: Step) -> Step:
        """A lemma that multiplies out, so that the checker's solver needs only linear reasoning in the large query."""
        normal = [each for _, each in step.values]
        parts = subterms(normal, opaque=("call", "field", "ite", "select", "div", "mod", "/", "to_real", "to_int"))
        atoms = [each for each in parts if each.op not in ("+", "*", "const")]
        names = {each: var(f"x{position}", each.sort) for position, each in enumerate(atoms)}
        factors, shapes = [var(name, normal[0].sort) for name in "ab"], replace(normal, names)
        formula = implies(all_equal(factors, shapes), eq(mul(*factors), multiplied(*shapes)))
        number = self._library.numbers.get(formula)
        values = [
            *zip(factors, [each for each, _ in step.values], strict=True),
            *[(new, old) for old, new in names.items()],
        ]
        return Step("fact", self._library.record(Lemma(formula)) if number is None else number, tuple(values))

    def settle(self, branch: Branch) -> tuple[Branch, Rewriter] | None:
        """With normal facts, and a rewriter that knows them. None if that shows them contradictory."""
        premises, denied, bindings = branch.premises, branch.denied, branch.bindings
        for _ in range(_MOST_PASSES):
            rewriter = Rewriter(self._library, bindings)
            rewriter.trail = self.trail
            ordered = sorted(premises, key=_is_compound)
            premises = self._absorb(ordered, rewriter)
            if FALSE in premises or FALSE in (denied := self._absorb(denied, rewriter)):
                return None
            is_ordered = sorted(premises, key=_is_compound) == list(premises)
            is_done, bindings = is_ordered and len(rewriter.bindings) == len(bindings), rewriter.bindings
            if is_done:
                break
        return branch._replace(premises=premises, denied=denied, bindings=bindings), rewriter

    def _absorb(self, facts: Sequence[Term], rewriter: Rewriter) -> tuple[Term, ...]:
        kept: list[Term] = []
        queue = list(facts)[::-1]
        while queue:
            parts = conjuncts(rewriter.normal(queue.pop()))
            if len(parts) != 1:
                queue += parts[::-1]
                continue
            fact = self._shaped(parts[0])
            if fact is FALSE:
                return (FALSE,)
            if solution := _solution(fact):
                rewriter.learn(*solution)
            else:
                rewriter.assume(fact)
                kept.append(fact)
        return tuple(kept)

    def _shaped(self, fact: Term) -> Term:
        """A test that leaves one constructor becomes an equation."""
        test = fact.args[0] if fact.op == "not" else fact
        if test.op != "is":
            return fact
        tested = test.args[0]
        names = [each.name for each in constructors(tested.sort) if (each.name == test.data) == (test is fact)]
        return eq(tested, self._shape(tested, names[0])) if len(names) == 1 else fact

    def _shape(self, term: Term, name: str) -> Term:
        if (term, name) not in self._shapes:
            fields = [self._names.variable("w", sort) for _, sort in term.sort.constructor(name).fields]
            whole = substitute(term, self._origins)
            self._origins |= {each: field(name, position, whole) for position, each in enumerate(fields)}
            self._shapes[term, name] = construct(term.sort, name, fields)
        return self._shapes[term, name]

    def refute(self, branch: Branch, splits: int, helper: Helper | None = None, given: Sequence[Instance] = ()) -> bool:
        """`splits` bounds the splits that merely might help. After a failure, the trail is as it was."""
        mark = len(self.trail)
        if branch.depth < _DEEPEST and self._refute(branch, splits, helper, given):
            return True
        del self.trail[mark:]
        return False

    def _refute(self, branch: Branch, splits: int, helper: Helper | None, given: Sequence[Instance]) -> bool:
        while True:
            if (settled := self.settle(branch)) is None:
                return True
            branch, rewriter = settled
            conditions = [(each, rewriter.normal(each.condition)) for each in branch.pending]
            if not (ready := [each for each, condition in conditions if condition is TRUE]):
                break
            branch = self._with(branch, ready)
        if waiting := [condition for _, condition in conditions if condition is not FALSE]:
            return self._split(branch, self._alternatives(_first_atom(waiting[0])), splits, helper)
        branch = branch._replace(pending=())
        atom = _open_condition(branch.facts)
        # Products are slow for Z3, and often cancel once the conditionals are gone.
        is_early = atom is not None and branch.depth < 10 and any(map(is_nonlinear, subterms(branch.facts)))
        if not is_early and (steps := self._closer.refute(branch.facts, rewriter, branch.active, given)) is not None:
            self.trail += steps
            return True
        if atom:
            return self._split(branch, self._alternatives(atom), splits, helper)
        if (helper or branch.depth < 4) and (fact := _disjunction(branch, only_denied=not helper)):
            return self._choose(branch, fact, splits, helper)
        blockers = self._blockers(branch, rewriter) if splits else []
        if blockers and self._split(branch, self._alternatives(blockers[0]), splits - 1, None):
            return True
        return helper is not None and self._with_help(branch, rewriter, splits, helper, blockers)

    def refute_unfolded(self, term: Term, hypotheses: Sequence[Hypothesis]) -> bool:
        """Unfold one call and split nothing, so that the calls in its body stay as their lemmas know them."""
        library = self._library
        rewriter, body = Rewriter(library), library.definitions[term.function].at(term.args)
        rewriter.trail = self.trail
        instances = [(each.condition, *each.at({})) for each in hypotheses]
        facts = [implies(condition, formula) for condition, formula, _ in instances]
        facts = [rewriter.normal(each) for each in (*facts, not_(replace([self._formula], {term: body})[0]))]
        tested = dict.fromkeys(part.args[0] for part in subterms([body]) if part.op == "is")
        blocked = [each for each in calls_in(facts) if each.function in library.gates and each.data != term.data]
        given = [
            unfolding(library, call(each.function, [part if arg is root(part) else arg for arg in each.args]))
            for each, part in product(blocked, tested)
            if root(part) in each.args and root(part).sort is part.sort and each.function in library.own
        ]
        steps = self._closer.refute(facts, rewriter, (), given)
        self.trail += [Step("definition", term), *[step for _, _, step in instances], *(steps or ())]
        return steps is not None

    def _with(self, branch: Branch, ready: Sequence[Hypothesis]) -> Branch:
        instances = [each.at({}) for each in ready]
        self.trail += [step for _, step in instances]
        return branch._replace(
            premises=(*branch.premises, *[formula for formula, _ in instances]),
            pending=tuple(each for each in branch.pending if each not in ready),
            active=(*branch.active, *ready),
        )

    def _with_help(self, branch: Branch, rewriter: Rewriter, splits: int, helper: Helper, blockers: list[Term]) -> bool:
        index: dict[object, list[Term]] = {}
        for each in calls_in(branch.denied):
            index.setdefault(each.data, []).append(each)
        matched = []
        for hypothesis in branch.active:
            for formula, step in hypothesis_instances(hypothesis, rewriter.fork(), index, equalities(branch.facts)):
                if (normal := rewriter.normal(formula)) is not TRUE and step:
                    matched.append(normal)
                    self.trail.append(step)
        if steps := helper((*branch.premises, *matched[:3], *branch.denied)):
            self.trail += steps
            return True
        return bool(blockers) and splits > 1 and self._split(branch, self._alternatives(blockers[0]), 1, helper)

    def _alternatives(self, atom: Term) -> list[Term]:
        if atom.op != "is":
            return [atom, not_(atom)]
        tested = atom.args[0]
        if len(options := constructors(tested.sort)) == 1:
            return [eq(tested, self._shape(tested, options[0].name))]
        return [is_(each.name, tested) for each in options] if tested.op == "var" else [atom, not_(atom)]

    def _split(self, branch: Branch, alternatives: Sequence[Term], splits: int, helper: Helper | None) -> bool:
        mark = len(self.trail)
        for each in alternatives:
            case = branch._replace(premises=(each, *branch.premises), depth=branch.depth + 1)
            if each.op == "=" and (solution := _solution(each)):
                case = case._replace(bindings=branch.bindings | dict([solution]))
            if not self.refute(case, splits, helper):
                del self.trail[mark:]
                return False
        return True

    def _choose(self, branch: Branch, fact: Term, splits: int, helper: Helper | None) -> bool:
        for each in _disjuncts(fact):
            premises, denied = (tuple(each if old is fact else old for old in side) for side in branch[:2])
            if not self.refute(
                branch._replace(premises=premises, denied=denied, depth=branch.depth + 1), splits, helper
            ):
                return False
        return True

    def _blockers(self, branch: Branch, rewriter: Rewriter) -> list[Term]:
        """First those of calls that have passed a constructor already, then those of many calls, and the oldest."""
        scores: Counter[Term] = Counter()
        atoms = {}
        for term in calls_in(branch.facts):
            subject, passed = term, {term}
            while subject in rewriter.blocked:
                atom = _first_atom(rewriter.blocked[subject])
                inner = atom.args[0] if atom.op == "is" else atom
                if inner in passed or inner not in rewriter.blocked:
                    atoms[inner] = atom
                    scores[inner] += 5 if any(arg.op == "construct" for arg in term.args) else 1
                    break
                passed.add(subject := inner)
        ages = {subject: self._origins.get(subject, subject).size if subject.op == "var" else 3 for subject in scores}
        return [atoms[each] for each in sorted(scores, key=lambda each: -scores[each] / ages[each] ** 2)]


def _is_compound(fact: Term) -> int:
    """Facts come in this order: about variables alone, other literals, disjunctions."""
    if len(_disjuncts(fact)) > 1:
        return 2
    return int(fact.size > 4 or any(arg.op == "call" for arg in (fact, *fact.args)))


def _disjuncts(fact: Term) -> list[Term]:
    return [not_(each) for each in conjuncts(not_(fact))]


def _disjunction(branch: Branch, only_denied: bool) -> Term | None:
    facts = branch.denied if only_denied else branch.facts[::-1]
    return next((each for each in facts if len(_disjuncts(each)) > 1 and calls_in([each])), None)


def _solution(fact: Term) -> tuple[Term, Term] | None:
    """A variable, and the value that the fact gives it."""
    if fact.op == "var" or (fact.op == "not" and fact.args[0].op == "var"):
        return (fact, TRUE) if fact.op == "var" else (fact.args[0], FALSE)
    options = orientations(fact) if fact.op == "=" else []
    return next(((left, right) for left, right in options if left.op == "var" and not occurs(left, right)), None)


def _first_atom(condition: Term) -> Term:
    """The part of a condition to decide first."""
    while condition.op in ("not", "and", "or") or (condition.sort is BOOL and condition.op == "ite"):
        condition = condition.args[0]
    inner = next((part for part in subterms([condition]) if part.op == "ite"), None)
    return _first_atom(inner.args[0]) if inner else condition


def _open_condition(facts: Sequence[Term]) -> Term | None:
    """Something to decide whatever else happens: the condition of an `ite`, or the shape of an inspected value."""
    parts = subterms(facts[::-1])
    for part in parts:
        if part.op in ("is", "field") and part.args[0].op == "var" and not part.args[0].sort.is_opaque:
            return is_(constructors(part.args[0].sort)[0].name, part.args[0])
    for part in parts[::-1]:
        if part.op == "ite":
            return _first_atom(part.args[0])
        if part.op == "=" and part.args[0].sort is BOOL and any(arg.op in ("and", "or") for arg in part.args):
            return _first_atom(min(part.args, key=lambda each: each.size))
    return None
