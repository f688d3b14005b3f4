"""The value of an expression as the `ocaml` toplevel prints it, for comparing the two."""

from collections.abc import Sequence

from hflz_chc.support.source import Source
from hflz_ocaml.ir import core
from hflz_ocaml.program import Program
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.runs import Runner
from hflz_ocaml.running.values import Raised


def evaluate(expression: str, definitions: str = "", draws: Sequence[int] = ()) -> str:
    """The value on one line; or `Exception: E`, `exit` or `out of fuel`. Call it within `limits.unlimited()`."""
    program = Program(
        Source("//toplevel//", f"{definitions}\nlet result = ({expression})\nlet main () = ignore result")
    )
    runner, rest, found = Runner(program), program.whole, []
    run = runner.follow(draws)
    if isinstance(run.failed, Raised):
        return f"Exception: {Printer().show(run.failed.exception)}"
    if run.entry is None:
        return "exit" if run.finished else "out of fuel"
    while isinstance(rest, core.Let):
        found += [binder for binder in rest.definition.binders if binder.name == "result"]
        rest = rest.body
    return Printer().show(runner.interpreter.globals[runner.interpreter.slots[found[-1]][1]])
