type ('k, 'd) t

external make : unit -> ('k, 'd) t = "opaque"
external add : ('k, 'd) t -> 'k -> 'd -> unit = "opaque"
external remove : ('k, 'd) t -> 'k -> unit = "opaque"
external find : ('k, 'd) t -> 'k -> 'd option = "opaque"
external length : ('k, 'd) t -> int = "opaque"
external clear : ('k, 'd) t -> unit = "opaque"
