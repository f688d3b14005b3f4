let description t = (Btype.repr t).Types.desc
let number t = (Btype.repr t).Types.id
let level t = (Btype.repr t).Types.level
let representative = Btype.repr

let row r =
  let r = Btype.row_repr r in
  let possible (tag, field) =
    match Btype.row_field_repr field with
    | Types.Rpresent argument -> Some (tag, Option.to_list argument)
    | Types.Reither (_, arguments, _, _) -> Some (tag, arguments)
    | Types.Rabsent -> None
  in
  (r.row_closed, List.filter_map possible r.row_fields)

let type_phrase env phrase =
  let structure, _, _, env = Typemod.type_toplevel_phrase env phrase in
  (structure, env)
