type 'a t

exception Failure
exception Error of string

external from : (int -> 'a option) -> 'a t = "opaque"
external of_list : 'a list -> 'a t = "opaque"
external of_string : string -> char t = "opaque"
external of_bytes : bytes -> char t = "opaque"
external of_channel : in_channel -> char t = "opaque"
external iter : ('a -> unit) -> 'a t -> unit = "opaque"
external dump : ('a -> unit) -> 'a t -> unit = "opaque"
external next : 'a t -> 'a = "opaque"
external empty : 'a t -> unit = "opaque"
external junk : 'a t -> unit = "opaque"
external peek : 'a t -> 'a option = "opaque"
external count : 'a t -> int = "opaque"
external npeek : int -> 'a t -> 'a list = "opaque"
external iapp : 'a t -> 'a t -> 'a t = "opaque"
external icons : 'a -> 'a t -> 'a t = "opaque"
external ising : 'a -> 'a t = "opaque"
external lapp : (unit -> 'a t) -> 'a t -> 'a t = "opaque"
external lcons : (unit -> 'a) -> 'a t -> 'a t = "opaque"
external lsing : (unit -> 'a) -> 'a t = "opaque"
external sempty : 'a t = "opaque"
external slazy : (unit -> 'a t) -> 'a t = "opaque"
