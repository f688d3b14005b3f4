(* Patterns, expressions and modules. A node is a list of its tag, its place and its parts. *)

open Asttypes
open Typedtree
open Output
open Names

(* The spans of the script's expressions that stand in parentheses. *)
let bracketed : (int * int, unit) Hashtbl.t = Hashtbl.create 64

let span (loc : Location.t) = (loc.loc_start.pos_cnum, loc.loc_end.pos_cnum)

let is_keyword e =
  let start, stop = span e.exp_loc in
  match !script with
  | Some text -> (not e.exp_loc.loc_ghost) && start >= 0 && stop - start > 8 && String.sub text start 8 = "function"
  | None -> false

let is_bare e =
  let encloses (_, loc, _) = snd (span loc) > snd (span e.exp_loc) in
  not (Hashtbl.mem bracketed (span e.exp_loc) || List.exists encloses e.exp_extra)

(* The direct parts, for the constructs whose other details differ between versions. *)
let operands e =
  let found = ref [] and default = Tast_iterator.default_iterator in
  default.expr { default with expr = (fun _ part -> found := part :: !found) } e;
  List.rev !found

let subpatterns (p : pattern) : pattern list =
  let found = ref [] in
  let note : type k. k general_pattern -> unit =
   fun part -> match classify_pattern part with Value -> found := (part : pattern) :: !found | Computation -> ()
  in
  shallow_iter_pattern_desc { f = note } p.pat_desc;
  List.rev !found

let constant at loc = function
  | Const_int n -> node "int" [ Int at; Int n ]
  | Const_char c -> node "char" [ Int at; Int (Char.code c) ]
  | Const_string (s, _, _) -> node "string" [ Int at; String s; Int (snd (span loc)) ]
  | Const_float spelling -> node "numeral" [ Int at; String spelling ]
  | Const_int32 n -> node "numeral" [ Int at; String (Printf.sprintf "%ldl" n) ]
  | Const_int64 n -> node "numeral" [ Int at; String (Printf.sprintf "%LdL" n) ]
  | Const_nativeint n -> node "numeral" [ Int at; String (Printf.sprintf "%ndn" n) ]

(* The compiler expands ['a'..'z'] to alternatives that all have one location. *)
(* [-noassert] drops every assertion but [assert false]. *)
let asserts = ref true
let is_false e = match e.exp_desc with Texp_construct (_, { cstr_name = "false"; _ }, _) -> true | _ -> false

let rec last_of_interval (p : pattern) =
  match p.pat_desc with
  | Tpat_constant (Const_char c) -> Some c
  | Tpat_or ({ pat_desc = Tpat_constant (Const_char c); pat_loc; _ }, rest, _) when span pat_loc = span rest.pat_loc -> (
      match rest.pat_desc with
      | Tpat_constant (Const_char next) | Tpat_or ({ pat_desc = Tpat_constant (Const_char next); _ }, _, _) ->
          if Char.code next = Char.code c + 1 then last_of_interval rest else None
      | _ -> None)
  | _ -> None

(* Those that are written one after another, without parentheses. *)
let rec alternatives (p : pattern) found =
  match p.pat_desc with
  | Tpat_or (left, right, _) when last_of_interval p = None ->
      if fst (span left.pat_loc) = fst (span p.pat_loc) then alternatives left (right :: found) else left :: right :: found
  | _ -> p :: found

(* The variables with which the compiler drops the optional parameters of a function that is passed on. *)
let is_made_up (p : pattern) =
  match (p.pat_desc, List.map Ident.name (pat_bound_idents p)) with
  | Tpat_var _, [ ("arg" | "eta") ] -> not (is_written p.pat_loc)
  | _ -> false

let rec pattern around (p : pattern) =
  let at = place around p.pat_loc in
  let make tag parts = node tag (Int at :: parts) and all = list (pattern at) in
  let named inner =
    let id, loc = List.hd (List.rev (Versions.variables p)) in
    let extras = if inner = Null then List.concat_map (fun q -> q.pat_extra) (p :: subpatterns p) else [] in
    let unpacks = List.exists (function Tpat_unpack, _, _ -> true | _ -> false) extras in
    let package = if unpacks then Declarations.type_ p.pat_type else Null in
    node "named" [ Int (place at loc); ident id; Bool (not (is_made_up p)); inner; package ]
  in
  match p.pat_desc with
  | Tpat_any -> make "any" []
  | Tpat_var _ -> named Null
  | Tpat_alias _ -> named (match subpatterns p with [ { pat_desc = Tpat_any; _ } ] -> Null | inner -> pattern at (List.hd inner))
  | Tpat_constant c -> constant at p.pat_loc c
  | Tpat_tuple _ -> make "tuple" [ all (subpatterns p) ]
  | Tpat_array _ -> make "array" [ all (subpatterns p) ]
  | Tpat_construct (_, c, items, _) ->
      let owner = match c.cstr_tag with Cstr_extension (name, _) -> path name | _ -> Null in
      make "construct" [ Declarations.name_of c.cstr_res; String c.cstr_name; owner; all items ]
  | Tpat_variant (tag, item, _) -> make "tag" [ String tag; option (pattern at) item ]
  | Tpat_record (fields, _) ->
      let _, first, _ = List.hd fields in
      let given (_, field, item) = List [ String (Versions.field_name field); pattern at item ] in
      make "record" [ Declarations.name_of first.lbl_res; list given fields ]
  | Tpat_lazy inner -> make "lazy" [ pattern at inner ]
  | Tpat_or (left, _, _) -> (
      match (left.pat_desc, last_of_interval p) with
      | Tpat_constant (Const_char first), Some last -> make "interval" [ Int (Char.code first); Int (Char.code last) ]
      | _ -> make "or" [ all (alternatives p []) ])

(* What these do depends on the type of their use. *)
let is_typed primitive =
  List.mem primitive [ "%identity"; "%obj_size" ]
  || List.exists (fun prefix -> String.starts_with ~prefix primitive) [ "%caml_ba_"; "caml_ba_" ]

let value at env name written (v : Types.value_description) =
  let primitive = match v.val_kind with Val_prim p -> Some p.prim_name | _ -> None in
  let instance = if Option.fold ~none:false ~some:is_typed primitive then Declarations.value v else Null in
  node "value" [ Int at; path name; Bool (primitive <> None); rivals env written; instance ]

(* The values and modules that code names which is not printed. What it uses of an opened module has its own path.
   A class is noted as a value, so that its module is loaded. *)
let mentioned (visit : Tast_iterator.iterator -> unit) =
  let found = ref [] and default = Tast_iterator.default_iterator in
  let note tag name = found := node tag [ Int 0; path name ] :: !found in
  let expr iterator e =
    (match e.exp_desc with
    | Texp_ident (name, _, _) | Texp_new (name, _, _) -> note "value" name
    | Texp_letop { let_; ands; _ } -> List.iter (fun each -> note "value" each.bop_op_path) (let_ :: ands)
    | _ -> ());
    default.expr iterator e
  in
  let module_expr iterator m =
    (match m.mod_desc with Tmod_ident (name, _) -> note "path" name | _ -> ());
    default.module_expr iterator m
  in
  let class_expr iterator c =
    (match c.cl_desc with Tcl_ident (name, _, _) -> note "value" name | _ -> ());
    default.class_expr iterator c
  in
  let open_declaration iterator (o : open_declaration) =
    match o.open_expr.mod_desc with Tmod_ident _ -> () | _ -> default.open_declaration iterator o
  in
  visit { default with expr; module_expr; class_expr; open_declaration };
  List !found

let extension at (e : extension_constructor) =
  match e.ext_kind with
  | Text_rebind (other, _) -> node "rebind" [ Int at; ident e.ext_id; path other ]
  | Text_decl _ -> node "extension" [ Int at; ident e.ext_id; Declarations.extension e.ext_type ]

let is_format t =
  match Versions.description t with
  | Tconstr (name, _, _) -> Path.name name = "CamlinternalFormatBasics.format6"
  | _ -> false

let rec is_variable (p : pattern) =
  match p.pat_desc with
  | Tpat_any | Tpat_var _ -> true
  | Tpat_alias _ | Tpat_tuple _ -> List.for_all is_variable (subpatterns p)
  | _ -> false

let rec is_data e =
  match e.exp_desc with
  | Texp_constant _ -> true
  | Texp_tuple _ | Texp_construct _ -> List.for_all is_data (operands e)
  | _ -> false

let rec is_value e =
  match e.exp_desc with
  | Texp_function _ | Texp_ident _ | Texp_constant _ | Texp_lazy _ -> true
  | Texp_tuple _ | Texp_array _ | Texp_construct _ | Texp_variant _ | Texp_record _ | Texp_field _ ->
      List.for_all is_value (operands e)
  | _ -> false

let rec runs_when_defined c =
  match c.cl_desc with
  | Tcl_let _ -> true
  | Tcl_constraint (inner, _, _, _, _) | Tcl_open (_, inner) | Tcl_apply (inner, _) -> runs_when_defined inner
  | Tcl_ident _ | Tcl_structure _ | Tcl_fun _ -> false

let rec expression around e =
  let at = place around e.exp_loc in
  let is_annotation = function (Texp_constraint _ | Texp_coerce _), _, _ -> true | _ -> false in
  if List.exists is_annotation e.exp_extra then node "annotated" [ Int at; bare at e ] else bare at e

and bare at e =
  let make tag parts = node tag (Int at :: parts) and part = expression at in
  let opaque what = make "opaque" [ String what; mentioned (fun each -> each.expr each e) ] in
  match e.exp_desc with
  | Texp_ident (name, written, v) -> value at e.exp_env name written.txt { v with val_type = e.exp_type }
  | Texp_constant c -> constant at e.exp_loc c
  | Texp_let (Nonrecursive, [ b ], body) when is_made_up b.vb_pat ->
      make "bind" [ pattern at b.vb_pat; part b.vb_expr; part body ]
  | Texp_let (flag, bindings, body) ->
      let binding b = List [ pattern at b.vb_pat; part b.vb_expr ] in
      make "let" [ Bool (flag = Recursive); list binding bindings; part body ]
  | Texp_function _ ->
      let params, body = Versions.parameters ~is_keyword ~is_bare e in
      let parameter (name, p, default) = List [ label name; pattern at p; option part default ] in
      let body =
        match body with
        | `Body body -> part body
        | `Cases (loc, cases, partial) -> node "cases" [ Int (place at loc); list (case at) cases; Bool (partial = Total) ]
      in
      make "function" [ list parameter params; body ]
  | Texp_apply (f, args) ->
      make "apply" [ part f; list (fun (name, arg) -> List [ label name; option part (Versions.given arg) ]) args ]
  | Texp_match _ | Texp_try _ -> (
      match Versions.handling e with
      | `Match (subject, cases, partial) -> matching at subject cases partial
      | `Try (body, cases) -> make "try" [ part body; list (case at) cases ]
      | `Effects -> opaque "an effect handler")
  | Texp_tuple _ -> make "tuple" [ list part (operands e) ]
  | Texp_array _ -> make "array" [ list part (operands e) ]
  | Texp_construct (_, c, [ parsed; { exp_desc = Texp_constant (Const_string (text, _, _)); exp_loc; _ } ])
    when is_format c.cstr_res && span parsed.exp_loc = span exp_loc && is_data parsed ->
      make "format" [ String text; Int (snd (span e.exp_loc)) ]
  | Texp_construct (_, c, items) ->
      let owner = match c.cstr_tag with Cstr_extension (name, _) -> path name | _ -> Null in
      make "construct" [ Declarations.name_of c.cstr_res; String c.cstr_name; owner; list part items ]
  | Texp_variant (tag, item) -> make "tag" [ String tag; option part item ]
  | Texp_record { fields; extended_expression; _ } ->
      let given = function
        | field, Overridden (_, item) -> Some (List [ String (Versions.field_name field); part item ])
        | _, Kept _ -> None
      in
      let items = List.filter_map given (Array.to_list fields) in
      make "record" [ Declarations.name_of (fst fields.(0)).lbl_res; List items; option part extended_expression ]
  | Texp_field (record, _, field) -> make "get" [ Declarations.name_of field.lbl_res; String field.lbl_name; part record ]
  | Texp_setfield (record, _, field, item) ->
      make "set" [ Declarations.name_of field.lbl_res; String field.lbl_name; part record; part item ]
  | Texp_ifthenelse (condition, yes, no) -> make "if" [ part condition; part yes; option part no ]
  | Texp_sequence (first, second) -> make "sequence" [ part first; part second ]
  | Texp_while (condition, body) -> make "while" [ part condition; part body ]
  | Texp_for (index, written, first, last, direction, body) ->
      let is_named = match written.ppat_desc with Ppat_any -> false | _ -> true in
      let index = node "named" [ Int (place at written.ppat_loc); ident index; Bool is_named; Null; Null ] in
      make "for" [ index; part first; part last; Bool (direction = Upto); part body ]
  | Texp_letmodule (id, _, _, m, body) ->
      let item = module_binding at id m in
      make "local" [ item; part body ]
  | Texp_letexception (constructor, body) -> make "local" [ extension at constructor; part body ]
  | Texp_open (opened, body) ->
      within_opens (fun () ->
          let item = opening at "open" opened.open_expr opened.open_bound_items e.exp_env body.exp_env in
          make "local" [ item; part body ])
  | Texp_assert _ when not (!asserts || is_false (List.hd (operands e))) -> make "tuple" [ List [] ]
  | Texp_assert _ -> node "assert" [ Int (place at (Versions.assertion_place e)); part (List.hd (operands e)) ]
  | Texp_lazy inner -> make "lazy" [ part inner ]
  | Texp_pack m -> make "pack" [ module_ at m; Declarations.module_type m.mod_type ]
  | Texp_letop { let_; ands; body; _ } ->
      let operator each =
        let name = value (place at each.bop_op_name.loc) e.exp_env each.bop_op_path (Lident each.bop_op_name.txt) in
        List [ name each.bop_op_val; part each.bop_exp ]
      in
      make "operators" [ list operator (let_ :: ands); pattern at body.c_lhs; part body.c_rhs ]
  | Texp_unreachable -> make "unreachable" []
  | Texp_send _ -> make "send" [ part (List.hd (operands e)) ]
  | Texp_new _ | Texp_object _ | Texp_override _ | Texp_instvar _ | Texp_setinstvar _ -> opaque "an object"
  | Texp_extension_constructor _ -> opaque "an extension constructor as a value"
  | _ -> opaque "an atomic location"

and case at (c : value case) = List [ pattern at c.c_lhs; option (expression at) c.c_guard; expression at c.c_rhs ]

(* A [let] with a constructor in its pattern is typed as a [match], whose pattern then stands before its subject. *)
and matching at subject cases partial =
  let is_let (p : pattern) = is_written p.pat_loc && snd (span p.pat_loc) <= fst (span subject.exp_loc) in
  let split c =
    let returned, raised = split_pattern c.c_lhs in
    let patterns = [ option (pattern at) returned; option (pattern at) raised ] in
    List (patterns @ [ option (expression at) c.c_guard; expression at c.c_rhs ])
  in
  match List.map (fun c -> (split_pattern c.c_lhs, c.c_guard, c.c_rhs)) cases with
  | [ ((Some p, None), None, body) ] when is_let p ->
      node "matching let" [ Int at; pattern at p; expression at subject; expression at body ]
  | _ -> node "match" [ Int at; expression at subject; list split cases; Bool (partial = Total) ]

and module_ around m =
  let at = place around m.mod_loc in
  let make tag parts = node tag (Int at :: parts) in
  match m.mod_desc with
  | Tmod_ident (name, _) -> note_module_path name; make "path" [ path name ]
  | Tmod_structure s -> make "structure" [ line (within_opens (fun () -> List (structure at s))) ]
  | Tmod_functor (Unit, body) -> make "functor" [ Null; Null; module_ at body ]
  | Tmod_functor (Named (id, _, param), body) ->
      make "functor" [ option ident id; Declarations.module_type param.mty_type; module_ at body ]
  | Tmod_constraint (inner, _, Tmodtype_implicit, _) -> module_ at inner
  | Tmod_constraint (inner, shown, _, _) -> make "seal" [ module_ at inner; Declarations.module_type shown ]
  | Tmod_unpack (e, shown) -> make "unpack" [ expression at e; Declarations.module_type shown ]
  | _ ->
      let f, argument = Versions.application m in
      make "apply" [ module_ at f; option (module_ at) argument ]

and opening at tag m signature before after =
  let opened, is_outward = with_outward (fun () -> module_ at m) in
  if is_outward then note_open at before after;
  node tag [ Int at; opened; Declarations.bound signature ]

and module_binding at id m =
  let bound, is_outward = with_outward (fun () -> module_ at m) in
  if not is_outward then Option.iter (fun id -> Hashtbl.replace self_contained id ()) id;
  node "module" [ Int at; option ident id; bound ]

(* Each definition has a line of its own. The item has its variables, and whether evaluating it has no effect. *)
and definition at stop flag bindings =
  let variables = ref [] in
  let note : type k. k general_pattern -> unit =
   fun p ->
    match p.pat_desc with
    | Tpat_var _ | Tpat_alias _ ->
        let id, loc = List.hd (List.rev (Versions.variables p)) in
        variables := List [ ident id; Int (place at loc); Declarations.type_ p.pat_type ] :: !variables
    | _ -> ()
  in
  List.iter (fun b -> iter_general_pattern { f = note } b.vb_pat) bindings;
  let is_inert b = is_variable b.vb_pat && is_value b.vb_expr in
  let code = line (list (fun b -> List [ pattern at b.vb_pat; expression at b.vb_expr ]) bindings) in
  node "values" [ Int at; Int stop; Bool (flag = Recursive); List (List.rev !variables); Bool (List.for_all is_inert bindings); code ]

and item around after i =
  let at = place around i.str_loc in
  let make tag parts = node tag (Int at :: parts) in
  let binding b = module_binding at b.mb_id b.mb_expr in
  let opened tag m signature = [ opening at tag m signature i.str_env after ] in
  match i.str_desc with
  | Tstr_eval (e, _) ->
      [ make "values" [ Int at; Bool false; List []; Bool false; line (List [ List [ make "any" []; expression at e ] ]) ] ]
  | Tstr_value (flag, bindings) -> [ definition at (place at { i.str_loc with loc_start = i.str_loc.loc_end }) flag bindings ]
  | Tstr_primitive v -> [ make "external" [ ident v.val_id; Declarations.value v.val_val ] ]
  | Tstr_type (_, declarations) ->
      List.map (fun d -> node "type" [ Int (place at d.typ_loc); ident d.typ_id; Declarations.declaration d.typ_type ]) declarations
  | Tstr_typext e -> List.map (extension at) e.tyext_constructors
  | Tstr_exception e -> [ extension at e.tyexn_constructor ]
  | Tstr_module b -> [ binding b ]
  | Tstr_recmodule bindings ->
      [ make "recursive" [ list (fun b -> List [ binding b; Declarations.module_type b.mb_expr.mod_type ]) bindings ] ]
  | Tstr_modtype d ->
      [ make "module type" [ ident d.mtd_id; option (fun t -> Declarations.module_type t.mty_type) d.mtd_type ] ]
  | Tstr_open o -> opened "open" o.open_expr o.open_bound_items
  | Tstr_include included -> opened "include" included.incl_mod included.incl_type
  | Tstr_class classes when List.exists (fun (c, _) -> runs_when_defined c.ci_expr) classes ->
      let inside = mentioned (fun each -> each.structure_item each i) in
      let code = line (List [ List [ make "any" []; make "opaque" [ String "a class that starts with `let`"; inside ] ] ]) in
      [ make "values" [ Int at; Bool false; List []; Bool false; code ] ]
  | Tstr_class classes ->
      let inside c = mentioned (fun each -> each.class_declaration each c) in
      List.map (fun (c, _) -> make "class" [ String c.ci_id_name.txt; inside c ]) classes
  | Tstr_class_type _ | Tstr_attribute _ -> []

and structure at s =
  let rec read found = function
    | [] -> List.rev found
    | i :: rest ->
        let after = match rest with next :: _ -> next.str_env | [] -> s.str_final_env in
        read (List.rev_append (item at after i) found) rest
  in
  read [] s.str_items
