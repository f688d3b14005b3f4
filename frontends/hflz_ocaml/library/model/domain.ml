type 'a t
type id

external spawn : (unit -> 'a) -> 'a t = "opaque"
external join : 'a t -> 'a = "opaque"
external get_id : 'a t -> id = "opaque"
external self : unit -> id = "passes"
external before_first_spawn : (unit -> unit) -> unit = "opaque"
external at_exit : (unit -> unit) -> unit = "opaque"
external cpu_relax : unit -> unit = "passes"
external is_main_domain : unit -> bool = "passes"
external recommended_domain_count : unit -> int = "passes"
external self_index : unit -> int = "passes"
