type formula = Atom of int | Not of formula | And of formula * formula | Or of formula * formula

let rec positive = function
  | Atom _ as a -> a
  | Not f -> negative f
  | And (a, b) -> And (positive a, positive b)
  | Or (a, b) -> Or (positive a, positive b)

and negative = function
  | Atom _ as a -> Not a
  | Not f -> positive f
  | And (a, b) -> Or (negative a, negative b)
  | Or (a, b) -> And (negative a, negative b)

let rec conjuncts acc = function
  | And (a, b) -> conjuncts (conjuncts acc b) a
  | f -> f :: acc

let main f = Printf.printf "%d conjuncts\n" (List.length (conjuncts [] (positive f)))
