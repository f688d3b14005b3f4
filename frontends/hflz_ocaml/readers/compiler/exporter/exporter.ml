(* Print a typed tree: [exporter script NAME] types the standard input. [exporter units NAME] reads each .cmt or .cmi
   that the standard input names, and [exporter summaries NAME] only describes such files.

   Nothing of the program runs, and no preprocessor. *)

open Output

let read_all channel =
  set_binary_mode_in channel true;
  let buffer = Buffer.create 65536 in
  (try while true do Buffer.add_channel buffer channel 65536 done with End_of_file -> ());
  Buffer.contents buffer

(* The parser keeps no location for what stands between [begin] and [end]. *)
let rec after_begin text (loc : Location.t) =
  let at = loc.loc_start.pos_cnum in
  let has word = at >= 0 && at + String.length word < String.length text && String.sub text at (String.length word) = word in
  match List.find_opt (fun word -> has word && not (has "(*")) [ "begin"; "("; " "; "\t"; "\n" ] with
  | Some word -> after_begin text { loc with loc_start = { loc.loc_start with pos_cnum = at + String.length word } }
  | None -> loc

(* The parser widens a location to the parentheses around it. This takes that back, and notes where it did. *)
let without_parentheses text =
  let innermost loc stack = List.fold_left (fun _ each -> each) loc stack and default = Ast_mapper.default_mapper in
  let expr mapper (e : Parsetree.expression) =
    let loc = innermost e.pexp_loc e.pexp_loc_stack in
    let loc =
      match e.pexp_desc with
      | (Pexp_match _ | Pexp_assert _ | Pexp_function _) when not loc.loc_ghost -> after_begin text loc
      | _ -> loc
    in
    if loc <> e.pexp_loc then Hashtbl.replace Code.bracketed (Code.span loc) ();
    default.expr mapper { e with pexp_loc = loc }
  and pat mapper (p : Parsetree.pattern) = default.pat mapper { p with ppat_loc = innermost p.ppat_loc p.ppat_loc_stack } in
  { default with expr; pat }

(* The compiler rejects some recursive modules and externals only when it translates them, which takes longer. *)
let check_translation (structure : Typedtree.structure) =
  let is_needed = ref false and default = Tast_iterator.default_iterator in
  let structure_item iterator (item : Typedtree.structure_item) =
    (match item.str_desc with Tstr_recmodule _ | Tstr_primitive _ -> is_needed := true | _ -> ());
    default.structure_item iterator item
  in
  default.structure { default with structure_item } structure;
  if !is_needed then ignore (Translmod.transl_toplevel_definition structure)

let directives = ref []

let note_directive (d : Parsetree.toplevel_directive) =
  let argument = match d.pdir_arg with Some { pdira_desc = Pdir_bool b; _ } -> [ String (string_of_bool b) ] | _ -> [] in
  if d.pdir_name.txt = "rectypes" then Clflags.recursive_types := true;
  directives := List (Int d.pdir_loc.loc_start.pos_cnum :: String d.pdir_name.txt :: argument) :: !directives

let initial_environment () =
  (* The working directory is always on the load path, and its files must not count. *)
  Sys.chdir Config.standard_library;
  Compmisc.init_path ();
  let prelude = Parse.implementation (Lexing.from_string "let event (_ : string) = ()") in
  let typed, env = Versions.type_phrase (Compmisc.initial_env ()) prelude in
  Names.predefined := Types.bound_value_identifiers typed.str_type;
  env

let script name =
  let text = read_all stdin in
  Names.script := Some text;
  let env = initial_environment () and lexbuf = Lexing.from_string text in
  Location.init lexbuf name;
  Lexer.skip_hash_bang lexbuf;
  let mapper = without_parentheses text in
  let phrase (env, typed) = function
    | Parsetree.Ptop_dir d -> note_directive d; (env, typed)
    | Parsetree.Ptop_def items ->
        let structure, env = Versions.type_phrase env (mapper.structure mapper items) in
        check_translation structure;
        (env, structure :: typed)
  in
  (* A later phrase may fix a weak type, so nothing is printed until all are typed. *)
  let _, typed = List.fold_left phrase (env, []) (Parse.use_file lexbuf) in
  [ ("structure", line (List (List.concat_map (Code.structure 0) (List.rev typed)))) ]

let interface (cmi : Cmi_format.cmi_infos) = ("interface", Declarations.module_type (Mty_signature cmi.cmi_sign))

(* A unit with an .mli has its interface in a file beside it. *)
let separate_interface file =
  let read extension =
    let other = Filename.remove_extension file ^ extension in
    if Sys.file_exists other then fst (Cmt_format.read other) else None
  in
  match List.find_map read [ ".cmi"; ".cmti" ] with
  | Some cmi -> [ interface cmi ]
  | None -> failwith "its interface is missing: there is neither a .cmi nor a .cmti beside it"

let unit file =
  match Cmt_format.read file with
  | own, Some ({ cmt_annots = Implementation typed; _ } as cmt) ->
      let pos_fname = Option.value cmt.cmt_sourcefile ~default:file in
      Code.asserts := not (Array.mem "-noassert" cmt.cmt_args);
      let first = Names.position { pos_fname; pos_lnum = 1; pos_bol = 0; pos_cnum = 0 } in
      let structure = line (List (Code.structure first typed)) in
      (("structure", structure) :: Summaries.origin cmt)
      @ if Option.is_some own then [] else separate_interface file
  | _, Some { cmt_annots = Partial_implementation _; _ } -> failwith "it is left from a compilation that failed"
  | _, None when Filename.check_suffix file ".cmt" -> raise End_of_file
  | Some cmi, _ -> interface cmi :: Summaries.imports cmi.cmi_name cmi.cmi_crcs
  | None, _ -> failwith "it holds no implementation"

let error at message = [ ("error", List [ Int at; String message ]) ]

let explained problem =
  match (problem, Location.error_of_exn problem) with
  | (Cmi_format.Error _ | Cmt_format.Error _ | End_of_file), _ when !Names.script = None ->
      error 0 ("it is damaged, or not from OCaml " ^ Sys.ocaml_version)
  | _, Some (`Ok report) ->
      let buffer = Buffer.create 256 in
      let formatter = Format.formatter_of_buffer buffer in
      Format.pp_set_margin formatter 10_000;
      Format.fprintf formatter "%a@?" Location.print_report report;
      error (max 0 report.main.loc.loc_start.pos_cnum) (Buffer.contents buffer)
  | (Failure message | Sys_error message), _ -> error 0 message
  | Stack_overflow, _ -> error 0 "the program is nested too deeply for the compiler"
  | _ -> error 0 ("the compiler failed with " ^ Printexc.to_string problem)

let print read input =
  let found = try read input with problem -> explained problem in
  let version = Scanf.sscanf Sys.ocaml_version "%d.%d" (fun major minor -> (100 * major) + minor) in
  finish
    (found
    @ [ ("version", Int version); ("library", String Config.standard_library);
        ("files", list string (Names.file_names ())); ("directives", List (List.rev !directives)) ])

(* A zero byte ends each tree. None depends on those before it. *)
let print_unit file =
  Hashtbl.reset Names.files;
  Hashtbl.reset Names.self_contained;
  Declarations.Seen.reset Declarations.seen;
  print unit file;
  print_char '\000';
  flush stdout

let paths () = List.filter (( <> ) "") (String.split_on_char '\000' (read_all stdin))

let () =
  ignore (Warnings.parse_options false "-a");
  Warnings.parse_alert_option "-all";
  Clflags.color := Some Misc.Color.Never;
  Clflags.error_style := Some Misc.Error_style.Short;
  match Sys.argv.(1) with
  | "script" -> print script Sys.argv.(2)
  | "units" -> List.iter print_unit (paths ())
  | _ -> print Summaries.all (paths ())
