(* library/formats.py says what a format is. A failure is 1 for [End_of_file], 2 for [Scan_failure] and 3 for [Failure]. *)

exception Scan_failure of string

type ('a, 'b, 'c, 'd) scanner = ('a, Scanf__Scanning_.in_channel, 'b, 'c, 'a -> 'd, 'd) format6 -> 'c
type ('a, 'b, 'c, 'd) scanner_opt = ('a, Scanf__Scanning_.in_channel, 'b, 'c, 'a -> 'd option, 'd) format6 -> 'c

let _message () = Primitive.scan_message ()

let _placed source message =
  "scanf: bad input at char number " ^ Primitive.format "%d" (Primitive.scan_position source) ^ ": " ^ message

(* Inputs *)

let _input source = Primitive.assuming "no read fails" source
let _stdin = Primitive.assuming "no read fails" 0

(* A run does not follow a failure of the device: it gives up at the source -1. *)
let _check_device () =
  match Primitive.scan_outcome () with
  | 1 -> Primitive.scan_failure (-1) "" 0 0; Primitive.failed (Sys_error (_message ()))
  | _ -> ()

let _read_surely source format i = _check_device (); Primitive.scan_input source format i

let _read source format i =
  match Primitive.scan_outcome () with
  | 1 -> Primitive.scan_failure source format i 1; Primitive.failed End_of_file
  | 2 -> Primitive.scan_failure source format i 2; Primitive.failed (Scan_failure (_placed source (_message ())))
  | _ -> _read_surely source format i

let _read_for_handler source format i =
  match Primitive.scan_outcome () with
  | 1 -> Primitive.scan_failure source format i 1; Primitive.failed End_of_file
  | 2 -> Primitive.scan_failure source format i 2; Primitive.failed (Scan_failure (_message ()))
  | 3 -> Primitive.scan_failure source format i 3; Primitive.failed (Failure (_message ()))
  | _ -> _read_surely source format i

(* [refuse] raises the exception for a failure of a text, and [read] reads an input. *)

let _source channel fmt refuse read translate =
  let source = Scanf__Scanning_._source channel in
  let invalid message = Invalid_argument (message ^ " in format " ^ Primitive.format "%S" (Primitive.text fmt)) in
  let step may_fail format i =
    if i < 0 then raise (invalid format)
    else if source <= 0 then if may_fail then read source format i else _read_surely source format i
    else
      let failure = Primitive.scan_text source format i in
      if may_fail && failure = 1 then raise End_of_file else if may_fail && failure <> 0 then refuse source failure
  in
  step, channel, function Invalid_argument message -> invalid message | other -> translate source other

let _handled channel fmt handler finish =
  let refuse _ failure = if failure = 2 then raise (Scan_failure (_message ())) else failwith (_message ()) in
  Primitive.scanner fmt (fun read receiver ->
      match read (_source channel fmt refuse _read_for_handler (fun _ e -> e)) with
      | give -> finish (give receiver)
      | exception ((Scan_failure _ | Failure _ | End_of_file) as e) -> handler channel e)

let bscanf channel fmt =
  let refuse source _ = raise (Scan_failure (_placed source (_message ()))) in
  let translate source = function
    | Scan_failure message when source <= 0 -> Primitive.failed (Scan_failure (_placed source message))
    | Scan_failure message | Failure message -> Scan_failure (_placed source message)
    | other -> other
  in
  Primitive.scanner fmt (fun read receiver -> read (_source channel fmt refuse _read translate) receiver)

let kscanf channel handler fmt = _handled channel fmt handler (fun result -> result)
let bscanf_opt channel fmt = _handled channel fmt (fun _ _ -> None) (fun result -> Some result)

let scanf fmt = bscanf Scanf__Scanning_.stdin fmt
let scanf_opt fmt = bscanf_opt Scanf__Scanning_.stdin fmt
let sscanf text fmt = bscanf (Scanf__Scanning_.from_string text) fmt
let sscanf_opt text fmt = bscanf_opt (Scanf__Scanning_.from_string text) fmt
let ksscanf text handler fmt = kscanf (Scanf__Scanning_.from_string text) handler fmt
let _on_channel (_ : in_channel) = Scanf__Scanning_._on_file "unnamed Stdlib input channel"
let fscanf channel fmt = bscanf (_on_channel channel) fmt
let kfscanf channel handler fmt = kscanf (_on_channel channel) handler fmt

let unescaped text =
  let source = Primitive.scan_new ("\"" ^ text ^ "\"") in
  let check i = if Primitive.scan_text source "%S%!" i <> 0 then raise (Scan_failure (_placed source (_message ()))) in
  check 0;
  let unescaped = Primitive.scanned_string in
  check 1;
  unescaped

external bscanf_format :
  Scanf__Scanning_.in_channel -> ('a, 'b, 'c, 'd, 'e, 'f) format6 -> (('a, 'b, 'c, 'd, 'e, 'f) format6 -> 'g) -> 'g
  = "opaque"

external sscanf_format : string -> ('a, 'b, 'c, 'd, 'e, 'f) format6 -> (('a, 'b, 'c, 'd, 'e, 'f) format6 -> 'g) -> 'g
  = "opaque"

external format_from_string : string -> ('a, 'b, 'c, 'd, 'e, 'f) format6 -> ('a, 'b, 'c, 'd, 'e, 'f) format6 = "opaque"
