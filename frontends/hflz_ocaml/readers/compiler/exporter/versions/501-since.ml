(* The type of an inline record is named after its variant type and constructor, or after its exception. *)
let inline_record = function
  | Path.Pextra_ty (variant, Path.Pcstr_ty name) -> Some (variant, Some name)
  | Path.Pextra_ty (extension, Path.Pext_ty) -> Some (extension, None)
  | _ -> None

let assertion_place (e : Typedtree.expression) = match e.exp_desc with Texp_assert (_, loc) -> loc | _ -> e.exp_loc

let application (m : Typedtree.module_expr) =
  match m.mod_desc with
  | Tmod_apply (f, argument, _) -> (f, Some argument)
  | Tmod_apply_unit f -> (f, None)
  | _ -> invalid_arg "application"
