(* Ported from util.c; the names are those of the original. *)
exception Return of int

let buf_size = 12

let itoa (buf : char array) (len : int) (value : int) : int =
  try
    let p = ref 0 and v = ref value in
    if len < 2 then raise (Return (-1));
    if !v < 0 then begin buf.(!p) <- '-'; p := !p + 1; v := - !v end;
    let start = !p in
    let continue = ref true in
    while !continue do
      if !p >= len - 1 then raise (Return (-1));
      buf.(!p) <- Char.chr (48 + !v mod 10);
      p := !p + 1;
      v := !v / 10;
      if !v = 0 then continue := false
    done;
    buf.(!p) <- '\000';
    let i = ref start and j = ref (!p - 1) in
    while !i < !j do
      let tmp = buf.(!i) in
      buf.(!i) <- buf.(!j); buf.(!j) <- tmp;
      i := !i + 1; j := !j - 1
    done;
    !p
  with Return code -> code

let main (value : int) : int =
  let buf = Array.make buf_size '\000' in
  let rc = itoa buf buf_size value in
  if rc < 0 then 1
  else begin
    for k = 0 to rc - 1 do print_char buf.(k) done;
    0
  end
