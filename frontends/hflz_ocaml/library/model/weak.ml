type 'a t

external create : int -> 'a t = "opaque"
external length : 'a t -> int = "opaque"
external set : 'a t -> int -> 'a option -> unit = "opaque"
external get : 'a t -> int -> 'a option = "opaque"
external get_copy : 'a t -> int -> 'a option = "opaque"
external check : 'a t -> int -> bool = "opaque"
external fill : 'a t -> int -> int -> 'a option -> unit = "opaque"
external blit : 'a t -> int -> 'a t -> int -> int -> unit = "opaque"
