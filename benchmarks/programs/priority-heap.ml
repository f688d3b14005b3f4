type heap = { cells : int array; mutable n : int }

(* The root is in cell 1, and the children of i are 2i and 2i+1. *)
let create capacity = { cells = Array.make capacity 0; n = 0 }

let add h x =
  if h.n >= Array.length h.cells then false
  else begin
    h.n <- h.n + 1;
    let i = ref h.n in
    while !i > 1 && h.cells.(!i / 2) > x do
      h.cells.(!i) <- h.cells.(!i / 2);
      i := !i / 2
    done;
    h.cells.(!i) <- x;
    true
  end

let main tasks =
  let h = create 64 in
  for id = 1 to tasks do
    if not (add h (Random.int 10)) then Printf.printf "task %d dropped\n" id
  done
