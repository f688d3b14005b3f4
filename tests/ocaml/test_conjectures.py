"""The conjecture of a program is false on just those inputs on which the interpreter fails."""

from amounts import floor, rounds
from hflz_chc.induction.testing import Tester as Samples
from hflz_chc.induction.values import Stuck, to_term
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_chc.terms import free_variables
from hflz_ocaml.induction.counterexamples import choices_of
from hflz_ocaml.induction.translation.conjectures import translate
from hflz_ocaml.induction.translation.values import Untranslatable
from hflz_ocaml.program import Program
from hflz_ocaml.running.runs import Runner
from ocaml.pure_programs import program


def outcomes(text, count=25):
    """For each random input, whether the goal holds, and whether the run ends well."""
    with unlimited():
        loaded = Program(Source("p.ml", text))
        translation, runner = translate(loaded), Runner(loaded)
        samples, variables = Samples(translation.conjecture), free_variables(translation.conjecture.goal)
        code = samples.evaluator.compiled(translation.conjecture.goal, variables)
        for number in range(count):
            values = samples.generator.test([each.sort for each in variables], number % 6)
            values = [
                0 if each.name.startswith("order") else value for each, value in zip(variables, values, strict=True)
            ]
            given = {each: to_term(value, each.sort) for each, value in zip(variables, values, strict=True)}
            samples.evaluator.fuel = 100_000
            try:
                holds = bool(code(*values))
            except Stuck:
                continue
            choices = choices_of(translation, 0, given)
            yield holds, [runner.attempt_on(group, choices).failed is None for group in range(len(loaded.platforms))]


def test_random_programs_agree_with_the_interpreter():
    translated = 0
    for text in map(program, range(rounds(40))):
        try:
            found = list(outcomes(text))
        except Untranslatable as obstacle:
            assert "a mutable value inside data" in str(obstacle) or "an effect" in str(obstacle)
            continue
        assert len(found) > 15
        assert all(holds in ends_well for holds, ends_well in found), text.splitlines()[-1]
        translated += 1
    assert translated >= floor(30)
