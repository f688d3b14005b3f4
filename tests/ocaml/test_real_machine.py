"""The default meaning of a program is that of the real machine. Each `unsafe` is replayed under the real OCaml."""

import pytest

import hflz
from amounts import in_time
from ocaml.compilers import OCAML, each_version
from ocaml.oracles import has_no_valid_formula
from ocaml.support import load

FACTORIAL = "let rec fact n = if n <= 0 then 1 else n * fact (n - 1)\n"
NEXT = "let c = ref 0\nlet next () = incr c; !c\n"

ONLY_REAL = {
    "factorial": (FACTORIAL + "let () = assert (fact 21 > 0)", "Assert_failure"),
    "factorial of any number": (FACTORIAL + "let main n = assert (fact n >= 1)", "Assert_failure"),
    "fourth power": ("let main x = if x > 0 then assert (x * x * x * x > 0)", "Assert_failure"),
    "doubling": ("let rec f n x = if n <= 0 then x else f (n - 1) (x + x)\nlet main n = assert (f n 1 > 0)", "Assert"),
    "sum of cubes": (
        "let main n = let s = ref 0 in for i = 1 to n do s := !s + i * i * i done; assert (!s >= 0)",
        "Assert_failure",
    ),
    "hash": (
        "let t = Array.make 10 0\n"
        "let main s = let h = ref 0 in String.iter (fun c -> h := !h * 31 + Char.code c) s; t.(!h mod 10)",
        "index out of bounds",
    ),
    "product of a list": (
        "let main l = assert (List.fold_left (fun p x -> if x > 0 then p * x else p) 1 l > 0)",
        "Assert_failure",
    ),
    "after a long loop": (
        FACTORIAL + "let () = ignore (fact 3); for _ = 1 to 50000 do () done; assert (fact 21 > 0)",
        "Assert_failure",
    ),
    "binomials": (
        "let main n = if n >= 0 then let t = Array.make (n + 1) 0 in t.(0) <- 1;\n"
        "for i = 1 to n do for j = i downto 1 do t.(j) <- t.(j) + t.(j - 1); assert (t.(j) >= 0) done done",
        "Assert_failure",
    ),
    "table of a fixed size": (
        "let main n = if n > 0 then let m = Array.make_matrix 30 30 1 in for i = 1 to 29 do for j = 1 to 29 do\n"
        "m.(i).(j) <- m.(i - 1).(j) + m.(i).(j - 1) + m.(i - 1).(j - 1); assert (m.(i).(j) > 0) done done",
        "Assert_failure",
    ),
    "on false": ("let main b = if not b then assert (3037000500 * 1518500250 > 0)", "Assert_failure"),
    "sentinel": ("let main x = if x > 0 then assert (max_int + x > 0)", "Assert_failure"),
    "second entry point": ("let f x = x + 1\nlet g x = if x > 0 then assert (1 lsl x > 0)", "Assert_failure"),
    "bound of a draw": ("let main n = if n > 0 then ignore (Random.int (n * n))", "Random.int"),
    "draw of zero": ("let () = print_int (Random.int 0)", "Random.int"),
    "long array": ("let () = ignore (Array.make max_int 0)", "Array.make"),
    "no input": (
        "let () = let n = ref 0 in\n"
        "(try while true do ignore (read_int ()); incr n done with End_of_file -> ()); print_int (1 / !n)",
        "Division_by_zero",
    ),
    "no numeral": ("let main () = try ignore (read_int ()) with Failure _ -> assert false", "Assert_failure"),
    "any failed read": ("let main () = try ignore (read_int ()) with End_of_file -> () | _ -> assert false", "Assert"),
    "compared exception": ("let main () = try ignore (read_int ()) with e -> assert (e <> End_of_file)", "Assert"),
    "raised anew": ("let main () = try read_int () with End_of_file -> raise End_of_file", "End_of_file"),
}


def replayed(file, text, ocaml=OCAML):
    script = file("", "replay.ml")
    result = hflz.verify(file(text, "p.ml"), replay=script)
    assert result.verdict == "unsafe", result
    assert hflz.check(file(text, "p.ml"), result.certificate).verdict == "accepted"
    if not ocaml.installed:
        pytest.skip("needs ocaml on the PATH")
    return result, ocaml.run(script.read_text())


@pytest.mark.parametrize("name", ONLY_REAL)
@pytest.mark.sampled
def test_a_failure_of_the_real_machine_is_unsafe(name, file):
    text, exception = ONLY_REAL[name]
    _, ending = replayed(file, text)
    assert ending.status == 2 and exception in ending.errors


@pytest.mark.parametrize("name", ["factorial", "doubling", "sentinel", "draw of zero", "no input", "no numeral"])
def test_the_ideal_machine_does_not_fail(name, file):
    assert hflz.verify(file(ONLY_REAL[name][0], "p.ml"), ideal=True).verdict == "safe"


@pytest.mark.parametrize("settings", [{"jobs": 1}, {"jobs": 2}, {"backend": "refinement"}, {"backend": "testing"}])
def test_no_strategy_gets_past_the_search(settings, file):
    text = "let rec f n x = if n <= 0 then x else f (n - 1) (x + x)\nlet () = assert (f 62 1 > 0)"
    assert hflz.verify(file(text, "p.ml"), **settings).verdict == "unsafe"


def test_the_first_run_of_the_search_gives_booleans(file):
    assert hflz.verify(file(ONLY_REAL["on false"][0], "p.ml"), backend="machine").verdict == "unsafe"


def test_a_proof_for_the_ideal_machine_is_no_certificate_for_the_real_one(file):
    path = file(ONLY_REAL["doubling"][0], "p.ml")
    certificate = {**hflz.verify(path, ideal=True).certificate, "question": {}}
    del certificate["asked"]
    result = hflz.check(path, certificate)
    assert result.verdict == "rejected" and "hide a failure" in result.reason


@pytest.mark.parametrize(
    "text",
    [
        "let main x y = if x >= 0 && y >= 0 then assert (x + y >= 0)",
        "let main x = assert (x <= max_int)",
        "let () = for i = max_int - 1 to max_int do assert (i > 0) done",
        "let main () = print_int (read_int ())",
        "let main () = Fun.protect ~finally:ignore (fun () -> print_int (read_int ()))",
        "let main () = try print_int (read_int ()) with e -> print_newline (); raise e",
        "let main n = let r = ref n in assert ((incr r; 0) + !r >= n)",
        NEXT + "let main () = assert (next () - next () = 1)",
        "let main n = let c = ref n in assert (List.fold_left (fun a _ -> incr c; a) 0 [1] + !c = n)",
        "let main n = let c = ref n in let rec f k = if k > 0 then f 0 else (incr c; 0) in assert (f 1 + !c = n)",
        "let main n = let r = ref n in let x = incr r; n in assert (List.hd [x; !r; !r; !r; !r; !r] = n)",
    ],
)
def test_what_holds_of_the_real_machine_is_safe(text, file):
    assert hflz.verify(file(text, "p.ml")).verdict == "safe"


def test_a_failure_that_needs_unbounded_integers_is_not_unsafe(file):
    result = hflz.verify(file("let () = assert (max_int + 1 < 0)", "p.ml"), backend="testing,paths")
    assert result.verdict == "unknown" and "not on the real machine" in result.tried["testing"]


def test_reports_state_their_assumptions(file):
    report = "\n".join(hflz.verify(file("let main x = print_int (x * read_int ())", "p.ml")).report)
    assert "no read fails" in report and "the proof is for unbounded integers" in report
    assert "--ideal" in hflz.verify(file(ONLY_REAL["draw of zero"][0], "p.ml")).report[-1]


def test_a_literal_that_ocaml_rejects_is_bad_input():
    with pytest.raises(hflz.InputError, match=r"1:14: .*beyond max_int"):
        load("let main x = 9999999999999999999 + x")


def test_termination_is_about_unbounded_integers_and_failing_reads(file):
    path = file("let rec up n = if n > 0 then up (n + 1)\nlet main n = up n", "p.ml")
    assert hflz.verify(path, termination=True).verdict == "nonterminating"
    path = file("let rec ask () = try read_int () with _ -> ask ()\nlet main () = ask ()", "p.ml")
    assert hflz.verify(path, termination=True).verdict == "nonterminating"
    assert hflz.verify(path, termination=True, ideal=True).verdict == "terminating"


@each_version
@pytest.mark.parametrize(
    "text",
    [
        "let () = let r = ref 0 in assert ((incr r; 0) + !r = 0)",
        "let main n = let r = ref n in assert ((r := !r + 2; n) >= !r)",
        "let g = ref Fun.id let () = assert (!g (g := succ; 0) = 1)",
        "let a = [| Fun.id |] let () = assert (a.(0) (a.(0) <- succ; 0) = 1)",
    ],
)
def test_an_order_of_native_code_is_found_and_named(text, ocaml, file):
    result, ending = replayed(file, text, ocaml._replace(native=True))
    assert ending.status == 2 and "Assert" in ending.errors
    assert result.report[-1].endswith("as native code")
    assert ocaml.run(file("", "p.ml").with_name("replay.ml").read_text()).status == 0


@pytest.mark.parametrize(
    "claim",
    [
        "compare (next ()) (next ()) > 0",
        "Int64.div (Int64.of_int (next ())) (Int64.of_int (next ())) = 2L",
        "let b = Bytes.make 3 'a' in Bytes.set b (next ()) (Char.chr (next ())); Bytes.get b 1 = 'a'",
    ],
)
def test_an_order_of_one_version_names_it(claim, file):
    result = hflz.verify(file(NEXT + f"let () = assert ({claim})", "p.ml"))
    assert result.report[-1] == "note: this run needs OCaml 4.13 as native code"


@pytest.mark.parametrize(
    "text",
    [
        "let () = let r = ref 0 in assert (snd (Fun.id ((incr r; 0), !r)) = 0)",
        "let () = let r = ref 0 in let next () = incr r; 0 in assert (next () + !r = 0)",
        "let rec spin () = spin ()\nlet () = ignore ((assert false; succ) (exit 0))",
    ],
)
def test_an_order_that_native_code_may_take_blocks_the_proof(text, file):
    assert has_no_valid_formula(text)

    def is_settled(result):
        return result.verdict != "unknown" or "another order" in result.tried.get("paths", "")

    path = file(text, "p.ml")
    result = in_time(lambda seconds: hflz.verify(path, backend="testing,paths", timeout=seconds), is_settled)
    assert result.verdict != "safe" and is_settled(result)


@pytest.mark.parametrize(
    "text",
    [
        "let main n = let r = ref n in assert (compare !r (incr r; n + 1) = 0)",
        """let main () = let s = ref "ab" in assert (!s.[(s := "wx"; 1)] = 'x')""",
    ],
)
def test_a_read_that_comes_first_may_still_be_put_off(text, file):
    result = hflz.verify(file(text, "p.ml"), backend="paths")
    assert result.verdict == "unknown" and "another order" in result.tried["paths"]


def test_a_native_run_draws_in_the_native_order(file):
    text = "let main () = let r = ref 0 in\n"
    text += "if (incr r; 0) + !r = 1 then assert ((if read_int () > 0 then succ else pred) (read_int ()) <> -4)"
    _, ending = replayed(file, text, OCAML._replace(native=True))
    assert "Assert_failure" in ending.errors


def test_a_note_names_no_platform_that_draws_in_another_order(file):
    text = "let () = ignore (compare (Random.int 2) (Bool.to_int (Random.bool ()))); assert false"
    assert "bytecode" in hflz.verify(file(text, "p.ml")).report[-1]


def test_a_note_names_no_platform_whose_order_is_unknown(file):
    result = hflz.verify(file("let () = let r = ref 0 in assert ((incr r; 0) + !r = 1)", "p.ml"))
    assert result.report[-1] == "note: this run needs bytecode"


def test_an_endless_run_is_shown_on_one_platform(file):
    path = file("let main n = let r = ref n in while (incr r; 0) + !r > 0 do () done", "p.ml")
    result = hflz.verify(path, termination=True, backend="chc")
    assert result.verdict == "nonterminating" and "note: this is shown for bytecode" in result.report


SHARED = {
    "plain": ("let g = ref 0\nlet main a = a := 1; assert (!g = 0)", "main g"),
    "weak": ("let g = ref []\nlet main x a = if x = 77123 then (a := [true]; assert (!g = []))", "main 77123 g"),
    "polymorphic": ("let g = ref [true]\nlet main a = a := []; assert (!g <> [])", "main g"),
    "field": ("type t = { n : int; a : int array }\nlet t = { n = 0; a = [|1|] }\n"
              "let main a = Array.fill a 0 (Array.length a) 0; assert (t.a.(0) = 1)", "main t.a"),
    "result": ("let get = let s = ref 0 in fun () -> s\nlet main a = a := 1; assert (!(get ()) = 0)", "main (get ())"),
    "callback": ("let lend = let s = ref 0 in fun f -> f s\nlet main a = a := 1; assert (lend ( ! ) = 0)", "lend (fun"),
    "third": ("let lend = let s = ref 0 in fun f -> f 1 2 s\n"
              "let main a = a := 1; assert (lend (fun _ _ s -> !s) = 0)", "lend (fun _ _ x"),
    "list": ("let all = [ref 0; ref 0]\nlet main a = a := 1; assert (!(List.nth all 1) = 0)", "match all with"),
}  # fmt: skip


@pytest.mark.parametrize("name", SHARED)
@pytest.mark.sampled
def test_an_argument_may_be_a_value_of_the_top_level(name, file):
    text, call = SHARED[name]
    result, ending = replayed(file, text)
    assert call in result.report[1] and "Assert_failure" in ending.errors
    assert has_no_valid_formula(text)


def test_a_function_that_only_takes_a_reference_hands_out_none(file):
    text = "let bump = let n = ref 0 in fun r -> r := !n\nlet main a = a := 1; let b = ref 5 in bump b; assert (!b = 0)"
    assert hflz.verify(file(text, "p.ml")).verdict == "safe"


def test_a_weak_type_that_callers_could_settle_in_two_ways_is_refused():
    with pytest.raises(hflz.InputError, match="weak type"):
        load('let g = ref []\nlet f a = a := [true]\nlet h a = a := ["x"]')


@pytest.mark.parametrize(
    ("text", "entries", "uncovered"),
    [
        ("let main () = ()\nlet () = main ()", [], []),
        ("let main () = ()\nlet run () = main ()\nlet () = run ()\nlet spare x = x", [], ["spare"]),
        ("let main () = ()\nlet _ = main", ["main"], []),
        ("let main () = ()\nlet id x = x\nlet _ = id main", ["main"], []),
        ("let main () = ()\nlet all = ref []\nlet add f = all := f :: !all\nlet () = add main", ["main"], []),
        ("let main () = ()\nlet all = ref []\nlet add f = all := [f]\nlet () = add (fun () -> main ())", ["main"], []),
        ("let main () = ()\nlet timed name f = f ()\nlet run = timed 1\nlet () = run main", [], []),
        ("let main () = ()\nlet () = Fun.protect ~finally:ignore main", [], []),
        ("let main () = ()\nlet () = List.iter (fun _ -> () |> main) [1]", [], []),
        ("let main () = ()\nlet () = for _ = 1 to 2 do try main @@ () with Exit -> () done", [], []),
        ("module M : sig val main : unit -> unit end = struct let main () = () end\nopen M\nlet () = main ()", [], []),
        ("let main n = n\nlet _ = main 1", ["main"], []),
        ("let square x = x * x\nlet nine = square 3\nlet ratio a b = a / b", ["ratio"], []),
        ("let f x = x\nlet apply g = g 1\nlet _ = f 1", ["apply"], []),
        ("let f x = x\nlet table = [f]\nmodule M = struct let g x = x end\nlet main () = ()", ["main"], ["f", "M.g"]),
    ],
)
def test_entry_points_and_what_they_leave_out(text, entries, uncovered):
    goal = load(text)
    assert [entry.label for entry in goal.program.entries] == entries
    named = [line.partition(": ")[2] for line in goal.report(True, None) if line.startswith("not covered, since")]
    assert named == ([", ".join(uncovered)] if uncovered else [])


def test_a_main_that_has_run_is_called_again_only_on_request(file):
    path = file("let n = ref 0\nlet main () = incr n; assert (!n = 1)\nlet () = main ()", "p.ml")
    assert [hflz.verify(path, entry=entry).verdict for entry in (None, "main")] == ["safe", "unsafe"]
