(* Files and channels. A proof guesses all that is read. A run asks running/outside.py, which knows a channel by its number. *)

let _source ic = ic.Stdlib_.source
let _target oc = oc.Stdlib_.target
let is_file oc = _target oc > 2

(* For a temporal spec, a proof counts down what a channel has left, and gives each channel a number of its own. *)
let extent () = if Primitive.proving then Any.natural () else 0
let _consume ic n =
  if Primitive.mentions "finite input" then begin
    if Primitive.mentions "open_in" then
      if Primitive.mentions "open_out" then Primitive.assuming "the program does not keep adding to a file that it reads" ();
    Primitive.assuming "each channel that is read comes to an end"
      (Primitive.assume (n <= ic.Stdlib_.unread); ic.Stdlib_.unread <- ic.Stdlib_.unread - n)
  end

let _last : int ref = Primitive.once "last channel" (ref (if Primitive.mentions "a spec" then 2 + extent () else 2))
let _fresh () = if Primitive.mentions "a spec" then (_last := !_last + 1; !_last) else 3

let _reader source = { Stdlib_.source; is_spent = false; unread = if Primitive.mentions "finite input" then extent () else 0 }
let _writer target = { Stdlib_.target; is_finished = false }

(* Until the program closes something, a closed channel can only be an argument, and its failure is one of the outside. *)
let _has_closed : bool ref = Primitive.once "has closed" (ref false)
let _is_spent ic = Primitive.mentions "close" && ic.Stdlib_.is_spent && !_has_closed
let _is_finished oc = Primitive.mentions "close" && oc.Stdlib_.is_finished && !_has_closed
let _refuse () = raise (Sys_error "Bad file descriptor")

let fail message = Primitive.failed (Sys_error message)
let may_fail () = if Primitive.some_bool () then fail (Any.string ())
let on_files result = Primitive.assuming "no operation on a file fails" result

let _number = function -1, message -> fail message | number, _ -> number

let open_in (name : string) =
  if Primitive.mentions "open_out" then Primitive.assuming "nothing else changes the files that the program writes" ();
  on_files (_reader (if Primitive.proving then (may_fail (); _fresh ()) else _number (Primitive.ask "open_in" name)))

let _open_out (name : string) ~create ~empty ~append =
  on_files
    (_writer (if Primitive.proving then (may_fail (); _fresh ()) else _number (Primitive.ask "open_out" (name, create, empty, append))))

let open_out name = _open_out name ~create:true ~empty:true ~append:false
let _only allowed (flags : open_flag list) =
  List.iter (fun flag -> if not (List.mem flag allowed) then Primitive.ask "give_up" ()) flags

let open_in_gen flags (_ : int) name =
  if Primitive.proving then () else _only [Open_rdonly; Open_binary; Open_text] flags;
  open_in name

let open_out_gen flags permissions (name : string) =
  if Primitive.proving then open_out name
  else begin
    _only [Open_wronly; Open_append; Open_creat; Open_trunc; Open_binary; Open_text] flags;
    let append = List.mem Open_append flags in
    if permissions land 0o600 <> 0o600 || not (append || List.mem Open_wronly flags) then Primitive.ask "give_up" ();
    _open_out name ~create:(List.mem Open_creat flags) ~empty:(List.mem Open_trunc flags) ~append
  end

let _close (number : int) = _has_closed := true; if Primitive.proving then () else Primitive.ask "close" number

let close_in_noerr ic =
  if Primitive.mentions "read_int ()" && _source ic = 0 then Primitive.opaque "closing `stdin`";
  ic.Stdlib_.is_spent <- true;
  _close (_source ic)

let close_out_noerr oc =
  if not (is_file oc) then Primitive.opaque "closing `stdout` or `stderr`";
  oc.Stdlib_.is_finished <- true;
  _close (_target oc)

let close_in ic = close_in_noerr ic; if Primitive.proving then may_fail () else ()
let close_out oc = if Primitive.proving then may_fail () else (); close_out_noerr oc

let using channel close f = match f channel with result -> close channel; result | exception e -> close channel; raise e

(* Reading *)

let _prepare ic =
  if _is_spent ic then _refuse ();
  Primitive.assuming "no read fails"
    (if Primitive.proving then may_fail () else if Primitive.ask "is_folder" (_source ic) then fail "Is a directory")

(* That a file is too short is no accident of the outside if the program has written it. *)
let ended ic =
  let is_own = Primitive.mentions "open_out" && if Primitive.proving then _source ic > 0 else Primitive.ask "is_own" (_source ic) in
  if is_own then raise End_of_file else Primitive.failed End_of_file

let line ic : string option =
  _prepare ic;
  if Primitive.proving then if Primitive.some_bool () then (_consume ic 1; Some (Any.string ())) else None
  else Primitive.ask "line" (_source ic)

let next ic : char option =
  _prepare ic;
  if Primitive.proving then if Any.bool () then (_consume ic 1; Some (Any.char ())) else None
  else Primitive.ask "next" (_source ic)

(* The code of the next character, or -1. *)
let peek ic : int =
  _prepare ic;
  if Primitive.proving then if Any.bool () then Char.code (Any.char ()) else -1 else Primitive.ask "peek" (_source ic)

let rest ic : string = _prepare ic; if Primitive.proving then Any.string () else Primitive.ask "rest" (_source ic)

let at_most ic n : string =
  if n = 0 then ""
  else begin
    _prepare ic;
    if Primitive.proving then (let s = Any.string () in Primitive.assume (String.length s <= n); _consume ic (String.length s); s)
    else Primitive.ask "take" (_source ic, n)
  end

let exactly ic n =
  if n < 0 || Primitive.exceeds n Sys.max_string_length then invalid_arg "Bytes.create";
  if Primitive.exceeds n 0x1_0000_0000_0000 then raise Out_of_memory;
  let s = at_most ic n in
  if String.length s = n then Some s else None

let check_range caller length start n = if start < 0 || n < 0 || start > length - n then invalid_arg caller

let fill caller ic buffer start n =
  check_range caller (Bytes.length buffer) start n;
  let s = at_most ic n in
  Bytes.blit_string s 0 buffer start (String.length s);
  String.length s

let needed ic = function Some x -> x | None -> ended ic
let input_char ic = needed ic (next ic)
let input_byte ic = Char.code (input_char ic)
let input_line ic = needed ic (line ic)
let really_input_string ic n = needed ic (exactly ic n)
let input ic buffer start n = fill "input" ic buffer start n
let really_input ic buffer start n = if fill "really_input" ic buffer start n < n then ended ic

let input_binary_int ic =
  let a = input_byte ic in let b = input_byte ic in let c = input_byte ic in let d = input_byte ic in
  (((if a < 128 then a else a - 256) * 256 + b) * 256 + c) * 256 + d

let read_float () =
  match float_of_string_opt (input_line stdin) with Some x -> x | None -> Primitive.failed (Failure "float_of_string")

let _positioned ic = if _is_spent ic then Primitive.opaque "the position in a closed channel"
let length ic : int =
  _positioned ic; on_files (if Primitive.proving then (may_fail (); Any.natural ()) else Primitive.ask "length" (_source ic))
let position ic : int = _positioned ic; if Primitive.proving then Any.int () else Primitive.ask "position" (_source ic)

let seek ic (n : int) =
  _positioned ic;
  if Primitive.mentions "finite input" then ic.Stdlib_.unread <- extent ();
  on_files
    (if Primitive.proving then if n < 0 then raise (Sys_error (Any.string ())) else may_fail ()
     else Primitive.ask "seek" (_source ic, n))

(* Writing. What goes to `stdout` and `stderr` is dropped. *)

let output_string oc (s : string) =
  if is_file oc then
    if _is_finished oc && (if Primitive.proving then Any.bool () else Primitive.ask "has_text" s) then _refuse ()
    else if Primitive.proving then may_fail ()
    else Primitive.ask "write" (_target oc, s)

let output_char oc c = if is_file oc then output_string oc (Primitive.string_make_unchecked 1 c)
let output_byte oc n = if is_file oc then output_char oc (Primitive.char_unchecked (n land 255))
let output_bytes oc b = if is_file oc then output_string oc (Bytes.to_string b)

let output_substring oc s start n =
  check_range "output_substring" (String.length s) start n;
  if is_file oc then output_string oc (Primitive.string_sub_unchecked s start n)

let output oc b start n =
  check_range "output" (Bytes.length b) start n;
  if is_file oc then output_string oc (Bytes.sub_string b start n)

let output_binary_int oc n = output_byte oc (n asr 24); output_byte oc (n asr 16); output_byte oc (n asr 8); output_byte oc n
let flush oc = if is_file oc then if Primitive.proving then may_fail () else Primitive.ask "flush" (_target oc)
let flush_all () = if Primitive.mentions "open_out" then if Primitive.proving then () else Primitive.ask "flush_all" ()
