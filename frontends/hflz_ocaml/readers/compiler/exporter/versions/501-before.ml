(* The type of an inline record is named after its variant type and constructor, or after its exception. *)
let inline_record path =
  match Path.constructor_typath path with
  | Path.Regular _ -> None
  | Path.Cstr (variant, name) -> Some (variant, Some name)
  | Path.Ext _ | Path.LocalExt _ -> Some (path, None)

let assertion_place (e : Typedtree.expression) = e.exp_loc

let application (m : Typedtree.module_expr) =
  match m.mod_desc with
  | Tmod_apply (f, argument, _) -> (f, Some argument)
  | _ -> invalid_arg "application"
