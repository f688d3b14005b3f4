"""Verdicts that depend on a corner of the library: a version, a limit, an unchecked access or a seed."""

import pytest

import hflz
from hflz_ocaml.ir.platforms import Platform
from hflz_ocaml.running.runs import Runner
from ocaml.compilers import OCaml, each_version
from ocaml.oracles import checked


@pytest.fixture
def verify(file):
    """The embedded reader knows the library of every version, whichever is installed."""
    return lambda text, **options: hflz.verify(file(text, "p.ml"), timeout=900, reader="embedded", **options)


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("let main n = ignore (Array.make_matrix 0 n 0)", "5.2 or later"),
        ("let () = try ignore (Array.make_matrix 0 (-1) 0); exit (1 / 0) with Invalid_argument _ -> ()", "4.13 to 5.1"),
        ("let () = try ignore (List.map2 (fun _ -> assert false) [1] [1; 2]) with Invalid_argument _ -> ()", "to 5.0"),
        ("let main n = ignore (List.drop n [1])", "OCaml 5.3"),
        ("let () = assert (List.sort_uniq (fun _ _ -> 0) [1; 2; 3] = [2])", "5.4 or later"),
    ],
)
def test_a_failure_names_its_versions(text: str, needs: str, verify) -> None:
    result = verify(text)
    assert result.verdict == "unsafe"
    assert result.report[-1].startswith("note: this run needs") and result.report[-1].endswith(needs)


@pytest.mark.parametrize(
    "text",
    [
        "let main n m = if n >= 0 && m >= 0 then assert (Array.length (Array.make_matrix n m 0) = n)",
        "let main (l : int list) = assert (List.length (List.map2 ( + ) l l) = List.length l)",
        "let main n (l : int list) = if n >= 0 then assert (List.length (List.take n l) <= n)",
        "let main (a : int array) = Array.iteri (fun i _ -> Array.unsafe_set a i (Array.unsafe_get a 0)) a",
        "let main () = Random.init 1; assert (Random.int 5 < 5)",
        "let () = Random.init 7; let a = Random.int 99 in Random.init 7; assert (a = Random.int 99)",
        "let flag = ref false let () = flag := true; if !Sys.interactive then assert false",
        # No version that has `init_matrix` lets the first call return.
        "let () = try ignore (Array.make_matrix 0 (-1) 0); assert false with Invalid_argument _ -> ()\n"
        "let _ = Array.init_matrix 1 1 ( + )",
    ],
)
def test_what_holds_in_every_version_is_proved(text: str, verify) -> None:
    assert verify(text).verdict == "safe"


@pytest.mark.parametrize(
    "access", ["Array.unsafe_get [| 1 |] i", "Array.unsafe_set [| 1 |] i 0", 'String.unsafe_get "a" i']
)
def test_no_handler_catches_an_unchecked_access(access: str, verify) -> None:
    result = verify(f"let main i = try ignore ({access}) with _ -> ()")
    assert result.verdict == "unsafe" and "undefined behaviour" in result.report[0]


@pytest.mark.parametrize(
    "use", ["Sys.interactive := true", "let r = Sys.interactive in r := !r", "ignore Sys.interactive"]
)
def test_the_toplevel_flag_can_only_be_read(use: str, verify) -> None:
    assert "other than `!Sys.interactive` is not modelled" in verify(f"let () = {use}").unproved[0]


def test_a_line_that_is_no_number_gives_none(verify) -> None:
    text = "let () = match read_int_opt () with Some _ -> () | None -> assert false"
    assert [verify(text).verdict, verify(text, ideal=True).verdict] == ["unsafe", "safe"]


@each_version
@pytest.mark.parametrize("seed", ["init 42", "init min_int", "full_init [||]", "full_init (Array.init 70 pred)"])
def test_a_seeded_run_draws_what_ocaml_draws(seed: str, ocaml: OCaml) -> None:
    draws = ["Random.int 6", "Random.int 0x2000_0001", "Random.bits ()", "Bool.to_int (Random.bool ())"]
    draws += ["Random.full_int 0x3FFF_FFFF", *["Random.int_in_range ~min:(-5) ~max:900"] * (ocaml.version >= 502)]
    steps = "".join(f"sum := (!sum * 31 + {draw}) mod 1000000007; " for draw in draws)
    text = f"let () = Random.{seed}; let sum = ref 0 in for _ = 1 to 40 do {steps}done; failwith (string_of_int !sum)"
    run = Runner(checked(text, [Platform(ocaml.version)]), real=True).follow([])
    assert run.failure and run.failure[0] in ocaml.run(text).errors


@pytest.mark.parametrize("draw", ["Random.full_int 0x4000_0000", "Random.int_in_range ~min:max_int ~max:max_int"])
def test_a_seeded_draw_that_is_not_modelled_decides_nothing(draw: str) -> None:
    assert not Runner(checked(f"let _ = Random.init 1; {draw}")).follow([]).finished


def test_a_fresh_seed_frees_the_draws(verify) -> None:
    assert verify("let () = Random.init 1; Random.self_init (); assert (Random.int 1000 <> 123)").verdict == "unsafe"


def test_a_seeded_loop_is_no_lasso(verify) -> None:
    text = "let () = Random.init 1; while Random.int 50 > 0 do () done"
    assert verify(text, termination=True).verdict == "terminating"


@each_version
def test_a_replay_keeps_the_seed(ocaml: OCaml, verify, tmp_path) -> None:
    text = """let main n =
      let first = Random.int 9 in
      Random.init 3; let a = Random.int 1000 in Random.init 3; let b = Random.int 1000 in
      Random.self_init ();
      assert (first <> 4 || a <> b || Random.int 9 <> n + 2)"""
    assert verify(text, replay=str(tmp_path / "replay.ml")).verdict == "unsafe"
    assert "Assert_failure" in ocaml.run((tmp_path / "replay.ml").read_bytes()).errors
