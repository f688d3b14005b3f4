"""The conjecture of a program: no run fails or, for termination, every run ends.

If a call returns, raises or fails, finitely many unfoldings of its definitions say so, and give its values. A proof
holds for total functions that agree with all such unfoldings. So a function that may not end proves nothing false.
For termination, read `f_ends` as the truth about `f`: that solves its equation, so whatever follows from it holds.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz_chc.terms import Function, Term, and_
from hflz_chc.terms.conjectures import Conjecture, conjecture
from hflz_ocaml.induction.translation.datatypes import Datatypes
from hflz_ocaml.induction.translation.evaluation import Evaluator
from hflz_ocaml.induction.translation.library import PlainCopier
from hflz_ocaml.induction.translation.operations import ON_STRINGS
from hflz_ocaml.induction.translation.outcomes import avoids
from hflz_ocaml.induction.translation.questions import Question
from hflz_ocaml.induction.translation.spellings import Speller
from hflz_ocaml.induction.translation.theory import Origin, Theory
from hflz_ocaml.induction.translation.tidying import Tidy
from hflz_ocaml.induction.translation.values import NeedsData, Untranslatable, Value
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.types import Type
from hflz_ocaml.lowering.closures import as_data
from hflz_ocaml.lowering.monomorphise import monomorphise
from hflz_ocaml.program import Program

_MOST_ROUNDS = 8
_SAFETY = Question()


class Translation(NamedTuple):
    """`goals` and `inputs` have an item for each entry point. The conjecture's own goal is all of them."""

    conjecture: Conjecture
    goals: Sequence[Term]
    inputs: Sequence[Sequence[tuple[Type, Value]]]
    origins: Mapping[Function, Origin]
    theory: Theory


def translate(program: Program, question: Question = _SAFETY, entries: Sequence[int] = ()) -> Translation:
    """For the entry points at these positions, or else for all. Raises `Untranslatable`.

    Functions become data, and strings get characters, only where that is needed.
    """
    entries = entries or range(max(len(program.entries), 1))
    copier = PlainCopier(program.reading.internal)
    copy, has_characters = monomorphise(program.whole, copier), False
    exported = {(each.binder.at, each.binder.name): path for path, each in program.reading.exports.items()}
    paths = {**copier.paths, **{key: path for key, path in exported.items() if key[1].isidentifier()}}
    for _ in range(_MOST_ROUNDS):
        try:
            found = _attempt(copy, entries, paths, has_characters, question)
        except NeedsData as obstacle:
            if not obstacle.types:
                raise
            copy = as_data(copy, {each.resolved() for each in obstacle.types})
        else:
            if found is not None:
                return found
            has_characters = True
    raise Untranslatable("functions that are made or stored without a bound")


def _attempt(
    copy: core.Expression,
    entries: Sequence[int],
    paths: Mapping[tuple[int, str], str],
    has_characters: bool,
    question: Question,
) -> Translation | None:
    """`None` if strings need characters."""
    theory = Theory(Datatypes(list(traversal.walk(copy)), has_characters))
    evaluator = Evaluator(copy, theory, Speller(theory.datatypes, paths), question)
    goals, inputs = [], []
    for entry in entries:
        goals.append(avoids(evaluator.run(entry), question.forbidden))
        inputs.append(evaluator.inputs.chosen)
    tidy = Tidy(theory.definitions, goals, theory.origins)
    if not has_characters:
        # The finitely many strings of a failing run can be numbered in their order, around one literal.
        is_misordered = evaluator.operations.comparer.orders_strings and (
            question.termination or len(theory.strings) > 1
        )
        if is_misordered or any(origin.name in ON_STRINGS and not origin.is_own for origin in tidy.origins.values()):
            return None
    return Translation(
        conjecture(tidy.definitions.values(), and_(tidy.goals)), tidy.goals, inputs, tidy.origins, theory
    )
