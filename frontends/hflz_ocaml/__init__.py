"""OCaml programs as HFL(Z) formulas. `program.py` shows the stages."""

from collections.abc import Mapping

from hflz.frontend import Frontend, Goal, Option
from hflz.options import FLAG
from hflz_chc.source import InputError, Source


def _load(source: Source, options: Mapping[str, str]) -> Goal:
    if "termination" in options:
        from hflz_ocaml.termination import Termination

        if options["termination"] != FLAG:
            raise InputError("the option 'termination' is a flag, and takes no value", source.name)
        return Termination(source, options.get("entry"))
    from hflz_ocaml.goal import Safety

    return Safety(source, options.get("entry"))


FRONTEND = Frontend(
    name="ocaml",
    command="verify",
    extensions=(".ml",),
    recognises=lambda text: False,
    load=_load,
    options=(
        Option("entry", "NAME", "the function to verify, for all of its arguments (default: main)"),
        Option("termination", "", "ask whether every run of the OCaml program ends"),
    ),
)
