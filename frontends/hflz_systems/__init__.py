"""The front end for system models with temporal specs. `load` opens a model to step through its states."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hflz.frontend import Command, Frontend, Goals, Option
from hflz_chc.support.source import Source

if TYPE_CHECKING:
    from hflz_systems.states import System


def load(
    path: str | os.PathLike[str],
    *,
    set: Mapping[str, object] | None = None,
    free: str | Sequence[str] | None = None,
    free_all: bool = False,
    assume: str | Sequence[str] | None = None,
) -> "System":
    """Read a model. The options are those of `hflz verify`. Raises `hflz.InputError`."""
    from hflz_systems.states import System

    return System(path, set=set, free=free, free_all=free_all, assume=assume)


def _verify(source: Source, options: Mapping[str, str]) -> Goals:
    from hflz_systems.language.reader import UnknownSize
    from hflz_systems.questions.verification import Verification

    try:
        return Verification(source, options)
    except UnknownSize:
        from hflz_systems.sizes.every import EverySize

    return EverySize(source, options)


def _example(source: Source, options: Mapping[str, str]) -> Goals:
    from hflz_systems.questions.examples import Examples

    return Examples(source, options)


_SHARED = (
    Option("spec", "NAME", "only this spec of the model", repeated=True),
    Option("set", "NAME=VALUE", "give a parameter of the model this value", repeated=True),
    Option("free", "NAME", "let a parameter of the model take any value, in place of its default", repeated=True),
    Option("free_all", "", "free every parameter that is not set"),
    Option("assume", "FORMULA", "a further hard assumption about the model", repeated=True),
)

_EXAMPLE = Command(
    name="example",
    summary="find runs of a system model that satisfy its specs and assumptions",
    outcome="Prints found, none or unknown, and exits with 0.",
    load=_example,
    options=(
        *_SHARED,
        Option("prefer", "FORMULA", "a further soft assumption", repeated=True),
        Option("count", "N", "up to so many distinct examples (default: 1)"),
        Option("steps", "N", "a trace that could end sooner goes on for so many steps"),
        Option("table", "", "print every variable at every step"),
        Option("picture", "FILE.svg", "also draw the examples"),
    ),
)

FRONTEND = Frontend(
    name="model",
    command="verify",
    extensions=(".model",),
    recognises=lambda text: False,
    load=_verify,
    options=(*_SHARED, Option("no_warnings", "", "do not look for deadlocks, dead actions or redundant specs")),
    commands=(_EXAMPLE,),
)
