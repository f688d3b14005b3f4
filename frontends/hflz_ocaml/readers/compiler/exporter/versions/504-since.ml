let given (argument : Typedtree.apply_arg) = match argument with Arg e -> Some e | Omitted () -> None
let field_name (field : Data_types.label_description) = field.lbl_name

let compound t =
  match description t with
  | Types.Ttuple items when List.for_all (fun (label, _) -> label = None) items -> `Tuple (List.map snd items)
  | Types.Tpackage package -> `Package package.pack_path
  | _ -> `Other
