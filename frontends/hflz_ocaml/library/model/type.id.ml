type 'a t

external make : unit -> 'a t = "opaque"
external uid : 'a t -> int = "opaque"
