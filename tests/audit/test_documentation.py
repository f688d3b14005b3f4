"""The exceptions that an interface is taken to name."""

import pytest

import hflz
from hflz.support.inputs import read
from hflz_chc.support.limits import unlimited
from hflz_ocaml.audit.verdicts.findings import failures
from hflz_ocaml.audit.verdicts.subject import read_subject

pytestmark = pytest.mark.needs("ocamlc")

INTERFACE = """exception Empty

val tagged : int -> int
(** Très bien. @raise Empty if there is none. *)

val prose : int -> int
(** Raises [Not_found] if it is absent. *)

val denied : int -> int
(** Returns 0 instead of raising [Not_found]. *)

val alike : int -> int
(** Same as {!prose}, from the end. *)

(** Raise [Failure "no"] on a zero. *)
val above : int -> int

val first : int -> int
val second : int -> int
(** @raise Exit at the end. *)

val twice : int -> int
(** Acts as {!alike}. *)

val optional : int -> int
(** Like [prose], but returns an option. *)

val elsewhere : int -> int
(** See {!List.assoc}. *)

val operator : int -> int
(** See {!Stdlib.( / )}. *)

(** {1 Access}

    All these functions raise [Invalid_argument] on a bad index. *)

val inside : int -> int

(** {1 Others} *)

val outside : int -> int
"""
EXPECTED = {
    "tagged": {"Empty"},
    "prose": {"Not_found"},
    "denied": set(),
    "alike": {"Not_found"},
    "above": {"Failure"},
    "first": {"Exit"},
    "second": {"Exit"},
    "twice": {"Not_found"},
    "optional": set(),
    "elsewhere": {"Not_found"},
    "operator": {"Division_by_zero"},
    "inside": {"Invalid_argument"},
    "outside": set(),
}


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_tags_prose_groups_and_sections(tmp_path, start, line_end):
    (tmp_path / "m.mli").write_bytes((start + INTERFACE.replace("\n", line_end)).encode())
    (tmp_path / "m.ml").write_text("exception Empty\n" + "".join([f"let {name} x = x\n" for name in EXPECTED]))
    with unlimited():
        functions = read_subject(read(tmp_path / "m.ml")).functions
    found = {each.name.split(".")[-1]: {name.split(".")[-1] for name in each.documented} for each in functions}
    assert found == EXPECTED


def _functions(folder, interface, code):
    (folder / "m.mli").write_text(interface)
    (folder / "m.ml").write_text(code)
    with unlimited():
        return {each.name.removeprefix("M."): each for each in read_subject(read(folder / "m.ml")).functions}


def test_an_exception_of_a_sibling_module_is_not_in_scope(tmp_path):
    interface = "module A : sig\n  exception Failure\nend\nval f : int -> int\n(** @raise Failure on 0. *)\n"
    found = _functions(tmp_path, interface, "module A = struct exception Failure end\nlet f x = x")
    assert found["f"].documented == {"Failure"}


def test_a_signature_of_the_standard_library_brings_its_comments(tmp_path):
    code = "include Map.Make (Int)\nlet find k m = find (abs k) m"
    assert _functions(tmp_path, "include Map.S with type key = int", code)["find"].documented == {"Not_found"}


CAVEATS = """val first_exn : int list -> int
val get_exn : int array -> int

val named_exn : int list -> int
(** @raise Not_found if it is empty. *)

val said : int list -> int
(** Raises if it is empty. *)

val passed : int list -> int
(** If [f] raises, nothing has changed. *)

val clamp_exn : int -> int

val unsafe_get : int array -> int

module Private : sig
  val first : int list -> int
end

module Part : sig
  (**/**)

  val hidden : int list -> int
end

val shown : int list -> int
"""
CODE = """let first_exn l = List.hd l
let get_exn a = a.(0)
let named_exn l = List.hd l
let said l = List.hd l
let passed l = List.hd l
let clamp_exn n = assert (n > 0); n
let unsafe_get a = Array.unsafe_get a 0
module Private = struct let first l = List.hd l end
module Part = struct let hidden l = List.hd l end
let shown l = List.hd l
"""


def _findings(path, **options):
    functions = hflz.audit(path, **options).details["functions"]
    return {each["name"].split(".")[-1] for each in functions if any(own["finding"] for own in failures(each))}


def test_a_caveat_excuses_a_failure_unless_the_audit_is_strict(tmp_path):
    _functions(tmp_path, CAVEATS, CODE)
    assert _findings(tmp_path / "m.ml") == {"get_exn", "named_exn", "passed", "shown"}
    assert len(_findings(tmp_path / "m.ml", strict=True)) == len(CODE.splitlines())


def test_a_function_that_is_only_passed_on_is_no_finding(tmp_path):
    (tmp_path / "m.ml").write_text(
        'let hd = List.hd\nexternal div : int -> int -> int = "%divint"\nlet pop = List.hd\n'
    )
    assert _findings(tmp_path / "m.ml") == {"pop"}


def test_an_exception_may_be_named_through_an_alias(tmp_path):
    interface = "module Date : sig\n  exception Late\nend\nval f : int -> int\n(** @raise D.Late on 0. *)\n"
    found = _functions(tmp_path, interface, "module Date = struct exception Late end\nlet f x = x")
    assert any(each.endswith("Date.Late") for each in found["f"].documented)
