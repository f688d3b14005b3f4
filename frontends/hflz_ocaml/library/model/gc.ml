type stat = {
  minor_words : float; promoted_words : float; major_words : float; minor_collections : int; major_collections : int;
  heap_words : int; heap_chunks : int; live_words : int; live_blocks : int; free_words : int; free_blocks : int;
  largest_free : int; fragments : int; compactions : int; top_heap_words : int; stack_size : int;
  forced_major_collections : int;
}

(* OCaml 4 lets a program assign to most of these fields, and OCaml 5 to none. *)
type control = {
  mutable minor_heap_size : int;
  mutable major_heap_increment : int;
  mutable space_overhead : int;
  mutable verbose : int;
  mutable max_overhead : int;
  mutable stack_limit : int;
  mutable allocation_policy : int;
  window_size : int;
  custom_major_ratio : int;
  custom_minor_ratio : int;
  custom_minor_max_size : int;
}

type alarm
type suspended_collection_work

let print_stat oc = output_string oc (Any.string ())
let counters () = Any.float (), Any.float (), Any.float ()

let get () =
  let n () = Any.int () in
  { minor_heap_size = n (); major_heap_increment = n (); space_overhead = n (); verbose = n ();
    max_overhead = n (); stack_limit = n (); allocation_policy = n (); window_size = n ();
    custom_major_ratio = n (); custom_minor_ratio = n (); custom_minor_max_size = n () }

external stat : unit -> stat = "passes"
external quick_stat : unit -> stat = "passes"
external minor_words : unit -> float = "passes"
external allocated_bytes : unit -> float = "passes"
external set : control -> unit = "passes" "reads"
external minor : unit -> unit = "passes"
external major_slice : int -> int = "passes"
external major : unit -> unit = "passes"
external full_major : unit -> unit = "passes"
external compact : unit -> unit = "passes"
external get_minor_free : unit -> int = "passes"
external get_bucket : int -> int = "returns" "Invalid_argument"
external get_credit : unit -> int = "passes"
external huge_fallback_count : unit -> int = "passes"
external finalise : ('a -> unit) -> 'a -> unit = "opaque"
external finalise_last : (unit -> unit) -> 'a -> unit = "opaque"
external finalise_release : unit -> unit = "passes"
external create_alarm : (unit -> unit) -> alarm = "opaque"
external delete_alarm : alarm -> unit = "passes"
external eventlog_pause : unit -> unit = "passes"
external eventlog_resume : unit -> unit = "passes"
external ramp_up : (unit -> 'a) -> 'a * suspended_collection_work = "opaque"
external ramp_down : suspended_collection_work -> unit = "passes"
