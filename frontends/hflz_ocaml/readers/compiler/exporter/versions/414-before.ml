let description t = (Btype.repr t).Types.desc
let number t = (Btype.repr t).Types.id
let level t = (Btype.repr t).Types.level
let representative = Btype.repr

let type_phrase env phrase =
  let structure, _, _, env = Typemod.type_toplevel_phrase env phrase in
  (structure, env)
