type ('k, 'd) t

external make : unit -> ('k, 'd) t = "opaque"
external add : ('k, 'd) t -> 'k array -> 'd -> unit = "opaque"
external remove : ('k, 'd) t -> 'k array -> unit = "opaque"
external find : ('k, 'd) t -> 'k array -> 'd option = "opaque"
external length : ('k, 'd) t -> int = "opaque"
external clear : ('k, 'd) t -> unit = "opaque"
