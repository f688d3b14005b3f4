type gauge = { up : int -> unit; down : int -> unit; read : unit -> int }

let new_gauge limit =
  let level = ref 0 in
  { up = (fun n -> if n > 0 && !level + n <= limit then level := !level + n);
    down = (fun n -> if n > 0 && n <= !level then level := !level - n);
    read = (fun () -> !level) }

let logged name super =
  { super with up = (fun n -> print_endline (name ^ ": up"); super.up n) }

let main moves =
  let tank = logged "tank" (new_gauge 9) in
  let faces = "0123456789" in
  moves |> Array.iter begin fun m ->
    (if m > 0 then tank.up else tank.down) (abs m);
    print_char faces.[tank.read ()]
  end
