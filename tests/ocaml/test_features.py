"""What only the compiler reads: the interpreter agrees with the real program, whichever compiler has typed it."""

import re
from pathlib import Path
from random import Random

from ocaml.compilers import each_version
from ocaml.oracles import REJECTED, interpret, run_in_ocaml

_SECTIONS = re.split(r"(?m)^== (.*)\n", Path(__file__).with_name("features.txt").read_text())[1:]
FEATURES = dict(zip(_SECTIONS[::2], _SECTIONS[1::2], strict=True))
_SEEDS = 2


def _filled(name: str, seed: int) -> str:
    """Each `$` becomes a small number."""
    random = Random(f"{name} {seed}")
    return re.sub(r"\$", lambda _: f"({random.randint(-9, 9)})", FEATURES[name])


@each_version
def test_the_interpreter_agrees_with_the_real_program(ocaml, monkeypatch):
    ocaml.put_on_path(monkeypatch)
    programs = [(name, _filled(name, seed)) for name in FEATURES for seed in range(_SEEDS)]
    expected = run_in_ocaml([text for _, text in programs], ocaml)
    assert [name for (name, _), real in zip(programs, expected, strict=True) if real.outcome == REJECTED] == []
    found = [interpret(text, ocaml, reader="compiler") for _, text in programs]
    assert [
        (name, own, real) for (name, _), own, real in zip(programs, found, expected, strict=True) if own != real
    ] == []
