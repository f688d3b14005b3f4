let variables p = List.map (fun (id, name, _) -> (id, name.Location.loc)) (Typedtree.pat_bound_idents_full p)

(* A default is typed as [fun *opt* -> let pattern = match *opt* with Some x -> x | None -> default in body]. *)
let with_default ({ c_lhs; c_rhs; _ } : Typedtree.value Typedtree.case) =
  let default (choice : Typedtree.expression) =
    match choice.exp_desc with Texp_match (_, [ _; absent ], _) -> Some absent.c_rhs | _ -> None
  in
  match (List.map Ident.name (Typedtree.pat_bound_idents c_lhs), c_rhs.exp_desc) with
  | [ "*opt*" ], Texp_let (_, [ binding ], body) -> (binding.vb_pat, default binding.vb_expr, body)
  | [ "*opt*" ], Texp_match (choice, [ case ], _) ->
      (Option.get (fst (Typedtree.split_pattern case.c_lhs)), default choice, case.c_rhs)
  | _ -> (c_lhs, None, c_rhs)

(* Each function has one parameter. Those that were written together with an earlier one have ghost locations. *)
let rec parameters ~is_keyword ~is_bare (e : Typedtree.expression) =
  match e.exp_desc with
  | Texp_function { arg_label; cases = [ ({ c_guard = None; _ } as case) ]; _ } when not (is_keyword e) -> (
      let pattern, default, body = with_default case in
      let first = (arg_label, pattern, default) in
      match body.exp_desc with
      | Texp_function _ -> (
          match parameters ~is_keyword ~is_bare body with
          | [], cases when is_bare body -> ([ first ], cases)
          | (_ :: _ as others), rest when body.exp_loc.loc_ghost -> (first :: others, rest)
          | _ -> ([ first ], `Body body))
      | _ -> ([ first ], `Body body))
  | Texp_function { cases; partial; _ } -> ([], `Cases (e.exp_loc, cases, partial))
  | _ -> invalid_arg "parameters"

let required_units (unit : Cmo_format.compilation_unit) = List.map Ident.name unit.cu_required_globals

let unit_name (unit : Cmo_format.compilation_unit) = unit.cu_name
