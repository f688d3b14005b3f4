"""The same mutants on every run, with no atheris."""

from random import Random

import pytest

from amounts import rounds
from fuzz.readers import READERS, encoded

_MUTANTS = max(rounds(120), 50)


@pytest.mark.parametrize("name", READERS)
def test_a_mutant_is_read_or_refused_with_its_place(name):
    reader, random = READERS[name], Random(name)
    texts = reader.seeds()
    mutator, outcomes = reader.mutator(texts), set()
    for _ in range(_MUTANTS):
        data = encoded(mutator.mutate(random.choice(texts), random))
        try:
            outcomes.add(reader.accepts(data))
        except Exception as error:
            error.add_note(f"on the input {data!r}")
            raise
    assert outcomes == {True, False}
