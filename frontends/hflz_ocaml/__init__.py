"""OCaml programs as HFL(Z) formulas. `program.py` shows the stages."""

from collections.abc import Mapping

from hflz.frontend import Frontend, Goal, Option
from hflz_chc.source import Source


def _load(source: Source, options: Mapping[str, str]) -> Goal:
    from hflz_ocaml.goal import Safety

    return Safety(source, options.get("entry"))


FRONTEND = Frontend(
    name="ocaml",
    command="verify",
    extensions=(".ml",),
    recognises=lambda text: False,
    load=_load,
    options=(Option("entry", "NAME", "the function to verify, for all of its arguments (default: main)"),),
)
