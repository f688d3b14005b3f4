"""Read the lemmas that the user writes in OCaml, as a continuation of the program. They are never trusted."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.induction.testing import Tester
from hflz_chc.support.source import InputError, Source
from hflz_chc.terms import Function, Term, rewrite
from hflz_chc.terms.conjectures import Definition, Definitions, needed
from hflz_ocaml.induction.translation.conjectures import translate
from hflz_ocaml.induction.translation.tidying import alike, redirected
from hflz_ocaml.induction.translation.values import Untranslatable
from hflz_ocaml.program import Program
from hflz_ocaml.readers.choice import begin

_NAME = "lemma"
_TESTS = 300


class Lemmas(NamedTuple):
    """One that a test refutes has only a warning."""

    definitions: Definitions
    formulas: Sequence[Term]
    warnings: Sequence[str]

    def beside(self, known: Definitions) -> "Lemmas":
        """The same about the `known` functions, where they are defined alike, and with the other definitions only."""
        apart = {each: each._replace(name=f"{each.name}'") for each in self.definitions}
        own = _renamed_definitions(self.definitions.values(), apart)
        first = alike({**known, **own}, lambda function: None)
        formulas = [_renamed(_renamed(each, apart), first) for each in self.formulas]
        new = _renamed_definitions([each for each in own.values() if first[each.function] == each.function], first)
        return Lemmas(needed(new, formulas), formulas, self.warnings)


def read_lemmas(hints: Source, pasted: Collection[str], program: Program, reader: str | None) -> Lemmas:
    """Raises `InputError`. The lines that are `pasted` with the output of `--explain` are comments too."""
    if program.reading.build:
        raise InputError("lemmas can be given for a single file, but not for a project", hints.name)
    kept = ["" if line.startswith("#") or line.strip() in pasted else line for line in hints.text.split("\n")]
    start = f"{program.source.text}\n;;\n"
    # Without a `main`, each function that nothing mentions is an entry point.
    whole, offset = Source(program.source.name, start + "\n".join([*kept, ";; let main = ()"])), start.count("\n")
    try:
        extended = Program(whole, ideal=program.ideal, reader=begin(whole, reader))
        lines = [extended.places.position(each.binder.at)[0] - offset for each in extended.entries]
        entries = [i for i, each in enumerate(extended.entries) if each.name == _NAME and lines[i] > 0]
        if not entries:
            return Lemmas({}, (), [f"{hints.name}: warning: no function is named `{_NAME}`"])
        translation = translate(extended, entries=entries)
    except InputError as error:
        raise InputError(error.message, hints.name, max(error.line - offset, 1), error.column, error.text) from None
    except Untranslatable as obstacle:
        return Lemmas({}, (), [f"{hints.name}: warning: the lemmas were not used, since {obstacle}"])
    tester, formulas, warnings = Tester(translation.conjecture), [], []
    for entry, formula in zip(entries, translation.goals, strict=True):
        if tester.is_plausible(formula, _TESTS):
            formulas.append(formula)
        else:
            warnings.append(f"{hints.name}:{lines[entry]}:1: warning: this lemma does not hold")
    return Lemmas(translation.conjecture.definitions, formulas, warnings)


def _renamed(term: Term, new: Mapping[Function, Function]) -> Term:
    return rewrite(term, lambda part: redirected(part, lambda each: new.get(each, each)))


def _renamed_definitions(definitions: Iterable[Definition], new: Mapping[Function, Function]) -> Definitions:
    return {new[old]: Definition(new[old], parameters, _renamed(body, new)) for old, parameters, body in definitions}
