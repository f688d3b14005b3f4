"""Proofs by induction, as evidence for a conjecture. `certificate/lemmas.py` checks them."""

from collections.abc import Mapping
from typing import NamedTuple

from hflz_chc.terms import TRUE, Function, Term
from hflz_chc.terms.conjectures import Definition

Substitution = Mapping[Term, Term]
"""Terms for variables. A variable that it leaves out stays."""

Measure = tuple[Term, ...]
"""Compared lexicographically. An integer falls from a value that is not negative; a datatype value falls to a part."""


class Lemma(NamedTuple):
    """The `formula` holds for all values of its variables, since it follows from these instances.

    The facts of a proof are numbered from 0: first the conjecture's assumptions, then the lemmas.
    """

    formula: Term
    unfolded: tuple[Term, ...] = ()
    """Calls, at which their definitions are used."""
    uses: tuple[tuple[int, Substitution], ...] = ()
    """Instances of earlier facts."""
    measure: Measure = ()
    hypotheses: tuple[Substitution, ...] = ()
    """Instances of the formula itself. Each counts only where it lowers the measure."""
    candidates: tuple[tuple[Term, Term], ...] = ()
    """The witness of a quantifier, and a value at which the quantifier is instantiated."""


class Admission(NamedTuple):
    """On the `domain`, each recursive call lowers the `measure` and stays in the domain. Both are over the parameters.

    Where that is not evident to a solver, it follows from the fact numbered `reason`.
    """

    measure: Measure
    domain: Term = TRUE
    reason: int | None = None


class Proof(NamedTuple):
    definitions: tuple[Definition, ...]
    """The proof's own functions."""
    admissions: Mapping[Function, Admission]
    """A recursive function without one is never unfolded."""
    lemmas: tuple[Lemma, ...]
    conclusions: tuple[int, ...]
    """For each goal, the number of the fact that states it."""
