"""What `hflz info` counts as a C external is one in the compiled libraries of the real OCaml."""

from pathlib import Path

import pytest

from hflz_ocaml.library.c_functions import C_FUNCTIONS
from ocaml.compilers import OCaml, each_version

_LISTER = """
let rec show prefix signature known =
  let stored = List.filter Includemod.is_runtime_component signature in
  let code = match known with
    | Clambda.Value_tuple fields -> List.mapi (fun i item -> item, fields.(i)) stored
    | _ -> [] in
  signature |> List.iter (fun (item : Types.signature_item) ->
    let say id is_c = Printf.printf "%s%s %b\\n" prefix (Ident.name id) is_c in
    match item, List.assq_opt item code with
    | Sig_value (id, { val_kind = Val_prim p }, _), _ -> say id (p.prim_name.[0] <> '%')
    | Sig_value (id, _, _), Some (Value_closure ({ fun_inline = Some (_, Uprim (Pccall _, _, _)) }, _)) -> say id true
    | Sig_value (id, _, _), _ -> say id false
    | Sig_module (id, _, { md_type = Mty_signature inner }, _, _), Some field ->
        show (prefix ^ Ident.name id ^ ".") inner field
    | _ -> ())

let () =
  for i = 1 to Array.length Sys.argv - 1 do
    let unit, _ = Compilenv.read_unit_info Sys.argv.(i) in
    let interface = Cmi_format.read_cmi (Filename.chop_extension Sys.argv.(i) ^ ".cmi") in
    match unit.ui_export_info with Clambda known -> show (unit.ui_name ^ ".") interface.cmi_sign known | _ -> ()
  done
"""


@each_version
def test_the_listed_values_only_call_c(ocaml: OCaml, tmp_path: Path) -> None:
    if ocaml.command("ocamlc", "-config-var", "flambda").output.strip() != "false":
        pytest.skip("needs OCaml without flambda")
    library = Path(ocaml.command("ocamlc", "-where").output.strip())
    modules = {path.partition(".")[0] for path in C_FUNCTIONS}
    stems = [stem for module in modules for stem in (module.lower(), f"stdlib__{module}")]
    files = [library / folder / f"{stem}.cmx" for folder in ("", "unix", "threads") for stem in stems]
    (tmp_path / "l.ml").write_text(_LISTER)
    archives = ["-I", "+compiler-libs", "ocamlcommon.cma", "ocamloptcomp.cma"]
    built = ocaml.command("ocamlc", "-w", "-a", *archives, "l.ml", "-o", "l.exe", folder=str(tmp_path))
    assert built.status == 0, built.errors
    listed = ocaml.command(str(tmp_path / "l.exe"), *[str(file) for file in files if file.exists()])
    is_c = dict(line.removeprefix("Stdlib__").split() for line in listed.output.splitlines())
    assert len(C_FUNCTIONS & is_c.keys()) > 0.9 * len(C_FUNCTIONS), listed.errors
    assert {path for path in C_FUNCTIONS if is_c.get(path) == "false"} == set()
