let alphabet = "abcdefghijklmnopqrstuvwxyz"

let shift key c =
  match c with
  | 'a' .. 'z' -> alphabet.[(Char.code c - Char.code 'a' + key) mod 26]
  | _ -> c

let encrypt key = String.map (shift key)
let decrypt key = String.map (shift (-key))

let main key message =
  if key >= 1 && key <= 25 then begin
    let secret = encrypt key message in
    print_endline secret;
    assert (String.length (decrypt key secret) = String.length message)
  end
