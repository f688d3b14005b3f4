(* uart.c: collect characters until a newline, expanding tabs. *)
let line_max = 80
let line = Array.make line_max 0
let pos = ref 0

let putc c =
  line.(!pos) <- c;
  pos := !pos + 1

let rx_isr c =
  if c = 10 then pos := 0
  else if c = 8 then (if !pos > 0 then pos := !pos - 1)
  else if !pos < line_max then begin
    if c = 9 then begin
      putc 32; putc 32; putc 32; putc 32
    end else
      putc (c land 0x7f)
  end

let main n =
  let i = ref 0 in
  while !i < n do
    rx_isr (Random.int 16 + (if Random.bool () then 0 else 64));
    i := !i + 1
  done
