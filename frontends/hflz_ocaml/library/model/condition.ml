type t

external create : unit -> t = "passes"
external signal : t -> unit = "passes"
external broadcast : t -> unit = "passes"
external wait : t -> Mutex.t -> unit = "opaque"
