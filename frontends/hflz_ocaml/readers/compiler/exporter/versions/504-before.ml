let given (argument : Typedtree.expression option) = argument
let field_name (field : Types.label_description) = field.lbl_name

let compound t =
  match description t with
  | Types.Ttuple items -> `Tuple items
  | Types.Tpackage (path, _) -> `Package path
  | _ -> `Other
