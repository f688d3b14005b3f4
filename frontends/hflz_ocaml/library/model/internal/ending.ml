(* The functions that run when the program ends. lowering/library_state.py calls "at_exit" there. *)

let _pending : (unit -> unit) list ref = Primitive.once "pending at exit" (ref [])
let _has_begun : bool ref = Primitive.once "is exiting" (ref false)

let run : unit -> unit =
  Primitive.once "at_exit" (fun () ->
    _has_begun := true;
    List.iter (fun _ -> match !_pending with [] -> () | f :: rest -> _pending := rest; f ()) !_pending)

let at_exit f =
  ignore run;
  if !_has_begun then Primitive.opaque "`at_exit` while the program exits";
  _pending := f :: !_pending
