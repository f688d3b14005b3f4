"""Detect whether an answer may depend on how many values the uninterpreted sorts have.

hflz gives each infinitely many, as Z3's engines for Horn clauses do. Outside the logic HORN, Z3 may choose any number.
A model over infinitely many values is a model by either reading. A derivation stays one when all values are merged,
and so holds for any number of them, unless a clause can tell two of them apart.
"""

from hflz_chc.clauses import ClauseSet
from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import QUANTIFIERS, Sort, datatype_groups, subterms


def size_may_matter(problem: ClauseSet) -> bool:
    """Only an equation that need not be true, or the index of an array, tells values apart."""
    atoms = [atom for clause in problem.clauses for atom in clause.atoms]
    constraints, junctions = [clause.constraint for clause in problem.clauses], ("and", "or", *QUANTIFIERS)
    positive = breadth_first(constraints, lambda part: part.args if part.op in junctions else ())
    atoms += [part for part in positive if part.op not in junctions]
    inner = subterms(arg for atom in atoms for arg in atom.args)
    compared = {part.args[0].sort for part in inner if part.op == "="}
    indices = {part.sort.args[0] for part in inner if part.sort.kind == "Array"}
    return any(map(_mentions_uninterpreted, compared | indices))


def _mentions_uninterpreted(sort: Sort) -> bool:
    return any(each.is_opaque for group in datatype_groups([sort]) for each in group)
