(* A run lays out the text in running/formatters.py, which knows a formatter by its number. A proof sees only what
   comes out, as any string. *)

type _target = Unseen | To_buffer of Buffer.t | To_channel of out_channel
type formatter = { number : int; target : _target }
type geometry = { max_indent : int; margin : int }
type tag = string

let _formatter (f : formatter) = f
let _do (f : formatter) command args = Primitive.pretty_print f command args
let _set (f : formatter) command args = Primitive.pretty f command args
let _get (f : formatter) question = Primitive.pretty_number f question
let _output (f : formatter) = Primitive.pretty_string f "output"

(* lowering/formatters.py calls each delivery that a program mentions after all its printing commands. *)

let _on_buffer number buffer =
  let _ =
    Primitive.once "delivery to buffers" (fun f ->
        match f.target with To_buffer buffer -> Buffer.add_string buffer (_output f) | _ -> ())
  in
  { number; target = To_buffer buffer }

let _made () = { number = Primitive.pretty_new (); target = Unseen }
let formatter_of_buffer buffer = _on_buffer (Primitive.pretty_new ()) buffer

let formatter_of_out_channel channel =
  let _ =
    Primitive.once "delivery to channels" (fun f ->
        match f.target with
        | To_channel channel -> output_string channel (_output f); if _get f "flushed" > 0 then flush channel
        | _ -> ())
  in
  { number = Primitive.pretty_new (); target = To_channel channel }

let std_formatter = { number = 0; target = Unseen }
let err_formatter = { number = 1; target = Unseen }
let stdbuf = (Primitive.once "Format.stdbuf" (Buffer.create 512) : Buffer.t)
let str_formatter = (Primitive.once "Format.str_formatter" (_on_buffer 2 stdbuf) : formatter)
let get_std_formatter () = std_formatter
let get_err_formatter () = err_formatter
let get_str_formatter () = str_formatter
let get_stdbuf () = stdbuf

(* Formats *)

let _print f run call =
  let put text command more = _set f command more; text in
  ignore (run (Primitive.pretty_keeps_text f, true, put, call) "");
  _do f "pause" ()

let _run f run = _print f run (fun text print -> _do f "pause" (); (print f : unit); text)

let kfprintf k f (fmt : _ format4) = Primitive.printer fmt (fun run -> _run f run; k f)
let fprintf f fmt = kfprintf ignore f fmt
let printf fmt = fprintf std_formatter fmt
let eprintf fmt = fprintf err_formatter fmt
let kdprintf k (fmt : _ format4) = Primitive.printer fmt (fun run -> k (fun f -> _run f run))
let dprintf fmt = kdprintf (fun print -> print) fmt
let ikfprintf k (f : formatter) (fmt : (_, formatter, unit, _) format4) = Printf.ikfprintf k f fmt
let ifprintf (f : formatter) (fmt : (_, _, unit) format) = Printf.ifprintf f fmt

let _finish f = _set f "flush" (); _output f
let kasprintf k (fmt : _ format4) =
  Primitive.printer fmt (fun run -> let f = _made () in _run f run; k (_finish f))
let asprintf fmt = kasprintf (fun text -> text) fmt

let ksprintf k (fmt : _ format4) =
  Primitive.printer fmt (fun run ->
      let f = _made () in
      _print f run (fun text make -> _set f "text" (make () : string); text);
      k (_finish f))

let kprintf k fmt = ksprintf k fmt
let sprintf fmt = ksprintf (fun text -> text) fmt

let bprintf buffer (fmt : _ format4) =
  Primitive.printer fmt (fun run -> let f = formatter_of_buffer buffer in _run f run; _do f "flush" ())

let flush_str_formatter () =
  _do str_formatter "flush" ();
  let text = Buffer.contents stdbuf in
  Buffer.reset stdbuf;
  text

(* Boxes, texts and hints *)

let pp_open_box f (indent : int) = _do f "box" ("b", indent)
let pp_open_hbox f () = _do f "box" ("h", 0)
let pp_open_vbox f (indent : int) = _do f "box" ("v", indent)
let pp_open_hvbox f (indent : int) = _do f "box" ("hv", indent)
let pp_open_hovbox f (indent : int) = _do f "box" ("hov", indent)
let pp_close_box f () = _do f "directive" "@]"

let _show f conversion value =
  if Primitive.pretty_keeps_text f then _set f "text" (Primitive.format conversion value);
  _do f "pause" ()

let pp_print_string f (text : string) = _do f "text" text
let pp_print_as f (width : int) (text : string) = _do f "text as" (width, text)
let pp_print_bytes f bytes = pp_print_string f (Bytes.to_string bytes)
let pp_print_int f (n : int) = _show f "%d" n
let pp_print_char f (c : char) = _show f "%c" c
let pp_print_bool f (b : bool) = _show f "%B" b
let pp_print_float f x = if Primitive.pretty_keeps_text f then _set f "text" (string_of_float x); _do f "pause" ()
let pp_print_text f (text : string) = _do f "words" text
let pp_print_nothing (_ : formatter) () = ()

let _part text pos len =
  if pos < 0 || len < 0 || len > Primitive.string_length text - pos then Primitive.opaque "printing outside a string"
  else Primitive.string_sub_unchecked text pos len

let pp_print_substring ~pos ~len f text = pp_print_string f (_part text pos len)
let pp_print_substring_as ~pos ~len f width text = pp_print_as f width (_part text pos len)

let pp_print_custom_break f ~(fits : string * int * string) ~(breaks : string * int * string) = _do f "hint" (fits, breaks)
let pp_print_break f spaces indent = pp_print_custom_break f ~fits:("", spaces, "") ~breaks:("", indent, "")
let pp_print_space f () = _do f "directive" "@ "
let pp_print_cut f () = _do f "directive" "@,"
let pp_force_newline f () = _do f "directive" "@\n"
let pp_print_if_newline f () = _do f "if newline" ()
let pp_print_flush f () = _do f "flush" ()
let pp_print_newline f () = _do f "directive" "@."

let pp_open_tbox f () = _do f "open table" ()
let pp_close_tbox f () = _do f "close table" ()
let pp_set_tab f () = _do f "set tab" ()
let pp_print_tbreak f (spaces : int) (indent : int) = _do f "tab" (spaces, indent)
let pp_print_tab f () = pp_print_tbreak f 0 0

let pp_open_tag f (tag : string) = _do f "tag" tag
let pp_close_tag f () = _do f "directive" "@}"
let pp_close_stag f () = pp_close_tag f ()

(* Printers of data *)

let pp_print_list ?(pp_sep = pp_print_cut) print f items =
  let rec rest = function [] -> () | x :: more -> (pp_sep f () : unit); (print f x : unit); rest more in
  match items with [] -> () | x :: more -> print f x; rest more

let pp_print_iter ?(pp_sep = pp_print_cut) (iter : _ -> _ -> unit) print f items =
  let is_first = ref true in
  iter (fun x -> if !is_first then is_first := false else pp_sep f (); (print f x : unit)) items

let pp_print_array ?(pp_sep = pp_print_cut) print f items =
  Array.iteri (fun i x -> if i > 0 then pp_sep f (); print f x) items

let pp_print_seq ?(pp_sep = pp_print_cut) print f items = pp_print_iter ~pp_sep Seq.iter print f items

let pp_print_option ?(none = pp_print_nothing) print f = function None -> none f () | Some x -> print f x
let pp_print_result ~ok ~error (f : formatter) = function Ok x -> (ok f x : unit) | Error e -> error f e

let pp_print_either ~left ~right (f : formatter) = function
  | Either.Left x -> (left f x : unit)
  | Either.Right x -> right f x

(* Settings *)

let pp_infinity = 1_000_000_010
let pp_set_margin f (margin : int) = _set f "margin" margin
let pp_get_margin f () = _get f "margin"
let pp_set_max_indent f (limit : int) = _set f "max indent" limit
let pp_get_max_indent f () = _get f "max indent"
let pp_set_max_boxes f (limit : int) = _set f "max boxes" limit
let pp_get_max_boxes f () = _get f "max boxes"
let pp_over_max_boxes f () = _get f "over max boxes" > 0
let pp_set_ellipsis_text f (text : string) = _set f "ellipsis" text
let pp_get_ellipsis_text f () = Primitive.pretty_string (f : formatter) "ellipsis"
let pp_set_mark_tags f (on : bool) = _set f "mark tags" on
let pp_get_mark_tags f () = _get f "mark tags" > 0
let pp_set_print_tags f (on : bool) = _set f "print tags" on
let pp_get_print_tags f () = _get f "print tags" > 0
let pp_set_tags f on = pp_set_print_tags f on; pp_set_mark_tags f on

let _is_too_wide margin = margin >= pp_infinity && Primitive.since 502
let check_geometry { max_indent; margin } = 1 < max_indent && max_indent < margin && not (_is_too_wide margin)
let pp_get_geometry f () = { max_indent = pp_get_max_indent f (); margin = pp_get_margin f () }
let _set_both f { max_indent; margin } = pp_set_margin f margin; pp_set_max_indent f max_indent

let pp_safe_set_geometry f ~max_indent ~margin =
  if check_geometry { max_indent; margin } then _set_both f { max_indent; margin }

let pp_set_geometry f ~max_indent ~margin =
  if max_indent < 2 then invalid_arg "Format.pp_set_geometry: max_indent < 2"
  else if margin <= max_indent then invalid_arg "Format.pp_set_geometry: margin <= max_indent"
  else if _is_too_wide margin then invalid_arg "Format.pp_set_geometry: margin >= pp_infinity"
  else _set_both f { max_indent; margin }

let pp_update_geometry f change = _set_both f (change (pp_get_geometry f ()))

(* On the standard formatter *)

let open_box indent = pp_open_box std_formatter indent
let open_hbox () = pp_open_hbox std_formatter ()
let open_vbox indent = pp_open_vbox std_formatter indent
let open_hvbox indent = pp_open_hvbox std_formatter indent
let open_hovbox indent = pp_open_hovbox std_formatter indent
let close_box () = pp_close_box std_formatter ()
let print_as width text = pp_print_as std_formatter width text
let print_bytes bytes = pp_print_bytes std_formatter bytes
let print_bool b = pp_print_bool std_formatter b
let print_float x = pp_print_float std_formatter x
let print_substring ~pos ~len text = pp_print_substring ~pos ~len std_formatter text
let print_substring_as ~pos ~len width text = pp_print_substring_as ~pos ~len std_formatter width text
let print_break spaces indent = pp_print_break std_formatter spaces indent
let print_space () = pp_print_space std_formatter ()
let print_cut () = pp_print_cut std_formatter ()
let force_newline () = pp_force_newline std_formatter ()
let print_if_newline () = pp_print_if_newline std_formatter ()
let print_flush () = pp_print_flush std_formatter ()
let open_tbox () = pp_open_tbox std_formatter ()
let close_tbox () = pp_close_tbox std_formatter ()
let set_tab () = pp_set_tab std_formatter ()
let print_tbreak spaces indent = pp_print_tbreak std_formatter spaces indent
let print_tab () = pp_print_tab std_formatter ()
let open_tag tag = pp_open_tag std_formatter tag
let close_tag () = pp_close_tag std_formatter ()
let close_stag () = pp_close_stag std_formatter ()
let set_margin margin = pp_set_margin std_formatter margin
let get_margin () = pp_get_margin std_formatter ()
let set_max_indent limit = pp_set_max_indent std_formatter limit
let get_max_indent () = pp_get_max_indent std_formatter ()
let set_max_boxes limit = pp_set_max_boxes std_formatter limit
let get_max_boxes () = pp_get_max_boxes std_formatter ()
let over_max_boxes () = pp_over_max_boxes std_formatter ()
let set_ellipsis_text text = pp_set_ellipsis_text std_formatter text
let get_ellipsis_text () = pp_get_ellipsis_text std_formatter ()
let set_mark_tags on = pp_set_mark_tags std_formatter on
let get_mark_tags () = pp_get_mark_tags std_formatter ()
let set_print_tags on = pp_set_print_tags std_formatter on
let get_print_tags () = pp_get_print_tags std_formatter ()
let set_tags on = pp_set_tags std_formatter on
let get_geometry () = pp_get_geometry std_formatter ()
let safe_set_geometry ~max_indent ~margin = pp_safe_set_geometry std_formatter ~max_indent ~margin
let set_geometry ~max_indent ~margin = pp_set_geometry std_formatter ~max_indent ~margin
let update_geometry change = pp_update_geometry std_formatter change

(* A formatter would keep these functions, and call them at times that depend on the layout. *)

type stag
type symbolic_output_buffer

type symbolic_output_item =
  | Output_flush
  | Output_newline
  | Output_string of string
  | Output_spaces of int
  | Output_indent of int

type _write = string -> int -> int -> unit
type _action = unit -> unit

type formatter_out_functions = {
  out_string : _write;
  out_flush : _action;
  out_newline : _action;
  out_spaces : int -> unit;
  out_indent : int -> unit;
}

type formatter_stag_functions = {
  mark_open_stag : stag -> string;
  mark_close_stag : stag -> string;
  print_open_stag : stag -> unit;
  print_close_stag : stag -> unit;
}

type formatter_tag_functions = {
  mark_open_tag : tag -> string;
  mark_close_tag : tag -> string;
  print_open_tag : tag -> unit;
  print_close_tag : tag -> unit;
}

external make_formatter : _write -> _action -> formatter = "opaque"
external formatter_of_out_functions : formatter_out_functions -> formatter = "opaque"
external make_symbolic_output_buffer : unit -> symbolic_output_buffer = "opaque"
external clear_symbolic_output_buffer : symbolic_output_buffer -> unit = "opaque"
external get_symbolic_output_buffer : symbolic_output_buffer -> symbolic_output_item list = "opaque"
external flush_symbolic_output_buffer : symbolic_output_buffer -> symbolic_output_item list = "opaque"
external add_symbolic_output_item : symbolic_output_buffer -> symbolic_output_item -> unit = "opaque"
external formatter_of_symbolic_output_buffer : symbolic_output_buffer -> formatter = "opaque"
external ascii_width : string -> pos:int -> len:int -> int = "opaque"
external utf_8_scalar_width : string -> pos:int -> len:int -> int = "opaque"
external format_text : ('a, 'b, 'c, 'd, 'e, 'f) format6 -> ('a, 'b, 'c, 'd, 'e, 'f) format6 = "opaque"
external open_stag : stag -> unit = "opaque"
external pp_open_stag : formatter -> stag -> unit = "opaque"
external set_formatter_out_channel : out_channel -> unit = "opaque"
external pp_set_formatter_out_channel : formatter -> out_channel -> unit = "opaque"
external set_formatter_output_functions : _write -> _action -> unit = "opaque"
external pp_set_formatter_output_functions : formatter -> _write -> _action -> unit = "opaque"
external get_formatter_output_functions : unit -> _write * _action = "opaque"
external pp_get_formatter_output_functions : formatter -> unit -> _write * _action = "opaque"
external set_all_formatter_output_functions :
  out:_write -> flush:_action -> newline:_action -> spaces:(int -> unit) -> unit = "opaque"
external pp_set_all_formatter_output_functions :
  formatter -> out:_write -> flush:_action -> newline:_action -> spaces:(int -> unit) -> unit = "opaque"
external get_all_formatter_output_functions : unit -> _write * _action * _action * (int -> unit) = "opaque"
external pp_get_all_formatter_output_functions :
  formatter -> unit -> _write * _action * _action * (int -> unit) = "opaque"
external set_formatter_out_functions : formatter_out_functions -> unit = "opaque"
external pp_set_formatter_out_functions : formatter -> formatter_out_functions -> unit = "opaque"
external get_formatter_out_functions : unit -> formatter_out_functions = "opaque"
external pp_get_formatter_out_functions : formatter -> unit -> formatter_out_functions = "opaque"
external set_formatter_stag_functions : formatter_stag_functions -> unit = "opaque"
external pp_set_formatter_stag_functions : formatter -> formatter_stag_functions -> unit = "opaque"
external get_formatter_stag_functions : unit -> formatter_stag_functions = "opaque"
external pp_get_formatter_stag_functions : formatter -> unit -> formatter_stag_functions = "opaque"
external set_formatter_tag_functions : formatter_tag_functions -> unit = "opaque"
external pp_set_formatter_tag_functions : formatter -> formatter_tag_functions -> unit = "opaque"
external get_formatter_tag_functions : unit -> formatter_tag_functions = "opaque"
external pp_get_formatter_tag_functions : formatter -> unit -> formatter_tag_functions = "opaque"
