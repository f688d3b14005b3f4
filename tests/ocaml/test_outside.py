"""Verdicts on programs that depend on their arguments, environment, input or files, or on a value without a model."""

from pathlib import Path

import pytest

import hflz
from hflz.frontend import Witness
from hflz.frontend.options import FLAG
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ask_z3
from ocaml.compilers import OCAML5, OCaml, each_ocaml, each_version
from ocaml.oracles import truth
from ocaml.running.runnable import Runnable
from ocaml.support import load

pytestmark = pytest.mark.usefixtures("deep")

_WRITE = "let write name text = let oc = open_out name in output_string oc text; close_out oc\n"


@pytest.fixture
def verify(file):
    return lambda text, **options: hflz.verify(file(text, "p.ml"), timeout=900, **options)


def _replayed(goal: Runnable, ocaml: OCaml) -> tuple[list[str], str]:
    witness = goal.found_by("testing")
    (script,) = goal.outputs(witness)
    return list(goal.failure_report(witness)), ocaml.run(script.text, input="not this\n").errors


@each_version
@pytest.mark.parametrize(
    ("text", "shown", "exception"),
    [
        ("let () = print_string Sys.argv.(1)", "arguments: none", "Invalid_argument"),
        (
            'let main s = match Sys.argv with [|_; n|] -> assert (int_of_string_opt n <> Some 7 || s <> "a") | _ -> ()',
            'call: main "a"',
            "Assert_failure",
        ),
        (
            'let main ic oc f = Format.fprintf f "a"; flush oc; assert (input_line ic <> "x")',
            "main Stdlib.stdin Stdlib.stdout Stdlib.Format.std_formatter",
            "Assert_failure",
        ),
        (
            'let () = let oc = open_out "x" in close_out oc; Printf.fprintf oc "%f s" (Sys.time ())',
            "Bad file",
            "Bad file descriptor",
        ),
        (
            """let () = let n = Scanf.scanf " %d" Fun.id in
               try ignore (Scanf.Scanning.open_in "/etc/passwd") with Sys_error _ -> assert (n <> 3)""",
            "does not exist",
            "Assert_failure",
        ),
        ('let () = print_string (Sys.getenv "PATH")', 'environment: "PATH" is not set', "Not_found"),
        ('let () = assert (Sys.getenv_opt "MODE" <> Some "x")', 'environment: "MODE" is "x"', "Assert_failure"),
        ('let () = assert (read_line () <> "quit")', 'standard input: "quit\\n"', "Assert_failure"),
        ("let () = try ignore (input_char stdin) with End_of_file -> raise Exit", 'standard input: ""', "Exit"),
        (
            'let () = try ignore (open_in "/etc/passwd") with Sys_error m -> failwith m',
            "does not exist",
            '"/etc/passwd: No',
        ),
        ('let () = assert (input_line (open_in "d/x") <> "b")', 'file: "d/x" holds "b\\n"', "Assert_failure"),
        ('let () = try ignore (open_out "x") with Sys_error m -> failwith m', "is a folder", "x: Is a directory"),
        ('let () = let ic = open_in "x" in close_in ic; ignore (input_line ic)', "Bad file", "Bad file descriptor"),
        (_WRITE + 'let () = write "x" ""; ignore (input_line (open_in "x"))', "End_of_file", "End_of_file"),
        ("let n = ref 0 let () = at_exit (fun () -> assert (!n = 0)) let main () = incr n", "1:43", "Assert"),
        ("let () = at_exit (fun () -> raise Exit); try exit 0 with Exit -> raise Not_found", "Not_found", "Not_found"),
        ('let () = Arg.parse ["-d", Arg.Int (fun d -> print_int (1 / d)), ""] ignore ""', '"-d" "0"', "Division_by"),
        ("let () = let s = Random.State.make_self_init () in assert (Random.State.int s 9 <> 4)", "gives 4", "Assert"),
        ("let () = let t = Sys.time () in Gc.compact (); print_float t; failwith __MODULE__", "Failure ?", "Failure"),
    ],
)
def test_a_failure_shows_what_it_needs_and_replays(text: str, shown: str, exception: str, ocaml: OCaml) -> None:
    report, errors = _replayed(Runnable(text), ocaml)
    assert shown in "\n".join(report)
    assert exception in errors


@each_ocaml
def test_a_replay_leaves_the_users_files_alone(ocaml: OCaml, tmp_path: Path) -> None:
    kept, removed, made = tmp_path / "kept", tmp_path / "removed", tmp_path / "made"
    kept.write_text("mine")
    removed.touch()
    text = f"""{_WRITE}let () = write "{kept}" "a"; Sys.remove "{removed}"; Sys.rename "{kept}" "{made}";
      assert (Array.length Sys.argv <> 2 || input_line (open_in "{made}") <> read_line ())"""
    assert "Assert" in _replayed(Runnable(text), ocaml)[1]
    assert (kept.read_text(), removed.exists(), made.exists()) == ("mine", True, False)


@OCAML5.needed
def test_a_replay_redirects_the_newer_modules() -> None:
    text = 'let () = assert (In_channel.(with_open_text "/etc/passwd" input_lines) <> ["a"])'
    assert "Assert_failure" in _replayed(Runnable(text), OCAML5)[1]


@pytest.mark.parametrize(
    "text",
    [
        'assert (Sys.getenv_opt "A" = Sys.getenv_opt "A")',
        'assert (Sys.file_exists "a" = Sys.file_exists "./a")',
        'assert (Sys.file_exists "/" && Sys.file_exists ".")',
        'assert (Sys.file_exists "a" || not (Sys.file_exists "a/b"))',
        'if Sys.file_exists "a" then try ignore (open_in "a") with Sys_error _ -> assert false',
        'assert (input_line (open_in "a") = input_line (open_in "a"))',
        'assert (input_line (open_in "/dev/null") = "")',
        "assert (not (String.contains (read_line ()) '\\n'))",
        "Array.iter (fun word -> assert (not (String.contains word '\\000'))) Sys.argv",
        "assert (Array.length Sys.argv > 0)",
        "try ignore (input_char stdin) with End_of_file -> ignore (input_char stdin); assert false",
        "assert (Sys.time () >= 0.)",
        'assert (Sys.getcwd () <> "")',
    ],
)
def test_no_run_fails_in_a_situation_that_cannot_arise(text: str) -> None:
    from hflz_ocaml.running.runs import Runner
    from hflz_ocaml.running.searches.fuzzing import Fuzzer

    fuzzer = Fuzzer(Runner(Runnable(f"let () = {text}").program), 0)
    assert not any(fuzzer.run(3000).failed for _ in range(60))


@pytest.mark.parametrize(
    ("text", "assumed"),
    [
        ("let () = if Array.length Sys.argv > 1 then print_string Sys.argv.(1) else print_string Sys.argv.(0)", ""),
        (
            'let () = let ic = open_in "a" and n = ref 0 in (try while true do ignore (input_line ic); incr n done'
            " with End_of_file -> close_in ic); assert (!n >= 0)",
            "no operation on a file fails, unless a handler catches that",
        ),
        ('let main oc = output_string oc "a"; flush oc', "no operation on a file fails"),
        ("let main n = if n > 0 then assert (String.length (really_input_string stdin n) = n)", "no read fails"),
        (_WRITE + 'let () = write "x" "a\\nb"; assert (input_line (open_in "x") = "a")', "nothing else changes"),
        ("let n = ref 0 let () = at_exit (fun () -> assert (!n = 1)) let main x = incr n; if x then exit 1", ""),
        ('let n = ref 1 let () = Arg.parse ["-v", Unit (fun () -> incr n), ""] ignore ""; assert (!n > 0)', ""),
        ("let main () = assert (not Sys.win32)", "the system is Unix"),
        ('let main () = try Array.iter print_string (Sys.readdir ".") with Sys_error _ -> ()', ""),
    ],
)
def test_safe(text: str, assumed: str, verify) -> None:
    result = verify(text)
    assert result.verdict == "safe"
    assert f"assuming that {assumed}" in "\n".join(result.report) or not assumed


@pytest.mark.parametrize(
    "text",
    [
        "ignore (Sys.getcwd ())",
        "let r = ref 0 in Gc.finalise (fun _ -> incr r) (ref 0); assert (!r = 0)",
        "Sys.set_signal Sys.sigint (Signal_handle (fun _ -> assert false))",
        'close_out stdout; print_endline "a"',
        "close_in stdin; ignore (read_int ())",
        "let oc = open_out \"a\" in close_out oc; output_char oc 'a'",
        "at_exit (fun () -> at_exit (fun () -> assert false))",
    ],
)
def test_no_formula_hides_what_may_go_wrong(text: str) -> None:
    from hflz_chc.support.limits import unlimited

    with unlimited():
        assert truth(load(f"let () = {text}").views()[0].system) is False


def test_paths_prove_nothing_about_input() -> None:
    goal = Runnable('let () = assert (Sys.getenv_opt "A=" = None)')
    with pytest.raises(Undecided):
        goal.found_by("testing")
    with pytest.raises(Rejected, match="outside the program"):
        goal.check_proof(Witness({"paths": [[]]}, holds=True), ask_z3)


def test_input_never_fails_with_ideal(verify) -> None:
    assert verify("let () = try ignore (read_line ()) with _ -> assert false", ideal=True).verdict == "safe"


def test_an_open_question_names_the_value_without_a_model() -> None:
    labels = [check.label for check in load("let () = assert (Sys.time () < 9.)").checks()]
    assert "p.ml:1:18: `Sys.time` has no model, so it may give any result" in labels


@pytest.mark.parametrize(("ending", "expected"), [("()", True), ("raise Exit", False)])
def test_termination_counts_the_functions_of_at_exit(ending: str, expected: bool) -> None:
    text = f"let r = ref true let () = at_exit (fun () -> while !r do () done); {ending}; r := false"
    assert (truth(load(text, termination=FLAG).views()[0].system) is not False) == expected
