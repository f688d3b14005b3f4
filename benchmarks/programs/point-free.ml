let ( >> ) f g x = g (f x)
let both f g x = (f x, g x)
let uncurry f (a, b) = f a b

let sum = List.fold_left ( + ) 0
let magnitudes = List.map abs >> List.filter (( <> ) 0)
let mean = both sum (List.length >> max 1) >> uncurry ( / )
let bar = Fun.flip String.make '*'

let main = magnitudes >> both sum mean >> fun (total, m) ->
  assert (total >= 0);
  if m >= 0 then print_endline @@ bar m
