type ('k1, 'k2, 'd) t

external make : unit -> ('k1, 'k2, 'd) t = "opaque"
external add : ('k1, 'k2, 'd) t -> 'k1 -> 'k2 -> 'd -> unit = "opaque"
external remove : ('k1, 'k2, 'd) t -> 'k1 -> 'k2 -> unit = "opaque"
external find : ('k1, 'k2, 'd) t -> 'k1 -> 'k2 -> 'd option = "opaque"
external length : ('k1, 'k2, 'd) t -> int = "opaque"
external clear : ('k1, 'k2, 'd) t -> unit = "opaque"
