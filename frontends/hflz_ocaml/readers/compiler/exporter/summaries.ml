(* What compiled files say about their making, without their code. *)

open Output

let digest = option (fun each -> String (Digest.to_hex each))

let imports name crcs =
  [ ("name", String name); ("digest", digest (Option.join (List.assoc_opt name crcs)));
    ("imports", Object (List.map (fun (unit, crc) -> (unit, digest crc)) crcs)) ]

let origin (cmt : Cmt_format.cmt_infos) =
  [ ("source", option string cmt.cmt_sourcefile); ("source_digest", digest cmt.cmt_source_digest);
    ("builddir", String cmt.cmt_builddir); ("arguments", list string (Array.to_list cmt.cmt_args)) ]
  @ imports cmt.cmt_modname cmt.cmt_imports

let typed_tree file =
  match Cmt_format.read_cmt file with
  | { cmt_annots = Partial_implementation _ | Partial_interface _; _ } -> Null
  | cmt -> Object (origin cmt)

let interface file =
  let alias = function
    | Types.Sig_module (id, _, { md_type = Mty_alias path; _ }, _, Exported) -> Some (Ident.name id, String (Path.name path))
    | _ -> None
  and cmi = Cmi_format.read_cmi file in
  Object (("aliases", Object (List.filter_map alias cmi.cmi_sign)) :: imports cmi.cmi_name cmi.cmi_crcs)

let linking (unit : Cmo_format.compilation_unit) =
  Object
    [ ("name", String (Versions.unit_name unit)); ("required", list string (Versions.required_units unit));
      ("forced", Bool unit.cu_force_link) ]

(* After its magic number, a .cmo or a .cma has the position of its description. *)
let bytecode magic describe file =
  let channel = open_in_bin file in
  Fun.protect ~finally:(fun () -> close_in channel) @@ fun () ->
  if really_input_string channel (String.length magic) <> magic then Null
  else (
    seek_in channel (input_binary_int channel);
    describe (input_value channel))

let summary file =
  try
    match Filename.extension file with
    | ".cmi" -> interface file
    | ".cmo" -> bytecode Config.cmo_magic_number linking file
    | ".cma" -> bytecode Config.cma_magic_number (fun (all : Cmo_format.library) -> list linking all.lib_units) file
    | _ -> typed_tree file
  with _ -> Null

(* A file that this compiler cannot read gives null. *)
let all files = [ ("summaries", list summary files); ("compiler", String Sys.ocaml_version) ]
