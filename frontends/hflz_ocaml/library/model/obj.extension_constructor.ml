type t = extension_constructor

external of_val : 'a -> t = "opaque"
external name : t -> string = "opaque"
external id : t -> int = "opaque"
