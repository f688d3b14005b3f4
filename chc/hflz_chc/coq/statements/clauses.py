"""State Horn clauses in Coq: there are predicates for which every clause holds."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.coq.statements.document import Document, comment
from hflz_chc.coq.statements.shapes import junction, same
from hflz_chc.evidence import parameters, successors
from hflz_chc.terms import FALSE, TRUE, Predicate, Term, apply

_WIDTH = 116


def wrapped(text: str, indent: str = "  ") -> str:
    lines = [
        part
        for line in text.split("\n")
        for part in textwrap.wrap(line.strip(), _WIDTH, break_long_words=False, break_on_hyphens=False)
    ]
    return "\n".join(indent + each for each in lines)


def premises(clause: Clause) -> list[Term]:
    """In the order of the statement."""
    return [*clause.body, *([] if clause.constraint is TRUE else [clause.constraint])]


def _extensionality(predicates: Iterable[Predicate]) -> Iterator[Clause]:
    for predicate in predicates:
        old = parameters(predicate)
        new = [y if y.sort.kind == "Array" else x for x, y in zip(old, successors(predicate), strict=True)]
        if equations := [same(x, y) for x, y in zip(old, new, strict=True) if x is not y]:
            yield Clause((apply(predicate, old),), junction("and", equations), apply(predicate, new))


def conjunction(proofs: Sequence[str]) -> str:
    """A tactic that proves the conjunction of all clauses from a proof of each."""
    return wrapped(
        " ".join([*[f"split; [exact {each} |]." for each in proofs[:-1]], f"exact {(proofs or ['I'])[-1]}."])
    )


class Statement:
    """Adds a definition for each clause, and `statement`.

    Its `clauses` are those of the problem, then one for each predicate over arrays: it cannot tell equal ones apart.
    """

    def __init__(self, document: Document, problem: ClauseSet) -> None:
        self.document, self.problem = document, problem
        document.symbols |= {each: document.fresh(each.name) for each in problem.predicates}
        extra = list(_extensionality(problem.predicates))
        self.clauses = [*problem.clauses, *extra]
        self.extensionality = {each.target: i for i, each in enumerate(extra, len(problem.clauses))}
        self.names = [document.fresh(f"clause_{i + 1}") for i in range(len(problem.clauses))]
        self.names += [document.fresh(f"{each.body[0].predicate.name}_extensional") for each in extra]
        self.variables = [document.bind(each.variables()) for each in self.clauses]
        texts = [self.text(position) for position in range(len(self.clauses))]
        binders = self.binders(problem.predicates)
        for position, text in enumerate(texts):
            if position == len(problem.clauses):
                document.add(comment("No predicate tells apart two arrays that agree at every index."))
            head = " ".join([self.names[position], *self.binders(self._mentioned(position))])
            document.add(f"Definition {head} : Prop :=\n{wrapped(text)}.")
        whole = " /\\ ".join(self.claim(position) for position in range(len(texts))) or "True"
        start = wrapped(f"exists {' '.join(binders)},") + "\n" if binders else ""
        document.add(
            comment("The clauses have a model.") + f"\nDefinition statement : Prop :=\n{start}{wrapped(whole)}."
        )

    def _mentioned(self, position: int) -> list[Predicate]:
        return list(dict.fromkeys(atom.predicate for atom in self.clauses[position].atoms))

    def arity(self, predicate: Predicate) -> str:
        return " -> ".join([*map(self.document.sort, predicate.sorts), "Prop"])

    def binders(self, predicates: Iterable[Predicate]) -> list[str]:
        return [f"({self.document.symbols[each]} : {self.arity(each)})" for each in predicates]

    def text(self, position: int) -> str:
        clause, names = self.clauses[position], self.variables[position]
        parts = [self.document.prop(each, names) for each in (*premises(clause), clause.head or FALSE)]
        gap = " " if sum(map(len, parts)) < _WIDTH // 2 else "\n"
        return (f"forall {self.document.binders(names)},{gap}" if names else "") + f" ->{gap}".join(parts)

    def claim(self, position: int) -> str:
        """That the clause holds for the predicates that are in scope."""
        return " ".join([self.names[position], *[self.document.symbols[each] for each in self._mentioned(position)]])

    def conclude(self, proofs: Sequence[str]) -> None:
        """Adds the theorem, given a global definition of each predicate and a proof of each clause."""
        names = [self.document.symbols[each] for each in self.problem.predicates]
        start = wrapped(f"exists {', '.join(names)}.") + "\n" if names else ""
        self.document.add(
            f"Theorem verdict : statement.\nProof.\n  unfold statement.\n{start}{conjunction(proofs)}\nQed."
        )
