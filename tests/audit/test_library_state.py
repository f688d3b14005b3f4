"""A function may depend on the state of a library, which other code changes. The real OCaml shows each failure."""

import subprocess

import pytest

from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.audit.escapes import exposures
from hflz_ocaml.audit.verdicts.sites import LIBRARY_STATE, STANDARD_HOOKS
from hflz_ocaml.audit.verdicts.subject import read_subject
from hflz_ocaml.audit.witnesses.method import Witnesses
from tests.audit.test_summaries import Run
from tests.audit.test_summaries_libraries import needs_compiler

pytestmark = needs_compiler

INSTALLED = {
    "META": "",
    "dep.ml": """let hook = ref ignore let run () : unit = !hook () let arm () = hook := (fun () -> raise Exit)
      let size = ref 1 let clear () = size := 0 let get () = !size let next n = n + 1
      module Arm () = struct let () = arm () end
      module Make () = struct let size = ref 1 let clear () = size := 0 let get () = !size end""",
    "more.ml": "class c = object method m = Dep.arm () end",
}
OBJECT = "let g () = (object method m : unit = %s end)#m "
RUN = " let f () = Dep.run ()"
CHANGES = {
    "a call": "let g () = Dep.arm ()" + RUN,
    "an alias": OBJECT % "let module D = Dep in D.arm ()" + RUN,
    "a number": OBJECT % "let module D = Dep in D.clear ()" + "let f () = 1 / Dep.get ()",
    "a functor": OBJECT % "let module D = Dep.Arm () in ()" + RUN,
    "a functor's result": "open struct module A = Dep.Make () end "
    + OBJECT % "let module D = A in D.clear ()"
    + "let f () = 1 / A.get ()",
    "a class": "let g () = (new More.c)#m" + RUN,
    "a parent": "let g () = (object inherit More.c end)#m" + RUN,
    "a shadowed class": "open struct class c = object method m = Dep.arm () end let make () = new c end "
    "class c = object end let g () = (make ())#m" + RUN,
}
ASSUMED = {
    "a module that is passed on": (
        "module D = Dep let g () = () let other n = Dep.next n" + RUN,
        "Lib.D.arm ()",
        LIBRARY_STATE,
    ),
    "state under another name": (
        "open struct let hook = Dep.hook end let other n = Dep.next n let f () = !hook ()",
        "Dep.arm ()",
        LIBRARY_STATE,
    ),
    "at_exit": (
        OBJECT % "at_exit (fun () -> raise Exit)" + "let other n = n + 1 let f () : unit = exit 0",
        "Lib.g ()",
        STANDARD_HOOKS,
    ),
    "a formatter": (
        "open Format let g () = pp_set_formatter_output_functions str_formatter (fun _ _ _ -> raise Exit) ignore "
        'let other n = n + 1 let f () = fprintf str_formatter "a@."',
        "Lib.g ()",
        STANDARD_HOOKS,
    ),
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    for name, text in INSTALLED.items():
        (folder / name).write_text(text)
    subprocess.run(["ocamlc", "-bin-annot", "-a", "dep.ml", "more.ml", "-o", "dep.cma"], cwd=folder, check=True)
    (folder / "bare.ml").write_text("exception Gone = Not_found")
    subprocess.run(["ocamlc", "-c", "bare.ml"], cwd=folder, check=True)
    return folder


class FailingRun(Run):
    """In the real OCaml, `Lib.f` raises after `before`."""

    def __init__(self, folder, installed, text, before):
        (folder / "lib.ml").write_text(text)
        compiler = ["ocamlc", "-w", "-a", "-I", str(installed)]
        subprocess.run([*compiler, "-bin-annot", "-c", "lib.ml"], cwd=folder, check=True)
        (folder / "client.ml").write_text(f'let () = {before}; try ignore (Lib.f ()) with _ -> print_string "raised"')
        subprocess.run(
            [*compiler, "dep.cma", "bare.cmo", "lib.cmo", "client.ml", "-o", "client"], cwd=folder, check=True
        )
        assert subprocess.run([folder / "client"], capture_output=True, check=False).stdout == b"raised"
        with unlimited():
            self.subject = read_subject(Source(str(folder), ""))
            self.exposures = exposures(self.subject)
        self.steps = []


@pytest.mark.parametrize("text", CHANGES.values(), ids=CHANGES)
def test_a_change_by_the_audited_code_is_seen(tmp_path, installed, text):
    assert "Lib.f" in FailingRun(tmp_path, installed, text, "Lib.g ()").open()


@pytest.mark.parametrize(("text", "before", "assumption"), ASSUMED.values(), ids=ASSUMED)
def test_any_other_is_assumed_not_to_happen(tmp_path, installed, text, before, assumption):
    found = FailingRun(tmp_path, installed, text, before).exposures
    assert assumption in found["Lib.f"].assumes
    assert not found["Lib.other"].assumes


def test_an_exception_of_a_unit_without_a_typed_tree_may_be_any_other(tmp_path, installed):
    text = """let f () = try raise Not_found with Bare.Gone -> assert false | _ -> ()
      let twin () = try raise Bare.Gone with Not_found -> assert false | _ -> ()
      let caught () = try raise Not_found with Bare.Gone -> ()
      let handled run = try run () with Bare.Gone -> 0"""
    run = FailingRun(tmp_path, installed, text, "()")
    assert run.open() == {"Lib.f", "Lib.twin", "Lib.caught"}
    assert not any(each.witnessed for each in run.standings(Witnesses).values())
