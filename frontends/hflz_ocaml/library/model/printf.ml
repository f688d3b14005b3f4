(* library/formats.py says what a format is. *)

let _put text _ more = text ^ more

let _write channel flushes text = output_string channel text; if flushes then flush channel

let kfprintf k (channel : out_channel) (fmt : _ format4) =
  Primitive.printer fmt (fun run ->
      let put text command more = _write channel (command = "flush") more; text in
      ignore (run (Channel.is_file channel, false, put, fun text print -> (print channel : unit); text) "");
      k channel)

let fprintf channel fmt = kfprintf ignore channel fmt
let _drop channel (fmt : _ format4) =
  Primitive.printer fmt (fun run -> ignore (run (false, false, _put, fun text print -> (print channel : unit); text) ""))

let printf fmt = _drop stdout fmt
let eprintf fmt = _drop stderr fmt

let ksprintf k (fmt : _ format4) =
  Primitive.printer fmt (fun run -> k (run (true, false, _put, fun text make -> text ^ make ()) ""))
let kprintf k fmt = ksprintf k fmt
let sprintf fmt = ksprintf (fun text -> text) fmt

let kbprintf k buffer (fmt : _ format4) =
  Primitive.printer fmt (fun run ->
      let call text print = Buffer.add_string buffer text; (print buffer : unit); "" in
      Buffer.add_string buffer (run (true, false, _put, call) "");
      k buffer)

let bprintf buffer fmt = kbprintf ignore buffer fmt

let ifprintf (_ : 'out) (fmt : (_, 'out, _, _) format4) = Primitive.printer fmt ignore

(* OCaml calls [k] before the arguments come, unless it has to wait for a format among them. *)
let ikfprintf k (out : 'out) (fmt : (_, 'out, _, _) format4) =
  let result = if Primitive.substitutes fmt then Primitive.opaque "`ikfprintf` with `%(`" else k out in
  Primitive.printer fmt (fun _ -> result)

let ikbprintf k (buffer : Buffer.t) (fmt : (_, _, unit, _) format4) = ikfprintf k buffer fmt
let ibprintf (buffer : Buffer.t) (fmt : (_, _, unit) format) = ifprintf buffer fmt
