"""OCaml programs as HFL(Z) formulas. `program.py` loads one, `translating` gives its formulas, `running` runs it."""

from collections.abc import Mapping

from hflz.frontend import Frontend, Goal, Option
from hflz.options import FLAG
from hflz_chc.source import InputError, Source

_OPTIONS = (
    Option("entry", "NAME", "the function to verify, for all of its arguments (default: main)"),
    Option("no_entry", "", "verify only the top level, and call no function after it"),
    Option("termination", "", "ask whether every run of the OCaml program ends"),
    Option("overflow", "", "also demand that no operation leaves OCaml's 63-bit integers"),
    Option("ideal", "", "the literature's meaning: unbounded integers, no limits, and `Random.int 0` is any integer"),
    Option("replay", "FILE.ml", "write an OCaml script that repeats the failure, if there is one"),
)


def _load(source: Source, options: Mapping[str, str]) -> Goal:
    from hflz.files import check_destination
    from hflz_ocaml.goal import ProgramGoal

    if not source.text.strip():  # What a failed command leaves in a pipe must not pass for a safe program.
        raise source.error(0, "the input is empty")
    for option in _OPTIONS:
        if not option.metavar and options.get(option.name, FLAG) != FLAG:
            raise InputError(f"the option '{option.name}' is a flag, and takes no value", source.name)
    if "termination" in options and "overflow" in options:
        raise InputError("--overflow is a question about safety: ask it without --termination", source.name)
    if "entry" in options and "no_entry" in options:
        raise InputError("--entry and --no-entry contradict each other", source.name)
    if (replay := options.get("replay")) is not None:
        check_destination(replay, "replay script", source.name)
    return ProgramGoal(source, options)


FRONTEND = Frontend(
    name="ocaml", command="verify", extensions=(".ml",), recognises=lambda text: False, load=_load, options=_OPTIONS
)
