type 'a key

external new_key : ?split_from_parent:('a -> 'a) -> (unit -> 'a) -> 'a key = "opaque"
external get : 'a key -> 'a = "opaque"
external set : 'a key -> 'a -> unit = "opaque"
