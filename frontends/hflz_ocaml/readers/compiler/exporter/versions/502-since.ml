let variables p = List.map (fun (id, name, _, _) -> (id, name.Location.loc)) (Typedtree.pat_bound_idents_full p)

let parameters ~is_keyword:_ ~is_bare:_ (e : Typedtree.expression) =
  let parameter (each : Typedtree.function_param) =
    match each.fp_kind with
    | Tparam_pat pattern -> (each.fp_arg_label, pattern, None)
    | Tparam_optional_default (pattern, default) -> (each.fp_arg_label, pattern, Some default)
  in
  match e.exp_desc with
  | Texp_function (params, Tfunction_body body) -> (List.map parameter params, `Body body)
  | Texp_function (params, Tfunction_cases { cases; loc; partial; _ }) ->
      (List.map parameter params, `Cases (loc, cases, partial))
  | _ -> invalid_arg "parameters"

let required_units (unit : Cmo_format.compilation_unit) =
  List.map (fun (Cmo_format.Compunit name) -> name) unit.cu_required_compunits

let unit_name ({ cu_name = Compunit name; _ } : Cmo_format.compilation_unit) = name
