type t
type allocation_source = Normal | Marshal | Custom
type allocation = { n_samples : int; size : int; source : allocation_source; callstack : Printexc.raw_backtrace }

type ('minor, 'major) tracker = {
  alloc_minor : allocation -> 'minor option;
  alloc_major : allocation -> 'major option;
  promote : 'minor -> 'major option;
  dealloc_minor : 'minor -> unit;
  dealloc_major : 'major -> unit;
}

(* `start` has another type in OCaml 4 than in OCaml 5, so only the compiler can read a use of it. *)
external null_tracker : ('minor, 'major) tracker = "opaque"
external stop : unit -> unit = "returns" "Failure"
external discard : t -> unit = "returns" "Failure"
