type t = Printexc.backtrace_slot

external is_raise : t -> bool = "passes"
external is_inline : t -> bool = "passes"
external location : t -> Printexc.location option = "passes"
external name : t -> string option = "passes"
external format : int -> t -> string option = "passes"
