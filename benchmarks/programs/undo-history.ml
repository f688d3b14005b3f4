type editor = { past : string list; text : string; cursor : int }
type command = Insert of char | Backspace | Move of int | Undo

let splice e ~from ~upto s =
  let tail = String.sub e.text upto (String.length e.text - upto) in
  { past = e.text :: e.past;
    text = String.sub e.text 0 from ^ s ^ tail;
    cursor = from + String.length s }

let apply e = function
  | Insert c -> splice e ~from:e.cursor ~upto:e.cursor (String.make 1 c)
  | Backspace when e.cursor = 0 -> e
  | Backspace -> splice e ~from:(e.cursor - 1) ~upto:e.cursor ""
  | Move d -> { e with cursor = max 0 (min (String.length e.text) (e.cursor + d)) }
  | Undo -> (
    match e.past with
    | [] -> e
    | text :: past -> { past; text; cursor = min e.cursor (String.length text) })

let main text commands =
  let e = List.fold_left apply { past = []; text; cursor = 0 } commands in
  print_endline e.text
