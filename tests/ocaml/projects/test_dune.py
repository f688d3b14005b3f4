"""Libraries and executables that dune has built."""

import random
import shutil
from pathlib import Path

import pytest

import hflz
from ocaml.projects.trees import (
    build,
    entries,
    installed,
    load,
    needs_dune,
    refusal,
    replayed,
    succeed,
    verify,
    write,
)

pytestmark = needs_dune

_SHOP = {
    "lib/dune": "(include_subdirs unqualified) (library (name shop))",
    "lib/stock.mli": "type t val empty : t val add : t -> t val share : t -> int",
    "lib/stock.ml": "type t = int let empty = 1 let add n = n + 1 let over n = 9 / n let share n = over n",
    "lib/a/price.ml": "let half x = x / 2\nlet each total n = half total / n\nlet stock () = Stock.(share empty)",
    "bin/dune": "(executable (name main) (libraries shop) (flags (:standard -open Shop)))",
    "bin/main.ml": "let () = print_int (Price.each 8 (Dice.throw () - Random.int 3 + 1))",
    "bin/dice.ml": "let throw () = 1 + Random.int 6",
}


def test_the_names_of_a_project(hflz_command) -> None:
    build(_SHOP)
    everything = ["Shop.Price.each", "Shop.Price.half", "Shop.Price.stock", "Shop.Stock.add", "Shop.Stock.share"]
    assert sorted(entries("lib")) == sorted(entries(".")) == everything
    assert load(".").info()["not covered unless named"] == "bin/main.exe"
    for name in "lib/stock.ml", "lib/stock.mli", "_build/default/lib/.shop.objs/byte/shop__Stock.cmt":
        assert entries(name) == ["Shop.Stock.add", "Shop.Stock.share"]
    assert entries("lib/a/price.ml", entry="each") == ["Shop.Price.each"]
    assert sorted(entries("lib/a")) == everything[:3]
    Path("shop").symlink_to("_build/default/bin/main.exe")
    assert entries("shop") == []
    assert entries("bin/dice.ml") == ["Dice.throw"]
    names = ["bin", "bin/main.ml", "bin/main.exe", "_build/default/bin/main.exe", "_build/default/bin/main.ml"]
    assert len({load(name).views()[0].system.goal for name in names}) == 1
    assert "functions: 6" in hflz_command("info", "lib").stdout
    assert hflz_command("convert", "bin/main.exe", "--to", "hes").stdout.startswith("%HES")
    assert "would overwrite" in refusal("bin", replay="bin/dice.ml")
    assert "no dune file describes" in refusal("bin/other.exe")


def test_verdicts_and_replays(monkeypatch) -> None:
    build(_SHOP)
    result = verify("lib/stock.ml")
    assert result.verdict == "safe" and "installed" not in str(result.report)
    report, ending = replayed("bin/main.exe")
    assert (report[0], ending) == ("lib/a/price.ml:2:20: uncaught exception Division_by_zero", "Division_by_zero")
    assert "  bin/dice.ml:1:20: Random.int gives 0" in report
    monkeypatch.chdir("bin")
    report, ending = replayed("../lib/a/price.ml")
    assert report[0].startswith("../lib/a/price.ml:2:20: ") and report[1].startswith("call: Shop.Price.each ")


def test_a_certificate_moves_with_its_project(monkeypatch, tmp_path: Path) -> None:
    build({**_SHOP, "bin/main.ml": "let () = print_int (Price.each 8 (Dice.throw ()))"})
    certificate = verify("bin").certificate
    assert certificate and certificate["verdict"] == "safe"
    shutil.copytree(".", tmp_path / "moved")
    monkeypatch.chdir(tmp_path / "moved")
    assert hflz.check("bin", certificate).verdict == "accepted"
    build({"lib/a/price.ml": "let each total n = total / (n - 1)"})
    assert hflz.check("bin", certificate).reason == "the certificate is for another problem"


def test_a_certificate_of_the_first_format_opens_in_a_project() -> None:
    stored = Path(__file__).parents[2] / "certificate" / "version-1"
    build({"dune": "(executable (name typing) (flags -w -a))", "typing.ml": (stored / "typing.ml").read_text()})
    assert hflz.check("typing.ml", stored / "typing.ml.json").verdict == "accepted"


def test_the_main_module_decides_what_clients_see() -> None:
    build(
        {
            "dune": "(library (name box))",
            "box.ml": "module Open = Shown include Inner",
            "shown.ml": "let f x = Secret.g (abs x + 1)",
            "inner.ml": "let h (x : bool) = x",
            "secret.ml": "exception Zero let g x = if x = 0 then raise Zero",
        }
    )
    assert sorted(entries(".")) == ["Box.Open.f", "Box.h"]
    report, ending = replayed("secret.ml")
    assert (report[1], ending) == ("call: Box__Secret.g 0", "Box__Secret.Zero")


@pytest.mark.parametrize("seed", range(3))
def test_top_levels_run_in_the_order_of_linking(seed: int) -> None:
    """Some modules are not mentioned, and some only for a type."""
    rng = random.Random(seed)
    names = rng.sample("ABCDEFGHIJKL", 12)
    files = {
        "log/dune": "(library (name log))",
        "log/log.ml": "let seen = ref 0 let note n = seen := (13 * !seen + n) mod 1000003",
        "one/dune": "(library (name one) (libraries log) (wrapped false))",
        "two/dune": "(library (name two) (libraries log))",
        "bin/dune": "(executable (name main) (libraries two one) (flags (-w -a -open Two)))",
    }

    def mentions(offered: list[str], count: int) -> str:
        ways = ["let _ = {0}.x", "let _ = {0}.x", "type t{0} = {0}.t"]
        return " ".join([rng.choice(ways).format(each) for each in rng.sample(offered, min(count, len(offered)))])

    for i, name in enumerate(names):
        folder, offered = ("one", "two", "bin")[i // 4], names[i // 4 * 4 * (i < 8) : i]
        files[f"{folder}/{name.lower()}.ml"] = (
            f"type t = T let x = ref T {mentions(offered, 1)} let () = Log.note {i + 1}"
        )
    main = mentions(names, 7)
    build({**files, "bin/main.ml": f"{main} let () = print_int !Log.seen"}, "@check bin/main.exe")
    real = succeed("_build/default/bin/main.exe")
    build({"bin/main.ml": f"{main} let () = assert (!Log.seen <> {real})"})
    assert replayed("bin")[1].startswith('Assert_failure("bin/main.ml", 1, ')


def test_own_modules_hide_those_of_the_library() -> None:
    main = "let () = assert (Random.int 1 + Stdlib.Random.int 9 <> 12)"
    dune = "(executable (name main) (libraries mine))"
    mine = {"lib/dune": "(library (name mine) (wrapped false))", "lib/random.ml": "let int _ = 5"}
    build({**mine, "dune": dune, "main.ml": main})
    assert replayed("main.ml")[1] == 'Assert_failure("main.ml", 1, 9)'


def test_a_run_that_needs_native_code_is_replayed_so() -> None:
    build({"dune": "(executable (name main))", "main.ml": "let () = assert (let r = ref 0 in (incr r; 0) + !r = 0)"})
    report, ending = replayed(".")
    assert "native code" in report[-1] and ending == 'Assert_failure("main.ml", 1, 9)'


def test_overflow_stops_the_replay_in_any_unit() -> None:
    build({"dune": "(library (name m))", "a.ml": "let double x = 2 * x", "m.ml": "let f x = A.double x"})
    assert replayed(".", overflow=True)[1] == "integer overflow"


def test_flags() -> None:
    files = {"main.ml": "let () = assert (failwith {|x|}); if Random.bool () then assert false"}
    build({**files, "dune": "(executable (name main) (flags -noassert))"})
    assert replayed(".")[1] == 'Assert_failure("main.ml", 1, 57)'
    for flags in "(flags -unsafe)", "(ocamlopt_flags (:standard -unsafe))", "(ocamlopt_flags -noassert)":
        build({"dune": f"(executable (name main) {flags})"})
        assert "which changes what it means" in refusal(".")
    build({"dune": "(executable (name main)) (env (release (ocamlopt_flags -unsafe)))"})
    assert load(".")
    build({}, "@check --profile release")
    assert "`-unsafe` in `ocamlopt_flags`" in refusal(".")


@pytest.mark.needs("menhir")
def test_generated_and_preprocessed_code() -> None:
    installed("ppx_deriving")
    parser = "%token <int> N\n%token D\n%start <int> main\n%%\nmain: a = N D b = N { a / b }\n"
    build(
        {
            "dune-project": "(lang dune 2.5)\n(using menhir 2.0)",
            "dune": "(library (name calc) (preprocess (pps ppx_deriving.eq))) (menhir (modules parser))",
            "parser.mly": parser,
            "pair.ml": "type t = P of int [@@deriving eq]\nlet f x =\n  assert (not (equal (P x) (P 7)))",
        }
    )
    report, ending = replayed("pair.ml")
    assert (report[0].split(": ")[0], report[1]) == ("pair.ml:3:3", "call: Calc.Pair.f 7")
    assert ending == 'Assert_failure("pair.ml", 3, 2)'
    build({"parser.mly": parser.replace("/", "mod")})
    assert entries("parser.mly") == ["Calc.Parser.main"]
    write({"parser.mly": parser})
    assert refusal(".").startswith("parser.mly: error: this file has changed")
    write({"pair.ml": ""})
    succeed("dune build parser.ml pair.ml")
    assert refusal("pair.ml").startswith("pair.ml: error: this file is newer than what dune made of it")


def test_a_library_without_typed_trees_is_named() -> None:
    main = "let () = if Random.bool () then print_float (Unix.time ()) else raise Exit"
    build({"dune": "(executable (name main) (libraries unix))", "main.ml": main})
    assert load(".").info()["opaque for lack of typed trees"] == "Unix"
    assert replayed(".")[1] == "Stdlib.Exit"


def test_base() -> None:
    """The failure builds an s-expression, whose library starts by filling a table of ephemerons."""
    folder = installed("base")
    main = "open Base let main k = Map.find_exn (Map.singleton (module Int) 0 ()) k"
    build({"dune": "(executable (name main) (libraries base))", "main.ml": main})
    report, ending = replayed(".")
    assert report[0].startswith(f"{folder}/map.ml:") and "Not_found_s" in report[0] and "Not_found_s" in ending


def test_a_virtual_library_and_stubs_in_c() -> None:
    build(
        {
            "v/dune": "(library (name v) (virtual_modules size))",
            "v/size.mli": "val n : int",
            "i/dune": "(library (name i) (implements v) (foreign_stubs (language c) (names stub)))",
            "i/size.ml": 'external same : int -> int = "same" let n = if Random.bool () then same 1 else 0',
            "i/stub.c": "long same(long x) { return x; }",
            "bin/dune": "(executable (name main) (libraries v i))",
            "bin/main.ml": "let _ = 1 / V.Size.n",
        }
    )
    assert replayed("bin")[1] == "Division_by_zero"
