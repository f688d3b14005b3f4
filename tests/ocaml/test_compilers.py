"""The oracles tell the real compilers apart, and survive a program that is rejected."""

from ocaml.compilers import OCaml, each_ocaml
from ocaml.oracles import REJECTED, Transcript, run_in_ocaml


@each_ocaml
def test_a_program_runs_under_the_chosen_compiler(ocaml: OCaml) -> None:
    text = 'let weak = ref [] let () = Printf.printf "%s %b" Sys.ocaml_version (Sys.backend_type = Native)'
    ending = ocaml.run(f"{text}; exit (read_int ())", "7\n")
    assert ending.status == 7
    assert ending.output.startswith(f"{ocaml.version // 100}.{ocaml.version % 100}.")
    assert ending.output.endswith(str(ocaml.native).lower())


@each_ocaml
def test_a_rejected_program_leaves_the_others_their_transcripts(ocaml: OCaml) -> None:
    texts = ["let () = 1", "let () = tell (Sys.backend_type = Native); raise Exit"]
    assert run_in_ocaml(texts, ocaml) == [Transcript([], REJECTED), Transcript([(1, int(ocaml.native))], "Exit")]
