"""Where hflz claims to know the order of native code, `ocamlopt` takes it."""

from random import Random

from hflz_chc.support.limits import unlimited
from hflz_ocaml.ir.platforms import Platform
from hflz_ocaml.running.runs import Runner
from ocaml import operands
from ocaml.compilers import OCaml, each_ocaml
from ocaml.oracles import checked, run_in_ocaml, truth
from ocaml.support import formula


def _agrees(text: str, result: int, ocaml: OCaml) -> bool | None:
    """`None` if the order of this OCaml is not known."""
    program = checked(f"{text}let main () = assert (compute 1 = {result})", [Platform(ocaml.version, ocaml.native)])
    with unlimited():
        run = Runner(program, real=True).follow([])
    return None if run.hypothetical else not run.failed


@each_ocaml
def test_a_run_in_a_known_order_gives_the_real_result(ocaml: OCaml) -> None:
    bodies = [make(Random(seed)) for seed in range(30) for make in (operands.clash, operands.expression)]
    texts, known = [operands.program(body) for body in bodies], 0
    for text, real in zip(
        texts, run_in_ocaml([f"{each}let () = say (compute 1)" for each in texts], ocaml), strict=True
    ):
        ((_, result),) = real.seen
        agrees = _agrees(text, result, ocaml)
        assert agrees is not False, text
        known += agrees is True
    assert known > len(texts) // 2


_IN_A_REGISTER = [
    "let r = ref n in let z = r in (incr z; 0) + !z",
    "let r = ref n in let z = r in (incr r; 0) + !z",
    "let r = ref n in (incr (Fun.id r); 0) + !r",
    "let r = ref @@ n in (incr r; 0) + !r",
    "let (r, k) = (ref n, 0) in (incr r; k) + !r",
    "match ref n with r -> (incr r; 0) + !r",
    "let f r = (incr r; 0) + !r in f (ref n)",
    "let r = ref n in (incr r; 0) + (match r with { contents } -> contents)",
    "let r = ref n in match fun () -> incr r; 0 with f -> f () + !r",
    "let r = ref n in let get () = !r in (incr r; 0) + get ()",
]
_BOXED = [
    "let r = ref (ref n) in (r := ref 5; 0) + !(!r)",
    "let r = { (ref 0) with contents = n } in (incr r; 0) + !r",
    "let rec r = ref n in (incr r; 0) + !r",
    "let module M = struct let r = ref n end in (incr M.r; 0) + !M.r",
    "let open struct type t = { a : int; mutable b : int } end in let r = { a = 0; b = n } in (r.b <- 9; 0) + r.b",
]


@each_ocaml
def test_a_proof_covers_the_real_result_wherever_a_reference_is_kept(ocaml: OCaml) -> None:
    texts = [f"let compute n = {body}\n" for body in _IN_A_REGISTER + _BOXED]
    for text, real in zip(
        texts, run_in_ocaml([f"{each}let () = say (compute 1)" for each in texts], ocaml), strict=True
    ):
        ((_, result),) = real.seen
        assert truth(formula(f"{text}let main () = assert (compute 1 <> {result})")) is False, text
        assert _agrees(text, result, ocaml) is not False, text
