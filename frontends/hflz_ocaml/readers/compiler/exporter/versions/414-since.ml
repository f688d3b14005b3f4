let description = Types.get_desc
let number = Types.get_id
let level = Types.get_level
let representative t = Types.Transient_expr.(type_expr (repr t))

let type_phrase env phrase =
  let structure, _, _, _, env = Typemod.type_toplevel_phrase env phrase in
  (structure, env)
