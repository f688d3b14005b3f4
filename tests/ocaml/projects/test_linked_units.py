"""Start-up code of linked units that no reached code names. The real program shows whether the division fails."""

from pathlib import Path

import pytest

from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.audit.escapes import exposures
from hflz_ocaml.audit.verdicts.subject import read_subject
from ocaml.projects.trees import build, needs_dune, needs_ocaml, shell, succeed, verify, write

pytestmark = needs_ocaml

_FILES = {
    "dep/META": 'archive(byte) = "dep.cma"',
    "dep/state.ml": "let size = ref 1 let get () = !size",
    "dep/zero.ml": "let () = State.size := 0 let x = 0",
    "dep/one.ml": "let () = State.size := 1 let x = 1",
    "dep/dep.ml": "let get () = State.get ()",
    "main.ml": "let () = ignore (1 / Dep.get ())",
}


def _install(units: str, unreached: str = "0", flags: str = "") -> None:
    write({**_FILES, "dep/dep.ml": f"{_FILES['dep/dep.ml']} let other () = {unreached}"})
    sources = " ".join(f"{each}.ml" for each in f"state {units} dep".split())
    succeed(f"cd dep && ocamlc -bin-annot -a {flags} {sources} -o dep.cma && rm *.cmo")


def _fails(flags: str = "") -> bool:
    succeed(f"ocamlc -bin-annot {flags} -I dep dep.cma main.ml -o main")
    return "Division_by_zero" in shell("./main").stderr


@pytest.mark.parametrize(
    ("units", "unreached", "library_flags", "flags", "fails"),
    [
        ("zero", "Zero.x", "", "", True),
        ("zero", "0", "", "", False),
        ("zero", "0", "-linkall", "", True),
        ("zero", "0", "", "-linkall", True),
        ("zero one", "Zero.x + One.x", "", "", False),
        ("one zero", "Zero.x + One.x", "", "", True),
        ("zero one", "Zero.x", "", "", True),
    ],
)
def test_what_is_linked_runs_in_order(units: str, unreached: str, library_flags: str, flags: str, fails: bool) -> None:
    _install(units, unreached, library_flags)
    assert _fails(flags) == fails
    result = verify("main.cmt")
    assert result.verdict == ("unsafe" if fails else "safe")
    assert fails or any("only the units that the build shows are linked" in line for line in result.report)


@pytest.mark.parametrize(("missing", "reason"), [("zero.cmt", "typed tree"), ("dep.cma", "may or may not be linked")])
def test_doubtful_start_up_code_is_opaque(missing: str, reason: str) -> None:
    _install("zero", "Zero.x")
    assert _fails()
    Path("dep", missing).unlink()
    result = verify("main.cmt")
    assert result.verdict == "unknown" and any("`Zero`" in line and reason in line for line in result.unproved)


@needs_dune
def test_linkall_in_dune(monkeypatch) -> None:
    _install("zero")
    monkeypatch.setenv("OCAMLPATH", str(Path.cwd()))
    write({"app/main.ml": _FILES["main.ml"]})
    monkeypatch.chdir("app")
    build({"dune": "(executable (name main) (modes byte) (libraries dep) (link_flags -linkall))"}, "@check main.bc")
    assert "Division_by_zero" in shell("_build/default/main.bc").stderr
    assert verify(".").verdict == "unsafe"


def test_an_audit_sees_a_hook_that_is_set_at_the_start() -> None:
    files = {
        "dep/zero.ml": "let () = State.hook := (fun () -> raise Exit)",
        "dep/state.ml": "let hook = ref (fun () -> ())",
    }
    write({**files, "dep/META": "", "lib/lib.ml": "let f () : unit = !State.hook ()", "client.ml": "let () = Lib.f ()"})
    succeed("cd dep && ocamlc -bin-annot -a -linkall state.ml zero.ml -o dep.cma")
    succeed("ocamlc -bin-annot -I dep -I lib dep.cma lib/lib.ml client.ml -o client")
    assert "Exit" in shell("./client").stderr
    with unlimited():
        found = exposures(read_subject(Source("lib", "")))["Lib.f"]
    assert found.sites


def test_a_proof_names_what_it_assumes_of_at_exit() -> None:
    write({**_FILES, "dep/dep.ml": "let () = at_exit (fun () -> raise Exit) let get () = 1"})
    succeed("cd dep && ocamlc -bin-annot -a dep.ml -o dep.cma")
    assert not _fails() and "Exit" in shell("./main").stderr
    assert any(line.startswith("assuming") and "`at_exit`" in line for line in verify("main.cmt").report)
