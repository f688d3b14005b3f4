let description = Types.get_desc
let number = Types.get_id
let level = Types.get_level
let representative t = Types.Transient_expr.(type_expr (repr t))

let row r =
  let possible (tag, field) =
    match Types.row_field_repr field with
    | Types.Rpresent argument -> Some (tag, Option.to_list argument)
    | Types.Reither (_, arguments, _) -> Some (tag, arguments)
    | Types.Rabsent -> None
  in
  (Types.row_closed r, List.filter_map possible (Types.row_fields r))

let type_phrase env phrase =
  let structure, _, _, _, env = Typemod.type_toplevel_phrase env phrase in
  (structure, env)
