"""Directed programs for each feature of the language: `ocaml`, the interpreter and the translation agree on them."""

import re
from functools import cache
from pathlib import Path
from random import Random

import pytest

from hflz_chc.source import InputError
from ocaml.oracles import REJECTED, Transcript, interpret, judge_safety, needs_ocaml, run_in_ocaml, variants
from ocaml.support import load

_PIECES = re.split(r"^# (.*)\n", Path(__file__).with_name("language.txt").read_text(), flags=re.MULTILINE)
PROGRAMS = dict(zip(_PIECES[1::2], _PIECES[2::2], strict=True))
ACCEPTED = [name for name in PROGRAMS if not name.startswith((REJECTED, "refused"))]


@cache
def _real() -> dict[str, Transcript]:
    return dict(zip(PROGRAMS, run_in_ocaml(list(PROGRAMS.values())), strict=True))


@needs_ocaml
@pytest.mark.parametrize("name", ACCEPTED)
def test_runs_as_in_ocaml(name: str) -> None:
    assert _real()[name].seen
    assert interpret(PROGRAMS[name]) == _real()[name]


@needs_ocaml
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name.startswith(REJECTED)])
def test_is_rejected_as_by_ocaml(name: str) -> None:
    assert _real()[name].outcome == REJECTED
    with pytest.raises(InputError):
        interpret(PROGRAMS[name])


@needs_ocaml
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name.startswith("refused")])
def test_is_refused_although_valid(name: str) -> None:
    assert _real()[name].outcome != REJECTED
    with pytest.raises(InputError, match="is not supported"):
        load(f"let say = print_int and see = abs\n{PROGRAMS[name]}")


@pytest.mark.parametrize("name", ACCEPTED)
def test_the_formulas_are_sound(name: str) -> None:
    transcript = interpret(PROGRAMS[name])
    assert transcript
    for text in variants(PROGRAMS[name], transcript, Random(name), 1, "assert false"):
        assert judge_safety(text)
