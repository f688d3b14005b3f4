"""Ask a real OCaml for all the names in its library."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ocaml.compilers import OCaml

_LISTING = """
let () = Clflags.include_dirs := ["+unix"; "+str"; "+threads"]
let env = Compmisc.init_path (); Compmisc.initial_env ()
let rec show path = try list path with Not_found -> ()  (* A functor has no names. *)
and list path =
  let inside = Longident.unflatten (String.split_on_char '.' path) in
  let say kind name = Printf.printf "%s %s %s\\n" path kind name in
  let is_exception (c : Types.constructor_description) = Format.asprintf "%a" Printtyp.type_expr c.cstr_res = "exn" in
  Env.fold_values (fun name _ _ () -> say "value" name) inside env ();
  Env.fold_types (fun name _ _ () -> say "type" name) inside env ();
  Env.fold_constructors (fun c () -> say (if is_exception c then "exception" else "constructor") c.cstr_name)
    inside env ();
  Env.fold_labels (fun label () -> say "field" label.lbl_name) inside env ();
  Env.fold_modtypes (fun name _ _ () -> say "signature" name) inside env ();
  Env.fold_modules (fun name _ _ () ->
    say "module" name;
    if path <> "StdLabels" then show (if path = "Stdlib" then name else path ^ "." ^ name)) inside env ()
let () = List.iter show ["Stdlib"; "Str"; "Thread"; "Unix"]
"""


def real_names(ocaml: OCaml) -> set[tuple[str, ...]]:
    """Each is a module's path, a kind and a name."""
    with TemporaryDirectory() as folder:
        Path(folder, "p.ml").write_text(_LISTING)
        built = ocaml.command("ocamlc", "-I", "+compiler-libs", "ocamlcommon.cma", "p.ml", "-o", "p", folder=folder)
        ending = built if built.status else ocaml.command("ocamlrun", "p", folder=folder)
    assert not ending.status, ending.errors
    return {tuple(line.split()) for line in ending.output.splitlines()}
