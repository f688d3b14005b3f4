"""Where hflz claims to know the order of native code, `ocamlopt` takes it."""

from random import Random

from hflz_chc.limits import unlimited
from hflz_ocaml.ir.platforms import Platform
from hflz_ocaml.running.runs import Runner
from ocaml import operands
from ocaml.compilers import OCaml, each_ocaml
from ocaml.oracles import checked, run_in_ocaml


@each_ocaml
def test_a_run_in_a_known_order_gives_the_real_result(ocaml: OCaml) -> None:
    bodies = [make(Random(seed)) for seed in range(30) for make in (operands.clash, operands.expression)]
    texts, known = [operands.program(body) for body in bodies], 0
    for text, real in zip(
        texts, run_in_ocaml([f"{each}let () = say (compute 1)" for each in texts], ocaml), strict=True
    ):
        ((_, result),) = real.seen
        program = checked(f"{text}let main () = assert (compute 1 = {result})", [Platform(ocaml.version, ocaml.native)])
        with unlimited():
            run = Runner(program, real=True).follow([])
        assert run.hypothetical or not run.failed, text
        known += not run.hypothetical
    assert known > len(texts) // 2
